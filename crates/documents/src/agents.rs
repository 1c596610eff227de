//! What a delegation's documents and replies say about agents, verdicts and approval.

use planlog_workflow::Vote;

use crate::plain;
use crate::text::Phrase;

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

/// The last verdict that follows the word `verdict`, or else stands alone on a line. A word in a
/// sentence is none, and neither is a list of the options.
pub fn stated_vote(text: &str, options: &[Vote]) -> Option<Vote> {
    let (mut labelled, mut alone, mut is_expected) = (None, None, false);
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let words: Vec<_> =
            line.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let vote = |at: usize| words.get(at)?.parse().ok().filter(|vote| options.contains(vote));
        let single = |at: usize| vote(at).filter(|_| vote(at + 1).is_none());
        let label = words.iter().rposition(|word| word.eq_ignore_ascii_case("verdict"));
        labelled =
            label.map(|at| at + 1).or(is_expected.then_some(0)).and_then(single).or(labelled);
        // `PASS: …` may be one row of a checklist, so only a bare word or the first line counts.
        let is_first = text.trim_start().starts_with(line.trim());
        let leads = words.first().is_some_and(|word| {
            words.len() == 1 || (is_first && line.contains(&format!("{}:", word.to_uppercase())))
        });
        alone = single(0).filter(|_| leads).or(alone);
        is_expected = label.is_some_and(|at| at + 1 == words.len());
    }
    labelled.or(alone)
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
