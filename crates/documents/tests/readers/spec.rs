//! The work units and the digest of a spec.

use planlog_documents::read_spec;
use planlog_workflow::{ChangeAction, Complexity};
use sha2::{Digest, Sha256};

use crate::graph;

fn last_unit_needing(cell: &str) -> String {
    let rows = "| W1 | |\n| W1-review | |\n| W5 | |\n| W2 | |\n| W3a | |";
    let all = graph(&format!("## Work Units\n| ID | Deps |\n|-|-|\n{rows}\n| W9 | {cell} |\n"));
    all.split_once("W9<").map_or(&*all, |(_, deps)| deps).into()
}

#[test]
fn dependency_cells() {
    for (cell, deps) in [
        ("None", ""),
        ("—", ""),
        ("n/a (first, alone)", ""),
        ("nothing — runs beside W2", ""),
        ("w2; **W5** and `WU-1`", "W2,W5,W1"),
        ("W2<br>5, W2", "W2,W5"),
        ("[W1, W2]", "W1,W2"),
        ("W1-review", "W1-review"),
        ("W2-W5 (a, b)", "W2,W3a,W5"),
        ("W2–5", "W2,W3a,W5"),
        ("W 2 through W 5", "W2,W3a,W5"),
        ("W2 - W5", "W2,W3a,W5"),
        ("after W2 is merged", "W2"),
        ("~~W1~~ W2", "W2"),
        ("All", "W1,W1-review,W5,W2,W3a"),
        ("W77", "W77"),
        ("W5-W77", "W5,W77"),
    ] {
        assert_eq!(last_unit_needing(cell), deps, "{cell}");
    }
}

#[test]
fn an_unreadable_dependency_is_never_none() {
    for cell in [
        "TBD",
        "?",
        "the parser",
        "W1 or W2",
        "W1, the parser",
        "W5-W2",
        "W1 (open",
        "All but W2",
        "None, W2",
        "(later)",
    ] {
        let problem = last_unit_needing(cell);
        assert!(
            problem.starts_with("line 9: cannot read the dependencies of W9"),
            "{cell}: {problem}"
        );
    }
}

#[test]
fn all_leaves_out_what_waits_for_it() {
    let text = "## Work Units\n| ID | Deps |\n|-|-|\n| A1 | |\n| A2 | all |\n| A3 | A2 |\n| A4 | All others |";
    assert_eq!(graph(text), "A1< A2<A1 A3<A2 A4<A1,A2,A3");
}

#[test]
fn table_layouts() {
    for text in [
        "\u{feff}## 4. WORK UNITS (first half)\r\n| depends on | id |\r\n|-|-|\r\n| - | **W1** |\r\n| W1 | W2 |\r\n",
        "## Work Units\nIn order:\nID | Deps\n--|--\nW1 | none\n\nW2 | 1\n",
        "## Work Units\n| Plan | |\n|--|--|\n| WU | Deps |\n| W1 | |\n| | |\n\n| W2 | W1 |\n---\n",
        "## Work Units\n### Phase 1\n| ID | Deps |\n|-|-|\n| W1 | |\n### Phase 2\n| Deps | ID |\n|-|-|\n| W1 | W2 |",
        "## Work Units (Phase 1)\n| ID | Deps |\n|-|-|\n| W1 | |\n## Work Units (Phase 2)\n| ID | Deps |\n|-|-|\n| W2 | W1 |",
        "## Work Units\n| ID | Deps |\n|-|-|\n| **Base** | |\n| W1 | |\n\nLater:\n\n| W2 | W1 |\n| Total | 2 |",
        "## Work Units\n| # | Unit | What | Deps |\n|-|-|-|-|\n| 1 | W1 | a \\| b | |\n| 2 | W2 | `a | b` | W1 |",
        "### Work Units Table Schema\n| ID | Deps |\n|-|-|\n| X1 | |\n```\n## Work Units\n```\n## Work Units\n| ID | Deps |\n| W1 | |\n| W2 | W1 |",
        "## Work Units\n| ID | Deps |\n|-|-|\n| W1 | |\n| W2 | W1 |\n\n| Batch | Units | Depends on |\n|-|-|-|\n| 1 | W1 | |",
        "## Work Units\n### W1: a\n**Depends on:** nothing\n### W2 — b\n- **Size:** S | **Dependencies**: W1 (types)\n---\n",
        "## W1. a\n## W2. b\n**Dependencies:**\n- W1\n",
        "## Work Units\n### W1: a\n### W2: b\n## Work Graph\n```\nW2 (b) ── depends on W1\n```",
    ] {
        assert_eq!(graph(text), "W1< W2<W1", "{text}");
    }
    assert_eq!(
        graph("## Work Unit 1: a\n## Work Unit 2: b\nDepends on: Work Unit 1"),
        "WU1< WU2<WU1"
    );
    assert_eq!(
        graph("## W1\n## W2\n## W3\nDeps: Must follow W1. Also W2. Not urgent."),
        "W1< W2< W3<W1,W2"
    );
    assert_eq!(
        graph("## Work Units\n| ID | Deps |\n|-|-|\n| Ж1 | |\n| 設計 | ж1 |"),
        "Ж1< 設計<Ж1"
    );
}

