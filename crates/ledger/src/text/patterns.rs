//! A string to redact, in each spelling that planlog or an editor may have given it.

use planlog_render::text::for_markdown;
use planlog_workflow::{Code, clip};

use crate::error::{Error, Result};

pub(crate) const MASK: &str = "[redacted]";
/// Anything shorter would be found in ids and in ordinary words.
const MIN_CHARS: usize = 4;

/// The longest text that a digest keeps before it cuts it short.
const DIGEST_CHARS: usize = 300;

/// A spelling, and what takes its place.
type Pattern = (Vec<u8>, Vec<u8>);

pub(crate) struct Patterns {
    whole: Vec<Pattern>,
    /// Each start of the string that a digest may have left, with its ellipsis, longest first.
    cut: Vec<Pattern>,
}

impl Patterns {
    pub fn new(secret: &str) -> Result<Self> {
        let secret = secret.trim();
        if secret.chars().count() < MIN_CHARS || MASK.contains(secret) || secret.contains(MASK) {
            let message = format!(
                "the text to redact needs {MIN_CHARS} characters or more, other than {MASK}"
            );
            return Err(Error::new(Code::Invalid, message, "Give the whole of it."));
        }
        let in_json = |text: &str| {
            let quoted = serde_json::Value::from(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        let flat = clip(secret, usize::MAX);
        // Its lines may stand in a diff or a quotation, and a reader may have taken its marks for emphasis.
        let mut texts = Vec::from(
            ["\n", "\r\n", "\n+", "\n-", "\n ", "\n> "].map(|end| secret.replace('\n', end)),
        );
        let read =
            Some(planlog_documents::plain(secret)).filter(|read| read.chars().count() >= MIN_CHARS);
        for text in [secret, &flat].into_iter().chain(read.as_deref()) {
            texts.extend([text.into(), in_json(text), for_markdown(text)]);
        }
        let encodings: [fn(&str) -> Vec<u8>; 3] = [
            |text| text.into(),
            |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        let spellings = encodings
            .iter()
            .flat_map(|encode| texts.iter().map(|text| (encode(text), encode(MASK))));
        let mut whole: Vec<_> = spellings.collect();
        let mut seen = std::collections::HashSet::new();
        whole.retain(|(pattern, _)| seen.insert(pattern.clone()));
        let starts = flat
            .char_indices()
            .take(DIGEST_CHARS)
            .skip(MIN_CHARS)
            .map(|(end, _)| format!("{}…", &flat[..end]));
        let cut = starts.flat_map(|start| [in_json(&start), for_markdown(&start), start]);
        let mut cut: Vec<Pattern> =
            cut.map(|start| (start.into(), format!("{MASK}…").into())).collect();
        cut.dedup();
        cut.reverse();
        Ok(Self { whole, cut })
    }

    fn for_text(&self, bytes: &[u8]) -> impl Iterator<Item = &Pattern> + use<'_> {
        let has_ellipsis = memchr::memmem::find(bytes, "…".as_bytes()).is_some();
        self.whole.iter().chain(self.cut.iter().filter(move |_| has_ellipsis))
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        self.for_text(bytes).any(|(pattern, _)| memchr::memmem::find(bytes, pattern).is_some())
    }

    /// `bytes` without the string, or nothing if it is not there.
    pub fn scrub(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        self.replace(bytes, |_, mask| mask.into())
    }

    /// As [`Self::scrub`], for a file whose offsets must stay as they are.
    pub fn blank(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        self.replace(bytes, |pattern, _| vec![b'#'; pattern.len()])
    }

    pub fn scrub_text(&self, text: &str) -> Option<String> {
        self.scrub(text.as_bytes()).map(|bytes| String::from_utf8_lossy(&bytes).into())
    }

    fn replace(&self, bytes: &[u8], filler: impl Fn(&[u8], &[u8]) -> Vec<u8>) -> Option<Vec<u8>> {
        let mut bytes = Some(bytes).filter(|bytes| self.is_in(bytes))?.to_vec();
        for (pattern, mask) in self.for_text(&bytes) {
            let (mut out, mut done) = (Vec::with_capacity(bytes.len()), 0);
            for start in memchr::memmem::find_iter(&bytes, pattern) {
                out.extend(&bytes[done..start]);
                out.extend(filler(pattern, mask));
                done = start + pattern.len();
            }
            out.extend(&bytes[done..]);
            bytes = out;
        }
        Some(bytes)
    }
}
