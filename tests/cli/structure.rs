//! The source keeps to the rooms that `docs/architecture.md` describes.

use std::path::Path;

use crate::harness::tree;

const LIBRARIES: [&str; 8] = [
    "ledger-format",
    "crates/documents",
    "crates/hosts",
    "crates/ledger",
    "crates/render",
    "crates/store",
    "crates/workers",
    "crates/workflow",
];

/// A Rust file of a library.
struct Source {
    /// Its path below the crate's `src/`.
    path: String,
    text: String,
}

impl Source {
    /// The top-level module that it is part of.
    fn room(&self) -> &str {
        self.path.split(['/', '.']).next().unwrap()
    }

    /// The text without its comment lines and its unit tests.
    fn code(&self) -> String {
        let before_tests = self.text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = before_tests.split_inclusive('\n');
        lines.filter(|line| !line.trim_start().starts_with("//")).collect()
    }

    /// The first name after each `crate::`, and each name in a `crate::{…}`.
    fn names_from_crate(&self) -> Vec<String> {
        let mut names = Vec::new();
        // In a macro, `$crate::` is for the crates that use it.
        for rest in self.code().replace("$crate::", "").split("crate::").skip(1) {
            match rest.strip_prefix('{') {
                Some(list) => {
                    let items = list.split(';').next().unwrap().split(',');
                    names.extend(items.map(|item| first_word(item.trim())));
                }
                None => names.push(first_word(rest)),
            }
        }
        names
    }

    /// The bodies of its `impl` blocks for a type.
    fn impls_of(&self, name: &str) -> Vec<String> {
        let code = self.code();
        let blocks = code.split("\nimpl").skip(1).filter_map(|block| block.split_once(" {\n"));
        let own = blocks.filter(|(head, _)| {
            !head.contains(" for ") && head.split([' ', '<']).any(|word| word == name)
        });
        own.map(|(_, rest)| rest.split("\n}").next().unwrap().to_owned()).collect()
    }
}

fn first_word(text: &str) -> String {
    text.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
}

fn sources(library: &str) -> Vec<Source> {
    let files = tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join(library).join("src"));
    let mut sources = Vec::new();
    for (path, bytes) in files {
        if path.extension().is_some_and(|extension| extension == "rs") {
            let path = path.to_str().unwrap().replace('\\', "/");
            let text = String::from_utf8(bytes).unwrap().replace("\r\n", "\n");
            sources.push(Source { path, text });
        }
    }
    assert!(!sources.is_empty(), "{library} has no source");
    sources
}

/// A crate's rooms, in the order of their table in the manual.
fn rooms(library: &str) -> Vec<String> {
    let page = include_str!("../../docs/architecture.md");
    let (_, table) = page.split_once(&format!("| Room of `{library}`")).unwrap();
    let rows = table.lines().skip(2).take_while(|line| line.starts_with('|'));
    let first_cells = rows.map(|row| row.split('|').nth(1).unwrap());
    first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(first_word).collect()
}

#[test]
fn shared_code_names_no_workflow() {
    let mut found = Vec::new();
    for library in LIBRARIES {
        for source in sources(library) {
            let is_stored = library == "crates/workflow" && source.room() == "event";
            if is_stored || matches!(source.room(), "flows" | "registry") {
                continue;
            }
            for line in source.text.to_lowercase().lines() {
                let is_export = source.room() == "lib" && line.starts_with("pub use flows::");
                let names_one =
                    ["kiln", "shipyard", "blueprint"].iter().any(|it| line.contains(it));
                if names_one && !is_export {
                    found.push(format!("{library}/src/{}: {line}", source.path));
                }
            }
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_room_imports_only_the_rooms_before_it() {
    let mut found = Vec::new();
    for library in ["crates/workflow", "crates/ledger"] {
        let rooms = rooms(library);
        let place = |name: &str| rooms.iter().position(|room| room == name);
        for source in sources(library).iter().filter(|source| source.room() != "lib") {
            let own = place(source.room());
            assert!(own.is_some(), "docs/architecture.md lacks {}", source.path);
            for name in source.names_from_crate() {
                let is_allowed = match place(&name) {
                    // Every room may ask the registry, apart from those of the stored types.
                    _ if name == "registry" => !matches!(source.room(), "model" | "event"),
                    Some(other) => Some(other) <= own,
                    // A name that `lib.rs` exports would hide which room it is from.
                    None => name.ends_with("_actions") || name.is_empty(),
                };
                if !is_allowed {
                    found.push(format!("{library}/src/{}: crate::{name}", source.path));
                }
            }
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

/// Several rooms add methods to these two types, and calling one needs no import.
#[test]
fn a_room_calls_no_method_that_a_later_room_adds() {
    let (rooms, sources) = (rooms("crates/ledger"), sources("crates/ledger"));
    let place = |source: &Source| rooms.iter().position(|room| room == source.room());
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let (mut found, mut methods) = (Vec::new(), 0);
    for (name, variable) in [("Ledger", "ledger"), ("Session", "session")] {
        for later in &sources {
            let blocks = later.impls_of(name).concat();
            for method in blocks.split(" fn ").skip(1).map(first_word) {
                methods += 1;
                for earlier in
                    sources.iter().filter(|it| place(it).is_some() && place(it) < place(later))
                {
                    let code = squeezed(&earlier.code());
                    if code.contains(&format!("{variable}.{method}("))
                        || code.contains(&format!("{variable}().{method}("))
                        || squeezed(&earlier.impls_of(name).concat())
                            .contains(&format!("self.{method}("))
                    {
                        found.push(format!("{} calls {method}, of {}", earlier.path, later.path));
                    }
                }
            }
        }
    }
    assert!(methods > 50, "only {methods} methods were found");
    assert!(found.is_empty(), "{found:#?}");
}

/// A crate's package has no file from outside the crate's folder.
#[test]
fn a_library_compiles_in_only_its_own_files() {
    let mut included = 0;
    for library in ["documents", "hosts", "ledger", "render", "store", "workers", "workflow"] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates").join(library);
        for (path, bytes) in tree(&folder.join("src")) {
            let depth = path.components().count();
            for rest in String::from_utf8_lossy(&bytes).split("include_str!(").skip(1) {
                let file = rest.split('"').nth(1).unwrap();
                assert!(file.matches("../").count() <= depth, "{}: {file}", path.display());
                included += 1;
            }
        }
    }
    assert!(included > 40, "only {included} files were found");
}

/// On Windows, a path from `canonicalize` lies in no checkout.
#[test]
fn every_path_is_resolved_by_real_path() {
    for user in ["crates/hosts", "crates/ledger", "crates/planlog"] {
        for source in sources(user) {
            assert!(!source.code().contains("canonicalize"), "{user}/src/{}", source.path);
        }
    }
}

#[test]
fn only_env_touches_the_environment_the_clock_and_processes() {
    let signs = [
        "std::env",
        "env::var",
        "process::",
        "thread::",
        "Timestamp::now",
        "Instant",
        "SystemTime",
    ];
    let mut found = Vec::new();
    for library in ["crates/workflow", "crates/documents", "crates/render", "crates/ledger"] {
        let is_pure = library != "crates/ledger";
        for source in sources(library).iter().filter(|source| is_pure || source.room() != "env") {
            let code = source.code();
            for sign in signs.into_iter().chain(is_pure.then_some("std::fs")) {
                if code.contains(sign) {
                    found.push(format!("{library}/src/{}: {sign}", source.path));
                }
            }
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}
