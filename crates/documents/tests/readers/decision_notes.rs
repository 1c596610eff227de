//! The decisions in the documents of spec-kit, OpenSpec and Kiro.

use planlog_documents::{decode, read_decisions_of_file};

/// Each decision as `topic = chosen / reason / rejected, rejected`, and the lines not taken.
fn read(name: &str, text: &str) -> (Vec<String>, Vec<usize>) {
    let reading = read_decisions_of_file(name, text);
    let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let other =
        read_decisions_of_file(&name.to_uppercase(), &decode(saved_on_windows.as_bytes()).unwrap());
    assert_eq!((&other.choices, &other.unread), (&reading.choices, &reading.unread));
    let choices = reading.choices.iter().map(|it| {
        let line =
            format!("{} = {} / {} / {}", it.topic, it.chosen, it.reason, it.rejected.join(", "));
        line.trim_end_matches([' ', '/']).to_owned()
    });
    (choices.collect(), reading.unread.iter().map(|unread| unread.line).collect())
}

#[test]
fn research_has_labels_in_bold_in_items_or_as_headings() {
    let text = "\
# Research

## R1: Storage
**Decision**: One file
**Rationale**:
- Easy to back up
- No server

**Alternatives considered**:
- A server
  - Why: it costs too much
- Memory only

Resolution: 1080p is enough for the preview.

## 2. Hashing
- Decision: Argon2
- Rationale: It is slow on purpose.
- Decision: A salt for each user

## Queue
### Decision
Poll a table.
### Rationale
There are few jobs.
### Alternatives Considered
| Alternative | Rejected because |
|---|---|
| A broker | One more service |

## Mail
### Decision: Send in batches
### Rationale
The provider limits requests.

## Summary
| Topic | Decision |
|---|---|
| Storage | One file |

```md
**Decision**: only an example
```
";
    let (choices, unread) = read("research.md", text);
    assert_eq!(
        choices,
        [
            "Storage = One file / Easy to back up; No server / A server, Memory only",
            "Hashing = Argon2 / It is slow on purpose.",
            "Hashing (2) = A salt for each user",
            "Queue = Poll a table. / There are few jobs. / A broker: One more service",
            "Mail = Send in batches / The provider limits requests.",
        ]
    );
    assert!(unread.is_empty(), "{unread:?}");
}

#[test]
fn a_design_has_a_decision_in_each_heading_of_its_section() {
    let text = "\
## Context
Choice: this is no decision.

## Decisions
### Decision 1: Cache by path
Paths are stable between runs.

Another paragraph.

**Alternatives considered:**
- Cache by inode
#### Example
It looks like this.
### 2. No daemon
**Why:** Nothing to restart.
### Limits
- Ten files
- One user

## Open Decisions
### Which port
Not known yet.
";
    let (choices, unread) = read("design.md", text);
    assert_eq!(
        choices,
        [
            "Cache by path = Paths are stable between runs. /  / Cache by inode",
            "No daemon = No daemon / Nothing to restart.",
            "Limits = Ten files; One user",
        ]
    );
    assert!(unread.is_empty(), "{unread:?}");
}

#[test]
fn a_section_without_headings_has_one_in_each_item_or_row() {
    let items = "\
## Decisions
- Decision: Keep the old endpoint
- Alternatives considered: a redirect
- Decision: Log every refusal
  - Rationale: Support needs it
- **Retries**: three, a second apart
- Use UTC everywhere
";
    assert_eq!(
        read("design.md", items).0,
        [
            "Keep the old endpoint = Keep the old endpoint /  / a redirect",
            "Log every refusal = Log every refusal / Support needs it",
            "Retries = three, a second apart",
            "Use UTC everywhere = Use UTC everywhere",
        ]
    );
    let rows = "## Key Design Decisions\n| Area | Choice | Why |\n|-|-|-|\n| Ids | Random | No counter |\n";
    assert_eq!(read("design.md", rows).0, ["Ids = Random / No counter"]);
}

#[test]
fn clarifications_are_questions_with_their_answers() {
    let text = "\
## Clarifications
### Session 2026-03-01
- Q: Does draft → sent need a review? → A: No, only sent → paid does.
- **Q2**: Who may export? -> **A**: Owners
- Q: How long are exports kept?
  - A: A week
- Q: Which format? → CSV
- Q: Is there a limit?
- Nobody asked about fonts.

## Requirements
- Q: Is this one? → A: No
";
    let (choices, unread) = read("spec.md", text);
    assert_eq!(
        choices,
        [
            "Does draft → sent need a review? = No, only sent → paid does.",
            "Who may export? = Owners",
            "How long are exports kept? = A week",
            "Which format? = CSV",
        ]
    );
    assert_eq!(unread, [8, 9]);
}

#[test]
fn what_looks_like_a_decision_and_gives_none_is_named() {
    let text =
        "## Fonts\n**Decision**:\n\n```css\nfont: serif\n```\n\n## Decisions\nWe talked it over.\n";
    assert_eq!(read("design.md", text), (vec![], vec![2, 8]));
    assert_eq!(read("quickstart.md", "**Decision**: One file\n"), (vec![], vec![]));
}
