//! A Markdown plan as a checklist: taking it in, ticks, the audit and its history.

use serde_json::{Value, json};

use crate::harness::*;

pub const PLAN: &str = "\
# Search

Find notes by their words.

## Steps
- [x] Read how notes are stored
- [ ] Split text into words in `src/words.rs`
- [ ] Build the index
- [ ] Measure it on a large folder
";

/// A repository in which `text` has been taken in as the plan `search`.
pub fn taken_in(text: &str) -> Repo {
    let repo = Repo::new();
    let ran = repo.spawn("planlog", "new search --from -", text);
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.err);
    repo
}

/// The tasks as the log has them, each with its id, its words and whether it is done.
pub fn recorded_tasks(repo: &Repo) -> Vec<(String, String, bool)> {
    let rows = repo.ok("unit ready --all -p search");
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let task =
        |row: &Value| (text(&row["id"]), text(&row["description"]), row["status"] == "complete");
    rows.as_array().unwrap().iter().map(task).collect()
}

pub fn ids(repo: &Repo) -> Vec<String> {
    recorded_tasks(repo).into_iter().map(|(id, ..)| id).collect()
}

/// An `x` or a space for each task that the log has.
pub fn boxes(repo: &Repo) -> String {
    recorded_tasks(repo).iter().map(|(.., done)| if *done { 'x' } else { ' ' }).collect()
}

pub fn audit_kinds(repo: &Repo) -> Vec<String> {
    let audit = repo.ok("audit");
    let items = audit["items"].as_array().unwrap().iter();
    items.map(|item| item["kind"].as_str().unwrap().into()).collect()
}

fn state(repo: &Repo) -> Value {
    repo.ok("status")["state"].clone()
}

#[test]
fn new_says_what_it_took_and_what_comes_next() {
    let repo = Repo::new();
    repo.put("PLAN.md", format!("{PLAN}- [] Tell the team\n"));
    has(
        &repo.text("new search --from PLAN.md"),
        &[
            "Took in a list of 4 tasks, 1 of them done",
            "line 10 looks like a task, and was not taken: - [] Tell the team",
            "the plan is .claude/plans/search/plan.md",
            &format!("planlog unit claim {}", ids(&repo)[1]),
        ],
    );
    let files = repo.files().into_keys().filter(|path| !path.starts_with(".ledger"));
    let files: Vec<_> = files.map(|path| path.display().to_string()).collect();
    assert_eq!(files, [".gitignore", "HISTORY.md", "plan.md"]);
    for command in ["status", "resume", "next", "list"] {
        let text = repo.text(command);
        assert!(text.contains("1 of 4 tasks done") || text.contains("1/4 done"), "{text}");
        for jargon in ["stage", "confidence", "regression", "revision", "execute"] {
            assert!(!text.to_lowercase().contains(jargon), "{command}: {text}");
        }
    }
    repo.refused("new search --from PLAN.md", "exists");
    repo.put("EMPTY.md", "\n");
    repo.refused("new other --from EMPTY.md", "invalid");
}

#[test]
fn a_tick_changes_one_character_however_the_file_is_saved() {
    let text = format!("\u{feff}{}", PLAN.replace("[x]", "[X]").replace('\n', " \r\n"));
    let repo = taken_in(&text);
    assert_eq!(repo.read("plan.md"), text);
    repo.ok(&format!("unit done {}", ids(&repo)[2]));
    let ticked = text.replace("[ ] Build", "[x] Build");
    assert_eq!(repo.read("plan.md"), ticked);
    repo.ok("undo");
    assert_eq!(repo.read("plan.md"), text);
    repo.ok("redo");
    assert_eq!(repo.read("plan.md"), ticked);
    std::fs::remove_file(repo.path("plan.md")).unwrap();
    repo.ok("rebuild");
    assert_eq!(repo.read("plan.md"), ticked);
    is_sound(&repo);
}

#[test]
fn lone_carriage_returns_are_taken_for_line_ends() {
    assert_eq!(taken_in(&PLAN.replace('\n', "\r")).read("plan.md"), PLAN);
}

