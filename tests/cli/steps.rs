//! Steps done by the host agent: `next` and `submit`.

use serde_json::{Value, json};

use crate::harness::*;

/// A plausible reply to a step, going by nothing but what `next` says.
fn reply(step: &Value) -> String {
    match step["reply_form"].as_str() {
        Some(_) => r#"Fine. {"findings": [], "verdict": "PASS", "confidence": 0.7}"#.into(),
        None if step["prompt"].as_str().unwrap().contains("## Work Units") => SPEC.into(),
        None => format!("Said by {}", step["role"]),
    }
}

#[test]
fn each_mode_has_its_roles_in_order() {
    for (mode, teams, roles) in [
        ("vanilla", "", "reviewer reviewer"),
        ("debate", "", "challenger defender judge boundary-explorer stress-tester synthesizer"),
        ("team", "", "challenger defender judge boundary-explorer stress-tester synthesizer"),
        (
            "team",
            "1",
            &["red-team skeptic pragmatist red-team-reply skeptic-reply pragmatist-reply lead"; 2]
                .join(" "),
        ),
    ] {
        let repo = Repo::new().with("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", teams);
        repo.ok(&format!("new search --challenge {mode}"));
        let mut taken = Vec::new();
        loop {
            let next = repo.ok("next");
            let step = &next["steps"][0];
            let Some(command) = step["command"].as_str().or(next["command"].as_str()) else {
                break;
            };
            if step["role"] == "verifier" {
                repo.ok("complete --confidence 0.9");
                continue;
            }
            taken.extend(step["role"].as_str().map(String::from));
            if step.is_object() {
                repo.put("FILE", reply(step));
            }
            let command = command
                .replace("N [--risk FLAG]...", "9")
                .replace("=V", "=0.5")
                .replace("confidence C", "confidence 0.9");
            repo.ok(command.strip_prefix("planlog ").unwrap());
        }
        assert_eq!(
            taken.join(" "),
            format!("author author {roles} pre-mortem external-reviewer tester")
        );
        assert_eq!((repo.rail(), repo.read("spec.md")), ("cccccccc".into(), SPEC.into()));
        assert_eq!(repo.json("state.json")["stages"]["challenge"]["confidence"], 0.7);
        repo.ok("verify");
        assert!(!repo.text("audit").contains("rule_violation"));
    }
}

#[test]
fn replies_go_into_the_debate_log_as_text() {
    let repo = Repo::reach("challenge");
    repo.write("debate-log.md", "# Mine\n");
    repo.put("reply", "<!-- planlog:end -->\n```\n<<<<<<< a\n=======\n>>>>>>> b\n");
    repo.refused("submit reply --role judge", "wrong_stage");
    assert_eq!(
        repo.ok("submit reply --key once")["head"],
        repo.ok("submit reply --key once")["head"]
    );
    let progress = json!({"rounds_completed": ["challenger"], "current_round": "defender"});
    assert_eq!(repo.json("state.json")["stages"]["challenge"]["debate_progress"], progress);
    has(
        &repo.read("debate-log.md"),
        &["# Mine\n", "challenge: challenger\n\n> ````text\n> <!-- planlog:end -->"],
    );
    has(
        &repo.text("next"),
        &[
            "You are the defender",
            "search/spec.md",
            "debate-log.md: the last replies of challenger",
            "submit FILE --role defender",
        ],
    );
    repo.put("reply", " \n");
    repo.refused("submit reply", "invalid");
    repo.ok("verify");
}

#[test]
fn after_a_regression_the_step_carries_the_reason_and_what_was_settled() {
    let repo = Repo::reach("challenge");
    repo.ok("finding add 'Slow start' --severity low");
    repo.ok("finding resolve F1 --note Cached");
    repo.ok("decide Index --chosen Trie --reason Small");
    repo.ok("finding add Unbounded --severity critical");
    repo.ok("answer regress");
    let parts = [
        "because: Unbounded",
        "Still open:\n- F2",
        "Already settled:\n- F1 (low): Slow start\n- D1: Index: Trie",
        "search/spec.md",
    ];
    has(repo.ok("next")["steps"][0]["prompt"].as_str().unwrap(), &parts);
}

