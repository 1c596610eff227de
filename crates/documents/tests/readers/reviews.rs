//! Reviews as people and tools write them.

use planlog_documents::{read_findings_document, read_reply};
use planlog_workflow::{FindingReport, Reply, ReplyForm, Severity};

use crate::shown;

fn opens_gate(reply: &Reply) -> bool {
    reply.alarming || reply.findings.iter().any(|found| found.severity == Some(Severity::Critical))
}

fn check(cases: &[(&str, &[&str])]) {
    for (text, expected) in cases {
        let reply = read_reply(text);
        assert_eq!(shown(&reply.findings), *expected, "{text}");
        assert_eq!((&reply.unread[..], reply.alarming), (&[][..], false), "{text}");
    }
}

#[test]
fn a_severity_has_many_names_and_places() {
    for (name, severity) in [
        ("Blockers", "critical"),
        ("🚫 MUST FIX", "critical"),
        ("Must-fix before merge", "critical"),
        ("Blocking issues (1)", "critical"),
        ("P0", "critical"),
        ("P0 — Blockers", "critical"),
        ("Important (Should Fix)", "high"),
        ("P1", "high"),
        ("Warnings", "medium"),
        ("Should fix", "medium"),
        ("Suggestions", "low"),
        ("Non-blocking", "low"),
        ("Nits", "low"),
        ("Info", "low"),
    ] {
        let expected = format!("The cache never expires {severity}");
        for form in [
            "## NAME\n- The cache never expires",
            "## 2. NAME\nThe cache never expires",
            "## NAME\nThese need a look:\n\n1. **The cache never expires**\n   - Fix: a limit",
            "## NAME\n### The cache never expires\nIt is filled once.\n- Fix: a limit",
            "## NAME\n### Caching\n- The cache never expires",
            "**NAME**\nThe cache never expires",
            "NAME:\n- The cache never expires",
            "- **NAME**\n  - The cache never expires",
        ] {
            check(&[(&form.replace("NAME", name), &[&expected])]);
        }
    }
    check(&[
        ("1. [P0][cache] Stale\n2. [P3] Typo", &["[cache] Stale critical", "Typo low"]),
        (
            "- P1: No retry here\n- P1: No retry there",
            &["P1 No retry here high", "P1 No retry there high"],
        ),
        ("### P1: Disk fills\nSeverity: critical", &["P1 Disk fills critical"]),
        (
            "| Priority | Issue |\n|-|-|\n| P0 | Stale |\n| P2 | Slow |",
            &["Stale critical", "Slow medium"],
        ),
        ("issue (blocking): Stale\nnit (minor): Typo", &["issue: Stale critical", "Typo low"]),
        ("BLOCKER: Stale\nnit: Typo", &["Stale critical", "Typo low"]),
        ("### Blocking call in the handler (low)", &["Blocking call in the handler low"]),
        ("### F1: Stale (low)\nBlocking: yes", &["F1 Stale critical"]),
        ("## Blockers\n- No lock in the parser", &["No lock in the parser critical"]),
    ]);
}

#[test]
fn a_clean_review_has_no_findings() {
    for text in [
        "### Critical\n\nNone.\n\n### Nits\n- _none_\n\n**Verdict:** APPROVE",
        "## Blockers\nNo blocking issues were found in the parser.\n\nOverall this is sound.",
        "## Blockers: none\n## What passed\n- Critical writes take a lock\n- C1: it builds",
        "## Critical (0)\n## Checks\n- ✅ No data loss\n- [x] Secrets are masked",
        "Critical: 0 | Important: 0 | Suggestions: 0",
        "0 blockers, 0 warnings",
        "| Severity | Count |\n|-|-|\n| Critical | 0 |\n| **Total** | 0 |",
        "| Critical | High |\n|-|-|\n| 0 | 0 |",
        "## Must Fix\nNothing that blocks the merge.\n## Summary\nThe critical logic is tested.",
        "## Critical\nI didn't find anything that would block the release.",
        "## Must fix\nThere is nothing that must be fixed first.\n## Blockers\nEverything looks fine.",
        "LGTM",
        "No issues found.",
    ] {
        let reply = read_reply(text);
        assert_eq!(reply.form, ReplyForm::Markdown, "{text}");
        check(&[(text, &[])]);
    }
}

