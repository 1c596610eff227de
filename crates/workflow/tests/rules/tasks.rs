//! Results of one unit, and answers at its gate, where two histories meet.

use planlog_workflow::{Code, Command, UnitStatus};

use crate::harness::*;

fn finished() -> Branch {
    Branch::at_execute(gated_units()).ok(claim("W1")).ok(done("W1")).clone()
}

#[test]
fn an_answer_about_one_result_does_not_cover_another() {
    for option in ["approve", "reject", "changes", "skip"] {
        in_both_orders(&Branch::at_execute(gated_units()), |mut a, mut b| {
            a.ok(claim("W1")).ok(done("W1")).ok(answer(option));
            a.merge(b.ok(claim("W1")).ok(done("W1")));
            assert_eq!(a.gates(), ["task W1"], "after {option}");
            assert_eq!(a.plan.unit_status("W2"), UnitStatus::Pending);
            a.ok(answer("approve")).ok(claim("W2"));
        });
    }
}

#[test]
fn answers_that_agree_count_once() {
    in_both_orders(&finished(), |mut a, mut b| {
        a.ok(answer("changes")).merge(b.ok(answer("changes")));
        let progress = &a.plan.work.units["W1"];
        assert_eq!((progress.status, progress.revisions), (UnitStatus::Pending, 1));
    });
}

#[test]
fn answers_that_differ_are_asked_again_however_far_one_side_went() {
    in_both_orders(&finished(), |mut a, mut b| {
        a.ok(answer("changes")).ok(claim("W1")).ok(done("W1")).ok(answer("approve"));
        assert_eq!(a.merge(b.ok(answer("approve"))).gates(), ["task W1"]);
        assert_eq!(a.ok(answer("approve")).plan.unit_status("W1"), UnitStatus::Done);
    });
}

#[test]
fn work_does_not_count_for_a_unit_that_another_branch_changed() {
    in_both_orders(&Branch::at_execute(gated_units()), |mut a, mut b| {
        let mut units = gated_units();
        units[0].description = "Something else".into();
        b.write_spec(units).ok(Command::SAVE);

        a.ok(claim("W1")).clone().merge(&b).refused(done("W1"), Code::Moved);
        assert!(a.ok(done("W1")).merge(&b).gates().is_empty());
        assert_eq!(a.plan.unit_status("W1"), UnitStatus::Pending);
    });
}
