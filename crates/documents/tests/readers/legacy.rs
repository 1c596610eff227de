//! Plans that were kept by hand: what is read from them, and what is reported as drift.

use planlog_documents::legacy::{self, DriftKind, PlanFiles, Reading};
use planlog_workflow::{Mode, Risk, TriagePath};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const SPEC: &str =
    "# Plan\n## Work Units\n| ID | Deps |\n|-|-|\n| W1 | |\n| W2 | W1 |\n| W3 | W1 |\n\n## End\n";

fn read(state: &Value, folder: PlanFiles) -> Reading {
    legacy::read(
        PlanFiles { state: &state.to_string(), ..folder },
        &planlog_workflow::blueprint::table(),
    )
    .unwrap()
}

/// A state with no drift, in the challenge stage, with `changes` laid over it.
fn state(changes: &Value) -> Value {
    let done = json!({"status": "complete", "confidence": 0.9});
    let mut state = json!({
        "blueprint_version": 2, "revision": 2, "chosen_path": "full", "current_stage": 3,
        "stages": {"describe": done, "specify": done, "challenge": {"status": "in_progress"}},
    });
    overlay(&mut state, changes);
    state
}

fn overlay(object: &mut Value, changes: &Value) {
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
}

fn statuses(reading: &Reading) -> String {
    let stages = reading.state.stages.iter().map(|(key, stage)| format!("{key}:{}", stage.status));
    stages.collect::<Vec<_>>().join(" ")
}

fn messages(reading: &Reading) -> Vec<&str> {
    reading.drift.iter().map(|drift| drift.message.as_str()).collect()
}

#[test]
fn only_a_state_with_no_position_fails() {
    for (state, part) in [
        ("{\n\"a\": }", "line 2 column 6"),
        ("\n[]", "line 2 column 1"),
        ("{}", "neither `stages` nor"),
    ] {
        let error = legacy::read(
            PlanFiles { state, ..PlanFiles::default() },
            &planlog_workflow::blueprint::table(),
        );
        assert!(error.unwrap_err().0.contains(part), "{state}");
    }
    let reading = read(
        &state(&json!({})),
        PlanFiles { manifest: Some("{"), work_graph: Some("{}"), ..PlanFiles::default() },
    );
    assert_eq!(
        reading.drift.iter().map(|drift| drift.kind).collect::<Vec<_>>(),
        [DriftKind::Unreadable; 2]
    );
}

#[test]
fn statuses_decide_the_position() {
    for (file, expected) in [
        (
            json!({"blueprint_version": 2, "current_stage": "2"}),
            "describe:complete specify:in_progress",
        ),
        (
            json!({"current_stage": 7, "stages": {"Describe": "Completed"}}),
            "describe:complete premortem:skipped",
        ),
        (
            state(&json!({"stages": {"execute": {"status": "halted"}, "test": "blocked"}})),
            "test:in_progress execute:pending",
        ),
        (
            state(
                &json!({"stages": {}, "premortem": {"status": "complete"}, "skipped": ["review"]}),
            ),
            "premortem:complete review:skipped",
        ),
    ] {
        assert_eq!(statuses(&read(&file, PlanFiles::default())), expected);
    }
    let blocked = json!({"stages": {"challenge": {"status": "blocked_pending_resolution", "blocking_finding": "F2"}}});
    let old = read(&blocked, PlanFiles::default()).state;
    assert_eq!(
        (old.pre_v2, old.mode, old.blocking_finding.as_deref()),
        (true, Mode::Vanilla, Some("F2"))
    );
}

#[test]
fn nothing_is_lost() {
    let file = json!({
        "blueprint_version": 2, "z": 1, "recommended_path": "custom", "path": "Standard", "created_at": "2027-01-31",
        "updated": "last week", "revision": "3", "regressions_used": 1, "confidence": {"describe": "80%"},
        "regression_log": [{"from": "challenge", "to": 2, "by": "me"}],
        "stages": {"describe": {"status": "complete", "verdict": "FINE", "completed_at": "2027-02-01"}, "extra": 1},
    });
    let state = read(&file, PlanFiles::default()).state;
    let keys: Vec<_> = state.extras.0.keys().map(String::as_str).collect();
    assert_eq!(
        keys,
        [
            "z",
            "imported_recommended_path",
            "path",
            "created_at",
            "imported_updated",
            "regressions_used",
            "confidence"
        ]
    );
    assert_eq!((state.revision, state.triage.unwrap().path), (3, TriagePath::Standard));
    assert_eq!(state.created.unwrap().date(), "2027-01-31");
    assert_eq!(state.stages[0].confidence.unwrap().to_string(), "0.8");
    assert_eq!(
        json!(state.stages[0].extras),
        json!({"verdict": "FINE", "completed_at": "2027-02-01"})
    );
    assert_eq!(json!(state.other_stages), json!({"extra": 1}));
    let entry = &state.regression_log[0];
    assert_eq!((entry.to_stage.as_str(), json!(entry.extras)), ("specify", json!({"by": "me"})));
}

