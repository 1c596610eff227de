//! Journals. Anyone can give a line a right hash, so whatever parses must also replay and render.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use planlog_format::{Chain, Entry, EventId, Segment};
use planlog_render::{Projection, Story, View};
use planlog_workflow::{Audit, Concern, Event, Next, Plan, Purpose};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use super::documents::*;
use super::edits::{Edit, edits};
use crate::harness::{Repo, journal, tree};

/// Where a forged journal goes. Its name says nothing about its events.
const JOURNAL: &str = ".ledger/forged.jsonl";

/// A plan's folder, and the commands that fill it. `FILE <` writes the next of the texts.
const SCRIPTS: [(&str, &str, &[&str]); 5] = [
    (
        ".claude/plans/a",
        "new a --summary Export; triage --steps 9; assess preflight know=0.5; \
         complete --confidence 0.9; spec.md <; complete --confidence 0.8; notes.md <; \
         submit .claude/plans/a/notes.md --role challenger; reply.md <; \
         verdict .claude/plans/a/reply.md; answer regress; spec.md <; save --fixes F1; \
         decide Format --chosen CSV --reason Simple; undo; redo; complete --confidence 0.9; \
         complete --carry --reason Fixed --confidence 0.8; finding add Slow --severity low; \
         finding resolve F3 --as fixed --note Done; finding reopen F3; recheck challenge; \
 complete --carry --reason Fixed --confidence 0.8; skip --reason Short; skip --reason Short; \
         skip --reason Short; skip --reason Short; pause; resume; unit claim W1; unit release W1; \
         unit claim W1; unit done W1; unit claim W2; unit fail W2 --reason Hard; note Slow; \
         redact Simple; abandon --reason Late; reopen; archive",
        &[
            SPEC,
            "Notes",
            VERDICT,
            concat!(include_str!("../../../examples/spec.md"), "## More\nText\n"),
        ],
    ),
    (
        ".claude/plans/a",
        "state.json <; spec.md <; adversarial.md <; import; note Imported",
        &[STATE, SPEC, REVIEW],
    ),
    (
        ".claude/plans/a",
        "new a --workflow delegation; phase1-metaplan.md <; complete; roster add lucy; \
         answer approve; phase2-lucy.md <; phase2-margo.md <; complete; phase3-synthesis.md <; \
         complete; answer skip; answer approve; unit claim 1; unit done 1; answer approve",
        &["Agent: margo", "Advice", "Advice", DELEGATION],
    ),
    (
        ".kiln",
        "memory/vision.md <; new kiln --workflow dual-plan; plan <; \
         run --worker 'test $PLANLOG_ROLE = validator && echo PASS || cat .kiln/plan'; answer yes",
        &["# Vision\n\n## Goals\n- Store notes\n", PHASES],
    ),
    (
        ".shipyard",
        "STATE.md <; ISSUES.md <; import; shipyard state-write --phase 3 --status building --note Go; \
         finding add Slow --severity low; finding resolve F1 --as fixed --note Done",
        &[PHASES, PHASES],
    ),
];

const COMMANDS: &str = "status; next; resume; log; show 2; audit; why F1; why W1; blame spec.md; graph; \
                        diff 2; decisions; overrides; finding list; unit ready; roster; \
                        report --out page.html; run --worker 'echo PASS'; answer 1; complete --confidence 0.9; \
                        undo; back --reason Why; verify";

struct Seed {
    folder: &'static str,
    files: BTreeMap<PathBuf, Vec<u8>>,
    journal: String,
    /// Its events, without its blobs.
    lines: Vec<Value>,
}

static SEEDS: LazyLock<Vec<Seed>> = LazyLock::new(|| SCRIPTS.map(grow).into());
static DONORS: LazyLock<Value> =
    LazyLock::new(|| SEEDS.iter().flat_map(|seed| seed.lines.clone()).collect());

