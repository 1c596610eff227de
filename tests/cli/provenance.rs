//! `why` for a line, a file and a commit, and the records that belong to units.

use serde_json::json;

use crate::evidence::{add, code, executing, origins, owners};
use crate::harness::{Repo, has, is_sound};

/// W1 has added four lines to the three of `src/words.rs`, and W2 has made `src/index.rs`.
fn built() -> Repo {
    let repo = executing();
    repo.ok("decide Language --chosen Rust --reason 'The team knows it'");
    repo.ok("unit claim W1");
    repo.ok("decide Case --chosen Lower --reason 'People do not type capitals' --rejected Exact");
    repo.ok("finding add 'Accents are lost' --severity low");
    add(&repo, "src/words.rs", &code("words", 4));
    repo.ok("unit done W1 --note 'Splits on spaces'");
    repo.commit();
    repo.ok("unit claim W2");
    repo.ok("decide Structure --chosen Trie --reason 'Prefixes are free'");
    repo.put("src/index.rs", code("index", 4));
    repo.ok("unit done W2");
    repo.commit();
    repo
}

#[test]
fn a_line_is_told_as_a_story_with_the_records_of_its_unit_and_of_the_plan() {
    let repo = built();
    let answer = repo.at("src").ok("why words.rs:5");
    let origin = &answer["origins"][0];
    let fields = ["plan", "unit", "decisions", "findings"].map(|key| origin[key].clone());
    assert_eq!(json!(fields), json!(["search", "W1", ["D2", "D1"], ["F1"]]));
    let chain = answer["chain"].as_array().unwrap();
    assert!(chain.iter().any(|link| link["what"] == "Finished W1: Splits on spaces"));
    let story = [
        "Plan search (active): Find notes",
        "Unit W1: Tokeniser",
        "In the spec under: Work Units",
        "Decided D2, Case: Lower",
        "Rejected: Exact",
        "Finding F1, low, open: Accents are lost",
    ];
    let text = repo.text("why src/words.rs:5:9");
    has(&text, &story);
    assert!(!text.contains("Trie"), "{text}");
}

#[test]
fn lines_are_found_in_a_fresh_clone_after_a_squash_a_rename_and_edits_nearby() {
    for renames_before_squash in [false, true] {
        let repo = built();
        let rename = || {
            repo.git("mv src/index.rs src/trie.rs");
            repo.git("mv src/words.rs src/tokens.rs");
            repo.commit();
        };
        if renames_before_squash {
            rename();
        }
        let first = repo.git("rev-list --max-parents=0 HEAD");
        repo.git(&format!("reset -q --soft {}", first.trim()));
        repo.commit();
        assert_eq!(origins(&repo, "HEAD"), "W1,W2");
        if !renames_before_squash {
            rename();
        }
        let lines: Vec<_> = code("words", 4).lines().map(|line| format!("{line}\n")).collect();
        let edited = [&code("old", 3), &lines[0], "let new = 0;\n", &lines[1], "\n", &lines[2]];
        repo.put("src/tokens.rs", edited.concat() + &lines[3].replace("compute", "guess"));
        repo.commit();
        let clone = repo.clone_as("fresh");
        assert_eq!(owners(&clone, "src/tokens.rs"), "- - - W1 - W1 W1 W1 -");
        assert_eq!(owners(&clone, "src/trie.rs"), "W2 W2 W2 W2");
        assert_eq!([origins(&clone, "src/trie.rs"), origins(&clone, "HEAD")], ["W2", "-"]);
        assert_eq!(origins(&clone, "src/index.rs"), "W2");
    }
}

#[test]
fn a_line_that_only_looks_the_same_is_not_attributed() {
    let repo = executing();
    let function = |name: &str| format!("fn {name}() {{\n    return Ok(());\n}}\n");
    repo.put("src/words.rs", function("older"));
    repo.commit();
    repo.ok("unit claim W1");
    add(&repo, "src/words.rs", &function("planned"));
    repo.ok("unit done W1");
    add(&repo, "src/words.rs", &function("newer"));
    repo.put("src/copy.rs", function("planned"));
    assert_eq!(owners(&repo, "src/words.rs"), "- - - W1 W1 W1 - - -");
    assert_eq!(owners(&repo, "src/copy.rs"), "- - -");
    repo.put("src/words.rs", function("older") + &function("newer"));
    assert_eq!(owners(&repo, "src/words.rs"), "- - - - - -");
}

