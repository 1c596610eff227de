//! Finds the planlog commands in a shell script, without running it.

use std::collections::HashMap;
use std::path::PathBuf;

/// How deep substitutions and scripts within scripts are followed.
const MAX_DEPTH: usize = 16;
/// No real path is longer, and the limit keeps the reading of any script linear.
const MAX_DIRECTORY_BYTES: usize = 4096;
const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "eval"];
/// Programs whose arguments are only ever text.
const PRINTERS: [&str; 7] = ["echo", "printf", "grep", "rg", "cat", "git", "which"];

type Words = Vec<String>;

/// One planlog command, and what the script has set up for it.
pub struct Call {
    /// From the program's name on, and without redirections.
    pub words: Words,
    /// Where the script has gone by then, from where it began.
    pub directory: PathBuf,
    /// The plan that a variable names for it.
    pub plan: Option<String>,
}

/// The script's planlog commands, in order.
pub fn planlog_calls(script: &str) -> Vec<Call> {
    let mut commands = Vec::new();
    collect_commands(script, 0, &mut commands);
    let mut calls = Vec::new();
    let mut directory = PathBuf::new();
    for command in &commands {
        if let [program, place] = &command[..]
            && program == "cd"
        {
            if directory.as_os_str().len() < MAX_DIRECTORY_BYTES {
                directory.push(place);
            }
        } else if let Some(words) = planlog_part(command) {
            let plan = command.iter().find_map(|word| word.strip_prefix("PLANLOG_PLAN="));
            calls.push(Call { words, directory: directory.clone(), plan: plan.map(String::from) });
        }
    }
    calls
}

/// The words of each of the [`planlog_calls`].
pub fn planlog_commands(script: &str) -> Vec<Words> {
    planlog_calls(script).into_iter().map(|call| call.words).collect()
}

/// A command's words from `planlog` on, unless the command only mentions planlog.
fn planlog_part(words: &[String]) -> Option<Words> {
    let start = words.iter().position(|word| program_name(word) == "planlog")?;
    if words[..start].iter().any(|word| PRINTERS.contains(&program_name(word))) {
        return None;
    }
    Some(without_redirections(&words[start..]))
}

fn program_name(word: &str) -> &str {
    word.rsplit(['/', '\\']).next().unwrap_or(word).trim_end_matches(".exe")
}

/// Whether the next word may be a script, as after `eval`, `sh -c` or `bash -lc`.
fn precedes_script(word: &str) -> bool {
    word == "eval" || (word.starts_with('-') && word.ends_with('c'))
}

/// Keeps a command only if it may run planlog or is a `cd`, since a script may have millions of others.
fn keep_if_relevant(words: Words, commands: &mut Vec<Words>) {
    let is_cd = words.first().is_some_and(|program| program == "cd");
    if is_cd || words.iter().any(|word| program_name(word) == "planlog" || precedes_script(word)) {
        commands.push(words);
    }
}

/// Adds the script's commands, and those of each script that it hands to another shell.
fn collect_commands(script: &str, depth: usize, commands: &mut Vec<Words>) {
    let first = commands.len();
    Scanner::new(script).read_commands(None, depth, commands);
    if depth >= MAX_DEPTH {
        return;
    }
    let pairs = commands[first..].iter().flat_map(|words| words.windows(2));
    let inner_scripts: Vec<_> =
        pairs.filter(|pair| precedes_script(&pair[0])).map(|pair| pair[1].clone()).collect();
    for script in &inner_scripts {
        collect_commands(script, depth + 1, commands);
    }
}

struct Scanner<'s> {
    script: &'s str,
    /// The end of `script` that is still to be read.
    rest: &'s str,
    /// The end markers of the here-documents that begin after this line.
    markers: Vec<&'s str>,
    /// For each distinct line, how many bytes follow its last occurrence. This tells without a
    /// search whether an end marker is still to come.
    bytes_after_line: HashMap<&'s str, usize>,
}

impl<'s> Scanner<'s> {
    fn new(script: &'s str) -> Self {
        let mut bytes_after_line = HashMap::new();
        let mut bytes_left = script.len();
        for line in script.split_inclusive('\n') {
            bytes_left -= line.len();
            bytes_after_line.insert(line.trim(), bytes_left);
        }
        Self { script, rest: script, markers: Vec::new(), bytes_after_line }
    }

