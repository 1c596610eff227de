//! Living in a git repository: where the store is, which events count, and what is ignored.

use std::fs;

use crate::harness::*;

#[test]
fn events_set_aside_with_git_stop_counting_and_lost_ones_do_not() {
    let repo = Repo::reach("challenge");
    repo.commit();
    repo.git("switch -qc side");
    repo.ok("note on-side");
    repo.commit();
    repo.git("switch -q main");
    assert!(!repo.log().contains("on-side"));

    repo.ok("note uncommitted");
    repo.git("reset -q --hard");
    has(&repo.log(), &["uncommitted"]);
    assert_eq!(repo.git("status --porcelain"), "", "a read wrote the journal back");
    repo.ok("note next");
    has(&repo.read(JOURNAL), &["uncommitted"]);

    repo.git("stash -q");
    assert!(!repo.log().contains("uncommitted"));
    repo.git("switch -q side");
    has(&repo.log(), &["on-side"]);
    repo.ok("verify");
    repo.git("switch -q main");
    repo.git("stash pop -q");
    assert!(repo.log().contains("next") && !repo.log().contains("on-side"));
    repo.ok("verify");
}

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
        repo.write(JOURNAL, "");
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
    repo.ok("verdict reply.txt");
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
        has(&repo.refused(line, "io"), &["which files it ignores", "bad config"]);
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
    repo.ok("verdict ../other/reply.txt");
    repo.commit();
    assert_eq!(repo.spawn("git", "grep -l Confidential", "").out, "");
    has(&repo.spawn("git", "grep -l Tracked", "").out, &[".ledger/blobs"]);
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
    has(&repo.refused("note Here", "io"), &["has lost events", "bad config"]);
    assert!(!repo.read("HISTORY.md").contains("Aside"));
}
