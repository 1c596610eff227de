//! Claims reach across the worktrees and branches of a clone.

use planlog_workflow::{Code, Command, Concern, Next, UnitStatus, WorkFigures};

use crate::harness::*;

/// W2 depends on W1, and W3 shares its file.
fn base() -> Branch {
    let (second, third) = (unit("W2", "b.rs", &["W1"]), unit("W3", "a.rs", &[]));
    Branch::at_execute(vec![unit("W1", "a.rs", &[]), second, third])
}

fn two_places() -> (Branch, Branch) {
    (base().fork("ana", Ids::Low), base().fork("ben", Ids::High))
}

fn figures(branch: &Branch) -> WorkFigures {
    let mut summary = branch.plan.summary();
    summary.add_other_work(&branch.plan, &branch.other_work);
    summary.work.unwrap()
}

fn holders(branch: &Branch, unit: &str) -> Vec<String> {
    branch.plan.work.claims(unit).iter().map(|claim| claim.holder.to_string()).collect()
}

#[test]
fn a_unit_that_runs_elsewhere_is_not_handed_out_nor_one_that_shares_its_file() {
    let (mut a, mut b) = two_places();
    a.ok(claim("W1"));
    b.look_at(&[("a", &a)]);

    assert!(b.refused(claim("W1"), Code::Claimed).message.contains("human:ana in branch a"));
    assert!(b.refused(claim("W3"), Code::NotReady).message.contains("running in branch a"));
    b.refused(claim_any(), Code::NotReady);
    b.refused(done("W1"), Code::Claimed);
    b.refused(complete(), Code::NotReady);
    let figures = figures(&b);
    assert!(figures.ready.is_empty());
    assert_eq!([&figures.elsewhere[0].unit, &figures.elsewhere[0].place], ["W1", "branch a"]);
}

#[test]
fn a_dependency_is_done_only_once_it_is_merged() {
    let (mut a, mut b) = two_places();
    a.ok(claim("W1")).ok(done("W1")).ok(claim("W3")).ok(done("W3"));
    b.look_at(&[("a", &a)]);

    for command in [claim_any(), claim("W2"), claim("W1"), complete()] {
        assert!(b.refused(command, Code::NeedsMerge).message.contains("branch a"));
    }
    let mut summary = b.plan.summary();
    summary.add_other_work(&b.plan, &b.other_work);
    assert!(Next::of(&summary, false).instruction.contains("git merge"));

    b.merge(&a).look_at(&[("a", &a)]).ok(claim_any());
    assert_eq!(holders(&b, "W2"), ["human:ben"]);
}

#[test]
fn a_finished_unit_no_longer_holds_its_files_though_an_older_branch_has_its_claim() {
    let (mut a, mut b) = two_places();
    let older = a.ok(claim("W1")).clone();
    a.ok(done("W1"));
    b.look_at(&[("older", &older), ("a", &a)]);

    let figures = figures(&b);
    assert_eq!(figures.ready, ["W3"]);
    assert!(
        matches!(&figures.elsewhere[..], [work] if work.is_finished && work.place == "branch a")
    );
}

#[test]
fn a_release_from_another_place_ends_the_claim_everywhere_and_after_the_merge() {
    in_both_orders(&base(), |mut a, mut b| {
        a.ok(claim("W1"));
        b.look_at(&[("a", &a)]).refused(release("W1", None), Code::Claimed);
        b.ok(release("W1", Some("Dead")));

        assert_eq!(figures(b.look_at(&[("a", &a)])).ready, ["W1", "W3"]);
        assert_eq!(figures(base().look_at(&[("a", &a), ("b", &b)])).ready, ["W1", "W3"]);
        a.look_at(&[("b", &b)]).refused(done("W1"), Code::NotReady);
        assert_eq!(b.merge(&a).plan.unit_status("W1"), UnitStatus::Pending);
        assert_eq!(b.audit(Concern::TakeOver).len(), 1);
    });
}

#[test]
fn a_take_over_from_another_place_leaves_one_holder_after_the_merge() {
    in_both_orders(&base(), |mut a, mut b| {
        a.ok(claim("W1"));
        b.look_at(&[("a", &a)]).ok(take_over("W1", "Dead"));
        a.look_at(&[("b", &b)]).refused(done("W1"), Code::Claimed);

        b.merge(&a);
        assert_eq!(holders(&b, "W1"), ["human:ben"]);
        assert!(b.gates().is_empty() && b.audit(Concern::RuleViolation).is_empty());
    });
}

#[test]
fn a_claim_that_another_place_ended_frees_its_files_here_within_the_rules() {
    let (mut a, _) = two_places();
    a.ok(claim("W1"));
    let mut b = a.fork("ben", Ids::High);
    b.ok(release("W1", Some("Dead")));

    a.look_at(&[("b", &b)]).ok(claim("W3"));
    assert_eq!(a.plan.unit_status("W1"), UnitStatus::Pending);
    assert!(a.audit(Concern::RuleViolation).is_empty() && a.audit(Concern::Clash).is_empty());
}

#[test]
fn finished_work_that_is_not_wanted_can_be_set_aside_with_a_reason() {
    let (mut a, mut b) = two_places();
    a.ok(claim("W1")).ok(done("W1"));
    b.look_at(&[("a", &a)]).refused(release("W1", None), Code::NeedsMerge);
    b.ok(release("W1", Some("A dead end"))).look_at(&[("a", &a)]).ok(claim("W1"));
    assert_eq!(holders(&b, "W1"), ["human:ben"]);
}

#[test]
fn an_undone_claim_is_not_kept_alive_by_a_branch_that_was_cut_before() {
    let (mut a, mut b) = two_places();
    let older = a.ok(claim("W1")).clone();
    a.ok(Command::Undo);
    assert!(figures(a.look_at(&[("older", &older)])).elsewhere.is_empty());
    assert!(figures(b.look_at(&[("older", &older), ("a", &a)])).elsewhere.is_empty());
}

#[test]
fn claims_from_two_clones_meet_a_gate() {
    in_both_orders(&base(), |mut a, mut b| {
        a.ok(claim("W1")).merge(b.ok(claim("W1")));
        assert_eq!(a.gates(), ["claim W1"]);
        assert_eq!(holders(a.choose("ben"), "W1"), ["human:ben"]);
        assert!(a.gates().is_empty());
    });
}
