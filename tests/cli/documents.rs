//! What people write: amendments, restoring, odd files, credentials and limits.

use std::fs;

use serde_json::json;

use crate::harness::*;

#[test]
fn the_next_write_records_an_amendment_and_status_names_older_reviews() {
    let repo = Repo::reach("premortem");
    repo.edit("spec.md", "| W1 | High", "| W3 | High");
    has(&repo.run("status").err, &["not recorded yet"]);
    let status = repo.ok("note Edited");
    assert_eq!(status["added"].as_array().unwrap().len(), 2);
    assert_eq!(
        (&status["outdated_reviews"], &status["revision"]),
        (&json!(["challenge", "edge_cases"]), &json!(1))
    );
    assert_eq!(repo.json("work-graph.json")["analysis"]["critical_path_length"], 4);
    has(&repo.read("spec.diff.md"), &["Work units affected: W2 (modified)", "+| W2 | Index"]);
    repo.ok("recheck challenge");
    repo.advance("premortem");
    assert_eq!(repo.ok("status")["outdated_reviews"], json!(["edge_cases"]));
}

#[test]
fn line_ends_and_a_byte_order_mark_are_no_change() {
    let repo = Repo::reach("challenge");
    repo.write("spec.md", format!("\u{feff}{}", SPEC.replace('\n', "\r\n")));
    assert_eq!(repo.ok("save")["added"], json!([]));

    let windows = Repo::reach("specify");
    windows.write("spec.md", repo.read("spec.md"));
    windows.ok("complete --confidence 0.8");
    assert_eq!(steady(&windows.read("work-graph.json")), steady(&repo.read("work-graph.json")));
    let checksum = |repo: &Repo| repo.json("work-graph.json")["spec_work_units_checksum"].clone();
    assert_eq!(checksum(&windows), checksum(&repo));
    assert_eq!(windows.text("cat spec.md"), repo.read("spec.md"));
}

#[test]
fn a_clobbered_spec_comes_back_and_only_save_records_the_return() {
    let repo = Repo::reach("test");
    let before = repo.ok("status")["events"].clone();
    repo.write("spec.md", "three\nshort\nlines\n");
    repo.ok("rebuild");
    assert_eq!(repo.ok("verify")["plans"][0]["unrecorded"], json!(["spec.md"]));
    repo.ok("restore spec.md");
    assert!(repo.read("spec.md") == SPEC && repo.salvaged("three\nshort"));
    fs::remove_file(repo.path("spec.md")).unwrap();
    repo.ok("note Gone");
    assert_eq!(repo.read("spec.md"), SPEC);

    repo.write("spec.md", "three\nshort\nlines\n");
    repo.ok("note Clobbered");
    assert_eq!(repo.json("state.json")["work_graph_stale"], true);
    repo.refused("skip --reason Later", "no_graph");
    repo.ok(&format!("restore spec.md --at {before}"));
    assert_eq!(repo.ok("note Back")["added"].as_array().unwrap().len(), 1);
    has(&repo.refused("skip --reason Later", "not_ready"), &["planlog save"]);
    repo.ok("save");
    assert_eq!(repo.ok("skip --reason Later")["stage"], "execute");
}

#[test]
fn complete_takes_up_findings_that_the_author_wrote_once() {
    let repo = Repo::reach("challenge");
    let mine = "# Review\r\n\r\n| ID | Finding | Severity |\r\n|---|---|---|\r\n| C1 | Accents are dropped | High |\r\n";
    repo.write("adversarial.md", mine);
    assert_eq!(repo.ok("complete --confidence 0.8")["findings"][0]["text"], "Accents are dropped");
    assert!(repo.read("adversarial.md").starts_with(mine));
    repo.refused("complete --confidence 0.8", "not_ready");
    repo.append("adversarial.md", "\n### E1: An empty query matches everything (CRITICAL)\n");
    assert_eq!(repo.ok("complete --confidence 0.8")["state"], "waiting");
    assert_eq!(repo.ok("finding list").as_array().unwrap().len(), 2);

    let whole = repo.read("adversarial.md");
    repo.edit("adversarial.md", "| open |", "| fixed by hand |");
    assert_eq!(repo.run("verify").status, 3);
    repo.ok("rebuild");
    assert!(repo.read("adversarial.md") == whole && repo.salvaged("fixed by hand"));
    fs::remove_file(repo.path("adversarial.md")).unwrap();
    repo.ok("rebuild");
    assert_eq!(repo.read("adversarial.md"), whole);
}

#[test]
fn conflict_markers_are_named_and_never_recorded() {
    let repo = Repo::reach("review");
    repo.append("spec.md", "<<<<<<< ours\nA\n=======\nB\n>>>>>>> theirs\n");
    has(&repo.refused("save", "invalid"), &["spec.md", "line 13"]);
    repo.refused("skip --reason Later", "invalid");
    has(&repo.run("note Meanwhile").err, &["Not recorded"]);
    assert_eq!(repo.text("cat spec.md"), SPEC);
    let verify = repo.run("verify");
    assert!(verify.status == 3 && verify.out.contains("line 13"));
}