fn grow((folder, script, texts): (&'static str, &str, &[&str])) -> Seed {
    let (repo, mut texts) = (Repo::without_git(), texts.iter());
    for step in script.split("; ") {
        match step.strip_suffix(" <") {
            Some(file) => repo.put(&format!("{folder}/{file}"), texts.next().unwrap()),
            None => drop(repo.text(step)),
        }
    }
    let (mut files, journal) = (tree(&repo.root.join(folder)), journal(&repo.root.join(folder)));
    let (events, blobs): (Vec<_>, Vec<_>) =
        journal.lines().partition(|it| it.starts_with(r#"{"id""#));
    let lines = events.iter().map(|line| serde_json::from_str(line).unwrap()).collect();
    files.retain(|path, _| path.extension().is_none_or(|ending| ending != "jsonl"));
    files.insert(".ledger/blobs.jsonl".into(), blobs.join("\n").into());
    Seed { folder, files, journal, lines }
}

/// The start of a seed's journal after some edits.
fn forged(seed: &Seed, end: Index, edits: &[Edit]) -> String {
    let mut lines = seed.lines[..=end.index(seed.lines.len())].to_vec();
    for edit in edits {
        let (place, inner) = (edit.place.index(lines.len()), edit.nested());
        let donor = &edit.source.get(DONORS.as_array().unwrap())["event"];
        let earlier = lines[edit.source.index(place.max(1))]["id"].clone();
        let event = &mut lines[place]["event"];
        match edit.kind.index(16) {
            0 | 1 => {
                (event["type"], event["data"]) = (donor["type"].clone(), donor["data"].clone());
            }
            2 => event["parents"] = json!([earlier]),
            3 => event["parents"] = json!([event["parents"][0], earlier]),
            4 => {
                event["type"] =
                    (*inner.kind.get(&["undone", "redone", "settled", "forked"])).into();
                let data = json!({ "event": earlier, "holds": earlier, "side": "", "from": "b" });
                event["data"] = data;
                event["data"]["overruled"] = event["parents"].clone();
            }
            5 => inner.json(&mut event[*inner.place.get(&["at", "actor", "v"])], &DONORS),
            6 | 7 => rearrange(&mut lines[0]["event"], &inner),
            _ => inner.json(&mut event["data"], &DONORS),
        }
    }
    sealed(&lines)
}

/// A journal of these lines, with the ids and links that their changed events call for.
fn sealed(lines: &[Value]) -> String {
    let mut renamed: Vec<(&str, String)> = Vec::new();
    let mut journal = String::new();
    for line in lines {
        let event = line["event"].to_string();
        let event = renamed.iter().fold(event, |event, (old, new)| {
            event.replace(old, new).replace(&old[..16], &new[..16])
        });
        let id = EventId::of(event.as_bytes());
        journal += &format!("{{\"id\":\"{id}\",\"event\":{event}}}\n");
        renamed.push((line["id"].as_str().unwrap(), id.to_string()));
    }
    journal
}

/// Changes the stage table in a plan's first event, which the rules lean on most.
fn rearrange(first: &mut Value, edit: &Edit) {
    let stages = first.pointer_mut("/data/workflow/stages").and_then(Value::as_array_mut);
    let Some(stages) = stages.filter(|all| !all.is_empty() && all.iter().all(Value::is_object))
    else {
        return;
    };
    let [place, other] = [edit.place, edit.source].map(|it| it.index(stages.len()));
    match edit.kind.index(5) {
        0 => drop(stages.remove(place)),
        1 => stages.truncate(place),
        2 => stages.swap(place, other),
        3 => stages[place]["documents"] = json!([]),
        _ => stages[place]["purpose"] = edit.source.get(Purpose::WORDS).to_owned().into(),
    }
}

fn chain(journal: &str) -> Vec<Entry> {
    Chain::new(Segment::parse(journal.as_bytes()).entries).entries
}

proptest! {
    #![proptest_config(super::config(200))]

    #[test]
    fn a_damaged_line_costs_no_other_and_invents_none(seed: Index, edits in edits(4)) {
        let text = seed.get(&SEEDS).journal.as_str();
        let damaged = edits.iter().fold(text.to_owned(), |text, edit| edit.text(&text, &text));
        let [sound, found] = [text, &damaged].map(|it| Segment::parse(it.as_bytes()).entries);
        assert!(found.iter().all(|entry| sound.contains(entry)));
        let is_intact = |entry: &&Entry| damaged.lines().any(|line| line == entry.line().trim_end());
        let mut intact = sound.iter().filter(is_intact).filter(|entry| !entry.is_replacement());
        assert!(intact.all(|entry| found.contains(entry)));
    }

    #[test]
    fn whatever_parses_replays_and_renders(seed: Index, end: Index, edits in edits(6)) {
        let journal = forged(seed.get(&SEEDS), end, &edits);
        let entries = chain(&journal);
        let untidy = journal.lines().rev().map(|line| format!("{line}\r\n{line}\r\n")).collect::<String>();
        assert_eq!(chain(&format!("\u{feff}{untidy}")), entries);

        let events = entries.into_iter().map(Event::from).collect::<Vec<_>>();
        let Some(plan) = Plan::replay(&events) else { return Ok(()) };
        assert!(Audit::of(&plan, &events).observations.iter().all(|it| it.event < events.len()));
        assert!(!Next::of(&plan.summary(), false).hint().is_empty());
        for event in &events { Story::of(event, &plan, &events); }
        let view = View { name: "a", plan: &plan, blob: &|_| Some(SPEC.into()) };
        for projection in Projection::all(&plan) {
            let bytes = projection.render(view, &events).unwrap_or_default();
            if projection.file_name().ends_with(".json") && !projection.file_name().starts_with("STATE") {
                serde_json::from_slice::<Value>(&bytes).unwrap();
            }
        }
    }
}

proptest! {
    #![proptest_config(super::config(5))]

    #[test]
    fn no_command_crashes_and_rebuild_leaves_no_file_wrong(seed: Index, end: Index, edits in edits(6)) {
        let (seed, repo) = (seed.get(&SEEDS), Repo::without_git());
        let place = |file: &str| format!("{}/{file}", seed.folder);
        seed.files.iter().for_each(|(file, bytes)| repo.put(&place(file.to_str().unwrap()), bytes));
        repo.put(&place(JOURNAL), forged(seed, end, &edits));
        let rebuilt = repo.run("rebuild");
        if rebuilt.status == 0 || rebuilt.err.contains("cannot be restored") {
            let verified: Value = serde_json::from_str(&repo.run("verify --json").out).unwrap();
            let mut plans = verified["plans"].as_array().unwrap().iter();
            assert!(plans.all(|plan| plan["faults"] == json!([])), "{verified}");
        }
        for command in COMMANDS.split("; ") {
            assert!([0, 1, 3].contains(&repo.run(command).status), "{command}");
        }
    }
}

fn breaks_a_rule(lines: &[Value]) -> bool {
    let events = chain(&sealed(lines)).into_iter().map(Event::from).collect::<Vec<_>>();
    let plan = Plan::replay(&events).unwrap();
    Audit::of(&plan, &events).observations.iter().any(|it| it.concern == Concern::RuleViolation)
}

#[test]
fn a_specify_stage_with_no_document_is_a_violation_and_no_crash() {
    let mut lines = SEEDS[0].lines[..5].to_vec();
    lines[0]["event"]["data"]["workflow"]["stages"][1]["documents"] = json!([]);
    assert!(breaks_a_rule(&lines));
}

#[test]
fn a_team_stage_with_no_document_is_refused() {
    let (mut lines, repo) = (SEEDS[2].lines[..1].to_vec(), Repo::without_git());
    lines[0]["event"]["data"]["workflow"]["stages"][0]["documents"] = json!([]);
    repo.put(&format!("{}/{JOURNAL}", SEEDS[2].folder), sealed(&lines));
    repo.refused("complete", "invalid");
}

#[test]
fn a_dual_plan_that_begins_with_its_last_stage_is_a_violation_and_no_crash() {
    let mut lines = SEEDS[3].lines.clone();
    lines[0]["event"]["data"]["workflow"]["stages"].as_array_mut().unwrap().rotate_right(1);
    assert!(breaks_a_rule(&lines));
}

#[test]
fn an_approval_of_countless_phases_can_be_audited() {
    let mut lines = SEEDS[3].lines.clone();
    let phases = &mut lines.last_mut().unwrap()["event"]["data"]["phases"];
    assert_eq!(std::mem::replace(phases, u64::MAX.into()), 2);
    assert!(!breaks_a_rule(&lines));
}
