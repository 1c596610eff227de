//! Finds the tasks, phases and stories that a sentence names, and which of them it waits for.

use std::collections::HashMap;

use super::entry::Collected;
use super::label::is_work_noun;
use super::words::{FINISHING, HEDGES, LOOSE_WAITING, WAITING};
use super::{ListFormat, order};
use crate::text::{Phrase, first_chars, has_digit, split_while, starts_with_digit};
use crate::units::{self, Ids};

/// The most characters of a line that are searched for dependencies.
const MAX_SEARCHED_CHARS: usize = 4000;

/// What a statement can name: every task, at its position, and then the stories and phases.
pub struct Names {
    ids: Ids,
    /// For each name, the tasks with which it begins and those with which it ends.
    pub ends: Vec<(Vec<usize>, Vec<usize>)>,
    /// What the tasks are called before their ids, if that is known.
    task_noun: Option<String>,
    phase_nouns: Vec<String>,
    /// A number for each id that is only letters, since names are known by their digits.
    letters: HashMap<String, String>,
    /// A slash and the number of tasks.
    total: String,
    /// The task that has each title, and each long word of one. `None` if several have.
    titles: HashMap<String, Option<usize>>,
}

impl Names {
    pub fn of(list: &Collected, format: ListFormat) -> Self {
        let mut letters = HashMap::new();
        let mut ids = Vec::new();
        for (index, entry) in list.entries.iter().enumerate() {
            let mut id = entry.task.unit.id.clone();
            if id.chars().all(char::is_alphabetic) {
                let number = format!("Task{}", 1_000_000 + index);
                letters.insert(std::mem::replace(&mut id, number.clone()), number);
            }
            ids.push(id);
        }
        let mut ends: Vec<_> = (0..ids.len()).map(|index| (vec![index], vec![index])).collect();
        let mut places = HashMap::new();
        let mut phase_nouns = Vec::new();
        for phase in &list.phases {
            let groups: Vec<_> = order::groups(&list.entries, &phase.tasks).collect();
            // Where tasks state all that they wait for, the last may not wait for the others.
            let is_loose = format.habits().fields_are_complete;
            let opening = if is_loose { &phase.tasks } else { groups[0] };
            let closing = if is_loose { &phase.tasks } else { groups[groups.len() - 1] };
            let mut names: Vec<_> =
                phase.stories.iter().map(|story| format!("US{story}")).collect();
            if let Some((noun, number)) = phase.name.as_ref().filter(|(noun, _)| is_work_noun(noun))
            {
                names.push(format!("Phase{number}"));
                if !phase_nouns.contains(noun) {
                    phase_nouns.push(noun.clone());
                }
            }
            for name in names {
                let place = *places.entry(name.clone()).or_insert(ids.len());
                if place == ids.len() {
                    ids.push(name);
                    ends.push((opening.to_vec(), Vec::new()));
                }
                ends[place].1 = closing.to_vec();
            }
        }
        let ids = Ids::new(ids.iter().map(String::as_str));
        let total = format!("/{}", list.entries.len());
        let titles = if format == ListFormat::Checklist { titles(list) } else { HashMap::new() };
        Self { ids, ends, task_noun: list.noun.clone(), phase_nouns, letters, total, titles }
    }

