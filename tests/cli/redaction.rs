//! Taking a secret back out.

use std::fs;

use serde_json::json;

use crate::harness::*;

const SECRET: &str = r#"hunter2*"horse"_staple"#;

/// The files that hold any spelling of the secret, outside git's own objects.
fn traces(repo: &Repo) -> Vec<String> {
    let files = tree(&repo.root)
        .into_iter()
        .filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains("hunter2"));
    files.map(|(path, _)| path.display().to_string()).collect()
}

fn leaked() -> Repo {
    let repo = Repo::reach("specify");
    repo.edit("spec.md", "Tokeniser", &format!("Log in as {SECRET}"));
    repo.edit("spec.md", "Find notes", &format!("{} {SECRET}", "word ".repeat(58)));

    repo.advance("challenge");
    repo.ok(&format!("finding add '{} {SECRET}' --severity critical", "word ".repeat(30)));
    repo.ok("answer regress");
    repo.append("spec.md", "\n## More\n");
    repo.ok("complete --confidence 0.9");
    repo.ok(&format!("note 'The password is {SECRET}'"));
    repo
}

#[test]
fn the_string_goes_from_everywhere_and_verify_still_passes() {
    let repo = leaked();
    repo.ok("fork copy");
    repo.ok("fork deleted -p search");
    repo.write("draft.md", SECRET);
    repo.append("HISTORY.md", "A hand edit");
    repo.ok("rebuild");
    fs::remove_dir_all(repo.path("../deleted")).unwrap();
    fs::copy(repo.root.join(STORE), repo.root.join(".git/planlog/salvage/ledger-1.redb")).unwrap();
    let before = repo.ok("log -p search");

    has(
        &repo.text(&format!("redact '{SECRET}' --reason Pasted")),
        &["Git history may still hold it"],
    );
    assert_eq!(traces(&repo), [""; 0]);
    let (after, verify) = (repo.ok("log -p search"), repo.ok("verify -p search"));
    assert_eq!(
        (&after[7]["id"], &after[7]["event"]["data"]["text"]),
        (&before[7]["id"], &json!("The password is [redacted]"))
    );
    assert_eq!(
        (&verify["plans"][0]["redactions"], &verify["plans"][0]["unrecorded"]),
        (&json!([9]), &json!([]))
    );
    has(&repo.text("audit"), &["redaction: "]);

    repo.ok("rebuild -p deleted");
    repo.ok("fork earlier --at 5 -p search");
    repo.commit();
    let clone = repo.clone_as("clone");
    clone.ok("verify");
    assert_eq!(traces(&clone), [""; 0]);
    repo.ok("redact Pasted");
    repo.ok("redact 'The password'");
    repo.commit();
    has(&repo.clone_as("twice").text("show 8 -p search"), &["[redacted] is [redacted]"]);
}

#[test]
fn a_merge_does_not_bring_it_back_in_either_clone() {
    let a = leaked();
    a.commit();
    let b = a.clone_as("b");
    b.ok("note Meanwhile");
    b.ok("finding add Other --severity low");
    a.ok(&format!("redact '{SECRET}'"));
    has(&a.text("verify --since HEAD"), &["redacted since that commit"]);
    a.exchange(&b);
    assert_eq!([traces(&a), traces(&b)].concat(), [""; 0]);
    has(&a.log(), &["Meanwhile"]);
}

#[test]
fn a_commit_from_before_it_still_verifies() {
    let repo = leaked();
    repo.commit();
    repo.ok(&format!("redact '{SECRET}'"));
    repo.commit();
    repo.git("switch -q --detach HEAD~");
    repo.ok("verify");
    repo.git("switch -q main");
    repo.ok("verify");
    assert_eq!(traces(&repo), [""; 0]);
}

#[test]
fn what_holds_the_log_together_cannot_be_redacted() {
    let repo = leaked();
    for text in ["abc", "tester", "critical", "search", "spec.md"] {
        repo.refused(&format!("redact {text}"), "invalid");
    }
    assert_eq!(repo.ok("redact never-written")["events"], 0);
    repo.ok("verify");
}

