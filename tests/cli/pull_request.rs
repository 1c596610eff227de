//! `report` as a pull request's description.

use std::fs;

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use crate::harness::{Repo, SPEC, has};

#[cfg(unix)]
const CHECKED_SPEC: &str = "\
# Search

## Success Criteria
- A word finds its notes

## Work Units
| ID | Description | Files | Dependencies | Verification |
|---|---|---|---|---|
| W1 | Tokeniser | `src/words.rs` | None | `test -f src/words.rs` |
| W2 | Index | `src/index.rs` | W1 | `false` |
| W3 | Command | `src/main.rs` | W2 | |
";

fn read(repo: &Repo, file: &str) -> String {
    fs::read_to_string(repo.root.join(file)).unwrap()
}

#[test]
#[cfg(unix)]
fn it_tells_a_reviewer_the_whole_plan() {
    let repo = Repo::new();
    let agent = repo.with("PLANLOG_ACTOR", "agent:coder");
    repo.ok("new search --summary 'Find notes'");
    repo.write(
        "describe.md",
        "# Search\n\n## What and why\nPeople lose *notes*,\nand `grep` is slow.\n",
    );
    agent.ok("triage --steps 9 --path standard --reason 'It is routine'");
    repo.write("spec.md", CHECKED_SPEC);
    repo.advance("execute");
    repo.ok("decide Store --chosen Files --reason First");
    repo.ok(
        "decide Store --chosen 'A trie' --reason 'It is small' --rejected SQLite --supersedes D1",
    );
    repo.ok("finding add 'Accents are lost' --severity low");
    repo.ok("finding add 'It is slow' --severity medium");
    repo.ok("finding add 'No stemming' --severity low");
    repo.ok("finding resolve F1 --note Folded");
    agent.ok("finding resolve F2 --as accepted --note 'Few notes'");
    agent.ok("unit claim W1");
    repo.put("src/words.rs", "// words\n");
    agent.ok("unit done W1 --check");
    agent.ok("unit claim W2");
    repo.put("src/index.rs", "// index\n");
    repo.put("Makefile", "all:\n");
    agent.run("unit done W2 --check");
    agent.ok("unit done W2 --reason 'The check is wrong'");
    has(&repo.text("report"), &["**still at the stage execute**", "**W3 was not begun:** Command"]);
    agent.ok("unit claim W3");
    repo.put("src/main.rs", "// main\n");
    agent.ok("unit done W3");
    agent.ok("complete --confidence 0.8 --reason 'No time'");

    let text = repo.text("report");
    let mut rest = text.as_str();
    for part in [
        "## Find notes\n\nPeople lose notes, and `grep` is slow.\n",
        "is **complete**: 3 of 3 units built, 1 of 3 findings open.",
        "### Done without asking",
        "**Took the standard path instead of full.** *Why:* It is routine.",
        "**Finished W2 although its check had failed.** *Why:* The check is wrong.",
        "**Ended the work unverified.** *Why:* No time.",
        "**Accepted the medium risk F2.** It is slow. *Why:* Few notes.",
        "### Decisions\n\n- **D2** Store: A trie.\n  - *Why:* It is small.\n  - *Rejected:* SQLite",
        "- **F3** low, **open**: No stemming.\n- **F2** medium, **accepted**",
        "- **F1** low, fixed: Accents are lost.",
        "- **W1:** Tokeniser\n  - `src/words.rs`",
        "Check passed: `test -f src/words.rs`",
        "**Not among its planned files:** `Makefile`\n  - **Check failed:** `false`",
        "### Success criteria, not verified\n\n- A word finds its notes",
        "**Time:** ",
    ] {
        rest =
            rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is out of place:\n{text}")).1;
    }
    assert!(!text.contains("Cost"));
    let early = repo.text("report --at 3");
    assert!(early.contains("still at the stage specify") && !early.contains("trie"), "{early}");
}

#[test]
fn relayed_answers_and_known_costs_are_told() {
    let repo = Repo::reach("challenge");
    repo.ok("finding add Leak --severity critical");
    repo.with("PLANLOG_ACTOR", "agent:coder").ok("answer continue --reason 'They said so'");
    for cost in [json!(0.25), json!(1.5), json!(null)] {
        let usage = json!({ "worker": "claude", "millis": 60_000, "cost_usd": cost });
        let failure = json!({ "timed_out": true, "reason": "Slow" });
        let turn = json!({ "role": "challenger", "picks": [], "failure": failure, "usage": usage });
        repo.forge(
            json!({ "type": "step_failed", "data": { "stage": "challenge", "turn": turn } }),
        );
    }
    let expected = [
        "**Answered “continue” for a person at the regression gate.** *Why:* They said so.",
        "Workers ran 3 steps in 3 min. **Cost:** 1.75 USD, for the 2 steps that reported one.",
    ];
    has(&repo.text("report"), &expected);
}

