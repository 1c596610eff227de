//! The nodes and arrows of a Mermaid flowchart. A line that is not understood is an error.

use std::collections::HashMap;

use planlog_workflow::clip;

use crate::text::{Phrase, lines_at};
use crate::units::Problem;

const KEYWORDS: &[&str] =
    &["subgraph", "end", "style", "classdef", "class", "linkstyle", "click", "direction"];
/// `A & B --> C & D` multiplies, so the number of arrows is bounded apart from the text's size.
const MAX_EDGES: usize = 2_000_000;

#[derive(Default)]
pub struct Chart<'a> {
    pub nodes: Vec<Node<'a>>,
    /// Positions in `nodes`, the prerequisite first.
    pub edges: Vec<(usize, usize)>,
    by_key: HashMap<&'a str, usize>,
}

pub struct Node<'a> {
    pub key: &'a str,
    pub label: &'a str,
    pub start: usize,
}

impl<'a> Chart<'a> {
    /// `None` if the code block, which is a part of `text`, is not a flowchart.
    pub fn read(text: &str, code: &'a str) -> Option<Result<Self, Problem>> {
        let base = crate::text::offset_in(text, code);
        let lines = lines_at(code).map(|(at, line)| (base + at, line.trim()));
        let mut lines = lines.filter(|(_, line)| {
            !line.is_empty() && !["```", "~~~", "%%"].iter().any(|mark| line.starts_with(mark))
        });
        let (start, first) = lines.next()?;
        if !Phrase::of(first).starts(&["graph", "flowchart"]) {
            return None;
        }
        let (mut chart, mut groups) = (Self::default(), Vec::new());
        for (at, line) in
            first.split_once(';').map(|(_, rest)| (start, rest)).into_iter().chain(lines)
        {
            let mut words = line.split(|c: char| c.is_whitespace() || "[;".contains(c));
            let keyword = words.next().unwrap_or("").to_lowercase();
            groups.extend(words.next().filter(|_| keyword == "subgraph"));
            if !KEYWORDS.contains(&keyword.as_str()) && chart.statements(line, at).is_none() {
                let message = format!(
                    "cannot read `{}` in the dependency graph; write each arrow as `A --> B`",
                    clip(line, 60)
                );
                return Some(Err(Problem { at, message }));
            }
        }
        if let Some(node) = groups.iter().find_map(|key| chart.by_key.get(key)) {
            let Node { key, start, .. } = chart.nodes[*node];
            let message = format!("{key} is a subgraph; draw the arrows between its tasks");
            return Some(Err(Problem { at: start, message }));
        }
        Some(Ok(chart))
    }

    fn statements(&mut self, line: &'a str, at: usize) -> Option<()> {
        let (mut rest, mut before) = (line.trim(), Vec::new());
        while !rest.is_empty() && !rest.starts_with("%%") {
            let mut group = vec![self.node(&mut rest, at)?];
            while let Some(more) = rest.strip_prefix('&') {
                rest = more.trim_start();
                group.push(self.node(&mut rest, at)?);
            }
            if self.edges.len() + before.len() * group.len() > MAX_EDGES {
                return None;
            }
            self.edges.extend(before.iter().flat_map(|&a| group.iter().map(move |&b| (a, b))));
            (before, rest) = match rest.strip_prefix(';') {
                None if !rest.is_empty() && !rest.starts_with("%%") => (group, after_arrow(rest)?),
                next => (Vec::new(), next.unwrap_or("").trim_start()),
            };
        }
        before.is_empty().then_some(())
    }

    /// Takes `KEY` or `KEY[label]`, in any of its shapes, off the front of `rest`.
    fn node(&mut self, rest: &mut &'a str, start: usize) -> Option<usize> {
        let ends = |&(at, c): &(usize, char)| {
            let joins = matches!(c, '-' | '.') && rest[at + 1..].starts_with(char::is_alphanumeric);
            !c.is_alphanumeric() && c != '_' && !joins
        };
        let (key, mut tail) =
            rest.split_at(rest.char_indices().find(ends).map_or(rest.len(), |it| it.0));
        let mut label = "";
        if tail.starts_with(['[', '(', '{']) {
            let (mut depth, mut quoted) = (0, false);
            let end = tail.find(|c| {
                quoted ^= c == '"';
                depth += i32::from(!quoted)
                    * (i32::from("[({".contains(c)) - i32::from("])}".contains(c)));
                depth == 0
            })?;
            label = tail[1..end].trim_start_matches(['[', '(', '{']).trim().trim_matches('"');
            tail = &tail[end + 1..];
        }
        if let Some(class) = tail.strip_prefix(":::") {
            tail = class.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        }
        *rest = tail.trim_start();
        let index = *self.by_key.entry(key).or_insert(self.nodes.len());
        match self.nodes.get_mut(index) {
            Some(node) if node.label.is_empty() => node.label = label,
            Some(_) => {}
            None => self.nodes.push(Node { key, label, start }),
        }
        (!key.is_empty()).then_some(index)
    }
}

/// What follows `-->`, `-.->`, `==>`, `-- text -->` or `-->|text|`.
fn after_arrow(text: &str) -> Option<&str> {
    let (shaft, rest) = text.split_once('>')?;
    let opens = ["--", "-.", "=="].iter().any(|mark| shaft.starts_with(mark));
    let is_captioned = shaft.starts_with("---") && shaft.contains(char::is_alphanumeric);
    if !opens || is_captioned || !shaft.ends_with(['-', '=']) {
        return None;
    }
    match rest.trim_start().strip_prefix('|') {
        Some(caption) => Some(caption.split_once('|')?.1.trim_start()),
        None => Some(rest.trim_start()),
    }
}

impl Node<'_> {
    /// The id and the title in a label such as `TASK-001: Writer`.
    pub fn titled(&self) -> (&str, &str) {
        let ends = |c: char| c.is_whitespace() || ":<".contains(c);
        let (id, title) = self.label.split_once(ends).unwrap_or((self.label, ""));
        (
            id,
            title
                .trim_start_matches(':')
                .trim_start_matches("br/>")
                .trim_start_matches("br>")
                .trim(),
        )
    }
}