#[test]
fn a_blocker_is_never_passed_over() {
    for text in [
        "## Nits\n- Typo\n\nCritical: 1 | Nits: 1",
        "## Nits\n- Typo\n## Summary\nThe missing lock is a blocker.",
        "## Nits\n- Typo\n## Sonstiges\n- A critical leak",
        "### F1: Typo (low)\n- [P0] Stale",
        "[LOW] Typo\n\n- Blocker, and easy to mend: no lock",
        "## Nits\n- Typo\n## Summary\nThe leak must be fixed before the merge.",
        "LGTM, but the missing lock is a blocker.",
        "## Blockers\n- Stale\n\n{\"findings\": [], \"verdict\": \"PASS\"}",
        r#"{"findings": [], "blockers": ["Stale"], "verdict": "PASS"}"#,
        r#"{"findings": [{"title": "Stale", "priority": 0}]}"#,
        r#"{"findings": [{"title": "Stale", "severity": "blocker", "#,
        r###"{"result": "## Blockers\n- Stale"}"###,
    ] {
        assert!(opens_gate(&read_reply(text)), "{text}");
    }
    assert!(!opens_gate(&read_reply("## Nits\n- Typo\n\nNone of these is a blocker.")));
    assert!(!opens_gate(&read_reply("## Blockers\nNone.\n## Gut\n- Critical writes take a lock")));
}

#[test]
fn a_reviewer_who_holds_the_work_back_opens_the_gate() {
    let with = |verdict: &str| read_reply(&format!("- The cache never expires\n\n{verdict}"));
    for verdict in [
        "I can't approve this as it stands.",
        "Please don't merge yet.",
        "Verdict: changes requested",
        "**Ready to merge?** Not yet.",
        "The expiry has to be added before we ship.",
        "Happy to approve once that is fixed.",
        "This cannot be deployed until the expiry is added.",
        "NAK",
        "Code-Review: -2",
        "À corriger avant la mise en production.",
    ] {
        assert!(opens_gate(&with(verdict)), "{verdict}");
    }
    for verdict in [
        "",
        "Approved. It would be good to fix that before the release.",
        "A few remarks, none of which should hold up the merge.",
        "The blocker from the last round is fixed.",
        "Not a blocker.",
        "I did not run it.",
        "The reader must drain the queue before releasing the lock.",
        "Rien de bloquant.",
    ] {
        assert!(!opens_gate(&with(verdict)), "{verdict}");
    }
}

#[test]
fn a_refusal_with_no_critical_finding_is_listed() {
    let reply = read_reply("## Critical\nNone.\n## Important\n- Stale\n## Verdict\nDo not merge.");
    assert!(!opens_gate(&reply));
    assert_eq!(reply.unread.iter().map(|unread| unread.line).collect::<Vec<_>>(), [6]);
}

#[test]
fn everyday_words_and_signs_rate_findings() {
    check(&[
        ("## Fix before merging\n- Stale\n## Can wait\n- Typo", &["Stale critical", "Typo low"]),
        ("## 🔴 Serious trouble\n- Stale\n## 🟡 Meh\n- Slow", &["Stale critical", "Slow medium"]),
        (
            "### 🔴 The cache never expires\nTry it:\n- Load\n- Wait",
            &["The cache never expires critical"],
        ),
        ("## Bloquant\nAucun.\n## Mineur\n- Coquille", &["Coquille low"]),
        (
            "## Nits\n(a) Typo in the title\n(b) Stray comma",
            &["Typo in the title low", "Stray comma low"],
        ),
        ("`a.rs:4`\n\nnit: Typo\n\n`b.rs`\n\npraise: Good tests", &["Typo low"]),
    ]);
}

#[test]
fn each_paragraph_of_prose_is_accounted_for() {
    let reply = read_reply(
        "Thanks for the plan.\n\nThe cache should expire.\n\nPrices come from two tables today.\n\n\
         What happens when a load fails?\n\nThe tests are thorough.",
    );
    let texts: Vec<_> = reply.findings.iter().map(|found| found.text.as_str()).collect();
    assert_eq!(texts, ["The cache should expire.", "What happens when a load fails?"]);
    assert_eq!(reply.unread.iter().map(|unread| unread.line).collect::<Vec<_>>(), [5]);

    let after_nit = read_reply("nit: Typo in the title\n\nThe token is missing an expiry.");
    assert_eq!(shown(&after_nit.findings)[1], "The token is missing an expiry. unsure");
    check(&[("LGTM\n\n- The lock covers both writers\n- It builds\n\nNothing from me.", &[])]);
}

#[test]
fn no_shape_hides_a_finding() {
    check(&[
        ("## Nits\n- The 0.5 limit has no name", &["The 0.5 limit has no name low"]),
        ("## Nits\n- 3.2 repeats the title", &["3.2 repeats the title low"]),
        (
            "## Nits\n- Typo\n## Recommendations\n- R1: Add a limit",
            &["Typo low", "R1 Add a limit unsure"],
        ),
        ("Blocker: Stale\n\nIf you have time (optional):\n- Typo", &["Stale critical", "Typo low"]),
        (
            "## Nits\n- Typo\n## Loads block the page\nEach one takes a second.",
            &["Typo low", "Loads block the page: Each one takes a second. unsure"],
        ),
    ]);
}

