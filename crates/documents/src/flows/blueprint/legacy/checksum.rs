//! Checks the checksum that ties `work-graph.json` to the spec.

use sha2::{Digest, Sha256};

use super::drift::{DriftKind, DriftLog, GRAPH};
use crate::json;
use crate::spec::WorkUnits;
use crate::text::{first_chars, lines_with_offsets, sha256};
use crate::units::graph_file::Graph;

const KEYS: &[&str] =
    &["spec_work_units_checksum", "spec_checksum", "checksum", "spec_digest_sha256", "spec_hash"];
/// How many lines past the last unit a hashed section may end.
const MAX_TAIL_LINES: usize = 2_000;

/// Logs a checksum that is missing or a placeholder, or does not fit the spec's text and units.
pub fn check(graph: &Graph, spec: Option<(&str, &WorkUnits)>, log: &mut DriftLog) {
    if !graph.units.is_empty()
        && let Some(message) = fault(graph, spec)
    {
        log.add(GRAPH, DriftKind::Checksum, message);
    }
}

fn fault(graph: &Graph, spec: Option<(&str, &WorkUnits)>) -> Option<String> {
    let Some(stated) = graph.find(KEYS, json::text) else {
        let message =
            "it has no checksum of the spec's work units, so a change to them would go unnoticed";
        return Some(message.into());
    };
    let lower = stated.to_lowercase();
    let digits = lower.trim_start_matches("sha256").trim_start_matches([':', '-']);
    if digits.len() < 8 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        let placeholder = json::quoted(&stated.into());
        return Some(format!("its checksum is the placeholder {placeholder}, not a SHA-256"));
    }
    let (text, units) = spec?;
    if fits_any_bounds(digits, text, units) {
        return None;
    }
    let actual = sha256(&text[units.span.clone()]);
    Some(format!(
        "its checksum is {}…, but the spec's Work Units section has {}…",
        first_chars(digits, 12),
        first_chars(&actual, 12)
    ))
}

/// Whether `digits` begin the hash of some part of the spec that takes in every unit. Blueprint
/// defines no bounds for the section, so any such part will do.
fn fits_any_bounds(digits: &str, text: &str, units: &WorkUnits) -> bool {
    let section = &text[units.span.clone()];
    if sha256(section).starts_with(digits) || sha256(text).starts_with(digits) {
        return true;
    }
    let last_unit = units.last_start;
    likely_starts(section).any(|offset| {
        let start = units.span.start + offset;
        start <= last_unit && fits_any_end(digits, &text[start..last_unit], &text[last_unit..])
    })
}

/// The offsets in a section at which a hash may have begun: the heading, the line below it, the
/// first line with text, and the first row of a table.
fn likely_starts(section: &str) -> impl Iterator<Item = usize> {
    let mut body = lines_with_offsets(section).skip(1).peekable();
    let second_line = body.peek().copied();
    let first_text = body.find(|(_, line)| !line.is_empty());
    let first_row = lines_with_offsets(section).skip(1).find(|(_, line)| line.starts_with('|'));
    [second_line, first_text, first_row].into_iter().flatten().map(|(at, _)| at).chain([0])
}

/// Whether `digits` begin the hash of `prefix` and some lines of `rest`, with or without the last
/// line end.
fn fits_any_end(digits: &str, prefix: &str, rest: &str) -> bool {
    let mut hasher = Sha256::new_with_prefix(prefix);
    for line in rest.lines().take(MAX_TAIL_LINES) {
        for piece in [line, "\n"] {
            hasher.update(piece);
            if const_hex::encode(hasher.clone().finalize()).starts_with(digits) {
                return true;
            }
        }
    }
    false
}
