//! What the hook records unasked, and the code of boxes that are ticked by hand.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::*;
use crate::hooks::hook;

/// Its tasks name their files. A hook calls it `search`.
const NAMED: &str = "\
# Plan: Search

- [ ] Split words in `src/words.rs`
- [ ] Build the index in `src/index.rs`
- [ ] Parse queries in `src/query.rs`
";
const UNNAMED: &str = "\
# Search

- [ ] Split words
- [ ] Build the index
- [ ] Parse queries
- [ ] Run the tests
";

/// A conversation of Claude Code, which sends the events that the real one does.
struct Agent {
    repo: Repo,
    id: &'static str,
}

impl Agent {
    fn after_setup() -> Self {
        let repo = Repo::new();
        repo.ok("setup claude");
        repo.commit();
        Self { repo, id: "mine" }
    }

    /// Another conversation in the same checkout.
    fn other(&self) -> Self {
        Self { repo: self.repo.clone(), id: "other" }
    }

    /// Where the host keeps this conversation's plan.
    fn copy(&self) -> PathBuf {
        self.repo.root.with_file_name(format!("{}.md", self.id))
    }

    fn send(&self, event: &str, mut payload: Value) -> Value {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(self.id);
        let reply = hook(&self.repo, "claude", payload);
        assert!(reply["decision"].is_null(), "{reply}");
        assert!(reply["hookSpecificOutput"]["permissionDecision"].is_null(), "{reply}");
        reply
    }

    fn approve(&self, plan: &str) -> Value {
        fs::write(self.copy(), plan).unwrap();
        let response = json!({ "plan": plan, "isAgent": false, "filePath": self.copy() });
        self.send("PostToolUse", json!({ "tool_name": "ExitPlanMode", "tool_response": response }))
    }

    fn write(&self, path: &PathBuf, text: &str) -> Value {
        let call = json!({ "tool_name": "Write", "tool_input": { "file_path": path } });
        self.send("PreToolUse", call.clone());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self.send("PostToolUse", call)
    }

    fn edit(&self, path: &PathBuf, from: &str, to: &str) -> Value {
        let text = fs::read_to_string(path).unwrap();
        assert!(text.contains(from), "{from} is not in {text}");
        self.write(path, &text.replacen(from, to, 1))
    }

    fn code(&self, name: &str) {
        let reply = self.write(&self.repo.root.join(format!("src/{name}.rs")), &line_for(name));
        assert_eq!(reply, Value::Null);
    }

    fn tick(&self, task: &str) {
        let reply = self.edit(&self.copy(), &format!("[ ] {task}"), &format!("[x] {task}"));
        assert_eq!(reply, Value::Null);
    }

    fn stop(&self) {
        assert_eq!(self.send("Stop", json!({})), Value::Null);
    }
}

fn line_for(name: &str) -> String {
    format!("pub fn make_{name}() {{}}\n")
}

fn with_list(list: &str) -> Repo {
    let repo = Repo::new();
    repo.put("README.md", "Notes\n");
    repo.commit();
    assert_eq!(repo.spawn("planlog", "new search --from -", list).status, 0);
    repo
}

fn code(repo: &Repo, names: &[&str]) {
    for name in names {
        repo.put(&format!("src/{name}.rs"), line_for(name));
    }
}

fn tick(repo: &Repo, tasks: &[&str]) {
    for task in tasks {
        repo.edit("plan.md", &format!("[ ] {task}"), &format!("[x] {task}"));
    }
    repo.ok("save -p search");
}