#[test]
fn users_text_stays_text_and_mentions_nobody() {
    let texts = [
        "@ada and @org/team, ada@example.invalid",
        "fixes #123, closes o/r#4, !12, GH-1, gh-2 &5 %6 $7 ~bug deadbeef1 :tada:",
        "`fixes #1` ``@ada`` ` @ada",
        "\\`@ada\\` \\@ada &#64;ada &commat;ada",
        "https://example.invalid www.example.invalid <https://example.invalid>",
        "![image](x.png) [link](x) [^1] [[_TOC_]]",
        "<img src=x> <!-- <details>",
        "[x] done\n- [ ] box\n\n# Title\n```\n| a |\n|---|",
        "/close",
        "> ~~gone~~ $x$ {+ added +}",
        "1. first",
    ];
    for text in texts {
        let repo = Repo::new();
        let agent = repo.with("PLANLOG_ACTOR", "agent:coder");
        let quoted = shlex::try_quote(text).unwrap();
        repo.commit();
        repo.put("@ada #1 `x`.txt", "");
        agent.ok(&format!("new '@ada #1' --summary {quoted}{}", "'. And so on'".repeat(12)));
        agent.ok(&format!("triage --steps 9 --path light --reason {quoted}"));
        agent.ok(&format!(
            "decide {quoted} --chosen {quoted} --reason {quoted} --rejected {quoted}"
        ));
        agent.ok(&format!("finding add {quoted} --severity low"));
        agent.ok(&format!("finding resolve F1 --as accepted --note {quoted}"));

        let markdown = repo.text("report --since HEAD");
        let (_, body) = markdown.split_once('\n').unwrap();
        assert!(!body.contains("\n/") && !body.contains("fixes #"), "{body}");
        let mut prose = String::new();
        let mut blocks = 0;
        for event in Parser::new_ext(body, Options::all()) {
            match event {
                Event::Text(text) => prose += &text,
                Event::Start(Tag::Heading { .. } | Tag::Item) => blocks += 1,
                Event::Start(Tag::Paragraph | Tag::List(None) | Tag::Strong | Tag::Emphasis)
                | Event::Code(_)
                | Event::End(_) => prose.push(' '),
                other => panic!("{other:?} in:\n{body}"),
            }
        }
        // Five headings and seven items are planlog's own.
        assert_eq!(blocks, 12, "{body}");
        for mark in "@ #1 #4 !1 GH- gh- &5 %6 $ ~b dead :tada :// www. [[ {+".split(' ') {
            assert!(!prose.contains(mark), "{mark} in:\n{body}");
        }
    }
}

#[test]
fn machine_paths_and_what_git_ignores_stay_out() {
    let repo = Repo::new();
    repo.put(".gitignore", "private/\ndescribe.md\nspec.md\n");
    repo.commit();
    repo.ok("new search");
    repo.write("describe.md", "# Search\n\n## Why\nA hidden reason\n");
    repo.ok("triage --steps 9");
    let spec = SPEC.replace("Find notes", "A hidden aim").replace("Index", "A hidden unit");
    repo.write("spec.md", spec + "\n## Success Criteria\n- A hidden criterion\n");
    repo.advance("execute");
    let root = repo.root.display();
    repo.ok(&format!("decide Logs --chosen {root}/logs/a.txt --reason 'Not /home/ada/logs/b.txt'"));
    repo.ok("decide Disks --chosen '/data/ann/p/q.txt /media/ann/disk/f /pool7/ann/r.csv' --reason 'For /media/upload, /api/v1/spec.json and /users/7/posts.'");
    repo.ok("new private --summary 'A hidden plan'");

    let ran = repo.run("report --since HEAD");
    has(&ran.out, &["Logs: logs/a.txt.", "Not …/b.txt.", "W2 was not begun"]);
    has(&ran.out, &["…/q.txt …/f …/r.csv", "/media/upload, /api/v1/spec.json and /users/7/posts."]);
    has(&ran.err, &["git ignores them: private"]);
    assert!(!ran.out.contains("hidden"), "{}", ran.out);
    has(&repo.refused("report -p private --out pr.md", "not_allowed"), &["ignores private"]);
    has(&repo.text("report -p private"), &["A hidden plan"]);
}

