//! Seeded random edits to a checklist, compared with a plain model of its tasks.

use std::collections::{HashMap, HashSet};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use crate::checklist::{audit_kinds, recorded_tasks, taken_in};
use crate::harness::*;

/// No two are alike enough to be taken for each other.
const WORDS: [&str; 12] = [
    "Split text into words",
    "Build an inverted index",
    "Rank hits by frequency",
    "Measure on large folders",
    "Write the user manual",
    "Add a command-line flag",
    "Cache query results",
    "Publish version two",
    "Handle Japanese input",
    "Log slow operations",
    "Remove obsolete backups",
    "Document the JSON output",
];

#[derive(Clone, Debug)]
enum Edit {
    Toggle(Index),
    Move(Index, Index),
    Reword(Index),
    Delete(Index),
    Add(Index),
}

#[derive(Clone, Copy, Debug)]
enum Style {
    Bullets,
    Numbers,
    Ids,
}

#[derive(Clone)]
struct Task {
    /// The task's place in `WORDS`, by which the model knows it.
    key: usize,
    words: String,
    done: bool,
}

struct Model {
    tasks: Vec<Task>,
    next_key: usize,
    style: Style,
    line_end: &'static str,
}

impl Model {
    fn apply(&mut self, edit: &Edit) {
        let count = self.tasks.len();
        match edit {
            Edit::Toggle(at) => self.tasks[at.index(count)].done ^= true,
            Edit::Move(from, to) => {
                let task = self.tasks.remove(from.index(count));
                self.tasks.insert(to.index(count), task);
            }
            Edit::Reword(at) => {
                let task = &mut self.tasks[at.index(count)];
                task.words = format!("{} now", WORDS[task.key]);
            }
            Edit::Delete(at) if count > 1 => drop(self.tasks.remove(at.index(count))),
            Edit::Add(at) if self.next_key < WORDS.len() => self.add(at.index(count + 1)),
            Edit::Delete(_) | Edit::Add(_) => {}
        }
    }

    fn add(&mut self, place: usize) {
        let key = self.next_key;
        self.tasks.insert(place, Task { key, words: WORDS[key].into(), done: false });
        self.next_key += 1;
    }

    /// The file, in which the tasks are numbered afresh.
    fn text(&self) -> String {
        let mut lines = vec!["# Search".to_owned(), String::new()];
        for (Task { words, done, .. }, number) in self.tasks.iter().zip(1..) {
            let mark = if *done { 'x' } else { ' ' };
            lines.push(match self.style {
                Style::Bullets => format!("- [{mark}] {words}"),
                Style::Numbers => format!("{number}. [{mark}] {words}"),
                Style::Ids => format!("- [{mark}] T{number:03} {words}"),
            });
        }
        lines.join(self.line_end) + self.line_end
    }

    /// The kinds of audit item that the change from `before` calls for.
    fn audit_since(&self, before: &[Task]) -> Vec<&'static str> {
        let mut kinds = Vec::new();
        for old in before {
            match self.tasks.iter().find(|task| task.key == old.key) {
                None if !old.done => kinds.push("task_dropped"),
                Some(new) if old.done && !new.done => kinds.push("task_unticked"),
                Some(new) if !old.done && new.words != old.words => kinds.push("task_reworded"),
                _ => {}
            }
        }
        kinds
    }
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        3 => any::<Index>().prop_map(Edit::Toggle),
        2 => any::<(Index, Index)>().prop_map(|(from, to)| Edit::Move(from, to)),
        1 => any::<Index>().prop_map(Edit::Reword),
        1 => any::<Index>().prop_map(Edit::Delete),
        2 => any::<Index>().prop_map(Edit::Add),
    ]
}

/// Each round edits the file, saves it, and then finishes one task with a command if that is open.
fn follow(mut model: Model, rounds: &[(Vec<Edit>, Index)]) {
    for place in 0..4 {
        model.add(place);
    }
    let repo = taken_in(&model.text());
    let mut ids: HashMap<_, _> = (0..).zip(crate::checklist::ids(&repo)).collect();
    let mut expected_audit = Vec::new();
    for (edits, to_finish) in rounds {
        let before = model.tasks.clone();
        for edit in edits {
            model.apply(edit);
        }
        expected_audit.extend(model.audit_since(&before));
        repo.write("plan.md", model.text());
        let is_complete = repo.ok("save")["state"] == "complete";
        assert_eq!(is_complete, model.tasks.iter().all(|task| task.done));

        let recorded = recorded_tasks(&repo);
        assert_eq!(recorded.len(), model.tasks.len());
        for (task, (id, words, done)) in model.tasks.iter().zip(recorded) {
            assert_eq!((&words, done), (&task.words, task.done));
            assert_eq!(*ids.entry(task.key).or_insert(id.clone()), id, "{words}");
        }
        assert_eq!(ids.values().collect::<HashSet<_>>().len(), ids.len(), "an id was reused");

        let place = to_finish.index(model.tasks.len());
        let task = &mut model.tasks[place];
        // An id that the file now gives to another task is refused as ambiguous.
        if !task.done && !matches!(model.style, Style::Ids) {
            repo.ok(&format!("unit done {}", ids[&task.key]));
            task.done = true;
        }
        assert_eq!(repo.read("plan.md"), model.text());
    }
    let mut audit = audit_kinds(&repo);
    audit.sort();
    expected_audit.sort_unstable();
    assert_eq!(audit, expected_audit);
    assert_eq!(repo.text("cat plan.md"), model.text());
    is_sound(&repo);
}

proptest! {
    #![proptest_config(Config {
        cases: 18,
        max_shrink_iters: 40,
        rng_seed: RngSeed::Fixed(17),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_log_follows_any_edits(
        style in prop::sample::select(vec![Style::Bullets, Style::Numbers, Style::Ids]),
        line_end in prop::sample::select(vec!["\n", "\r\n"]),
        rounds in prop::collection::vec((prop::collection::vec(edit(), 1..5), any::<Index>()), 6),
    ) {
        follow(Model { tasks: Vec::new(), next_key: 0, style, line_end }, &rounds);
    }
}