    /// Reads commands up to the character `end`, or to the end of the script. A command in `$(…)`
    /// or in backticks is a command of its own.
    fn read_commands(&mut self, end: Option<char>, depth: usize, commands: &mut Vec<Words>) {
        let mut words = Words::new();
        // This is absent between words. An empty word, as in `''`, is still a word.
        let mut word: Option<String> = None;
        let mut open_quote = None;
        while let Some(c) = self.next_if(|_| true) {
            let follows = |ends: &[char]| word.as_ref().is_some_and(|word| word.ends_with(ends));
            match (open_quote, c) {
                (Some(quote), _) if c == quote => open_quote = None,
                (Some('\''), _) => word.get_or_insert_default().push(c),
                (_, '\\') => {
                    if !self.skip_line_end() {
                        // A backslash before a letter or a digit stays, as in a path on Windows.
                        let escaped = self.next_if(|next| !next.is_alphanumeric());
                        word.get_or_insert_default().push(escaped.unwrap_or(c));
                    }
                }
                (None, _) if Some(c) == end => break,
                (_, '`') if depth < MAX_DEPTH => self.read_commands(Some('`'), depth + 1, commands),
                (_, '(') if depth < MAX_DEPTH && (open_quote.is_none() || follows(&['$'])) => {
                    self.read_commands(Some(')'), depth + 1, commands);
                }
                (None, '\'' | '"') => {
                    open_quote = Some(c);
                    word.get_or_insert_default();
                }
                (None, '#') if word.is_none() => self.skip_comment(),
                (None, '<') if !follows(&['<']) => {
                    self.markers.extend(end_marker(self.rest));
                    word.get_or_insert_default().push(c);
                }
                // The `&` in `2>&1` does not end the command.
                (None, '&') if follows(&['<', '>']) => word.get_or_insert_default().push(c),
                (None, ';' | '&' | '|' | '\n' | '(' | ')') => {
                    words.extend(word.take());
                    keep_if_relevant(std::mem::take(&mut words), commands);
                    if c == '\n' {
                        self.skip_here_documents();
                    }
                }
                (None, _) if c.is_whitespace() => words.extend(word.take()),
                _ => word.get_or_insert_default().push(c),
            }
        }
        words.extend(word);
        keep_if_relevant(words, commands);
    }

    fn next_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        let next = self.rest.chars().next().filter(|c| wanted(*c))?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn skip_comment(&mut self) {
        let length = self.rest.find('\n').unwrap_or(self.rest.len());
        self.rest = &self.rest[length..];
    }

    /// Skips a line end, and says whether one was next.
    fn skip_line_end(&mut self) -> bool {
        let Some(rest) = self.rest.strip_prefix('\n').or(self.rest.strip_prefix("\r\n")) else {
            return false;
        };
        self.rest = rest;
        true
    }

    /// Skips the here-documents that begin at this line. A here-document is read as commands only
    /// if a shell gets it, or if it never ends.
    fn skip_here_documents(&mut self) {
        let markers = std::mem::take(&mut self.markers);
        let read = &self.script[..self.script.len() - self.rest.len()];
        let line_above = read.lines().next_back().unwrap_or("");
        if line_above.split_whitespace().any(|word| SHELLS.contains(&program_name(word))) {
            return;
        }
        for marker in markers {
            if self.bytes_after_line.get(marker).is_some_and(|after| *after < self.rest.len()) {
                self.skip_through_line(marker);
            }
        }
    }

    fn skip_through_line(&mut self, wanted: &str) {
        for line in self.rest.split_inclusive('\n') {
            self.rest = &self.rest[line.len()..];
            if line.trim() == wanted {
                return;
            }
        }
    }
}

/// The word that ends a here-document, if a here-document opens in the text after a `<`.
fn end_marker(text: &str) -> Option<&str> {
    let text = text.strip_prefix('<')?.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    let marker = text.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    if marker.is_empty() { None } else { Some(marker) }
}

fn without_redirections(words: &[String]) -> Words {
    let mut kept = Words::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let is_redirection = word.trim_start_matches(['1', '2']).starts_with(['<', '>']);
        if !is_redirection {
            kept.push(word.clone());
        } else if word.ends_with(['<', '>']) {
            // The redirection's target is the next word.
            words.next();
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::planlog_commands;

    fn script() -> impl Strategy<Value = String> {
        let pieces =
            "planlog|answer|sh -c |eval |echo |<<|END|2>&1|$(|(|)|`|'|\"|\\|#|;|&|\n| | |語";
        let piece = prop::sample::select(pieces.split('|').collect::<Vec<_>>());
        prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn nothing_hides_an_earlier_command(script in script()) {
            let found = planlog_commands(&format!("planlog answer 1\n{script}"));
            assert_eq!(found[0], ["planlog", "answer", "1"]);
        }

        #[test]
        fn quoted_text_is_one_word_and_hides_no_later_command(text in script()) {
            let quoted = shlex::try_quote(&text).unwrap();
            let found = planlog_commands(&format!("planlog note x{quoted}\nplanlog answer 1\nEND"));
            assert_eq!(found, [["planlog", "note", &format!("x{text}")], ["planlog", "answer", "1"]]);
        }
    }

    #[test]
    fn commands_are_found_and_mentions_are_not() {
        for (script, expected) in [
            ("planlog -p x \\\n answer continue", "planlog -p x answer continue"),
            (r#"out="$(planlog answer continue 2>&1)""#, "planlog answer continue"),
            ("cd a && A=1 timeout 9 planlog 2>&1 answer 1 > log", "planlog answer 1"),
            (r#"bash -lc "sh -c 'planlog answer 1'""#, "planlog answer 1"),
            ("bash <<EOF\nplanlog answer 1\nEOF", "planlog answer 1"),
            (
                "planlog submit - <<'EOF'\nit's time: planlog answer regress\nEOF",
                "planlog submit -",
            ),
            ("echo '<<END'\nplanlog answer 1\nEND", "planlog answer 1"),
            ("git commit -m \"$(cat <<'END'\nplanlog answer 1\nEND\n)\"", ""),
            ("planlog \\\r\n answer 1\r\n", "planlog answer 1"),
            ("echo run planlog answer # planlog answer", ""),
            ("planlog note 'a; planlog answer'", "planlog note a; planlog answer"),
        ] {
            let found: Vec<_> = planlog_commands(script).iter().map(|w| w.join(" ")).collect();
            assert_eq!(found.join(" | "), expected, "{script}");
        }
    }
}
