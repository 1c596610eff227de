//! Finds the verdict in a reply or a report, and has the words for rulings and votes.

use planlog_workflow::{Ruling, Vote};

use crate::text::{Phrase, Scale, first_chars};

pub const RULINGS: Scale<Ruling> = Scale {
    good: &[(Ruling::Pass, &["pass"]), (Ruling::NoRegression, &["no regression"])],
    bad: &[(Ruling::PassWithNotes, &["pass with notes"]), (Ruling::Regress, &["regress"])],
    hedged: Ruling::PassWithNotes,
    cleared: None,
};
const PANEL: Scale<Option<Vote>> = Scale {
    good: &[(Some(Vote::Approve), &["approve"])],
    bad: &[(Some(Vote::Advise), &["advise"]), (Some(Vote::Block), &["block"])],
    hedged: Some(Vote::Advise),
    cleared: None,
};
const VALIDATOR: Scale<Option<Vote>> = Scale {
    good: &[(Some(Vote::Pass), &["pass"])],
    bad: &[(Some(Vote::Warn), &["warn"]), (Some(Vote::Fail), &["fail"])],
    hedged: Some(Vote::Warn),
    cleared: None,
};
/// A critic who has not converged casts no vote.
const CRITIC: Scale<Option<Vote>> = Scale {
    good: &[(Some(Vote::Converged), &["converged"])],
    bad: &[(None, &[])],
    hedged: None,
    cleared: None,
};

/// The one of `options` that the text gives as its verdict.
///
/// What is labelled as the verdict counts, and so does an overall vote in capitals. If these
/// disagree, the worst counts. Only if there are none is the vote taken from a remark such as
/// `Overall: approve`, from a line with no other word, or from an opening such as `BLOCK: no lock`.
pub fn stated_vote(text: &str, options: &[Vote]) -> Option<Vote> {
    let scales = [PANEL, VALIDATOR, CRITIC];
    let scale = scales.iter().find(|scale| scale.good[0].0 == options.first().copied())?;
    let (mut plain, remarks): (Vec<_>, Vec<_>) =
        labelled(text, "overall").into_iter().partition(|value| opens_in_capitals(value));
    plain.retain(|value| scale.opens(value));
    plain.extend(labelled(text, "verdict"));

    let mut loose = [remarks, labelled(text, "result")].concat();
    let opening = own_lines(text).next().filter(|line| line.contains(':'));
    loose.extend(opening.filter(|line| opens_in_capitals(line)));
    loose.extend(own_lines(text).filter(|line| Phrase::of(line).words().count() == 1));
    loose.retain(|value| scale.opens(value));

    let worst_of = |values: Vec<&str>| scale.worst(values.iter().filter_map(|v| scale.read(v)));
    worst_of(plain).or_else(|| worst_of(loose))?
}

/// The worst ruling that `text` labels as its verdict.
pub fn stated_ruling(text: &str) -> Option<Ruling> {
    RULINGS.worst(labelled(text, "verdict").into_iter().filter_map(|value| RULINGS.read(value)))
}

/// Each value whose label ends in `word`: beside the label, on the line below it, or in JSON.
pub fn labelled<'t>(text: &'t str, word: &str) -> Vec<&'t str> {
    let key = format!("\"{word}\"");
    let mut values = Vec::new();
    let mut follows_label = false;
    for line in own_lines(text) {
        values.extend(line.split(&key).skip(1).filter_map(|rest| rest.split('"').nth(1)));
        let beside = after_label(line, word);
        if beside.is_none() && follows_label {
            values.push(line);
        }
        follows_label = beside == Some("");
        values.extend(beside.filter(|value| !value.is_empty()));
    }
    values
}

/// What follows on a line that begins with a label such as `Verdict:`, `## Stage 2 verdict` or `My
/// verdict is`.
fn after_label<'t>(line: &'t str, word: &str) -> Option<&'t str> {
    const OF_THE_PAST: &[&str] = &["previous", "prior", "earlier", "last", "original", "old"];
    let start = first_chars(line, 40).to_ascii_lowercase().find(word)?;
    let before = Phrase::of(&line[..start]);
    let after = line[start + word.len()..].trim_start_matches(['*', '_', '`', ' ']);
    let value = after.strip_prefix("is ").unwrap_or(after);
    let value = value.trim_start_matches([':', '：', '—', '–', '-', '=', '|', '*', '_', ' ']);
    let is_set_off = value.is_empty() || value.len() < after.len() || opens_in_capitals(value);
    let is_in_sentence = !after.is_empty() && !after.starts_with([':', '：', '—']);
    let is_label = before.words().count() <= if is_in_sentence { 2 } else { 4 };
    (is_set_off && is_label && !before.contains_any(OF_THE_PAST)).then_some(value)
}

/// The lines that are neither blank nor quoted from someone else.
fn own_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('>'))
}

fn opens_in_capitals(text: &str) -> bool {
    let first = text.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    first.is_some_and(|word| word.len() > 1 && word.chars().all(char::is_uppercase))
}