/// For each file, the first word of the task that `why` names, or else `plan` or `nobody`.
fn owners(repo: &Repo, names: &[&str]) -> String {
    let owner = |name: &&str| {
        let ran = repo.run(&format!("--json why src/{name}.rs:1"));
        let answer: Value = serde_json::from_str(&ran.out).unwrap();
        if ran.status != 0 {
            assert_eq!(answer["error"]["code"], "unplanned", "{answer}");
            return "nobody".to_owned();
        }
        assert_eq!(answer["origins"].as_array().unwrap().len(), 1, "{answer}");
        let task = answer["origins"][0]["task"].as_str().unwrap_or("plan");
        task.split(' ').next().unwrap().to_owned()
    };
    names.iter().map(owner).collect::<Vec<_>>().join(" ")
}

fn plans(repo: &Repo) -> Vec<String> {
    let listed = repo.ok("list --all");
    let names = listed.as_array().unwrap().iter().map(|plan| plan["plan"].as_str().unwrap().into());
    let mut names: Vec<_> = names.collect();
    names.sort();
    names
}

fn events(repo: &Repo) -> usize {
    repo.journal().matches("\"event\":").count()
}

#[test]
fn an_approved_plan_is_kept_with_its_ticks_and_its_code() {
    let agent = Agent::after_setup();
    let reply = agent.approve(NAMED);
    has(reply["systemMessage"].as_str().unwrap(), &["as search, with 3 tasks"]);
    has(reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap(), &["mine.md"]);
    let repo = &agent.repo;
    assert_eq!(repo.read("plan.md"), NAMED);

    agent.code("words");
    agent.tick("Split");
    agent.edit(&repo.path("plan.md"), "[ ] Build", "[x] Build");
    agent.code("index");
    assert_eq!(owners(repo, &["words", "index"]), "Split Build");
    agent.code("query");
    agent.tick("Parse");
    agent.stop();
    assert_eq!(repo.read("plan.md"), NAMED.replace("[ ]", "[x]"));
    assert_eq!(repo.ok("status")["state"], "complete");
    for entry in repo.ok("log").as_array().unwrap() {
        assert_eq!(
            [&entry["event"]["actor"], &entry["event"]["channel"]],
            ["agent:claude", "hook"]
        );
    }
    is_sound(repo);
    repo.commit();
    assert_eq!(owners(&repo.clone_as("fresh"), &["words", "index", "query"]), "Split Build Parse");
}

#[test]
fn nothing_is_kept_where_nobody_has_asked_for_planlog() {
    let agent = Agent { repo: Repo::new(), id: "mine" };
    agent.repo.put(".claude/settings.json", r#"{"hooks": {}}"#);
    let before = tree(&agent.repo.root);
    assert_eq!(agent.approve(NAMED), Value::Null);
    agent.tick("Split");
    agent.stop();
    assert!(tree(&agent.repo.root) == before);

    agent.repo.ok("new earlier");
    agent.approve(NAMED);
    assert_eq!(plans(&agent.repo), ["earlier", "search"]);
}

#[test]
fn one_setting_turns_capture_off() {
    let off = "capture = false\n";
    let ways: [&dyn Fn(&Repo); 2] =
        [&|repo| repo.put("planlog.toml", off), &|repo| repo.personal_settings(off)];
    for turn_off in ways {
        let agent = Agent::after_setup();
        agent.approve(NAMED);
        turn_off(&agent.repo);
        let before = agent.repo.journal();
        agent.tick("Split");
        agent.edit(&agent.repo.path("plan.md"), "[ ] Build", "[x] Build");
        agent.stop();
        assert_eq!(agent.approve("# Export\n- [ ] Write rows\n"), Value::Null);
        assert_eq!((agent.repo.journal(), plans(&agent.repo)), (before, vec!["search".into()]));
    }
}

#[test]
fn a_plan_that_is_approved_again_or_revised_stays_one_plan() {
    let agent = Agent::after_setup();
    let repo = &agent.repo;
    agent.approve(NAMED);
    agent.edit(&repo.path("plan.md"), "[ ] Split", "[x] Split");
    let before = events(repo);
    agent.approve(NAMED);
    agent.other().approve(&NAMED.replace('\n', "\r\n"));
    assert_eq!(events(repo), before);

    let revised = NAMED.replace("Search", "Find notes") + "- [ ] Rank the results\n";
    agent.approve(&revised);
    assert_eq!(repo.read("plan.md"), revised.replace("[ ] Split", "[x] Split"));
    assert_eq!(plans(repo), ["search"]);

    agent.approve("# Export\n- [ ] Write rows\n");
    agent.other().approve("# Export\n- [ ] Offer a download\n");
    assert_eq!(plans(repo), ["export", "export-2", "search"]);
    is_sound(repo);
}

#[test]
fn two_hooks_at_once_keep_one_plan() {
    let agent = Agent::after_setup();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| agent.approve(NAMED));
        }
    });
    assert_eq!(plans(&agent.repo), ["search"]);
}

