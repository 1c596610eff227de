//! Finds the planlog commands in a shell script, without running it.

use std::collections::HashMap;

const MAX_DEPTH: usize = 16;
const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "eval"];
/// Programs whose arguments are only ever text.
const PRINTERS: [&str; 7] = ["echo", "printf", "grep", "rg", "cat", "git", "which"];

type Words = Vec<String>;

/// The words of each planlog command, from the program's name on and without redirections.
pub fn planlog_commands(script: &str) -> Vec<Words> {
    let mut commands = Vec::new();
    read(script, 0, &mut commands);
    let own = |words: Words| {
        let start = words.iter().position(|word| program(word) == "planlog")?;
        let is_text = words[..start].iter().any(|word| PRINTERS.contains(&program(word)));
        (!is_text).then(|| without_redirections(&words[start..]))
    };
    commands.into_iter().filter_map(own).collect()
}

fn program(word: &str) -> &str {
    word.rsplit(['/', '\\']).next().unwrap_or(word).trim_end_matches(".exe")
}

fn precedes_script(word: &str) -> bool {
    word == "eval" || (word.starts_with('-') && word.ends_with('c'))
}

/// Only these commands are kept, since a script may have millions of others.
fn may_run_planlog(words: &Words) -> bool {
    words.iter().any(|word| program(word) == "planlog" || precedes_script(word))
}

/// Adds the script's commands, and those of each script that it hands to another shell.
fn read(script: &str, depth: usize, commands: &mut Vec<Words>) {
    let first = commands.len();
    Scanner::new(script).split(None, depth, commands);
    let pairs = commands[first..].iter().flat_map(|words| words.windows(2));
    let inner: Vec<_> =
        pairs.filter(|pair| precedes_script(&pair[0])).map(|pair| pair[1].clone()).collect();
    for script in inner.iter().filter(|_| depth < MAX_DEPTH) {
        read(script, depth + 1, commands);
    }
}

struct Scanner<'s> {
    script: &'s str,
    rest: &'s str,
    /// The end markers of the here-documents that begin after this line.
    markers: Vec<&'s str>,
    /// Each distinct line, and how many bytes follow the last one like it.
    last_lines: HashMap<&'s str, usize>,
}

impl<'s> Scanner<'s> {
    fn new(script: &'s str) -> Self {
        let lines = script.split_inclusive('\n').scan(script.len(), |left, line| {
            *left -= line.len();
            Some((line.trim(), *left))
        });
        Self { script, rest: script, markers: Vec::new(), last_lines: lines.collect() }
    }

    fn next_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        let next = self.rest.chars().next().filter(|c| wanted(*c))?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    /// Reads commands up to `end`. One in `$(…)` or backticks is a command of its own.
    fn split(&mut self, end: Option<char>, depth: usize, commands: &mut Vec<Words>) {
        let (mut words, mut word, mut quote) = (Words::new(), None::<String>, None);
        while let Some(c) = self.next_if(|_| true) {
            let ends_with = |ends: &[char]| word.as_ref().is_some_and(|word| word.ends_with(ends));
            match (quote, c) {
                (Some(open), _) if c == open => quote = None,
                (Some('\''), _) => word.get_or_insert_default().push(c),
                (_, '\\') if self.next_line() => {}
                (_, '\\') => {
                    let escaped = self.next_if(|c| !c.is_alphanumeric());
                    word.get_or_insert_default().push(escaped.unwrap_or(c));
                }
                (None, _) if Some(c) == end => break,
                (_, '`' | '(')
                    if depth < MAX_DEPTH && (c == '`' || quote.is_none() || ends_with(&['$'])) =>
                {
                    self.split(Some(if c == '(' { ')' } else { c }), depth + 1, commands);
                }
                (None, '\'' | '"') => (quote, _) = (Some(c), word.get_or_insert_default()),
                (None, '#') if word.is_none() => while self.next_if(|c| c != '\n').is_some() {},
                (None, '<') if !ends_with(&['<']) => {
                    self.markers.extend(end_marker(self.rest));
                    word.get_or_insert_default().push(c);
                }
                (None, '&') if ends_with(&['<', '>']) => word.get_or_insert_default().push(c),
                (None, ';' | '&' | '|' | '\n' | '(' | ')') => {
                    words.extend(word.take());
                    commands.extend(Some(std::mem::take(&mut words)).filter(may_run_planlog));
                    if c == '\n' {
                        self.skip_here_documents();
                    }
                }
                (None, _) if c.is_whitespace() => words.extend(word.take()),
                _ => word.get_or_insert_default().push(c),
            }
        }
        words.extend(word);
        commands.extend(Some(words).filter(may_run_planlog));
    }

    /// Passes a line end, if one is next.
    fn next_line(&mut self) -> bool {
        let rest = self.rest.strip_prefix('\n').or(self.rest.strip_prefix("\r\n"));
        rest.inspect(|rest| self.rest = rest).is_some()
    }

    /// A here-document is text, unless a shell reads it or it never ends.
    fn skip_here_documents(&mut self) {
        let above = self.script[..self.script.len() - self.rest.len()].lines().next_back();
        let is_run = above.unwrap_or("").split_whitespace().any(|it| SHELLS.contains(&program(it)));
        for marker in std::mem::take(&mut self.markers) {
            if !is_run && self.last_lines.get(marker).is_some_and(|left| *left < self.rest.len()) {
                let mut lines = self.rest.split_inclusive('\n');
                lines.find(|line| {
                    self.rest = &self.rest[line.len()..];
                    line.trim() == marker
                });
            }
        }
    }
}

/// The word that ends a here-document, if one opens in the text after a `<`.
fn end_marker(text: &str) -> Option<&str> {
    let marker = text.strip_prefix('<')?.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    marker.split(|c: char| !c.is_alphanumeric() && c != '_').next().filter(|it| !it.is_empty())
}

fn without_redirections(words: &[String]) -> Words {
    let (mut kept, mut words) = (Words::new(), words.iter());
    while let Some(word) = words.next() {
        if !word.trim_start_matches(['1', '2']).starts_with(['<', '>']) {
            kept.push(word.clone());
        } else if word.ends_with(['<', '>']) {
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
        let piece = prop::sample::select(Vec::from_iter(pieces.split('|')));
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
