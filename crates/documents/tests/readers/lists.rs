//! Task lists: their tasks, their order, and the lines that are not taken.

use planlog_documents::{
    Checklist, ListFormat, TaskList, WorkFormat, read_spec, read_task_list, read_work,
    read_work_file,
};
use planlog_workflow::Schedule;

const SPEC_KIT: &str = "\
# Tasks: Seed library

## Phase 1: Setup
- [X] T001 Lay out the crate in src/
- [x] T002 [P] Pin the toolchain in rust-toolchain.toml
- [ ] T003 [P] Lint in .ci/run, as path.join does

## Phase 2: User Story 1 - Lend a packet (Priority: P1)
### Tests for User Story 1
- [ ] T004 [P] [US1] Test a loan in tests/loan.rs
### Implementation
- [~] T005 [P] [US1] Record a loan in `src/loan.rs:10-20`
- [ ] T006 [P][US1] Date a loan in src/loan.rs

## Phase 3: Returns
- [ ] T007 [US2] Take a packet back

## Phase 4: User Story 3 - Reminders
- [ ] T007a [US3] Write to late borrowers (depends on T004)

## Phase 5: Polish
- [ ] T008 Write the guide

## Dependencies & Execution Order
- **User Story 2 (P2)**: Can start after Setup (Phase 1) - May integrate with US1
- **User Story 3 (P3)**: Depends on US2 (needs returns)

## Notes
- [P] tasks touch different files
";

const KIRO: &str = "\
# Implementation Plan
- [ ] 1. Shelves
  - [x] 1.1 Model a shelf
    - _Requirements: 1.2, 2.1_
  - [ ]* 1.2 Test the model
- [ ] 2. Search
- [-] 2.1 Index the names
- [ ] 3. Checkpoint
";

const SUPERPOWERS: &str = "\
# Labels Implementation Plan
> **For agentic workers:** use superpowers:executing-plans.

### Task 1: Draw a label
**Files:**
- Create: `src/label.py`
- Modify: `src/app.py:12-30`

- [x] **Step 1: Write a test**
````markdown
### Task 9: Quoted
```sh
- [ ] quoted
```
````
- [x] **Step 2: Commit**

### Task 2 Print it
- [x] **Step 1: Print**
- [ ] **Step 2: Commit after Step 1**
";

fn read(text: &str) -> TaskList {
    read_task_list("", text).unwrap()
}

/// The tasks as `ID<DEP,DEP`, with a `+` before each that is done.
fn order(text: &str) -> String {
    let shown = read(text).tasks.into_iter().map(|task| {
        let tick = if task.is_done() { "+" } else { "" };
        format!("{tick}{}<{}", task.unit.id, task.unit.deps.join(","))
    });
    shown.collect::<Vec<_>>().join(" ")
}

fn unread(text: &str) -> Vec<String> {
    read(text).unread.iter().map(|it| format!("{} {}", it.line, it.kind)).collect()
}

fn words(text: &str) -> Vec<String> {
    read(text).tasks.into_iter().map(|task| task.unit.description).collect()
}

#[test]
fn spec_kit_has_parallel_tasks_and_stories_side_by_side() {
    assert_eq!(
        order(SPEC_KIT),
        "+T001< +T002<T001 T003<T001 T004<T002,T003 T005<T004 T006<T004 T007<T002,T003 \
         T007a<T002,T003,T004,T007 T008<T005,T006,T007,T007a"
    );
    let list = read(SPEC_KIT);
    assert_eq!((list.format, list.unread), (ListFormat::SpecKit, Vec::new()));
    let files: Vec<_> = list.tasks[..5].iter().map(|task| task.unit.files.join(",")).collect();
    assert_eq!(files, ["", "rust-toolchain.toml", "", "tests/loan.rs", "src/loan.rs"]);
}

#[test]
fn a_parent_waits_for_its_boxes_whether_or_not_they_are_indented() {
    assert_eq!(order(KIRO), "1<1.1,1.2 +1.1< 1.2<1.1 2<2.1 2.1<1 3<2");
    let list = read(KIRO);
    assert_eq!((list.format, list.unread), (ListFormat::Kiro, Vec::new()));
    assert!(list.tasks[2].is_optional);
}

