//! The samples as people, editors and Windows save them. Each gives what the clean file gives.

use planlog_documents::shipyard::Issues;
use planlog_documents::{decode, read_reply, read_work};
use planlog_workflow::ReplyForm;
use serde_json::json;

const SPEC: &str = include_str!("../../../../examples/spec.md");
const VERDICT: &str = include_str!("../../../../examples/verdict.md");
const TASK_GRAPH: &str = include_str!("../samples/task-graph.json");
const REVIEW: &str = include_str!("../samples/review.md");
const PLANS: [&str; 4] = [
    SPEC,
    include_str!("../samples/subsections.md"),
    include_str!("../samples/delegation.md"),
    include_str!("../samples/design.md"),
];

/// The name of a way to save a file, and the bytes that it makes of a clean text.
type Way = (&'static str, fn(&str) -> Vec<u8>);

const FOR_ANY_FILE: &[Way] = &[
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("CRLF, converted twice", |text| text.replace('\n', "\r\r\n").into()),
    ("byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("PowerShell", |text| {
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }),
    ("colours", |text| each_line(text, |line| format!("\x1b[1;31m{line}\x1b[0m"))),
    ("trailing spaces", |text| text.replace('\n', "  \n").into()),
    ("tabs", |text| text.replace("    ", "\t").replace("  ", "\t").into()),
    ("capitals", |text| {
        let is_name = |word: &str| word.trim().trim_end_matches('.').contains('.');
        let words = text.split_inclusive([' ', '\n']);
        words
            .map(|word| if is_name(word) { word.into() } else { word.to_uppercase() })
            .collect::<String>()
            .into()
    }),
    ("no capitals", |text| text.to_lowercase().into()),
];

const FOR_MARKDOWN: &[Way] = &[
    ("no-break spaces", |text| text.replace(' ', "\u{a0}").into()),
    ("French colons", |text| text.replace(": ", "\u{202f}: ").into()),
    ("no-break hyphens", |text| text.replace("WU-", "WU\u{2011}").into()),
    ("escaped hyphens", |text| text.replace("WU-", "WU\\-").into()),
    ("tabs after marks", |text| text.replace("# ", "#\t").replace("\n- ", "\n-\t").into()),
    ("stars for bullets", |text| text.replace("\n- ", "\n* ").into()),
    ("dots for bullets", |text| text.replace("\n- ", "\n• ").into()),
    ("colons in bold", |text| text.replace("**:", ":**").into()),
    ("underscores for bold", |text| text.replace("**", "__").into()),
    ("no blank lines", |text| text.replace("\n\n", "\n").into()),
    ("indented", |text| each_line(text, |line| format!(" {line}"))),
    ("in a fence", |text| format!("````markdown\n{text}````\n").into()),
    ("bold headings", |text| {
        each_line(text, |line| match line.split_once("# ") {
            Some((marks, title)) if line.starts_with('#') => format!("{marks}# **{title}**"),
            _ => line.into(),
        })
    }),
    ("padded cells", |text| each_row(text, |row| row.replace('|', "\t|   ").trim().into())),
    ("tight cells", |text| each_row(text, |row| row.replace("| ", "|").replace(" |", "|"))),
    ("aligned columns", |text| each_row(text, |row| row.replace("|-", "| :-"))),
    ("no outer pipes", |text| {
        each_row(text, |row| row.replace("-|", "---|").trim_matches(['|', ' ']).into())
    }),
    ("spaced rows", |text| each_row(text, |row| format!("{row}\n"))),
    ("a title above", |text| text.replace("| ID |", "Table 1: Overview\n| ID |").into()),
    ("a title row", |text| text.replace("| ID |", "| Overview | | |\n| ID |").into()),
];

fn each_line(text: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    text.lines().map(|line| change(line) + "\n").collect::<String>().into()
}

fn each_row(text: &str, change: fn(&str) -> String) -> Vec<u8> {
    each_line(text, |line| if line.starts_with('|') { change(line) } else { line.into() })
}

/// What a document says about its units, or else its flaw.
fn graph(text: &str) -> String {
    let work = read_work(text);
    if let Some(flaw) = work.flaw {
        return flaw.message;
    }
    let units = work.units.iter().map(|unit| {
        json!([unit.id, unit.deps, unit.files, unit.minutes, unit.complexity, unit.gate.is_some()])
    });
    units.map(|unit| unit.to_string()).collect::<String>().replace('\u{2011}', "-")
}

fn verdict(text: &str) -> String {
    let reply = read_reply(text);
    json!([reply.form, reply.ruling, crate::shown(&reply.findings)]).to_string()
}

fn assert_same_result(sample: &str, read: fn(&str) -> String, ways: &[Way]) {
    let clean = read(sample).to_ascii_lowercase();
    for (name, save) in ways {
        let found = read(&decode(&save(sample)).unwrap()).to_ascii_lowercase();
        assert_eq!(found, clean, "{name}");
    }
}

#[test]
fn ordinary_files_give_the_clean_result() {
    for ways in [FOR_ANY_FILE, FOR_MARKDOWN] {
        for plan in PLANS {
            assert_same_result(plan, graph, ways);
        }
        assert_same_result(REVIEW, verdict, ways);
    }
    assert_same_result(TASK_GRAPH, graph, FOR_ANY_FILE);
    assert_same_result(VERDICT, verdict, FOR_ANY_FILE);
}

/// The comparison above would also pass if a sample were unreadable in every form.
#[test]
fn the_clean_samples_are_readable() {
    for plan in PLANS.into_iter().chain([TASK_GRAPH]) {
        let work = read_work(plan);
        assert_eq!(work.flaw, None);
        assert!(work.units.iter().any(|unit| !unit.deps.is_empty()), "{plan}");
    }
    for (sample, form) in [(REVIEW, ReplyForm::Markdown), (VERDICT, ReplyForm::Json)] {
        let reply = read_reply(sample);
        assert_eq!(reply.form, form);
        assert!(reply.ruling.is_some() && !reply.findings.is_empty(), "{sample}");
    }
}

/// The comparison above would also pass for a way of saving that changes nothing.
#[test]
fn each_way_of_saving_changes_a_sample() {
    for (name, save) in FOR_ANY_FILE.iter().chain(FOR_MARKDOWN) {
        let mut samples = PLANS.into_iter().chain([REVIEW]);
        assert!(samples.any(|sample| save(sample) != sample.as_bytes()), "{name}");
    }
}

#[test]
fn a_character_that_only_looks_right_is_named() {
    for (from, to, cause) in
        [("\"id\"", "“id”", "curly quotes"), ("\"id\": ", "\"id\":\u{a0}", "no-break space")]
    {
        assert!(graph(&TASK_GRAPH.replace(from, to)).contains(cause), "{cause}");
        assert!(read_reply(&VERDICT.replace(from, to)).problem.unwrap().contains(cause), "{cause}");
    }
}

#[test]
fn cells_pasted_from_a_spreadsheet_are_named() {
    let pasted = each_row(SPEC, |row| row.trim_matches(['|', ' ']).replace(" | ", "\t"));
    let pasted = decode(&pasted).unwrap().replace("---|---|---|---|---\n", "");
    assert!(graph(&pasted).contains("divided by tabs"), "{}", graph(&pasted));
}

#[test]
fn a_byte_order_mark_is_no_indentation() {
    let text = "\u{feff} # Resolved\r\n### ISSUE-1: Slow\r\n";
    let issues = Issues::read(text);
    assert_eq!((issues.entries.len(), issues.open().count()), (1, 0));
    assert_eq!(&text[issues.entries[0].span.clone()], "### ISSUE-1: Slow\r\n");
}
