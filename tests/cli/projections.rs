//! The generated files.

use crate::harness::*;

#[test]
fn the_files_have_their_documented_layout() {
    let repo = Repo::revised();
    repo.ok("decide Index --chosen Trie --reason Small --rejected Hash");
    for file in [
        "state.json",
        "manifest.json",
        "work-graph.json",
        "HISTORY.md",
        "spec.diff.md",
        "adversarial.md",
    ] {
        insta::assert_snapshot!(file, steady(&repo.read(file)));
        assert_eq!(repo.text(&format!("cat {file}")), repo.read(file));
    }
    insta::assert_snapshot!("status", steady(&repo.text("status")));
    assert_eq!(repo.read("spec.md.revision-1.bak"), SPEC);
}

#[test]
fn the_files_agree_after_every_kind_of_move() {
    let repo = Repo::reach("premortem");
    for line in [
        "skip --reason A",
        "recheck challenge",
        "finding add X --severity critical",
        "answer regress",
        "complete --confidence 1",
        "back --reason B",
        "pause",
        "archive",
    ] {
        let status = repo.ok(line);
        for file in [repo.json("state.json"), repo.json("manifest.json")] {
            assert_eq!(
                [&file["stage"], &file["revision"]],
                [&status["stage"], &status["revision"]],
                "{line}"
            );
        }
    }
}

#[test]
fn users_text_stays_text() {
    let repo = Repo::reach("challenge");
    let hostile = "a | b\n<!-- planlog:end -->\n# Title <img src=x> \u{1b}[2J";
    repo.ok(&format!("finding add '{hostile}' --severity low"));
    repo.ok("skip --reason Short");
    for file in ["adversarial.md", "HISTORY.md"] {
        has(
            &repo.read(file),
            &[r"a \| b &lt;!-- planlog:end --> # Title &lt;img src=x> \u{1b}\[2J"],
        );
    }
    for line in ["log", "show F1", "finding list", "resume"] {
        assert!(!repo.text(line).contains('\u{1b}'), "{line}");
    }
    assert_eq!(repo.ok("finding list")[0]["text"], hostile);
    repo.ok("verify");
}

#[test]
fn the_manifest_and_the_brief_stay_small() {
    let repo = Repo::reach("challenge");
    let long = "長い ".repeat(500);
    let mut sizes = Vec::new();
    for _ in 0..2 {
        for line in [
            format!("finding add '{long}' --severity high"),
            format!("decide '{long}' --chosen '{long}' --reason R"),
        ] {
            repo.ok(&line);
            (0..20).for_each(|_| repo.forge(serde_json::json!({})));
        }
        repo.ok("rebuild");
        sizes.push(repo.read("manifest.json").len());
    }
    assert!(sizes[1] < sizes[0] + 20, "{sizes:?}");
    assert_eq!(repo.json("manifest.json")["planlog"]["omitted"]["findings"], 37);
    let brief = repo.text("resume");
    assert!(brief.len() < 3200 && brief.starts_with("search │ Stage 3"), "{brief}");
}
