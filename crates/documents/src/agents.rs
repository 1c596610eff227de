//! What a delegation's documents and replies say about agents, verdicts and approval.

use planlog_workflow::Vote;

use crate::plain;
use crate::text::Phrase;

/// The words that may stand before a verdict. One of the first three must.
const LABELS: [&str; 9] =
    ["verdict", "overall", "result", "final", "my", "the", "is", "validation", "review"];

/// The value of each `Label: value` line, whatever list or emphasis marks it has.
fn labelled<'a>(text: &'a str, label: &'a str) -> impl Iterator<Item = String> + 'a {
    text.lines().filter_map(move |line| {
        let (before, value) = line.split_once(':')?;
        let is_it = before.len() <= 40 && Phrase::of_title(before).is(&[label]);
        is_it.then(|| plain(value.trim_start_matches(['*', '_']).trim()))
    })
}

/// The names on the lines `Agent: NAME`, in order.
pub fn named_agents(text: &str) -> Vec<String> {
    let first_word =
        |item: &str| Some(item.split_whitespace().next()?.trim_end_matches(['.', ':']).to_owned());
    let names = |value: String| {
        let listed = value.split(['(', '—']).next().unwrap_or_default();
        listed.split([',', '+']).filter_map(first_word).collect::<Vec<_>>()
    };
    let all = labelled(text, "agent").flat_map(names);
    all.filter(|name| !["none", "name"].contains(&name.to_lowercase().as_str())).collect()
}

/// Whether the document's first `Status` line says that it is approved.
pub fn says_approved(text: &str) -> bool {
    labelled(text, "status").next().is_some_and(|value| Phrase::of(&value).starts(&["approved"]))
}

/// The verdict that is a line or a field of its own. An overall one counts before one that is
/// only labelled, and that before a bare word. Among equals the worst counts; `options` has it last.
pub fn stated_vote(text: &str, options: &[Vote]) -> Option<Vote> {
    let (mut found, mut expected) = (Vec::new(), None);
    for (index, line) in text.lines().filter(|line| !line.trim().is_empty()).enumerate() {
        let line = line.find("\"verdict\"").map_or(line, |field| &line[field..]);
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
        let stated = vote(label)
            .filter(|_| vote(label + 1).is_none() && !line.trim_start().starts_with('>'));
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
