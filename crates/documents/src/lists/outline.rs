//! Arranges a plan's lines as a tree of headings, lead-ins, items and rows.

use std::collections::HashMap;

use super::entry::MAX_DEPTH;
use super::item::{self, BoxItem};
use super::label::{Label, Style};
use super::progress::{Progress, without_marks};
use super::rows::Row;
use super::topic::Topic;
use crate::markdown::plain;
use crate::markdown::source_lines::SourceLine;

/// The most bytes of a line that only introduces what follows.
const MAX_CAPTION_BYTES: usize = 120;

/// A plan's nodes, in the order of their lines. What is nested in a node follows it.
pub struct Outline<'a> {
    pub nodes: Vec<Node<'a>>,
    /// For each line, the innermost node that it belongs to.
    pub owners: Vec<Option<usize>>,
}

/// A line that may be a task, or may have tasks below it.
pub struct Node<'a> {
    pub line: SourceLine<'a>,
    pub kind: Kind,
    pub parent: Option<usize>,
    pub label: Option<Label>,
    /// The plain text after the label.
    pub words: String,
    /// What the node itself says that its contents are.
    pub topic: Option<Topic>,
    /// What the nearest node above says, of those that say anything.
    pub context: Option<Topic>,
    pub row: Option<Row<'a>>,
    pub is_box: bool,
    /// The node is a title which says that what stands below it is finished.
    pub is_finished: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The document's one heading of the first level.
    Title,
    Heading(usize),
    /// A paragraph that serves as a heading: it has a label, is bold, or ends in a colon.
    Lead,
    Item,
    Row,
}

impl<'a> Outline<'a> {
    /// `rows` are those of the tables among `lines`, by the positions of their lines.
    pub fn of(lines: &[SourceLine<'a>], mut rows: HashMap<usize, Row<'a>>) -> Self {
        let headings: Vec<_> = (0..lines.len()).map(|position| heading(lines, position)).collect();
        let has_title = headings.iter().flatten().filter(|(level, _)| *level == 1).count() == 1;
        let kind = |level| if level == 1 && has_title { Kind::Title } else { Kind::Heading(level) };
        let mut outline = Self { nodes: Vec::new(), owners: Vec::new() };
        let mut open: Vec<usize> = Vec::new();
        let mut follows_blank = true;
        for (position, (line, heading)) in lines.iter().zip(headings).enumerate() {
            let nodes = &outline.nodes;
            open.pop_if(|last| nodes[*last].kind == Kind::Row);
            if !line.is_blank() {
                let in_item = open.iter().any(|&node| nodes[node].holds_by_indent(line));
                let heading = heading.map(|(level, title)| (kind(level), title));
                let mut node =
                    Node::on(*line, lines.get(position + 1), rows.remove(&position), heading);
                node.take_if(|node| node.kind == Kind::Lead && in_item);
                // Text right below an item goes on with it, and so does a field.
                let is_lazy = !follows_blank
                    && node.as_ref().is_none_or(|n| n.kind == Kind::Lead && n.label.is_none())
                    && open.last().is_some_and(|&last| nodes[last].kind == Kind::Item);
                if !is_lazy {
                    outline.close(&mut open, line, node.as_ref());
                    if let Some(node) = node {
                        outline.open(&mut open, node);
                    }
                }
            }
            outline.owners.push(open.last().copied());
            follows_blank = line.is_blank();
        }
        outline
    }

    /// The node at `start` and those that it is nested in, the innermost first.
    pub fn chain(&self, start: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(start, |&node| self.nodes[node].parent)
    }

    /// Whether a title above `node` says that it is finished.
    pub fn is_under_finished(&self, node: &Node) -> bool {
        self.chain(node.parent).any(|above| self.nodes[above].is_finished)
    }

    /// Ends the `open` nodes that `line` is no part of. `next` is the line's own node.
    fn close(&self, open: &mut Vec<usize>, line: &SourceLine, next: Option<&Node>) {
        let ends = |&index: &usize| {
            let node = &self.nodes[index];
            match (node.kind, next.map(|next| next.kind)) {
                (_, Some(Kind::Title)) => true,
                (Kind::Title, _) => false,
                (Kind::Heading(own), Some(Kind::Heading(level))) => level <= own,
                (_, Some(Kind::Heading(_))) => true,
                (Kind::Item, _) => !node.holds_by_indent(line),
                (Kind::Lead, Some(Kind::Lead)) => next.is_some_and(|next| node.is_ended_by(next)),
                // `3.` right after `**2. Title**` goes on with the count.
                (Kind::Lead, Some(Kind::Item)) => {
                    let follows = node.number().map(|own| own.saturating_add(1));
                    index + 1 == self.nodes.len()
                        && follows.is_some()
                        && next.and_then(Node::number) == follows
                }
                // A caption is about what follows it at once, and not about the next paragraph.
                (Kind::Lead, None) => {
                    let next = self.nodes.get(index + 1);
                    node.is_caption()
                        && line.indent() == 0
                        && next.is_some_and(|next| next.kind != Kind::Lead)
                }
                _ => false,
            }
        };
        open.truncate(open.iter().position(ends).unwrap_or(MAX_DEPTH));
    }

    fn open(&mut self, open: &mut Vec<usize>, node: Node<'a>) {
        let parent = open.last().copied();
        let above = parent.map(|parent| &self.nodes[parent]).filter(|up| up.kind != Kind::Title);
        let context = above.and_then(|above| above.topic.or(above.context));
        open.push(self.nodes.len());
        self.nodes.push(Node { parent, context, ..node });
    }
}

impl<'a> Node<'a> {
    pub fn style(&self) -> Option<&Style> {
        self.label.as_ref().map(|label| &label.style)
    }

