//! Finds and replaces a string that is to be redacted, in each spelling that planlog or an editor
//! may have given it.

use std::collections::HashSet;

use memchr::memmem;
use planlog_documents::plain;
use planlog_render::text::for_markdown;
use planlog_workflow::{Code, clip};

use crate::error::{Error, Result};

/// What takes the place of redacted text.
pub(crate) const MASK: &str = "[redacted]";

/// The fewest characters that can be redacted. Fewer would be found in ids and in ordinary words.
const MIN_CHARS: usize = 4;

/// The longest text that a digest keeps before it cuts the text short.
const DIGEST_CHARS: usize = 300;

/// What may stand between two lines of a secret: a line end, and then the mark that begins a line
/// in a diff or in a quotation.
const LINE_BREAKS: [&str; 6] = ["\n", "\r\n", "\n+", "\n-", "\n ", "\n> "];

/// Every spelling of one secret.
pub(crate) struct Patterns {
    whole: Vec<Pattern>,
    /// Each start of the secret that a digest may have left, with its ellipsis, longest first.
    cut_short: Vec<Pattern>,
}

#[derive(PartialEq)]
struct Pattern {
    spelling: Vec<u8>,
    /// What takes the spelling's place, in the same encoding.
    mask: Vec<u8>,
}

impl Patterns {
    /// Refuses a `secret` that is too short, or that could be confused with the mask.
    pub fn new(secret: &str) -> Result<Self> {
        let secret = secret.trim();
        if secret.chars().count() < MIN_CHARS || MASK.contains(secret) || secret.contains(MASK) {
            let message = format!(
                "the text to redact needs {MIN_CHARS} characters or more, other than {MASK}"
            );
            return Err(Error::new(Code::Invalid, message, "Give the whole of it."));
        }
        let one_line = clip(secret, usize::MAX);
        Ok(Self {
            whole: in_each_encoding(&spellings(secret, &one_line)),
            cut_short: cut_short_patterns(&one_line),
        })
    }

    /// Whether `bytes` hold the secret, in any spelling.
    pub fn is_in(&self, bytes: &[u8]) -> bool {
        self.worth_trying(bytes).any(|pattern| memmem::find(bytes, &pattern.spelling).is_some())
    }

    /// `bytes` with the mask in place of the secret. Absent if they do not hold the secret.
    pub fn scrub(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        self.replace(bytes, |pattern| pattern.mask.clone())
    }

    /// As [`Self::scrub`], for a file whose offsets must stay as they are. Each byte of the secret
    /// becomes a `#`.
    pub fn blank(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        self.replace(bytes, |pattern| vec![b'#'; pattern.spelling.len()])
    }

    /// As [`Self::scrub`], for text.
    pub fn scrub_text(&self, text: &str) -> Option<String> {
        self.scrub(text.as_bytes()).map(|bytes| String::from_utf8_lossy(&bytes).into())
    }

    /// The patterns that could be in `bytes`. The many that end in an ellipsis are left out if
    /// `bytes` have no ellipsis.
    fn worth_trying(&self, bytes: &[u8]) -> impl Iterator<Item = &Pattern> + use<'_> {
        let has_ellipsis = memmem::find(bytes, "…".as_bytes()).is_some();
        let cut_short: &[Pattern] = if has_ellipsis { &self.cut_short } else { &[] };
        self.whole.iter().chain(cut_short)
    }

    fn replace(&self, bytes: &[u8], filler: impl Fn(&Pattern) -> Vec<u8>) -> Option<Vec<u8>> {
        if !self.is_in(bytes) {
            return None;
        }
        let mut result = bytes.to_vec();
        for pattern in self.worth_trying(bytes) {
            let mut replaced = Vec::with_capacity(result.len());
            let mut copied_up_to = 0;
            for start in memmem::find_iter(&result, &pattern.spelling) {
                replaced.extend(&result[copied_up_to..start]);
                replaced.extend(filler(pattern));
                copied_up_to = start + pattern.spelling.len();
            }
            replaced.extend(&result[copied_up_to..]);
            result = replaced;
        }
        Some(result)
    }
}

/// The ways in which the whole secret may be written. `one_line` is the secret on a single line.
fn spellings(secret: &str, one_line: &str) -> Vec<String> {
    let mut spellings: Vec<_> =
        LINE_BREAKS.iter().map(|line_break| secret.replace('\n', line_break)).collect();
    let mut forms = vec![secret, one_line];
    // A reader of Markdown may have taken some of the secret's characters for emphasis.
    let without_emphasis = plain(secret);
    if without_emphasis.chars().count() >= MIN_CHARS {
        forms.push(&without_emphasis);
    }
    for form in forms {
        spellings.extend([form.into(), for_json(form), for_markdown(form)]);
    }
    spellings
}

/// A pattern for each distinct spelling, in UTF-8 and in UTF-16 of either byte order.
fn in_each_encoding(spellings: &[String]) -> Vec<Pattern> {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let mut seen = HashSet::new();
    let mut patterns = Vec::new();
    for encode in encodings {
        for text in spellings {
            let spelling = encode(text);
            if seen.insert(spelling.clone()) {
                patterns.push(Pattern { spelling, mask: encode(MASK) });
            }
        }
    }
    patterns
}

/// A pattern for each start of the secret that a digest may have left, longest first.
fn cut_short_patterns(one_line: &str) -> Vec<Pattern> {
    let mut patterns = Vec::new();
    for (end, _) in one_line.char_indices().take(DIGEST_CHARS).skip(MIN_CHARS) {
        let start = format!("{}…", &one_line[..end]);
        for spelling in [for_json(&start), for_markdown(&start), start] {
            patterns.push(Pattern { spelling: spelling.into(), mask: format!("{MASK}…").into() });
        }
    }
    patterns.dedup();
    patterns.reverse();
    patterns
}

/// `text` as it stands inside a JSON string.
fn for_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
