//! Finds the planlog commands in a shell script, without running it.

use std::iter::Peekable;
use std::str::Chars;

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

/// Adds the script's commands, and those of each script that it hands to another shell.
fn read(script: &str, depth: usize, commands: &mut Vec<Words>) {
    let first = commands.len();
    split(&mut without_here_documents(script).chars().peekable(), None, depth, commands);
    let is_flag = |word: &str| word == "eval" || (word.starts_with('-') && word.ends_with('c'));
    let pairs = commands[first..].iter().flat_map(|words| words.windows(2));
    let inner: Vec<_> =
        pairs.filter(|pair| is_flag(&pair[0])).map(|pair| pair[1].clone()).collect();
    for script in inner.iter().filter(|_| depth < MAX_DEPTH) {
        read(script, depth + 1, commands);
    }
}

/// A here-document is text, unless a shell reads it.
fn without_here_documents(script: &str) -> String {
    let (mut kept, mut lines) = (String::new(), script.lines());
    while let Some(line) = lines.next() {
        kept.extend([line, "\n"]);
        let Some((before, after)) = line.split_once("<<") else { continue };
        let marker = after.trim_start_matches(['-', ' ', '\'', '"', '\\']);
        let end = marker.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or("");
        let is_run = line.split_whitespace().any(|word| SHELLS.contains(&program(word)));
        let is_end = |line: &str| line.trim() == end;
        if !end.is_empty() && !before.ends_with('<') && !is_run && lines.clone().any(is_end) {
            lines.find(|line| is_end(line));
        }
    }
    kept
}

/// Reads commands up to `end`. One in `$(…)` or backticks is a command of its own.
fn split(chars: &mut Peekable<Chars>, end: Option<char>, depth: usize, commands: &mut Vec<Words>) {
    let (mut words, mut word, mut quote) = (Words::new(), None::<String>, None);
    while let Some(c) = chars.next() {
        let ends_with = |ends: &[char]| word.as_ref().is_some_and(|word| word.ends_with(ends));
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => word.get_or_insert_default().push(c),
            (_, '\\') if chars.next_if_eq(&'\n').is_some() => {}
            (_, '\\') => word
                .get_or_insert_default()
                .push(chars.next_if(|c| !c.is_alphanumeric()).unwrap_or(c)),
            (None, _) if Some(c) == end => break,
            (_, '`' | '(')
                if depth < MAX_DEPTH && (c == '`' || quote.is_none() || ends_with(&['$'])) =>
            {
                split(chars, Some(if c == '(' { ')' } else { c }), depth + 1, commands);
            }
            (None, '\'' | '"') => (quote, _) = (Some(c), word.get_or_insert_default()),
            (None, '#') if word.is_none() => while chars.next_if(|c| *c != '\n').is_some() {},
            (None, '&') if ends_with(&['<', '>']) => word.get_or_insert_default().push(c),
            (None, ';' | '&' | '|' | '\n' | '(' | ')') => {
                words.extend(word.take());
                commands.push(std::mem::take(&mut words));
            }
            (None, _) if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    commands.push(words);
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
            ("echo run planlog answer # planlog answer", ""),
            ("planlog note 'a; planlog answer'", "planlog note a; planlog answer"),
        ] {
            let found: Vec<_> =
                super::planlog_commands(script).iter().map(|w| w.join(" ")).collect();
            assert_eq!(found.join(" | "), expected, "{script}");
        }
    }
}
