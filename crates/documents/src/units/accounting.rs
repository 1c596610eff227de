//! Compares a Markdown document with the units that were read from it, to find what was not taken.
//!
//! This knows no format. It goes by what lines look like, so it also catches what a reader missed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use planlog_workflow::{Likeness, Unit};

use super::mermaid::Chart;
use super::paths::{FileList, is_path_in_prose};
use super::words::{COUNTS, FILE_READINGS, GROUPS, ORDERING, UNIT_NOUNS, UNORDERED};
use super::{Field, Ids, Listing, ids, named_positions};
use crate::markdown::source_lines::{SourceLine, SourceLines};
use crate::markdown::{Block, Fence, plain, split_label, unstruck};
use crate::text::{
    Phrase, has_digit, split_at_digit, split_comment, split_while, starts_with_digit,
    without_remarks,
};

/// How many dependencies may be followed in one document. After that only direct ones are seen, so
/// more lines are reported, and never fewer.
const MAX_STEPS: usize = 5_000_000;
/// The most units that are compared with each other for one line.
const MAX_NAMED: usize = 32;

/// The offset of each line that looks like a task, a dependency or a file, and that `listing` does
/// not reflect. `section` is the part of the document that is only about units. It is empty if
/// units may stand anywhere.
pub fn unread_lines(
    document: &SourceLines,
    listing: &Listing,
    section: &Range<usize>,
) -> Vec<(usize, Likeness)> {
    let mut accountant = Accountant::new(&listing.units);
    let starts: BTreeMap<_, _> = listing.starts.iter().copied().zip(0..).collect();
    let mut unread = Vec::new();
    // The level of the heading that the line stands under, and the unit which that heading names.
    let mut under: Option<(usize, usize)> = None;
    for line in content_lines(document) {
        let text = content(line);
        let begun = starts.range(line.start..=line.start + line.written.len()).next();
        let begun = begun.map(|(_, unit)| *unit);
        let in_prompt = is_within(&listing.prompts, line.start);
        let in_section = section.contains(&line.start);
        let leading_id = accountant.leading_id(&text);
        let leading_unit = leading_id.and_then(|id| accountant.ids.find(id));
        let level = line.heading().map(|(level, _)| level);
        if let Some(level) = level
            && !in_prompt
        {
            let opened = begun.or(leading_unit).map(|unit| (level, unit));
            under = opened.or(under.filter(|(own_level, _)| *own_level < level));
        }

        let may_open_unit = level.is_some()
            || (opens_entry(line) && !in_prompt && (in_section || section.is_empty()));
        let has_new_id = begun.is_none() && leading_id.is_some() && leading_unit.is_none();
        let kind = match begun.or(under.map(|(_, unit)| unit)) {
            _ if may_open_unit && has_new_id => Some(Likeness::Task),
            Some(_) if in_prompt && !orders(&text) => None,
            Some(unit) if accountant.names_unordered(unit, line, &text) => {
                Some(Likeness::Dependency)
            }
            Some(unit) if !in_prompt && accountant.lists_other_files(unit, line) => {
                Some(Likeness::File)
            }
            Some(_) => None,
            None => accountant.outside_units(line, &text, in_section),
        };
        unread.extend(kind.map(|kind| (line.start, kind)));
    }
    unread
}

/// As [`unread_lines`], for the tasks and arrows of every Mermaid chart, since a reader takes at
/// most one chart. `blocks` are those of `text`.
pub fn unread_in_charts(text: &str, blocks: &[Block], units: &[Unit]) -> Vec<(usize, Likeness)> {
    let mut unread = Vec::new();
    let mut charts = Vec::new();
    for block in blocks {
        if let Block::Code(code) = block {
            charts.extend(Chart::read(text, code).and_then(Result::ok));
        }
    }
    if charts.is_empty() {
        return unread;
    }
    let mut accountant = Accountant::new(units);
    for chart in charts {
        let mut unit_of_node = Vec::new();
        for node in &chart.nodes {
            let id = accountant.leading_id(node.label).or_else(|| accountant.leading_id(node.key));
            let unit = id.and_then(|id| accountant.ids.find(id));
            if id.is_some() && unit.is_none() {
                unread.push((node.start, Likeness::Task));
            }
            unit_of_node.push(unit);
        }
        for arrow in &chart.arrows {
            if let (Some(from), Some(to)) = (unit_of_node[arrow.from], unit_of_node[arrow.to])
                && !accountant.are_ordered(from, to)
            {
                unread.push((arrow.at, Likeness::Dependency));
            }
        }
    }
    unread
}

/// The lines that have text, and are in no fence: neither one at the margin nor one in a list.
fn content_lines<'d, 'a>(
    document: &'d SourceLines<'a>,
) -> impl Iterator<Item = &'d SourceLine<'a>> {
    let mut in_list_fence = false;
    document.lines.iter().filter(|line| !line.fenced && !line.is_blank()).filter(move |line| {
        let is_mark = Fence::opened_by(line.text).is_some();
        in_list_fence = line.indent() > 0 && in_list_fence != is_mark;
        !in_list_fence && !is_mark
    })
}

