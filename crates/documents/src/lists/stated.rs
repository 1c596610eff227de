//! Finds the order that a list states: on a task's lines, in prose about stories, or as waves.

use std::collections::HashMap;

use planlog_workflow::Likeness;
use serde_json::Value;

use super::collect::{Collected, Detail};
use super::content::Content;
use super::{ListFormat, Omissions, order};
use crate::json;
use crate::markdown::plain;
use crate::markdown::source_lines::SourceLine;
use crate::text::{Phrase, first_chars, has_digit, starts_with_digit, without_remarks};
use crate::units::{self, Field, Flaw, Ids};

/// Words after which even a bare number is a task's id.
const WAITING: &[&str] = &["depends", "depend", "dependent", "blocked", "deps", "waits"];
/// Words that also begin other things, as in `after 3 tries`.
const LOOSE_WAITING: &[&str] = &["after", "requires", "require", "needs", "once"];
/// Words that turn a dependency into its opposite, or into a wish.
const HEDGES: &[&str] = &["no", "not", "may", "might", "optional", "optionally", "without"];
/// Signs of an order that is told in some other way.
const OTHER_ORDERS: &[&str] = &["→", "->", "─>", "►", "▶", "←", "blocks", "before", "then"];
/// The most characters of a line that are searched for dependencies.
const MAX_SEARCHED_CHARS: usize = 4000;

/// A statement that some tasks wait for others. Tasks are given by their positions.
pub struct Need<'a> {
    pub line: SourceLine<'a>,
    pub waiting: Vec<usize>,
    pub awaited: Vec<usize>,
    /// The statement takes the place of the order in which the tasks are written.
    pub is_complete: bool,
}

/// The tasks of each wave, if the list has `{"waves": [{"tasks": ["1.1"]}]}` in a fence.
pub fn waves<'a>(
    content: &Content<'a>,
    list: &Collected,
    omissions: &mut Omissions<'a>,
) -> Vec<Vec<usize>> {
    let names_waves = |line: &&SourceLine| line.text.contains("\"waves\"");
    let Some((fence, first)) = content
        .fences
        .iter()
        .rev()
        .find_map(|fence| Some((fence, fence.iter().find(names_waves)?)))
    else {
        return Vec::new();
    };
    let source: String = fence.iter().map(|line| line.text).collect();
    let value: Value = serde_json::from_str(&source).unwrap_or_default();
    let Some(listed) = value["waves"].as_array() else {
        omissions.add(*first, Likeness::Dependency);
        return Vec::new();
    };
    let ids = Ids::new(list.entries.iter().map(|entry| entry.task.unit.id.as_str()));
    let mut waves = Vec::new();
    let mut is_whole = true;
    for wave in listed {
        let names = json::texts(wave.get("tasks").unwrap_or(wave));
        let tasks: Vec<_> = names.iter().filter_map(|name| ids.find(name)).collect();
        is_whole &= !names.is_empty() && tasks.len() == names.len();
        waves.push(tasks);
    }
    if !is_whole {
        omissions.add(*first, Likeness::Dependency);
    }
    waves.retain(|wave| !wave.is_empty());
    waves
}

/// The dependencies that the text states. A line that seems to state one more is an omission.
pub fn needs<'a>(
    content: &Content<'a>,
    list: &Collected<'a>,
    format: ListFormat,
    omissions: &mut Omissions<'a>,
) -> Result<Vec<Need<'a>>, Flaw> {
    let mut reader = Reader {
        names: Names::of(list, format),
        fields_are_complete: format.habits().fields_are_complete,
        is_sequential: format == ListFormat::Superpowers
            || (format.habits().fields_are_complete
                && list.entries.iter().all(|entry| !entry.task.is_parallel)),
        needs: Vec::new(),
        size: 0,
        omissions,
    };
    for (index, entry) in list.entries.iter().enumerate() {
        reader.check_size()?;
        reader.read_words(index, entry.line, &entry.task.unit.description);
        for detail in &entry.details {
            reader.check_size()?;
            reader.read_detail(index, detail);
        }
    }
    for line in &list.order_prose {
        reader.check_size()?;
        reader.read_prose(*line);
    }
    // A drawing is not read, so one that may tell more than the prose is pointed out.
    if !reader.is_sequential {
        let is_arrow = |line: &&SourceLine| {
            let names = reader.names.named_in(&reader.names.words(line.text));
            names.len() > 1 && line.text.contains(['→', '>', '►', '▶'])
        };
        for line in content.fences.iter().filter_map(|fence| fence.iter().find(is_arrow)) {
            reader.omissions.add(*line, Likeness::Dependency);
        }
    }
    Ok(reader.needs)
}

