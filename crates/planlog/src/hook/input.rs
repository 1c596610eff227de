//! Reads a host's event from standard input, and makes what it can of one that does not parse.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use planlog_workers::mend_lone_surrogates;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::payload::PATH_KEYS;

/// A host may leave the stream open, so input that stalls for this long has ended.
const INPUT_WAIT: Duration = Duration::from_secs(5);
const MAX_INPUT_BYTES: u64 = 64 << 20;
const CHUNK_BYTES: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// The fields of an event that the guard needs.
const EVENT_KEYS: [&str; 7] = [
    "hook_event_name",
    "session_id",
    "conversation_id",
    "cwd",
    "tool_name",
    "timestamp",
    "cursor_version",
];
/// The fields that may hold a tool's script or patch.
const TEXT_KEYS: [&str; 4] = ["command", "input", "patch", "tool_input"];

/// Why an event could not be read whole.
#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    TooLarge,
    NotJson,
}

/// The first JSON value on standard input. With a flaw, it has only the fields that were picked out.
pub fn read() -> (Value, Option<Flaw>) {
    let mut input = Input::start();
    // The stream may stay open after the event, so each end that may be the event's is tried.
    while input.receive() {
        if input.bytes.trim_ascii_end().ends_with(b"}")
            && let Some(value) = first_value(&input.bytes)
        {
            return (value, None);
        }
    }
    let is_cut = input.bytes.len() as u64 == MAX_INPUT_BYTES;
    if !is_cut {
        mend_lone_surrogates(&mut input.bytes);
        if let Some(value) = first_value(&input.bytes) {
            return (value, None);
        }
    }
    let flaw = if is_cut { Flaw::TooLarge } else { Flaw::NotJson };
    (pick_fields(&String::from_utf8_lossy(&input.bytes)), Some(flaw))
}

fn first_value(bytes: &[u8]) -> Option<Value> {
    // A shell on Windows may put a byte-order mark first.
    let json = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    Value::deserialize(&mut serde_json::Deserializer::from_slice(json)).ok()
}

/// Standard input, with a time limit and a copy of all that has arrived.
struct Input {
    chunks: Receiver<Vec<u8>>,
    deadline: Instant,
    bytes: Vec<u8>,
}

impl Input {
    fn start() -> Self {
        let (sender, chunks) = mpsc::channel();
        std::thread::spawn(move || {
            let mut stdin = io::stdin().take(MAX_INPUT_BYTES);
            let mut buffer = vec![0; CHUNK_BYTES];
            while let Ok(count @ 1..) = stdin.read(&mut buffer)
                && sender.send(buffer[..count].to_vec()).is_ok()
            {}
        });
        Self { chunks, deadline: Instant::now() + INPUT_WAIT, bytes: Vec::new() }
    }

    /// Waits for more bytes, and says whether any came.
    fn receive(&mut self) -> bool {
        let wait = self.deadline.saturating_duration_since(Instant::now());
        let Ok(chunk) = self.chunks.recv_timeout(wait) else { return false };
        self.bytes.extend(chunk);
        true
    }
}

/// An event with the fields that the guard needs, from text that only looks like JSON.
fn pick_fields(text: &str) -> Value {
    let mut event = Map::new();
    let mut tool_input = Map::new();
    if after_key(text, "tool_input").next().is_some() {
        // Where the text was cut before it says otherwise, the call may be an edit.
        event.insert("hook_event_name".into(), "PreToolUse".into());
        event.insert("tool_name".into(), "Edit".into());
    }
    for key in EVENT_KEYS {
        if let Some((value, true)) = strings_at(text, key).next() {
            event.insert(key.into(), value.into());
        }
    }
    for key in PATH_KEYS {
        let whole = strings_at(text, key).filter(|(_, is_whole)| *is_whole);
        tool_input.insert(key.into(), whole.map(|(path, _)| path).collect());
    }
    for key in TEXT_KEYS {
        tool_input.insert(key.into(), strings_at(text, key).map(|(text, _)| text).collect());
    }
    event.insert("tool_input".into(), tool_input.into());
    event.into()
}

/// Each string that follows `"key":`, and whether it has its closing quote. Inside a string, quotes
/// are escaped, so a file's content is not taken for a key.
fn strings_at(text: &str, key: &str) -> impl Iterator<Item = (String, bool)> {
    after_key(text, key).filter_map(|rest| {
        let value = rest.trim_start().strip_prefix(':')?.trim_start();
        value.strip_prefix('"').map(unescape)
    })
}

/// The text after each `"key"`.
fn after_key<'t>(text: &'t str, key: &str) -> impl Iterator<Item = &'t str> {
    let after_quotes = text.match_indices('"').map(move |(at, _)| &text[at + 1..]);
    after_quotes.filter_map(move |rest| rest.strip_prefix(key)?.strip_prefix('"'))
}

/// The string at the start of `text`, and whether a quote ends it. An escape that JSON does not have
/// stays as it is, as in a path on Windows.
fn unescape(text: &str) -> (String, bool) {
    let mut plain = String::new();
    let mut rest = text;
    while let Some(end) = rest.find(['"', '\\']) {
        plain += &rest[..end];
        rest = &rest[end..];
        if rest.starts_with('"') {
            return (plain, true);
        }
        // An escape has two characters, or six, or twelve for a pair of surrogates.
        let escape = [2, 6, 12].into_iter().find_map(|length| {
            let quoted = format!("\"{}\"", rest.get(..length)?);
            Some((length, serde_json::from_str::<String>(&quoted).ok()?))
        });
        let (length, meaning) = escape.unwrap_or((1, "\\".into()));
        plain += &meaning;
        rest = &rest[length..];
    }
    (plain + rest, false)
}
