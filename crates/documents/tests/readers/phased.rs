//! Roadmaps, issues, phase plans and master plans: "none" is said only of one that has none.

use planlog_documents::read_master_plan;
use planlog_documents::shipyard::{
    Issues, Report, Roadmap, plan_files, plan_title, reports_success,
};

/// The phases, and the numbers of the unread lines.
fn roadmap(text: &str) -> (String, Vec<usize>) {
    let Roadmap { phases, unread } = Roadmap::read(text);
    let shown: Vec<_> = phases.iter().map(|(number, title)| format!("{number} {title}")).collect();
    (shown.join(", "), unread.iter().map(|it| it.line).collect())
}

/// The open issues, and the numbers of the unread lines.
fn issues(text: &str) -> (Vec<String>, Vec<usize>) {
    let issues = Issues::read(text);
    let shown = issues.open().map(|it| format!("{} {}", it.severity.unwrap(), it.text)).collect();
    (shown, issues.loose.unread.iter().map(|it| it.line).collect())
}

#[test]
fn phases_are_read_in_every_form() {
    for text in [
        "## ✅ Phase 1: Sow\n### Phase 1 notes\n## 2. Phase 2 — Reap\n## Phase Order\n",
        "- [x] **Phase 1 — Sow**\n- [ ] Phase 2: Reap\n- Phase 3 may follow\n",
        "**Phase 1: Sow**\n\n**Phase 2: Reap**\n",
        "| Phase | Name |\n|-|-|\n| 1 | Sow |\n| Phase 2: Reap | Later |\n",
        "- Phase 2: Harvest\n\n## Phase 1. Sow\n## Phase 02: Reap\n",
    ] {
        assert_eq!(roadmap(text), ("1 Sow, 2 Reap".into(), vec![]), "{text}");
    }
}

#[test]
fn a_phase_with_no_whole_number_of_its_own_is_reported() {
    let text = "## Phase 2.1: Weed\n## Phase 2: Reap\n## Phase B: Rest\n## Phase 2: Sell\n- Phase 3: Eat\n";
    assert_eq!(roadmap(text), ("2 Reap".into(), vec![1, 3, 4, 5]));
}

#[test]
fn issues_need_no_id() {
    for text in [
        "## Phase 1\n### Important: Seeds rot\n- in the damp\n",
        "## Seeds rot\n**Severity:** medium\n",
        "- **[Important]** Seeds rot\n- [x] Low: Mice\n  - detail\n",
        "## Important\n- Seeds rot\n## Suggestions\n- None\n",
        "| Issue | Severity | Status |\n|-|-|-|\n| Seeds rot | medium | |\n| Mice | low | fixed |\n",
        "### Medium - Seeds rot\n## Resolved\n### High: Mice\n- Low: Moths\n",
    ] {
        assert_eq!(issues(text), (vec!["medium Seeds rot".into()], vec![]), "{text}");
    }
}

