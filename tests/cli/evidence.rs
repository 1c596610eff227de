//! What `unit done` and the end of execution record of the code, as `why` then finds it.

use serde_json::{Value, json};

use crate::harness::{Repo, has, is_sound};

/// Lines that are each found nowhere else, and that all have `word` in them.
pub fn code(word: &str, lines: usize) -> String {
    (1..=lines).map(|n| format!("let {word}_{n} = compute({n});\n")).collect()
}

/// The plan `search` at execution, committed, in a repository whose `src/words.rs` has three lines.
pub fn executing() -> Repo {
    let repo = Repo::new();
    repo.put("src/words.rs", code("old", 3));
    repo.commit();
    repo.ok("new search --summary 'Find notes' --steps 5");
    repo.write("spec.md", crate::harness::SPEC);
    repo.advance("execute");
    repo.commit();
    repo
}

pub fn add(repo: &Repo, file: &str, text: &str) {
    let before = std::fs::read_to_string(repo.root.join(file)).unwrap_or_default();
    repo.put(file, before + text);
}

/// Whose each line of a file is: a unit's id, `plan` for work outside any unit, or `-` for nobody's.
pub fn owners(repo: &Repo, file: &str) -> String {
    let lines = std::fs::read_to_string(repo.root.join(file)).unwrap().lines().count();
    let owners: Vec<_> = (1..=lines).map(|line| origins(repo, &format!("{file}:{line}"))).collect();
    owners.join(" ")
}

/// The units that `why` gives for `subject`, as [`owners`] names them.
pub fn origins(repo: &Repo, subject: &str) -> String {
    let ran = repo.run(&format!("why '{subject}' --json"));
    let answer: Value = serde_json::from_str(&ran.out).unwrap();
    let Some(origins) = answer["origins"].as_array() else {
        assert_eq!((ran.status, &answer["error"]["code"]), (1, &json!("unplanned")), "{answer}");
        return "-".into();
    };
    let units: Vec<_> = origins.iter().map(|one| one["unit"].as_str().unwrap_or("plan")).collect();
    units.join(",")
}

#[test]
fn it_is_the_same_whether_the_work_is_committed_before_done_after_it_or_never() {
    for (before, after) in [(true, false), (false, true), (false, false)] {
        let repo = executing();
        add(&repo, "src/words.rs", &code("stray", 1));
        repo.ok("unit claim W1");
        add(&repo, "src/words.rs", &code("own", 2));
        if before {
            repo.commit();
        }
        assert_eq!(repo.ok("unit done W1")["files"], json!(["src/words.rs"]));
        if after {
            repo.commit();
        }
        assert_eq!(owners(&repo, "src/words.rs"), "- - - - W1 W1");
        assert!(!repo.journal().contains("compute"));
    }
}

#[test]
fn what_arrives_from_a_teammate_is_not_the_units_even_in_its_own_file() {
    let ways =
        ["pull -q --no-rebase --no-edit", "pull -q --rebase", "pull -q --rebase --autostash"];
    for way in ways {
        let upstream = executing();
        let repo = upstream.clone_as("worker");
        repo.ok("unit claim W1");
        add(&repo, "src/words.rs", &code("own", 1));
        if !way.contains("autostash") {
            repo.commit();
        }
        upstream.put("src/words.rs", code("theirs", 2) + &code("old", 3));
        upstream.put("src/theirs.rs", code("theirs", 2));
        upstream.commit();
        repo.git(way);
        add(&repo, "src/words.rs", &code("later", 1));
        let done = repo.ok("unit done W1");
        assert_eq!((&done["files"], &done["outside"]), (&json!(["src/words.rs"]), &json!([])));
        assert_eq!(owners(&repo, "src/words.rs"), "- - - - - W1 W1", "{way}");
    }
}

#[test]
fn a_commit_on_another_branch_is_the_units_only_if_that_is_where_it_was_built() {
    let repo = executing();
    repo.git("switch -qc feature");
    repo.ok("unit claim W1");
    add(&repo, "src/words.rs", &code("own", 1));
    repo.commit();
    repo.git("switch -q main");
    repo.put("src/words.rs", code("theirs", 1) + &code("old", 3));
    repo.commit();
    repo.git("switch -q feature");
    repo.git("rebase -q main");
    repo.ok("unit done W1");
    assert_eq!(owners(&repo, "src/words.rs"), "- - - - W1");

    repo.ok("unit claim W2");
    repo.commit();
    repo.git("switch -qc side");
    repo.put("src/index.rs", code("index", 2));
    repo.put("src/helper.rs", code("helper", 1));
    repo.commit();
    repo.git("switch -q feature");
    repo.git("merge -q side");
    repo.ok("unit done W2");
    assert_eq!([owners(&repo, "src/index.rs"), owners(&repo, "src/helper.rs")], ["W2 W2", "W2"]);
}