#[test]
fn every_plan_is_searched_and_a_fork_or_undone_work_does_not_count() {
    let repo = built();
    repo.ok("fork second");
    repo.ok("new other");
    assert_eq!(repo.ok("why src/index.rs:1")["origins"][0]["plan"], "search");
    repo.ok("undo -p search");
    assert_eq!(repo.ok("why src/index.rs:1")["origins"][0]["plan"], "second");
    repo.ok("undo -p second");
    assert_eq!(origins(&repo, "src/index.rs:1"), "-");

    repo.commit();
    repo.git("rm -qr .claude/plans/search .claude/plans/second");
    repo.commit();
    for checkout in [repo.clone_as("fresh"), repo] {
        has(&checkout.text("why src/words.rs:4"), &["(deleted)", "Case: Lower"]);
    }
}

#[test]
fn the_index_follows_a_pull_and_a_switch_of_branch() {
    let upstream = executing();
    let repo = upstream.clone_as("reader");
    assert_eq!(origins(&repo, "src/words.rs"), "-");
    upstream.ok("unit claim W1");
    add(&upstream, "src/words.rs", &code("words", 1));
    upstream.put("src/extra.rs", code("extra", 1));
    upstream.ok("unit done W1");
    upstream.commit();
    repo.git("pull -q");
    assert_eq!(origins(&repo, "src/extra.rs:1"), "W1");
    repo.git("switch -q --detach HEAD~2");
    assert_eq!(origins(&repo, "src/words.rs"), "-");
}

#[test]
fn a_commit_that_only_deletes_is_traced_too_and_an_approver_is_named() {
    let repo = Repo::new();
    repo.put("old.rs", code("old", 3));
    repo.put("kept.rs", code("kept", 3));
    repo.commit();
    repo.ok("new tidy --summary 'Remove dead code' --steps 1 --with approval");
    repo.ok("complete --confidence 0.9");
    repo.ok("answer approve");
    repo.git("rm -q old.rs");
    repo.commit();
    repo.put("kept.rs", code("kept", 2));
    repo.commit();
    repo.ok("complete --confidence 0.9");
    assert_eq!(["HEAD", "HEAD~", "HEAD~2"].map(|it| origins(&repo, it)), ["plan", "plan", "-"]);
    has(&repo.text("why old.rs"), &["Remove dead code", "Approved by human:tester"]);
}

#[test]
fn what_cannot_be_explained_says_why() {
    let repo = built();
    has(&repo.refused("why src/words.rs:99", "not_found"), &["7 lines"]);
    has(&repo.refused("why src/nowhere.rs:1", "not_found"), &["no file"]);
    repo.put("../outside.rs", code("words", 4));
    repo.refused("why ../outside.rs:1", "not_found");
    repo.refused("why src/words.rs:4 --at 3", "usage");
    repo.put("W1", "A file with a unit's name\n");
    assert_eq!(repo.ok("why W1")["subject"], "W1: Tokeniser");
    assert_eq!(origins(&repo, "./W1"), "-");
}

#[test]
fn a_record_belongs_to_the_units_it_names_or_to_the_one_that_its_actor_holds() {
    let repo = executing();
    repo.ok("unit claim W1 --actor agent:one");
    let line = "note 'Tabs split too' --actor agent:one --key once";
    assert_eq!(repo.ok(line)["head"], repo.ok(line)["head"]);
    repo.ok("decide Owner --chosen Nobody --reason 'Not my unit'");
    repo.ok("decide Depth --chosen Three --reason Enough --unit w2,W3 --actor agent:one");
    repo.ok("finding add 'It is slow' --severity low --unit W2");
    repo.refused("note Lost --unit W9", "not_found");
    let decisions = repo.ok("decisions");
    assert_eq!(
        [&decisions[0]["units"], &decisions[1]["units"]],
        [&json!([]), &json!(["W2", "W3"])]
    );
    let [first, second] = ["W1", "W2"].map(|unit| repo.text(&format!("why {unit}")));
    has(&first, &["Tabs split too"]);
    has(&second, &["Depth: Three", "It is slow"]);
    assert!(!first.contains("Depth") && !second.contains("Owner"));
    is_sound(&repo);
}

#[test]
fn a_decision_that_comes_with_an_amendment_is_its_reason() {
    let repo = Repo::reach("challenge");
    repo.append("spec.md", "\n## Limits\nAt most 500 results.\n");
    repo.ok("decide Limit --chosen 500 --reason 'A page holds no more'");
    repo.ok("decide Colour --chosen Blue --reason 'It came later'");
    let rows = repo.ok("blame spec.md");
    let limits = rows.as_array().unwrap().iter().find(|row| row["section"] == "Limits").unwrap();
    assert_eq!(limits["prompted_by"], "D1, Limit: 500. Reason: A page holds no more");
}

