//! A file as a list of hashes, one for each line that is not blank.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use planlog_format::BlobHash;
use planlog_store::Stamp;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::env::git::Git;
use crate::error::{Error, Result};

/// A larger file is data or was generated, and its lines are not read.
const MAX_FILE_BYTES: u64 = 2 << 20;
/// The shortest difference takes no untouched line for an added one, but its cost grows with the
/// square of the lines. Two versions with more than this many between them get a quicker one.
const MAX_LINES_FOR_SHORTEST_DIFF: usize = 12_000;
/// A line with fewer letters and digits, such as a closing brace, could stand anywhere.
const LEAST_SIGNIFICANT_CHARS: usize = 5;

/// What stands at a path.
pub(crate) enum Content {
    Absent,
    Text(Text),
    /// Bytes that are not text, known by their fingerprint.
    Binary(String),
    /// A file that is too large to read, a link or a submodule.
    Unread(Stamp),
}

/// The lines of a text that are not blank.
pub(crate) struct Text {
    pub lines: Vec<Line>,
    /// How many lines the text has, blank ones included.
    pub length: usize,
}

/// One line that is not blank.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    /// The line's place in its file, counted from 1.
    pub number: usize,
    /// The hash of the line without the space at its end. It tells whether the line was changed.
    pub exact: u32,
    /// 24 bits of the hash of the line without any of its spaces. It finds the line again.
    pub fingerprint: u32,
    /// Whether the line says enough to be told from others.
    pub is_significant: bool,
}

/// As much of a [`Content`] as is needed to compare it with a later one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Version {
    Absent,
    /// The exact hash of each line.
    Text(Vec<u32>),
    Binary(String),
    Unread(Stamp),
}

impl Content {
    /// Reads what stands at `path`. A link is not followed, since it may lead out of the checkout.
    pub fn read(path: &Path) -> Result<Self> {
        let metadata = match fs::symlink_metadata(path) {
            Ok(metadata) => metadata,
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Self::Absent);
            }
            Err(error) => return Err(Error::io(path)(error)),
        };
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
            return Ok(Self::Unread(Stamp::new(path, &metadata)));
        }
        Ok(Self::of(&fs::read(path).map_err(Error::io(path))?))
    }

    /// Reads the objects with these `names`, such as `COMMIT:PATH`. One that git lacks is absent.
    pub fn read_from_git(git: Git, names: &[String]) -> Result<Vec<Self>> {
        let objects = git.contents(names)?.into_iter();
        Ok(objects.map(|bytes| bytes.map_or(Self::Absent, |bytes| Self::of(&bytes))).collect())
    }

    /// As git does, this takes bytes with a zero among them for binary.
    pub fn of(bytes: &[u8]) -> Self {
        if memchr::memchr(0, bytes).is_some() {
            Self::Binary(BlobHash::of(bytes).short())
        } else {
            Self::Text(Text::of(bytes))
        }
    }

    pub fn text(&self) -> Option<&Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn version(&self) -> Version {
        match self {
            Self::Absent => Version::Absent,
            Self::Text(text) => Version::Text(text.lines.iter().map(|line| line.exact).collect()),
            Self::Binary(fingerprint) => Version::Binary(fingerprint.clone()),
            Self::Unread(stamp) => Version::Unread(*stamp),
        }
    }

    /// The fingerprint of the whole, which line ends and blank lines do not change. There is none
    /// for what is absent or was not read.
    pub fn fingerprint(&self) -> Option<String> {
        match self {
            Self::Text(text) => {
                let hashes = text.lines.iter().flat_map(|line| line.exact.to_be_bytes());
                Some(BlobHash::of(&hashes.collect::<Vec<_>>()).short())
            }
            Self::Binary(fingerprint) => Some(fingerprint.clone()),
            Self::Absent | Self::Unread(_) => None,
        }
    }
}

impl Text {
    fn of(bytes: &[u8]) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut text = Self { lines: Vec::new(), length: 0 };
        let mut unspaced = Vec::new();
        for line in bytes.split_inclusive(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end) {
            text.length += 1;
            if line.is_empty() {
                continue;
            }
            unspaced.clear();
            unspaced.extend(line.iter().filter(|byte| !byte.is_ascii_whitespace()));
            let letters =
                line.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
            text.lines.push(Line {
                number: text.length,
                exact: hash(line),
                fingerprint: hash(&unspaced) >> 8,
                is_significant: letters.count() >= LEAST_SIGNIFICANT_CHARS,
            });
        }
        text
    }
}

impl Version {
    /// The hashes of the lines. What is not text has none.
    pub fn lines(&self) -> &[u32] {
        if let Self::Text(lines) = self { lines } else { &[] }
    }

    /// For each line of `newer`, whether it was added since this version.
    pub fn added_in(&self, newer: &Self) -> Vec<bool> {
        self.origins_of(newer).iter().map(Option::is_none).collect()
    }

    /// For each line of `newer`, the index of the same line in this version. It is absent for a line
    /// that was added.
    pub fn origins_of(&self, newer: &Self) -> Vec<Option<usize>> {
        let mut origins = vec![None; newer.lines().len()];
        let is_small = self.lines().len() + newer.lines().len() <= MAX_LINES_FOR_SHORTEST_DIFF;
        let algorithm = if is_small { Algorithm::RawMyers } else { Algorithm::Myers };
        for op in capture_diff_slices(algorithm, self.lines(), newer.lines()) {
            if let DiffOp::Equal { old_index, new_index, len } = op {
                for offset in 0..len {
                    origins[new_index + offset] = Some(old_index + offset);
                }
            }
        }
        origins
    }
}

/// The first 32 bits of the BLAKE3 hash.
pub(crate) fn hash(bytes: &[u8]) -> u32 {
    let [a, b, c, d, ..] = *BlobHash::of(bytes).as_bytes();
    u32::from_be_bytes([a, b, c, d])
}
