//! `setup`: what each host gets, and that the user's own settings come through untouched.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::*;

const HOSTS: [&str; 7] = ["claude", "codex", "copilot", "cursor", "gemini", "vscode", "agents"];
const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/config.toml";

const SETTINGS: &str = r#"{
    // Ours.
    "version": 1,
    "zebra": 1.50,
    "mcpServers": {
        "other": { "command": "other" } /* stays */
    },
    "hooks": {
        "PreToolUse": [
            { "matcher": "Bash", "hooks": [{ "type": "command", "command": "planlog hook && lint" }] }
        ],
        "Notification": []
    },
    "apple": "\u00e9"
}
"#;
const CONFIG: &str = "\
# Ours.
model   = 'large' # stays

[mcp_servers.other]
command = \"other\"

[tui]
  theme = \"dark\"
# The end.
";

fn put(repo: &Repo, file: &str, text: impl AsRef<[u8]>) {
    fs::create_dir_all(repo.root.join(file).parent().unwrap()).unwrap();
    repo.put(file, text);
}

fn read(repo: &Repo, file: &str) -> String {
    fs::read_to_string(repo.root.join(file)).unwrap()
}

fn parsed(repo: &Repo, file: &str) -> Value {
    serde_json::from_str(&read(repo, file)).unwrap()
}

/// Every file in the scratch home and the checkout, apart from git's.
fn files(repo: &Repo) -> BTreeMap<PathBuf, String> {
    let all = tree(repo.root.parent().unwrap()).into_iter();
    all.filter(|(path, _)| !path.starts_with("repo/.git"))
        .map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into()))
        .collect()
}

fn fill(repo: &Repo, [json, toml, markdown]: [&str; 3]) {
    for file in [
        ".mcp.json",
        CLAUDE,
        ".codex/hooks.json",
        ".cursor/hooks.json",
        ".cursor/mcp.json",
        ".gemini/settings.json",
        ".github/mcp.json",
        ".vscode/mcp.json",
    ] {
        put(repo, file, json);
    }
    put(repo, CODEX, toml);
    put(repo, "AGENTS.md", markdown);
    put(repo, "GEMINI.md", markdown);
}

fn warnings(repo: &Repo, host: &str) -> String {
    repo.ok(&format!("setup {host}"))["warnings"].to_string()
}

