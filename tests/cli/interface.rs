//! The command line as a contract: exit status, JSON, help, colour and the README's example.

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn wrong_usage_is_status_2_and_json_if_asked() {
    let repo = Repo::reach("specify");
    for line in [
        "-p search",
        "nte",
        "note",
        "note --knd",
        "finding add X",
        "status --at soon",
        "note X --actor nobody",
    ] {
        assert_eq!(repo.run(line).status, 2, "{line}");
        repo.refused(line, "usage");
    }
}

#[test]
fn long_text_comes_from_a_file_or_standard_input() {
    let repo = Repo::reach("specify");
    repo.put("note.txt", "\u{feff}From a\r\nfile\r\n");
    repo.ok("note --file note.txt");
    assert_eq!(repo.spawn("planlog", "skip --reason -", "From a pipe\n").status, 0);
    repo.ok("note '- a list item'");
    has(&repo.log(), &[r#""From a\nfile""#, r#""From a pipe""#, "- a list item"]);
}

#[test]
fn an_event_names_its_actor_and_the_user_behind_an_agent() {
    let repo = Repo::reach("specify");
    repo.with("CODEX_THREAD_ID", "thread-77").ok("note A");
    let log = repo.ok("log -n 2");
    assert_eq!(
        [&log[0]["event"]["actor"], &log[1]["event"]["actor"], &log[1]["event"]["user"]],
        ["human:tester", "agent:codex", "tester"]
    );
    repo.git("config user.name renamed");
    repo.with("PLANLOG_ACTOR", "agent:a").ok("note B");
    assert_eq!(repo.ok("log -n 1")[0]["event"]["user"], "renamed");
    assert!(!repo.log().contains("thread-77") && !repo.log().contains(repo.root.to_str().unwrap()));
}

#[test]
fn a_moment_can_be_named_in_five_ways() {
    let repo = Repo::revised();
    let fourth = repo.ok("show 4");
    let id = &fourth["id"].as_str().unwrap()[..8];
    for (at, n) in
        [(id, 4), ("rev:1", 5), ("stage:describe", 3), ("stage:specify", 7), ("2999-01-01", 7)]
    {
        assert_eq!(repo.ok(&format!("show {at}"))["n"], n, "{at}");
    }
    assert_eq!(repo.text("cat spec.md --at rev:1"), SPEC);
    for at in ["0", "99", "rev:9", "2001-01-01"] {
        repo.refused(&format!("status --at {at}"), "not_found");
    }
}

#[test]
fn graph_shows_batches_and_shared_files() {
    let repo = Repo::reach("specify");
    repo.edit("spec.md", "src/query.rs", "src/index.rs");
    let graph = repo.ok("graph");
    assert_eq!(
        (&graph["batches"], &graph["width"]),
        (&json!([["W1"], ["W2", "W3"], ["W4"]]), &json!(2))
    );
    assert_eq!(
        graph["problems"][0]["message"],
        "W2, W3 run in one batch and each own src/index.rs"
    );
}

#[test]
fn colour_is_for_terminals() {
    let repo = Repo::reach("specify");
    assert!(!repo.text("status").contains('\u{1b}') && !repo.text("--help").contains('\u{1b}'));
    let forced = repo.with("CLICOLOR_FORCE", "1");
    assert!(forced.text("status").contains('\u{1b}'));
    assert!(serde_json::from_str::<Value>(&forced.text("status --json")).is_ok());
}

#[test]
fn completions_have_commands_options_and_values() {
    let script = Repo::without_git().text("completions bash");
    has(&script, &["recheck", "state-write", "--confidence", "data-migration", "gemini"]);
}

#[test]
fn the_man_page_has_every_command_and_the_global_options_once() {
    let page = Repo::without_git().text("man");
    let reference = include_str!("../../docs/reference/cli.md");
    for command in reference.lines().filter_map(|line| line.strip_prefix("### ")) {
        has(&page, &[&format!("\n.SS planlog {command}\n")]);
    }
    has(&page, &[r"\fB\-\-confidence\fR", r"planlog triage \-\-steps 5"]);
    assert_eq!(page.matches(r"\fB\-\-json\fR").count(), 2, "the synopsis and the options");
}

#[cfg(unix)]
#[test]
fn the_readmes_example_runs() {
    let repo = Repo::without_git().with("PLANLOG", env!("CARGO_BIN_EXE_planlog"));
    let ran = repo.spawn("sh", &format!("'{}/examples/tour.sh'", env!("CARGO_MANIFEST_DIR")), "");
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.err);
    has(&ran.out, &["Every file is back, byte for byte."]);
}

#[cfg(target_os = "linux")]
mod on_a_terminal {
    use std::fs::File;
    use std::io::Read;
    use std::process::Stdio;

    use rustix::pty::{self, OpenptFlags};

    use super::*;
    use crate::claims::executing;

    /// Runs a command until it has shown `sign`, and then has `release` let it finish.
    fn shows(repo: &Repo, line: &str, sign: &str, release: impl FnOnce()) {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let terminal = pty::openpt(flags).unwrap();
        pty::unlockpt(&terminal).unwrap();
        let mut child = repo
            .with("TERM", "xterm")
            .command("planlog", line)
            .stdout(Stdio::null())
            .stderr(pty::ioctl_tiocgptpeer(&terminal, flags).unwrap())
            .spawn()
            .unwrap();
        let (mut terminal, mut shown) = (File::from(terminal), Vec::new());
        while !String::from_utf8_lossy(&shown).contains(sign) {
            terminal.by_ref().take(1).read_to_end(&mut shown).expect("it ended without a sign");
        }
        release();
        assert!(child.wait().unwrap().success());
    }

    #[test]
    fn a_command_says_that_it_waits_for_the_lock() {
        let repo = Repo::reach("specify");
        let lock = File::open(repo.root.join(".git/planlog/lock")).unwrap();
        lock.lock().unwrap();
        shows(&repo, "note Patient", "Waiting for another planlog command", || drop(lock));
    }

    #[test]
    fn a_slow_check_is_seen_to_be_at_work() {
        let repo = executing("| A | Store | `a.rs` | - | `until test -f go; do sleep 0.1; done` |");
        repo.ok("unit claim A");
        shows(&repo, "unit done A --check", "Working for", || repo.put("go", ""));
    }
}

#[test]
fn no_arguments_show_the_open_plans_and_a_few_commands() {
    let repo = Repo::new();
    has(&repo.text(""), &["no plan here", "planlog new NAME --from PLAN.md", "planlog --help"]);
    for name in ["a", "b", "c", "d", "e", "f", "newest"] {
        repo.ok(&format!("new {name}"));
    }
    let shown = repo.text("");
    has(&shown, &["newest  describe", "2 more open plans", "planlog next"]);
    assert!(shown.lines().count() <= 15, "{shown}");
}
