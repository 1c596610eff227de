//! A checklist that is worked on in two clones.

use crate::checklist::{PLAN, audit_kinds, boxes, ids, recorded_tasks, taken_in};
use crate::harness::*;

fn two_clones() -> (Repo, Repo) {
    let ours = taken_in(PLAN);
    ours.commit();
    let theirs = ours.clone_as("theirs");
    (ours, theirs)
}

/// Merges the other clone's work, and says whether git stopped at a conflict.
fn merge(ours: &Repo, theirs: &Repo) -> bool {
    ours.commit();
    ours.fetch(theirs);
    ours.spawn("git", "merge --no-edit theirs", "").status != 0
}

#[test]
fn rebuild_resolves_ticks_of_neighbouring_tasks() {
    for style in ["merge", "diff3"] {
        let (ours, theirs) = two_clones();
        ours.git(&format!("config merge.conflictStyle {style}"));
        let ids = ids(&ours);
        ours.ok(&format!("unit done {}", ids[1]));
        theirs.ok(&format!("unit done {}", ids[2]));
        theirs.ok(&format!("unit done {}", ids[3]));
        assert!(merge(&ours, &theirs));
        assert_eq!(ours.ok("status")["state"], "complete");
        has(&ours.fails("verify", "drift"), &["only about boxes", "Run `planlog rebuild`"]);
        has(&ours.fails("save", "invalid"), &["planlog rebuild"]);

        ours.ok("rebuild");
        assert_eq!(ours.read("plan.md"), PLAN.replace("[ ]", "[x]"));
        assert!(audit_kinds(&ours).is_empty());
        is_sound(&ours);
    }
}

#[test]
fn rebuild_keeps_a_tick_and_an_untick_that_were_never_recorded() {
    let (ours, theirs) = two_clones();
    ours.edit("plan.md", "[x] Read", "[ ] Read");
    theirs.edit("plan.md", "[ ] Split", "[x] Split");
    assert!(merge(&ours, &theirs));
    ours.ok("rebuild");
    ours.ok("save");
    assert_eq!(boxes(&ours), " x  ");
}

#[test]
fn a_conflict_about_words_is_left_to_the_author() {
    let (ours, theirs) = two_clones();
    ours.edit("plan.md", "Build the index", "Build the whole index");
    theirs.edit("plan.md", "[ ] Split", "[x] Split");
    assert!(merge(&ours, &theirs));
    let conflicted = ours.read("plan.md");
    has(&ours.run("rebuild").out, &["merge-conflict markers"]);
    assert_eq!(ours.read("plan.md"), conflicted);
}

#[test]
fn edits_on_both_sides_add_up_and_are_audited_once() {
    for ours_is_first in [true, false] {
        let (mut ours, mut theirs) = two_clones();
        if ours_is_first {
            std::mem::swap(&mut ours, &mut theirs);
        }
        ours.edit("plan.md", "a large folder", "a very large folder");
        ours.ok("save");
        theirs.edit("plan.md", "## Steps\n", "## Steps\n- [ ] Ask the users\n");
        theirs.ok("save");
        assert!(!merge(&ours, &theirs));
        let merged = recorded_tasks(&ours);
        assert!(merged.iter().any(|(_, words, _)| words == "Measure it on a very large folder"));
        ours.ok("save");
        assert_eq!(recorded_tasks(&ours).len(), 5);
        assert_eq!(audit_kinds(&ours), ["task_reworded"]);
        is_sound(&ours);
    }
}

#[test]
fn a_tick_that_both_sides_record_is_no_clash_and_can_still_be_taken_out() {
    let ours = taken_in(PLAN);
    ours.edit("plan.md", "[ ] Build", "[x] Build");
    ours.commit();
    let theirs = ours.clone_as("theirs");
    theirs.ok("save");
    ours.ok("save --actor human:other");
    ours.edit("plan.md", "[x] Build", "[ ] Build");
    ours.ok("save");
    assert!(!merge(&ours, &theirs));
    assert_eq!(ours.ok("status")["tasks"]["done"], 1);
    ours.ok("note Merged");
    assert_eq!(boxes(&ours), "x   ");
    assert!(audit_kinds(&ours).iter().all(|kind| kind == "task_unticked"));
}
