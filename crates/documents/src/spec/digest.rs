//! Sums up a spec, within the bounds that keep a manifest small.

use planlog_workflow::{ChangeAction, SpecChange, SpecDigest, clip};

use crate::markdown::{self, Block, Prose, Table};
use crate::text::{Phrase, clauses, says_none, split_comment};

const MAX_ITEMS: usize = 8;
/// The most characters of one item in a digest's list.
pub const MAX_ITEM_CHARS: usize = 160;
/// The most characters of a summary.
pub const MAX_SUMMARY_CHARS: usize = 300;

const CRITERIA_TITLES: &[&str] = &["success criteria", "acceptance criteria"];

const RISK_TITLES: &[&str] =
    &["risks", "known risks", "risks and mitigations", "risks mitigations"];

const ACTIONS: &[(ChangeAction, &[&str])] = &[
    (ChangeAction::Create, &["add", "added", "create", "created", "new"]),
    (ChangeAction::Delete, &["delete", "deleted", "remove", "removed"]),
    (ChangeAction::Modify, &["modify", "modified", "update", "updated", "edit", "change"]),
];

/// The summary and the main lists of a spec. A part that the spec lacks is left empty.
pub fn read(blocks: &[Block]) -> SpecDigest {
    let section =
        |titles: &[&str]| markdown::section(blocks, |title| title.starts_with_any(titles));
    SpecDigest {
        summary: summary(blocks),
        changes: changes(section(&[
            "what changes",
            "changes",
            "file change summary",
            "file inventory",
        ])),
        preserve: items(section(&["preservation", "what must not change", "preserve"])),
        success_criteria: items(section(CRITERIA_TITLES)),
        failure_modes: items(section(&["failure modes"])),
        open_questions: open_questions(section(&["open questions", "unresolved questions"])),
    }
}

/// Every success criterion that a spec states, whole and in order.
pub fn success_criteria(text: &str) -> Vec<String> {
    let blocks = markdown::parse(markdown::document(text));
    whole_items(markdown::section(&blocks, |title| title.starts_with_any(CRITERIA_TITLES)))
}

/// The items of a section of questions, without those that say that nothing is open.
fn open_questions(section: &[Block]) -> Vec<String> {
    let is_crossed_off = |item: &&Prose| item.is_ticked || item.lines[0].struck;
    let crossed_off: Vec<_> =
        markdown::prose(section).filter(is_crossed_off).map(Prose::text).collect();
    let mut questions = listed_items(&without_risks(section));
    questions.retain(|question| !crossed_off.contains(question) && !is_settled(question));
    questions.iter().take(MAX_ITEMS).map(|question| clip(question, MAX_SUMMARY_CHARS)).collect()
}

/// The blocks of a section of questions, without its tables and subsections of risks.
fn without_risks<'b, 'a>(section: &'b [Block<'a>]) -> Vec<&'b Block<'a>> {
    let are_about_risks = |names: &[Phrase]| {
        let have = |words| names.iter().any(|name| name.contains_any(words));
        have(&["risk", "risks", "mitigation", "likelihood"]) && !have(&["question", "questions"])
    };
    let mut kept = Vec::new();
    let mut index = 0;
    while let Some(block) = section.get(index) {
        match block {
            Block::Heading(heading) if Phrase::of_title(&heading.text).is_any(RISK_TITLES) => {
                index += markdown::blocks_under(section, index).len();
            }
            // The caption of such a table is no question either.
            Block::Table(table) if are_about_risks(&table.columns()) => {
                kept.pop_if(|last: &mut &Block| is_caption(last));
            }
            _ => kept.push(block),
        }
        index += 1;
    }
    kept
}

fn is_caption(block: &Block) -> bool {
    let Block::Prose(prose) = block else { return false };
    let text = prose.text();
    Phrase::of(&text).contains_any(&["risk", "risks"])
        && prose.marker.is_none()
        && !text.contains('?')
}

/// Whether an item plainly says that nothing is open, or has its answer with it. A needless
/// question costs less than a guess, so any other item is asked.
fn is_settled(item: &str) -> bool {
    const SETTLED: &[&str] = &["resolved", "answered", "decided"];
    if item.ends_with('?') {
        return false;
    }
    let words = Phrase::of(item);
    let says_all_settled = words.starts_with_any(&["all"])
        && words.contains_any(&["questions", "all resolved", "all answered"])
        && !words.contains_any(&["not", "be"])
        && words.words().next_back().is_some_and(|last| SETTLED.contains(&last));
    if says_none(item) || says_all_settled {
        return true;
    }
    item.split(['?', '(', '[']).any(|part| {
        let (label, answer) = part.split_once([':', '—', '→', ')', ']']).unwrap_or((part, ""));
        let label = Phrase::of(label);
        let announces_answer = label.is_any(&["answer", "decision", "resolution"])
            || part.starts_with(" →")
            || (item.starts_with("Q:") && part.starts_with(" A:"));
        label.is_any(SETTLED)
            || label.starts_with_any(&["resolved in", "answered in"])
            || (announces_answer && is_answer(answer))
    })
}

/// Whether `text` gives an answer, and does not only promise one.
fn is_answer(text: &str) -> bool {
    const PUT_OFF: &str = "tbd tbc todo pending needed needs required due awaiting ask open unknown \
                           unclear undecided unsure later yet maybe probably leaning must to or";
    let Some(opening) = clauses(text).first().copied().map(Phrase::of) else { return false };
    !opening.words().any(|word| PUT_OFF.split(' ').any(|known| known == word))
}

