//! Decoding, merge conflicts and sections.

use planlog_documents::{conflict_line, decode, sections};

#[test]
fn encodings_and_line_ends_give_one_text() {
    let utf16: Vec<u8> = "\u{feff}é\r\nb\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in ["é\nb\n".as_bytes(), "\u{feff}é\r\nb\r\n".as_bytes(), "é\rb\r".as_bytes(), &utf16]
    {
        assert_eq!(decode(bytes).unwrap(), "é\nb\n");
    }
    for bytes in [&b"a\r\ncaf\xe9"[..], b"\n\0a\0"] {
        assert_eq!(
            decode(bytes).unwrap_err().0,
            "line 2 is not UTF-8 text; save the file as UTF-8"
        );
    }
}

#[test]
fn a_conflict_needs_all_three_markers() {
    for (text, line) in [
        ("a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> topic\n", Some(2)),
        ("<<<<<<< ours\n||||||| base\n=======\n>>>>>>> theirs", Some(1)),
        ("Title\n=======\n", None),
        ("a\n<<<<<<< conflict 1 of 1\n%%%%%%% diff\n+b\n+++++++ side\nc\n>>>>>>> ends\n", Some(2)),
        ("<<<<<<<<<<< a\n+++++++++++ b\n----------- c\n+++++++++++ d\n>>>>>>>>>>> e", Some(1)),
        ("=======\n<<<<<<< a\n>>>>>>> b\n", None),
        (" <<<<<<< a\n =======\n >>>>>>> b\n", None),
    ] {
        assert_eq!(conflict_line(text), line, "{text}");
    }
}

#[test]
fn sections_are_the_top_level_headings() {
    for (text, titles) in [
        ("# Plan\n## A\n### Inner\n## **B** ##\n", "(preamble)|A|B"),
        ("# A\n## Inner\n# B\n", "A|B"),
        ("## A\n## A\n## A (2)\n## 概要", "A|A (2)|A (2) (2)|概要"),
        ("---\n# note\nkey: 1\n---\n## A\n```\n## No\n```\n<!--\n## No\n-->\n", "(preamble)|A"),
        ("## A\n```md\n```sh\nls\n```\n## No\n```\n## B\n", "A|B"),
        ("A\n---\nOwner: me\n---\n", "A"),
        ("##\u{a0}A\n", "A"),
        ("\n", ""),
    ] {
        let found: Vec<_> = sections(text).into_iter().map(|section| section.title).collect();
        assert_eq!(found.join("|"), titles, "{text}");
    }
    let bodies: Vec<_> = sections("x\n## A\na\n### I\n## B").iter().map(|s| s.body).collect();
    assert_eq!(bodies, ["x\n", "a\n### I\n", ""]);
}
