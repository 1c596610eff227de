//! Input that is large or senseless must neither panic nor take quadratic time.

use planlog_documents::{
    conflict_line, read_findings, read_premortem, read_reply, read_spec, sections,
};

#[test]
fn jumbled_fragments_do_not_panic() {
    let fragments: Vec<_> = "## Work Units\n~| ID | Deps |\n~| ID | Finding |\n~|-|-|\n~### W1: ~### ~|~|~\n~\n~\n\n~- ~1. ~W1~W2~F1~-~–~ — ~: ~ \
        ~(~)~[~]~**~`~```~---~<!--~>~\\~é~İ~語~🙂~\u{a0}~{\"~\"findings\":~[{~}~critical~Finding ~Depends on: ~All~\t~.~/"
        .split('~')
        .collect();
    let mut seed = 1u64;
    for round in 0..5_000 {
        let mut text =
            String::from(["", "## Work Units\n| ID | Deps |\n|-|-|\n| W1 | "][round % 2]);
        for _ in 0..round % 40 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            text.push_str(fragments[(seed >> 33) as usize % fragments.len()]);
        }
        let _ = (read_spec(&text), read_premortem(&text), sections(&text), conflict_line(&text));
        let found = read_findings(&text).into_iter().chain(read_reply(&text).findings);
        found.for_each(|report| assert!(!report.text.is_empty(), "{text}"));
    }
}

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
