//! The dual-plan workflow: Kiln's coordinator, and its two files.

use serde_json::{Value, json};

use crate::harness::*;

const PLAN: &str = "# Plan\n\n### Phase 1: Storage\n**Dependencies**: None\n\n**Acceptance Criteria**: it survives\n\n### Milestone 2: Search\n**Dependencies**: Milestone 1 (needs rows)\n\n#### Acceptance Criteria\n- It finds\n";

fn started(flags: &str) -> Repo {
    let repo = Repo::new();
    repo.put(".kiln/memory/vision.md", "# Vision\n\n## Goals\n- Store notes\n");
    repo.put("plan", PLAN);
    repo.ok(&format!("new kiln --workflow dual-plan {flags}"));
    repo
}

/// Runs with a worker that keeps its prompts, and gives the plan unless `cases` says otherwise.
fn run(repo: &Repo, cases: &str) -> String {
    repo.text(&format!("run --worker 'cat > ../$PLANLOG_ROLE.prompt; echo $PLANLOG_ROLE >> ../calls; case $PLANLOG_ROLE in {cases} validator) echo PASS;; *) cat plan;; esac'"))
}

fn file(repo: &Repo, path: &str) -> String {
    std::fs::read_to_string(repo.root.join(path)).unwrap_or_default()
}

fn calls(repo: &Repo, role: &str) -> usize {
    file(repo, "../calls").lines().filter(|line| *line == role).count()
}

/// The note in `MEMORY.md`, which Kiln wants to have under 120 characters.
fn handoff_note(repo: &Repo) -> String {
    let memory = file(repo, ".kiln/memory/MEMORY.md");
    let note = memory.lines().find_map(|line| line.strip_prefix("handoff_note: ")).unwrap();
    assert!(note.len() < 120, "{note}");
    note.into()
}