#[test]
fn units_in_one_checkout_get_their_own_files_and_nobody_gets_a_disputed_one() {
    let repo = executing();
    repo.ok("unit claim W1");
    add(&repo, "src/words.rs", &code("words", 1));
    repo.ok("unit done W1");
    let [two, three] = ["agent:two", "agent:three"].map(|name| repo.with("PLANLOG_ACTOR", name));
    two.ok("unit claim W2");
    three.ok("unit claim W3");
    repo.put("src/index.rs", code("index", 1));
    repo.put("src/query.rs", code("query", 1));
    repo.put("src/shared.rs", code("either", 1));
    assert_eq!(two.ok("unit done W2")["files"], json!(["src/index.rs", "src/shared.rs"]));
    add(&repo, "src/index.rs", &code("by_three", 1));
    assert_eq!(three.ok("unit done W3")["files"], json!(["src/index.rs", "src/query.rs"]));
    let all = ["index", "query", "shared"].map(|name| owners(&repo, &format!("src/{name}.rs")));
    assert_eq!(all, ["W2 W3", "W3", "-"]);
}

#[test]
fn a_second_claim_keeps_what_was_written_under_the_first() {
    let second_claims = [
        vec!["unit claim W1 --take-over --reason Gone --actor agent:next"],
        vec!["unit fail W1 --reason Stuck", "unit claim W1 --actor agent:next"],
    ];
    for commands in second_claims {
        let repo = executing();
        repo.ok("unit claim W1");
        add(&repo, "src/words.rs", &code("first", 1));
        for command in commands {
            repo.ok(command);
        }
        add(&repo, "src/words.rs", &code("second", 1));
        repo.ok("unit done W1 --actor agent:next");
        assert_eq!(owners(&repo, "src/words.rs"), "- - - W1 W1");
    }
}

#[test]
fn a_claim_from_another_clone_goes_by_the_commits_of_the_user_here() {
    let repo = executing();
    repo.ok("unit claim W1");
    repo.commit();
    let clone = repo.clone_as("laptop");
    add(&clone, "src/words.rs", &code("theirs", 1));
    clone.git("commit -qam theirs --author 'Other <other@example.invalid>'");
    add(&clone, "src/words.rs", &code("own", 1));
    clone.commit();
    clone.ok("unit done W1");
    assert_eq!(owners(&clone, "src/words.rs"), "- - - - W1");
}

#[test]
fn work_outside_any_unit_is_the_plans_and_a_rename_changes_no_owner() {
    let repo = executing();
    add(&repo, "src/words.rs", &code("before", 1));
    for (unit, file) in [("W1", "words"), ("W2", "index"), ("W3", "query"), ("W4", "main")] {
        repo.ok(&format!("unit claim {unit}"));
        add(&repo, &format!("src/{file}.rs"), &code(file, 2));
        if unit == "W4" {
            repo.git("mv src/words.rs src/tokens.rs");
        }
        repo.ok(&format!("unit done {unit}"));
    }
    add(&repo, "src/main.rs", &code("after", 1));
    std::fs::rename(repo.root.join("src/query.rs"), repo.root.join("src/ask.rs")).unwrap();
    let ended = repo.ok("complete --confidence 0.9");
    let files = ["src/ask.rs", "src/main.rs", "src/query.rs", "src/tokens.rs", "src/words.rs"];
    assert_eq!(ended["files"], json!(files));
    let all = ["tokens", "ask", "main"].map(|name| owners(&repo, &format!("src/{name}.rs")));
    assert_eq!(all, ["- - - plan W1 W1", "W3 W3", "W4 W4 plan"]);
    is_sound(&repo);
}