#[test]
fn waves_take_the_place_of_the_written_order() {
    let with = |waves: &str| format!("{KIRO}## Task Dependency Graph\n```json\n{waves}\n```\n");
    let text = with(r#"{"waves": [{"id": 0, "tasks": ["1.1", "2.1"]}, {"tasks": ["1.2"]}]}"#);
    assert_eq!(order(&text), "1<1.1,1.2 +1.1< 1.2<1.1,2.1 2<2.1 2.1< 3<1,2");
    for faulty in [r#"{"waves": [{"tasks": ["1.1", "7.7"]}]}"#, r#"{"waves": ["#] {
        assert_eq!(unread(&with(faulty)), ["11 dependency"]);
    }
}

#[test]
fn headings_are_tasks_and_their_boxes_steps_except_in_a_tools_own_file() {
    assert_eq!(order(SUPERPOWERS), "+1< 2<1");
    let list = read(SUPERPOWERS);
    assert_eq!((list.format, list.unread), (ListFormat::Superpowers, Vec::new()));
    assert_eq!(list.tasks[0].unit.files, ["src/label.py", "src/app.py"]);

    assert_eq!(unread("## Task 1: Sow\n**Files:**\n- Modify: the seed list\n"), ["3 file"]);

    let grouped = "## Task 1: Sow\n- [x] Dig\n- [ ] Water\n## Task 2: Reap\n";
    assert_eq!(order(grouped), "1< 2<1");
    let list = read_task_list("specs/garden/tasks.md", grouped).unwrap();
    assert_eq!((list.tasks.len(), list.unread[0].line), (2, 4));
    assert_eq!(list.tasks[1].unit.description, "Water");
}

#[test]
fn numbered_steps_are_tasks_where_there_are_no_boxes() {
    assert_eq!(order("1. Dig\n   1. Deep\n2) Sow\n3. Water\n"), "1< 2<1 3<2");
    assert_eq!(order("## Step 1: Dig\n1. Deep\n## Step 2 - Sow\n"), "1< 2<1");
    let plan = "# Garden\n## Why\n1. Food\n## Steps\n1. Dig\n2. Sow\n## Later\n1. Weed\n";
    assert_eq!(words(plan), ["Dig", "Sow"]);
    assert_eq!(unread(plan), ["8 task"]);
    assert_eq!(read_task_list("", "# Notes\n## Risks\n1. Frost\n"), None);
}

#[test]
fn the_best_series_of_a_plan_is_its_tasks() {
    for (plan, ids) in [
        ("| Step | What |\n|-|-|\n| 1 | Dig |\n| 2 | Sow |\n| Total | |", "1 2"),
        ("### GB-7 Dig\n- [ ] Deep\n### GB-9: Sow\n- [ ] Thin", "GB-7 GB-9"),
        ("Beds\n\nGB-7 Dig\n  Deep.\nGB-9 Sow\n", "GB-7 GB-9"),
        ("Actions\n-------\nA) Dig\n   a. Deep\nB) Sow\n\nRisks\n-----\nA) Frost", "A B"),
        ("**PR 1: Dig**\n- Deep\n\n**PR 2: Sow**\n\n**Risks**\n- Frost", "1 2"),
        ("## Phase 1: Dig\n1. Mark\n2. Cut\n## Phase 2: Sow\n1. Rake", "1 2"),
        ("## Phase 1: Soil\n1. Dig\n## Phase 2: Seed\n2. Sow", "1 2"),
        ("## Phase 1: Soil\n- 1.1 Dig\n## Phase 2: Seed\n- 2.1 Sow", "1.1 2.1"),
        ("## 1. Goals\n- Food\n## 2. Work\n### 2.1 Dig\n### 2.2 Sow\n## 3. Risks", "2.1 2.2"),
        ("## Option 1: Buy\n1. Shop\n## Our way\n1. Dig\n1. Sow", "1 2"),
        ("## Files to modify\n### 1. Dig\n### 2. Sow\n## Verification\n1. Look", "1 2"),
        ("  1/2  Dig\n  2/2  Sow", "1 2"),
        ("## Bed changes\n- Dig\n## Seed changes\n- Sow\n## Test plan\n- Look", ""),
        ("## What I'll do\n### Dig\n### Sow\n## What worries me\n- Frost", ""),
    ] {
        for text in [plan.into(), format!("\u{feff}{}", plan.replace('\n', "\r\n"))] {
            let written: Vec<_> =
                read(&text).tasks.into_iter().filter_map(|it| it.written_id).collect();
            assert_eq!((written.join(" "), unread(&text)), (ids.into(), Vec::new()), "{text}");
            assert_eq!(words(&text), ["Dig", "Sow"], "{text}");
        }
    }
}

#[test]
fn work_may_be_spread_over_groups_and_lists() {
    for plan in [
        "## Week 1\n- Add soil\n- Add sand\n## Week 2\n- Add seed\n- Add water",
        "## Phase 1: Beds\n1. Add soil\n2. Add sand\n## Phase 2: Crop\n1. Add seed\n2. Add water",
        "## Morning\n* Add soil\n* Add sand\n## Evening\n* Add seed\n* Add water",
        "## Finished\n- Add soil\n## Remaining\nA. Add sand\n\nB. Add seed\n\nC. Add water",
        "todo\n- DONE Add soil\n- Add sand\n- Add seed\n- Add water\n\nnotes\n- Frost",
        "## Where we are\n✅ Add soil\n\n🚧 Add sand\n\n⬜ Add seed\n\n⬜ Add water",
        "## Stage A\n### Task A1: Add soil\n### Task A2: Add sand\n\
         ## Stage B\n### Task B1: Add seed\n### Task B2: Add water",
    ] {
        assert_eq!(words(plan), ["Add soil", "Add sand", "Add seed", "Add water"], "{plan}");
        assert_eq!(unread(plan), [""; 0], "{plan}");
    }
    assert_eq!(order("~~1. Dig~~ merged in #8\n\n2. Sow\n\n3. Water"), "+1< 2<1 3<2");
    assert_eq!(unread("**1. Dig**\n\n2. Sow\n\n3. Water"), ["1 task"]);
    let with_section = "### Add soil\n### Add seed\n### Timing\nA week.";
    assert_eq!((words(with_section).len(), unread(with_section)), (2, vec!["3 task".into()]));
    assert_eq!(read("- beds in `bed.rs`\n- paths in `path.rs`").tasks.len(), 2);
    assert_eq!(
        read("**Monday: add soil.** Go.\n\n**Tuesday: a day off.** For two reasons:\n\n**Friday: add seed.** Go.")
            .tasks
            .len(),
        3
    );
    let with_fields = "## Week 1: Beds\n- Goal: soil\n- Add soil\n## Week 2: Crop\n- Add seed";
    assert_eq!(words(with_fields), ["Beds", "Crop"]);
}

#[test]
fn a_task_with_no_box_may_be_said_to_be_finished() {
    let plan = |first: &str| format!("## Steps\n### 1. {first}\n### 2. Sow\n");
    for done in [
        "Dig ✅",
        "Dig -- DONE, at noon",
        "Dig (done, on Monday)",
        "Graben [erledigt]",
        "~~Dig the bed~~",
        "Dig\nStatus: complete",
        "Dig\nIt was hard. Already merged as #8.",
    ] {
        assert_eq!((order(&plan(done)), unread(&plan(done))), ("+1< 2<1".into(), vec![]), "{done}");
        assert_eq!(Checklist::read("", &plan(done)).tasks[0].marks, "x");
    }
    for open in [
        "Complete the bed",
        "~~Rake~~ Dig",
        "Dig\nDone when it is level.",
        "Dig\nDone: it is level",
        "Dig\nDone with a spade.",
        "Dig\nStatus: half done",
    ] {
        assert_eq!((order(&plan(open)), unread(&plan(open))), ("1< 2<1".into(), vec![]), "{open}");
    }
    for doubtful in
        ["~~Dig~~ (dropped)", "Dig, done", "Dig\n- ✅ One corner", "Dig\nThe north end is done."]
    {
        let text = plan(doubtful);
        assert_eq!((order(&text), unread(&text).len()), ("1< 2<1".into(), 1), "{doubtful}");
    }
    assert_eq!(
        order("| Step | What | Done |\n|-|-|-|\n| 1 | Dig | yes |\n| 2 | Sow | |"),
        "+1< 2<1"
    );
    assert_eq!(order("## Phase 1 ✅\n- 1.1 Dig\n## Phase 2\n- 2.1 Sow"), "+1.1< 2.1<1.1");
}

#[test]
fn a_task_owns_the_files_that_its_text_works_on() {
    for (note, files, is_listed) in [
        ("Add `src/bed.rs`, and call `bed.dig` from Three.js.", "src/bed.rs", false),
        ("Under `db/`, add `db/beds.sql` and Info.plist.", "db/beds.sql Info.plist", false),
        ("Empty `old/`.", "old/", false),
        ("修改`src/bed.rs`。", "src/bed.rs", false),
        ("Write `a.rs` like `b.rs`.", "a.rs", true),
        ("`b.rs` stays as it is.", "", true),
        ("Then `python tools/fill.py`.", "", true),
        ("Change `bin/dig`.", "", true),
        ("It goes in the same file.", "", true),
    ] {
        let text = format!("Two parts:\n\n**PR 1: Dig**\n{note}\n\n**PR 2: Sow**\n");
        assert_eq!(read(&text).tasks[0].unit.files.join(" "), files, "{note}");
        assert_eq!(unread(&text), Vec::from_iter(is_listed.then_some("4 file")), "{note}");
    }
}

#[test]
fn a_plan_names_its_tasks_as_it_labels_them() {
    let letters = "A. Dig\nB. Buy seed\nC. Rake (after A)\nD. Sow (needs B and C)\n";
    assert_eq!(order(letters), "A< B<A C<A D<B,C");
    let summary = "| Step | Depends on |\n|-|-|\n| 1 | |\n| 2 | |\n| 3 | 1-2 |\n\n\
                   ## Step 1: Dig\n## Step 2: Buy\n## Step 3: Sow\n";
    assert_eq!(order(summary), "1< 2< 3<1,2");
    assert_eq!(words(summary), ["Dig", "Buy", "Sow"]);
    let titles = "1. Dig\n2. Buy seed\n3. Rake\n   Depends on: Dig\n";
    assert_eq!(order(titles), "1< 2<1 3<1");
}

#[test]
fn what_a_plan_says_beyond_its_series_is_listed() {
    let plan = "## Steps\n1. Rake the beds\n2. Water them\n";
    for (more, kind) in [
        ("\n## Afterwards\n- Weed", "task"),
        ("\n## Acceptance\n- [ ] It grows", "task"),
        ("\n## Test plan\n- Add a test of the soil", "task"),
        ("\n\nFinally, the paths.", "task"),
        ("\n\nThe first is already done.", "task"),
        ("\n## Files\n- `beds.csv`", "file"),
        ("3. Sow\n4. Thin\n5. Dig, before step 1", "dependency"),
        ("\n\nDo 2 before 1.", "dependency"),
        ("\n\nSteps 1 and 2 can run in parallel.", "dependency"),
        ("\n\nThese are independent.", "dependency"),
        ("3. Sow\n4. Thin\n   Depends on: the weather", "dependency"),
        ("3. Sow\n\n   Only after the compost is in.\n4. Spread compost", "dependency"),
    ] {
        assert_eq!(unread(&format!("{plan}{more}")), [format!("6 {kind}")], "{more}");
    }
}

#[test]
fn prose_is_refused_with_what_to_write() {
    for text in ["First, dig.\n\nThen sow.\n", "# Beds\n## Soil\nClay.\n## Light\nSouth.\n"] {
        assert!(read_work_file("", text).flaw.unwrap().message.contains("`## Steps`"), "{text}");
    }
}

#[test]
fn a_box_after_a_comment_keeps_its_offset() {
    let text = "<!-- first --> - [x] Dig\n- ```\n  <!--\n  ```\n- [ ] Sow -->\n";
    assert_eq!(words(text), ["Dig", "Sow -->"]);
    assert_eq!(read(text).tasks[0].checkbox.unwrap().offset, text.find('x').unwrap());
}

#[test]
fn ids_are_optional_and_may_repeat() {
    assert_eq!(
        order("## 1. A\n- [ ] 1.1 a\n- [ ] **1.2b** b\n- [ ] 1.1 c\n- [ ] T17: d\n1. [x] e\n"),
        "1.1< 1.2b<1.1 1.1~2<1.2b T17<1.1~2 +1<T17"
    );
    assert_eq!(order("- [ ] **P1.1 — Dig.** Deep\n- [ ] GB-7 - Sow\n"), "P1.1< GB-7<P1.1");
    let plain = ["3 retries at most", "S3 bucket", "2FA for all", "[id].tsx gets a title"];
    assert_eq!(words(&plain.map(|words| format!("- [ ] {words}\n")).concat()), plain);
    let id = |text, index: usize| read(text).tasks[index].unit.id.clone();
    assert_eq!(id("- [ ] Sow\n", 0), id("- [ ] Dig\n- [x] Sow\n", 1));
}

#[test]
fn the_text_can_change_the_order() {
    let text = "1. Dig\n2. Buy seed\n   Depends on: none\n3. Sow after 3 dry days\n";
    assert_eq!(order(text), "1< 2< 3<1,2");
    let cyclic =
        "- [ ] T001 Dig (depends on T002)\n- [ ] T002 Sow\n- [ ] T003 Reap, depends on T009\n";
    assert_eq!(order(cyclic), "T001< T002<T001 T003<T002");
    assert_eq!(unread(cyclic), ["1 dependency", "3 dependency"]);
    assert_eq!(
        unread("- [ ] T001 [P] Graben\n- [ ] T002 [P] Säen (nach T001)\n"),
        ["2 dependency"]
    );
}

#[test]
fn what_is_quoted_is_no_task_and_what_is_mistyped_is_reported() {
    let text = "---\ntodo: x\n- [ ] front\n---\n- [ ] T001 Real <!-- note -->\n<!--\n- [ ] old\n-->\n\
                - [x](https://example.org)\n- [] T002 Tight\n- T003 No box\n> - [ ] Quoted\n| [ ] | Cell |\n";
    assert_eq!(words(text), ["Real"]);
    assert_eq!(unread(text), ["10 task", "11 task", "12 task", "13 task"]);
    let uneven = "- [ ] One\n```md\n```sh\nls\n```\n```\n- [ ] Hidden\n";
    assert_eq!((words(uneven), unread(uneven)), (vec!["One".into()], vec!["7 task".into()]));
}

#[test]
fn a_box_can_be_ticked_by_its_offset_however_the_file_is_saved() {
    let clean = "- [ ] T001 [P] Sow the **été**\n  beans\n\t- [ ] Water\n";
    for text in [clean.into(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))] {
        assert_eq!(words(&text), ["Sow the été beans", "Water"]);
        let mut ticked = text.clone();
        let offset = read(&text).tasks[1].checkbox.unwrap().offset;
        ticked.replace_range(offset..=offset, "x");
        assert_eq!(ticked, text.replace("[ ] Water", "[x] Water"));
    }
}