#[test]
fn problems_name_their_line() {
    for (text, start) in [
        ("# Plan", "there are no work units; add a `## Work Units` heading"),
        ("```\n## Work Units", "line 2: this is not a heading"),
        ("## Work Units\nSoon.", "line 1: this section lists no work units"),
        (
            "## Work Units\n| ID | Name |\n|-|-|\n| W1 | a |",
            "line 2: the table of work units has no Dependencies",
        ),
        (
            "## Work Units\n| ID | Name | Deps |\n|-|-|-|\n| W1 | a | | W2 |",
            "line 4: the row of W1 has 4 cells",
        ),
        (
            "## Work Units\n| ID | Name | Deps |\n|-|-|-|\n| W1 | a |",
            "line 4: the row of W1 has 2 cells",
        ),
        (
            "## Work Units\n| ID | Name | Deps |\n|-|-|-|\n| | a | none |",
            "line 4: this work unit has no id",
        ),
    ] {
        assert!(graph(text).starts_with(start), "{}", graph(text));
    }
}

#[test]
fn fields_checksum_and_digest() {
    let units = "## Work Units\n| ID | Description | Files | Dependencies | Est. Complexity |\n|-|-|-|-|-|\n\
        | W1 | Parse `a\\|b` | src/*.rs, lib/*.rs, `x.md` (new, and short), pkg/__init__.py | None | **Large** |\n\n### Notes\n";
    let text = format!(
        "# Plan\n## Summary\nAdds a *cache*.\n## What Changes\n| File | Change |\n|-|-|\n| `a.rs` | Add — the cache |\n\
         | b.rs | Add a flag |\n{units}## Success Criteria\n{}## Preservation Contract\n- **Keep:**\n  - the API\n",
        format!("- [ ] {}\n", "я".repeat(200)).repeat(9)
    );
    let reading = read_spec(&text);
    let unit = &reading.units[0];
    assert_eq!((&*unit.description, unit.complexity), ("Parse a|b", Some(Complexity::High)));
    assert_eq!(unit.files, ["src/*.rs", "lib/*.rs", "x.md", "pkg/__init__.py"]);
    assert_eq!(reading.checksum.unwrap(), const_hex::encode(Sha256::digest(units)));

    let digest = reading.digest;
    assert_eq!(digest.summary.unwrap(), "Adds a cache.");
    let changes: Vec<_> = digest.changes.iter().map(|c| (c.action, &*c.target, &*c.desc)).collect();
    assert_eq!(
        changes,
        [(ChangeAction::Create, "a.rs", "the cache"), (ChangeAction::Modify, "b.rs", "Add a flag")]
    );
    assert_eq!(digest.success_criteria, vec!["я".repeat(159) + "…"; 8]);
    assert_eq!(digest.preserve, ["the API"]);
}
