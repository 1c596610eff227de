//! Input that is large or senseless must give a bounded result, and no panic.

use planlog_documents::{read_reply, read_spec};
use planlog_workflow::ReplyForm;

#[test]
fn deeply_unclosed_json_becomes_one_short_finding() {
    for piece in ["{", "{\"a\":", "[{", "{\"findings\":["] {
        let reply = read_reply(&piece.repeat(200_000 / piece.len()));
        let lengths: Vec<_> =
            reply.findings.iter().map(|found| found.text.chars().count()).collect();
        assert_eq!((reply.form, lengths), (ReplyForm::Fallback, vec![4_000]), "{piece}");
    }
}

#[test]
fn expansion_is_bounded() {
    for cell in ["All", "all above", "W1-W3000"] {
        let mut spec = String::from("## Work Units\n| ID | Deps |\n|-|-|\n");
        for number in 1..=3_000 {
            spec += &format!("| W{number} | {cell} |\n");
        }
        let problem = read_spec(&spec).problem;
        assert!(problem.unwrap().contains("more than 2000000 dependencies"), "{cell}");
    }
}

#[test]
fn a_heading_of_many_numbers_does_not_exhaust_the_stack() {
    let problem = read_spec(&format!("### {}", "1 !".repeat(100_000))).problem;
    assert!(problem.unwrap().contains("no work units"));
}

/// Each dependency holds a copy of the id.
#[test]
fn an_id_has_a_bounded_length() {
    let id = "T1".repeat(200);
    for text in [
        format!("## Dependency Graph\n```\ngraph TD\n{id} --> T2\n```"),
        format!(r#"{{"tasks": [{{"id": "{id}"}}]}}"#),
    ] {
        assert!(read_spec(&text).problem.unwrap().contains("too long for an id"), "{text}");
    }
}