#[test]
fn the_name_or_the_flag_chooses_the_format_and_nobodys_text_is_overwritten() {
    let repo = Repo::reach("challenge");
    let printed = repo.text("report --format markdown");
    assert_eq!(repo.ok("report")["markdown"], printed);
    repo.ok("report --out pr.md --format html");
    assert!(read(&repo, "pr.md").contains("<html"));
    for (file, flag) in [("pr.md", ""), ("PR.MarkDown", ""), ("body.txt", "--format markdown")] {
        assert_eq!(repo.ok(&format!("report --out {file} {flag}"))["bytes"], printed.len());
        assert_eq!(read(&repo, file), printed);
    }
    repo.put("pr.md", format!("\u{feff}{}\r\n", printed.replace('\n', "\r\n")));
    repo.ok("report --out pr.md");
    for (text, problem) in
        [(printed + "A note of mine\n", "was edited"), ("# Mine".into(), "not a")]
    {
        repo.put("pr.md", &text);
        has(&repo.refused("report --out pr.md", "exists"), &[problem]);
        assert_eq!(read(&repo, "pr.md"), text);
    }
    for options in ["--format html", "--out new.md --watch", "--out new.html --since HEAD"] {
        repo.refused(&format!("report {options}"), "usage");
    }
}

#[test]
fn since_chooses_the_plans_and_leaves_out_what_the_base_has() {
    let repo = Repo::reach("execute");
    repo.ok("decide Earlier --chosen A --reason B");
    repo.ok("unit claim W1");
    repo.put("src/words.rs", "// words\n");
    repo.ok("unit done W1");
    repo.ok("new untouched");
    repo.commit();
    has(&repo.refused("report", "ambiguous"), &["search", "-p NAME", "--since BASE"]);

    repo.ok("decide Later --chosen A --reason B -p search");
    let workflows = ["design", "brainstorm", "delegation", "dual-plan"];
    for workflow in workflows {
        let name = if workflow == "dual-plan" { "kiln" } else { workflow };
        repo.ok(&format!("new {name} --workflow {workflow} --summary 'About {workflow}'"));
    }
    repo.ok("abandon -p design --reason 'Too dear'");
    let text = repo.text("report --since HEAD");
    has(&text, &["Later", "W2 was not begun", "It began before this change", "Too dear"]);
    for workflow in workflows {
        has(&text, &[&format!("## About {workflow}\n")]);
    }
    for old in ["Earlier", "Tokeniser", "untouched"] {
        assert!(!text.contains(old), "{old} in:\n{text}");
    }
    assert!(!repo.text("report --since HEAD -p search").contains("About"));

    let project = Repo::new();
    project.ok("new shipyard --workflow phases");
    has(&project.text("report"), &["(phases)", "**Time:**"]);
}

#[test]
fn a_description_fits_whatever_the_size_and_says_what_is_left_out() {
    let repo = Repo::new();
    repo.commit();
    repo.ok("new search --steps 9");
    let long = "<*語*> ".repeat(200);
    let units: String =
        (1..=300).map(|n| format!("| W{n} | {long} | `src/{n}.rs` | None |\n")).collect();
    let head = "## Work Units\n| ID | Description | Files | Dependencies |\n|---|---|---|---|\n";
    repo.write("spec.md", format!("{head}{units}"));
    repo.advance("challenge");
    let finding = |n| json!({ "finding": format!("{n} {long}"), "severity": "low" });
    let findings: Vec<_> = (0..100).map(finding).collect();
    repo.verdict(&json!({ "findings": findings, "verdict": "PASS" }).to_string());
    let text = repo.text("report");
    has(
        &text,
        &["more left out; see* `planlog graph -p search`", "`planlog finding list -p search`"],
    );
    assert!(text.len() <= 60_000);

    for n in 0..20 {
        repo.ok(&format!("fork copy{n} -p search"));
    }
    let text = repo.text("report --since HEAD");
    has(&text, &["There is no room for 5 more plans", "0 of 300 units built"]);
    assert!(text.len() <= 60_000);
}

#[test]
fn a_description_with_titles_of_its_own_still_says_why() {
    let repo = Repo::new();
    repo.ok("new search --summary 'Find notes' --steps 9");
    has(&repo.text("report"), &["## Find notes\n\nThe plan `search`"]);
    repo.write("describe.md", "# Suche\r\n\r\n## Warum\r\nNotizen gehen\r\nverloren.\r\n");
    repo.ok("save");
    has(&repo.text("report"), &["## Find notes\n\nNotizen gehen verloren.\n"]);
}