#[test]
fn other_documents_with_boxes_are_read_as_they_are_without_lists() {
    let boxes = "\n## Checks\n- [ ] T001 It builds\n- [x] T002 It runs\n";
    for sample in [
        include_str!("../samples/subsections.md"),
        include_str!("../samples/design.md"),
        include_str!("../samples/delegation.md"),
        "## Work Units\nTo follow.\n",
        "# Design: Shelves\n",
        "### Task 1: A\n- **Blocked by**: none\n### Task 2: B\n",
    ] {
        let text = format!("{sample}{boxes}");
        assert_eq!(read_work_file("plan.md", &text), read_work(&text), "{sample}");
    }
    assert!(read_spec(boxes).units.is_empty());
    let drawn = format!("{SPEC_KIT}## Dependency Graph\n```\nT001 → T002\n```\n");
    assert_eq!(read_work_file("-", &drawn).format, WorkFormat::List(ListFormat::SpecKit));
}

#[test]
fn large_groups_and_deep_nesting_are_bounded() {
    let group = "- [ ] [P] Weed\n".repeat(1500);
    let flaw = read(&format!("## A\n{group}## B\n{group}")).flaw.unwrap();
    assert!(flaw.message.contains("more than 2000000"));
    let deep: Vec<_> = (0..2000).map(|depth| "  ".repeat(depth) + "- [ ] Dig\n").collect();
    assert_eq!(read(&deep.concat()).tasks.len(), 2000);
}

