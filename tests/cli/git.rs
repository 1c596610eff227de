//! Living in a git repository: where the store is, what planlog asks git, and what is ignored.

use std::fs;

use crate::harness::*;

#[test]
fn reads_and_rebuild_leave_git_as_it_was() {
    let repo = Repo::new();
    repo.commit();
    let git_state = || {
        ["for-each-ref", "config --local -l", "ls-files -s", "worktree list"]
            .map(|line| repo.git(line))
    };
    let before = git_state();
    repo.ok("new search");
    repo.ok("triage --steps 5 --path full --reason Care");
    repo.write("spec.md", SPEC);
    repo.advance("execute");
    assert_eq!(git_state(), before);
    repo.commit();
    let elsewhere =
        repo.clone_as("clone").with("TZ", "Pacific/Chatham").with("LC_ALL", "tr_TR.UTF-8");
    for line in
        ["status", "list", "next", "resume", "log", "graph", "overrides", "verify", "rebuild"]
    {
        elsewhere.ok(line);
    }
    assert_eq!(elsewhere.git("status --porcelain"), "");
}

#[cfg(unix)]
#[test]
fn everyday_commands_do_not_start_git() {
    let repo = Repo::reach("challenge");
    let watched = repo.with_program("git", ": > \"$HOME/git-ran\"");
    for line in [
        "status",
        "next",
        "note A",
        "decide A --chosen B --reason C",
        "finding add A --severity low",
    ] {
        watched.ok(line);
    }
    assert!(!repo.root.join("../git-ran").exists());
    watched.ok("save");
    assert!(repo.root.join("../git-ran").exists(), "the stand-in for git does not work");
}

#[test]
fn the_store_is_found_from_a_subfolder_with_or_without_git() {
    for (repo, store) in [(Repo::new(), STORE), (Repo::without_git(), ".planlog/ledger.redb")] {
        repo.ok("new search");
        fs::create_dir_all(repo.root.join("src/deep")).unwrap();
        repo.at("src/deep").ok("note below");
        has(&repo.at("..").text("-C repo log"), &["below"]);
        repo.write(&repo.segment(), "");
        has(&repo.log(), &["below"]);
        assert!(repo.root.join(store).exists());
    }
}

