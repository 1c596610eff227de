//! A reader of work takes each task, dependency and file, or says that it did not.

use planlog_documents::{read_spec, read_work, read_work_file};
use planlog_workflow::Likeness;

use crate::graph;

/// The same two units in each form that has labelled lines, with `lines` below the second.
fn plans_with(lines: &str) -> [String; 2] {
    ["WU-", "Task "].map(|name| {
        let lines = lines.replace('@', name);
        format!("### {name}1: Dig\nDepends on: none\n\n### {name}2: Sow\n{lines}\n")
    })
}

fn unread(text: &str) -> Vec<(usize, Likeness)> {
    let work = read_work(text);
    assert_eq!(work.flaw, None, "{text}");
    work.unread.iter().map(|line| (line.line, line.kind)).collect()
}

#[test]
fn a_list_of_files_gives_paths_and_no_words() {
    for (list, paths) in [
        ("`src/a.rs:10-20`, b.rs:7, c.rs#L3-L9, `d.py::test_x`", "src/a.rs|b.rs|c.rs|d.py"),
        ("`a.rs:10,20`, b.rs:1-2, 8-9", "a.rs|b.rs"),
        ("Create: `a.rs`; Modify: b.rs, c.rs; Read: d.rs, e.rs", "a.rs|b.rs|c.rs"),
        (
            "\n- Create: `a.rs`\n- **Modify:** `b.rs` (the loop, twice)\n- Test: t/c.rs",
            "a.rs|b.rs|t/c.rs",
        ),
        (
            "\n- `a.rs` — parses, checks and prints\n- b.rs: a flag\n- `c.rs` for the rest",
            "a.rs|b.rs|c.rs",
        ),
        ("create `a.rs` and update `b.rs`.", "a.rs|b.rs"),
        (
            "`my notes.txt`, docs/User Guide.md, Release Notes.md",
            "my notes.txt|docs/User Guide.md|Release Notes.md",
        ),
        ("[a.rs](../a.rs), **b.rs**, ~~c.rs~~, old.rs → new.rs", "a.rs|b.rs|old.rs|new.rs"),
        (
            "Makefile, .env, web/, **/*.css, src/{a,b}.rs",
            "Makefile|.env|web/|**/*.css|src/{a,b}.rs",
        ),
        (
            "`app/(shop)/[id].tsx`, `__tests__/a.ts`, app.properties",
            "app/(shop)/[id].tsx|__tests__/a.ts|app.properties",
        ),
        ("\n- Backend:\n  - `a.rs`\n    - add `self.len`\n- Source: b.rs", "a.rs|b.rs"),
        ("\n\n`a.rs`, `b.rs`", "a.rs|b.rs"),
        ("\n\n| File | Why |\n|-|-|\n| `a.rs` | New |", "a.rs"),
        ("None (only a review)", ""),
        ("`src`", "src"),
        ("N/A", ""),
    ] {
        for text in plans_with(&format!("Depends on: none\n\n**Files:** {list}")) {
            assert_eq!(read_work(&text).units[1].files.join("|"), paths, "{text}");
            assert_eq!(unread(&text), [], "{text}");
        }
    }
}

#[test]
fn files_that_were_not_taken_are_listed() {
    for line in [
        "Files: parser",
        "Files: a.rs, various docs",
        "Files: TBD",
        "Files:\n```\nb.rs\n```",
        "Tiedostot: `src/b.rs`",
    ] {
        for text in plans_with(&format!("Depends on: none\n\n{line}")) {
            assert_eq!(unread(&text), [(7, Likeness::File)], "{text}");
            assert!(read_work(&text).units[1].files.iter().all(|path| path == "a.rs"), "{text}");
        }
    }
}

#[test]
fn fields_read_alike_in_every_form() {
    for lines in [
        "**Owner:** `db` | **Blocked by:** @1 | **Verify:** `make a | tee b. c`",
        "- Size: S, Depends on: @1\n- Verification: `make a | tee b. c`",
        "**Size:** S **Depende de:** @1\n**Verification:** run `make a | tee b. c` (quick)",
        "- **依赖**：@1\n- Verification:\n  - `make a | tee b. c`",
    ] {
        for text in plans_with(lines) {
            let units = read_work(&text).units;
            assert_eq!(units[1].deps, [units[0].id.clone()], "{text}");
            let check = units[1].verification.as_ref().map(|check| check.command.as_str());
            assert_eq!(check, Some("make a | tee b. c"), "{text}");
        }
    }
    for text in plans_with("Depends on: none\nVerification: see that `parse` is quick") {
        assert_eq!(read_work(&text).units[1].verification, None, "{text}");
    }
}