/// A task in each form, with `#` for its number, and what a list of that form begins with.
const FORMS: &[(&str, &str)] = &[
    ("# Chores\n", "- [ ] Chore no#"),
    ("", "* [x] Chore no#\n  that goes on"),
    ("", "#. [X] Chore no#"),
    ("", "  - [-]* 1.# Chore no#\n    - _Requirements: 1.1_"),
    ("## 1. Group\n", "- [ ] 1.# Chore no#"),
    ("## Phase 1: Setup\n", "- [ ] T0# [P] Chore no# in src/a.rs"),
    ("", "## Phase #: User Story #\n- [ ] T0# [US#] Chore no#"),
    ("Use superpowers:executing-plans\n", "### Task #: Chore no#\n- [ ] **Step 1: Go**"),
    ("", "## Task # - Chore no#"),
    ("## Steps\n", "#. Chore no#"),
];

#[test]
fn adding_or_removing_a_task_always_shows() {
    let mut state = 0x5eed_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        usize::try_from(state >> 33).unwrap() % limit
    };
    let written = |form: &str, number: usize| {
        let numbered = form.replace("##", "@@").replace("@@#", "@@@");
        numbered.replace('#', &number.to_string()).replace('@', "#") + "\n"
    };
    let asides =
        ["", "", "\n", "Some prose.\n\n", "```\n- [ ] quoted\n```\n", "<!-- - [ ] old -->\n"];
    for _ in 0..600 {
        let (head, form) = FORMS[below(FORMS.len())];
        let count = 2 + below(5);
        let mut parts: Vec<_> =
            (1..=count).map(|number| written(form, number) + asides[below(asides.len())]).collect();
        // Every chore is a task or is reported, and the tasks can always be put in order.
        let check = |parts: &[String], is_one_form: bool| {
            let text = format!("{head}{}", parts.concat());
            let list = read(&text);
            let units: Vec<_> = list.tasks.iter().map(|task| task.unit.clone()).collect();
            assert!(Schedule::of(&units).is_ok(), "{text}");
            if is_one_form {
                assert_eq!((units.len(), list.unread.len()), (parts.len(), 0), "{text}");
            }
            let steps: usize = list.tasks.iter().map(|task| task.steps.len()).sum();
            (units, steps, list.unread.len())
        };
        let whole = check(&parts, true);

        let mut fewer = parts.clone();
        fewer.remove(below(count));
        assert_ne!(check(&fewer, true), whole);

        let (_, other) = FORMS[below(FORMS.len())];
        // A numbered item under a task's heading is only some of that task's text.
        if form.contains("Task #") && other == "#. Chore no#" {
            continue;
        }
        // A bare heading above other tasks' boxes would only group them.
        let is_bare_heading = other.starts_with("## Task");
        parts.insert(if is_bare_heading { count } else { below(count + 1) }, written(other, 99));
        assert_ne!(check(&parts, other == form), whole, "{head}{}", parts.concat());
    }
}

#[test]
fn brackets_of_a_folder_belong_to_its_path_and_a_call_is_no_file() {
    let list = read(
        "- [ ] Create app/(shop)/page.tsx\n- [ ] Mend the page (`app/(auth)/page.tsx`)\n\
         - [ ] Link it (app/(auth)/nav.tsx).\n- [ ] Await `reply.json()` in Cart.razor\n",
    );
    let files: Vec<_> = list.tasks.iter().map(|task| task.unit.files.join(" ")).collect();
    assert_eq!(
        files,
        ["app/(shop)/page.tsx", "app/(auth)/page.tsx", "app/(auth)/nav.tsx", "Cart.razor"]
    );
}

#[test]
fn a_mark_inside_a_clause_finishes_no_task() {
    let list =
        read("## Steps\n1. Show a ✅ when it ends\n2. Rake ✅\n3. ✅ Sow\n4. Weed (done?)\n");
    let done: Vec<_> = list.tasks.iter().map(planlog_documents::Task::is_done).collect();
    assert_eq!(done, [false, true, true, false]);
}
