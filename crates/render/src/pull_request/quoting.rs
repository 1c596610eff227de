//! Quotes a user's text, so that on GitHub and GitLab it is only text.
//!
//! Those sites look for mentions, references and addresses after the Markdown has been parsed, so a
//! backslash does not stop them. They leave code alone, so such a word is set as code.

use planlog_workflow::clip;

use crate::text::{for_markdown, for_terminal};

/// The folders at the top of a disk.
const DISK_FOLDERS: &[&str] = &[
    "Applications",
    "Library",
    "Users",
    "Volumes",
    "builds",
    "etc",
    "home",
    "mnt",
    "nix",
    "opt",
    "private",
    "root",
    "srv",
    "tmp",
    "usr",
    "var",
    "work",
    "workspace",
    "workspaces",
];
/// Folders at the top of some disks, with which a short route such as `/media/upload` may begin too.
const DISK_OR_ROUTE_FOLDERS: &[&str] =
    &["cygdrive", "data", "export", "media", "net", "nfs", "run", "scratch", "snap", "storage"];
/// The first parts of routes that may end in a file's name.
const ROUTE_FOLDERS: &[&str] = &[".well-known", "api", "assets", "docs", "public", "static"];
/// The stems of the words by which a description closes the issue that is named next.
const CLOSING_STEMS: [&str; 4] = ["clos", "fix", "resolv", "implement"];
/// The characters that end a path within a text.
const PATH_ENDS: &str = "\"'`()<>[]{},;|=";

/// Quotes texts that were written in one checkout.
#[derive(Clone, Copy)]
pub(super) struct Quoter<'a> {
    /// The absolute path of the checkout.
    pub checkout: &'a str,
}

/// A stretch of a text.
struct Piece {
    text: String,
    is_code: bool,
}

impl Quoter<'_> {
    /// About `limit` characters of `text`, on one line. What stands between backticks stays code.
    pub fn prose(self, text: &str, limit: usize) -> String {
        let mut out = String::new();
        for Piece { text, is_code } in pieces(&shortened(&self.without_machine_paths(text), limit))
        {
            if is_code {
                out += &code_span(&text);
                continue;
            }
            // Escaping trims a text, but the spaces beside code must stay.
            let escaped = for_markdown(&text);
            if text.starts_with(' ') && !escaped.is_empty() {
                out.push(' ');
            }
            out += &escaped;
            if text.ends_with(' ') {
                out.push(' ');
            }
        }
        out
    }

    /// As [`Self::prose`], with a full stop if the text has none.
    pub fn sentence(self, text: &str, limit: usize) -> String {
        let prose = self.prose(text, limit);
        if prose.is_empty() || prose.ends_with(['.', '?', '!', '…']) {
            prose
        } else {
            prose + "."
        }
    }

    /// As [`Self::prose`], for the start of a line. There a mark or a number could begin a list, a
    /// heading, or one of GitLab's commands.
    pub fn paragraph(self, text: &str, limit: usize) -> String {
        let mut prose = self.prose(text, limit);
        let digits = prose.bytes().take_while(u8::is_ascii_digit).count();
        let marks = if digits == 0 { "#+-=>/:" } else { ".)" };
        if prose[digits..].starts_with(|c| marks.contains(c)) {
            prose.insert(digits, '\\');
        }
        prose
    }

    /// At most `limit` characters of a path, a name or a command, as code.
    pub fn code(self, text: &str, limit: usize) -> String {
        code_span(&clip(&self.without_machine_paths(text), limit))
    }

    /// Makes the paths inside the checkout relative, and cuts other absolute ones to their last part.
    fn without_machine_paths(self, text: &str) -> String {
        let mut out = String::new();
        let mut rest = text;
        let mut may_start = true;
        while let Some(c) = rest.chars().next() {
            if may_start && let Some((stand_in, after)) = self.machine_path(rest) {
                out += &stand_in;
                rest = after;
                may_start = false;
                continue;
            }
            out.push(c);
            rest = &rest[c.len_utf8()..];
            // A path may follow an option with no space, as in `-I/usr/include`.
            let ends_option = matches!(out.as_bytes(), [.., b' ', b'-', _]);
            may_start = ends_option || !(c.is_alphanumeric() || "/\\._-~…".contains(c));
        }
        out
    }

    /// If `text` starts with an absolute path: what stands for it, and the text after it.
    fn machine_path(self, text: &str) -> Option<(String, &str)> {
        let text = text.strip_prefix("file://").unwrap_or(text);
        let ends_path = |c: char| c.is_whitespace() || c == ':' || PATH_ENDS.contains(c);
        if self.checkout.len() > 1
            && let Some(after) = text.strip_prefix(self.checkout)
        {
            if let Some(inside) = after.strip_prefix(['/', '\\']) {
                return Some((String::new(), inside));
            } else if after.is_empty() || after.starts_with(ends_path) {
                return Some((".".into(), after));
            }
        }
        let has_drive = matches!(text.as_bytes(), [b'A'..=b'Z', b':', b'\\' | b'/', ..]);
        let from_top = if has_drive { &text[3..] } else { text.strip_prefix('/')? };
        let (path, after) = from_top.split_at(from_top.find(ends_path).unwrap_or(from_top.len()));
        let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
        let [top, .., last] = parts[..] else { return None };
        if !has_drive && !is_on_disk(&parts) && self.checkout.split('/').nth(1) != Some(top) {
            return None;
        }
        // The name of a home folder is the name of its user.
        let is_home = parts.len() == 2 && matches!(top, "home" | "Users");
        Some((if is_home { "~".into() } else { format!("…/{last}") }, after))
    }
}