/// What a statement can name: every task, at its position, and then the stories and phases.
struct Names {
    ids: Ids,
    /// For each name, the tasks with which it begins and those with which it ends.
    ends: Vec<(Vec<usize>, Vec<usize>)>,
    /// `Step 2` is a task, and not one of a task's steps.
    steps_are_tasks: bool,
}

impl Names {
    fn of(list: &Collected, format: ListFormat) -> Self {
        let mut ids: Vec<_> = list.entries.iter().map(|entry| entry.task.unit.id.clone()).collect();
        let mut ends: Vec<_> = (0..ids.len()).map(|index| (vec![index], vec![index])).collect();
        let mut places = HashMap::new();
        for phase in list.phases.iter().filter(|_| format.habits().has_stories) {
            let groups: Vec<_> = order::groups(&list.entries, &phase.tasks).collect();
            let (opening, closing) = (groups[0], groups[groups.len() - 1]);
            let stories = phase.stories.iter().map(|story| format!("US{story}"));
            for name in stories.chain(phase.number.iter().map(|number| format!("Phase{number}"))) {
                let place = *places.entry(name.clone()).or_insert(ids.len());
                if place == ids.len() {
                    ids.push(name);
                    ends.push((opening.to_vec(), Vec::new()));
                }
                ends[place].1 = closing.to_vec();
            }
        }
        let steps_are_tasks = list.entries.iter().all(|entry| entry.line.task().is_none());
        Self { ids: Ids::new(ids.iter().map(String::as_str)), ends, steps_are_tasks }
    }

    /// The words of `text`, with `Task 2`, `Phase 2` and `User Story 2` each made into one.
    fn words(&self, text: &str) -> Vec<String> {
        let spaced = first_chars(text, MAX_SEARCHED_CHARS).replace('(', " ( ").replace(')', " ) ");
        let mut words: Vec<String> = Vec::new();
        for word in spaced.split_whitespace() {
            let prefix = match words.last().map(|last| last.to_lowercase()).as_deref() {
                _ if !starts_with_digit(word) => "",
                Some("task" | "tasks") => "Task",
                Some("step" | "steps") if self.steps_are_tasks => "Step",
                Some("phase" | "phases") => "Phase",
                Some("story" | "stories") => "US",
                _ => "",
            };
            if !prefix.is_empty() {
                words.pop();
                words.pop_if(|last| last.eq_ignore_ascii_case("user"));
            }
            words.push(format!("{prefix}{word}"));
        }
        words
    }

    /// What the words name by more than a bare number.
    fn named_in(&self, words: &[String]) -> Vec<usize> {
        let mut named = Vec::new();
        for word in words.iter().filter(|word| has_digit(word)) {
            let parts = word.split(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c));
            for part in parts.map(|part| part.trim_matches(['.', '-'])) {
                let find = |id: &str| self.ids.find(id).filter(|_| !starts_with_digit(id));
                match find(part) {
                    Some(index) => named.push(index),
                    None => named.extend(part.split('-').filter_map(find)),
                }
            }
        }
        named
    }

    /// What a statement such as `T3, T5-T7` names. `None` if it cannot be read.
    fn read(&self, words: &[String]) -> Option<Vec<usize>> {
        Some(units::named_positions(&words.join(" "), &self.ids)?.into_iter().collect())
    }

    /// What the words say is waited for, in clauses such as `depends on T3`. `None` if such a
    /// clause cannot be read.
    fn awaited_in(&self, words: &[String]) -> Option<Vec<usize>> {
        let mut awaited = Vec::new();
        for (at, word) in words.iter().enumerate().filter(|(_, word)| is_waiting(word)) {
            let is_hedged =
                words[at.saturating_sub(2)..at].iter().any(|word| is_one_of(word, HEDGES));
            let clause = clause(&words[at + 1..]);
            let is_named = |word: &String| !self.named_in(std::slice::from_ref(word)).is_empty();
            let first = clause.iter().position(|word| !is_one_of(word, &["on", "by", "for"]));
            let number = first.filter(|&first| {
                let word = clause[first].trim_end_matches([',', '.']);
                let is_dotted_id = word.contains('.') && self.ids.find(word).is_some();
                is_dotted_id || (has_digit(word) && is_one_of(&words[at], WAITING))
            });
            if let Some(start) = number.or_else(|| clause.iter().position(is_named))
                && !is_hedged
            {
                // Further on, as in `after lunch, tell T3's owner`, a name is not what is awaited.
                if start > 3 && !is_one_of(word, WAITING) {
                    continue;
                }
                awaited.extend(self.read(&clause[start..])?);
            }
        }
        Some(awaited)
    }
}

fn is_one_of(word: &str, patterns: &[&str]) -> bool {
    Phrase::of(word).is_any(patterns)
}

