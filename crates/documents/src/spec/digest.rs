//! The gist of a spec, within the bounds that keep a manifest small.

use planlog_workflow::{Change, ChangeAction, SpecDigest, clip};

use crate::markdown::{self, Block, Table};
use crate::text::{Phrase, split_comment};

const MAX_ITEMS: usize = 8;
const MAX_ITEM_CHARS: usize = 160;
pub const MAX_SUMMARY_CHARS: usize = 300;

const ACTIONS: &[(ChangeAction, &[&str])] = &[
    (ChangeAction::Create, &["add", "added", "create", "created", "new"]),
    (ChangeAction::Delete, &["delete", "deleted", "remove", "removed"]),
    (ChangeAction::Modify, &["modify", "modified", "update", "updated", "edit", "change"]),
];

pub fn read(blocks: &[Block]) -> SpecDigest {
    let section = |titles: &[&str]| markdown::section(blocks, |title| title.starts(titles));
    SpecDigest {
        summary: summary(blocks),
        changes: changes(section(&[
            "what changes",
            "changes",
            "file change summary",
            "file inventory",
        ])),
        preserve: items(section(&["preservation", "what must not change", "preserve"])),
        success_criteria: items(section(&["success criteria", "acceptance criteria"])),
        failure_modes: items(section(&["failure modes"])),
    }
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
            markdown::prose(markdown::section(blocks, |title| title.is(&[wanted]))).next()?;
        Some(clip(&first.text(), MAX_SUMMARY_CHARS))
    })
}

/// What a section lists: its items and rows, else its subheadings, else its paragraphs.
pub fn items(section: &[Block]) -> Vec<String> {
    let mut listed = Vec::new();
    // The depth of the items that count. Those under a mere caption do; details do not.
    let mut depth = 1;
    for block in section {
        match block {
            Block::Prose(item) if item.marker.is_some() && item.depth <= depth => {
                let text = item.text();
                depth = item.depth + usize::from(text.ends_with(':'));
                listed.extend(Some(text).filter(|text| !text.ends_with(':')));
            }
            Block::Table(table) => {
                let column =
                    usize::from(table.columns().first().is_some_and(|name| name.is(&["id"])));
                listed.extend(table.rows.iter().take(MAX_ITEMS).map(|row| row.text(column)));
            }
            _ => {}
        }
    }
    let subheadings: Vec<_> = markdown::headings(section).map(|(_, h)| h.text.clone()).collect();
    // Subheadings that are numbered or lettered are the list, and their bullets are details.
    let enumerated =
        |title: &String| title.split_once([':', '.']).is_some_and(|(n, _)| !n.contains(' '));
    if listed.is_empty() || (!subheadings.is_empty() && subheadings.iter().all(enumerated)) {
        listed = subheadings;
    }
    if listed.is_empty() {
        listed = markdown::prose(section).map(|prose| prose.text()).collect();
    }
    let filled = listed.iter().filter(|item| !item.is_empty());
    filled.take(MAX_ITEMS).map(|item| clip(item, MAX_ITEM_CHARS)).collect()
}

fn changes(section: &[Block]) -> Vec<Change> {
    let mut changes = Vec::new();
    let (mut implied, mut wanted) = (None, true);
    for block in section {
        match block {
            Block::Heading(heading) => {
                let title = Phrase::of_title(&heading.text);
                implied = ACTIONS.iter().find(|(_, words)| title.has(words)).map(|entry| entry.0);
                wanted = !title.has(&["dependencies", "database", "state changes"]);
            }
            Block::Table(table) if wanted => changes.extend(table_changes(table, implied)),
            Block::Prose(item) if wanted && item.marker.is_some() && item.depth == 1 => {
                changes.extend(item_change(&item.text(), implied));
            }
            _ => {}
        }
    }
    changes.truncate(MAX_ITEMS);
    changes
}

fn table_changes(table: &Table, implied: Option<ChangeAction>) -> Vec<Change> {
    let names = table.columns();
    let action =
        names.iter().position(|name| name.is(&["action", "type", "change type", "status"]));
    let mut rest =
        (0..names.len()).filter(|&column| Some(column) != action && !names[column].is(&["id"]));
    let (Some(target), desc) = (rest.next(), rest.next().or(action)) else { return Vec::new() };
    let rows = table.rows.iter().filter(|row| !row.source(target).is_empty()).take(MAX_ITEMS);
    rows.map(|row| {
        let stated = action.and_then(|column| Phrase::of(&row.text(column)).pick(ACTIONS));
        let desc = desc.map(|column| row.text(column)).unwrap_or_default();
        change(stated.or(implied), &row.text(target), &desc)
    })
    .collect()
}

fn item_change(text: &str, implied: Option<ChangeAction>) -> Option<Change> {
    let words = Phrase::of(text);
    if words.starts(&["none"]) {
        return None;
    }
    let stated = words.pick(ACTIONS).zip(text.split_once(' '));
    let text = stated.map_or(text, |(_, (_, rest))| rest);
    let (target, desc) = split_comment(text);
    Some(change(stated.map(|(action, _)| action).or(implied), target, desc))
}

fn change(stated: Option<ChangeAction>, target: &str, desc: &str) -> Change {
    // "Add — a parser" creates its target, whereas "Add a flag" modifies it.
    let (lead, rest) = split_comment(desc);
    let lead = Phrase::of_title(lead);
    let leading =
        lead.pick(ACTIONS).filter(|_| lead.words().count() == 1 || lead.is(&["new file"]));
    let desc = if leading.is_some() && !rest.is_empty() { rest } else { desc };
    Change {
        action: stated.or(leading).unwrap_or(ChangeAction::Modify),
        target: clip(target, MAX_ITEM_CHARS),
        desc: clip(desc, MAX_ITEM_CHARS),
    }
}