#[test]
fn what_is_not_understood_is_marked_or_listed() {
    check(&[
        (
            "## Nits\n- Typo\n## Sonstiges\n- No retry\n## Strengths\n- Small",
            &["Typo low", "No retry unsure"],
        ),
        (
            "## Critical\nNone.\n## Findings\n### Loads are not retried\nEver.",
            &["Loads are not retried unsure"],
        ),
    ]);
    let reply = read_reply("```\n## Nits\n- Typo\n## Security\nThe token is logged.\n```");
    assert_eq!((reply.unread[0].line, &*reply.unread[0].text), (5, "The token is logged."));

    assert_eq!(read_reply("**No retry (major)**\n\nBesides that:\n- A typo").unread[0].line, 4);

    let document = read_findings_document(
        "## Findings\n- No retry\n## Synthesis\n- No lock\n<!--\n- Old\n-->",
    );
    assert_eq!(shown(&document.findings), ["No retry unsure"]);
    assert_eq!(document.unread.iter().map(|unread| unread.line).collect::<Vec<_>>(), [4]);
}

#[test]
fn json_is_read_inside_a_string() {
    let finding = r#"{"id": "A", "finding": "Stale", "severity": "blocker", "status": "new"}"#;
    let quoted = |text: &str| serde_json::to_string(text).unwrap();
    let whole = format!(r#"{{"findings": [{finding}]}}"#);
    for text in [
        format!(r#"{{"findings": {}}}"#, quoted(&format!("[{finding}]"))),
        format!(r#"{{"findings": [{}]}}"#, quoted(finding)),
        quoted(&whole),
        format!(r#"{{"result": {}}}"#, quoted(&format!("```json\n{whole}\n```"))),
    ] {
        check(&[(&text, &["A Stale critical new"])]);
    }
}

/// A generator of numbers that depend only on its seed.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        usize::try_from(self.0 >> 33).unwrap() % limit
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }
}

const TITLES: &[&str] = &[
    "Blockers",
    "Must Fix",
    "Important",
    "Warnings",
    "P2",
    "Nits",
    "Findings",
    "Security",
    "Sonstiges",
];
/// What a section opens with, and the form of each finding in it.
const FORMS: &[(&str, &str)] = &[
    ("", "- TEXT\n"),
    ("", "1. **TEXT**\n   - Fix: mend it\n"),
    ("", "- [RATING] TEXT\n"),
    ("", "- **RATING:** TEXT\n"),
    ("", "RATING: TEXT\n\n"),
    ("", "- ID: TEXT\n"),
    ("", "**ID: TEXT** (RATING)\n\nIt matters.\n\n"),
    ("", "### TEXT (RATING)\n\nIt matters.\n\n"),
    ("", "### ID: TEXT\n\nSeverity: RATING\n\n"),
    ("", "### TEXT\n\n- Where: the loader\n- Severity: RATING\n\n"),
    ("| Severity | Issue |\n|-|-|\n", "| RATING | TEXT |\n"),
    ("| ID | Finding |\n|-|-|\n", "| ID | TEXT |\n"),
];
const OTHER_PARTS: &[&str] = &[
    "",
    "## Info\n\nNone.\n",
    "## What passed\n\n- It builds\n",
    "## Summary\n\nCritical: 0 | Nits: 2\n",
    "<!--\n- [P0] An old remark\n-->\n",
];

/// The pieces of a review, each with the word by which it is known if it is a finding.
fn random_review(dice: &mut Dice) -> Vec<(Option<String>, String)> {
    let mut pieces = Vec::new();
    for _ in 0..=dice.below(4) {
        let (opening, form) = FORMS[dice.below(FORMS.len())];
        pieces.push((None, format!("\n## {}\n\n{opening}", dice.pick(TITLES))));
        for _ in 0..=dice.below(3) {
            let number = pieces.len();
            let word = format!("w{number}x");
            let rating = dice.pick(&["Blocker", "critical", "P0", "Important", "warning", "Nit"]);
            let text = form.replace("ID", &format!("F{number}")).replace("RATING", rating);
            pieces.push((
                Some(word.clone()),
                text.replace("TEXT", &format!("{word} breaks y{number}z")),
            ));
        }
        pieces.push((None, format!("\n{}", dice.pick(OTHER_PARTS))));
    }
    pieces
}

/// The texts of all that the two readers take or list.
fn accounts(text: &str) -> [String; 2] {
    let reply = read_reply(text);
    let document = read_findings_document(text);
    [(reply.findings, reply.unread), (document.findings, document.unread)].map(|(found, unread)| {
        let taken = found.into_iter().map(|found: FindingReport| found.text);
        taken.chain(unread.into_iter().map(|line| line.text)).collect::<Vec<_>>().join("\n")
    })
}

#[test]
fn adding_or_removing_a_finding_changes_the_account() {
    for seed in 0..150 {
        let pieces = random_review(&mut Dice(seed));
        let without = |left_out: Option<usize>| -> String {
            let kept = pieces.iter().enumerate().filter(|(index, _)| Some(*index) != left_out);
            kept.map(|(_, (_, text))| text.as_str()).collect()
        };
        let whole = without(None);
        let with_all = accounts(&whole);
        for (index, (word, _)) in pieces.iter().enumerate() {
            let Some(word) = word else { continue };
            for (with, without) in with_all.iter().zip(accounts(&without(Some(index)))) {
                assert!(with.contains(word), "seed {seed}: {word} is lost in\n{whole}");
                assert!(!without.contains(word), "seed {seed}: {word} stays");
            }
        }
    }
}

#[test]
fn a_findings_text_may_stand_below_its_name_and_its_fields() {
    check(&[
        (
            "Finding 1\nSeverity: Major\nThe key is reused.\n\nFinding 2\nSeverity: Minor\nA typo.",
            &["The key is reused. high", "A typo. low"],
        ),
        (
            "## Issues\n### Retries\n- **Severity:** High\n- **Problem:** They never end.",
            &["Retries: They never end. high"],
        ),
        (
            "## Must fix\n\n**1. The key leaks**\n\nIt is logged.\n\n- Filter it",
            &["The key leaks critical"],
        ),
        ("## Importante\n- La clave se repite", &["La clave se repite high"]),
    ]);
}

#[test]
fn a_yes_with_conditions_opens_the_gate() {
    for text in [
        "Conditional yes.\n\n1) The lock is taken twice.",
        "Two things need to change before you order anything:\n\n1) The lock.\n2) The key.",
    ] {
        assert!(opens_gate(&read_reply(text)), "{text}");
    }
}

#[test]
fn a_blocker_opens_the_gate_wherever_its_rating_stands() {
    for text in [
        "- Nit: a typo\n- **Severity: Critical** – The key is committed.",
        "- Nit: a typo\n\nAlso:\n\n* Severity: Critical\n* Description: The key is committed",
        "# Vuln 1: The key is committed\n* Severity: Critical\n* Description: In a test.",
        "| Area | Status | Notes |\n|-|-|-|\n| Keys | ❌ Blocker | One is committed |",
        "| # | Issue | Blocking? |\n|-|-|-|\n| 1 | The key is committed | Yes |",
        r#"{"verdict": "request_changes", "issues": [{"title": "A leak", "severity": "high"}]}"#,
        "The key still leaks.\n\nStill -1 from me until that is sorted.",
        "**Keys** — 🔴 one is committed\n\n**Docs** — 🟢 fine",
    ] {
        assert!(opens_gate(&read_reply(text)), "{text}");
    }
    let reply = read_reply("Looks good, two things:\n\n1. It deletes orders.\n2. Nit: a typo.");
    assert!(reply.findings.iter().any(|found| found.text.contains("orders")), "{reply:?}");
}

#[test]
fn what_is_mended_or_only_explained_is_no_finding() {
    check(&[
        ("## Previous blockers\n- The key was committed: resolved\n\nApproved.", &[]),
        ("## Resolved\n- **[Critical]** The key was committed.\n\nLGTM", &[]),
        ("| Issue | Severity | Status |\n|-|-|-|\n| Leaked key | Critical | Fixed |", &[]),
        ("## Blockers\n- ~~Leaked key~~ fixed\n- Lost lock", &["Lost lock critical"]),
        (
            "1. Leak (high): fixed, by a filter.\n2. Lock (high): fixed, but only once",
            &["Lock: fixed, but only once high"],
        ),
        ("## Checklist\n- [x] Critical: no key is committed", &[]),
        ("Severity legend:\n- 🔴 Critical: must fix before merge\n\nNo findings. Approve.", &[]),
        ("## Blockers\nNothing from me.", &[]),
    ]);
}

#[test]
fn a_key_of_json_that_is_no_valid_reply_rates_nothing() {
    let text = "{\"issues\": [{\n\"title\": \"A leak\",\n\"suggestion\": \"Filter it\"\n}]}";
    assert_eq!(shown(&read_reply(text).findings), ["A leak medium newly-identified"]);
}

#[test]
fn a_huge_review_keeps_its_last_word_and_its_ratings() {
    let filler = format!("```\n{}```\n\n", "a line of a log\n".repeat(8_000));
    for (middle, end) in [("", "I cannot approve this."), ("Blocker: the key leaks\n\n", "")] {
        let reply = read_reply(&format!("Notes.\n\n{filler}{middle}{filler}{end}"));
        assert!(opens_gate(&reply), "{middle}{end}");
    }
}