#[test]
fn the_path_is_found_or_inferred() {
    let path = |stages: Value, description| {
        let reading = read(
            &json!({"blueprint_version": 2, "stages": stages}),
            PlanFiles { description, ..PlanFiles::default() },
        );
        reading.state.triage.map(|triage| triage.path)
    };
    assert_eq!(path(json!({"describe": "in_progress"}), None), None);
    assert_eq!(
        path(json!({}), Some("Critical path: long\n\n- **Path:** Light (2 steps)")),
        Some(TriagePath::Light)
    );
    assert_eq!(
        path(json!({"describe": "complete", "specify": "skipped", "execute": "pending"}), None),
        Some(TriagePath::Light)
    );
    assert_eq!(
        path(json!({"specify": "complete", "test": "skipped"}), None),
        Some(TriagePath::Standard)
    );
    assert_eq!(
        path(json!({"specify": "complete", "test": "pending"}), None),
        Some(TriagePath::Full)
    );
}

#[test]
fn state_drift() {
    for (changes, expected) in [
        (json!({}), &[][..]),
        (json!({"current_stage": "archived"}), &[]),
        (
            json!({"current_stage": "execute"}),
            &["`current_stage` is \"execute\", but challenge is in progress"],
        ),
        (json!({"current_stage": 4, "stages": {"premortem": "in_progress"}}), &[]),
        (
            json!({"regressions": 4}),
            &[
                "`regressions` is 4, but the log records 0 regressions",
                "the plan went back 4 times, and at most 3 are allowed",
            ],
        ),
        (
            json!({"stages": {"specify": "skipped", "challenge": "pending", "test": "complete"}}),
            &[
                "test is complete with no confidence",
                "specify is skipped with no reason",
                "test is complete, but the earlier stage challenge is pending",
            ],
        ),
    ] {
        assert_eq!(messages(&read(&state(&changes), PlanFiles::default())), expected);
    }
}

#[test]
fn the_manifest_fills_gaps_and_is_checked() {
    let manifest = json!({
        "name": "p", "summary": "A cache", "revision": 1, "current_stage": "specify", "path": "Light", "work_units": 2,
        "risk_flags": ["User-facing change", "author names", "no database work"], "graph_width": 2, "owner": "Ann",
        "key_decisions": ["SQLite — it is there", "No daemon"], "essay": "x".repeat(9_000),
    });
    let file = state(&json!({"decisions": [{"topic": "Store", "decision": "SQLite"}]}));
    let reading = read(
        &file,
        PlanFiles {
            manifest: Some(&manifest.to_string()),
            spec: Some(SPEC),
            ..PlanFiles::default()
        },
    );
    assert_eq!(
        messages(&reading),
        [
            "it lacks the required keys `v`, `scope`",
            "it gives the stage as \"specify\", but in state.json challenge is in progress",
            "it gives the revision as 1, but state.json has 2",
            "it gives the path as light, but state.json has full",
            "it has 2 work units, but spec.md has 3",
        ]
    );
    let decisions: Vec<_> =
        reading.decisions.iter().map(|d| [&*d.topic, &d.chosen, &d.reason]).collect();
    assert_eq!(decisions, [["Store", "SQLite", "it is there"], ["No daemon", "No daemon", ""]]);
    assert_eq!(reading.manifest_extras.0.keys().collect::<Vec<_>>(), ["risk_flags", "owner"]);
    assert_eq!(reading.state.triage.unwrap().risks, [Risk::UserFacing]);
}

#[test]
fn graph_shapes_and_drift() {
    use DriftKind::*;
    let hash = |text: &str| const_hex::encode(Sha256::digest(text));
    let table = &SPEC[SPEC.find('|').unwrap()..SPEC.find("\n\n").unwrap()];
    let units = json!({"W1": {"deps": []}, "W2": {"depends_on": ["W1"]}, "c": {"id": "W3", "dependencies": "w1"}});
    let edges = json!([{"from": "W1", "to": "W2"}, ["W1", "W3"]]);
    for (changes, expected) in [
        (json!({"edges": edges, "graph": {"width": "2", "critical_path": ["W1", "c"]}}), &[][..]),
        (json!({"nodes": [{"id": "W1"}, {"id": "W2"}, {"id": "W3"}], "edges": edges}), &[]),
        (
            json!({"analysis": {"max_parallel_width": 3, "critical_path_length": 3}}),
            &[Width, CriticalPath],
        ),
        (json!({"critical_path": "W2 → W3"}), &[CriticalPath]),
        (json!({"critical_path": ["W1"]}), &[CriticalPath]),
        (json!({"edges": [["W1", "W2"]]}), &[Edges]),
        (json!({"nodes": [{"id": "W1", "deps": ["W1"]}]}), &[InvalidGraph, Units, Units]),
        (json!({"checksum": "pending"}), &[Checksum]),
        (json!({"checksum": null}), &[Checksum]),
        (json!({"checksum": hash(table.rsplit_once('\n').unwrap().0)}), &[Checksum]),
    ] {
        let mut graph = json!({"units": units, "checksum": hash(table)});
        overlay(&mut graph, &changes);
        let folder = PlanFiles {
            work_graph: Some(&graph.to_string()),
            spec: Some(SPEC),
            ..PlanFiles::default()
        };
        let kinds: Vec<_> =
            read(&state(&json!({})), folder).drift.iter().map(|drift| drift.kind).collect();
        assert_eq!(kinds, expected, "{changes}");
    }
}