#[test]
fn credentials_are_refused_before_they_are_recorded() {
    let (repo, token) = (Repo::reach("challenge"), format!("ghp_{}", "a1B2".repeat(9)));
    assert!(!repo.refused(&format!("note 'Use {token}'"), "credential").contains(&token));
    repo.refused(&format!("decide Key --chosen A --reason B --rejected {token}"), "credential");
    repo.put("reply.md", format!("- Found {token}"));
    repo.refused("verdict reply.md", "credential");
    repo.append("spec.md", &format!("\nKey: {token}\n"));
    has(&repo.refused("save", "credential"), &["spec.md, line 14"]);
    repo.ok("note Harmless");
    assert!(!String::from_utf8_lossy(&fs::read(repo.root.join(STORE)).unwrap()).contains(&token));

    repo.ok("save --not-a-secret");
    repo.append("spec.md", "More.\n");
    repo.ok("save");
}

#[test]
fn input_past_a_limit_is_refused() {
    let repo = Repo::reach("specify");
    repo.put("long.txt", "word ".repeat(220_000));
    repo.refused("note --file long.txt", "too_large");
    let rows: String = (5..=2001).map(|n| format!("| W{n} | Unit | | None | Low |\n")).collect();
    repo.write("spec.md", format!("{SPEC}{rows}"));
    has(&repo.refused("complete --confidence 1", "too_large"), &["2001"]);
    repo.write("spec.md", vec![b'a'; (16 << 20) + 1]);
    repo.refused("complete --confidence 1", "too_large");
    repo.refused("verdict .claude/plans/search/spec.md", "too_large");
    repo.write("spec.md", b"caf\xe9");
    has(&repo.refused("complete --confidence 1", "invalid"), &["UTF-8"]);
}

#[cfg(unix)]
#[test]
fn no_link_or_journal_leads_out_of_the_folder() {
    use std::os::unix::fs::symlink;
    let repo = Repo::reach("specify");
    repo.put("outside.md", SPEC);
    for file in ["spec.md", "HISTORY.md"] {
        fs::remove_file(repo.path(file)).unwrap();
        symlink(repo.root.join("outside.md"), repo.path(file)).unwrap();
    }
    has(&repo.refused("complete --confidence 1", "invalid"), &["symbolic link"]);
    repo.ok("note Hello");
    assert_eq!(repo.read("../../../outside.md"), SPEC);
    repo.refused("cat ../../../outside.md", "not_found");
    repo.refused("restore ../../../outside.md", "not_found");
    symlink(&repo.root, repo.path("../linked")).unwrap();
    repo.refused("new linked", "invalid");

    let version = repo.ok("show 2")["event"]["data"]["documents"]["describe.md"].clone();
    let data = json!({ "documents": { "../escaped.md": version }, "fixes": [] });
    repo.forge(json!({ "type": "saved", "data": data }));
    has(&repo.refused("rebuild", "damaged"), &["does not fit its type", "../escaped.md"]);
    assert!(!repo.path("../escaped.md").exists());
}

#[test]
fn a_written_finding_that_resembles_an_older_one_is_still_new() {
    let repo = Repo::reach("challenge");
    let table =
        |rows: &str| format!("\n## Round\n\n| ID | Finding | Severity |\n|---|---|---|\n{rows}\n");
    repo.write(
        "adversarial.md",
        table("| F1 | No rate limit on the query endpoint | low |\n| F2 | Stale cache | low |"),
    );
    repo.ok("complete --confidence 0.8");
    repo.edit(
        "adversarial.md",
        "on the query endpoint | low |\n| F2",
        "on the query endpoint yet | low |\n| F2",
    );
    repo.append("adversarial.md", &table("| F1 | No size limit on the upload endpoint | critical |\n| E1 | Stale cache | critical | Accepted |"));
    let status = repo.ok("complete --confidence 0.8");
    assert_eq!(status["gate"]["findings"], json!(["F3", "F4"]));
    assert_eq!(repo.ok("finding list").as_array().unwrap().len(), 4);
}

#[test]
fn the_authors_text_survives_a_lost_marker_and_a_wrong_encoding_stores_nothing() {
    let repo = Repo::reach("challenge");
    repo.write("adversarial.md", b"caf\xe9");
    has(&repo.refused("finding add One --severity low", "invalid"), &["UTF-8"]);
    repo.write("adversarial.md", "");
    repo.ok("finding add One --severity low");
    repo.ok("skip --reason Short");
    repo.append("adversarial.md", "## Mine\nWords\n");
    let whole = repo.read("adversarial.md");
    repo.edit("adversarial.md", "<!-- planlog:end -->\n", "");
    repo.ok("note Any");
    assert_eq!(repo.read("adversarial.md"), whole);
}

#[test]
fn a_file_can_be_let_go() {
    let repo = Repo::reach("challenge");
    repo.write("scratch.txt", "Temporary");
    repo.ok("save");
    repo.refused("save --forget scratch.txt", "invalid");
    fs::remove_file(repo.path("scratch.txt")).unwrap();
    repo.ok("save --forget scratch.txt");
    repo.ok("rebuild");
    assert!(!repo.path("scratch.txt").exists());
}