/// Whether `offset` is in one of `spans`, which are in order.
fn is_within(spans: &[Range<usize>], offset: usize) -> bool {
    let index = spans.partition_point(|span| span.end <= offset);
    spans.get(index).is_some_and(|span| span.contains(&offset))
}

/// A line's plain text, without what is struck out and without its marker or box.
fn content(line: &SourceLine) -> String {
    let item = line.item();
    let unboxed = ["[ ]", "[x]", "[X]"].iter().find_map(|mark| item.strip_prefix(mark));
    unstruck(unboxed.unwrap_or(item))
}

/// Whether a line is a heading, an item, a row or a bold title, as opposed to running text.
fn opens_entry(line: &SourceLine) -> bool {
    line.is_item() || line.text.contains('|') || line.text.trim_start().starts_with(['#', '*'])
}

fn orders(text: &str) -> bool {
    text.contains('→') || text.contains("->") || says_any(text, ORDERING)
}

fn says_any(text: &str, wanted: &[&str]) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric());
    words.any(|word| wanted.iter().any(|known| word.eq_ignore_ascii_case(known)))
}

/// Knows the units, and which of them wait for which.
pub struct Accountant<'u> {
    /// Each unit's position with each of its paths, and with their last few segments.
    owned: HashSet<(usize, &'u str)>,
    ids: Ids,
    /// What the ids have before their numbers, in lower case.
    prefixes: HashSet<String>,
    /// The positions of each unit's dependencies.
    needs: Vec<Vec<usize>>,
    ordered: HashMap<(usize, usize), bool>,
    steps_left: usize,
}

impl<'u> Accountant<'u> {
    pub fn new(units: &'u [Unit]) -> Self {
        let ids = Ids::of_units(units);
        let positions = |unit: &Unit| unit.deps.iter().filter_map(|id| ids.find(id)).collect();
        let needs = units.iter().map(positions).collect();
        let prefixes = units.iter().map(|unit| prefix(&unit.id)).collect();
        let mut owned = HashSet::new();
        for (index, unit) in units.iter().enumerate() {
            for path in &unit.files {
                let tails = path.rmatch_indices('/').take(4).map(|(at, _)| &path[at + 1..]);
                owned.extend(tails.chain([path.as_str()]).map(|tail| (index, tail)));
            }
        }
        Self { owned, ids, prefixes, needs, ordered: HashMap::new(), steps_left: MAX_STEPS }
    }

    /// Whether the units are the same, or one waits for the other, even indirectly.
    pub fn are_ordered(&mut self, a: usize, b: usize) -> bool {
        if let Some(&known) = self.ordered.get(&(a, b)) {
            return known;
        }
        let are_neighbours = a == b || self.needs[a].contains(&b) || self.needs[b].contains(&a);
        let ordered = are_neighbours || self.waits_for(a, b) || self.waits_for(b, a);
        self.ordered.insert((a, b), ordered);
        ordered
    }

    fn waits_for(&mut self, waiting: usize, awaited: usize) -> bool {
        let mut seen = HashSet::new();
        let mut to_visit = vec![waiting];
        while let Some(unit) = to_visit.pop() {
            if unit == awaited {
                return true;
            }
            let Some(left) = self.steps_left.checked_sub(1 + self.needs[unit].len()) else { break };
            self.steps_left = left;
            to_visit.extend(self.needs[unit].iter().filter(|&&need| seen.insert(need)));
        }
        false
    }

    /// Whether `unit` has this path, or one that ends in it.
    pub fn owns(&self, unit: usize, path: &str) -> bool {
        self.owned.contains(&(unit, path))
    }

    /// Whether a cell or a labelled value is a list of files, and `unit` lacks one of them.
    fn lists_other_files(&self, unit: usize, line: &SourceLine) -> bool {
        let lists_others = |source: &str| {
            // Most cells are no path at all, or just the unit's one file.
            let may_list =
                source.contains(['.', '/']) && !self.owns(unit, source.trim_matches([' ', '`']));
            may_list && only_paths(source).iter().any(|path| !self.owns(unit, path))
        };
        if !line.text.contains(['.', '/']) {
            return false;
        }
        if line.text.trim_start().starts_with('|') {
            return line.text.split('|').any(lists_others);
        }
        line.field()
            .is_some_and(|(label, value)| !label.contains_any(FILE_READINGS) && lists_others(value))
    }