#[test]
fn a_conversation_in_a_blueprint_plan_keeps_its_plan_and_its_guard() {
    let agent = Agent { repo: with_list(NAMED), id: "mine" };
    agent.repo.with("CLAUDE_CODE_SESSION_ID", "mine").ok("new login");
    has(&agent.approve("# Export\n- [ ] Write rows\n").to_string(), &["planning has not"]);
    assert_eq!(plans(&agent.repo), ["login", "search"]);

    agent.edit(&agent.repo.path("plan.md"), "[ ] Split", "[x] Split");
    has(&agent.repo.journal(), &["unit_done"]);
    let edit = json!({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"file_path": "a.rs"}});
    has(&hook(&agent.repo, "claude", edit).to_string(), &["The plan login"]);
}

#[test]
fn credentials_reach_no_file_of_the_repository() {
    let agent = Agent::after_setup();
    let repo = &agent.repo;
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let plan = format!(
        "# Search {token}\n\nUse postgres://app:hunter22@db/notes.\n\n\
         - [ ] Set API_KEY=hunter33 in {}/src/words.rs\n",
        repo.root.display()
    );
    has(&agent.approve(&plan).to_string(), &["credential was left out"]);
    agent.edit(&agent.copy(), "- [ ] Set", &format!("- [ ] Revoke {token}\n- [x] Set"));
    has(
        &repo.read("plan.md"),
        &["- [ ] Revoke [masked]\n- [x] Set API_KEY=[masked] in src/words.rs"],
    );
    for (path, bytes) in tree(&repo.root) {
        let text = format!("{} {}", path.display(), String::from_utf8_lossy(&bytes));
        assert!(!text.contains("hunter") && !text.to_lowercase().contains("a1b2a1b2"), "{path:?}");
    }

    let told = agent.edit(&repo.path("plan.md"), "[masked]", &token).to_string();
    assert!(told.contains("a GitHub token") && !told.contains(&token), "{told}");
    assert!(!repo.journal().contains(&token));
}

#[test]
fn a_plan_in_a_file_that_git_ignores_is_not_shared() {
    let agent = Agent::after_setup();
    agent.repo.put(".gitignore", "private/\n");
    agent.repo.put("private/plan.md", NAMED);
    let response = json!({ "plan": NAMED, "filePath": agent.repo.root.join("private/plan.md") });
    let reply = agent
        .send("PostToolUse", json!({ "tool_name": "ExitPlanMode", "tool_response": response }));
    has(&reply.to_string(), &["git ignores private/plan.md"]);
    assert!(plans(&agent.repo).is_empty());
}

#[test]
fn the_hosts_copy_and_the_list_may_both_be_edited() {
    let agent = Agent::after_setup();
    let (repo, list) = (&agent.repo, agent.repo.path("plan.md"));
    agent.approve(NAMED);
    agent.tick("Split");
    agent.edit(&agent.copy(), "[x] Split", "[ ] Split");
    agent.edit(&agent.copy(), "Parse queries", "Parse all queries");
    assert_eq!(repo.read("plan.md"), NAMED.replace("Parse", "Parse all"));

    agent.edit(&list, "- [ ] Build", "- [ ] Ask support\n- [x] Build");
    agent.tick("Parse");
    let told = agent.edit(&agent.copy(), "[ ] Split words", "[x] Split long words");
    has(&told.to_string(), &["only the ticks"]);
    has(&repo.read("plan.md"), &["[x] Split words", "[ ] Ask", "[x] Build", "[x] Parse all"]);
    is_sound(repo);
}