#[test]
fn a_redaction_cannot_be_used_to_rewrite_history_unseen() {
    let repo = Repo::revised();
    repo.commit();
    let line = repo
        .journal()
        .lines()
        .find(|line| line.contains(r#""type":"verdict""#))
        .unwrap()
        .to_owned();
    let forged = line.replace("Results are unbounded", "All is well");
    let hash = planlog_format::EventId::of(&forged.as_bytes()[81..forged.len() - 1]);
    repo.edit(&repo.segment(), &line, &forged);
    repo.forge(json!({"type": "redaction", "data": {"events": {&line[7..71]: hash}, "blobs": {}}}));
    repo.ok("rebuild");
    has(&repo.run("verify --since HEAD").out, &["more than a redaction"]);
}

#[test]
fn nor_can_it_swap_a_blob_for_other_text() {
    let repo = Repo::reach("challenge");
    repo.commit();
    let forged = SPEC.replace("Find notes", "Lose notes");
    let [old, new] =
        [SPEC, &forged].map(|text| planlog_format::BlobHash::of(text.as_bytes()).to_string());
    repo.write(&format!(".ledger/blobs/{new}"), forged);
    repo.forge(json!({"type": "redaction", "data": {"events": {}, "blobs": {old: new}}}));
    repo.ok("rebuild");
    has(&repo.run("verify --since HEAD").out, &["more than a redaction"]);
}

#[test]
fn a_branch_from_before_it_leaves_no_trace_or_is_named() {
    let repo = leaked();
    repo.commit();
    repo.git("switch -qc side");
    repo.ok(&format!("note 'Also {SECRET}'"));
    repo.commit();
    repo.git("switch -q main");
    repo.refused(&format!("redact '{SECRET}' --expect deadbeef"), "moved");
    repo.ok(&format!("redact '{SECRET}'"));
    repo.commit();
    for branch in ["side", "main"] {
        repo.git(&format!("switch -q {branch}"));
        repo.ok("status");
    }
    assert_eq!(traces(&repo), [""; 0]);

    let clone = repo.clone_as("clone");
    clone.spawn("git", "merge origin/side", "");
    has(&clone.run("rebuild").err, &["still holds text that was redacted", "planlog redact"]);
    clone.ok(&format!("redact '{SECRET}'"));
    clone.ok("verify");
    assert_eq!(traces(&clone), [""; 0]);
}

#[test]
fn other_spellings_go_too_and_an_earlier_moment_is_still_a_plan() {
    let repo = Repo::reach("challenge");
    repo.edit("spec.md", "Tokeniser", "hunter2*and*more");
    repo.append("spec.md", "\nfirst hunter2\nsecond line\n");
    repo.ok("save");
    repo.append("spec.diff.md", "Edited");
    repo.ok("rebuild");
    for text in ["hunter2*and*more", "first hunter2\nsecond line", "Revision"] {
        repo.ok(&format!("redact '{text}'"));
    }
    repo.ok("verify");
    assert_eq!(traces(&repo), [""; 0]);
    let copy = Repo::new();
    repo.ok(&format!("replay --at 5 --out '{}'", copy.path("").display()));
    copy.ok("verify");
}

#[test]
#[cfg(unix)]
fn replaced_files_keep_their_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let repo = Repo::reach("challenge");
    repo.ok("finding add swordfish-1234 --severity low");
    repo.ok("skip --reason Short");
    let files = [&repo.segment(), "adversarial.md", "../../../.git/planlog/ledger.redb"];
    for file in files {
        fs::set_permissions(repo.path(file), fs::Permissions::from_mode(0o600)).unwrap();
    }
    repo.ok("redact swordfish-1234");
    let mode = |file| fs::metadata(repo.path(file)).unwrap().permissions().mode() & 0o777;
    assert_eq!(files.map(mode), [0o600; 3]);
}

#[test]
#[cfg(target_os = "linux")]
fn an_odd_file_name_hides_nothing() {
    use std::os::unix::ffi::OsStrExt;

    let repo = Repo::reach("specify");
    let latin = repo.path("").join(std::ffi::OsStr::from_bytes(b"caf\xe9.txt"));
    repo.write("back\\slash.txt", "swordfish-1234");
    std::fs::write(&latin, "swordfish-1234").unwrap();
    let ran = repo.run("redact swordfish-1234");
    assert_eq!(ran.status, 1);
    has(&ran.err, &["caf", "not UTF-8"]);
    assert_eq!(repo.read("back\\slash.txt"), "[redacted]");
    std::fs::write(&latin, "Harmless").unwrap();
    repo.ok("redact swordfish-1234");
}