#[test]
fn a_tick_by_hand_shows_at_once_and_the_next_write_records_it() {
    let repo = taken_in(PLAN);
    repo.edit("plan.md", "[ ] Build", "[x] Build");
    let journal = repo.journal();
    assert_eq!(repo.ok("status")["tasks"]["done"], 2);
    has(&repo.text("list"), &["2/4 done"]);
    for command in ["verify", "rebuild"] {
        has(&repo.text(command), &["not yet recorded, and left alone: plan.md"]);
    }
    repo.refused("undo", "not_ready");
    assert_eq!(repo.journal(), journal);

    has(&repo.text("note 'It was quick'"), &["Ticked", "Build the index"]);
    assert_eq!(boxes(&repo), "x x ");
    assert_eq!(repo.ok("verify")["plans"][0]["unrecorded"], json!([]));
    assert!(audit_kinds(&repo).is_empty());
}

#[test]
fn the_plan_is_complete_just_while_no_task_is_open() {
    let repo = taken_in(PLAN);
    repo.refused("complete", "not_ready");
    repo.write("plan.md", PLAN.replacen("[ ]", "[x]", 2));
    assert_eq!(repo.ok("save")["state"], "active");
    repo.edit("plan.md", "- [ ] Measure it on a large folder\n", "");
    assert_eq!(repo.ok("save")["state"], "complete");

    repo.append("plan.md", "- [ ] Write the manual\n");
    has(&repo.text("list"), &["3/4 done"]);
    let claimed = repo.ok("unit claim");
    assert_eq!(claimed["state"], "active");
    assert_eq!(repo.ok(&format!("unit done {}", claimed["unit"]))["state"], "complete");

    repo.edit("plan.md", "[x] Build", "[ ] Build");
    assert_eq!(repo.ok("save")["state"], "active");
    assert_eq!(repo.ok("complete --reason 'It is fast enough'")["state"], "complete");
    repo.append("plan.md", "\nA last remark.\n");
    assert_eq!(repo.ok("save")["state"], "complete");
    repo.append("plan.md", "\n- [ ] Translate the manual\n");
    assert_eq!(repo.ok("save")["state"], "active");
    is_sound(&repo);
}

#[test]
fn deleting_the_last_task_ends_the_plan_but_an_empty_file_is_not_recorded() {
    let text = "# Search\n\n- [ ] Build the index\n";
    let repo = taken_in(text);
    let before = ids(&repo);
    repo.write("plan.md", "");
    has(&repo.refused("save", "invalid"), &["plan.md is empty", "restore plan.md"]);
    repo.ok("restore plan.md");
    assert_eq!(repo.read("plan.md"), text);

    repo.write("plan.md", "# Search\n");
    assert_eq!(repo.ok("save")["state"], "complete");
    assert_eq!(audit_kinds(&repo), ["task_dropped"]);
    repo.write("plan.md", text);
    assert_eq!(repo.ok("save")["state"], "active");
    assert_eq!(ids(&repo), before);
}

#[test]
fn a_plan_with_no_tasks_says_so_and_can_be_completed() {
    let repo = taken_in("# Search\n\nUse an inverted index.\n");
    has(&repo.text("next"), &["plan.md has no tasks"]);
    assert_eq!(repo.ok("complete")["state"], "complete");
    is_sound(&repo);
}

#[test]
fn tasks_keep_their_ids_when_reordered_renumbered_and_reworded() {
    let repo =
        taken_in("- [x] T001 Split words\n- [ ] T002 Build the index\n- [ ] T003 Rank hits\n");
    repo.write(
        "plan.md",
        "- [ ] T001 Ask the users\n- [ ] T002 Rank the hits\n- [x] T003 Split words\n\
         - [ ] T004 Build the index\n",
    );
    repo.ok("save");
    assert_eq!(ids(&repo)[1..], ["T003", "T001", "T002"]);
    assert_eq!(audit_kinds(&repo), ["task_reworded"]);
    has(&repo.refused("unit done T002", "invalid"), &["Build the index", "Rank the hits"]);
    assert_eq!(repo.ok("unit done T004")["unit"], "T002");
    has(&repo.read("plan.md"), &["[x] T004 Build"]);
}

