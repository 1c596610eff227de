//! What an agent that only follows `next` is told, and who is recorded as having acted.

use serde_json::{Value, json};

use crate::harness::{Repo, SPEC, has, judged};

fn critical() -> String {
    judged("critical", "both-agreed", "needs-spec-update")
}

/// The arguments of the command that `next` puts first.
fn first_command(repo: &Repo) -> String {
    let next = repo.ok("next");
    next["command"].as_str().unwrap().strip_prefix("planlog ").unwrap().into()
}

fn first_prompt(repo: &Repo) -> String {
    repo.ok("next")["steps"][0]["prompt"].as_str().unwrap().into()
}

/// The actor of the newest event, and the person for whom it acted.
fn last_writer(repo: &Repo) -> Value {
    let line: Value = serde_json::from_str(repo.journal().lines().last().unwrap()).unwrap();
    json!([line["event"]["actor"], line["event"]["user"]])
}

#[test]
fn execution_begins_with_the_units_and_does_not_end_with_nothing_built() {
    let repo = Repo::reach("execute");
    assert_eq!(first_command(&repo), "unit claim -p search");
    repo.put("unrelated.txt", "No unit owns this.");
    has(&repo.refused("complete --confidence 0.9", "not_ready"), &["no unit is done"]);

    let ended = repo.ok("complete --confidence 0.9 --reason 'Built in another repository'");
    assert_eq!(ended["state"], "complete");
    assert_eq!(repo.ok("unit ready --all -p search")[0]["status"], "pending");
    let audit = repo.text("audit");
    has(&audit, &["nothing_built", "Built in another repository"]);
    assert!(!audit.contains("rule_violation"), "{audit}");
}

#[test]
fn a_finished_unit_or_a_change_to_its_files_lets_execution_end() {
    let builds: [fn(&Repo); 3] = [
        |repo| repo.put("src/words.rs", "// new, and not yet added to git"),
        |repo| {
            repo.put("src/words.rs", "// committed");
            repo.commit();
        },
        |repo| {
            repo.ok("unit claim W1");
            repo.ok("unit done W1");
            for id in ["W2", "W3", "W4"] {
                repo.ok(&format!("unit claim {id}"));
                repo.ok(&format!("unit done {id}"));
            }
        },
    ];
    for build in builds {
        let repo = Repo::reach("execute");
        build(&repo);
        assert_eq!(repo.ok("complete --confidence 0.9")["state"], "complete");
        assert!(!repo.text("audit").contains("nothing_built"));
    }
}

#[test]
fn following_next_after_a_regression_closes_the_findings() {
    let repo = Repo::reach("challenge");
    repo.verdict(&critical());
    repo.ok("answer regress");
    let save = first_command(&repo);
    assert_eq!(save, "save --fixes F1 -p search");
    repo.refused(&save, "not_ready");

    repo.append("spec.md", "\n## Limits\nAt most 500 results.\n");
    assert_eq!(repo.ok(&save)["stage"], "specify");
    assert_eq!(repo.ok("status")["open_findings"], 0);
    let complete = first_command(&repo).replace(" C ", " 0.8 ");
    assert_eq!(repo.ok(&complete)["stage"], "challenge");
}

#[test]
fn the_holder_of_a_unit_is_led_to_finish_it() {
    let repo = Repo::reach("execute");
    repo.ok("unit claim W1");
    repo.ok("unit done W1");
    let holder = repo.with("PLANLOG_ACTOR", "agent:b");
    holder.ok("unit claim W3");
    holder.ok("note 'Regexes were too slow' --kind dead-end");
    holder.ok("note 'Nothing special'");

    let brief = holder.text("resume");
    has(&brief, &["You hold W3", "1 complete", "Last dead end: Regexes were too slow"]);
    assert_eq!(first_command(&repo), "unit claim -p search", "W2 is ready for anyone else");
    repo.ok(&first_command(&holder));
    assert_eq!(repo.ok("status")["units"]["complete"], 2);
}

#[test]
fn the_form_of_a_spec_gives_each_unit_a_check() {
    let repo = Repo::reach("specify");
    let form = repo.ok("next")["template"].as_str().unwrap().to_owned();
    let filled = form
        .replace("| W1 | |", "| W1 | Tokeniser |")
        .replace("Low, Medium or High", "Low")
        .replace("command that passes once the unit works", "git --version");
    repo.write("spec.md", filled);
    repo.advance("execute");
    has(&repo.text("unit claim"), &["Verified by: git --version", "--check"]);
}