fn is_waiting(word: &str) -> bool {
    is_one_of(word, WAITING) || is_one_of(word, LOOSE_WAITING)
}

/// The words up to the end of their clause, without remarks.
fn clause(words: &[String]) -> Vec<String> {
    let mut clause = Vec::new();
    let mut depth = 0usize;
    for (index, word) in words.iter().enumerate() {
        let is_range = words.get(index + 1).is_some_and(|next| has_digit(next));
        match word.as_str() {
            "(" => depth += 1,
            ")" if depth > 0 => depth -= 1,
            ")" => break,
            _ if depth > 0 => {}
            "-" | "–" | "—" if !is_range => break,
            _ if is_waiting(word) => break,
            _ => {
                clause.push(word.trim_end_matches([';', ']']).into());
                if word.ends_with(['.', ';', ']']) {
                    break;
                }
            }
        }
    }
    clause
}

struct Reader<'a, 'o> {
    names: Names,
    fields_are_complete: bool,
    /// No task is marked as parallel, so an earlier task that a line names is waited for anyway.
    is_sequential: bool,
    needs: Vec<Need<'a>>,
    /// How many tasks the statements name in all, once their ranges are spelt out.
    size: usize,
    omissions: &'o mut Omissions<'a>,
}

impl<'a> Reader<'a, '_> {
    fn check_size(&self) -> Result<(), Flaw> {
        order::check_size(self.size)
    }

    fn read_detail(&mut self, task: usize, Detail { line, field, text }: &Detail<'a>) {
        let Some(field @ (Field::Dependencies | Field::Blocks)) = field else {
            return self.read_words(task, *line, text);
        };
        if text.is_empty() {
            return;
        }
        match self.names.read(&self.names.words(text)) {
            Some(named) if *field == Field::Blocks => self.add(*line, &named, &[task], false),
            Some(named) => self.add(*line, &[task], &named, self.fields_are_complete),
            None => self.omissions.add(*line, Likeness::Dependency),
        }
    }

    /// Reads a task's own words, or a line of its notes.
    fn read_words(&mut self, task: usize, line: SourceLine<'a>, text: &str) {
        if !has_digit(text) {
            return;
        }
        let words = self.names.words(text);
        let Some(awaited) = self.names.awaited_in(&words) else {
            return self.omissions.add(line, Likeness::Dependency);
        };
        let is_accounted_for = |name: &usize| {
            let (first, last) = &self.names.ends[*name];
            let is_own = first[0] <= task && last.last().is_some_and(|end| task <= *end);
            is_own || awaited.contains(name) || (self.is_sequential && *name < task)
        };
        if !self.names.named_in(&words).iter().all(is_accounted_for) {
            self.omissions.add(line, Likeness::Dependency);
        }
        if !awaited.is_empty() {
            self.add(line, &[task], &awaited, false);
        }
    }

    /// Reads a line such as `User Story 3 (P2): depends on US1`.
    fn read_prose(&mut self, line: SourceLine<'a>) {
        let text = plain(line.item());
        let words = self.names.words(&text);
        let colon = words.iter().position(|word| word.ends_with(':')).map(|at| at + 1);
        let waiting = words.iter().position(|word| is_waiting(word));
        let head = &words[..colon.into_iter().chain(waiting).min().unwrap_or(0)];
        let named = self.names.named_in(head);
        let subjects = match named[..] {
            [] => None,
            [_] => Some(named),
            _ => without_remarks(&head.join(" "))
                .and_then(|head| self.names.read(&self.names.words(head.trim_end_matches(':')))),
        };
        match (subjects, self.names.awaited_in(&words)) {
            (Some(subjects), Some(awaited)) if !awaited.is_empty() => {
                self.add(line, &subjects, &awaited, false);
            }
            (_, Some(awaited)) if awaited.is_empty() => {
                let lower = text.to_lowercase();
                let tells_order = OTHER_ORDERS.iter().any(|sign| lower.contains(sign));
                if tells_order && self.names.named_in(&words).len() > 1 {
                    self.omissions.add(line, Likeness::Dependency);
                }
            }
            _ => self.omissions.add(line, Likeness::Dependency),
        }
    }

    fn add(
        &mut self,
        line: SourceLine<'a>,
        waiting: &[usize],
        awaited: &[usize],
        is_complete: bool,
    ) {
        let ends = &self.names.ends;
        let need = Need {
            line,
            waiting: waiting.iter().flat_map(|&name| &ends[name].0).copied().collect(),
            awaited: awaited.iter().flat_map(|&name| &ends[name].1).copied().collect(),
            is_complete,
        };
        self.size += need.waiting.len() + need.awaited.len();
        self.needs.push(need);
    }
}