#[test]
fn claude_gets_the_plugins_own_files() {
    let repo = Repo::new();
    put(&repo, "src/main.rs", "");
    has(
        &repo.at("src").text("setup claude"),
        &["created    .mcp.json", "approve the planlog server"],
    );
    let plugin = Repo::new().at(concat!(env!("CARGO_MANIFEST_DIR"), "/crates/hosts/plugin"));
    assert_eq!(parsed(&repo, ".mcp.json"), parsed(&plugin, ".mcp.json"));
    assert_eq!(parsed(&repo, CLAUDE), parsed(&plugin, "hooks/hooks.json"));
    let skill = "skills/planlog/SKILL.md";
    assert_eq!(read(&repo, &format!(".claude/{skill}")), read(&plugin, skill));
    assert_eq!(parsed(&plugin, ".claude-plugin/plugin.json")["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn each_host_is_installed_once_and_removed_without_trace() {
    for host in HOSTS {
        let repo = Repo::new();
        let (before, setup) = (files(&repo), format!("setup {host}"));
        let planned = repo.ok(&format!("{setup} --dry-run"));
        assert!(files(&repo) == before && !repo.root.join(".git/planlog").exists());
        assert_eq!(repo.ok(&setup)["files"], planned["files"]);

        let installed = files(&repo);
        let home = repo.root.parent().unwrap().to_str().unwrap();
        assert!(installed.values().all(|text| !text.contains(home)));
        assert_eq!(repo.ok(&setup)["changed"], false);
        assert_eq!(
            repo.ok(&format!("{setup} --remove --dry-run"))["files"][0]["outcome"],
            "deleted"
        );
        assert_eq!(files(&repo), installed);

        repo.ok(&format!("{setup} --remove"));
        assert_eq!(fs::read_dir(&repo.root).unwrap().count(), 1, "{host} left more than .git");
        has(&repo.text(&format!("{setup} --remove")), &["nothing to remove"]);
    }
}

#[test]
fn the_users_lines_keep_their_bytes_and_order() {
    let styles: [fn(&str) -> String; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replacen('\n', "\r\n", 2),
        |text| text.replace("    ", "\t"),
    ];
    for (style, host) in styles.into_iter().flat_map(|style| HOSTS.map(|host| (style, host))) {
        let repo = Repo::new();
        fill(
            &repo,
            [SETTINGS, CONFIG, "# Rules\n\nBe brief.\n"].map(style).each_ref().map(|t| &**t),
        );
        let before = files(&repo);
        repo.ok(&format!("setup {host}"));
        for (path, old) in &before {
            let new = fs::read_to_string(repo.root.with_file_name(path)).unwrap();
            let [old_lines, new_lines] = [old, &new].map(|text| text.replace(',', ""));
            let mut rest = new_lines.split_inclusive('\n');
            assert!(old_lines.split_inclusive('\n').all(|old| rest.any(|new| new == old)), "{new}");
            assert!(!old.starts_with('\u{feff}') || !new.replace("\r\n", "").contains('\n'));
        }
        // A teammate's clone has no copy of the originals to go back to.
        assert!(!repo.root.join(".git/planlog/setup").exists(), "{host}");
        assert_eq!(repo.ok(&format!("setup {host}"))["changed"], false);
        repo.ok(&format!("setup {host} --remove"));
        assert_eq!(files(&repo), before);
    }
}

#[test]
fn odd_layouts_come_back_exactly() {
    for texts in [
        ["", "", ""],
        ["{}", "a = 1", "No line end"],
        [
            r#"{"a":[1],"hooks":{},"mcpServers":{}}"#,
            "mcp_servers = { a = { command = 'a' } }\n",
            "\n\n",
        ],
        ["// Nothing yet.\n", "[mcp_servers]\n", "Text\n\n\n"],
        [
            "{\n  \"hooks\": {\"SessionStart\": [],},\n}\n",
            "mcp_servers.a.command = 'a'\n",
            "\u{feff}",
        ],
    ] {
        let repo = Repo::new();
        fill(&repo, texts);
        let before = files(&repo);
        for (flags, changed) in [("", true), ("", false), ("--remove", true), ("--remove", false)] {
            for host in HOSTS {
                assert_eq!(
                    repo.ok(&format!("setup {host} {flags}"))["changed"],
                    changed,
                    "{texts:?}"
                );
            }
        }
        assert_eq!(files(&repo), before);
    }
}

#[test]
fn later_edits_outlive_removal() {
    let repo = Repo::new();
    put(&repo, CLAUDE, "{}");
    repo.ok("setup claude");
    repo.ok("setup codex");
    let mut settings = parsed(&repo, CLAUDE);
    let handler = json!({ "type": "command", "command": "date" });
    settings["hooks"]["SessionStart"][0]["hooks"].as_array_mut().unwrap().push(handler.clone());
    put(&repo, CLAUDE, settings.to_string());
    put(&repo, "AGENTS.md", read(&repo, "AGENTS.md") + "Be brief.\n");
    put(&repo, CODEX, read(&repo, CODEX).replace("[mcp_servers", "# Servers\n[mcp_servers"));
    assert_eq!(repo.ok("setup claude")["changed"], false);

    repo.ok("setup claude --remove");
    repo.ok("setup codex --remove");
    assert_eq!(
        parsed(&repo, CLAUDE),
        json!({ "hooks": { "SessionStart": [{ "hooks": [handler] }] } })
    );
    assert_eq!(read(&repo, "AGENTS.md"), "Be brief.\n");
    assert_eq!(read(&repo, CODEX).trim(), "# Servers");
}

#[test]
fn an_older_entry_is_replaced_and_kept_aside() {
    let repo = Repo::new();
    let old = json!([{ "hooks": [{ "command": "\"/opt/my tools/planlog\" hook --old" }] }]);
    put(&repo, CLAUDE, json!({ "hooks": { "Stop": old, "SessionStart": old } }).to_string());
    let server = json!({ "command": "old", "args": ["serve"], "env": { "A": "1" } });
    put(&repo, ".mcp.json", json!({ "mcpServers": { "planlog": server } }).to_string());
    has(&warnings(&repo, "claude"), &["A copy is in .git/planlog/salvage/"]);
    assert!(repo.salvaged("hook --old"));

    let fresh = Repo::new();
    fresh.ok("setup claude");
    assert_eq!(parsed(&repo, CLAUDE), parsed(&fresh, CLAUDE));
    assert_eq!(
        parsed(&repo, ".mcp.json")["mcpServers"]["planlog"],
        json!({ "command": "planlog", "args": ["mcp"], "env": { "A": "1" } })
    );

    put(&repo, "AGENTS.md", "A\n<!-- planlog:begin -->\nOld\n<!-- planlog:end -->\nZ\n");
    repo.ok("setup cursor");
    let text = read(&repo, "AGENTS.md");
    assert!(text.starts_with("A\n<!--") && text.ends_with("-->\nZ\n") && !text.contains("Old"));
}

#[test]
fn the_agents_section_stays_while_a_host_needs_it() {
    let repo = Repo::new();
    repo.ok("setup gemini");
    repo.ok("setup cursor");
    has(&read(&repo, "GEMINI.md"), &["\n@./AGENTS.md\n"]);
    repo.ok("setup gemini --remove");
    assert_eq!(read(&repo, "AGENTS.md").matches("## Planning with planlog").count(), 1);
    repo.ok("setup cursor --remove");
    assert!(!repo.root.join("AGENTS.md").exists());
}

#[test]
fn a_file_that_cannot_be_parsed_stops_everything() {
    for (host, file, bytes, why) in [
        ("claude", CLAUDE, &b"{\n\"a\": 1 \"b\": 2}"[..], "line 2"),
        ("claude", CLAUDE, b"[]", "not a JSON object"),
        ("claude", CLAUDE, b"{\"hooks\": []}", "`hooks` is not an object"),
        ("claude", CLAUDE, b"{\"hooks\": {\"PreToolUse\": 1}}", "not an array"),
        ("claude", CLAUDE, b"{\"hooks\": {}, \"hooks\": {}}", "appears twice"),
        ("codex", CODEX, b"model = ", "line 1"),
        ("codex", CODEX, b"mcp_servers = 1", "not a table"),
        ("gemini", "GEMINI.md", b"\xff\xfe#\0", "not UTF-8"),
        ("cursor", "AGENTS.md", b"<!-- planlog:begin -->\nMine\n", "planlog:end"),
    ] {
        let repo = Repo::new();
        put(&repo, file, bytes);
        let before = files(&repo);
        has(
            &repo.refused(&format!("setup {host}"), "invalid"),
            &[file, why, "no file was changed"],
        );
        assert_eq!(files(&repo), before);
    }
}

#[cfg(unix)]
#[test]
fn links_and_modes_are_kept_but_no_link_is_followed_out() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    for (link, target) in [(".claude", ".."), (".mcp.json", "../new"), (".mcp.json", ".git/config")]
    {
        let repo = Repo::new();
        symlink(target, repo.root.join(link)).unwrap();
        let before = files(&repo);
        has(&repo.refused("setup claude", "invalid"), &[link, "leads out"]);
        assert_eq!(files(&repo), before);
    }

    let repo = Repo::new();
    let real = repo.root.join("CLAUDE.md");
    put(&repo, "CLAUDE.md", "Rules\n");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("CLAUDE.md", repo.root.join("AGENTS.md")).unwrap();
    symlink("CLAUDE.md", repo.root.join("GEMINI.md")).unwrap();
    repo.ok("setup gemini");
    has(&read(&repo, "CLAUDE.md"), &["planlog next"]);
    assert!(!read(&repo, "CLAUDE.md").contains("@./AGENTS.md"));
    repo.ok("setup gemini --remove");
    assert!(repo.root.join("AGENTS.md").is_symlink());
    assert_eq!(read(&repo, "AGENTS.md"), "Rules\n");
    assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn codex_is_granted_the_store_unless_someone_chose_a_sandbox() {
    let repo = Repo::new();
    repo.ok("setup codex");
    has(
        &read(&repo, CODEX),
        &[r#"default_permissions = "planlog""#, r#"".git/planlog" = "write""#],
    );
    assert!(repo.root.join(".git/planlog").is_dir());

    for file in [CODEX, "../.codex/config.toml"] {
        let repo = Repo::new();
        put(&repo, file, "sandbox_mode = \"read-only\"\n");
        has(&warnings(&repo, "codex"), &["sets `sandbox_mode`", "--add-dir"]);
        assert!(!read(&repo, CODEX).contains("permissions"));
    }

    repo.commit();
    repo.git("worktree add -q ../side");
    let report = repo.at("../side").ok("setup codex");
    has(&report["warnings"].to_string(), &["outside this checkout"]);
    assert_eq!(report["changed"], false);

    let plain = Repo::without_git();
    plain.ok("setup codex");
    let config = read(&plain, CODEX);
    assert!(config.starts_with("[mcp_servers.planlog]\ncommand = \"planlog\"\nargs = [\"mcp\"]\n"));
    assert!(!config.contains("permissions"));
}

#[test]
fn it_warns_of_what_would_not_work() {
    let folder = Path::new(env!("CARGO_BIN_EXE_planlog")).parent().unwrap();
    let repo = Repo::new().with("PATH", folder.to_str().unwrap());
    assert_eq!(warnings(&repo, "claude"), "[]");
    has(&warnings(&repo.with("PATH", "nowhere"), "claude"), &["not on PATH"]);

    put(&repo, "../.claude/settings.json", r#"{"enabledPlugins": {"planlog@planlog": true}}"#);
    has(&warnings(&repo, "claude"), &["planlog@planlog", "twice"]);
    put(&repo, ".claude/settings.local.json", r#"{"enabledPlugins": {"planlog@planlog": false}}"#);
    assert_eq!(warnings(&repo, "claude"), "[]");

    put(&repo, "AGENTS.override.md", "");
    has(&warnings(&repo, "codex"), &["AGENTS.override.md"]);
    put(&repo, "../.gemini/settings.json", r#"{"context": {"fileName": "CONTEXT.md"}}"#);
    has(&warnings(&repo, "gemini"), &["context.fileName"]);
    let home = repo.root.parent().unwrap().to_str().unwrap();
    let moved = repo.with("HOME", "nowhere").with("GEMINI_CLI_HOME", home);
    has(&warnings(&moved, "gemini"), &["context.fileName"]);
}

#[test]
fn it_reports_instructions_that_keep_state_by_hand() {
    let repo = Repo::new();
    for (file, text) in [
        (
            "../.claude/commands/blueprint.md",
            "# Blueprint\n\nAfter each stage, update `state.json`.\n",
        ),
        (".claude/hooks/save.sh", "jq . \"$new\" > .shipyard/STATE.json\n"),
        (".claude/commands/status.md", "Read .claude/plans/NAME/manifest.json and show it.\n"),
        (".claude/agents/careful.md", "Never write .claude/plans/NAME/state.json.\n"),
        (".claude/skills/extension/SKILL.md", "Update manifest.json before a release.\n"),
    ] {
        put(&repo, file, text);
    }
    let own = repo.root.with_file_name(".claude/commands/blueprint.md");
    let before = fs::read(&own).unwrap();
    assert_eq!(
        repo.ok("setup claude")["leftovers"],
        json!([
            { "path": own, "line": 3, "writes": "state.json" },
            { "path": ".claude/hooks/save.sh", "line": 1, "writes": "STATE.json" },
        ])
    );
    has(&repo.text("setup claude"), &[".claude/hooks/save.sh:1  STATE.json"]);
    assert_eq!(fs::read(&own).unwrap(), before);
}

#[test]
fn geminis_hooks_bind_a_conversation_that_writes_from_the_shell() {
    let repo = Repo::reach("specify");
    for (session, (command, binds)) in [
        ("planlog status && planlog next", false),
        ("echo planlog resume", false),
        ("cd . && A=1 planlog -p search skip --reason 'a; b' 2>&1 | head", true),
        ("planlog note - <<EOF\nIt's late\nEOF", false),
        ("planlog submit - <<EOF\nIt's late\nEOF", true),
    ]
    .into_iter()
    .enumerate()
    {
        let hook = |event, tool, input| {
            let payload = json!({ "session_id": session.to_string(), "hook_event_name": event, "tool_name": tool, "tool_input": input });
            repo.spawn("planlog", "hook --host gemini", &payload.to_string()).out
        };
        hook("AfterTool", "run_shell_command", json!({ "command": command }));
        let answer = hook("BeforeTool", "write_file", json!({ "file_path": "a.rs" }));
        assert_eq!(answer.contains("deny"), binds, "{command}");
    }
}

/// Every hook's command in a file of settings.
fn commands_in(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(fields) => match fields.get("command") {
            Some(command) => vec![command.as_str().unwrap()],
            None => fields.values().flat_map(commands_in).collect(),
        },
        Value::Array(items) => items.iter().flat_map(commands_in).collect(),
        _ => Vec::new(),
    }
}

#[cfg(unix)]
#[test]
fn hooks_succeed_where_planlog_is_not_installed() {
    let repo = Repo::new();
    for (host, file) in [
        ("claude", CLAUDE),
        ("codex", ".codex/hooks.json"),
        ("copilot", ".github/hooks/planlog.json"),
        ("gemini", ".gemini/settings.json"),
    ] {
        repo.ok(&format!("setup {host}"));
        let settings = parsed(&repo, file);
        let commands = commands_in(&settings["hooks"]);
        assert!(commands.len() >= 4, "{host}");
        for command in commands {
            let ran = repo.with("PATH", "nowhere").spawn("/bin/sh", "", command);
            assert_eq!((ran.status, ran.out.as_str()), (0, ""), "{command}");
        }
    }
}

fn hosts_found(repo: &Repo, flags: &str) -> Vec<String> {
    let report = repo.ok(&format!("setup {flags}"));
    let hosts = report["hosts"].as_array().unwrap().iter();
    hosts.map(|done| done["host"].as_str().unwrap().into()).collect()
}

#[test]
fn with_no_host_named_it_finds_those_that_the_project_uses() {
    for (present, hosts) in [
        (&["CLAUDE.md", "AGENTS.md"][..], &["claude", "agents"][..]),
        (&["AGENTS.md", ".cursor/rules/a.md", "GEMINI.md"], &["cursor", "gemini"]),
        (&[".github/copilot-instructions.md", ".vscode/tasks.md"], &["copilot", "vscode"]),
        (&[".codex/notes.md", ".vscode/tasks.md"], &["codex"]),
    ] {
        let repo = Repo::new();
        for file in present {
            put(&repo, file, "Ours\n");
        }
        let before = files(&repo);
        assert_eq!(hosts_found(&repo, "--dry-run"), hosts);
        assert_eq!(files(&repo), before);
        assert_eq!(hosts_found(&repo, ""), hosts);
        assert_eq!(repo.ok("setup")["changed"], false);
        assert_eq!(hosts_found(&repo, "--remove"), hosts);
        assert_eq!(files(&repo), before);
    }

    let repo = Repo::reach("specify");
    has(&repo.refused("setup", "not_found"), &["planlog setup HOST", "vscode"]);
    put(&repo, "CLAUDE.md", "");
    put(&repo, ".gemini/settings.json", "[]");
    let before = files(&repo);
    repo.refused("setup", "invalid");
    assert_eq!(files(&repo), before);
}

#[test]
fn each_editor_gets_its_own_form() {
    let repo = Repo::new();
    put(&repo, ".cursor/hooks.json", r#"{"version": 1, "hooks": {"stop": [{"command": "lint"}]}}"#);
    for host in ["cursor", "copilot", "vscode", "agents"] {
        repo.ok(&format!("setup {host}"));
    }
    let cursor = parsed(&repo, ".cursor/hooks.json");
    assert_eq!(commands_in(&cursor["hooks"]["stop"]), ["lint", "planlog hook --host cursor"]);
    assert_eq!(parsed(&repo, ".vscode/mcp.json")["servers"]["planlog"]["command"], "planlog");
    assert!(read(&repo, ".agents/skills/planlog/SKILL.md").starts_with("---\nname: planlog\n"));

    repo.ok("setup copilot --remove");
    assert_eq!(parsed(&repo, ".github/hooks/planlog.json")["version"], 1);
    repo.ok("setup vscode --remove");
    assert!(!repo.root.join(".github").exists());
}

#[test]
fn codexs_server_gets_planlogs_variables_beside_the_users() {
    let repo = Repo::new();
    put(&repo, CODEX, "[mcp_servers.planlog]\nenv_vars = ['OURS']\n");
    repo.ok("setup codex");
    has(&read(&repo, CODEX), &["['OURS', ", "\"PLANLOG_PLAN\"", "\"VAULT_PATH\""]);
}