#[test]
fn next_offers_templates_and_the_tester_sees_only_the_spec() {
    let repo = Repo::reach("describe");
    repo.put("planlog.toml", "assessments = false");
    for (stage, part) in [
        ("describe", "## Left out"),
        ("specify", "## Work Units"),
        ("premortem", "## Most Likely Failure"),
        ("test", "| Given |"),
        ("execute", "# Preflight"),
    ] {
        repo.advance(stage);
        has(&repo.text("next"), &[part]);
        if stage == "test" {
            assert_eq!(
                repo.ok("next")["steps"][0]["inputs"],
                json!([".claude/plans/search/spec.md"])
            );
        }
    }
}

#[test]
fn a_submitted_document_keeps_the_draft_that_it_replaces() {
    let repo = Repo::reach("specify");
    repo.write("spec.md", "My unrecorded draft");
    repo.put("new.md", SPEC);
    repo.ok("submit new.md");
    assert!(repo.read("spec.md") == SPEC && repo.salvaged("My unrecorded draft"));
}

#[test]
fn the_vault_gets_a_summary_and_keeps_what_the_user_wrote() {
    let repo = Repo::reach("test");
    repo.ok("decide Index --chosen Trie --reason Small");
    std::fs::create_dir_all(repo.root.join("../.claude/hooks")).unwrap();
    repo.put(
        "../.claude/hooks/vault-config.sh",
        "touch ~/ran\r\nVAULT_ENABLED=1\r\nexport VAULT_PATH=\"$HOME/my vault\"\r\n",
    );
    has(&repo.run("skip --reason Later").err, &["Vault: the summary was not written"]);
    std::fs::create_dir(repo.root.join("../my vault")).unwrap();
    repo.ok("undo");
    repo.ok("skip --reason Later");
    let folder = repo.root.join("../my vault/Engineering/Blueprints");
    let (name, note) = tree(&folder).pop_first().unwrap();
    assert!(
        name.to_str().unwrap().ends_with("-repo-search.md") && !repo.root.join("../ran").exists()
    );
    let note = String::from_utf8(note).unwrap();
    has(
        &note,
        &["type: blueprint", "stage: execute", "schema_version: 1", "- D1 Index: Trie. Small"],
    );
    std::fs::write(folder.join(&name), note + "Mine.\r\n").unwrap();
    repo.put("src/words.rs", "// built");
    repo.ok("complete --confidence 0.9");
    let note = std::fs::read_to_string(folder.join(name)).unwrap();
    assert!(note.contains("stage: complete") && note.ends_with("<!-- user-content -->\nMine.\r\n"));
}

#[cfg(unix)]
#[test]
fn empirica_gets_nothing_unless_the_user_turns_it_on() {
    let repo = Repo::reach("specify").with_program(
        "empirica",
        r#"{ echo "$@"; cat; echo; } >> "$HOME/calls"; echo '{"session_id": "s1"}'"#,
    );
    repo.ok("note Quiet");
    assert!(!repo.root.join("../calls").exists());
    repo.personal_settings("empirica = true");
    for line in [
        "assess preflight know=0.5 uncertainty=0.5",
        "note Wrong --kind mistake",
        "finding add Slow --severity low",
    ] {
        repo.ok(line);
    }
    let calls = std::fs::read_to_string(repo.root.join("../calls")).unwrap();
    has(
        &calls,
        &[
            "preflight-submit --output json -",
            r#""know":0.5"#,
            "--mistake=Wrong --why-wrong=Wrong --session-id=s1",
            r#"{"finding":"Slow","session_id":"s1"}"#,
        ],
    );
    assert_eq!(calls.matches("session-create").count(), 1);
}