#[test]
fn a_draft_or_another_plan_in_the_hosts_copy_changes_nothing() {
    let drafts = [
        ("plan", NAMED.to_owned() + "- [ ] Rank\n"),
        ("default", "# Export\n- [ ] Write rows\n".into()),
    ];
    for (mode, draft) in drafts {
        let agent = Agent::after_setup();
        agent.approve(NAMED);
        fs::write(agent.copy(), draft).unwrap();
        let input = json!({ "file_path": agent.copy() });
        let call = json!({ "tool_name": "Write", "tool_input": input, "permission_mode": mode });
        agent.send("PostToolUse", call);
        agent.tick("");
        assert_eq!(agent.repo.read("plan.md"), NAMED);
    }
}

#[test]
fn a_tick_is_recorded_through_any_host_and_any_tool() {
    let repo = with_list(UNNAMED);
    let list = ".claude/plans/search/plan.md";
    let ticks = |repo: &Repo| repo.journal().matches("unit_done").count();
    let patch = json!({ "command": format!("*** Begin Patch\n*** Update File: {list}\n") });
    let script = json!({ "command": format!("make && sed -i 's/ /x/' \"{list}\"") });
    let calls = [
        ("codex", "PostToolUse", "apply_patch", patch, "Split"),
        ("gemini", "AfterTool", "replace", json!({ "file_path": list }), "Build"),
        ("claude", "PostToolUse", "Bash", script, "Parse"),
    ];
    for (done, (host, event, tool, input, task)) in calls.into_iter().enumerate() {
        repo.edit("plan.md", &format!("[ ] {task}"), &format!("[x] {task}"));
        hook(
            &repo,
            host,
            json!({"hook_event_name": event, "tool_name": tool, "tool_input": input}),
        );
        assert_eq!(ticks(&repo), done + 1);
        has(&repo.journal(), &[&format!("agent:{host}")]);
    }
    repo.edit("plan.md", "[ ] Run", "[x] Run");
    let input = json!({ "command": format!("git stash push {list}") });
    let agent = Agent { repo, id: "mine" };
    agent.send("PostToolUse", json!({ "tool_name": "Bash", "tool_input": input }));
    assert_eq!(ticks(&agent.repo), 3);
    agent.stop();
    assert_eq!(ticks(&agent.repo), 4);
}

#[test]
fn an_unrelated_edit_needs_neither_git_nor_the_lock_and_a_failure_blocks_nothing() {
    let agent = Agent::after_setup();
    agent.approve(NAMED);
    let lock = fs::File::open(agent.repo.root.join(".git/planlog/lock")).unwrap();
    lock.lock().unwrap();
    let without_git = Agent { repo: agent.repo.with("PATH", ""), ..agent };
    without_git.code("words");
    assert_eq!(without_git.write(&without_git.repo.root.join("NOTES.md"), "Notes"), Value::Null);

    let told = without_git.edit(&without_git.copy(), "[ ] Split", "[x] Split");
    has(&told.to_string(), &["could not record"]);
    lock.unlock().unwrap();
    let agent = Agent { repo: without_git.repo.with("PATH", env!("PATH")), id: "mine" };
    agent.tick("Build");
    has(&agent.repo.read("plan.md"), &["[x] Split", "[x] Build"]);
}

