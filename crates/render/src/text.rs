//! Escapes a user's text, so that it cannot act as markup in Markdown or as a command on a terminal.

use std::borrow::Cow;

/// The lines of `text`, each with its end: LF, CRLF or CR.
pub(crate) fn whole_lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let length = match text.find(['\r', '\n']) {
            Some(end) if text[end..].starts_with("\r\n") => end + 2,
            Some(end) => end + 1,
            None => text.len(),
        };
        let (line, rest) = text.split_at(length);
        text = rest;
        Some(line)
    })
}

/// Characters that move a cursor, or reorder the text around them.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each control character, but for line ends and tabs, spelt out as an escape.
pub fn for_terminal(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| is_control(c) && !matches!(c, '\n' | '\t');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_unsafe(c) {
            safe.extend(c.escape_unicode());
        } else {
            safe.push(c);
        }
    }
    safe.into()
}

/// `text` as one line of Markdown in which nothing is markup. It is for use after the start of a
/// line, where `#`, `-` and digits mean nothing.
pub fn for_markdown(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut chars = text.trim().chars().peekable();
    let mut previous = ' ';
    while let Some(c) = chars.next() {
        match c {
            // Most characters are small letters, which need none of the checks below.
            'a'..='z' => out.push(c),
            // An underscore inside a word starts no emphasis.
            '_' if previous.is_alphanumeric()
                && chars.peek().is_some_and(|next| next.is_alphanumeric()) =>
            {
                out.push(c);
            }
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => out.extend(['\\', c]),
            '<' => out.push_str("&lt;"),
            '&' if chars.peek().is_some_and(|next| !next.is_whitespace()) => out.push_str("&amp;"),
            _ => {
                if c.is_whitespace() {
                    if !previous.is_whitespace() {
                        out.push(' ');
                    }
                } else if is_control(c) {
                    out.extend(c.escape_unicode());
                } else {
                    out.push(c);
                }
            }
        }
        previous = c;
    }
    out
}

/// `text` in a code block that nothing in it can close.
pub(crate) fn fenced(language: &str, text: &str) -> String {
    let most_backticks = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(most_backticks.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", for_terminal(text.trim_end_matches('\n')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped_and_plain_words_are_not() {
        assert_eq!(for_markdown("edge_cases & 日本語"), "edge_cases & 日本語");
        assert_eq!(for_markdown("a|b\r\n# _c_ <!-- &lt;"), r"a\|b # \_c\_ &lt;!-- &amp;lt;");
        assert_eq!(for_markdown("![x](y) \u{1b}[2J"), r"!\[x\](y) \u{1b}\[2J");
    }

    #[test]
    fn a_terminal_gets_no_escape_sequences() {
        assert_eq!(for_terminal("a\u{1b}[31m\rb\u{202e}\r\n"), "a\\u{1b}[31m\\u{d}b\\u{202e}\n");
    }

    #[test]
    fn a_fence_outlasts_its_contents() {
        assert_eq!(fenced("diff", "+````\n"), "`````diff\n+````\n`````\n");
    }
}
