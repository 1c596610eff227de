//! Owned paths: files, directories and globs, compared without looking at any disk.

/// Past this many alternatives, a path's remaining braces count as `*`.
const MAX_ALTERNATIVES: usize = 64;
/// Comparing two globs takes the product of their lengths, so longer text is only a name.
const MAX_GLOB_BYTES: usize = 1024;

/// Whether two owned paths can name one file.
pub fn overlaps(a: &str, b: &str) -> bool {
    let others = Pattern::all(b);
    Pattern::all(a).iter().any(|own| others.iter().any(|other| own.meets(other)))
}

/// Whether `owned` covers the file at `path`, in which no character is special.
pub(super) fn covers(owned: &str, path: &str) -> bool {
    let file = Pattern { text: normalise(path), is_glob: false };
    Pattern::all(owned).iter().any(|own| own.text == file.text || own.meets(&file))
}

/// The words of some prose, without the punctuation that may surround a path.
pub fn path_words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| c.is_whitespace() || ";\"'`“”".contains(c));
    pieces.flat_map(split_at_brackets).map(|word| word.trim_end_matches([',', '.', ':']))
}

/// Brackets end a word, but for those of a folder, as in `app/(shop)/page.tsx`, and of a call.
fn split_at_brackets(piece: &str) -> Vec<&str> {
    if piece.contains("()") {
        return vec![piece];
    }
    if !piece.contains(")/") {
        return piece.split(['(', ')']).collect();
    }
    let path = piece.trim_end_matches([')', ',', '.', ':']);
    let is_in_brackets = path.matches('(').count() > path.matches(')').count();
    vec![path.strip_prefix('(').filter(|_| is_in_brackets).unwrap_or(path)]
}

/// Whether the last segments of `path` are those of `tail`.
pub(super) fn ends_in(path: &str, tail: &str) -> bool {
    let path = normalise(path);
    let start = path.strip_suffix(&normalise(tail));
    start.is_some_and(|start| start.is_empty() || start.ends_with('/'))
}

/// Whether `word` is a way to write the file at `path`, perhaps in bold or with a line's number.
/// Where the checkout lies is not known here, so of a path from the top of the disk or from a home
/// folder only the end is compared.
pub(super) fn spells(word: &str, path: &str) -> bool {
    let word = word.trim_matches('*');
    let word = word.split_once(':').map_or(word, |(file, _line)| file);
    if word.starts_with(['/', '~']) { ends_in(word, path) } else { normalise(word) == path }
}

/// A path in its plainest spelling, with no braces. A directory ends in `**/*`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pattern {
    pub text: String,
    pub is_glob: bool,
}

impl Pattern {
    /// The patterns that `path` stands for: one for each alternative in its braces.
    pub fn all(path: &str) -> Vec<Self> {
        let mut patterns = Vec::new();
        for alternative in alternatives(path) {
            let text = normalise(&alternative);
            if !text.is_empty() {
                let is_glob = text.len() <= MAX_GLOB_BYTES && text.split('/').any(is_wild);
                patterns.push(Self { text, is_glob });
            }
        }
        patterns
    }

    /// What every match begins with.
    pub fn prefix(&self) -> &str {
        &self.text[..self.text.find(['*', '?', '[']).unwrap_or(self.text.len())]
    }

    /// What every match ends with.
    pub fn suffix(&self) -> &str {
        let start = self.text.rfind(['*', '?', ']']).map_or(0, |at| at + 1);
        self.text[start..].trim_start_matches('/')
    }

    /// Whether `other` lies under this path, which is then a directory even without its `/`.
    pub fn is_parent_of(&self, other: &Self) -> bool {
        !self.is_glob
            && other.text.strip_prefix(&self.text).is_some_and(|rest| rest.starts_with('/'))
    }

    /// Whether some file matches both patterns.
    pub fn meets(&self, other: &Self) -> bool {
        if self.is_parent_of(other) || other.is_parent_of(self) {
            return true;
        }
        if !self.is_glob && !other.is_glob {
            return self.text == other.text;
        }
        have_common_match(
            &self.segments(),
            &other.segments(),
            Segment::is_any_depth,
            Segment::meets,
        )
    }

    fn segments(&self) -> Vec<Segment<'_>> {
        self.text
            .split('/')
            .map(|text| Segment { text, is_glob: self.is_glob && is_wild(text) })
            .collect()
    }
}

/// The part of a pattern between two slashes.
struct Segment<'a> {
    text: &'a str,
    is_glob: bool,
}

impl<'a> Segment<'a> {
    fn is_any_depth(&self) -> bool {
        self.is_glob && self.text == "**"
    }

    /// Whether some name matches both segments.
    fn meets(&self, other: &Self) -> bool {
        if self.text == other.text {
            return true;
        }
        if !self.is_glob && !other.is_glob {
            return false;
        }
        have_common_match(
            &self.tokens(),
            &other.tokens(),
            |token| *token == Token::Star,
            Token::agrees,
        )
    }

