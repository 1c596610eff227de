//! Reads the agents that a meta-plan or a reply proposes, each with its reason and its question.

use planlog_workflow::{MAX_ROLES, Pick, clip};

use crate::markdown::plain;
use crate::markdown::source_lines::{SourceLine, SourceLines};
use crate::text::Phrase;

/// The most characters that are kept of a reason or a question.
const MAX_TEXT_CHARS: usize = 240;

const REASON_LABELS: &[&str] = &["why", "reason", "rationale"];
const QUESTION_LABELS: &[&str] = &["question", "questions", "planning question"];

/// The agents on the lines `Agent: NAME`, in order. Those under a heading such as "Not selected"
/// are left out.
pub fn named_agents(text: &str) -> Vec<Pick> {
    let lines = SourceLines::of(text).lines;
    let mut picks = Vec::new();
    let mut is_left_out = false;
    for (index, line) in lines.iter().enumerate() {
        if is_heading(line) {
            is_left_out =
                Phrase::of(line.text).contains_any(&["not selected", "not consulted", "excluded"]);
        }
        if is_left_out {
            continue;
        }
        let Some(value) = agent_field(line).map(plain) else { continue };
        let (names, remark) = value.split_once(['(', '—']).unwrap_or((&value, ""));
        let rest = &lines[index + 1..];
        let end = rest.iter().position(|line| is_heading(line) || agent_field(line).is_some());
        let below = &rest[..end.unwrap_or(rest.len())];

        let reason = labelled_text(below, REASON_LABELS)
            .or_else(|| paragraph(remark.trim_end_matches(')'), below));
        let question = labelled_text(below, QUESTION_LABELS);
        for name in listed_agents(names) {
            picks.push(Pick { name, reason: reason.clone(), question: question.clone() });
        }
    }
    picks
}

fn is_heading(line: &SourceLine) -> bool {
    line.text.starts_with('#')
}

/// The Markdown beside the label `Agent`.
fn agent_field<'a>(line: &SourceLine<'a>) -> Option<&'a str> {
    let (label, value) = line.field()?;
    label.is_any(&["agent"]).then_some(value)
}

/// The first word of each item in a list such as `lucy, margo + gru`.
fn listed_agents(list: &str) -> impl Iterator<Item = String> {
    list.split([',', '+'])
        .filter_map(|item| item.split_whitespace().next())
        .map(|word| word.trim_end_matches(['.', ':']).to_owned())
        .filter(|name| !is_nobody(name))
        .take(MAX_ROLES)
}

/// Whether a word in an agent's place says that there is none, or is left over from the form.
pub(super) fn is_nobody(name: &str) -> bool {
    matches!(name.to_lowercase().as_str(), "" | "none" | "name")
}

/// The plain text of the first field in `lines` whose label starts with one of `labels`.
fn labelled_text(lines: &[SourceLine], labels: &[&str]) -> Option<String> {
    for (index, line) in lines.iter().enumerate() {
        if let Some((label, value)) = line.field()
            && label.starts_with_any(labels)
        {
            return paragraph(value, &lines[index + 1..]);
        }
    }
    None
}

/// The plain text of `start` and of the lines `below` it that carry it on, unless that is empty.
pub(super) fn paragraph(start: &str, below: &[SourceLine]) -> Option<String> {
    let mut text = start.to_owned();
    for line in below {
        let is_labelled = line.field().is_some_and(|(label, _)| {
            label.starts_with_any(REASON_LABELS) || label.starts_with_any(QUESTION_LABELS)
        });
        if line.is_blank() || line.is_item() || is_labelled {
            break;
        }
        text.push(' ');
        text.push_str(line.text.trim());
    }
    Some(clip(&plain(text.trim()), MAX_TEXT_CHARS)).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agents_are_read_from_labelled_lines_only() {
        let text = "- **Agent**: `data-minion` (schemas)\n1. **AGENT:** lucy, margo\nNot an agent: gru\nAgent: none";
        let names: Vec<_> = named_agents(text).into_iter().map(|pick| pick.name).collect();
        assert_eq!(names, ["data-minion", "lucy", "margo"]);
    }

    #[test]
    fn each_agent_has_its_own_reason_and_question() {
        let text = "### Storage\n- **Agent**: gru\n- **Planning question**: Which index,\n  and on what?\n\
                    - **Why this agent**: It is *slow*\n\n### Scope\nWhy: not gru's\n\
                    Agent: lucy (scope)\n\nAgent: margo\nTask 2 is large.\nAgent: nefario\n";
        let picks = named_agents(text);
        let reasons: Vec<_> = picks.iter().map(|pick| pick.reason.as_deref()).collect();
        assert_eq!(reasons, [Some("It is slow"), Some("scope"), Some("Task 2 is large."), None]);
        assert_eq!(picks[0].question.as_deref(), Some("Which index, and on what?"));
        assert_eq!(picks[1].question, None);
    }
}