/// Whether an absolute path with these parts is on a disk, and is no route such as `/api/users`.
/// A disk may have any folder at its top, so a longer path to a file counts wherever it starts.
fn is_on_disk(parts: &[&str]) -> bool {
    match parts {
        [top, ..] if DISK_FOLDERS.contains(top) => true,
        [top, _, .., last] => {
            let extension = last.trim_end_matches('.').rsplit_once('.').map(|(_, after)| after);
            let is_file = extension.is_some_and(|it| it.starts_with(char::is_alphabetic));
            DISK_OR_ROUTE_FOLDERS.contains(top) || (is_file && !ROUTE_FOLDERS.contains(top))
        }
        _ => false,
    }
}

/// `text` on one line. If it is over `limit`, it is cut after a word.
fn shortened(text: &str, limit: usize) -> String {
    let line = clip(text, limit);
    if line == clip(text, limit + 1) {
        return line;
    }
    match line.rsplit_once(' ') {
        Some((words, cut)) if cut.len() < words.len() => {
            format!("{}…", words.trim_end_matches([',', ';', ':', '.']))
        }
        _ => line,
    }
}

/// Divides a line into text and code. No two pieces of one kind are neighbours, since the backticks
/// of two code spans would run together.
fn pieces(line: &str) -> Vec<Piece> {
    let mut pieces = Vec::<Piece>::new();
    let mut add = |text: &str, is_code: bool| match pieces.last_mut() {
        _ if text.is_empty() => {}
        Some(last) if last.is_code == is_code => last.text += text,
        _ => pieces.push(Piece { text: text.into(), is_code }),
    };
    let parts: Vec<_> = line.split('`').collect();
    let has_spans =
        parts.len() % 2 == 1 && parts.iter().skip(1).step_by(2).all(|code| !code.trim().is_empty());
    for (index, part) in if has_spans { parts } else { vec![line] }.into_iter().enumerate() {
        if index % 2 == 1 {
            add(part, true);
            continue;
        }
        for word in part.split_inclusive(' ') {
            let start = word.len() - word.trim_start_matches(['(', '"', '\'', '“']).len();
            let core =
                word[start..].trim_end_matches([' ', '.', ',', ';', '?', '"', '\'', '”', '…']);
            let core = if core.contains('(') { core } else { core.trim_end_matches(')') };
            add(&word[..start], false);
            add(core, could_act(core));
            add(&word[start + core.len()..], false);
        }
    }
    pieces
}