#[test]
fn a_line_that_names_another_unit_is_a_dependency_or_is_listed() {
    for line in ["Riippuu: @1", "必须在@1之后", "Start once @1 is merged.", "Edellyttää: 1"]
    {
        for text in plans_with(&format!("Depends on: none\n\n{line}")) {
            assert_eq!(unread(&text), [(7, Likeness::Dependency)], "{text}");
        }
        for text in plans_with(&format!("Depends on: @1\n\n{line}")) {
            assert_eq!(unread(&text), [], "{text}");
        }
    }
    for text in plans_with("Depends on: none (in parallel with @1)\nPriority: 1\n\nKeep 1 copy.") {
        assert_eq!(unread(&text), [], "{text}");
    }
}

#[test]
fn front_matter_comments_and_fences_are_not_content() {
    let third = "### @3: Reap\nBlocked by: @1\nFiles: c.rs";
    for aside in [
        format!("<!--\n{third}\n\nLater.\n-->"),
        format!("<!-- Later:\n\n{third} -->"),
        format!("```markdown\n{third}\n```"),
        format!("```markdown\n```sh\nls\n```\n{third}\n```"),
        "<!-- Blocked by: @1 -->".into(),
    ] {
        for text in plans_with(&format!("Depends on: none <!-- not @1 -->\n\n{aside}")) {
            let text = format!("---\ntitle: Beds\n# Task 9: Weed\nblocked by: Task 1\n---\n{text}");
            assert_eq!(graph(&text).replace("WU-", ""), "1< 2<", "{text}");
            assert_eq!(unread(&text), [], "{text}");
        }
    }
    let table = "## Work Units\n| ID | Deps |\n|-|-|\n| W1 | | <!-- first -->\n<!-- | W2 | | -->\n| W3 | W1 |";
    assert_eq!(graph(table), "W1< W3<W1");
}

#[test]
fn a_comment_hides_nothing_beyond_itself() {
    for lines in [
        "<!-- why --> Depends on: @1",
        "<!-- never closed\n\nDepends on: @1",
        "Strip `<!--`.\n\nDepends on: @1\n\nAnd `-->`.",
    ] {
        for text in plans_with(lines) {
            assert_eq!(graph(&text).replace("WU-", ""), "1< 2<1", "{text}");
        }
    }
    let plan = "### Task 1: Mark\n- **Prompt**: |\n    Add\n    <!-- mark -->\n    on top.\n\n<!--\n### Task 2: No\n-->";
    let prompt = read_work(plan).units[0].assignment.clone().unwrap().prompt;
    assert_eq!(prompt.unwrap(), "Add\n<!-- mark -->\non top.");
}

#[test]
fn a_json_graph_lists_the_members_that_it_does_not_know() {
    let text = r#"{"units": [{"id": "A", "deps": [], "files": ["a.rs:3-9", "b.rs (new)"]},
        {"id": "B", "wartet_auf": ["A"],
        "files_touched": ["c.rs"]}],
        "tasks": [{"id": "C"}]}"#;
    assert_eq!(read_work(text).units[0].files, ["a.rs", "b.rs"]);
    assert_eq!(unread(text), [(2, Likeness::Dependency), (3, Likeness::File), (4, Likeness::Task)]);
}

#[test]
fn an_unknown_unit_under_blocks_is_reported_at_its_line() {
    let text = "{\"tasks\": [\n{\"id\": \"A\",\n\"blocks\": [\"Z\"]}]}";
    assert_eq!(read_work(text).flaw.unwrap().line, Some(3));
}

#[test]
fn a_chart_that_says_more_than_the_units_is_listed() {
    let chart = "```mermaid\ngraph TD\nW1 --> W2\nW2 --> W3\n```";
    let spec =
        format!("## Work Units\n| ID | Deps |\n|-|-|\n| W1 | |\n| W2 | |\n## Order\n{chart}");
    assert_eq!(unread(&spec), [(9, Likeness::Dependency), (10, Likeness::Task)]);
}

#[test]
fn risks_among_the_open_questions_are_not_asked() {
    let risks = "| Risk | Mitigation |\n|-|-|\n| Frost | Fleece |";
    for (section, asked) in [
        (format!("- Which bed?\n\n{risks}"), &["Which bed?"][..]),
        (format!("Which bed?\n\n**Risks:**\n\n{risks}"), &["Which bed?"]),
        ("- Which bed?\n### Risks\n- Frost".into(), &["Which bed?"]),
        ("| Question | Risk |\n|-|-|\n| Which bed? | Low |".into(), &["Which bed?"]),
        (format!("None.\n\n{risks}"), &[]),
    ] {
        let digest = read_spec(&format!("## Open Questions\n{section}\n")).digest;
        assert_eq!(digest.open_questions, asked, "{section}");
    }
}

