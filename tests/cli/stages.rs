//! Triage, paths, and what each stage needs.

use serde_json::json;

use crate::harness::*;

#[test]
fn triage_follows_steps_and_risks() {
    let repo = Repo::new();
    repo.ok("new search");
    for (arguments, path) in [
        ("3", "light"),
        ("3 --risk auth", "standard"),
        ("4", "standard"),
        ("7", "standard"),
        ("4 --risk DATA_MIGRATION", "full"),
        ("8", "full"),
    ] {
        assert_eq!(repo.ok(&format!("triage --steps {arguments}"))["path"], path);
    }
    repo.refused("triage --steps 0", "invalid");
    repo.refused("triage --steps 2 --risk weather", "usage");
    repo.refused("triage --steps 2 --with nothing", "not_found");
}

#[test]
fn another_path_needs_a_reason_and_is_reported() {
    let repo = Repo::new();
    repo.ok("new search");
    repo.put(
        ".claude/overrides.json",
        r#"{"overrides": [{"plan": "old", "recommended": "light", "chosen": "full"}], "mine": 1}"#,
    );
    repo.refused("triage --steps 9 --path light", "not_ready");
    repo.ok("triage --steps 9 --path light --reason 'Nine renames'");
    let file = repo.json("../../overrides.json");
    assert_eq!(
        (&file["overrides"][0]["plan"], &file["overrides"][1]["reason"]),
        (&json!("old"), &json!("Nine renames"))
    );
    let directions = &file["summary"]["by_direction"];
    assert_eq!(
        [&file["mine"], &directions["full_to_light"], &directions["light_to_full"]],
        [1, 1, 1]
    );
    has(&repo.text("overrides"), &["took light instead of full: Nine renames"]);
    has(&repo.read("HISTORY.md"), &["overriding full: Nine renames"]);

    std::fs::remove_file(repo.path("../../overrides.json")).unwrap();
    repo.ok("verify");
    assert_eq!(repo.json("../../overrides.json")["summary"]["total"], 1);
}

#[test]
fn short_paths_skip_the_stages_between() {
    for (triage, rail, preference) in [
        ("--steps 1", "cssssssi", "simplicity"),
        ("--steps 5", "ccsssssi", "auto"),
        ("--steps 5 --with premortem --with debrief", "ccsscssip", "auto"),
    ] {
        let repo = Repo::new();
        repo.ok("new search");
        repo.ok(&format!("triage {triage}"));
        repo.write("spec.md", SPEC);
        repo.advance("execute");
        assert_eq!(repo.rail(), rail);
        assert_eq!(repo.json("state.json")["execution_preference"], preference);
        repo.put("src/words.rs", "// built");
        let last = repo.ok("complete --confidence 0.9");
        assert_eq!(last["stage"], if rail.ends_with('p') { json!("debrief") } else { json!(null) });
    }
}

#[test]
fn a_stated_preference_beats_lights_default() {
    let repo = Repo::new();
    repo.ok("new search --parallel auto --challenge vanilla");
    repo.ok("triage --steps 1");
    let state = repo.json("state.json");
    assert_eq!([&state["execution_preference"], &state["challenge_mode"]], ["auto", "vanilla"]);
}

#[test]
fn each_stage_refuses_what_it_lacks_and_names_the_next_step() {
    let repo = Repo::new();
    repo.ok("new search");
    has(&repo.refused("complete --confidence 0.9", "not_ready"), &["planlog triage", "-p search"]);
    repo.refused("skip --reason Boring", "invalid");
    repo.ok("triage --steps 9");
    repo.refused("complete", "not_ready");
    for confidence in ["1.5", "-0.1", "NaN", "80%"] {
        repo.refused(&format!("complete --confidence {confidence}"), "usage");
    }
    repo.ok("complete --confidence 1");
    repo.refused("triage --steps 1", "wrong_stage");
    has(&repo.refused("complete --confidence 0.9", "not_ready"), &["spec.md"]);
    has(&repo.refused("complete execute --confidence 0.9", "wrong_stage"), &["at specify"]);
    repo.refused("skip --reason ' '", "invalid");
    for (spec, cause) in [
        ("# Search\n".into(), "Work Units"),
        (SPEC.replace("None", "W4"), "cycle: W1, W2, W3, W4"),
        (SPEC.replace("None", "W9"), "W9"),
    ] {
        repo.write("spec.md", spec);
        has(&repo.refused("complete --confidence 0.9", "no_graph"), &[cause]);
    }
    repo.write("spec.md", SPEC);
    repo.ok("complete --confidence 0.9");
    has(&repo.refused("complete --confidence 0.9", "not_ready"), &["planlog submit"]);
    repo.advance("execute");
    repo.refused("skip --reason Done", "invalid");
}

