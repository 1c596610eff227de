//! The MCP server, spoken to line by line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::harness::*;

struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    /// What the person says when asked.
    person: Value,
}

impl Client {
    fn start(repo: &Repo, capabilities: Value) -> Self {
        let mut server = repo.command("planlog", "mcp").spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, replies, person: Value::Null };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": {"name": "host", "version": "1"}});
        client.request("initialize", hello);
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.send_line(&message.to_string());
    }

    fn send_line(&mut self, line: &str) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": "mine", "method": method, "params": params}));
        loop {
            let message = self.receive();
            if message["method"] != "elicitation/create" {
                return message;
            }
            self.send(json!({"id": message["id"], "result": self.person}));
        }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result =
            &self.request("tools/call", json!({"name": tool, "arguments": arguments}))["result"];
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn write(&mut self, command: &str) -> Result<String, String> {
        self.call("write", json!({ "command": command }))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        assert!(
            self.server.wait().unwrap().success() || std::thread::panicking(),
            "it did not end with its input"
        );
    }
}

#[test]
fn one_table_of_moves_gives_the_same_outcomes_through_both_doors() {
    let (by_shell, by_mcp) = (Repo::reach("describe"), Repo::reach("describe"));
    let mut client = Client::start(&by_mcp, json!({}));
    for (line, outcome) in [
        ("skip --reason Dull", "invalid"),
        ("complete", "not_ready"),
        ("complete --confidence 2", "usage"),
        ("complete --confidence 0.9", "ok"),
        ("complete execute --confidence 0.9", "wrong_stage"),
        ("skip --reason ' '", "invalid"),
        ("complete --confidence 0.9", "ok"),
        ("answer continue", "not_found"),
        ("finding add Leak --severity critical", "ok"),
        ("skip --reason No", "at_gate"),
        ("answer override", "invalid"),
        ("answer block", "ok"),
        ("complete --confidence 0.9", "blocked"),
        ("finding resolve F1 --note Done", "ok"),
        ("pause", "ok"),
        ("back --reason No", "paused"),
        ("resume", "ok"),
        ("back --reason Yes", "ok"),
        ("undo", "ok"),
    ] {
        let reply = match line.strip_prefix("answer ") {
            Some(option) => client.call("answer", json!({ "option": option })),
            None => client.write(line),
        };
        if outcome == "ok" {
            by_shell.ok(line);
            reply.unwrap();
        } else {
            by_shell.refused(line, outcome);
            assert!(reply.unwrap_err().starts_with(&format!("error ({outcome})")), "{line}");
        }
        assert_eq!(
            steady(&by_shell.read("state.json")),
            steady(&by_mcp.read("state.json")),
            "{line}"
        );
    }
    has(&by_mcp.text("audit"), &["relayed_answer", "agent:host"]);
}

#[test]
fn the_tool_list_is_small_and_each_tool_takes_only_its_own_commands() {
    let repo = Repo::reach("specify");
    let mut client = Client::start(&repo, json!({}));
    assert!(client.request("tools/list", json!({})).to_string().len() < 8000);
    assert!(client.request("tools/call", json!({"name": "nothing"}))["error"].is_object());
    repo.put("../secret.txt", "Outside");
    for command in [
        "answer 1",
        "run --worker true",
        "redact word",
        "replay --out x",
        "-C .. status",
        "note A --actor human:lead",
        "note --file ../secret.txt",
    ] {
        has(&client.write(command).unwrap_err(), &["not_allowed"]);
    }
    has(&client.call("read", json!({"command": "note A"})).unwrap_err(), &["`write` tool"]);
    has(&client.call("read", json!({"command": "planlog help decide"})).unwrap(), &["--chosen"]);
    has(&client.call("next", json!({})).unwrap(), &["## Work Units"]);
}

#[test]
fn arguments_are_never_stored_encoded_twice() {
    let repo = Repo::reach("premortem");
    let mut client = Client::start(&repo, json!({}));
    let reply = json!({"findings": [{"id": "P1", "finding": "No alarms", "severity": "low", "status": "new"}]});
    client.call("write", json!({"command": "verdict -", "text": reply.to_string()})).unwrap();
    repo.ok("undo");
    client.call("submit", json!({ "reply": reply })).unwrap();
    assert_eq!(repo.ok("finding list")[0]["text"], "No alarms");
    has(
        &client.call("write", json!({"command": "complete", "confidence": "0.8"})).unwrap_err(),
        &["unknown field `confidence`"],
    );
}