#[test]
fn the_turn_of_an_approval_is_the_plans_and_the_next_is_not() {
    let agent = Agent::after_setup();
    has(&agent.approve("# Search\n\nSplit the words of each note.\n").to_string(), &["complete"]);
    agent.code("words");
    agent.stop();
    agent.code("unrelated");
    agent.stop();
    assert_eq!(owners(&agent.repo, &["words", "unrelated"]), "plan nobody");

    agent.approve("# Export\n\n- [ ] Write rows\n- [ ] Offer a download\n");
    agent.code("rows");
    agent.stop();
    assert_eq!(owners(&agent.repo, &["rows"]), "plan");
    agent.tick("Write");
    assert_eq!(owners(&agent.repo, &["rows", "unrelated"]), "Write nobody");
    agent.repo.ok("complete -p search");
    is_sound(&agent.repo);
}

#[test]
fn what_another_conversation_edits_is_not_a_ticks() {
    let agent = Agent::after_setup();
    agent.approve(UNNAMED);
    agent.code("words");
    agent.other().code("unrelated");
    agent.tick("Split");
    assert_eq!(owners(&agent.repo, &["words", "unrelated"]), "Split nobody");
}

#[test]
fn code_is_awaited_only_until_the_turn_ends() {
    let agent = Agent { repo: with_list(NAMED), id: "mine" };
    agent.edit(&agent.repo.path("plan.md"), "[ ] Split", "[x] Split");
    agent.stop();
    agent.code("words");
    agent.stop();
    assert_eq!(owners(&agent.repo, &["words"]), "nobody");
}

#[test]
fn a_tick_has_the_code_before_it_whether_committed_or_not() {
    let repo = Repo::new();
    code(&repo, &["earlier"]);
    assert_eq!(repo.spawn("planlog", "new search --from -", UNNAMED).status, 0);
    code(&repo, &["words"]);
    tick(&repo, &["Split"]);
    code(&repo, &["index"]);
    repo.edit("plan.md", "[ ] Build", "[x] Build");
    repo.commit();
    repo.ok("note Halfway");
    repo.commit();
    code(&repo, &["query"]);
    repo.git("add src");
    repo.git("commit -qm query");
    let third = repo.ok("graph")["units"][2]["id"].as_str().unwrap().to_owned();
    repo.ok(&format!("unit done {third}"));
    tick(&repo, &["Run"]);
    code(&repo, &["later"]);
    repo.ok("save");
    let files = ["earlier", "words", "index", "query", "later"];
    assert_eq!(owners(&repo, &files), "nobody Split Build Parse nobody");
    is_sound(&repo);
}

#[test]
fn tasks_that_share_a_file_have_their_own_lines() {
    let repo = with_list("- [ ] Split words in `lib.rs`\n- [ ] Build the index in `lib.rs`\n");
    repo.put("src/lib.rs", line_for("words"));
    tick(&repo, &["Split"]);
    repo.put("src/lib.rs", line_for("index") + &line_for("words"));
    tick(&repo, &["Build"]);
    assert_eq!(owners(&repo, &["lib"]), "Build");
    has(&repo.text("why src/lib.rs:2"), &["Split words"]);
}

#[test]
fn ticks_at_once_share_by_the_files_that_they_name() {
    for at_once in [true, false] {
        let repo = with_list(NAMED);
        code(&repo, &["words", "index", "helper"]);
        if at_once {
            tick(&repo, &["Split", "Build"]);
        } else {
            tick(&repo, &["Split"]);
            tick(&repo, &["Build"]);
        }
        assert_eq!(owners(&repo, &["words", "index", "helper"]), "Split Build plan");
        assert_eq!(repo.ok("why src/index.rs")["origins"].as_array().unwrap().len(), 1);
        is_sound(&repo);
    }
}