#[test]
fn a_reviewer_gets_the_task_the_severities_and_something_to_review() {
    let repo = Repo::reach("specify");
    assert!(!first_prompt(&repo).contains("Severities"), "the author rates nothing");
    repo.ok("skip --reason 'The description says it all'");
    let prompt = first_prompt(&repo);
    has(&prompt, &["Find notes", "search/describe.md", "PATH:LINE", "- critical: ", "- low: "]);

    let specified = first_prompt(&Repo::reach("challenge"));
    assert!(specified.contains("spec.md") && !specified.contains("describe.md"), "{specified}");
}

#[test]
fn a_verdict_adds_only_the_findings_that_its_pass_lacks() {
    let repo = Repo::reach("challenge");
    let events = repo.verdict(&critical())["events"].clone();
    assert_eq!(repo.verdict(&critical())["events"], events);
    assert_eq!(repo.ok("status")["open_findings"], 1);

    // A later pass that finds the same has found it again.
    repo.ok("answer regress");
    repo.advance("challenge");
    assert_eq!(repo.verdict(&critical())["state"], "waiting");
    assert_eq!(repo.ok("status")["open_findings"], 2);
}

#[test]
fn large_replies_leave_the_transcript_within_the_limit() {
    let repo = Repo::reach("challenge");
    repo.put("first.txt", "first word\n".repeat(800_000));
    repo.put("second.txt", "second word\n".repeat(800_000));
    repo.ok("submit first.txt");
    repo.ok("submit second.txt");
    has(&repo.read("debate-log.md"), &["> second word", "[8800000 more bytes are only in"]);
    repo.verdict(r#"{"findings": [], "verdict": "PASS"}"#);
    assert_eq!(repo.ok("complete --confidence 0.9")["stage"], "edge_cases");
}

#[test]
fn a_printed_path_works_from_where_the_caller_stands() {
    let repo = Repo::reach("specify");
    repo.put("apps/web/main.rs", "");
    for (directory, path) in [
        (".", ".claude/plans/search/spec.md"),
        ("apps/web", "../../.claude/plans/search/spec.md"),
        (".claude/plans", "search/spec.md"),
        (".claude/plans/search", "./spec.md"),
    ] {
        let caller = repo.at(directory);
        assert_eq!(caller.ok("next")["output"], path);
        assert_eq!(std::fs::read_to_string(caller.root.join(path)).unwrap(), SPEC);
    }
}

#[test]
fn a_value_may_start_with_a_dash_but_an_option_is_no_value() {
    let repo = Repo::reach("specify");
    repo.ok("decide Flags --chosen -O2 --reason '- cheap\n- simple'");
    let decision = &repo.ok("decisions")[0];
    assert_eq!([&decision["chosen"], &decision["reason"]], ["-O2", "- cheap\n- simple"]);
    for forgotten in ["--json", "--jsno", "-p search"] {
        let ran = repo.run(&format!("decide Store --chosen Files --reason {forgotten}"));
        assert_eq!(ran.status, 2, "{forgotten}: {}", ran.out);
    }
}

#[test]
fn closed_plans_are_pointed_to_by_a_command_that_lists_them() {
    let repo = Repo::new();
    for name in ["one", "two"] {
        repo.ok(&format!("new {name}"));
        repo.ok(&format!("abandon -p {name} --reason 'Not needed'"));
    }
    has(&repo.run("next").err, &["`planlog list --all`"]);
}

#[test]
fn an_event_is_a_persons_only_on_evidence() {
    let repo = Repo::reach("challenge");
    repo.ok("note 'With a stated actor'");
    assert_eq!(last_writer(&repo), json!(["human:tester", null]));

    let nobody = repo.with("PLANLOG_ACTOR", "");
    nobody.ok("note 'With no terminal'");
    assert_eq!(last_writer(&repo), json!(["agent:unknown", "tester"]));

    repo.verdict(&critical());
    let agent = nobody.with("CODEX_THREAD_ID", "t1");
    agent.ok("answer continue --reason 'Accepted' --actor human:boss");
    assert_eq!(last_writer(&repo), json!(["agent:codex", "boss"]));
    has(&repo.text("audit"), &["relayed_answer", "an agent answered for boss"]);
}

#[test]
fn an_agent_cannot_undo_a_gate_away_and_a_pause_is_audited() {
    let repo = Repo::reach("challenge");
    let agent = repo.with("PLANLOG_ACTOR", "agent:a");
    agent.verdict(&critical());
    agent.refused("undo", "not_allowed");
    assert_eq!(repo.ok("undo")["state"], "active");

    agent.ok("pause --reason 'A hotfix'");
    has(&repo.text("audit"), &["pause", "the guard was lifted: A hotfix"]);
}

#[test]
fn open_questions_are_put_to_the_person_one_by_one() {
    let repo = Repo::reach("specify");
    let questions = "\n## Open Questions\n- Does case matter?\n- ~~Which index?~~ A trie\n\
                     - Which language? Resolved: English\n- [x] Who pays?\n- Is it `$(fast)`, or isn't it?\n";
    repo.append("spec.md", questions);
    let next = repo.ok("complete --confidence 0.8")["next"].clone();
    assert_eq!(next["due"], "ask");
    let left = json!(["Does case matter?", "Is it $(fast), or isn't it?"]);
    assert_eq!(repo.ok("status")["open_questions"], left);

    repo.edit("spec.md", "- Does case matter?\n", "");
    assert_eq!(repo.ok(&first_command(&repo).replace("TEXT", "No"))["next"]["due"], "ask");
    assert_eq!(repo.ok(&first_command(&repo).replace("TEXT", "Later"))["next"]["due"], "review");
    assert_eq!(repo.ok("decisions")[1]["topic"], left[1]);
}

#[test]
fn an_approval_is_of_the_spec_and_comes_before_any_code() {
    let repo = Repo::new();
    repo.ok("new search --steps 9 --with approval");
    repo.write("spec.md", format!("{SPEC}\n## Open Questions\n- Does case matter?\n"));
    repo.write("tests.md", "# Tests\n");
    repo.advance("approval");
    has(&repo.text("next"), &["Left open in the spec: Does case matter?"]);
    repo.refused("unit claim", "at_gate");
    has(&repo.text("answer approve"), &["Approved: spec.md", "unit claim"]);
    repo.append("spec.md", "\nOne more thing.\n");
    has(&repo.refused("unit claim", "not_ready"), &["spec.md has changed"]);

    let small = Repo::new();
    small.ok("new search --summary 'Mend a typo' --steps 1 --with approval");
    assert_eq!(small.ok("complete --confidence 0.9")["gate"]["target"], "describe");
    has(&small.text("answer approve"), &["Approved: describe.md"]);
}

#[test]
fn new_takes_a_triage_and_stores_nothing_if_that_is_wrong() {
    let repo = Repo::new();
    repo.refused("new search --steps 0", "invalid");
    repo.refused("new search --steps 9 --path light", "not_ready");
    repo.refused("new search --steps 2 --workflow design", "usage");
    assert_eq!(repo.run("new search --risk auth").status, 2);
    assert_eq!(repo.ok("new search --steps 2 --risk auth")["path"], "standard");
    assert_eq!(repo.ok("new search --steps 2 --risk auth")["events"], 2);
    repo.refused("new search --steps 9", "exists");
}

#[test]
fn a_reply_completes_its_stage_only_if_nothing_else_is_due() {
    let repo = Repo::new();
    repo.ok("new search --steps 9 --challenge vanilla");
    repo.write("spec.md", SPEC);
    repo.advance("challenge");
    repo.put("../reply", r#"{"findings": [], "verdict": "PASS", "confidence": 0.7}"#);
    let head = repo.ok("status")["head"].as_str().unwrap().to_owned();
    let line = format!("submit ../reply --complete --key once --expect {head}");
    let done = repo.ok(&line);
    assert_eq!(
        (&done["stage"], &done["stages"][2]["confidence"]),
        (&json!("edge_cases"), &json!(0.7))
    );
    assert_eq!(repo.ok(&line)["events"], done["events"]);

    repo.put("../reply", r#"{"findings": [], "verdict": "PASS"}"#);
    let unrated = repo.ok("submit ../reply --complete");
    assert_eq!(unrated["next"]["command"], "planlog complete --confidence C -p search");
    repo.ok("recheck challenge");
    repo.put("../reply", critical());
    assert_eq!(repo.ok("submit ../reply --complete")["state"], "waiting");
}

#[test]
fn outdated_reviews_are_mentioned_by_one_write_and_by_status() {
    let repo = Repo::reach("premortem");
    repo.append("spec.md", "\n## Limits\nAt most 500 results.\n");
    let notice = "amended after these reviews";
    has(&repo.text("save"), &[notice]);
    for line in ["next", "finding add Slow --severity low", "skip --reason Small"] {
        assert!(!repo.text(line).contains(notice), "{line}");
    }
    has(&repo.text("status"), &[notice]);
}

#[test]
fn next_explains_the_vectors_and_what_a_skip_or_a_shorter_path_leaves_out() {
    let repo = Repo::new();
    has(&repo.text("new search"), &["--workflow brainstorm", "--with approval"]);
    has(&repo.text("triage --steps 5"), &["density: there is a great deal", "uncertainty: you"]);
    repo.ok("complete --confidence 0.9");
    assert!(!repo.text("next").contains("planlog skip"));
    repo.write("spec.md", SPEC);
    has(&repo.text("complete --confidence 0.9"), &["planlog recheck premortem"]);
    has(&repo.text("recheck premortem"), &["usually catches failures of deployment"]);
    has(&repo.text("skip --reason Small"), &["It usually catches failures of deployment"]);
}

#[test]
fn a_revision_has_a_header_of_its_own_and_an_overridden_halt_is_in_the_state_file() {
    let repo = Repo::reach("challenge");
    assert!(!repo.path("spec.revision.md").exists());
    for confidence in ["0.8", "0.8", "0.4"] {
        repo.ok("regress specify --reason 'Too vague'");
        repo.ok(&format!("complete --confidence {confidence}"));
    }
    assert_eq!(repo.read("spec.md"), SPEC);
    let header = ["Revision 4", "from challenge to specify, because: Too vague", "revision-3.bak"];
    has(&repo.read("spec.revision.md"), &header);
    repo.ok("answer override --reason 'The risk is accepted'");
    assert_eq!(repo.json("state.json")["halt_overrides"][0]["reason"], "The risk is accepted");
}

#[test]
fn an_unsaved_edit_of_an_approved_spec_leads_to_save_but_stops_no_holder() {
    let repo = Repo::new();
    repo.ok("new search --steps 5 --with approval");
    repo.write("spec.md", SPEC);
    repo.advance("approval");
    repo.append("spec.md", "\nOne thing.\n");
    assert_eq!(first_command(&repo), "save -p search");
    repo.ok("save");
    repo.ok("answer approve");
    let holder = repo.with("PLANLOG_ACTOR", "agent:b");
    holder.ok("unit claim W1");

    repo.append("spec.md", "\nOne more thing.\n");
    holder.ok(&first_command(&holder).replace(" --check", ""));
    assert_eq!(repo.ok("status")["units"]["complete"], 1);
    assert_eq!(repo.ok(&first_command(&repo))["next"]["due"], "answer");
}

#[test]
fn a_holder_whose_unit_was_edited_is_led_to_its_new_brief() {
    let repo = Repo::reach("execute");
    repo.ok("unit claim W1");
    repo.edit("spec.md", "src/words.rs", "src/tokens.rs");
    assert_eq!(first_command(&repo), "save -p search");
    repo.ok("save");
    has(&repo.text(&first_command(&repo)), &["src/tokens.rs"]);
    assert!(first_command(&repo).starts_with("unit done W1"));
}

#[test]
fn each_command_that_is_offered_behind_anothers_claim_works() {
    for (choice, status) in [(0, "complete"), (1, "in_progress")] {
        let repo = Repo::reach("execute");
        repo.ok("unit claim W1");
        has(&repo.text("resume"), &["held by human:tester (you)", "when that work is finished"]);
        let other = repo.with("PLANLOG_ACTOR", "agent:b");
        let next = other.ok("next");
        has(next["instruction"].as_str().unwrap(), &["W1 is held by human:tester"]);
        other.ok(&first_command(&other));

        let detected = other.with("CODEX_THREAD_ID", "t1").ok("next");
        assert_eq!(detected["alternatives"], json!([next["alternatives"][1]]));
        other.ok(&next["alternatives"][choice].as_str().unwrap().replace("planlog ", ""));
        assert_eq!(repo.ok("unit ready --all")[0]["status"], status);
    }
}

#[test]
fn a_question_may_start_with_a_dash() {
    for question in ["-v flag?", "-p or not?", "--verbose?"] {
        let repo = Repo::reach("specify");
        repo.append("spec.md", &format!("\n## Open Questions\n- {question}\n"));
        repo.ok("complete --confidence 0.8");
        assert_eq!(repo.ok(&first_command(&repo))["next"]["due"], "review", "{question}");
    }
}

#[test]
fn the_person_is_sent_to_the_questions_of_a_spec_that_git_ignores() {
    let repo = Repo::new();
    repo.put(".gitignore", "spec.md\n");
    repo.ok("new search --steps 5");
    repo.write("spec.md", format!("{SPEC}\n## Open Questions\n- Does case matter?\n"));
    repo.advance("execute");
    has(&repo.text("next"), &["Ask them", "The 1 open question in the spec"]);
    assert_eq!(repo.ok(&first_command(&repo))["next"]["due"], "execute");
    assert!(!repo.journal().contains("case matter"));
}

#[cfg(unix)]
#[test]
fn help_names_planlog_whatever_the_program_is_called() {
    let repo = Repo::new();
    let link = repo.root.join("../renamed");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_planlog"), &link).unwrap();
    let help = repo.spawn(link.to_str().unwrap(), "finding --help", "").out;
    has(&help, &["Usage: planlog finding", "--as accepted"]);
}
