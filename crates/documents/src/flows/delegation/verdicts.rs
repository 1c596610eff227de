//! Reads what a delegation's documents and replies say about verdicts and approval.

use planlog_workflow::Vote;

use crate::markdown::labelled_values;
use crate::text::Phrase;

/// The words of which a verdict's label must have at least one.
const LABEL_WORDS: &[&str] = &["verdict", "overall", "result"];
/// The other words that a verdict's label may have.
const FILLER_WORDS: &[&str] = &["final", "my", "the", "is", "validation", "review"];

/// Whether a document in which no task was found is a report, and not a plan in an unknown form
/// or a stray sentence.
pub fn is_advisory_report(text: &str) -> bool {
    let lists_tasks = |line: &str| {
        Phrase::of(line).starts_with_any(&["blocked by"])
            || (line.starts_with('|')
                && Phrase::of(line).contains_any(&["blocked by", "depends on"]))
    };
    text.lines().any(|line| line.starts_with('#')) && !text.lines().any(lists_tasks)
}

/// Whether the document's first `Status` line says that it is approved.
pub fn says_approved(text: &str) -> bool {
    labelled_values(text, "status")
        .next()
        .is_some_and(|value| Phrase::of(value).starts_with_any(&["approved"]))
}

/// The one of `options` that the text gives as its verdict, on a line or in a field of its own.
///
/// An overall verdict counts before one that is only labelled, and that before a bare word. Among
/// equals the worst counts, which is the greatest in the order of [`Vote`].
pub fn stated_vote(text: &str, options: &[Vote]) -> Option<Vote> {
    let mut found = Vec::new();
    // The strength of a label that stood alone on the line before.
    let mut label_above = None;
    for (index, line) in text.lines().filter(|line| !line.trim().is_empty()).enumerate() {
        let line = json_verdict_field(line).unwrap_or(line);
        let words: Vec<_> =
            line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let in_label = |word: &&&str| is_among(word, LABEL_WORDS) || is_among(word, FILLER_WORDS);
        let (label, value) = words.split_at(words.iter().take_while(in_label).count());
        let own_label = label_strength(label);

        let opens_reply = index == 0
            && words
                .first()
                .is_some_and(|word| line.contains(&format!("{}:", word.to_uppercase())));
        let bare = (words.len() == 1 || opens_reply).then_some(Strength::Bare);
        let is_quotation = line.trim_start().starts_with('>');
        if !is_quotation
            && let Some(strength) = own_label.or(label_above).or(bare)
            && let Some(vote) = only_vote(value, options)
        {
            found.push((strength, vote));
        }
        label_above = if value.is_empty() { own_label } else { None };
    }
    found.into_iter().max().map(|(_, vote)| vote)
}

/// How clearly a vote is marked as the verdict, the weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// The vote is alone on its line, or opens the reply as in `BLOCK: tokens never expire`.
    Bare,
    Labelled,
    Overall,
}

fn label_strength(label: &[&str]) -> Option<Strength> {
    if !label.iter().any(|word| is_among(word, LABEL_WORDS)) {
        None
    } else if label.iter().any(|word| is_among(word, &["overall", "final"])) {
        Some(Strength::Overall)
    } else {
        Some(Strength::Labelled)
    }
}

/// The vote that `words` begin with, unless they name another of the `options` too.
fn only_vote(words: &[&str], options: &[Vote]) -> Option<Vote> {
    let vote: Vote = words.first()?.parse().ok()?;
    let names_another =
        options.iter().any(|other| *other != vote && words.contains(&other.as_str()));
    (options.contains(&vote) && !names_another).then_some(vote)
}

/// The `"verdict": "…"` on a line of JSON.
fn json_verdict_field(line: &str) -> Option<&str> {
    line[line.find("\"verdict\"")?..].split(',').next()
}

fn is_among(word: &str, known: &[&str]) -> bool {
    known.iter().any(|other| word.eq_ignore_ascii_case(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_is_its_own_line_or_field() {
        for (text, vote) in [
            ("APPROVE", Some(Vote::Approve)),
            ("**Verdict**: block\r\n\r\nI would approve once it is fixed.", Some(Vote::Block)),
            ("## Verdict\n\nADVISE, with two notes", Some(Vote::Advise)),
            (r#"{"verdict": "BLOCK", "findings": []}"#, Some(Vote::Block)),
            ("BLOCK: tokens never expire", Some(Vote::Block)),
            ("Verdict: BLOCK\n\nApprove\n", Some(Vote::Block)),
            (
                "Verdict: BLOCK\n\nFix both to reach verdict APPROVE.\n> Verdict: APPROVE",
                Some(Vote::Block),
            ),
            ("Verdict: BLOCK\n### Scope\nVerdict: APPROVE", Some(Vote::Block)),
            ("**Overall: ADVISE**\n### Scope\nVerdict: BLOCK", Some(Vote::Advise)),
            ("Verdict: APPROVE only if fixed, otherwise BLOCK", None),
            ("Nothing here should block the work.", None),
            ("Verdict: APPROVE | ADVISE | BLOCK", None),
        ] {
            assert_eq!(stated_vote(text, Vote::PANEL), vote, "{text}");
        }
    }
}
