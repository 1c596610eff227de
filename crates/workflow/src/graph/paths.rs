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

/// A path in its plainest spelling, with no braces. A directory ends in `**/*`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pattern {
    pub text: String,
    pub is_glob: bool,
}

impl Pattern {
    pub fn all(path: &str) -> Vec<Self> {
        let pattern = |path: String| {
            let text = normalise(&path);
            Self { is_glob: text.len() <= MAX_GLOB_BYTES && text.split('/').any(is_wild), text }
        };
        alternatives(path).into_iter().map(pattern).filter(|p| !p.text.is_empty()).collect()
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

    /// A path that another lies under is a directory, even without its `/`.
    pub fn is_parent_of(&self, other: &Self) -> bool {
        !self.is_glob
            && other.text.strip_prefix(&self.text).is_some_and(|rest| rest.starts_with('/'))
    }

    pub fn meets(&self, other: &Self) -> bool {
        if self.is_parent_of(other) || other.is_parent_of(self) {
            return true;
        }
        if !self.is_glob && !other.is_glob {
            return self.text == other.text;
        }
        let (a, b) = (self.segments(), other.segments());
        let is_deep = |segment: &(&str, bool)| *segment == ("**", true);
        meet(&a, &b, is_deep, |a, b| {
            a.0 == b.0
                || ((a.1 || b.1)
                    && meet(&tokens(*a), &tokens(*b), |t| *t == Token::Star, Token::agrees))
        })
    }

    /// Each segment, and whether it is a glob.
    fn segments(&self) -> Vec<(&str, bool)> {
        self.text.split('/').map(|segment| (segment, self.is_glob && is_wild(segment))).collect()
    }
}

fn normalise(path: &str) -> String {
    let path = path.trim();
    let mut segments = Vec::new();
    for segment in path.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." if segments.last().is_some_and(|last| *last != "..") => drop(segments.pop()),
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
    let (mut done, mut pending) = (Vec::new(), vec![path.to_owned()]);
    while let Some(path) = pending.pop() {
        let mut closes = path.match_indices('}').take_while(|_| path.len() <= MAX_GLOB_BYTES);
        let group = closes.find_map(|(close, _)| {
            let open = path[..close].rfind('{')?;
            path[open..close].contains(',').then_some((open, close))
        });
        let Some((open, close)) = group else {
            done.push(path);
            continue;
        };
        let mut options: Vec<_> = path[open + 1..close].split(',').map(str::trim).collect();
        if done.len() + pending.len() + options.len() > MAX_ALTERNATIVES {
            options = vec!["*"];
        }
        pending.extend(options.iter().map(|it| [&path[..open], it, &path[close + 1..]].concat()));
    }
    done
}

/// Brackets alone make a glob only around a range, since `[id].tsx` is a file's name.
fn is_wild(segment: &str) -> bool {
    let is_range = |part: &[u8]| matches!(part, [b'[', _, b'-', _, b']']);
    segment.contains(['*', '?']) || segment.as_bytes().windows(5).any(is_range)
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Star,
    Any,
    Char(char),
    Class(&'a str),
}

impl Token<'_> {
    fn agrees(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Char(c), token) | (token, Self::Char(c)) => token.admits(*c),
            (Self::Class(a), Self::Class(b)) => {
                let mut tried = a.chars().chain(b.chars()).chain(' '..='~');
                tried.any(|c| self.admits(c) && other.admits(c))
            }
            _ => true,
        }
    }

    fn admits(&self, c: char) -> bool {
        match self {
            Self::Char(own) => *own == c,
            Self::Class(class) => {
                let negated = class.strip_prefix(['!', '^']);
                let (mut rest, mut found) = (negated.unwrap_or(class).chars(), false);
                while let Some(first) = rest.next() {
                    let is_range = rest.as_str().len() > 1 && rest.as_str().starts_with('-');
                    let last = if is_range { rest.nth(1).unwrap_or(first) } else { first };
                    found |= (first..=last).contains(&c);
                }
                found != negated.is_some()
            }
            _ => true,
        }
    }
}

fn tokens((segment, wild): (&str, bool)) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::with_capacity(segment.len()), segment.chars());
    while let Some(c) = rest.next() {
        tokens.push(match c {
            '*' if wild => Token::Star,
            '?' if wild => Token::Any,
            '[' if wild && let Some((class, after)) = rest.as_str().split_once(']') => {
                rest = after.chars();
                Token::Class(class)
            }
            _ => Token::Char(c),
        });
    }
    tokens
}

/// Whether some sequence matches both patterns, in which a star stands for any run of items.
fn meet<T>(a: &[T], b: &[T], star: impl Fn(&T) -> bool, agree: impl Fn(&T, &T) -> bool) -> bool {
    // `row[j]` says whether the part of `a` read so far and `b[..j]` can match the same text.
    let mut row = vec![false; b.len() + 1];
    for i in 0..=a.len() {
        let mut diagonal = false;
        for j in 0..=b.len() {
            let (last_a, last_b) = (a[..i].last(), b[..j].last());
            let (star_a, star_b) = (last_a.is_some_and(&star), last_b.is_some_and(&star));
            let (above, left) = (row[j], j > 0 && row[j - 1]);
            row[j] = match (last_a, last_b) {
                (None, None) => true,
                _ if star_a || star_b => above || left,
                (Some(a), Some(b)) => diagonal && agree(a, b),
                _ => false,
            };
            diagonal = above;
        }
    }
    row[b.len()]
}
