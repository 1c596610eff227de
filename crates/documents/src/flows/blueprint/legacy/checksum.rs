//! Checks the checksum that ties `work-graph.json` to the spec.

use sha2::{Digest, Sha256};

use super::drift::{DriftKind, GRAPH, Log};
use crate::json;
use crate::spec::WorkUnits;
use crate::text::{head, lines_at, sha256};
use crate::units::graph_file::Graph;

const KEYS: &[&str] =
    &["spec_work_units_checksum", "spec_checksum", "checksum", "spec_digest_sha256", "spec_hash"];
/// How many lines past the last unit a hashed section may end.
const MAX_TAIL_LINES: usize = 2_000;

pub fn check(graph: &Graph, spec: Option<(&str, &WorkUnits)>, log: &mut Log) {
    if graph.units.is_empty() {
        return;
    }
    let mut report = |message| log.add(GRAPH, DriftKind::Checksum, message);
    let Some(stated) = graph.find(KEYS, json::text) else {
        return report(
            "it has no checksum of the spec's work units, so a change to them would go unnoticed"
                .into(),
        );
    };
    let lower = stated.to_lowercase();
    let digits = lower.trim_start_matches("sha256").trim_start_matches([':', '-']);
    if digits.len() < 8 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return report(format!(
            "its checksum is the placeholder {}, not a SHA-256",
            json::quoted(&stated.into())
        ));
    }
    if let Some((text, units)) = spec
        && !could_be(digits, text, units)
    {
        let actual = sha256(&text[units.span.clone()]);
        report(format!(
            "its checksum is {}…, but the spec's Work Units section has {}…",
            head(digits, 12),
            head(&actual, 12)
        ));
    }
}

/// No bounds were ever defined for the section, so any that take in every unit will do.
fn could_be(digits: &str, text: &str, units: &WorkUnits) -> bool {
    let matches = |hasher: Sha256| const_hex::encode(hasher.finalize()).starts_with(digits);
    let section = &text[units.span.clone()];
    let first = |wanted: fn(&str) -> bool| lines_at(section).skip(1).find(|(_, line)| wanted(line));
    let below =
        [first(|_| true), first(|line| !line.is_empty()), first(|line| line.starts_with('|'))];
    let starts =
        below.into_iter().flatten().map(|(at, _)| at).chain([0]).map(|at| units.span.start + at);
    let last_start = units.starts.last().copied().unwrap_or(0);
    let mut starts = starts.filter(|start| *start <= last_start);

    let ends_somewhere = |start: usize| {
        let mut hasher = Sha256::new_with_prefix(&text[start..last_start]);
        text[last_start..].lines().take(MAX_TAIL_LINES).any(|line| {
            hasher.update(line);
            let without_line_end = matches(hasher.clone());
            hasher.update("\n");
            without_line_end || matches(hasher.clone())
        })
    };
    [section, text].into_iter().any(|whole| sha256(whole).starts_with(digits))
        || starts.any(ends_somewhere)
}
