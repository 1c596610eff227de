//! What a delegation's documents and replies say about agents, verdicts and approval.

use planlog_workflow::Vote;

use crate::markdown::{plain, values};
use crate::text::Phrase;

/// The words that may stand before a verdict. One of the first three must.
const LABELS: [&str; 9] =
    ["verdict", "overall", "result", "final", "my", "the", "is", "validation", "review"];

/// The names on the lines `Agent: NAME`, in order.
pub fn named_agents(text: &str) -> Vec<String> {
    let first_word =
        |item: &str| Some(item.split_whitespace().next()?.trim_end_matches(['.', ':']).to_owned());
    let names = |value: String| {
        let listed = value.split(['(', '—']).next().unwrap_or_default();
        listed.split([',', '+']).filter_map(first_word).collect::<Vec<_>>()
    };
    let mut is_left_out = false;
    let wanted = text.split_inclusive('\n').filter(|line| {
        if line.starts_with('#') {
            is_left_out = Phrase::of(line).has(&["not selected", "not consulted", "excluded"]);
        }
        !is_left_out
    });
    let wanted: String = wanted.collect();
    let all = values(&wanted, "agent").map(plain).flat_map(names);
    all.filter(|name| !["none", "name"].contains(&name.to_lowercase().as_str())).collect()
}

/// Whether a document in which no task was found is a report, and not a plan in an unknown form
/// or a stray sentence.
pub fn is_advice(text: &str) -> bool {
    let lists_tasks = |line: &str| {
        Phrase::of(line).starts(&["blocked by"])
            || (line.starts_with('|') && Phrase::of(line).has(&["blocked by", "depends on"]))
    };
    text.lines().any(|line| line.starts_with('#')) && !text.lines().any(lists_tasks)
}

/// Whether the document's first `Status` line says that it is approved.
pub fn says_approved(text: &str) -> bool {
    values(text, "status").next().is_some_and(|value| Phrase::of(value).starts(&["approved"]))
}

/// The verdict that is a line or a field of its own. An overall one counts before one that is
/// only labelled, and that before a bare word. Among equals the worst counts; `options` has it last.
pub fn stated_vote(text: &str, options: &[Vote]) -> Option<Vote> {
    let (mut found, mut expected) = (Vec::new(), None);
    for (index, line) in text.lines().filter(|line| !line.trim().is_empty()).enumerate() {
        let json = line.find("\"verdict\"").and_then(|field| line[field..].split(',').next());
        let line = json.unwrap_or(line);
        let words: Vec<_> =
            line.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let is =
            |word: &str, any: &[&str]| any.iter().any(|known| word.eq_ignore_ascii_case(known));
        let label = words.iter().take_while(|word| is(word, &LABELS)).count();
        let is_label = words[..label].iter().any(|word| is(word, &LABELS[..3]));
        let rank = is_label.then(|| {
            if words[..label].iter().any(|word| is(word, &["overall", "final"])) { 2 } else { 1 }
        });
        let vote = |at: usize| words.get(at)?.parse().ok().filter(|vote| options.contains(vote));
        let is_bare = words.len() == 1
            || (index == 0
                && words
                    .first()
                    .is_some_and(|word| line.contains(&format!("{}:", word.to_uppercase()))));
        let hedges = |own: &Vote| {
            options.iter().any(|other| other != own && words.contains(&other.as_str()))
        };
        let stated = vote(label).filter(|own| !hedges(own) && !line.trim_start().starts_with('>'));
        found.extend(rank.or(expected).or(is_bare.then_some(0)).zip(stated));
        expected = rank.filter(|_| label == words.len());
    }
    found.into_iter().max().map(|(_, vote)| vote)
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

    #[test]
    fn agents_are_read_from_labelled_lines_only() {
        let text = "- **Agent**: `data-minion` (schemas)\n1. **AGENT:** lucy, margo\nNot an agent: gru\nAgent: none";
        assert_eq!(named_agents(text), ["data-minion", "lucy", "margo"]);
    }
}
