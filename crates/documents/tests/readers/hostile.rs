//! Input that is large or senseless must neither panic nor take quadratic time.

use planlog_documents::{read_reply, read_spec};

#[test]
fn unclosed_json_is_read_in_linear_time() {
    for piece in ["{", "{\"a\":", "[{", "{\"findings\":["] {
        assert_eq!(read_reply(&piece.repeat(200_000 / piece.len())).findings.len(), 1);
    }
}

#[test]
fn expansion_is_bounded() {
    for cell in ["All", "all above", "W1-W3000"] {
        let rows: String = (1..=3_000).map(|n| format!("| W{n} | {cell} |\n")).collect();
        let problem = read_spec(&format!("## Work Units\n| ID | Deps |\n|-|-|\n{rows}")).problem;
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