#[test]
fn what_may_be_an_issue_is_reported() {
    let text = "# Issues\n- Seeds rot\n\n## Mice get in\nAt night.\n\n## ISSUE-1: Moths\n- Severity: low\n";
    for text in [text.into(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        assert_eq!(issues(&text), (vec!["low Moths".into()], vec![2, 4]));
    }
    assert_eq!(issues("# Issues\n## Open\nNone.\n"), (vec![], vec![]));
}

#[test]
fn a_section_is_no_title() {
    for text in ["# Sow\n", "## Plan 1.2 - Sow\n", "---\ntitle: \"Sow\"\n---\n## Context\n"] {
        assert_eq!(plan_title(text).as_deref(), Some("Sow"), "{text}");
    }
    for text in ["---\nwave: 1\n---\n## Why\n", "# Context\n", "Sow.\n"] {
        assert_eq!(plan_title(text), None, "{text}");
    }
}

#[test]
fn risks_are_read_in_every_form() {
    for risks in [
        "## Risk Areas\n| ID | Risk | Cure |\n|-|-|-|\n| R1 | Frost | Fleece |\n| R2 | Mice | Cat |\n",
        "## Risks\n| What | Cure |\n|-|-|\n| Frost | Fleece |\n| Mice | Cat |\n",
        "## Key risks\n### Frost\nIn May.\n### Mice\n",
        "**Risks**:\n- Frost\n- Mice\n\nThat is all.\n",
        "#### Risks\n- Frost\n### Phase 2: Reap\nRisk: Mice\n",
    ] {
        let plan = read_master_plan(&format!("# Plan\n### Phase 1: Risk model\nDig.\n\n{risks}"));
        assert_eq!(plan.outline.risks, ["Frost", "Mice"], "{risks}");
    }
}

#[test]
fn dependencies_are_checked_in_every_form() {
    for needs in [
        "**Dependencies**: Phase 1.1\n",
        "**Dependencies**:\n- Phase 1.1 (for seed)\n",
        "#### Dependencies\nPhase 1.1\n",
        "## Summary\n| Phase | Depends on |\n|-|-|\n| 1 | Phase 1.1 |\n| 1.1 | None |\n",
    ] {
        let criteria = "Acceptance: it grows\n\n";
        let text = format!("### Phase 1: Sow\n{criteria}{needs}### Phase 1.1: Buy\n{criteria}");
        let problem = "Phase 1: Sow depends on 1.1, which is not an earlier phase";
        assert_eq!(read_master_plan(&text).problems, [problem], "{needs}");
    }
}

#[test]
fn colours_hide_no_issue_and_move_none() {
    let text =
        "# Issues\n\u{1b}[32m### ISSUE-1: Moths\u{1b}[0m\n\u{1b}[1m- Severity: low\u{1b}[0m\n";
    assert_eq!(issues(text), (vec!["low Moths".into()], vec![]));
    assert_eq!(Issues::read(text).entries[0].span, 9..text.len());
}

#[test]
fn issues_are_rated_in_the_common_words() {
    let text = "| ID | Severity | Issue |\n|-|-|-|\n| 1 | P1 | Rot |\n| 2 | 🟡 Important | Mice |\n\
                | 3 | Nit (style) | Moths |\n| 4 | high | ~~Frost~~ |\n";
    assert_eq!(issues(text).0, ["high Rot", "medium Mice", "low Moths"]);
}

#[test]
fn only_important_is_medium_in_a_report() {
    for text in [
        "## High\n- Seeds rot\n## Important (Should Fix)\n- Mice get in\n",
        "- **High:** Seeds rot\n- **Important:** Mice get in\n",
        "### F1: Seeds rot\nSeverity: high\n### F2: Mice get in\nSeverity: Important\n",
        "| Finding | Severity |\n|-|-|\n| Seeds rot | High |\n| Mice get in | Important |\n",
    ] {
        let findings = Report::read(text).findings;
        let shown: Vec<_> =
            findings.iter().map(|it| format!("{} {}", it.severity.unwrap(), it.text)).collect();
        assert_eq!(shown, ["high Seeds rot", "medium Mice get in"], "{text}");
    }
}

#[test]
fn a_findings_own_words_do_not_rate_it() {
    let findings = Report::read("## Important\n- Memory use is high\n").findings;
    assert_eq!(findings[0].severity.unwrap().to_string(), "medium");
}

#[test]
fn a_critical_section_in_prose_fails_a_report() {
    let report = Report::read("Verdict: PASS\n\n## Critical\n\nThe key is in the log.\n");
    assert_eq!(report.passed, Some(false));
}

#[test]
fn a_plan_names_its_files_in_every_form() {
    for text in [
        "---\nfiles_touched:\n  - a/x.rs\n\n  - \"b.rs\"\n---\n",
        "<task id=\"1\" files=\"a/x.rs, b.rs\">\n",
        "**Files:**\n- Create: `a/x.rs` (new)\n- `b.rs:10-20`\n\nSee c/d.rs.\n",
        "- Files: a/x.rs\n- Modify: b.rs\n<!-- Files: c.rs -->\n```\nFiles: d.rs\n```\n",
    ] {
        assert_eq!(plan_files(text), ["a/x.rs", "b.rs"], "{text}");
    }
}

#[test]
fn a_status_in_a_comment_or_a_fence_does_not_count() {
    assert!(!reports_success(
        "<!--\nStatus: complete\n-->\n```\nStatus: done\n```\nStatus: failed\n"
    ));
    assert!(!reports_success("---\nstatus: failed\n---\n# Summary\n"));
}