    pub fn id(&self) -> Option<&str> {
        self.label.as_ref().map(|label| label.id.as_str())
    }

    /// The value of a label that is only a number, such as `2` or `2b`.
    pub fn number(&self) -> Option<u32> {
        let id = self.id().filter(|_| self.style() == Some(&Style::Number))?;
        id.trim_end_matches(char::is_alphabetic).parse().ok()
    }

    /// Whether the node only introduces what follows, as `Files:` does.
    pub fn is_caption(&self) -> bool {
        self.kind == Kind::Lead
            && self.label.is_none()
            && self.words.ends_with([':', '：'])
            && run_in_title(self.line.item()).is_none()
    }

    /// Whether the node has more words than a section's name usually does.
    pub fn is_wordy(&self) -> bool {
        self.words.split(' ').count() > 3
    }

    /// `heading` is the line's kind and title, if it is a heading.
    fn on(
        line: SourceLine<'a>,
        below: Option<&SourceLine>,
        row: Option<Row<'a>>,
        heading: Option<(Kind, String)>,
    ) -> Option<Self> {
        let (kind, text) = if let Some(row) = &row {
            (Kind::Row, row.words.clone())
        } else if let Some(heading) = heading {
            heading
        } else if line.text.trim_start().starts_with(['|', '>']) {
            return None;
        } else {
            // A mark of progress serves as a bullet.
            let has_mark = !line.item().starts_with(without_marks(line.item()));
            let is_struck = line.item().starts_with("~~");
            let kind =
                if line.is_item() || has_mark || is_struck { Kind::Item } else { Kind::Lead };
            (kind, plain(BoxItem::on(&line).map_or(line.item(), |item| item.source)))
        };
        // A digit on a key cap is a number like any other.
        let text = without_marks(&text).replace("\u{fe0f}\u{20e3}", ".");
        let (mut label, mut words) = match Label::split(&text) {
            Some((label, words)) => (Some(label), words),
            None => (None, text.as_str()),
        };
        let number = item::item_number(&line);
        let own = number.map(|id| Label { id: id.into(), style: Style::Number });
        let own = own.or_else(|| row.as_ref()?.label.clone());
        // In `1. RL-101 Title` the number only counts the items.
        let is_id = |label: &Label| label.style == Style::Ticket || label.topic().is_some();
        if own.is_some() && !(number.is_some() && label.as_ref().is_some_and(is_id)) {
            (label, words) = (own, text.as_str());
        }
        let is_short = text.len() <= MAX_CAPTION_BYTES;
        let has_colon = is_short && text.ends_with([':', '：']);
        let is_bold = is_short && is_all_bold(line.item());
        let is_shouted = is_short && text.len() > 3 && text.chars().all(is_capital_or_space);
        let run_in = run_in_title(line.item()).filter(|_| kind == Kind::Lead);
        let heads_list = below.is_some_and(SourceLine::is_item)
            && text.split(' ').count() <= 3
            && text.ends_with(char::is_alphanumeric);
        let is_lead = has_colon || is_bold || is_shouted || heads_list || run_in.is_some();
        if kind == Kind::Lead && label.is_none() && !is_lead {
            return None;
        }
        let is_title = match kind {
            Kind::Title | Kind::Heading(_) => true,
            Kind::Lead => label.is_none() || is_bold || is_shouted,
            Kind::Item => label.is_none() && has_colon && text.split(' ').count() <= 3,
            Kind::Row => false,
        };
        let topic = match &label {
            Some(label) if label.style != Style::Number => label.topic(),
            _ if is_title => Topic::of(run_in.unwrap_or(words)),
            _ => None,
        };
        let words = words.into();
        let is_box = BoxItem::on(&line).is_some();
        let is_finished = is_title
            && kind != Kind::Title
            && Progress::of_title(line.item().trim_start_matches(['#', ' '])) == Progress::Done
            && (label.is_some() || topic != Some(Topic::Other));
        let (parent, context) = (None, None);
        Some(Self { line, kind, parent, label, words, topic, context, row, is_box, is_finished })
    }

