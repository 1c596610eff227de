//! `run`, with scripted workers.
#![cfg(unix)]

use std::fs;
use std::time::Duration;

use serde_json::json;

use crate::harness::*;

/// Logs its role and prompt, does `$first`, and then answers well.
fn worker(repo: &Repo, first: &str) -> String {
    let script = format!(
        "echo $PLANLOG_ROLE >> \"$HOME/roles\"\n{first}\ncat > \"$HOME/$PLANLOG_ROLE.prompt\"\n\
         echo \"Said by $PLANLOG_ROLE in $(pwd)\"\necho '{{\"findings\": [], \"verdict\": \"PASS\", \"confidence\": \"0.7\"}}'\n"
    );
    repo.put("../worker.sh", script);
    "--worker 'sh \"$HOME/worker.sh\"'".into()
}

fn home(repo: &Repo, file: &str) -> String {
    fs::read_to_string(repo.root.join("..").join(file)).unwrap_or_default()
}

fn until(is_so: impl Fn() -> bool) {
    let mut tries = (0..3000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
    assert!(tries.any(|_| is_so()), "it never happened");
}

/// Waits until the process whose id is in `~/child` has ended.
fn child_ends(repo: &Repo) {
    until(|| {
        let state = repo.spawn("ps", &format!("-o stat= -p {}", home(repo, "child")), "").out;
        state.trim().is_empty() || state.starts_with('Z')
    });
}

const HANG: &str =
    "[ $PLANLOG_ROLE = defender ] && { sleep 600 & echo $! > \"$HOME/child\"; wait; }";

#[test]
fn run_goes_through_the_reviews_and_stops_for_the_author() {
    let repo = Repo::reach("challenge");
    let worker = worker(&repo, "");
    assert_eq!(repo.ok(&format!("run {worker}"))["stage"], "review");
    assert_eq!(repo.ok(&format!("run {worker} --review 1"))["stage"], "execute");
    has(&home(&repo, "judge.prompt"), &["Tokeniser", "Said by challenger", "Said by defender"]);
    has(&repo.read("premortem.md"), &["Said by pre-mortem"]);
    assert!(!repo.read("tests.md").contains("/repo"), "the tester ran in the checkout");
    let event = &repo.ok("log --type replied")[0]["event"];
    assert_eq!(
        [&event["actor"], &event["channel"], &event["data"]["turn"]["usage"]["worker"]],
        ["agent:challenger", "worker", "command"]
    );
    repo.ok("verify");
}

#[test]
fn run_stops_at_a_gate_and_where_no_confidence_was_stated() {
    for (verdict, state) in [
        (judged("critical", "disputed", "needs-spec-update"), "waiting"),
        ("1. A remark".into(), "active"),
    ] {
        let repo = Repo::reach("challenge");
        repo.put("verdict", verdict);
        let status = repo.ok("run --worker 'cat verdict'");
        assert_eq!([&status["stage"], &status["state"]], ["challenge", state]);
    }
}

#[test]
fn a_teams_reviewers_work_at_once_and_then_read_each_other() {
    let repo = Repo::new().with("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1");
    repo.ok("new search --challenge team");
    repo.ok("triage --steps 5 --with challenge");
    repo.write("spec.md", SPEC);
    repo.advance("challenge");
    let all_started = "while [ $(wc -l < \"$HOME/roles\") -lt 3 ]; do sleep 0.01; done";
    assert_eq!(
        repo.ok(&format!("run {} --step-timeout 30", worker(&repo, all_started)))["stage"],
        "execute"
    );
    assert!(!home(&repo, "skeptic.prompt").contains("Said by"));
    has(&home(&repo, "skeptic-reply.prompt"), &["Said by red-team", "Said by pragmatist"]);
    has(&home(&repo, "lead.prompt"), &["Said by skeptic-reply"]);
}

#[test]
fn a_timeout_ends_the_whole_group_and_one_reviewer_takes_over() {
    let repo = Repo::reach("challenge");
    repo.ok(&format!("run {} --step-timeout 2", worker(&repo, HANG)));
    child_ends(&repo);
    assert!(home(&repo, "roles").starts_with("challenger\ndefender\nreviewer\nboundary-explorer"));
    has(&home(&repo, "reviewer.prompt"), &["Said by challenger"]);
    has(&repo.read("HISTORY.md"), &["A dead end: defender gave no reply"]);
}

#[test]
fn with_too_little_time_left_the_stage_is_skipped_at_0_3() {
    let repo = Repo::reach("challenge");
    repo.ok(&format!("run {} --step-timeout 2 --stage-timeout 100", worker(&repo, HANG)));
    let stage = &repo.json("state.json")["stages"]["challenge"];
    assert_eq!((&stage["status"], &stage["confidence"]), (&json!("skipped"), &json!(0.3)));
}

#[test]
fn a_bad_worker_loses_nothing_and_a_finished_round_is_never_repeated() {
    let repo = Repo::reach("challenge");
    for (misdeed, cause) in [
        ("echo 'Not logged in' >&2; exit 3", "Not logged in"),
        ("kill -9 $$", "failed"),
        ("exec yes", "16 MiB"),
        ("exit 0", "no answer"),
        ("printf '\\377\\000\\001'; exit 0", "not text"),
    ] {
        let ran = repo.run(&format!(
            "run {}",
            worker(&repo, &format!("[ $PLANLOG_ROLE = defender ] && {{ {misdeed}; }}"))
        ));
        assert!(ran.status == 1 && ran.err.contains(cause), "{misdeed}: {}", ran.err);
    }
    assert!(!repo.log().contains("Not logged in"));
    // It never reads a prompt that is far larger than a pipe, and leaves a child holding its output.
    repo.append("spec.md", &"Filler.\n".repeat(50_000));
    repo.ok(&format!(
        "run {}",
        worker(&repo, "exec </dev/null; sleep 600 & echo $! > \"$HOME/child\"")
    ));
    child_ends(&repo);
    assert_eq!(home(&repo, "roles").matches("challenger").count(), 1);
    repo.ok("verify");
}

#[test]
fn no_lock_is_held_no_step_is_paid_twice_and_an_interrupt_ends_the_worker() {
    let repo = Repo::reach("challenge");
    let line = format!("run {}", worker(&repo, HANG));
    let mut first = repo.command("planlog", &line).spawn().unwrap();
    until(|| home(&repo, "child").ends_with('\n'));
    repo.with("PLANLOG_LOCK_WAIT", "0").ok("note Meanwhile");
    repo.refused(&line, "busy");
    repo.spawn("sh", &format!("-c 'kill -INT {}'", first.id()), "");
    assert_eq!(first.wait().unwrap().code(), Some(1));
    child_ends(&repo);
    assert_eq!(home(&repo, "roles"), "challenger\ndefender\n");
}

#[test]
fn kill_9_of_run_ends_the_worker_and_its_children_in_any_group() {
    // With `set -m`, bash gives its child a process group of its own.
    for hang in [
        "echo $$ > \"$HOME/child\"; exec sleep 600",
        "trap '' TERM HUP; (sleep 600 & echo $! > \"$HOME/child\"); sleep 600",
        "bash -c 'set -m; sleep 600 & echo $! > \"$HOME/child\"; wait'",
    ] {
        let repo = Repo::reach("premortem");
        let line = format!("run {}", worker(&repo, &format!("cat > /dev/null; {hang}")));
        let mut run = repo.command("planlog", &line).spawn().unwrap();
        until(|| home(&repo, "child").ends_with('\n'));
        run.kill().unwrap();
        run.wait().unwrap();
        child_ends(&repo);
    }
}

#[test]
fn a_reply_that_the_plan_has_moved_past_is_kept() {
    let repo = Repo::reach("premortem");
    let skip = format!("'{}' skip --reason Meanwhile", env!("CARGO_BIN_EXE_planlog"));
    assert_eq!(repo.run(&format!("run {}", worker(&repo, &skip))).status, 1);
    assert!(repo.salvaged("Said by pre-mortem"));
}

#[test]
fn presets_are_read_only_and_report_their_cost() {
    let claude = r#"echo "$PLANLOG_WORKER $*" >> "$HOME/claude"; echo '{"subtype": "success", "is_error": false, "result": "From claude", "total_cost_usd": 0.25}'"#;
    let codex = r#"[ "$1" = mcp ] && exec echo '[{"name": "planlog"}, {"name": "a.b"}]'; echo "$*" > "$HOME/codex"; echo '{"type": "item.completed", "item": {"type": "agent_message", "text": "From codex"}}'"#;
    let repo = Repo::reach("challenge").with_program("claude", claude).with_program("codex", codex);
    repo.put("planlog.toml", "[workers.default]\ncommand = 'touch x'");
    repo.refused("run", "not_allowed");
    repo.put(
        "planlog.toml",
        "[workers]\ndefault.model = 'small'\ndefender = { preset = 'codex', model = 'other' }",
    );
    repo.personal_settings("[workers.judge]\ncommand = 'echo From $PLANLOG_MODEL'\nmodel = 'mine'");
    repo.ok("run");
    has(&home(&repo, "claude"), &["1 -p ", "Read,Grep,Glob", "--model=small"]);
    has(&home(&repo, "codex"), &["--sandbox=read-only", "--model=other"]);
    let no_servers = r#"mcp_servers={"planlog"={enabled=false},"a.b"={enabled=false}}"#;
    has(&home(&repo, "codex"), &[no_servers, "features.apps=false", "features.plugins=false"]);
    has(&repo.read("debate-log.md"), &["From claude", "From codex", "From mine"]);
    has(&repo.read("HISTORY.md"), &["Worker: claude as challenger", "0.2500"]);
}

#[test]
fn claudes_reply_and_cost_are_found_in_verbose_output() {
    let result = json!({"type": "result", "subtype": "success", "is_error": false, "result": "From claude", "total_cost_usd": 0.25});
    let messages = json!([{"type": "system", "subtype": "init"}, result, {"type": "system"}]);
    let repo = Repo::reach("premortem").with_program("claude", &format!("echo '{messages}'"));
    repo.ok("run");
    has(&repo.read("premortem.md"), &["From claude"]);
    has(&repo.read("HISTORY.md"), &["0.2500"]);
}

#[test]
fn codex_is_not_started_unless_its_servers_are_known() {
    let codex = r#"echo "$1" >> "$HOME/codex"; echo 'Bad config.toml' >&2; exit 1"#;
    let repo = Repo::reach("premortem").with_program("codex", codex);
    has(&repo.run("run --worker codex").err, &["codex mcp list", "Bad config.toml"]);
    assert_eq!(home(&repo, "codex"), "mcp\n");
}

fn with_plugins() -> Repo {
    let repo = Repo::reach("review");
    assert_eq!(repo.ok("review").as_array().unwrap().len(), 2);
    fs::create_dir_all(repo.root.join("../.claude/plugins")).unwrap();
    let plugins = json!({"plugins": {"feature-dev@m": [], "pr-review-toolkit@m": [], "frontend-design@m": [], "security-pro@m": []}});
    repo.put("../.claude/plugins/installed_plugins.json", plugins.to_string());
    repo
}

#[test]
fn plugins_findings_are_cut_short_and_stay_advice() {
    let repo = with_plugins();
    has(
        &repo.text("next"),
        &[
            "[2] Deep dive",
            "[3] Security audit",
            "[4] Code quality review (feature-dev)",
            "[5] Skip",
        ],
    );
    repo.refused("review 6", "invalid");
    repo.refused("review 5", "invalid");
    let long = "case $PLANLOG_ROLE in sec*) echo '- [severity: critical] Open door'; yes | head -n 9000; exit;; esac";
    assert_eq!(repo.ok(&format!("run {} --review 2,3", worker(&repo, long)))["stage"], "execute");
    assert_eq!(home(&repo, "roles").matches("pr-review-toolkit:").count(), 7);
    assert_eq!(repo.json("state.json")["stages"]["review"]["confidence"], 0.8);
    has(
        &repo.read("adversarial.md"),
        &["Plugin Review Findings", "| critical | [plugin-review] Open door"],
    );
    has(&repo.read("debate-log.md"), &["[truncated"]);
}

#[test]
fn a_failed_probe_or_three_failures_end_a_plugins_part() {
    let repo = with_plugins();
    repo.ok(&format!(
        "run {} --review 2",
        worker(&repo, "case $PLANLOG_ROLE in *probe) exit 1;; esac")
    ));
    assert_eq!(home(&repo, "roles"), "pr-review-toolkit:probe\nexternal-reviewer\ntester\n");

    let repo = with_plugins();
    let flaky = "case $PLANLOG_ROLE in *probe) ;; *analyzer) exit 1;; *) sleep 600;; esac";
    let ran = repo.run(&format!("run {} --review 2", worker(&repo, flaky)));
    has(&ran.err, &["[PLUGIN]", "leaving out the rest of its agents", "No reviewer answered"]);
    assert_eq!((ran.status, &repo.ok("status")["stage"]), (0, &json!("review")));
}

#[test]
fn a_reply_to_a_spec_that_has_changed_meanwhile_is_kept_but_not_counted() {
    let repo = Repo::reach("challenge");
    let worker = "echo More. >> .claude/plans/search/spec.md; echo Late thoughts";
    has(&repo.run(&format!("run --worker '{worker}'")).err, &["spec.md has changed"]);
    assert!(repo.salvaged("Late thoughts"));
}
