//! What a write takes from a review in Markdown, and what it says of the rest.

use crate::harness::*;

#[test]
fn a_clean_review_opens_no_gate_and_lets_the_stage_end() {
    let repo = Repo::reach("challenge");
    let status =
        repo.verdict("### Critical\n\nNone.\n\nCritical: 0 | Nits: 0\n\nVerdict: APPROVE\n");
    assert_eq!(status["state"], "active");
    assert_eq!(status["findings"], serde_json::json!([]));
    assert_eq!(repo.ok("complete --confidence 0.9")["stage"], "edge_cases");
}

#[test]
fn a_blocker_opens_the_gate_and_nothing_is_dropped() {
    let repo = Repo::reach("challenge");
    let status = repo.verdict(
        "## Blockers\n- Stale prices\n## Sonstiges\n- No retry\n## Logs\nThe token is logged.\n",
    );
    assert_eq!(status["state"], "waiting");
    assert_eq!(status["findings"][0]["severity"], "critical");
    assert_eq!(status["findings"][1]["needs_review"], true);
    assert_eq!(status["unread"][0]["line"], 6);
}

#[test]
fn completing_a_review_lists_the_lines_of_its_document_that_were_not_taken() {
    let repo = Repo::reach("challenge");
    repo.verdict("- [P3] A typo");
    repo.append("adversarial.md", "\n## Nits\n- A long name\n## Synthesis\n- No retry\n");
    let line =
        repo.read("adversarial.md").lines().position(|line| line == "- No retry").unwrap() + 1;
    let said = repo.text("complete --confidence 0.9");
    has(&said, &["A long name", &format!("adversarial.md: line {line} looks like a finding")]);
}