#[test]
fn code_that_may_be_either_tasks_is_the_plans() {
    let repo = with_list(UNNAMED);
    code(&repo, &["words", "index"]);
    tick(&repo, &["Split"]);
    tick(&repo, &["Build"]);
    assert_eq!(owners(&repo, &["words", "index"]), "plan plan");
    assert_eq!(repo.ok("why src/index.rs")["origins"].as_array().unwrap().len(), 1);
    let report = repo.text("report --format markdown");
    assert_eq!(report.matches("src/index.rs").count(), 1, "{report}");

    let repo = with_list(UNNAMED);
    code(&repo, &["words", "index"]);
    tick(&repo, &["Split", "Build"]);
    code(&repo, &["query"]);
    tick(&repo, &["Parse"]);
    assert_eq!(owners(&repo, &["words", "index", "query"]), "plan plan Parse");
}

#[test]
fn a_parents_tick_takes_nothing_from_its_last_task() {
    let repo = with_list("- [ ] 1. Search\n  - [ ] 1.1 Split words\n- [ ] 2. Export\n");
    code(&repo, &["words"]);
    tick(&repo, &["1.1"]);
    tick(&repo, &["1. "]);
    assert_eq!(owners(&repo, &["words"]), "Split");
}

#[test]
fn code_may_come_after_its_tick() {
    for (list, expected) in [(NAMED, "Split Build Parse"), (UNNAMED, "plan plan Parse")] {
        let repo = with_list(list);
        for (task, file) in [("Split", "words"), ("Build", "index"), ("Parse", "query")] {
            tick(&repo, &[task]);
            code(&repo, &[file]);
        }
        repo.ok("save");
        let before = events(&repo);
        repo.ok("save");
        assert_eq!(events(&repo), before);
        assert_eq!(owners(&repo, &["words", "index", "query"]), expected);
        is_sound(&repo);
    }
}

#[test]
fn a_claimed_task_that_is_ticked_has_what_changed_under_its_claim() {
    let repo = with_list(UNNAMED);
    repo.ok("unit claim");
    code(&repo, &["words"]);
    tick(&repo, &["Split"]);
    code(&repo, &["index"]);
    tick(&repo, &["Build"]);
    assert_eq!(owners(&repo, &["words", "index"]), "Split Build");
}

#[test]
fn a_tick_and_code_that_were_pulled_take_and_give_nothing() {
    let repo = with_list(UNNAMED);
    repo.commit();
    let theirs = repo.clone_as("theirs");
    code(&theirs, &["words"]);
    theirs.edit("plan.md", "[ ] Split", "[x] Split");
    repo.fetch(&theirs);
    code(&repo, &["index"]);
    repo.git("merge -q theirs");
    repo.ok("save");
    assert_eq!(owners(&repo, &["words", "index"]), "nobody nobody");
    tick(&repo, &["Build"]);
    assert_eq!(owners(&repo, &["words", "index"]), "nobody Build");
}

#[test]
fn a_fresh_clone_finds_the_code_of_its_own_ticks() {
    let repo = with_list(UNNAMED);
    code(&repo, &["words"]);
    tick(&repo, &["Split"]);
    repo.commit();
    let clone = repo.clone_as("fresh");
    code(&clone, &["index"]);
    clone.commit();
    tick(&clone, &["Build"]);
    assert_eq!(owners(&clone, &["words", "index"]), "Split Build");
}

#[test]
fn old_commits_and_other_plans_code_are_not_a_ticks() {
    let repo = with_list(UNNAMED);
    code(&repo, &["old"]);
    repo.with("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z").commit();
    assert_eq!(repo.spawn("planlog", "new export --from -", "- [ ] Write rows\n").status, 0);
    code(&repo, &["rows"]);
    repo.put(".claude/plans/export/plan.md", "- [x] Write rows\n");
    repo.ok("save -p export");
    code(&repo, &["words"]);
    tick(&repo, &["Split"]);
    assert_eq!(owners(&repo, &["old", "rows", "words"]), "nobody Write Split");
}

#[test]
fn with_no_plan_next_offers_a_checklist_first() {
    let said = Repo::new().fails("next", "not_found");
    let [checklist, blueprint] = ["--from", "--risk"].map(|flag| said.find(flag).unwrap());
    assert!(checklist < blueprint, "{said}");
}