    /// What a line that belongs to no unit looks like.
    fn outside_units(
        &mut self,
        line: &SourceLine,
        text: &str,
        in_section: bool,
    ) -> Option<Likeness> {
        let named = self.named(text);
        // A unit's field with no unit above it is the sign of a heading that was not recognised.
        if let Some((label, value)) = line.field() {
            let field = Field::of_label(&label);
            if field == Some(Field::Dependencies) && !value.is_empty() {
                let needed = named_positions(&plain(value), &self.ids);
                if needed.is_some_and(|units| in_section || !units.is_empty()) {
                    return Some(Likeness::Dependency);
                }
            }
            if field == Some(Field::Files) && in_section && !only_paths(value).is_empty() {
                return Some(Likeness::File);
            }
        }
        let is_sentence_of_section = in_section && !text.contains('|');
        let lists_a_group = Phrase::of(text).starts_with_any(GROUPS) || says_any(text, UNORDERED);
        if named.len() < 2 || lists_a_group || !(orders(text) || is_sentence_of_section) {
            return None;
        }
        let mut stands_alone = |unit: &usize| {
            !named.iter().any(|other| other != unit && self.are_ordered(*unit, *other))
        };
        named.iter().any(&mut stands_alone).then_some(Likeness::Dependency)
    }

    /// Whether a line of `unit` names another one, which could run at the same time.
    fn names_unordered(&mut self, unit: usize, line: &SourceLine, text: &str) -> bool {
        let mut named = self.named(text);
        // Most lines name only what the unit is known to wait for.
        named.retain(|&other| !self.are_ordered(unit, other));
        if !named.is_empty() {
            let said = split_label(text).map_or(text, |(_, value)| value);
            return !says_any(text, UNORDERED) || orders(said);
        }
        // Under a label that is not known, even a bare number may be an id.
        if let Some((label, value)) = line.field()
            && Field::named(&label).is_none()
            && !label.contains_any(COUNTS)
            && value.len() <= ids::MAX_ID_CHARS
            && value.split([',', ' ']).all(|word| word.is_empty() || self.ids.find(word).is_some())
        {
            named.extend(named_positions(value, &self.ids).into_iter().flatten());
        }
        named.into_iter().any(|other| !self.are_ordered(unit, other))
    }

    /// The units that `text` names. A bare number names one only after a word such as `Task`.
    fn named(&self, text: &str) -> Vec<usize> {
        let mut named = Vec::new();
        let mut after_noun = false;
        let mut previous = "";
        for word in words(text) {
            // Only numbers are looked up, so most words cost nothing.
            if !has_digit(word) {
                after_noun &= word == "and";
                previous = word;
                continue;
            }
            after_noun = starts_with_digit(word) && (after_noun || is_unit_noun(previous));
            previous = word;
            let find = |id: &str| {
                let is_id = has_digit(id) && (after_noun || !starts_with_digit(id));
                if is_id { self.ids.find(id) } else { None }
            };
            match find(word) {
                Some(unit) => named.push(unit),
                None if word.contains('-') => named.extend(word.split('-').filter_map(find)),
                None => {}
            }
        }
        named.sort_unstable();
        named.dedup();
        named.truncate(MAX_NAMED);
        named
    }

    /// The id that `text` begins with, if it is of the same kind as the units' own.
    fn leading_id<'t>(&self, text: &'t str) -> Option<&'t str> {
        let mut words = words(text).skip_while(|word| word.eq_ignore_ascii_case("work"));
        let first = words.next()?;
        if is_unit_noun(first) && !first.ends_with('s') {
            return words.next().filter(|id| ids::is_well_formed(id));
        }
        let own = prefix(first);
        let is_like_ids = !own.is_empty() && (self.prefixes.contains(&own) || own == "wu");
        // `W1-W3` is a range, and no new id.
        let is_range = split_at_digit(first).1.contains('-');
        (is_like_ids && ids::is_well_formed(first) && (!is_range || self.ids.find(first).is_some()))
            .then_some(first)
    }
}

fn prefix(id: &str) -> String {
    split_at_digit(id).0.trim_end_matches(['-', '_', ' ', '.']).to_lowercase()
}

fn is_unit_noun(word: &str) -> bool {
    let word = word.to_lowercase();
    // Chinese and Japanese put no space before the noun.
    UNIT_NOUNS
        .iter()
        .any(|noun| word == *noun || (noun.starts_with(is_unspaced) && word.ends_with(noun)))
}

/// Whether `c` is of a script that is written without spaces around an id.
fn is_unspaced(c: char) -> bool {
    c >= '\u{2e80}'
}

/// The words of `text`, in which an id stays whole, and a path is one word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphanumeric() && !"-‑_.".contains(c));
    let by_script = runs.flat_map(|mut run| {
        std::iter::from_fn(move || {
            let script = is_unspaced(run.chars().next()?);
            let (word, rest) = split_while(run, |c| is_unspaced(c) == script);
            run = rest;
            Some(word.trim_matches(['-', '_', '.']))
        })
    });
    by_script.filter(|word| !word.is_empty())
}

/// The paths in `source`, if it is a list of files and no sentence.
fn only_paths(source: &str) -> Vec<String> {
    let list = FileList::read(source);
    let unremarked = without_remarks(source).unwrap_or_default();
    let words = Phrase::of(split_comment(&unremarked).0).words().count();
    let words_of_paths: usize =
        list.paths.iter().map(|path| Phrase::of(path).words().count()).sum();
    let is_list = !list.has_unread
        && words <= words_of_paths
        && list.paths.iter().all(|path| is_path_in_prose(path) && !path.contains(' '));
    if is_list { list.paths } else { Vec::new() }
}