/// Whether a site could take a word for a mention, a reference, an address, an emoji or a formula.
fn could_act(word: &str) -> bool {
    let lower = word.to_lowercase();
    let has_reference = word.char_indices().any(|(at, c)| {
        "#!&%~^*".contains(c)
            && word[at + 1..].starts_with(|next: char| next.is_alphanumeric() || next == '"')
    });
    let is_commit = |part: &str| part.len() >= 7 && part.bytes().all(|b| b.is_ascii_hexdigit());
    let is_emoji = |name: &str| name.contains(|c: char| c.is_ascii_alphabetic() || c == '+');
    let between_colons = word.split_once(':').and_then(|(_, rest)| rest.rsplit_once(':'));
    has_reference
        || word.contains(['@', '`', '$', '['])
        || ["://", "www.", "gh-", "{+", "{-"].iter().any(|mark| lower.contains(mark))
        || word.split(|c: char| !c.is_alphanumeric()).any(is_commit)
        || between_colons.is_some_and(|(name, _)| is_emoji(name))
}

/// One line as a code span that nothing in it can close.
fn code_span(line: &str) -> String {
    let mut text = String::new();
    let names_issue = |rest: &str| {
        rest.contains('#') || rest.contains("/issues/") || rest.to_lowercase().contains("gh-")
    };
    let mut rest = line.trim();
    while let Some((word, after)) = rest.split_once(' ') {
        // Closing words are also looked for in the unparsed text, as when it becomes a commit's
        // message. They need a plain space after them.
        let lower = word.to_lowercase();
        let closes = CLOSING_STEMS.iter().any(|stem| lower.contains(stem)) && names_issue(after);
        text += word;
        text.push(if closes { '\u{a0}' } else { ' ' });
        rest = after;
    }
    text += rest;
    if text.is_empty() {
        return text;
    }
    let most_backticks = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(most_backticks + 1);
    let pad = if most_backticks > 0 { " " } else { "" };
    format!("{fence}{pad}{}{pad}{fence}", for_terminal(&text))
}

#[cfg(test)]
mod tests {
    use super::Quoter;

    const QUOTER: Quoter = Quoter { checkout: "/data/my app" };

    #[test]
    fn words_that_could_act_become_code_and_others_stay() {
        for (text, quoted) in [
            ("Ask (@ada), fixes #1.", "Ask (`@ada`), fixes `#1`."),
            ("Use `on(31)` at 09:00:00, 50% & more!", "Use `on(31)` at 09:00:00, 50% & more!"),
            ("`a`#1 and `b` `c`", "`a#1` and `b` `c`"),
            ("one ` alone", "one `` ` `` alone"),
            ("`closes #1`", "`closes\u{a0}#1`"),
        ] {
            assert_eq!(QUOTER.prose(text, 100), quoted);
        }
        assert_eq!(QUOTER.prose("One two three, four", 17), "One two three…");
        assert_eq!(QUOTER.paragraph("/close", 100), r"\/close");
        assert_eq!(QUOTER.paragraph("12. Go", 100), r"12\. Go");
    }

    #[test]
    fn a_machines_paths_go_and_routes_stay() {
        for (text, quoted) in [
            ("cd /data/my app && cat /data/my app/src/a.rs", "cd . && cat src/a.rs"),
            ("P=/tmp/x/deps:/data/lib cc -I/usr/include", "P=…/deps:…/lib cc -I…/include"),
            (r"/home/ada C:\Users\ada\a.txt file:///home/ada/b", "~ …/a.txt …/b"),
            (
                "GET /api/users a/tmp/b https://x.test/home/a",
                "GET /api/users a/tmp/b https://x.test/home/a",
            ),
        ] {
            assert_eq!(QUOTER.without_machine_paths(text), quoted);
        }
    }
}
