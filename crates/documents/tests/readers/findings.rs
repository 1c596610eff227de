//! Findings in Markdown, and the digest of a pre-mortem.

use planlog_documents::{read_findings, read_premortem};

fn check(cases: &[(&str, &[&str])]) {
    for (text, expected) in cases {
        assert_eq!(crate::shown(&read_findings(text)), *expected, "{text}");
    }
}

#[test]
fn styles() {
    check(&[
        (
            "| ID | Finding | SEVERITY | Status |\n|-|-|-|-|\n| M-NEW-1 | **No** `lock` | HIGH | Fixed in r2 |",
            &["M-NEW-1 No lock high fixed"],
        ),
        ("| Finding | Impact |\n|-|-|\n| B1: Пустое имя | Low |", &["B1 Пустое имя low"]),
        ("| # | Edge Case | Risk |\n|-|-|-|\n| 1 | Empty file | M |", &["Empty file medium"]),
        (
            "### F1 — `.env` is read (CRITICAL)\n**Convergence:** disputed\n- F2: see below",
            &["F1 .env is read critical disputed"],
        ),
        (
            "### EC-1. Full disk\n**Likelihood:** Rare | **Impact:** High",
            &["EC-1 Full disk high rare"],
        ),
        (
            "## Low\n**F1** — Slow start (both-agreed, needs-spec-update)\n**F2: Typo** [disputed]",
            &["F1 Slow start low both-agreed needs-spec-update", "F2 Typo low disputed"],
        ),
        (
            "1. **PM1**: No alert [NEW]\n2. PM2: No undo [COVERED]",
            &["PM1 No alert new", "PM2 No undo covered"],
        ),
        ("- [severity: high] Leaks a handle\n- A remark", &["Leaks a handle high"]),
        ("### 1. No retry\n- Severity: medium\n### 2. Background", &["No retry medium"]),
        (
            "1. **No retry**\n   - Severity: low\n2. **Critical**: Data loss",
            &["No retry low", "Data loss critical"],
        ),
        ("**Critical:**\n- Data loss\n\nNext steps:\n- Meet", &["Data loss critical"]),
        (
            "## Must Fix (Critical)\n### F1: Data loss\n## Token leak (High)\nIt is logged.",
            &["F1 Data loss critical", "Token leak high"],
        ),
        (
            "## Low (accepted)\n- F1: Slow\n## Non-critical\n- F2: Fixed timeout is short",
            &["F1 Slow low accepted", "F2 Fixed timeout is short"],
        ),
    ]);
}

#[test]
fn other_things_are_not_findings() {
    check(&[
        ("```\n### F1: Example (HIGH)\n```", &[]),
        ("| Vault Source | Finding |\n|-|-|\n| a | b |", &[]),
        ("| Severity | Count |\n|-|-|\n| High | 3 |", &[]),
        (
            "## Summary\n- **Critical:** 3\n- High: none\n- Low: F1, F2\n## Critical\n- None found",
            &[],
        ),
        ("## Critical Path\n- W1: parser\n- then tests\n\nF1 and F2 overlap.", &[]),
        ("## Recommendations\n- R1: Add a lock", &[]),
    ]);
}

#[test]
fn an_id_is_one_finding_within_a_round() {
    check(&[
        (
            "### F1: No lock (HIGH)\n## Resolutions\n| ID | Status |\n|-|-|\n| F1 | Deferred |",
            &["F1 No lock high deferred"],
        ),
        ("| ID | Finding |\n|-|-|\n| F1 | No lock |\n\n1. **F1**: take a mutex", &["F1 No lock"]),
        (
            "## Round 1\n- F1: No lock (high)\n## Round 2\n- F1: Fixed in revision 2",
            &["F1 No lock high fixed"],
        ),
        (
            "## Round 1\n### F1: No lock\n## Round 2\n### F1: Slow start",
            &["F1 No lock", "F1 Slow start"],
        ),
        (
            "## Challenge\n### F1: No lock\n## Pre-Mortem\n- F1: No alert (low)",
            &["F1 No lock", "F1 No alert low"],
        ),
    ]);
}

#[test]
fn premortem_digests() {
    for text in [
        "## Most Likely Cause\n**Disk** fills.\n## Contributing Factors\n1. No alert\n   - at all\n2. No cap",
        "**Most likely failure:** Disk fills.\n\n**Contributing factors:**\n- No alert\n- No cap",
        "- PM1: Slow (low)\n- PM2: Disk fills. (high)\n## Contributing factors\n### No alert\nx\n### No cap",
    ] {
        let digest = read_premortem(text);
        assert_eq!(digest.top_failure.as_deref(), Some("Disk fills."), "{text}");
        assert_eq!(digest.contributing_factors, ["No alert", "No cap"], "{text}");
    }
}