/// A small generator, so that a seed gives the same plan everywhere.
struct Random(usize);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = (self.0 * 1_103_515_245 + 12_345) % (1 << 31);
        (self.0 >> 8) % limit
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }
}

/// One kind of document. In its patterns `#N` is a unit's number and `#D` that of its dependency.
struct Form {
    opening: &'static str,
    closing: &'static str,
    /// A unit that waits for nothing.
    free: &'static str,
    /// A unit that waits for another, in ways that are read and in ways that are not.
    waiting: &'static [&'static str],
    /// Ways to write a unit that the form does not provide for.
    odd: &'static [&'static str],
}

const FORMS: &[Form] = &[
    Form {
        opening: "## Work Units\n| ID | What | Deps |\n|-|-|-|\n",
        closing: "",
        free: "| W#N | Dig | None |\n",
        waiting: &[
            "| W#N | Dig | W#D |\n",
            "| W#N | Dig, nach W#D | None |\n",
            "| W#N | Dig | None (but see W#D) |\n",
        ],
        odd: &["\n- W#N: Dig\n\n", "\n### W#N: Dig\n\n", "\n**W#N** Dig\n\n"],
    },
    Form {
        opening: "## Work Units\n",
        closing: "",
        free: "### WU-#N: Dig\nDependencies: None\n\n",
        waiting: &[
            "### WU-#N: Dig\n- **Depends on**: WU-#D\n\n",
            "### WU-#N: Dig\nSize: S · Requires: WU#D\n\n",
            "### WU-#N: Dig\n**Zależy od:** WU-#D\n\n",
            "### WU-#N: Dig (after WU-#D)\n\n",
            "### WU-#N: Dig\nWU-#Dの後で。\n\n",
        ],
        odd: &["**WU-#N: Dig**\n\n", "- [ ] WU-#N Dig\n\n", "### Task #N: Dig\n\n"],
    },
    Form {
        opening: "# Delegation Plan\n",
        closing: "",
        free: "### Task #N: Dig\n- **Blocked by**: none\n\n",
        waiting: &[
            "### Task #N: Dig\n- **Blocked by**: Task #D\n\n",
            "### Task #N: Dig\n**Agent:** a | **Blocked by:** #D\n\n",
            "### Task #N: Dig\n- **Blocked by**: none\n- **Nota**: tras la tarea #D\n\n",
            "### Task #N: Dig\n- **Blocked by**: none\n- **Prompt**: Begin after Task #D.\n\n",
        ],
        odd: &[
            "### Task #N Dig\n\n",
            "**Task #N: Dig**\n\n",
            "### Aufgabe #N: Graben\n\n",
            "- [ ] Task #N: Dig\n\n",
        ],
    },
    Form {
        opening: "# Design\n## Dependency Graph\n```mermaid\ngraph TD\n",
        closing: "```\n",
        free: "T#N[Dig]\n",
        waiting: &[
            "T#D --> T#N[Dig]\n",
            "T#N[Dig]\n```\nT#N comes after T#D.\n```mermaid\ngraph TD\n",
        ],
        odd: &["```\n### T#N: Dig\n```\n"],
    },
    Form {
        opening: "{\"tasks\": [\n",
        closing: "{\"id\": \"Z\", \"deps\": []}]}",
        free: "{\"id\": \"T#N\", \"deps\": []},\n",
        waiting: &[
            "{\"id\": \"T#N\", \"deps\": [\"T#D\"]},\n",
            "{\"id\": \"T#N\", \"efter\": \"T#D\"},\n",
        ],
        odd: &["{\"id\": \"T#N\", \"subtasks\": [{\"id\": \"S\"}]},\n"],
    },
    Form {
        opening: "# Beds\n| Key | What | Waits for |\n|-|-|-|\n",
        closing: "\n## Risks\n- Frost\n",
        free: "| GB-#N | Dig | - |\n",
        waiting: &["| GB-#N | Dig | GB-#D |\n", "| GB-#N | Dig, nach GB-#D | - |\n"],
        odd: &["\n- GB-#N Dig\n\n", "\n### GB-#N: Dig\n\n", "| | Dig | - |\n"],
    },
    Form {
        opening: "# Beds\n## Why\n1. Food\n",
        closing: "## Open questions\n- When?\n",
        free: "## Milestone #N: Dig\nDepends on: none\n\n- Deep\n- Wide\n\n",
        waiting: &[
            "## Milestone #N: Dig\nDepends on: Milestone #D\n\n",
            "## Milestone #N: Dig\nDepends on: none\n\nErst nach Milestone #D.\n\n",
            "## Milestone #N: Dig\nDepends on: none\n\nStart once milestone #D is in.\n\n",
        ],
        odd: &["## Dig more\n\n", "## Phase #N: Dig\n\n", "## #N. Dig\n\n"],
    },
    Form {
        opening: "I would send these:\n\n",
        closing: "",
        free: "**PR #N: Dig**\nSize: S | Depends on: none\n\n",
        waiting: &[
            "**PR #N: Dig**\nSize: S | Depends on: PR #D\n\n",
            "PR #N - Dig (after ##D)\nDepends on: none\n\n",
        ],
        odd: &["**Dig more**\n\n", "## PR #N: Dig\n\n"],
    },
    Form {
        opening: "## Changes\n",
        closing: "## Not changing\n- Paths\n",
        free: "- A#N. Dig\n  - Depends on: none\n",
        waiting: &[
            "- A#N. Dig\n  - Depends on: A#D\n",
            "- A#N. Dig (needs A#D)\n  - Depends on: none\n",
            "- A#N. Dig\n  - Depends on: none\n  - Tras A#D\n",
        ],
        odd: &["- Dig more\n", "#N. Dig\n", "- 2.#N Dig\n", "- [ ] Dig more\n"],
    },
    Form {
        opening: "## Finished\n- Bought a spade\n## Remaining\n",
        closing: "## Notes\n- Frost\n",
        free: "- R#N Dig\n  - Depends on: none\n",
        waiting: &[
            "- R#N Dig\n  - Depends on: R#D\n",
            "- R#N Dig, after R#D\n  - Depends on: none\n",
        ],
        odd: &["\nThen dig more.\n\n", "\n⬜ More\n\n", "\n> - Dig the path\n\n"],
    },
    Form {
        opening: "# Beds\n",
        closing: "## Risks\n- Frost\n",
        free: "## Week #N\n- Add bed no#N\n",
        waiting: &["## Week #N\n- Add bed no#N, after week #D\n"],
        odd: &["- More\n", "\nAdd a path.\n\n", "## Spring\n- Add a path\n"],
    },
];