    fn tokens(&self) -> Vec<Token<'a>> {
        let mut tokens = Vec::with_capacity(self.text.len());
        if !self.is_glob {
            tokens.extend(self.text.chars().map(Token::Char));
            return tokens;
        }
        let mut rest = self.text.chars();
        while let Some(c) = rest.next() {
            let token = match c {
                '*' => Token::Star,
                '?' => Token::Any,
                '[' if let Some((class, after)) = rest.as_str().split_once(']') => {
                    rest = after.chars();
                    Token::Class(class)
                }
                _ => Token::Char(c),
            };
            tokens.push(token);
        }
        tokens
    }
}

/// Gives a path forward slashes, resolves `.` and `..`, and ends a directory in `**/*`.
fn normalise(path: &str) -> String {
    let path = path.trim();
    let mut segments = Vec::new();
    for segment in path.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." if segments.last().is_some_and(|last| *last != "..") => {
                segments.pop();
            }
            _ => segments.push(segment),
        }
    }
    if segments.last() == Some(&"**") {
        segments.push("*");
    } else if path.ends_with(['/', '\\']) || path == "." {
        segments.extend(["**", "*"]);
    }
    segments.join("/")
}

/// Expands `{a,b}`. Braces with no comma, as in `{name}.md`, are part of a name.
fn alternatives(path: &str) -> Vec<String> {
    let mut done = Vec::new();
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        let Some((open, close)) = first_brace_group(&path) else {
            done.push(path);
            continue;
        };
        let mut options: Vec<_> = path[open + 1..close].split(',').map(str::trim).collect();
        if done.len() + pending.len() + options.len() > MAX_ALTERNATIVES {
            options = vec!["*"];
        }
        for option in options {
            pending.push([&path[..open], option, &path[close + 1..]].concat());
        }
    }
    done
}

/// The byte offsets of the first innermost pair of braces that has a comma in it.
fn first_brace_group(path: &str) -> Option<(usize, usize)> {
    if path.len() > MAX_GLOB_BYTES {
        return None;
    }
    for (close, _) in path.match_indices('}') {
        if let Some(open) = path[..close].rfind('{')
            && path[open..close].contains(',')
        {
            return Some((open, close));
        }
    }
    None
}

/// Whether a segment is a glob. Brackets alone make a glob only around a range, since `[id].tsx` is
/// a file's name.
fn is_wild(segment: &str) -> bool {
    let is_range = |part: &[u8]| matches!(part, [b'[', _, b'-', _, b']']);
    segment.contains(['*', '?']) || segment.as_bytes().windows(5).any(is_range)
}

/// One element of a segment.
#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    /// `*`, which matches any run of characters.
    Star,
    /// `?`, which matches any one character.
    Any,
    Char(char),
    /// The text between a pair of brackets.
    Class(&'a str),
}

impl Token<'_> {
    /// Whether some character matches both tokens.
    fn agrees(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Char(c), token) | (token, Self::Char(c)) => token.admits(*c),
            (Self::Class(a), Self::Class(b)) => {
                // Two classes are tried on the characters that they name, and on printable ASCII.
                let mut tried = a.chars().chain(b.chars()).chain(' '..='~');
                tried.any(|c| self.admits(c) && other.admits(c))
            }
            _ => true,
        }
    }

    fn admits(&self, c: char) -> bool {
        match self {
            Self::Star | Self::Any => true,
            Self::Char(own) => *own == c,
            Self::Class(class) => match class.strip_prefix(['!', '^']) {
                Some(excluded) => !class_contains(excluded, c),
                None => class_contains(class, c),
            },
        }
    }
}

/// Whether `c` is among the characters and ranges of `class`, such as `a-z_`.
fn class_contains(class: &str, c: char) -> bool {
    let mut rest = class.chars();
    while let Some(first) = rest.next() {
        // A dash at the end is a character, and not half of a range.
        let is_range = rest.as_str().len() > 1 && rest.as_str().starts_with('-');
        let last = if is_range { rest.nth(1).unwrap_or(first) } else { first };
        if (first..=last).contains(&c) {
            return true;
        }
    }
    false
}

/// Whether some sequence matches both patterns. A star stands for any run of items, and `agree`
/// says whether two other parts can match the same item.
fn have_common_match<T>(
    a: &[T],
    b: &[T],
    is_star: impl Fn(&T) -> bool,
    agree: impl Fn(&T, &T) -> bool,
) -> bool {
    // This fills a table, one row at a time. In row `i`, `row[j]` says whether `a[..i]` and
    // `b[..j]` can match the same sequence.
    let mut row = vec![false; b.len() + 1];
    for i in 0..=a.len() {
        let last_a = a[..i].last();
        let mut diagonal = false;
        for j in 0..=b.len() {
            let last_b = b[..j].last();
            let above = row[j];
            let left = j > 0 && row[j - 1];
            row[j] = if last_a.is_some_and(&is_star) || last_b.is_some_and(&is_star) {
                above || left
            } else if let (Some(last_a), Some(last_b)) = (last_a, last_b) {
                diagonal && agree(last_a, last_b)
            } else {
                i == 0 && j == 0
            };
            diagonal = above;
        }
    }
    row[b.len()]
}