#[test]
fn long_replies_come_in_pages() {
    let repo = Repo::reach("challenge");
    repo.append("spec.md", &"長い行です。\n".repeat(55_000));
    repo.ok("save");
    (0..50).for_each(|_| {
        repo.forge(
            json!({"type": "noted", "data": {"kind": "insight", "text": "word ".repeat(200)}}),
        );
    });
    let mut client = Client::start(&repo, json!({}));
    let mut whole = String::new();
    for page in 1.. {
        let text = client
            .call("read", json!({"command": "cat spec.md", "page": page.to_string()}))
            .unwrap();
        assert!(text.len() < 21_000);
        whole += text.split("\n[Page ").next().unwrap();
        if !text.contains("\n[Page ") {
            break;
        }
    }
    assert!(whole == repo.read("spec.md"));
    has(
        &client.call("read", json!({"command": "log --json"})).unwrap(),
        &["Call again with page 2"],
    );
}

#[test]
fn answering_a_gate_asks_the_person() {
    let repo = Repo::reach("challenge");
    repo.ok("finding add Leak --severity critical");
    let mut client = Client::start(&repo, json!({"elicitation": {}}));
    client.person = json!({"action": "decline"});
    let declined = client.call("answer", json!({"option": "continue"})).unwrap_err();
    has(&declined, &["by the host on its own", "`planlog answer` in a terminal"]);
    client.person =
        json!({"action": "accept", "content": {"option": "regress", "reason": "Fix it"}});
    client.call("answer", json!({"option": "continue"})).unwrap();
    let event = &repo.ok("log -n 1")[0]["event"];
    assert_eq!(
        [&event["actor"], &event["channel"], &event["data"]["option"]],
        ["human:tester", "mcp", "regress"]
    );
}

#[test]
fn servers_hold_nothing_and_act_on_the_worktree_that_is_named() {
    let repo = Repo::reach("challenge").with("PLANLOG_LOCK_WAIT", "120");
    repo.commit();
    std::thread::scope(|scope| {
        for n in 0..8 {
            let repo = &repo;
            scope.spawn(move || {
                let mut client = (n % 2 == 0).then(|| Client::start(repo, json!({})));
                for line in (0..10).map(|m| format!("finding add found-{n}-{m} --severity low")) {
                    client
                        .as_mut()
                        .map_or_else(|| repo.text(&line), |client| client.write(&line).unwrap());
                }
            });
        }
    });
    assert_eq!(repo.ok("finding list")[79]["label"], "F80");
    repo.ok("verify");

    repo.git("worktree add -qb worker ../worker");
    let (mut client, worker) = (Client::start(&repo, json!({})), repo.root.join("../worker"));
    client.call("write", json!({"command": "note in-worker", "dir": worker})).unwrap();
    assert!(
        repo.at("../worker").journal().contains("in-worker") && !repo.log().contains("in-worker")
    );
    client.call("write", json!({"command": "new own", "dir": worker})).unwrap();
    assert!(worker.join(".claude/plans/own").exists() && !repo.path("../own").exists());
    has(&client.call("next", json!({"dir": ".."})).unwrap_err(), &["not a worktree"]);
}

#[test]
fn a_phases_plan_moves_through_the_same_tools() {
    let repo = crate::shipyard::project();
    let mut client = Client::start(&repo, json!({}));
    let mut read = |command: &str| client.call("read", json!({ "command": command }));
    has(&read("shipyard route verifier").unwrap(), &["haiku"]);
    assert!(read("shipyard state-write --phase 1").is_err());
    for (line, said) in [
        ("shipyard state-write --phase 2 --status ready", "Phase=2"),
        ("shipyard discuss 2 Store --question Which --chosen redb", "D1"),
        ("shipyard state-read --human", "/shipyard:plan 2"),
    ] {
        has(&client.write(line).unwrap(), &[said]);
    }
    assert!(client.write("shipyard rollback any").is_err());
    assert_eq!(repo.ok("log")[1]["event"]["channel"], "mcp");
}

#[test]
fn a_change_is_audited_and_described_through_read() {
    let repo = Repo::reach("execute");
    repo.commit();
    repo.ok("unit claim W1");
    repo.put("stray.txt", "No plan has this\n");
    let mut client = Client::start(&repo, json!({}));
    let mut read = |command: &str| client.call("read", json!({ "command": command }));
    has(&read("audit --since HEAD").unwrap(), &["stray.txt was added", "W2 was not begun"]);
    has(&read("report --since HEAD").unwrap(), &["## Find notes", "`stray.txt` (added)"]);
    has(&read("report --out pr.md").unwrap_err(), &["Run it in a shell"]);
}

