//! Reads the nodes and arrows of a Mermaid flowchart. A line that is not understood is an error.

use std::collections::HashMap;

use planlog_workflow::clip;

use super::Problem;
use crate::text::{Phrase, lines_with_offsets, offset_in};

/// The first words of lines that draw no node and no arrow.
const KEYWORDS: &[&str] =
    &["subgraph", "end", "style", "classdef", "class", "linkstyle", "click", "direction"];
/// `A & B --> C & D` multiplies, so the number of arrows is bounded apart from the text's size.
const MAX_ARROWS: usize = 2_000_000;

/// A flowchart whose nodes are in the order of their first mention.
#[derive(Default)]
pub struct Chart<'a> {
    pub nodes: Vec<Node<'a>>,
    pub arrows: Vec<Arrow>,
    positions_by_key: HashMap<&'a str, usize>,
}

/// A node, which is written `KEY` or `KEY[label]`.
pub struct Node<'a> {
    pub key: &'a str,
    /// Empty if the node has none.
    pub label: &'a str,
    /// The byte offset in the document of the line that first mentions the node.
    pub start: usize,
}

/// An arrow between two positions in [`Chart::nodes`]. The node `to` waits for the node `from`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    /// The byte offset in the document of the arrow's line.
    pub at: usize,
}

impl<'a> Chart<'a> {
    /// `None` if the code block, which is a slice of `text`, is not a flowchart.
    pub fn read(text: &str, code: &'a str) -> Option<Result<Self, Problem>> {
        let base = offset_in(text, code);
        let lines = lines_with_offsets(code).map(|(at, line)| (base + at, line.trim()));
        let mut lines = lines.filter(|(_, line)| {
            !line.is_empty() && !["```", "~~~", "%%"].iter().any(|mark| line.starts_with(mark))
        });
        let (start, header) = lines.next()?;
        if !Phrase::of(header).starts_with_any(&["graph", "flowchart"]) {
            return None;
        }
        let after_header = header.split_once(';').map(|(_, rest)| (start, rest));
        Some(Self::from_lines(after_header.into_iter().chain(lines)))
    }

    fn from_lines(lines: impl Iterator<Item = (usize, &'a str)>) -> Result<Self, Problem> {
        let mut chart = Self::default();
        let mut subgraphs = Vec::new();
        for (at, line) in lines {
            let mut words = line.split(|c: char| c.is_whitespace() || "[;".contains(c));
            let keyword = words.next().unwrap_or("").to_lowercase();
            if keyword == "subgraph" {
                subgraphs.extend(words.next());
            }
            if !KEYWORDS.contains(&keyword.as_str()) && chart.read_line(line, at).is_none() {
                let message = format!(
                    "cannot read `{}` in the dependency graph; write each arrow as `A --> B`",
                    clip(line, 60)
                );
                return Err(Problem { at, message });
            }
        }
        if let Some(&index) = subgraphs.iter().find_map(|key| chart.positions_by_key.get(key)) {
            let Node { key, start, .. } = chart.nodes[index];
            let message = format!("{key} is a subgraph; draw the arrows between its tasks");
            return Err(Problem { at: start, message });
        }
        Ok(chart)
    }

    /// Adds the nodes and arrows of a line such as `A --> B & C; D`. `None` if it cannot be read.
    fn read_line(&mut self, line: &'a str, at: usize) -> Option<()> {
        let mut rest = line.trim();
        // The nodes from which an arrow leads to whatever comes next.
        let mut sources = Vec::new();
        while !is_line_end(rest) {
            let mut group = vec![self.take_node(&mut rest, at)?];
            while let Some(more) = rest.strip_prefix('&') {
                rest = more.trim_start();
                group.push(self.take_node(&mut rest, at)?);
            }
            if self.arrows.len() + sources.len() * group.len() > MAX_ARROWS {
                return None;
            }
            for from in sources.drain(..) {
                self.arrows.extend(group.iter().map(|&to| Arrow { from, to, at }));
            }
            if let Some(next_statement) = rest.strip_prefix(';') {
                rest = next_statement.trim_start();
            } else if !is_line_end(rest) {
                rest = after_arrow(rest)?;
                sources = group;
            }
        }
        let ends_in_arrow = !sources.is_empty();
        if ends_in_arrow { None } else { Some(()) }
    }

    /// Takes a node, in any of its shapes, off the front of `rest`, and returns its position.
    fn take_node(&mut self, rest: &mut &'a str, start: usize) -> Option<usize> {
        let (key, mut tail) = rest.split_at(key_len(rest));
        if key.is_empty() {
            return None;
        }
        let mut label = "";
        if tail.starts_with(['[', '(', '{']) {
            let end = closing_bracket(tail)?;
            label = tail[1..end].trim_start_matches(['[', '(', '{']).trim().trim_matches('"');
            tail = &tail[end + 1..];
        }
        if let Some(class) = tail.strip_prefix(":::") {
            tail = class.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        }
        *rest = tail.trim_start();

        let index = *self.positions_by_key.entry(key).or_insert(self.nodes.len());
        match self.nodes.get_mut(index) {
            Some(node) if node.label.is_empty() => node.label = label,
            Some(_) => {}
            None => self.nodes.push(Node { key, label, start }),
        }
        Some(index)
    }
}

/// Whether nothing but perhaps a comment is left of a line.
fn is_line_end(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with("%%")
}

/// The length of the key that `text` begins with. A hyphen or a dot before a letter or digit is
/// part of the key, and any other may begin an arrow.
fn key_len(text: &str) -> usize {
    for (at, c) in text.char_indices() {
        let joins = matches!(c, '-' | '.') && text[at + 1..].starts_with(char::is_alphanumeric);
        if !c.is_alphanumeric() && c != '_' && !joins {
            return at;
        }
    }
    text.len()
}

/// Where the bracket that `text` begins with is closed. Brackets in quotes do not count.
fn closing_bracket(text: &str) -> Option<usize> {
    let mut depth = 0;
    let mut is_quoted = false;
    for (at, c) in text.char_indices() {
        match c {
            '"' => is_quoted = !is_quoted,
            '[' | '(' | '{' if !is_quoted => depth += 1,
            ']' | ')' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return Some(at);
        }
    }
    None
}

/// What follows `-->`, `-.->`, `==>`, `-- text -->` or `-->|text|`.
fn after_arrow(text: &str) -> Option<&str> {
    let (shaft, rest) = text.split_once('>')?;
    let opens = ["--", "-.", "=="].iter().any(|mark| shaft.starts_with(mark));
    // `--- text` is a line with no direction, whatever arrow may follow it.
    let is_captioned_line = shaft.starts_with("---") && shaft.contains(char::is_alphanumeric);
    if !opens || is_captioned_line || !shaft.ends_with(['-', '=']) {
        return None;
    }
    match rest.trim_start().strip_prefix('|') {
        Some(caption) => Some(caption.split_once('|')?.1.trim_start()),
        None => Some(rest.trim_start()),
    }
}

impl Node<'_> {
    /// The id and the title in a label such as `TASK-001: Writer`.
    pub fn id_and_title(&self) -> (&str, &str) {
        let ends = |c: char| c.is_whitespace() || ":<".contains(c);
        let (id, title) = self.label.split_once(ends).unwrap_or((self.label, ""));
        let title = title.trim_start_matches(':');
        let title = title.trim_start_matches("br/>").trim_start_matches("br>");
        (id, title.trim())
    }
}