    /// The first task that a clause such as `after the upload worker` seems to name by its title.
    pub fn titled_in(&self, text: &str, own: usize) -> Option<usize> {
        let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '\'');
        let tells_order = |word| is_waiting(word) || is_one_of(word, &["before"]);
        words.find(|word| tells_order(word) && !is_one_of(word, &["when"]))?;
        let titled = words.take(5).filter_map(|word| *self.titles.get(&word.to_lowercase())?);
        titled.filter(|&task| task != own).min()
    }

    /// As [`Self::words`], but there are none if `text` can have no name, as most text cannot.
    pub fn words_if_named(&self, text: &str) -> Vec<String> {
        if has_digit(text) || !self.letters.is_empty() { self.words(text) } else { Vec::new() }
    }

    /// The words of `text`, with `Task 2`, `Phase 2` and `User Story 2` each made into one.
    pub fn words(&self, text: &str) -> Vec<String> {
        let text = self.with_numbers(first_chars(text, MAX_SEARCHED_CHARS));
        let spaced = text.replace('(', " ( ").replace(')', " ) ");
        let mut words: Vec<String> = Vec::new();
        for word in spaced.split_whitespace() {
            let number = word.strip_prefix('#').unwrap_or(word);
            // `2/5` is the second of five.
            let counted = number.trim_end_matches(['.', ',']).strip_suffix(&self.total);
            if counted.is_some_and(starts_with_digit) {
                words.push(format!("Task{}", number.replacen(&self.total, "", 1)));
                continue;
            }
            let is_letter = !self.letters.is_empty() && word.starts_with("Task");
            if !starts_with_digit(number) && !is_letter {
                words.push(word.into());
                continue;
            }
            let mut prefix = words.last().and_then(|noun| self.prefix_for(noun));
            if prefix.is_some() {
                words.pop();
                words.pop_if(|last| last.eq_ignore_ascii_case("user"));
            } else if number != word {
                prefix = Some("Task");
            }
            words.push(format!("{}{number}", prefix.filter(|_| !is_letter).unwrap_or("")));
        }
        words
    }

    /// What the names have before their numbers, of the things that are called `noun`.
    fn prefix_for(&self, noun: &str) -> Option<&'static str> {
        let noun = noun.to_lowercase();
        let singular = noun.strip_suffix('s').unwrap_or(&noun);
        match &self.task_noun {
            _ if matches!(noun.as_str(), "story" | "stories") => Some("US"),
            Some(own) if *own == noun || own == singular => Some("Task"),
            _ if singular == "phase" || self.phase_nouns.iter().any(|it| it == singular) => {
                Some("Phase")
            }
            _ if singular == "task" => Some("Task"),
            None if is_work_noun(singular) && !matches!(singular, "day" | "week") => Some("Task"),
            _ => None,
        }
    }

    /// `text` with a numbered name for each letter that stands for a task.
    fn with_numbers(&self, text: &str) -> String {
        if self.letters.is_empty() {
            return text.into();
        }
        let in_word = |c: char| c.is_alphanumeric() || "_.'".contains(c);
        let mut numbered = String::new();
        let mut rest = text;
        while !rest.is_empty() {
            let (gap, tail) = split_while(rest, |c| !in_word(c));
            let (run, after) = split_while(tail, in_word);
            let word = run.trim_end_matches("'s").trim_end_matches('.');
            numbered.push_str(gap);
            let opens_sentence = numbered.is_empty() || numbered.ends_with(". ");
            let may_be_article = run == "a" || (matches!(run, "A" | "I") && opens_sentence);
            let is_article = may_be_article
                && after.starts_with(' ')
                && after[1..].starts_with(char::is_alphabetic)
                && !Phrase::of(after).starts_with_any(FINISHING);
            match self.letters.get(word).filter(|_| !is_article) {
                Some(name) => numbered.extend([name, &run[word.len()..]]),
                None => numbered.push_str(run),
            }
            rest = after;
        }
        numbered
    }

    /// What the words name, if a bare number counts too.
    pub fn numbered_in(&self, words: &[String]) -> Vec<usize> {
        Self::found_in(words, |id| self.ids.find(id))
    }

    /// What the words name by more than a bare number.
    pub fn named_in(&self, words: &[String]) -> Vec<usize> {
        Self::found_in(words, |id| self.ids.find(id).filter(|_| !starts_with_digit(id)))
    }

    fn found_in(words: &[String], find: impl Fn(&str) -> Option<usize>) -> Vec<usize> {
        let mut named = Vec::new();
        for word in words.iter().filter(|word| has_digit(word)) {
            let parts = word.split(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c));
            for part in parts.map(|part| part.trim_matches(['.', '-'])) {
                match find(part) {
                    Some(index) => named.push(index),
                    None => named.extend(part.split('-').filter_map(&find)),
                }
            }
        }
        named
    }

    /// What a field names, by ids or by the whole titles of tasks. `None` if it cannot be read.
    pub fn read_field(&self, text: &str) -> Option<Vec<usize>> {
        let titled = |title: &str| *self.titles.get(Phrase::of(title).as_str())?;
        self.read(&self.words(text)).or_else(|| text.split([',', ';']).map(titled).collect())
    }

    /// What a statement such as `T3, T5-T7` names. `None` if it cannot be read.
    pub fn read(&self, words: &[String]) -> Option<Vec<usize>> {
        Some(units::named_positions(&words.join(" "), &self.ids)?.into_iter().collect())
    }

    /// What the words say is waited for, in clauses such as `depends on T3`. `None` if such a
    /// clause cannot be read.
    pub fn awaited_in(&self, words: &[String]) -> Option<Vec<usize>> {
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
                // In `after 3 tries` the number counts something.
                let counts_nothing = self.ids.find(word).is_some()
                    && clause[first..].iter().all(|it| has_digit(it) || is_one_of(it, FINISHING));
                is_dotted_id
                    || counts_nothing
                    || (has_digit(word) && is_one_of(&words[at], WAITING))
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

fn titles(list: &Collected) -> HashMap<String, Option<usize>> {
    let mut tasks = HashMap::new();
    for (index, entry) in list.entries.iter().enumerate() {
        let title = Phrase::of(&entry.task.unit.description);
        let before_clause = title.words().take(8).take_while(|word| !is_waiting(word));
        for word in before_clause.filter(|word| word.len() > 4).chain([title.as_str()]) {
            let task = tasks.entry(word.to_owned()).or_insert(Some(index));
            task.take_if(|other| *other != index);
        }
    }
    tasks
}

fn is_one_of(word: &str, patterns: &[&str]) -> bool {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    patterns.iter().any(|pattern| word.eq_ignore_ascii_case(pattern))
}

pub fn is_waiting(word: &str) -> bool {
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
                let list_goes_on = is_range || words.get(index + 1).is_some_and(|it| it == "and");
                let ends_list = (word.ends_with(',') && !list_goes_on)
                    || (word.ends_with(':') && has_digit(word));
                if ends_list || word.ends_with(['.', ';', ']']) {
                    break;
                }
            }
        }
    }
    clause
}
