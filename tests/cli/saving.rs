//! Settings and other programs' files as people, editors and Windows save them.

use crate::harness::{Repo, has};

const SETTINGS: &str =
    "[workflows.rfc]\nstages = [{ key = \"draft\", documents = [\"rfc.md\"] }]\n";

#[test]
fn settings_are_read_in_any_marked_encoding_and_with_any_line_end() {
    let windows = format!("\u{feff}{}", SETTINGS.replace('\n', "\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let tabs = SETTINGS.replace(' ', "\t");
    for bytes in [windows.into(), wide, SETTINGS.replace('\n', "\r").into(), tabs.into()] {
        let repo = Repo::without_git();
        repo.put("planlog.toml", bytes);
        assert_eq!(repo.ok("new a --workflow rfc")["stage"], "draft");
    }
}

#[test]
fn settings_from_a_word_processor_are_refused_with_the_cause() {
    for (from, to, cause) in [
        ("\"draft\"", "“draft”", "curly quotes"),
        ("stages ", "stages\u{a0}", "no-break space"),
        ("stages", "Stages", "unknown field `Stages`"),
    ] {
        let repo = Repo::without_git();
        repo.put("planlog.toml", SETTINGS.replace(from, to));
        has(&repo.refused("new a --workflow rfc", "invalid"), &["planlog.toml", "line 2", cause]);
    }
    let repo = Repo::reach("challenge");
    repo.personal_settings("[workers.default]\ncommand = “true”\n");
    has(&repo.refused("run", "invalid"), &["config.toml", "line 2", "curly quotes"]);
}

#[test]
fn a_memory_file_has_each_field_once_however_it_was_saved() {
    for (end, stage) in [("\r", "stage"), ("\r\n", "stage"), ("\n", "Stage ")] {
        let repo = Repo::without_git();
        let memory = format!("## Runtime{end}{stage}: brainstorm{end}mine: kept{end}");
        repo.put(".kiln/memory/MEMORY.md", memory);
        repo.put(".kiln/memory/vision.md", "# Vision\n\n## Goals\n- Store notes\n");
        repo.ok("new kiln --workflow dual-plan");
        let after = std::fs::read_to_string(repo.root.join(".kiln/memory/MEMORY.md")).unwrap();
        has(&after, &[&format!("## Runtime{end}stage: planning{end}mine: kept{end}")]);
        assert!(!after.contains("brainstorm"), "{after}");
        repo.ok("verify");
    }
}

#[test]
fn a_generated_region_is_found_with_any_line_end() {
    for end in ["\r\n", "\r"] {
        let repo = Repo::revised();
        repo.write(
            "adversarial.md",
            format!("Above\n{}Below\n", repo.read("adversarial.md")).replace('\n', end),
        );
        repo.ok("finding add Slow --severity low");
        repo.ok("skip --reason Short");
        let after = repo.read("adversarial.md");
        for part in ["Above", "Results are unbounded", "Slow", "Below"] {
            assert_eq!(after.matches(part).count(), 1, "{after}");
        }
    }
}

/// Shipyard's scripts check the status in a flag, and not the one in the file.
#[test]
fn a_shipyard_status_in_capitals_is_understood_in_a_file_and_refused_as_a_flag() {
    for (file, text) in [
        ("STATE.json", r#"{"schema": 3, "phase": 1, "status": "IN_PROGRESS"}"#),
        ("STATE.md", "**Current Phase:** 1\n**Status:** In Progress\n"),
    ] {
        let repo = Repo::without_git();
        repo.put(&format!(".shipyard/{file}"), text);
        has(&repo.text("shipyard state-read --human"), &["in_progress", "/shipyard:resume"]);
        let refused = repo.run("shipyard state-write --status BUILDING");
        assert_eq!(refused.status, 1);
        has(&refused.err, &["must be one of"]);
    }
}