#[test]
fn four_and_a_half_is_never_cut_to_four() {
    let repo = Repo::reach("premortem");
    has(&repo.text("status"), &["Stage 4.5 of 7: Pre-Mortem"]);
    let state = repo.json("state.json");
    assert_eq!((&state["current_stage"], &state["stage"]), (&json!(4), &json!("premortem")));
    repo.refused("skip 4 --reason No", "wrong_stage");
    assert_eq!(repo.ok("complete 4.5 --confidence 0.7")["stage"], "review");
    assert_eq!(repo.ok("reset pre-mortem --reason Again")["stage"], "premortem");
    assert_eq!(repo.rail(), "ccccinpp");
}

#[test]
fn back_passes_over_skipped_stages_and_spends_budget() {
    let repo = Repo::reach("premortem");
    repo.ok("skip --reason Small");
    let status = repo.ok("back --reason Missed");
    assert_eq!(
        (&status["stage"], &status["regressions"], &status["revision"]),
        (&json!("edge_cases"), &json!(1), &json!(2))
    );
    assert_eq!(repo.json("state.json")["regression_log"][0]["trigger_type"], "manual");
    repo.refused("regress test --reason Forward", "wrong_stage");
}

#[test]
fn revalidation_needs_new_evidence_or_a_carry() {
    let repo = Repo::reach("premortem");
    repo.refused("complete --carry --reason Same", "not_ready");
    repo.ok("regress specify --reason Wording");
    assert_eq!(
        (repo.rail(), &repo.json("state.json")["work_graph_stale"]),
        ("cinnnppp".into(), &json!(true))
    );
    repo.ok("complete --confidence 0.9");
    assert_eq!(repo.json("state.json")["work_graph_stale"], false);
    repo.refused("complete --confidence 0.9", "not_ready");
    assert_eq!(repo.ok("complete --carry --reason 'Only wording'")["stages"][2]["confidence"], 0.8);
    has(&repo.read("HISTORY.md"), &["Kept the earlier result: Only wording"]);
}

#[test]
fn a_recheck_returns_to_where_it_began_and_spends_nothing() {
    let repo = Repo::reach("test");
    repo.refused("recheck specify", "invalid");
    assert_eq!(repo.ok("recheck challenge")["stage"], "challenge");
    repo.refused("recheck review", "wrong_stage");
    repo.refused("complete --confidence 0.9", "not_ready");
    repo.ok("finding add 'Slow start' --severity low");
    let status = repo.ok("complete --confidence 0.9");
    assert_eq!(
        (&status["stage"], &status["regressions"], &status["revision"]),
        (&json!("test"), &json!(0), &json!(1))
    );
}

#[test]
fn entering_execute_sums_up_and_lists_what_the_spec_still_lacks() {
    let repo = Repo::reach("challenge");
    repo.verdict(&judged("high", "disputed", "needs-spec-update"));
    repo.advance("test");
    let text = repo.text("skip --reason Later");
    has(
        &text,
        &[
            "6 of 7; skipped: test",
            "width 2, critical path 3",
            "moderate",
            "F1 high: Results are unbounded",
        ],
    );
}

#[test]
fn next_asks_for_each_assessment_once_and_never_on_light() {
    let repo = Repo::new();
    repo.ok("new search");
    assert_eq!(repo.ok("next")["due"], "triage");
    repo.ok("triage --steps 1");
    assert_eq!(repo.ok("next")["due"], "write");
    repo.ok("triage --steps 5");
    assert_eq!(repo.ok("next")["due"], "assess");
    repo.put("planlog.toml", "\u{feff}assessments = false\r\n");
    assert_eq!(repo.ok("next")["due"], "write");
    repo.put("planlog.toml", "assesments = false");
    has(&repo.refused("next", "invalid"), &["assesments"]);
    repo.put("planlog.toml", "");
    repo.refused("assess preflight luck=1", "usage");
    repo.refused("assess preflight know=1 know=0", "invalid");
    repo.ok("assess preflight know=0.6 uncertainty=0.4");
    assert_eq!(repo.ok("next")["due"], "write");
    assert_eq!(repo.json("state.json")["empirica_preflight_complete"], true);
    repo.ok("abandon --reason Bored");
    has(repo.ok("next")["command"].as_str().unwrap(), &["assess postflight"]);
}