#[test]
fn nothing_that_git_ignores_reaches_a_tracked_file() {
    let repo = Repo::new();
    repo.put(".gitignore", "spec.md\nscratch.md\nreply.txt\n.claude/plans/hidden/\n");
    has(&repo.run("new hidden").err, &["Git ignores hidden"]);
    repo.ok("triage --steps 9 --path light --reason Tokeniser");
    repo.ok("archive");
    repo.ok("new search");
    repo.ok("triage --steps 9 --path standard --reason Public --with challenge");
    repo.write("spec.md", SPEC);
    repo.write("scratch.md", "Tokeniser");
    repo.ok("save");
    repo.advance("challenge");
    repo.put("reply.txt", r#"Tokeniser {"findings": [], "verdict": "PASS"}"#);
    repo.refused("verdict reply.txt", "not_allowed");
    repo.verdict(r#"{"findings": [], "verdict": "PASS"}"#);
    repo.ok("back --reason Again");
    repo.append("spec.md", "\n## Tokeniser\n");
    repo.advance("execute");
    repo.ok("rebuild");
    repo.commit();
    assert_eq!(repo.spawn("git", "grep -l -e Tokeniser -e words.rs", "").out, "");
    repo.clone_as("clone").ok("verify");
    fs::remove_file(repo.path("scratch.md")).unwrap();
    repo.ok("rebuild");
    assert_eq!(repo.read("scratch.md"), "Tokeniser");
}

#[test]
fn a_git_that_fails_lets_nothing_ignored_through() {
    let repo = Repo::reach("specify");
    repo.put(".gitignore", "scratch.md\n.claude/plans/hidden/\n");
    repo.ok("new hidden");
    repo.write("scratch.md", "For my eyes");
    repo.put(".git/config", "[broken");
    let before = repo.files();
    for line in ["save -p search", "report --out plans.html", "fork open --at 1 -p hidden"] {
        has(&repo.refused(line, "io"), &["bad config"]);
    }
    assert!(repo.files() == before);
    repo.ok("note 'Needs no git' -p search");
}

#[test]
#[cfg(unix)]
fn git_is_asked_what_it_ignores_beyond_links_and_submodules() {
    for arrange in [
        "mkdir settings && ln -s settings .claude",
        "git init -q .claude && git -C .claude commit -qm First --allow-empty && git add .claude",
    ] {
        let repo = Repo::new().with("GIT_LITERAL_PATHSPECS", "1");
        assert_eq!(repo.spawn("sh", &format!("-c '{arrange}'"), "").status, 0);
        repo.put(".claude/.gitignore", "plans/hidden/\n");
        for name in ["hidden", "search"] {
            repo.ok(&format!("new {name}"));
            repo.ok(&format!("triage --steps 2 --path full --reason Of-{name} -p {name}"));
        }
        repo.ok("verify");
        let overrides = fs::read_to_string(repo.root.join(".claude/overrides.json")).unwrap();
        assert!(overrides.contains("Of-search") && !overrides.contains("Of-hidden"));
    }
}

#[test]
fn ignored_text_stays_out_whatever_its_name_or_worktree() {
    let repo = Repo::reach("challenge");
    repo.write("notes1.md", "Tracked");
    repo.commit();
    repo.put(".git/info/exclude", "notes*\nreply.txt\nhidden/\n");
    repo.git("worktree add -q ../other");
    repo.write("notes[1].md", "Confidential");
    repo.ok("save");
    repo.put("../other/reply.txt", r#"Confidential {"findings": [], "verdict": "PASS"}"#);
    repo.refused("verdict ../other/reply.txt", "not_allowed");
    repo.commit();
    assert_eq!(repo.spawn("git", "grep -l Confidential", "").out, "");
    has(&repo.spawn("git", "grep -l Tracked", "").out, &[".jsonl"]);
    repo.ok("new hidden");
    repo.refused("replay --at 1 --out ../other/out -p hidden", "not_allowed");
}

#[test]
fn a_git_that_fails_brings_no_event_back_from_another_branch() {
    let repo = Repo::reach("specify");
    repo.commit();
    repo.git("checkout -qb side");
    repo.ok("note Aside");
    repo.commit();
    repo.git("checkout -q -");
    repo.put(".git/config", "[broken");
    let ran = repo.run("note Here");
    has(&ran.err, &["bad config"]);
    has(&repo.refused("rebuild", "io"), &["bad config"]);
    assert!(ran.status == 0 && !repo.read("HISTORY.md").contains("Aside"));
    assert!(!repo.journal().contains("Aside"));
}

#[test]
fn the_text_of_an_ignored_file_is_refused_until_the_flag_shares_it() {
    let repo = Repo::reach("challenge");
    repo.put(".gitignore", "*.local\nkept/\n");
    repo.put("words.local", "Confidential");
    repo.put("kept/old/state.json", r#"{"name": "old", "current_stage": 1}"#);
    let mut lines = vec!["note --file words.local", "submit words.local", "verdict words.local"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("words.local", repo.root.join("harmless.txt")).unwrap();
        lines.push("note --file harmless.txt");
    }
    repo.put("kept/words.local.txt", "Confidential");
    repo.git("init -q kept");
    lines.push("note --file kept/words.local.txt");
    for line in lines {
        has(&repo.refused(line, "not_allowed"), &["words.local", "--share-ignored"]);
    }
    fs::remove_dir_all(repo.root.join("kept/.git")).unwrap();
    has(&repo.run("import kept/old").err, &["--share-ignored"]);
    assert!(!repo.path("../old").exists());
    repo.ok("note --file words.local --share-ignored");
    has(&repo.journal(), &["Confidential"]);

    // A plan that git ignores shares nothing.
    repo.put(".git/info/exclude", "mine/\n");
    repo.ok("new mine");
    repo.ok("note --file words.local -p mine");
}

#[test]
fn without_git_on_the_path_no_document_is_taken_for_shared() {
    let repo = Repo::reach("specify");
    repo.put(".gitignore", "*.local\n");
    repo.write("mine.local", "Confidential");
    let without = repo.with("PATH", "/nonexistent");
    has(&without.refused("save", "io"), &["not on the PATH", "--share-ignored"]);
    without.ok("note 'Needs no git'");
    without.ok("status");
    assert!(!repo.journal().contains("Confidential"));
}

#[test]
fn a_rule_that_ignores_only_the_journal_leaves_ignored_documents_private() {
    let repo = Repo::new();
    repo.put(".gitignore", "*.jsonl\nprivate.md\n");
    has(&repo.run("new search").err, &["ignores the journal", "!**/.ledger/*.jsonl"]);
    repo.write("private.md", "Confidential");
    repo.ok("save");
    assert!(!repo.journal().contains("Confidential"));
}

#[test]
fn verify_since_fails_if_git_cannot_read_the_base() {
    let repo = Repo::reach("specify");
    repo.commit();
    let object = repo.git(&format!("rev-parse HEAD:.claude/plans/search/{}", repo.segment()));
    repo.git("rm -rq .claude");
    repo.commit();
    let (folder, file) = object.trim().split_at(2);
    fs::remove_file(repo.root.join(format!(".git/objects/{folder}/{file}"))).unwrap();
    for line in ["verify --since HEAD~", "audit --strict --since HEAD~"] {
        has(&repo.refused(line, "io"), &["git could not read"]);
    }
}

#[test]
fn broken_settings_stop_a_write_before_it_is_stored() {
    let repo = Repo::reach("specify");
    repo.put("planlog.toml", "commit_generated = maybe");
    has(&repo.refused("note More", "invalid"), &["planlog.toml"]);
    assert!(!repo.log().contains("More"));
}
