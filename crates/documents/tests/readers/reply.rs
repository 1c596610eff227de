//! Reviewers' replies: as JSON, as Markdown and as bare text.

use planlog_documents::{read_panel_reply, read_reply};
use planlog_workflow::{ReplyForm, Ruling, Severity, Vote};

use crate::shown;

const DEBATE: &str = r#"{"findings": [{"id": "F1", "finding": "No {lock}", "severity": "HIGH",
    "convergence": "Both_Agreed", "addressed": "needs-spec-update"}], "Verdict": "regress"}"#;

#[test]
fn json_is_found_wherever_it_stands() {
    let template = DEBATE.replace("HIGH", "high|low");
    for text in [
        DEBATE.into(),
        format!("Here:\n```json\n{DEBATE}\n```\nDone {{really}}."),
        format!("Use {{\"a or {{ b.\n{template}\nSo: {DEBATE} and {{\"note\": 1}}"),
        format!(
            "{{\"findings\": [], \"verdict\": \"PASS\"}} No, rather: {DEBATE} as in {template}"
        ),
        format!("{{\"result\": {DEBATE}}}"),
    ] {
        let reply = read_reply(&text);
        assert_eq!((reply.form, reply.ruling), (ReplyForm::Json, Some(Ruling::Regress)), "{text}");
        assert_eq!(shown(&reply.findings), ["F1 No {lock} high both-agreed needs-spec-update"]);
    }
}

#[test]
fn the_other_forms_are_valid() {
    for (text, expected) in [
        (r#"{"findings": [], "verdict": "PASS"}"#, &[][..]),
        (
            r#"{"edge_cases": [{"id": 7, "boundary": "空", "impact": "Low", "likelihood": "rare",
                "addressed": "yes (§2)", "architecturalChange": true}]}"#,
            &["7 空 low already-in-spec rare architectural"],
        ),
        (
            r#"{"findings": [{"finding": "x", "impact": "high", "likelihood": "common", "addressed": false}]}"#,
            &["x high needs-spec-update common"],
        ),
        (
            r#"{"findings": [{"id": "PM-1", "finding": "x", "severity": "critical", "status": "NEW"}]}"#,
            &["PM-1 x critical new"],
        ),
    ] {
        let reply = read_reply(text);
        assert_eq!((reply.form, reply.problem), (ReplyForm::Json, None));
        assert_eq!(shown(&reply.findings), expected);
    }
}

#[test]
fn invalid_json_says_why_and_keeps_its_texts() {
    for (from, to, problem) in [
        ("HIGH", "dire", "finding 1 (F1): `severity` is \"dire\", not one of critical, high"),
        ("convergence", "c", "finding 1 (F1): `convergence` is missing"),
        ("Verdict", "v", "`verdict` is missing"),
        ("\"regress\"}", "\"regress\",}", "line 2: the JSON is not valid: trailing comma"),
        ("\"regress\"}", "\"reg", "line 2: the JSON is not valid: it stops before its end"),
    ] {
        let reply = read_reply(&DEBATE.replace(from, to));
        assert!(reply.problem.as_ref().unwrap().starts_with(problem), "{:?}", reply.problem);
        assert_eq!(reply.form, ReplyForm::Fallback);
        assert_eq!(shown(&reply.findings), ["F1 No {lock} medium newly-identified"]);
    }
}

#[test]
fn markdown_comes_before_the_fallback() {
    let reply =
        read_reply("```markdown\n### F1: No lock (critical)\n**Verdict:** PASS_WITH_NOTES\n```");
    assert_eq!((reply.form, reply.ruling), (ReplyForm::Markdown, Some(Ruling::PassWithNotes)));
    assert_eq!(shown(&reply.findings), ["F1 No lock critical"]);

    let texts =
        |text: &str| read_reply(text).findings.into_iter().map(|f| f.text).collect::<Vec<_>>();
    assert_eq!(texts("So:\nF1: a\n2. b\n   more\n- **c**\n\nBye"), ["a", "b more", "c"]);
    assert_eq!(texts(&"é".repeat(5_000)), ["é".repeat(3_999) + "…"]);
    assert!(texts(" \n").is_empty());
}

#[test]
fn only_a_real_mention_alarms() {
    for text in [
        "One critical flaw.",
        "I say REGRESS",
        "Verdict: regress",
        "\"critical_count\": 2",
        "No tests, critical",
        "No lock is taken and that is critical",
    ] {
        assert!(read_reply(text).alarming, "{text}");
    }
    for text in [
        "No critical findings",
        "0 critical",
        "non-critical",
        "\"critical_count\": 0, x",
        "NO_REGRESSION",
        "regression_target",
        "Critical findings: none",
        "no high or critical issues",
        "the critical path",
        "No need to REGRESS",
    ] {
        assert!(!read_reply(text).alarming, "{text}");
    }
}

#[test]
fn a_panels_reply_keeps_each_severity_and_the_reason_for_a_block() {
    let rated = r#"Verdict: BLOCK
{"findings": [{"id": "F1", "finding": "No lock", "severity": "Critical"}, {"finding": "Unrated"}, "Bare"]}"#;
    let reply = read_panel_reply(rated, Some(Vote::Block));
    let read: Vec<_> = reply.findings.iter().map(|found| (&*found.text, found.severity)).collect();
    assert_eq!(read, [("No lock", Some(Severity::Critical)), ("Unrated", None), ("Bare", None)]);
    assert_eq!(reply.form, ReplyForm::Json);

    let in_prose = "- Tokens never expire\n\n{\"findings\": []}";
    assert!(read_panel_reply(in_prose, Some(Vote::Approve)).findings.is_empty());
    assert_eq!(
        read_panel_reply(in_prose, Some(Vote::Block)).findings[0].text,
        "Tokens never expire"
    );

    let other_key = r#"{"verdict": "ADVISE", "concerns": ["Slow"]}"#;
    assert!(read_panel_reply(other_key, Some(Vote::Advise)).findings[0].text.contains("Slow"));
}
