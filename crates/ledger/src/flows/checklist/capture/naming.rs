//! Finds a name for a plan in its text.

use planlog_documents::plain;

use crate::name::PlanName;

const MAX_WORDS: usize = 5;
const MAX_CHARS: usize = 40;
/// The words that any plan's title may have at its start or its end.
const LABELS: &str = "approved changes context draft final for goal implementation of overview plan \
    proposed revised steps summary tasks to updated v2 v3";
const SMALL_WORDS: &str = "a an and at by for from in into of on the to with";

/// A few words of the plan's title or, if that says nothing, of its first line that says something.
pub(super) fn name_for(text: &str) -> PlanName {
    let text = text.trim_start_matches('\u{feff}');
    // Further down, such a line may be a comment in a piece of code.
    let title = text
        .lines()
        .take_while(|line| !line.starts_with("```"))
        .find(|line| line.starts_with("# "));
    let lines = title.into_iter().chain(text.lines());
    let mut slugs = lines.map(|line| slug(&plain(without_markers(line))));
    let slug = slugs.find(|slug| !slug.is_empty()).unwrap_or_else(|| "plan".into());
    // Windows reserves a few words.
    slug.parse().or_else(|_| format!("{slug}-plan").parse()).expect("a slug is a valid name")
}

/// A line without what makes it a heading or an item of a list.
fn without_markers(line: &str) -> &str {
    let text = line.trim_start_matches(|c: char| c.is_ascii_digit() || "#-*+.) \t".contains(c));
    ["[ ]", "[x]", "[X]"].iter().find_map(|mark| text.strip_prefix(mark)).unwrap_or(text)
}

fn slug(line: &str) -> String {
    let is_among = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let line = line.to_lowercase().replace(['\'', '’'], "").replace("[masked]", "");
    let words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut words: Vec<_> = words.skip_while(|word| is_among(LABELS, word)).collect();
    while words.last().is_some_and(|word| is_among(LABELS, word)) {
        words.pop();
    }
    words.retain(|word| !is_among(SMALL_WORDS, word));
    words.truncate(MAX_WORDS);
    while words.len() > 1 && words.join("-").chars().count() > MAX_CHARS {
        words.pop();
    }
    words.join("-").chars().take(MAX_CHARS).collect()
}

#[cfg(test)]
mod tests {
    use super::name_for;

    #[test]
    fn a_name_says_what_the_plan_is_about() {
        for (text, name) in [
            ("# Plan: Limit the login attempts\n", "limit-login-attempts"),
            ("# Rate limiting: Implementation Plan (revised)\r\n", "rate-limiting"),
            ("\u{feff}# Implementation plan for `src/auth.rs`\n", "src-auth-rs"),
            ("# Plan\n\n## Context\n\nUsers can't log out.\n", "users-cant-log-out"),
            ("Here it is.\n\n# Limit logins\n\n## Context\n", "limit-logins"),
            ("## Steps\n1. [x] Count attempts\n", "count-attempts"),
            ("# 登录限制\n", "登录限制"),
            ("# ../../one two three four five six\n", "one-two-three-four-five"),
            ("# NUL\n", "nul-plan"),
            ("???\n", "plan"),
        ] {
            assert_eq!(name_for(text).as_str(), name, "{text}");
        }
        assert_eq!(name_for(&"𝒳".repeat(500)).as_str().chars().count(), 40);
    }
}