/// An agent in a repository that follows [`NAMED`] as a spec-kit feature, and that feature's list.
fn following() -> (Agent, PathBuf) {
    let agent = Agent::after_setup();
    agent.repo.put("specs/001-find/tasks.md", NAMED);
    agent.repo.put("specs/001-find/spec.md", "# Find\n\nIt must be quick.\n");
    agent.repo.ok("import");
    agent.repo.commit();
    let list = agent.repo.root.join("specs/001-find/tasks.md");
    (agent, list)
}

fn tick_by_hand(list: &PathBuf, task: &str) {
    let text = fs::read_to_string(list).unwrap();
    fs::write(list, text.replace(&format!("[ ] {task}"), &format!("[x] {task}"))).unwrap();
}

#[test]
fn the_hook_records_no_password_from_a_followed_folder() {
    let (agent, list) = following();
    for file in [list.clone(), list.with_file_name("spec.md")] {
        let text = fs::read_to_string(&file).unwrap();
        let told = agent.write(&file, &format!("{text}- [ ] Set DB_PASSWORD=hunter22\n"));
        has(&told.to_string(), &["looks like a password"]);
        assert!(!told.to_string().contains("hunter"), "{told}");
        agent.write(&file, &text);
    }
    for (path, bytes) in tree(&agent.repo.root) {
        assert!(!String::from_utf8_lossy(&bytes).contains("hunter"), "{path:?}");
    }
}

#[test]
fn the_hook_records_an_edit_to_a_followed_spec() {
    let (agent, list) = following();
    agent.edit(&list, "[ ] Split", "[x] Split");
    agent.edit(&list.with_file_name("spec.md"), "must", "may");
    has(&agent.repo.ok("audit").to_string(), &["spec_changed"]);
}

#[test]
fn an_import_records_the_code_of_new_ticks() {
    let (Agent { repo, .. }, list) = following();
    code(&repo, &["words"]);
    tick_by_hand(&list, "Split");
    repo.ok("import");
    assert_eq!(owners(&repo, &["words"]), "Split");
}

#[test]
fn what_git_puts_away_is_neither_deleted_nor_unticked() {
    let (agent, list) = following();
    let repo = &agent.repo;
    agent.code("words");
    agent.edit(&list, "[ ] Split", "[x] Split");
    repo.git("stash");
    agent.stop();
    repo.git("stash pop");
    assert!(!repo.ok("audit").to_string().contains("task_unticked"));

    repo.git("checkout -b first");
    repo.commit();
    repo.git("checkout -");
    agent.code("index");
    agent.edit(&list, "[ ] Build", "[x] Build");
    let log = repo.ok("log").to_string();
    assert!(log.contains("src/index.rs") && !log.contains("\"delete\""), "{log}");
}

#[test]
fn a_shell_command_records_the_list_only_if_it_may_have_edited_it() {
    let (agent, list) = following();
    tick_by_hand(&list, "Split");
    let is_recorded_after = |command: &str| {
        let input = json!({ "command": command });
        agent.send("PostToolUse", json!({ "tool_name": "Bash", "tool_input": input }));
        agent.repo.ok("log").to_string().contains("unit_done")
    };
    assert!(!is_recorded_after("cat specs/001-find/tasks.md | head"));
    assert!(is_recorded_after("cd specs/001-find && sed -i 's/ /x/' tasks.md"));
}

#[test]
fn an_edit_to_another_list_leaves_the_turn_to_the_approved_plan() {
    let (agent, list) = following();
    agent.approve("# Mend the cache\n\n1. Find the cause\n2. Mend it\n");
    agent.code("cache");
    agent.edit(&list, "- [ ] Parse", "- [ ] Rank\n- [ ] Parse");
    agent.stop();
    assert_eq!(owners(&agent.repo, &["cache"]), "plan");
}