#[test]
fn the_light_path_records_its_change_and_no_file_that_git_ignores() {
    let repo = Repo::new();
    repo.put(".gitignore", "*.env\n");
    repo.put("greeting.txt", "Good morning\nGood evning\n");
    repo.commit();
    repo.ok("new typo --summary 'Mend the greeting' --steps 1");
    repo.ok("complete --confidence 0.9");
    repo.put("greeting.txt", "\u{feff}Good morning\r\nGood evening\r\n");
    repo.put("local.env", "A setting\n");
    repo.put("logo.png", [0, 1, 2]);
    assert_eq!(repo.ok("complete --confidence 0.9")["files"], json!(["greeting.txt", "logo.png"]));
    assert_eq!(owners(&repo, "greeting.txt"), "- plan");
    assert_eq!([origins(&repo, "logo.png"), origins(&repo, "local.env")], ["plan", "-"]);
}

#[test]
fn a_unit_that_changed_nothing_or_never_made_its_file_is_marked() {
    let repo = executing();
    repo.ok("unit claim W1");
    has(&repo.text("unit done W1"), &["No file was changed"]);
    repo.ok("unit claim W2");
    repo.put("notes.txt", "Something else\n");
    has(&repo.text("unit done W2"), &["Never made: src/index.rs"]);
    has(&repo.text("audit"), &["W1 was finished, and changed no file", "without src/index.rs"]);
}

#[test]
#[cfg(unix)]
fn a_failed_check_stands_until_one_passes_or_a_reason_is_given() {
    let repo = Repo::new();
    repo.ok("new search --steps 5");
    let row = |id: &str| format!("| {id} | Part | `{id}.rs` | None | `test -f {id}.rs` |\n");
    let head =
        "## Work Units\n| ID | Description | Files | Dependencies | Verification |\n|-|-|-|-|-|\n";
    repo.write("spec.md", format!("{head}{}{}", row("W1"), row("W2")));
    repo.advance("execute");
    for unit in ["W1", "W2"] {
        repo.ok(&format!("unit claim {unit}"));
        repo.refused(&format!("unit done {unit} --reason Fine"), "usage");
        repo.fails(&format!("unit done {unit} --check"), "check_failed");
        repo.ok(&format!("unit release {unit}"));
        repo.ok(&format!("unit claim {unit}"));
        has(&repo.refused(&format!("unit done {unit}"), "check_failed"), &["--check", "--reason"]);
    }
    repo.put("W1.rs", "");
    repo.ok("unit done W1 --check");
    repo.ok("unit done W2 --reason 'The file is not needed'");
    has(&repo.text("audit"), &["W2 was finished in spite of it: The file is not needed"]);
    is_sound(&repo);
}

#[test]
fn a_change_of_any_size_can_be_finished() {
    let repo = executing();
    repo.ok("unit claim W1");
    add(&repo, "src/words.rs", &code("own", 1));
    for n in 0..2_100 {
        repo.put(&format!("vendor/{n}.rs"), code(&format!("v{n}"), 40));
    }
    assert_eq!(repo.ok("unit done W1")["unlisted"], 1_901);
    assert_eq!(origins(&repo, "src/words.rs:4"), "W1");
}

/// Leaves a teammate's commit on the branch `mate`, and the checkout as it was.
fn with_teammates_branch() -> Repo {
    let repo = executing();
    repo.git("switch -qc mate");
    repo.put("src/words.rs", code("theirs", 2) + &code("old", 3));
    repo.put("src/theirs.rs", code("theirs", 2));
    repo.git("add src");
    repo.git("commit -qm theirs --author 'Other <other@example.invalid>'");
    repo.git("switch -q main");
    repo
}

#[test]
fn a_teammates_lines_are_not_the_units_when_they_arrive_without_their_commit() {
    let ways = ["merge --squash mate", "merge --no-ff --no-commit mate", "cherry-pick -n mate"];
    for (way, commits) in ways.into_iter().flat_map(|way| [(way, true), (way, false)]) {
        let repo = with_teammates_branch();
        repo.ok("unit claim W1");
        repo.git(way);
        if commits {
            repo.commit();
        }
        add(&repo, "src/words.rs", &code("own", 1));
        assert_eq!(repo.ok("unit done W1")["files"], json!(["src/words.rs"]), "{way}");
        assert_eq!(owners(&repo, "src/words.rs"), "- - - - - W1", "{way}");
    }
}

#[test]
fn what_was_merged_stays_a_teammates_when_git_drops_old_reflog_entries() {
    let repo = with_teammates_branch();
    repo.ok("unit claim W1");
    repo.git("merge -q mate");
    add(&repo, "src/words.rs", &code("own", 1));
    repo.commit();
    repo.git("reflog delete HEAD@{4}");
    repo.ok("unit done W1");
    assert_eq!(owners(&repo, "src/words.rs"), "- - - - - W1");
    assert_eq!(origins(&repo, "src/theirs.rs"), "-");
}