fn events(repo: &Repo) -> String {
    let state = file(repo, ".kiln/planning_state.md");
    let types =
        state.lines().filter_map(|line| line.split_once("] [Aristotle] [")?.1.split_once("] — "));
    types.map(|(kind, _)| kind).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_plan_goes_from_vision_to_approval() {
    let repo = started("");
    let asked = run(&repo, "validator) echo Nothing should FAIL.; echo Verdict: WARN;;");
    has(&asked, &["Validation: WARN", "Milestone 2: Search"]);
    let gate = repo.ok("status")["gate"].clone();
    assert_eq!(gate["options"], json!(["yes", "edit", "show", "revalidate", "abort"]));
    assert!((10..=15).contains(&gate["summary"].as_array().unwrap().len()));
    has(
        &file(&repo, ".kiln/memory/MEMORY.md"),
        &["\nstatus: paused\n", "\nplanning_sub_stage: synthesis\n"],
    );
    has(&file(&repo, "../validator.prompt"), &["2 phases; 0 problems"]);
    has(&repo.text("answer show"), &["it survives"]);
    repo.refused("answer ''", "invalid");
    assert!(repo.text("answer abort").starts_with("PLAN_BLOCKED\n"));
    repo.ok("resume");
    assert!(repo.text("answer yes").starts_with("PLAN_APPROVED\nphase_total: 2\n"));
    has(
        &file(&repo, ".kiln/memory/MEMORY.md"),
        &[
            "\nstage: execution\nstatus: in_progress\nplanning_sub_stage: null\n",
            "\nphase_total: 2\nplan_approved_at: 20",
        ],
    );
    assert_eq!(
        events(&repo),
        "plan_start plan_complete debate_complete synthesis_complete plan_validate_start plan_validate_complete halt plan_complete"
    );
    is_sound(&repo);

    // From here on the file is Kiln's.
    let later =
        file(&repo, ".kiln/memory/MEMORY.md").replace("phase_number: null", "phase_number: 1");
    repo.put(".kiln/memory/MEMORY.md", &later);
    repo.ok("note Later");
    assert_eq!(file(&repo, ".kiln/memory/MEMORY.md"), later);
    repo.ok("fork other --at 3");
    assert!(repo.root.join(".claude/plans/other/plans").is_dir());
}

#[test]
fn three_failed_validations_block_and_the_operator_goes_on() {
    let repo = started("--debate-mode 1");
    assert!(
        run(&repo, "validator) echo Verdict: FAIL; echo Split phase one.;;")
            .starts_with("PLAN_BLOCKED\n")
    );
    assert_eq!(["planner-a", "debater", "validator"].map(|role| calls(&repo, role)), [3, 0, 3]);
    has(&file(&repo, "../planner-b.prompt"), &["Split phase one."]);
    has(&file(&repo, ".kiln/memory/MEMORY.md"), &["\nstatus: blocked\n"]);
    has(&handoff_note(&repo), &["failed validation", "plans/plan_validation.md"]);
    let log = repo.ok("log");
    let drafted = log.as_array().unwrap().iter().rfind(|row| row["event"]["type"] == "replied");
    has(&repo.text(&format!("why {}", drafted.unwrap()["n"])), &["validation 2 of 3 failed"]);
    repo.refused("answer yes", "invalid");
    repo.ok("answer edit --reason 'Add backups'");
    let failed_again = run(&repo, "validator) echo FAIL;;");
    assert!(!failed_again.contains("PLAN_BLOCKED"), "{failed_again}");
    has(&failed_again, &["cannot be approved yet", "Report: .kiln/plans/plan_validation.md"]);
    has(&file(&repo, ".kiln/memory/MEMORY.md"), &["\nstatus: paused\n"]);
    has(&handoff_note(&repo), &["failed validation", "plans/plan_validation.md"]);
    has(&file(&repo, "../synthesizer.prompt"), &["Add backups"]);
    assert_eq!((calls(&repo, "planner-a"), &repo.ok("status")["state"]), (3, &json!("waiting")));
    repo.refused("answer yes", "invalid");
    repo.ok("answer revalidate");
    run(&repo, "");
    repo.put(".kiln/memory/master-plan.md", "No phases now.");
    has(&repo.refused("answer yes", "not_ready"), &["revalidate"]);
    repo.ok("answer revalidate");
    run(&repo, "");
    assert_eq!(repo.ok("answer yes")["state"], "blocked");
    has(&handoff_note(&repo), &["memory/master-plan.md has no `### Phase`"]);
    is_sound(&repo);
}

#[test]
fn a_retry_deletes_the_drafts_and_the_ledger_keeps_them() {
    let repo = started("--debate-mode 1");
    let submit = |role: &str, reply: &str| -> Value {
        serde_json::from_str(
            &repo.spawn("planlog", &format!("submit - --role {role} --json"), reply).out,
        )
        .unwrap()
    };
    repo.put(".kiln/plans/critique_of_claude_r1.md", "Old.");
    submit("planner-b", "Draft B");
    assert_eq!(submit("planner-a", "Draft A")["stage"], "synthesis");
    submit(
        "synthesizer",
        "### Phase 1: A\nDependencies: Phase 2\nEstimate: 9 hours\n\n- Create: `plan`\n- Modify: `gone.rs`\n\n### Phase 2: B\n",
    );
    let prompt = repo.ok("next")["steps"][0]["prompt"].to_string();
    has(
        &prompt,
        &[
            "not an earlier phase",
            "no acceptance criteria",
            "540 minutes",
            "plan, which already exists",
            "gone.rs, which does not exist",
        ],
    );
    assert_eq!(submit("validator", "It would PASS, or it would FAIL.")["error"]["code"], "invalid");
    assert_eq!(submit("validator", "**Verdict**: FAIL")["stage"], "dual_plan");
    assert_eq!(tree(&repo.root.join(".kiln/plans")).len(), 1);
    assert_eq!(repo.text("cat plans/claude_plan.md --at rev:1"), "Draft A");
    assert_eq!(repo.text("cat plans/critique_of_claude_r1.md --at rev:1"), "Old.");
    is_sound(&repo);
}

#[test]
fn a_planner_gets_one_retry_and_a_debate_may_fail() {
    let repo = started("--debate-mode 7");
    assert!(run(&repo, "planner-b) exit 1;;").starts_with("PLAN_BLOCKED\n"));
    assert_eq!(["planner-a", "planner-b"].map(|role| calls(&repo, role)), [1, 2]);
    assert_eq!(handoff_note(&repo), "Planning is blocked: missing plans/codex_plan.md.");
    repo.ok("answer abort");
    assert_eq!(handoff_note(&repo), "Planning was stopped: missing plans/codex_plan.md.");
    repo.ok("resume");
    repo.ok("answer retry");
    run(&repo, "debater|synthesizer) exit 1;;");
    assert_eq!(["planner-a", "debater", "synthesizer"].map(|role| calls(&repo, role)), [1, 1, 1]);
    assert_eq!(repo.ok("status")["state"], "blocked");
    has(
        &file(&repo, ".kiln/memory/MEMORY.md"),
        &["\ndebate_mode: 2\n", "plans/debate_resolution.md is missing"],
    );
    assert_eq!(handoff_note(&repo), "Planning is blocked: missing memory/master-plan.md.");
}

/// Each planner's reply names its author, and how many times it has been called.
const PLANNERS: &str = "planner-*) echo Reply $(grep -c $PLANLOG_ROLE ../calls) of $PLANLOG_ROLE;;";

/// The files in `plans/` that only a debate in rounds writes.
fn round_files(repo: &Repo) -> String {
    let files = tree(&repo.root.join(".kiln/plans")).into_keys();
    let names = files.map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned());
    names.filter(|name| name.ends_with(char::is_numeric)).collect::<Vec<_>>().join(" ")
}