#[test]
fn a_deleted_plan_is_told_without_what_was_redacted() {
    let repo = built();
    repo.ok("redact capitals");
    repo.commit();
    let reader = repo.clone_as("reader");
    reader.ok("status");
    repo.ok("redact People");
    repo.commit();
    repo.git("rm -qr .claude");
    repo.commit();
    has(&repo.text("why src/words.rs:4"), &["[redacted] do not type [redacted]"]);
    repo.ok("redact 'not type'");
    for subject in ["src/words.rs:4", "src/words.rs"] {
        let answer = repo.ok(&format!("why {subject}")).to_string();
        has(&answer, &["[redacted] do [redacted] [redacted]"]);
        assert!(!answer.contains("not type"), "{answer}");
    }
    // Here the store has the older redaction, and the commit has the newer one.
    reader.git("pull -q");
    has(&reader.text("why src/words.rs:4"), &["[redacted] do not type [redacted]"]);
}

#[test]
fn a_commit_whose_parent_a_shallow_clone_lacks_asks_for_more_history() {
    let repo = built();
    repo.put("src/stray.rs", code("stray", 2));
    repo.commit();
    repo.git(&format!("clone -q --depth 1 'file://{}' ../shallow", repo.root.display()));
    let shallow = repo.at("../shallow");
    has(&shallow.refused("why HEAD", "not_found"), &["lacks its parent", "--deepen"]);
    assert_eq!(origins(&shallow, "src/words.rs:4"), "W1");
    shallow.git("fetch -q --deepen=2");
    assert_eq!(["HEAD", "HEAD~"].map(|it| origins(&shallow, it)), ["-", "W2"]);
    assert_eq!(origins(&repo, repo.git("rev-list --max-parents=0 HEAD").trim()), "-");
}

#[test]
fn a_file_that_only_begins_like_a_deleted_one_is_no_rename() {
    let repo = executing();
    let imports = "import os\nimport sys\n";
    let script = format!("{imports}print(os.name)\n");
    repo.ok("unit claim W1");
    repo.put("t.py", &script);
    repo.ok("unit done W1");
    repo.commit();
    repo.git("rm -q t.py");
    repo.commit();
    for (text, owner) in [
        (imports.to_owned() + &code("other", 200), "-"),
        (imports.to_owned() + &code("other", 1), "-"),
        (script.clone() + &code("other", 200), "-"),
        (script.clone() + &code("other", 1), "W1"),
        (script, "W1"),
    ] {
        repo.put("other.py", &text);
        assert_eq!(["other.py:1", "other.py"].map(|it| origins(&repo, it)), [owner; 2], "{text}");
    }
}

#[test]
fn each_of_many_files_in_a_commit_is_traced_whether_or_not_it_was_moved() {
    let repo = executing();
    repo.ok("unit claim W1");
    for n in 0..300 {
        let folder = if n % 2 == 0 { "kept" } else { "draft" };
        repo.put(&format!("{folder}/{n}.rs"), code(&format!("file{n}"), 10));
    }
    repo.ok("unit done W1");
    std::fs::rename(repo.root.join("draft"), repo.root.join("moved")).unwrap();
    repo.commit();
    assert_eq!(repo.ok("why HEAD")["origins"][0]["lines"], 3000);
}

#[test]
fn a_lone_line_is_the_units_only_where_it_stood() {
    let repo = executing();
    let put = |lines: &str| repo.put("src/words.rs", lines.replace(' ', "_line()\n") + "_line()\n");
    put("one two three four");
    repo.commit();
    repo.ok("unit claim W1");
    put("one two raise three four last");
    repo.ok("unit done W1");
    for (lines, expected) in [
        ("one two three four last other raise", "- - - - W1 - -"),
        ("other raise more one two three four", "- - - - - - -"),
        ("one two three other raise four", "- - - - - -"),
        ("one two raise three four other last", "- - W1 - - - -"),
        ("one edited raise changed altered last", "- - W1 - - W1"),
        ("one two other more raise extra three four", "- - - - W1 - - -"),
    ] {
        put(lines);
        assert_eq!(owners(&repo, "src/words.rs"), expected, "{lines}");
    }
}