/// What a caller learns of a document, without the line numbers that any edit would shift.
fn result(form: &Form, units: &[String]) -> (String, Vec<String>) {
    let text = format!("{}{}{}", form.opening, units.concat(), form.closing);
    let work = read_work_file("", &text);
    let units = work.units.iter().map(|unit| format!("{}<{} ", unit.id, unit.deps.join(",")));
    let graph = work.flaw.map_or_else(|| units.collect(), |flaw| flaw.message);
    (graph, work.unread.into_iter().map(|line| line.text).collect())
}

#[test]
fn adding_or_removing_a_task_or_a_dependency_always_shows() {
    let spell = |pattern: &str, number: usize, needed: usize| {
        pattern.replace("#N", &number.to_string()).replace("#D", &needed.to_string())
    };
    for seed in 0..1100 {
        let mut random = Random(seed);
        let form = &FORMS[seed % FORMS.len()];
        let mut units = vec![spell(form.free, 1, 0)];
        for number in 2..4 + random.below(4) {
            let pattern = random.pick(&[form.free, form.waiting[0]]);
            units.push(spell(pattern, number, 1 + random.below(number - 1)));
        }
        let before = result(form, &units);
        assert!(before.0.contains('<') && before.1.is_empty(), "seed {seed}: {before:?}");

        let mut fewer = units.clone();
        let removed = 1 + random.below(units.len() - 1);
        fewer.remove(removed);
        // In a chart, an arrow that names a task is enough to bring it back.
        fewer.retain(|unit| !unit.starts_with(&format!("T{} -->", removed + 1)));
        assert_ne!(result(form, &fewer), before, "seed {seed}: {fewer:?}");

        let number = units.len() + 1;
        let place = 1 + random.below(units.len());
        let with = |pattern: &str, needed: usize| {
            let mut more = units.clone();
            more.insert(place, spell(pattern, number, needed));
            result(form, &more)
        };
        let free = with(form.free, 0);
        assert_ne!(free, before, "seed {seed}");
        let odd = random.pick(form.odd);
        assert_ne!(with(odd, 0), before, "seed {seed}: {odd}");
        let waiting = random.pick(form.waiting);
        assert_ne!(with(waiting, 1 + random.below(units.len())), free, "seed {seed}: {waiting}");
    }
}