    fn holds_by_indent(&self, line: &SourceLine) -> bool {
        self.kind == Kind::Item && line.indent() >= self.line.indent() + 2
    }

    /// Whether the lead-in `next` stands beside this one, and not below it.
    fn is_ended_by(&self, next: &Node) -> bool {
        if self.is_caption() {
            return next.label.is_none() || self.topic != Some(Topic::Work);
        }
        let is_note = self.label.is_some() && run_in_title(next.line.item()).is_some();
        let is_section = next.label.is_none() && !next.is_caption() && !is_note;
        is_section || (self.label.is_some() && self.style() == next.style())
    }
}

/// The level and the title of the line at `position`, if it has hashes or is underlined.
fn heading(lines: &[SourceLine], position: usize) -> Option<(usize, String)> {
    let line = &lines[position];
    let below = lines.get(position + 1).map_or("", |below| below.text);
    let is_underline = |mark| below.len() > 2 && below.chars().all(|c| c == mark);
    let stands_alone = position == 0 || lines[position - 1].is_blank();
    let underlined = ['=', '-'].into_iter().position(is_underline).filter(|_| {
        stands_alone && !line.is_blank() && !line.is_item() && !line.text.ends_with('.')
    });
    item::heading(line).or_else(|| Some((underlined? + 1, plain(line.text))))
}

fn is_all_bold(source: &str) -> bool {
    source.starts_with("**") && source.ends_with("**") && source.matches("**").count() == 2
}

/// The title with which a paragraph begins, as in `**Add the column.** It is…`. A label is none.
fn run_in_title(source: &str) -> Option<&str> {
    let (title, rest) = source.strip_prefix("**")?.split_once("**")?;
    (!title.ends_with(':') && !rest.starts_with(':') && !rest.is_empty()).then_some(title)
}

fn is_capital_or_space(c: char) -> bool {
    c.is_uppercase() || c == ' '
}