#[test]
fn empty_arguments_and_the_hosts_own_count_as_absent() {
    let repo = Repo::reach("premortem");
    let mut client = Client::start(&repo, json!({}));
    let filled = json!({"command": "note hello", "plan": "", "dir": " ", "text": "", "role": null, "wait_for_previous": true});
    has(&client.call("write", filled).unwrap(), &["Noted: hello"]);
    for page in [json!(""), json!(0), json!(null)] {
        has(&client.call("next", json!({ "page": page })).unwrap(), &["pre-mortem"]);
    }
    let unknown = json!({"command": "status", "explanation": "To see"});
    has(&client.call("read", unknown).unwrap(), &["search", "ignored: explanation"]);
    client.call("submit", json!({"reply": "It broke", "role": "", "complete": ""})).unwrap();
    has(&repo.read("premortem.md"), &["It broke"]);
}

#[test]
fn a_write_that_would_drop_an_argument_records_nothing() {
    let repo = Repo::reach("execute");
    let mut client = Client::start(&repo, json!({}));
    client.write("unit claim W1").unwrap();
    let before = repo.log();
    for (arguments, said) in [
        (json!({"command": "note Retries", "text": "Thrice"}), "no `-`"),
        (json!({"command": "rebuild", "text": "Thrice"}), "no `-`"),
        (json!({"command": "note Retries --key -", "text": "Thrice"}), "no `-`"),
        (json!({"command": "pause", "reason": "Thrice"}), "unknown field `reason`"),
    ] {
        has(&client.call("write", arguments).unwrap_err(), &[said]);
    }
    assert_eq!(repo.log(), before);
    client.call("write", json!({"command": "unit done W1 --note=-", "text": "Thrice"})).unwrap();
    has(&repo.journal(), &["Thrice"]);
}

#[test]
fn a_refusal_names_the_flag_that_is_barred() {
    let repo = Repo::reach("execute");
    let mut client = Client::start(&repo, json!({}));
    for (command, flag) in [
        ("unit done W1 --check", "`--check`"),
        ("report --out pr.md", "`--out`"),
        ("-C . status", "`-C`"),
        ("note A --actor human:lead", "`--actor`"),
    ] {
        has(client.write(command).unwrap_err().lines().next().unwrap(), &["not_allowed", flag]);
    }
}

#[test]
fn half_an_emoji_is_mended_and_a_line_that_is_not_json_is_answered() {
    let repo = Repo::reach("specify");
    let mut client = Client::start(&repo, json!({}));
    client.send_line("\r\n{\"jsonrpc\": ");
    assert_eq!(client.receive()["error"]["code"], -32700);
    client.send_line(
        r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"write","arguments":{"command":"note -","text":"cut \ud83d"}}}"#,
    );
    assert_eq!(client.receive()["id"], 2);
    has(&repo.text("log"), &["cut \u{fffd}"]);
}

#[test]
fn an_answer_that_comes_after_the_call_was_cancelled_is_not_recorded() {
    let repo = Repo::reach("challenge");
    repo.ok("finding add Leak --severity critical");
    let before = repo.log();
    let mut client = Client::start(&repo, json!({"elicitation": {}}));
    let call = json!({"name": "answer", "arguments": {"option": "block"}});
    client.send(json!({"id": 7, "method": "tools/call", "params": call}));
    let form = client.receive();
    client.send(json!({"method": "notifications/cancelled", "params": {"requestId": 7}}));
    assert_eq!(client.receive()["params"]["requestId"], form["id"]);
    let late = json!({"action": "accept", "content": {"option": "block"}});
    client.send(json!({"id": form["id"], "result": late}));
    drop(client);
    assert_eq!(repo.log(), before);
}

#[cfg(unix)]
#[test]
fn a_named_pipe_is_refused_and_not_waited_on() {
    let repo = Repo::reach("specify");
    assert_eq!(repo.spawn("mkfifo", "pipe", "").status, 0);
    let mut client = Client::start(&repo, json!({}));
    for command in ["note --file pipe", "graph pipe", "audit --signers pipe"] {
        has(&client.write(command).unwrap_err(), &["not a regular file"]);
    }
}
