//! Stated judgements: votes, rulings, results, the verdicts of reports, and open questions.

use planlog_documents::shipyard::{Report, reports_success};
use planlog_documents::{read_reply, read_spec, stated_vote};
use planlog_workflow::{ReplyForm, Ruling, Stated, Vote};
use serde_json::{Value, json};

use crate::shown;

fn judgements<T: std::fmt::Display>(stated: &[Stated<T>]) -> Vec<String> {
    let line = |one: &Stated<T>| format!("{} {} {}", one.name, one.judgement, one.evidence);
    stated.iter().map(|one| line(one).trim().to_owned()).collect()
}

fn criteria(reply: &Value) -> Vec<String> {
    judgements(&read_reply(&reply.to_string()).criteria)
}

#[test]
fn a_vote_is_the_worst_that_is_labelled_as_the_verdict() {
    use Vote::{Advise, Approve, Block, Converged, Fail, Pass, Warn};
    let prose = "Overall: approve of the direction, but one thing must change first.";
    for (text, vote) in [
        ("APPROVE", Some(Approve)),
        ("My verdict is approve.", Some(Approve)),
        ("**Verdict**: block\r\n\r\nI would approve once it is fixed.", Some(Block)),
        ("## Verdict\n\nADVISE, with two notes", Some(Advise)),
        (r#"{"verdict": "BLOCK", "findings": []}"#, Some(Block)),
        (&format!("{prose}\n{{\"verdict\":\"BLOCK\"}}"), Some(Block)),
        (&format!("{prose}\n{{\n  \"verdict\": \"APPROVE\"\n}}"), Some(Approve)),
        (prose, Some(Advise)),
        ("BLOCK: tokens never expire", Some(Block)),
        ("Verdict: BLOCK\n\nApprove\n", Some(Block)),
        ("Verdict: ADVISE\n\nDo not reach verdict BLOCK.\n> Verdict: BLOCK", Some(Advise)),
        ("Previous verdict: BLOCK\nVerdict: APPROVE", Some(Approve)),
        ("Verdict: BLOCK\n### Scope\nVerdict: APPROVE", Some(Block)),
        ("**Overall: BLOCK**\n### Scope\nVerdict: APPROVE", Some(Block)),
        ("Verdict: APPROVE only if fixed, otherwise BLOCK", Some(Block)),
        ("Verdict: I cannot approve this", Some(Block)),
        ("Nothing here should block the work.", None),
        ("Verdict: APPROVE | ADVISE | BLOCK", None),
    ] {
        assert_eq!(stated_vote(text, Vote::PANEL), vote, "{text}");
    }
    for (text, vote) in [
        ("Overall: pass on structure, but phase 2 misses a goal.\nVerdict: FAIL", Fail),
        ("Result: fail at first, then mended\nVerdict: PASS (the build may fail offline)", Pass),
        ("Verdict: PASS, except for phase 2", Warn),
    ] {
        assert_eq!(stated_vote(text, Vote::VALIDATOR), Some(vote), "{text}");
    }
    for (text, vote) in [("Sound.\nCONVERGED", Some(Converged)), ("Verdict: not converged", None)] {
        assert_eq!(stated_vote(text, &[Converged]), vote, "{text}");
    }
}

#[test]
fn a_hedged_or_denied_answer_is_never_the_good_one() {
    for (word, result) in [
        ("Met (the failed login is refused)", "met"),
        ("met: it returns 404 if the note is gone", "met"),
        ("met partially", "unmet"),
        ("met, except for accents", "unmet"),
        ("met (but slowly)", "unmet"),
        ("partial", "unmet"),
        ("not fully met", "unmet"),
        ("not failed", "unknown"),
        ("who knows", "unknown"),
    ] {
        let reply = json!({ "criteria": [{ "id": "SC1", "result": word }] });
        assert_eq!(criteria(&reply), [format!("SC1 {result}")], "{word}");
    }
    for (word, standing) in [
        ("Resolved", "fixed"),
        ("fixed in part", "open"),
        ("addressed partially", "open"),
        ("isn't fixed", "open"),
        ("probably invalid", "open"),
    ] {
        let reply = read_reply(&json!({ "earlier": [{ "id": "F1", "status": word }] }).to_string());
        assert_eq!(judgements(&reply.earlier), [format!("F1 {standing}")], "{word}");
    }
    assert!(reports_success("Status: Complete — 164 PASS, 0 FAIL"));
    assert!(!reports_success("Status: complete, except for task 3"));
    assert!(!reports_success("Status: complete | partial | failed"));
}

#[test]
fn names_and_evidence_are_read_in_their_usual_shapes() {
    let reply = json!({ "criteria": [
        { "id": "SC1: Tokens expire", "result": "met", "evidence": { "ran": "make", "saw": ["ok"] } },
        { "id": 2, "met": true, "evidence": "…" },
        { "id": "SC3", "result": "met|unmet|unknown", "evidence": "…" },
    ] });
    assert_eq!(criteria(&reply), ["SC1 met ran: make; saw: ok", "SC2 met"]);
}

#[test]
fn rulings_are_kept_whatever_else_the_reply_lacks() {
    let earlier = json!([{ "label": "F1 (critical)", "status": "fixed", "evidence": "§2" }]);
    for (findings, form, read) in [
        (json!(null), ReplyForm::Json, &[][..]),
        (json!([{ "finding": "Slow", "severity": "high" }]), ReplyForm::Json, &["Slow high"]),
        (json!([{ "finding": "Slow" }]), ReplyForm::Fallback, &["Slow medium newly-identified"]),
    ] {
        let text = json!({ "earlier": earlier, "findings": findings, "verdict": "PASS" });
        let reply = read_reply(&text.to_string());
        assert_eq!((reply.form, reply.ruling), (form, Some(Ruling::Pass)));
        assert_eq!(judgements(&reply.earlier), ["F1 fixed §2"]);
        assert_eq!(shown(&reply.findings), read);
    }
}

#[test]
fn a_report_passes_only_if_all_of_it_does() {
    let met =
        |cell: &str| format!("Verdict: PASS\n\n| Criterion | Met |\n|-|-|\n| One | {cell} |\n");
    let critical = |text: &str| format!("Verdict: MINOR_ISSUES\n\n## Critical\n\n{text}\n");
    let stages = |second: &str| format!("## Stage 1\n**Verdict:** PASS\n## Stage 2\n{second}\n");
    for (text, passed) in [
        (stages("**Verdict:** CRITICAL_ISSUES"), Some(false)),
        (stages("CRITICAL_ISSUES"), Some(false)),
        (stages("**Verdict:** MINOR_ISSUES"), Some(true)),
        (stages("**Verdict:** PASS | MINOR_ISSUES | CRITICAL_ISSUES"), None),
        (critical("No lock is taken, so a save loses the last note."), Some(false)),
        (critical("Nothing checks the token."), Some(false)),
        (critical("No critical issues found in the changed files."), Some(true)),
        (critical("_None._"), Some(true)),
        (met("❌"), Some(false)),
        (met("unknown"), Some(false)),
        (met(""), Some(false)),
        (met("✅"), Some(true)),
        (met("yes, no errors"), Some(true)),
        (met("N/A"), Some(true)),
        ("Verdict: PASS | MINOR_ISSUES | CRITICAL_ISSUES".into(), None),
        ("Verdict: No blocking issues".into(), Some(true)),
        ("Verdict: does not pass".into(), Some(false)),
        ("Previous verdict: CRITICAL_ISSUES\nVerdict: PASS".into(), Some(true)),
    ] {
        assert_eq!(Report::read(&text).passed, passed, "{text}");
    }
    let report = Report::read("Verdict: PASS\n\n## Important\n\nThe list is slow.\n");
    assert_eq!(shown(&report.findings), ["The list is slow. medium"]);
}

#[test]
fn a_question_is_asked_unless_it_is_plainly_settled() {
    let is_asked = |item: &str| {
        !read_spec(&format!("## Open Questions\n- {item}\n")).digest.open_questions.is_empty()
    };
    for item in [
        "Which DB? (decision needed by Friday)",
        "Which DB? Answer needed from ops.",
        "Which DB? Answer: TBD",
        "Which DB? (to be decided)",
        "Which DB? → ask ops",
        "All sessions or only this one: the owner must choose.",
        "No owner yet for the key rotation.",
        "None, except who pays.",
        "Nothing to roll back to.",
        "Which DB? A: Postgres B: MySQL",
    ] {
        assert!(is_asked(item), "{item}");
    }
    for item in [
        "There are no open questions.",
        "None at this time.",
        "None — the pattern is known.",
        "N/A",
        "Q: Is .yml read too? A: Yes, both are.",
        "All questions are resolved.",
        "Which DB? Decision: Postgres",
        "Which DB? (resolved) Postgres",
        "Which DB? → **Postgres.** No more is needed.",
    ] {
        assert!(!is_asked(item), "{item}");
    }
}