#[test]
fn mode_three_has_critiques_and_revisions_up_to_the_limit() {
    let repo = Repo::new();
    repo.put(".kiln/config.json", r#"{"preferences": {"debate_mode": 3, "debate_rounds_max": 2}}"#);
    repo.put("plan", PLAN);
    repo.ok("new kiln --workflow dual-plan");
    repo.refused("run --worker true", "not_ready");
    repo.put(".kiln/memory/vision.md", "Goals");
    has(&run(&repo, PLANNERS), &["Debate: 2 rounds"]);
    assert_eq!(["planner-a", "planner-b", "debater"].map(|role| calls(&repo, role)), [5, 5, 1]);
    assert_eq!(file(&repo, ".kiln/plans/critique_of_claude_r2.md"), "Reply 4 of planner-b\n");
    assert_eq!(file(&repo, ".kiln/plans/plan_claude_v3.md"), "Reply 5 of planner-a\n");
    has(&file(&repo, "../planner-a.prompt"), &["Reply 3 of planner-a", "Reply 4 of planner-b"]);
    has(
        &file(&repo, ".kiln/plans/debate_log.md"),
        &[
            "\n## Round 2\n- plans/critique_of_claude_r2.md\n",
            "\n## Outcome\n- Final Claude version: plans/plan_claude_v3.md\n",
        ],
    );
    for role in ["debater", "synthesizer"] {
        let prompt = file(&repo, &format!("../{role}.prompt"));
        has(&prompt, &["Reply 5 of planner-a", "Reply 5 of planner-b"]);
        assert!(!prompt.contains("Reply 1"), "{prompt}");
    }
    is_sound(&repo);
}

fn limit_rounds(repo: &Repo, limit: &str) {
    repo.put(
        ".kiln/config.json",
        format!(r#"{{"preferences": {{"debate_rounds_max": {limit}}}}}"#),
    );
}

#[test]
fn a_limit_on_rounds_that_is_set_after_the_plan_began_holds() {
    let repo = started("--debate-mode 3");
    limit_rounds(&repo, "\"many\"");
    has(&repo.refused("submit plan", "invalid"), &["debate_rounds_max", "whole number"]);
    limit_rounds(&repo, "1");
    has(&run(&repo, PLANNERS), &["Debate: 1 round"]);

    // The log has the limit that held, so a later setting does not change the past.
    limit_rounds(&repo, "5");
    repo.ok("answer revalidate");
    has(&run(&repo, ""), &["Debate: 1 round"]);
    is_sound(&repo);
}

#[test]
fn a_limit_that_changes_during_a_round_holds_from_the_next() {
    for (before, after, role_after_two_rounds) in [("2", "3", "planner-b"), ("3", "1", "debater")] {
        let repo = started("--debate-mode 3");
        limit_rounds(&repo, before);
        // The two drafts, the four turns of the first round, and one turn of the second.
        (0..7).for_each(|_| _ = repo.ok("submit plan"));
        limit_rounds(&repo, after);
        (0..3).for_each(|_| _ = repo.ok("submit plan"));
        assert!(round_files(&repo).ends_with("plan_codex_v3"));
        assert_eq!(repo.ok("next")["steps"][0]["role"], role_after_two_rounds);
    }
}

#[test]
fn the_drafts_are_skipped_only_for_a_master_plan_that_was_written_elsewhere() {
    let repo = started("");
    let refuses_to_skip = || {
        assert!(!repo.ok("next")["alternatives"].to_string().contains("skip"));
        has(&repo.refused("skip --reason Haste", "not_ready"), &["made from them", "planlog next"]);
    };
    refuses_to_skip();
    repo.put(".kiln/memory/master-plan.md", "## Phases\n_To be populated after planning._\n");
    refuses_to_skip();

    // The plan that has just failed is no reason to skip them, either.
    (0..4).for_each(|_| _ = repo.ok("submit plan"));
    repo.put("verdict", "Verdict: FAIL");
    assert_eq!(repo.ok("submit verdict")["stage"], "dual_plan");
    refuses_to_skip();

    repo.put(".kiln/memory/master-plan.md", "### Phase 1: My own\n");
    assert_eq!(repo.ok("skip --reason 'I wrote it myself'")["stage"], "validation");
    has(&run(&repo, ""), &["Drafts: skipped", "Phase 1: My own"]);
    is_sound(&repo);
}

#[test]
fn the_rounds_end_when_one_changes_no_plan() {
    let first = "critique_of_claude_r1 critique_of_codex_r1";
    let fails_after = |calls| {
        format!("planner-*) [ $(grep -c $PLANLOG_ROLE ../calls) -le {calls} ] && cat plan;;")
    };
    let one_objection = "planner-a) echo CONVERGED;; planner-b) [ -e .kiln/plans/plan_claude_v2.md ] && echo CONVERGED || cat plan;;";
    for (cases, files) in [
        ("planner-*) echo Sound.; echo CONVERGED;;", first),
        (&fails_after(1), ""),
        (&fails_after(2), first),
        (
            one_objection,
            "critique_of_claude_r1 critique_of_claude_r2 critique_of_codex_r1 critique_of_codex_r2 plan_claude_v2",
        ),
    ] {
        let repo = started("--debate-mode 3");
        run(&repo, cases);
        assert_eq!(round_files(&repo), files, "{cases}");
        assert_eq!((calls(&repo, "debater"), &repo.ok("status")["state"]), (1, &json!("waiting")));
        has(&file(&repo, ".kiln/plans/debate_log.md"), &["Codex version: plans/codex_plan.md"]);
    }
}

#[test]
fn a_new_attempt_debates_afresh() {
    let repo = started("--debate-mode 3");
    let verdict = "validator) [ $(grep -c validator ../calls) = 1 ] && echo FAIL || echo PASS;;";
    run(
        &repo,
        &format!("planner-*) [ -e ../validator.prompt ] && echo CONVERGED || cat plan;; {verdict}"),
    );
    assert_eq!(round_files(&repo), "critique_of_claude_r1 critique_of_codex_r1");
    assert_eq!(file(&repo, ".kiln/plans/debate_log.md").matches("## Round").count(), 1);
    assert_eq!(repo.text("cat plans/plan_codex_v4.md --at rev:1"), PLAN);
    is_sound(&repo);
}

/// A debate of Kiln's own, which has come as far as one revision in its first round.
fn debated() -> Repo {
    let repo = started("--debate-mode 3");
    for name in "claude_plan codex_plan critique_of_claude_r1 critique_of_codex_r1 plan_claude_v2"
        .split(' ')
    {
        repo.put(&format!(".kiln/plans/{name}.md"), format!("Kiln wrote {name}.\n"));
    }
    repo
}

#[test]
fn an_interrupted_debate_goes_on_from_its_files() {
    let repo = debated();
    repo.put(".kiln/plans/debate_log.md", "# Debate\nBoth were harsh.\n");
    repo.ok("resume");
    let steps = repo.ok("next")["steps"].clone();
    assert_eq!((steps.as_array().unwrap().len(), &steps[0]["role"]), (1, &json!("planner-b")));
    has(&steps[0]["prompt"].to_string(), &["critique_of_codex_r1.md", "plan_codex_v2.md"]);
    run(&repo, "planner-*) echo CONVERGED;;");
    assert_eq!(["planner-a", "planner-b"].map(|role| calls(&repo, role)), [1, 2]);
    has(&file(&repo, "../synthesizer.prompt"), &["Kiln wrote plan_claude_v2."]);
    has(&file(&repo, ".kiln/plans/debate_log.md"), &["Both were harsh.", "## Outcome"]);
    is_sound(&repo);
}

#[test]
fn a_finished_debate_is_not_held_again_and_its_log_names_the_plans() {
    let repo = debated();
    let log = "## Outcome\n- **Final Claude version:** `/src/pond/.kiln/plans/plan_claude_v7.md`\n- Final Codex version: plan_codex_v9.md\n";
    repo.put(".kiln/plans/debate_log.md", log);
    repo.put(".kiln/plans/plan_claude_v7.md", "The last word.");
    repo.put(".kiln/plans/debate_resolution.md", "Settled.");
    run(&repo, "");
    assert_eq!(file(&repo, "../calls"), "synthesizer\nvalidator\n");
    let prompt = file(&repo, "../synthesizer.prompt");
    has(&prompt, &["The last word.", "Kiln wrote codex_plan.", "Settled."]);
    assert!(!prompt.contains("Kiln wrote plan_claude_v2."), "{prompt}");
    assert_eq!(repo.text("cat plans/debate_log.md"), log);
    has(&events(&repo), &["debate_complete"]);
    is_sound(&repo);
}

#[test]
fn rounds_that_run_out_of_time_are_still_resolved() {
    let repo = debated();
    repo.run(
        "run --stage-timeout 1 --worker '[ $PLANLOG_ROLE = planner-b ] && sleep 600; echo PASS'",
    );
    has(&events(&repo), &["error debate_complete"]);
    assert_eq!(file(&repo, ".kiln/plans/debate_resolution.md"), "PASS\n");
}

#[test]
fn a_late_critique_does_not_pass_for_a_revision() {
    let repo = debated();
    for name in ["critique_of_claude_r1", "plan_claude_v2"] {
        std::fs::remove_file(repo.root.join(format!(".kiln/plans/{name}.md"))).unwrap();
    }
    let planlog = env!("CARGO_BIN_EXE_planlog");
    let overtaken =
        format!("run --worker '\"{planlog}\" submit plan --role planner-b >&2; echo Late'");
    has(&repo.fails(&overtaken, "moved"), &["moved on"]);
    assert_eq!(round_files(&repo), "critique_of_claude_r1 critique_of_codex_r1");
}

#[test]
fn artifacts_are_taken_up_and_the_authors_memory_is_kept() {
    let repo = Repo::new();
    let memory = "# Mine\r\n# stage: sample\r\nproject_name: pond\r\n## Runtime\r\nstage: brainstorm\r\nhandoff_context: |\r\n  Old.\r\n## Resume Log\r\n- Started\r\n";
    repo.put("../memory/MEMORY.md", memory);
    repo.put("../memory/vision.md", "Goals");
    repo.put(
        "../memory/master-plan.md",
        "# Master Plan\n## Phases\n_To be populated after planning stage completes._\n",
    );
    repo.put(".kiln/plans/claude_plan.md", PLAN);
    repo.put(
        ".kiln/planning_state.md",
        "## Events\n- [2026-05-01T09:00:00Z] [Aristotle] [setup] — Before.\n",
    );
    repo.put("plan", PLAN);
    repo.ok("new kiln --workflow dual-plan --memory-dir ../memory");
    run(&repo, "");
    assert_eq!(["planner-a", "planner-b", "synthesizer"].map(|role| calls(&repo, role)), [0, 1, 1]);
    assert_eq!(file(&repo, "../memory/master-plan.md"), PLAN);
    assert!(
        events(&repo).starts_with("setup plan_start") && !repo.root.join(".kiln/memory").exists()
    );
    let kept = file(&repo, "../memory/MEMORY.md");
    has(
        &kept,
        &[
            "# Mine\r\n# stage: sample\r\nproject_name: pond\r\n",
            "\r\nstage: planning\r\n",
            "- Started\r\n",
        ],
    );
    assert!(
        !kept.contains("Old.")
            && !journal(&repo.root.join(".kiln"))
                .contains(repo.root.parent().unwrap().to_str().unwrap())
    );
    std::fs::remove_file(repo.root.join("../memory/MEMORY.md")).unwrap();
    repo.ok("rebuild");
    has(
        &file(&repo, "../memory/MEMORY.md"),
        &["project_name: pond", "- Started", "status: paused"],
    );
    is_sound(&repo);
}

#[test]
fn a_master_plan_that_is_there_goes_straight_to_validation() {
    let repo = started("");
    repo.put(".kiln/memory/master-plan.md", PLAN);
    assert_eq!(repo.ok("resume")["stage"], "validation");
    repo.put(".kiln/plans/plan_validation.md", "## Verdict\nPASS\n");
    assert_eq!(repo.ok("complete")["gate"]["kind"], "operator");
    repo.refused("new other --workflow dual-plan", "invalid");
}

#[test]
fn a_project_that_switches_over_part_way_repeats_nothing() {
    let repo = started("");
    for file in [
        "plans/claude_plan.md",
        "plans/codex_plan.md",
        "plans/debate_resolution.md",
        "memory/master-plan.md",
    ] {
        repo.put(&format!(".kiln/{file}"), format!("# {file}\n\n### Phase 1: Mine\n"));
    }
    run(&repo, "");
    assert_eq!(file(&repo, "../calls"), "validator\n");
    repo.put(".kiln/memory/master-plan.md", "My edit.");
    repo.ok("answer edit --reason 'Add backups'");
    run(&repo, "synthesizer) echo \\`\\`\\`markdown; cat plan; echo \\`\\`\\`;;");
    has(&file(&repo, "../synthesizer.prompt"), &["My edit.", "Add backups"]);
    has(&repo.text("answer yes"), &["phase_total: 2"]);
    repo.put(".kiln/memory/master-plan.md", "### Phase 1: Other");
    for line in ["save", "run"] {
        has(&repo.refused(line, "not_ready"), &["changed since it was approved"]);
    }
}

#[test]
fn a_validation_and_an_approval_are_of_one_vision() {
    let (repo, vision) = (started("--debate-mode 1"), ".kiln/memory/vision.md");
    let meddler = format!(
        "run --worker 'if [ $PLANLOG_ROLE = validator ]; then echo Sync >> {vision}; echo PASS; else cat plan; fi'"
    );
    has(&repo.fails(&meddler, "moved"), &["vision.md has changed during the validation"]);
    run(&repo, "");

    repo.put(vision, "Share notes\n");
    repo.ok("save");
    has(&repo.refused("answer yes", "not_ready"), &["vision.md has changed", "revalidate"]);
    repo.ok("answer revalidate");
    run(&repo, "");
    has(&file(&repo, "../validator.prompt"), &["Share notes"]);
    repo.put(vision, "Share notes\r\n");
    repo.ok("answer yes");
    let log = repo.ok("log");
    let approved = &log.as_array().unwrap().last().unwrap()["event"]["data"]["approved"];
    let names = approved.as_object().unwrap().keys().collect::<Vec<_>>();
    assert_eq!(names, ["memory/master-plan.md", "memory/vision.md"]);

    repo.put(vision, "Sell notes\n");
    has(&repo.refused("run", "not_ready"), &["vision.md has changed since it was approved"]);
    repo.ok("reopen");
    repo.refused("answer yes", "not_ready");
    repo.ok("answer revalidate");
    run(&repo, "");
    repo.ok("redact Sell");
    assert_eq!(repo.ok("answer yes")["state"], "complete");
    is_sound(&repo);
}

#[test]
fn a_report_from_before_the_vision_changed_is_not_taken_up() {
    let repo = started("");
    repo.put(".kiln/memory/master-plan.md", PLAN);
    repo.put(".kiln/plans/plan_validation.md", "Verdict: PASS\n");
    for old in [".kiln/memory/master-plan.md", ".kiln/plans/plan_validation.md"] {
        let old = std::fs::File::options().write(true).open(repo.root.join(old)).unwrap();
        old.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    assert_eq!(repo.ok("resume")["stage"], "validation");
}

#[test]
fn only_real_fields_of_the_memory_are_read_and_written() {
    let repo = Repo::new();
    repo.put(".kiln/memory/MEMORY.md", "## Runtime\nstage: execution  # now building\n");
    repo.refused("new kiln --workflow dual-plan", "wrong_stage");
    let mine = "## Notes\nstatus: call back\n## Runtime\n<!--\nphase_name: example\n-->\n```\nstage: complete\n```\n";
    repo.put(".kiln/memory/MEMORY.md", format!("{mine}debate_mode: 3 # or 1\n## Handoff\nhandoff_context: |-\n  Old.\n\n  Older.\n\nMine.\n"));
    repo.ok("new kiln --workflow dual-plan");
    let memory = file(&repo, ".kiln/memory/MEMORY.md");
    has(
        &memory,
        &[
            "status: call back\n",
            "<!--\nphase_name: example\n-->\n```\nstage: complete\n```\ndebate_mode: 3\n",
            "\nstage: planning\n",
            "\n\nMine.\n",
        ],
    );
    assert!(!memory.contains("Old"), "{memory}");
}

#[test]
fn an_outside_memory_folder_is_changed_only_on_purpose_and_is_redacted_too() {
    let repo = Repo::new();
    repo.put("../one/vision.md", "A salary of many.");
    repo.put("../two/vision.md", "Another project.");
    repo.ok("new kiln --workflow dual-plan --memory-dir ../one");
    repo.refused("new kiln --workflow dual-plan --memory-dir ../two --debate-mode 3", "exists");
    repo.ok("save");
    assert_eq!(file(&repo, "../two/MEMORY.md"), "");
    repo.ok("redact salary");
    assert!(!file(&repo, "../one/vision.md").contains("salary"));
    repo.commit();
    let clone = repo.clone_as("clone");
    has(&clone.refused("note Hello", "not_ready"), &["--memory-dir"]);
    clone.ok("new kiln --workflow dual-plan --memory-dir ../one");
    clone.ok("note Hello");
}
