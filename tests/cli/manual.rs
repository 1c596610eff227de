//! The manual's examples and links.
//!
//! Each page gets an empty repository, and its blocks run there in order, each in its own shell:
//!
//! - `sh` must succeed.
//! - `console` has commands after `$ `, each with what it prints. A line `…` stands for any lines.
//! - `toml` becomes `planlog.toml`, and must be accepted.
//!
//! Three comments steer this. `<!-- setup: SCRIPT -->` runs a script that the reader does not see.
//! `<!-- file: PATH -->` saves the next block. `<!-- not run: REASON -->` passes over it.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use walkdir::WalkDir;

use crate::harness::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn every_example_runs() {
    // A failure names its thread, and so its page.
    std::thread::scope(|scope| {
        for page in pages() {
            let named = std::thread::Builder::new().name(page.display().to_string());
            named.spawn_scoped(scope, move || follow(&page)).unwrap();
        }
    });
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages() {
        for link in links(&page) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there = || anchor.is_empty() || anchors(&target).any(|name| name == anchor);
            assert!(target.exists() && is_there(), "{}: {link}", page.display());
        }
    }
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = Path::new(ROOT).join("README.md");
    let linked = links(&readme).map(|link| readme.with_file_name(link)).collect::<Vec<_>>();
    for page in pages().filter(|page| *page != readme) {
        assert!(linked.contains(&page), "{}", page.display());
    }
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let docs = WalkDir::new(Path::new(ROOT).join("docs")).into_iter();
    let docs = docs.map(|entry| entry.unwrap().into_path());
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    docs.chain([Path::new(ROOT).join("README.md")])
}

fn follow(page: &Path) {
    // The presets' programs fail, so that no example can start a real agent.
    let repo = Repo::new()
        .with_program("claude", "exit 1")
        .with_program("codex", "exit 1")
        .with_program("planlog", &format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_planlog")))
        .with("EXAMPLES", &format!("{ROOT}/examples"));
    let mut comment = None::<(String, String)>;
    for (tag, text) in elements(page) {
        match tag {
            Tag::HtmlBlock => {
                let inner = text.trim().trim_start_matches("<!--").trim_end_matches("-->");
                comment = inner.split_once(':').map(|(a, b)| (a.trim().into(), b.trim().into()));
                if let Some((_, script)) = comment.take_if(|(word, _)| word == "setup") {
                    succeeds(&repo, &script);
                }
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(language)) => match (comment.take(), &*language) {
                (Some((word, _)), _) if word == "not run" => {}
                (Some((word, path)), _) if word == "file" => {
                    repo.put(&path.replace('~', ".."), text);
                }
                (Some((word, _)), _) => panic!("`{word}` means nothing here"),
                (None, "sh") => succeeds(&repo, &text),
                (None, "console") => converses(&repo, &text),
                (None, "toml") => {
                    repo.put("planlog.toml", text);
                    repo.ok("audit");
                }
                (None, _) => {}
            },
            _ => {}
        }
    }
}

/// Runs a script up to its first failure, with both of its outputs in `out`.
fn shell(repo: &Repo, script: &str) -> Ran {
    let script = format!("exec 2>&1\n{script}");
    repo.spawn("sh", &format!("-ec {}", shlex::try_quote(&script).unwrap()), "")
}

fn succeeds(repo: &Repo, script: &str) {
    let ran = shell(repo, script);
    assert_eq!(ran.status, 0, "{script}\n{}", ran.out);
}

/// A command must fail if, and only if, the page shows an error.
fn converses(repo: &Repo, transcript: &str) {
    for exchange in format!("\n{}", transcript.trim_end()).split("\n$ ").skip(1) {
        let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
        let ran = shell(repo, command);
        let [shown, printed] = [shown, &ran.out].map(steady);
        let lines = [&shown, &printed].map(|text| text.trim_end().lines().collect::<Vec<_>>());
        assert!(fits(&lines[0], &lines[1]), "{command}\nshown:\n{shown}\nprinted:\n{printed}");
        assert_eq!(ran.status != 0, shown.contains("error: "), "{command}\n{printed}");
    }
}

fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((&"…", rest)) => {
            (0..=printed.len()).any(|left_out| fits(rest, &printed[left_out..]))
        }
        Some((line, rest)) => printed.first() == Some(line) && fits(rest, &printed[1..]),
    }
}

/// The targets of a page's links and images, except those on the web.
fn links(page: &Path) -> impl Iterator<Item = String> {
    let targets = elements(page).into_iter().filter_map(|(tag, _)| match tag {
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => Some(dest_url.to_string()),
        _ => None,
    });
    targets.filter(|target| !target.contains("://"))
}

/// The names that GitHub gives to a page's headings.
fn anchors(page: &Path) -> impl Iterator<Item = String> {
    let headings = elements(page).into_iter().filter(|(tag, _)| matches!(tag, Tag::Heading { .. }));
    let is_dropped = |c: char| !c.is_alphanumeric() && !"-_ ".contains(c);
    headings.map(move |(_, text)| text.to_lowercase().replace(is_dropped, "").replace(' ', "-"))
}

/// Each element of a page, as it ends, with the text inside it.
fn elements(page: &Path) -> Vec<(Tag<'static>, String)> {
    let (mut open, mut ended) = (Vec::new(), Vec::new());
    for event in Parser::new_ext(&fs::read_to_string(page).unwrap(), Options::ENABLE_TABLES) {
        match event {
            Event::Start(tag) => open.push((tag.into_static(), String::new())),
            Event::End(_) => ended.extend(open.pop()),
            Event::Text(text) | Event::Code(text) | Event::Html(text) => {
                for (_, inside) in &mut open {
                    *inside += &text;
                }
            }
            _ => {}
        }
    }
    ended
}