#[test]
fn tasks_with_the_same_words_are_told_apart_by_their_neighbours() {
    let repo = taken_in("- [x] Split words\n- [x] Run tests\n- [ ] Rank hits\n- [ ] Run tests\n");
    let before = ids(&repo);
    repo.edit("plan.md", "- [x] Run tests\n", "");
    repo.ok("save");
    assert_eq!(ids(&repo), [0, 2, 3].map(|index| before[index].clone()));
    assert!(audit_kinds(&repo).is_empty());
}

#[test]
fn a_heading_is_done_when_its_steps_are() {
    let text =
        "### Task 1: Split words\n- [ ] Test\n- [ ] Build\n\n### Task 2: Rank hits\n- [ ] Test\n";
    let repo = taken_in(text);
    repo.edit("plan.md", "[ ]", "[x]");
    repo.ok("save");
    assert_eq!(boxes(&repo), "  ");
    repo.ok("unit done 1");
    assert_eq!(repo.read("plan.md"), text.replacen("[ ]", "[x]", 2));
    assert_eq!(boxes(&repo), "x ");
}

#[test]
fn the_audit_and_both_reports_show_what_quietly_changed() {
    let repo = taken_in(&format!("{PLAN}\n## Success criteria\n- A search takes 10 ms\n"));
    repo.edit("plan.md", "[x] Read", "[ ] Read");
    repo.edit("plan.md", "[ ] Build the index", "[x] Build the index (deferred)");
    repo.edit("plan.md", "- [ ] Measure it on a large folder\n", "");
    repo.edit("plan.md", "10 ms", "a second");
    repo.ok("abandon --reason 'No time'");
    assert_eq!(
        audit_kinds(&repo),
        ["task_unticked", "task_dropped", "task_reworded", "spec_changed", "open_tasks"]
    );
    repo.ok("report --out page.html");
    let page = std::fs::read_to_string(repo.root.join("page.html")).unwrap();
    for text in [repo.text("audit"), repo.text("report --format markdown"), page] {
        has(&text, &["Measure it on a", "became “Build the index (deferred)”", "2 open tasks"]);
    }
}

#[test]
fn the_audit_leaves_out_files_that_a_task_only_meant_to_touch() {
    let repo = taken_in(PLAN);
    repo.commit();
    let first = repo.ok("unit claim")["unit"].clone();
    repo.put("src/tokens.rs", "pub fn split_into_words(text: &str) {}\n");
    repo.ok("decide Case --chosen Folded --reason 'People type in lower case'");
    repo.ok(&format!("unit done {first}"));
    let second = repo.ok("unit claim")["unit"].clone();
    repo.ok(&format!("unit done {second}"));
    repo.append("plan.md", "\nThe index was there already.\n");
    repo.ok("save");
    assert!(audit_kinds(&repo).is_empty(), "{}", repo.text("audit"));
    let origin = &repo.ok("why src/tokens.rs:1")["origins"][0];
    assert_eq!((&origin["unit"], &origin["decisions"]), (&first, &json!(["D1"])));
}

#[test]
fn a_spec_beside_the_list_is_audited_once_work_has_begun() {
    let repo = taken_in("- [ ] Split words\n- [ ] Rank hits\n");
    for text in ["Find notes.\n", "Find all notes.\n"] {
        repo.write("spec.md", text);
        repo.ok("save");
    }
    assert!(audit_kinds(&repo).is_empty());
    repo.ok("unit claim");
    repo.write("spec.md", "Find some notes.\n");
    repo.ok("note 'Narrowed it'");
    assert_eq!(audit_kinds(&repo), ["spec_changed"]);
}