#[test]
fn a_unit_whose_end_was_undone_keeps_its_start() {
    for end in ["unit done W2", "unit release W2"] {
        let repo = executing();
        repo.ok("unit claim W1");
        add(&repo, "src/words.rs", &code("words", 1));
        repo.ok("unit done W1");
        repo.ok("unit claim W2");
        repo.put("src/index.rs", code("index", 1));
        repo.ok(end);
        repo.ok("undo");
        add(&repo, "src/index.rs", &code("more", 1));
        assert_eq!(repo.ok("unit done W2")["files"], json!(["src/index.rs"]));
        assert_eq!(owners(&repo, "src/words.rs"), "- - - W1");
        assert_eq!(owners(&repo, "src/index.rs"), "W2 W2");
    }
}

#[test]
fn a_change_that_no_line_shows_is_still_a_change() {
    let repo = executing();
    repo.ok("unit claim W1");
    add(&repo, "src/words.rs", "\n");
    assert_eq!(repo.ok("unit done W1")["files"], json!(["src/words.rs"]));
    assert_eq!(origins(&repo, "src/words.rs:1"), "-");
}

/// Takes a plan on the light path to execution.
fn begin_light(repo: &Repo, name: &str) {
    repo.ok(&format!("new {name} --summary 'A small change' --steps 1"));
    repo.ok(&format!("complete --confidence 0.9 -p {name}"));
}

fn light() -> Repo {
    let repo = Repo::new();
    repo.put("a.rs", code("old", 1));
    repo.commit();
    begin_light(&repo, "small");
    repo
}

#[test]
fn the_light_path_keeps_its_work_through_an_undo_and_a_regression() {
    let complete = "complete --confidence 0.9 -p small";
    let detours = [[complete, "undo -p small"], ["regress describe --reason Rethink", complete]];
    for detour in detours {
        let repo = light();
        add(&repo, "a.rs", &code("first", 1));
        for command in detour {
            repo.ok(command);
        }
        add(&repo, "a.rs", &code("second", 1));
        repo.ok(complete);
        assert_eq!(owners(&repo, "a.rs"), "- plan plan", "{detour:?}");
    }
}

#[test]
fn what_is_committed_during_a_pause_is_not_the_plans() {
    let repo = light();
    add(&repo, "a.rs", &code("own", 1));
    repo.ok("pause");
    add(&repo, "a.rs", &code("hotfix", 1));
    repo.commit();
    repo.ok("resume");
    add(&repo, "a.rs", &code("later", 1));
    repo.ok("complete --confidence 0.9");
    assert_eq!(owners(&repo, "a.rs"), "- plan - plan");
}

#[test]
fn two_plans_at_work_in_one_checkout_take_no_lines_from_each_other() {
    for is_paused in [false, true] {
        let repo = light();
        if is_paused {
            repo.ok("pause");
        }
        begin_light(&repo, "other");
        add(&repo, "a.rs", &code("either", 1));
        let ended = repo.run("complete --confidence 0.9 -p other");
        assert_eq!(ended.err.contains("also executing small"), !is_paused, "{}", ended.err);
        if is_paused {
            repo.ok("resume -p small");
        }
        repo.ok("complete --confidence 0.9 -p small");
        assert_eq!(owners(&repo, "a.rs"), if is_paused { "- plan" } else { "- -" });
        assert_eq!(repo.ok("why a.rs")["origins"][0]["plan"], "other");
    }
}

#[test]
fn the_light_path_is_recorded_in_another_clone_of_the_one_who_began_it() {
    for is_same_person in [true, false] {
        let repo = light();
        repo.commit();
        if !is_same_person {
            repo.git("commit -q --amend --no-edit --author 'Other <other@example.invalid>'");
        }
        let clone = repo.clone_as("laptop");
        add(&clone, "a.rs", &code("committed", 1));
        clone.commit();
        add(&clone, "a.rs", &code("uncommitted", 1));
        let ended = clone.run("complete --confidence 0.9");
        assert_eq!(ended.err.contains("No code is recorded"), !is_same_person, "{}", ended.err);
        assert_eq!(owners(&clone, "a.rs"), if is_same_person { "- plan plan" } else { "- - -" });
    }
}
