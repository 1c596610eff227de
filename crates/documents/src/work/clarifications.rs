//! Reads the questions and answers under a spec's Clarifications, each as a decision.

use planlog_workflow::{Choice, Likeness, clip};

use super::decision_notes::DecisionsReading;
use crate::markdown::{self, Block};
use crate::text::{Phrase, unread_at};

const MAX_QUESTION_CHARS: usize = 300;
const QUESTION_LABELS: &[&str] = &["q", "question"];
const ANSWER_LABELS: &[&str] = &["a", "answer"];
/// What may stand between a question and its answer, where they share a line.
const ARROWS: &[&str] = &["→", "->", "=>"];

/// A question that has not met its answer yet.
struct Question {
    words: String,
    /// Where it is in the document.
    offset: usize,
}

pub(super) fn read(text: &str) -> DecisionsReading {
    let blocks = markdown::parse(text);
    let mut choices = Vec::new();
    let mut unread = Vec::new();
    let mut waiting: Option<Question> = None;
    for block in markdown::section(&blocks, |title| title.is_any(&["clarifications"])) {
        let Block::Prose(prose) = block else { continue };
        let is_new_passage = |line: &str| {
            after_label(line, QUESTION_LABELS).or(after_label(line, ANSWER_LABELS)).is_some()
        };
        for lines in prose.lines.chunk_by(|_, next| !is_new_passage(&next.text)) {
            let (passage, offset) = (markdown::join_lines(lines), lines[0].start);
            if let Some(words) = after_label(&passage, QUESTION_LABELS) {
                unread.extend(waiting.take().map(|question| question.offset));
                match split_at_answer(words) {
                    Some((question, answer)) => choices.push(choice(question, answer)),
                    None => waiting = Some(Question { words: words.into(), offset }),
                }
            } else if let Some(answer) = after_label(&passage, ANSWER_LABELS)
                && let Some(question) = waiting.take()
            {
                choices.push(choice(&question.words, answer));
            } else if prose.marker.is_some() && prose.depth <= 1 {
                unread.push(offset);
            }
        }
    }
    unread.extend(waiting.map(|question| question.offset));
    DecisionsReading { choices, unread: unread_at(text, unread, Likeness::Decision) }
}

/// What follows one of the `labels`, if `text` begins with it and goes on. It may have a number, as
/// `Q2:` has.
fn after_label<'t>(text: &'t str, labels: &[&str]) -> Option<&'t str> {
    let (label, rest) = without_arrow(text).split_once([':', '：'])?;
    let word = label.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ');
    Some(rest.trim()).filter(|rest| Phrase::of(word).is_any(labels) && !rest.is_empty())
}

/// Divides `question → A: answer`. A question may have arrows of its own, so a bare one counts only
/// after the question mark.
fn split_at_answer(text: &str) -> Option<(&str, &str)> {
    let labelled = text.match_indices(' ').find_map(|(at, _)| {
        let (question, rest) = text.split_at(at);
        let is_set_off = question.ends_with('?') || without_arrow(rest) != rest.trim();
        Some((question, after_label(rest, ANSWER_LABELS).filter(|_| is_set_off)?))
    });
    labelled.or_else(|| {
        let (question, rest) = text.split_at(text.find('?')? + 1);
        let answer = without_arrow(rest);
        (answer != rest.trim() && !answer.is_empty()).then_some((question, answer))
    })
}

fn without_arrow(text: &str) -> &str {
    let text = text.trim();
    ARROWS.iter().find_map(|arrow| text.strip_prefix(arrow)).unwrap_or(text).trim()
}

fn choice(question: &str, answer: &str) -> Choice {
    let topic = clip(question.trim(), MAX_QUESTION_CHARS);
    Choice { topic, chosen: answer.into(), ..Choice::default() }
}