#[test]
fn earlier_moments_have_their_own_boxes() {
    let repo = taken_in(PLAN);
    let id = &ids(&repo)[2];
    repo.ok(&format!("unit done {id}"));
    repo.edit("plan.md", "[x] Build", "[ ] Build");
    repo.ok("save");
    let ticked = PLAN.replace("[ ] Build", "[x] Build");
    assert_eq!(repo.text("cat plan.md --at 3"), ticked);
    assert_eq!(repo.ok("status --at 3")["tasks"]["done"], 2);
    has(&repo.text("diff 3"), &["[x] Build the index → [ ] Build the index"]);
    has(&repo.text(&format!("why {id}")), &["Took in", "Finished", "Unticked"]);
    let blame = repo.ok("blame plan.md");
    let is_its_row = |row: &&Value| row["section"] == format!("{id} Build the index");
    let row = blame.as_array().unwrap().iter().find(is_its_row).unwrap();
    assert_eq!((&row["n"], &row["prompted_by"]), (&json!(4), &json!("unticked")));

    repo.ok("restore plan.md --at 3");
    assert_eq!(repo.read("plan.md"), ticked);
    repo.ok("fork other --at 3");
    assert_eq!(repo.read("../other/plan.md"), ticked);
    is_sound(&repo);
}

#[test]
fn a_challenge_can_be_asked_for_and_leads_back_to_the_work() {
    let repo = taken_in(PLAN);
    repo.refused("regress plan --reason 'Think again'", "invalid");
    let asked = repo.text("recheck challenge");
    assert!(asked.contains("challenger") && !asked.contains("done before"), "{asked}");
    repo.verdict(&judged("critical", "both-agreed", "needs-spec-update"));
    repo.ok("answer regress");
    assert_eq!(repo.ok("next")["command"], "planlog save --fixes F1 -p search");
    repo.append("plan.md", "- [ ] Limit the results\n");
    assert_eq!(repo.ok("save --fixes F1")["stage"], "execute");

    repo.ok("recheck challenge");
    repo.write("plan.md", repo.read("plan.md").replace("[ ]", "[x]"));
    repo.ok("skip --reason 'It is built'");
    assert_eq!(state(&repo), "complete");
    is_sound(&repo);
}

#[test]
fn redacted_words_leave_the_tasks_and_their_ticks() {
    let repo = taken_in(&PLAN.replace("the index", "the index for Wintergreen"));
    let before = ids(&repo);
    repo.ok(&format!("unit done {}", before[2]));
    repo.ok("redact Wintergreen");
    assert!(repo.files().values().all(|it| !String::from_utf8_lossy(it).contains("Wintergreen")));
    has(&repo.read("plan.md"), &["[x] Build the index for [redacted]"]);
    assert_eq!(repo.ok("save")["added"], json!([]));
    assert_eq!((ids(&repo), boxes(&repo)), (before, "x x ".into()));
    is_sound(&repo);
}

#[test]
fn nothing_of_an_ignored_list_reaches_the_journal() {
    let repo = Repo::new();
    repo.put(".gitignore", "plan.md\n");
    repo.ok("new search --workflow checklist");
    let text =
        "# Wintergreen\n\n1. [ ] Wintergreen one in `wintergreen.rs`\n2. [ ] Wintergreen two\n";
    let steps = [
        text.to_owned(),
        text.replace("1. [ ]", "1. [x]"),
        text.replace("2. [ ] Wintergreen two\n", ""),
        text.to_owned(),
        text.replace("two", "two again"),
    ];
    for step in steps {
        repo.write("plan.md", step);
        repo.ok("save");
        assert_eq!(repo.ok("save")["added"], json!([]));
    }
    repo.ok(&format!("unit done {}", ids(&repo)[1]));
    has(&repo.read("plan.md"), &["2. [x] Wintergreen two again"]);
    for text in [repo.journal(), repo.read("HISTORY.md"), repo.text("report --format markdown")] {
        assert!(!text.to_lowercase().contains("wintergreen"), "{text}");
        assert!(!text.contains("\"label\""), "{text}");
    }
    assert!(!audit_kinds(&repo).contains(&"task_reworded".into()));
}