/// The first paragraph of the section that says what a plan is for.
pub fn summary(blocks: &[Block]) -> Option<String> {
    let titles = [
        "summary",
        "overview",
        "goal",
        "change summary",
        "description",
        "purpose",
        "what",
        "problem",
    ];
    titles.iter().find_map(|wanted| {
        let first =
            markdown::prose(markdown::section(blocks, |title| title.is_any(&[wanted]))).next()?;
        Some(clip(&first.text(), MAX_SUMMARY_CHARS))
    })
}

/// The first few of the things that a section lists, each shortened.
pub fn items(section: &[Block]) -> Vec<String> {
    whole_items(section).iter().take(MAX_ITEMS).map(|item| clip(item, MAX_ITEM_CHARS)).collect()
}

fn whole_items(section: &[Block]) -> Vec<String> {
    listed_items(&section.iter().collect::<Vec<_>>())
}

/// What a section lists: its items and rows, else its subheadings, else its paragraphs.
fn listed_items(section: &[&Block]) -> Vec<String> {
    let mut listed = items_and_rows(section);
    let mut subheadings = Vec::new();
    let mut paragraphs = Vec::new();
    for block in section {
        match block {
            Block::Heading(heading) => subheadings.push(heading.text.clone()),
            Block::Prose(prose) => paragraphs.push(prose),
            Block::Table(_) | Block::Code(_) => {}
        }
    }
    // Subheadings that are numbered or lettered are the list, and their bullets are details.
    let is_numbered = |title: &String| {
        title.split_once([':', '.']).is_some_and(|(number, _)| !number.contains(' '))
    };
    if listed.is_empty() || (!subheadings.is_empty() && subheadings.iter().all(is_numbered)) {
        listed = subheadings;
    }
    if listed.is_empty() {
        listed = paragraphs.into_iter().map(Prose::text).collect();
    }
    listed.retain(|item| !item.is_empty());
    listed
}

fn items_and_rows(section: &[&Block]) -> Vec<String> {
    let mut listed = Vec::new();
    // Items nested under a caption such as "Keep:" count. Other nested items are only details.
    let mut max_depth = 1;
    for block in section {
        match block {
            Block::Prose(item) if item.marker.is_some() && item.depth <= max_depth => {
                let text = item.text();
                if text.ends_with(':') {
                    max_depth = item.depth + 1;
                } else {
                    max_depth = item.depth;
                    listed.push(text);
                }
            }
            Block::Table(table) => {
                let column = table.first_column_after_id();
                listed.extend(table.rows.iter().map(|row| row.text(column)));
            }
            _ => {}
        }
    }
    listed
}

fn changes(section: &[Block]) -> Vec<SpecChange> {
    let mut changes = Vec::new();
    // The action that the latest subheading, such as "New files", implies.
    let mut implied = None;
    let mut lists_files = true;
    for block in section {
        match block {
            Block::Heading(heading) => {
                let title = Phrase::of_title(&heading.text);
                implied = ACTIONS
                    .iter()
                    .find(|(_, words)| title.contains_any(words))
                    .map(|entry| entry.0);
                lists_files = !title.contains_any(&["dependencies", "database", "state changes"]);
            }
            Block::Table(table) if lists_files => changes.extend(table_changes(table, implied)),
            Block::Prose(item) if lists_files && item.marker.is_some() && item.depth == 1 => {
                changes.extend(item_change(&item.text(), implied));
            }
            _ => {}
        }
    }
    changes.truncate(MAX_ITEMS);
    changes
}

fn table_changes(table: &Table, implied: Option<ChangeAction>) -> Vec<SpecChange> {
    let names = table.columns();
    let action =
        names.iter().position(|name| name.is_any(&["action", "type", "change type", "status"]));
    let mut rest =
        (0..names.len()).filter(|&column| Some(column) != action && !names[column].is_any(&["id"]));
    let Some(target) = rest.next() else { return Vec::new() };
    let desc = rest.next().or(action);
    let rows = table.rows.iter().filter(|row| !row.source(target).is_empty()).take(MAX_ITEMS);
    rows.map(|row| {
        let stated = action.and_then(|column| Phrase::of(&row.text(column)).look_up(ACTIONS));
        let desc = desc.map(|column| row.text(column)).unwrap_or_default();
        change(stated.or(implied), &row.text(target), &desc)
    })
    .collect()
}

fn item_change(text: &str, implied: Option<ChangeAction>) -> Option<SpecChange> {
    let words = Phrase::of(text);
    if words.starts_with_any(&["none"]) {
        return None;
    }
    if let Some(action) = words.look_up(ACTIONS)
        && let Some((_verb, rest)) = text.split_once(' ')
    {
        let (target, desc) = split_comment(rest);
        return Some(change(Some(action), target, desc));
    }
    let (target, desc) = split_comment(text);
    Some(change(implied, target, desc))
}

fn change(stated: Option<ChangeAction>, target: &str, desc: &str) -> SpecChange {
    // "Add — a parser" creates its target, whereas "Add a flag" modifies it.
    let (lead, rest) = split_comment(desc);
    let lead = Phrase::of_title(lead);
    let is_only_action = lead.words().count() == 1 || lead.is_any(&["new file"]);
    let leading = if is_only_action { lead.look_up(ACTIONS) } else { None };
    let desc = if leading.is_some() && !rest.is_empty() { rest } else { desc };
    SpecChange {
        action: stated.or(leading).unwrap_or(ChangeAction::Modify),
        target: clip(target, MAX_ITEM_CHARS),
        desc: clip(desc, MAX_ITEM_CHARS),
    }
}
