//! A scratch repository, and short ways to drive planlog and git in it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use planlog_format::EventId;
use planlog_workflow::BUILT_IN;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const SPEC: &str = "\
# Search

## Summary
Find notes by their words.

## Work Units
| ID | Description | Files | Dependencies | Complexity |
|---|---|---|---|---|
| W1 | Tokeniser | `src/words.rs` | None | Low |
| W2 | Index | `src/index.rs` | W1 | High |
| W3 | Query parser | `src/query.rs` | W1 | Medium |
| W4 | Command | `src/main.rs` | W2, W3 | Low |
";
pub const STORE: &str = ".git/planlog/ledger.redb";

#[derive(Clone)]
pub struct Repo {
    pub root: PathBuf,
    pub env: Vec<(&'static str, String)>,
    scratch: Arc<TempDir>,
}

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Repo {
    pub fn without_git() -> Self {
        let scratch = Arc::new(TempDir::new().unwrap());
        let home = scratch.path().canonicalize().unwrap();
        fs::create_dir(home.join("repo")).unwrap();
        fs::write(
            home.join(".gitconfig"),
            "[user]\nname = tester\nemail = tester@example.invalid\n",
        )
        .unwrap();
        let path = std::env::var("PATH").unwrap();
        let env = vec![
            ("PATH", path),
            ("HOME", home.display().to_string()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            // A test has no terminal, so it must say that a person gives its commands.
            ("PLANLOG_ACTOR", "human:tester".into()),
        ];
        Self { root: home.join("repo"), env, scratch }
    }

    pub fn new() -> Self {
        let repo = Self::without_git();
        repo.git("init -qb main");
        repo
    }

    /// Another directory, given relative to this one.
    pub fn at(&self, path: &str) -> Self {
        Self { root: self.root.join(path), ..self.clone() }
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut repo = self.clone();
        repo.env.push((name, value.into()));
        repo
    }

    /// Puts a shell script first on the path, under a program's name.
    #[cfg(unix)]
    pub fn with_program(&self, name: &str, script: &str) -> Self {
        let folder = self.scratch.path().join("bin");
        // A shell writes it, since a file that this process had open could not be run at once.
        let install = format!(
            "-c 'mkdir -p \"$0\" && cat > \"$0/{name}\" && chmod +x \"$0/{name}\"' '{}'",
            folder.display()
        );
        assert_eq!(self.spawn("sh", &install, &format!("#!/bin/sh\n{script}\n")).status, 0);
        self.with("PATH", &format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()))
    }

    pub fn personal_settings(&self, text: &str) {
        let folder = self.scratch.path().join(".config/planlog");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("config.toml"), text).unwrap();
    }

    pub fn clone_as(&self, name: &str) -> Self {
        let root = self.scratch.path().canonicalize().unwrap().join(name);
        self.git(&format!("clone -q . '{}'", root.display()));
        Self { root, ..self.clone() }
    }

    pub fn command(&self, program: &str, line: &str) -> Command {
        let program = if program == "planlog" { env!("CARGO_BIN_EXE_planlog") } else { program };
        let mut command = Command::new(program);
        command.args(shlex::split(line).unwrap()).current_dir(&self.root);
        command.env_clear().envs(self.env.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, program: &str, line: &str, input: &str) -> Ran {
        let mut child = self.command(program, line).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|b| String::from_utf8_lossy(&b).into_owned());
        assert!(!err.contains("panicked"), "{line}: {err}");
        Ran { status: output.status.code().unwrap_or(-1), out, err }
    }

    pub fn run(&self, line: &str) -> Ran {
        self.spawn("planlog", line, "")
    }

    /// What a command that must succeed prints.
    #[track_caller]
    pub fn text(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.status, 0, "{line}: {}{}", ran.out, ran.err);
        ran.out
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("--json {line}"))).unwrap()
    }

    /// The message and hint of a command that must fail with `code`, changing no file.
    #[track_caller]
    pub fn refused(&self, line: &str, code: &str) -> String {
        // Any command writes the generated files that are absent.
        self.run("list --all");
        let before = self.plan_files();
        let said = self.fails(line, code);
        assert!(self.plan_files() == before, "{line} changed files");
        said
    }

    /// As [`Self::refused`], for a command that records something before it fails.
    #[track_caller]
    pub fn fails(&self, line: &str, code: &str) -> String {
        let ran = self.run(&format!("--json {line}"));
        let error = &serde_json::from_str::<Value>(&ran.out).unwrap()["error"];
        assert_eq!(error["code"], code, "{line}: {}", ran.out);
        assert!(ran.status > 0 && !error["hint"].as_str().unwrap().is_empty());
        format!("{} {}", error["message"].as_str().unwrap(), error["hint"].as_str().unwrap())
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let ran = self.spawn("git", line, "");
        assert_eq!(ran.status, 0, "git {line}: {}{}", ran.out, ran.err);
        ran.out
    }

    pub fn commit(&self) {
        self.git("add -A");
        self.git("commit -qm work --allow-empty");
    }

    /// Commits the other clone's work, and fetches it as the branch `theirs`.
    pub fn fetch(&self, other: &Self) {
        other.commit();
        self.git(&format!("fetch -q '{}' +main:theirs", other.root.display()));
    }

    /// Runs a merge or a rebase, and lets `rebuild` settle its conflicts.
    #[track_caller]
    pub fn integrate(&self, how: &str) {
        let stopped = self.spawn("git", how, "").status != 0;
        self.ok("rebuild");
        self.ok("verify");
        self.commit();
        if stopped && how.starts_with("rebase") {
            self.with("GIT_EDITOR", "true").git("rebase --continue");
        }
    }

    /// Each clone merges the other's work, and they must then be the same.
    #[track_caller]
    pub fn exchange(&self, other: &Self) {
        self.fetch(other);
        other.fetch(self);
        for repo in [self, other] {
            repo.integrate("merge --no-edit theirs");
        }
        let [ours, theirs] = [self, other].map(Self::plan_files);
        let differing: Vec<_> = ours
            .keys()
            .chain(theirs.keys())
            .filter(|file| ours.get(*file) != theirs.get(*file))
            .collect();
        assert!(differing.is_empty(), "{differing:?}");
    }

    /// A file in the folder of the plan `search`.
    pub fn path(&self, file: &str) -> PathBuf {
        self.root.join(".claude/plans/search").join(file)
    }

    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    /// The paths of the plan's segments within its folder, oldest first.
    pub fn segments(&self) -> Vec<String> {
        segments(&self.path(""))
    }

    /// The newest segment. It is the only one until git has been given it.
    #[track_caller]
    pub fn segment(&self) -> String {
        self.segments().pop().unwrap()
    }

    /// All the lines of the plan's journal.
    pub fn journal(&self) -> String {
        journal(&self.path(""))
    }

    pub fn json(&self, file: &str) -> Value {
        serde_json::from_str(&self.read(file)).unwrap()
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content).unwrap();
    }

    /// A file at the root of the checkout.
    pub fn put(&self, file: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.root.join(file).parent().unwrap()).unwrap();
        fs::write(self.root.join(file), content).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, file: &str, from: &str, to: &str) {
        let text = self.read(file);
        assert!(text.contains(from), "{file} lacks {from}");
        self.write(file, text.replacen(from, to, 1));
    }

    pub fn append(&self, file: &str, text: &str) {
        self.write(file, self.read(file) + text);
    }

    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        tree(&self.path(""))
    }

    /// The files of every plan, of any workflow, and those that all plans share.
    pub fn plan_files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        // The tests' own `planlog.toml` files put plans under `docs` and `plan`.
        let others = [".claude", "docs", "plan"];
        let mut files = BTreeMap::new();
        for root in BUILT_IN.iter().map(|workflow| workflow.folder).chain(others) {
            for (path, bytes) in tree(&self.root.join(root)) {
                files.insert(Path::new(root).join(path), bytes);
            }
        }
        files
    }

    /// Whether anything in `salvage/` holds this text.
    pub fn salvaged(&self, text: &str) -> bool {
        let kept = tree(&self.root.join(".git/planlog/salvage"));
        kept.values().any(|bytes| String::from_utf8_lossy(bytes).contains(text))
    }

    pub fn log(&self) -> String {
        self.text("log --json")
    }

    /// The status of each stage in `state.json`, by its first letter.
    pub fn rail(&self) -> String {
        let state = self.json("state.json");
        let stages = state["stages"].as_object().unwrap().values();
        stages.map(|stage| stage["status"].as_str().unwrap().chars().next().unwrap()).collect()
    }

    /// Adds a line to the journal, as another program might: its last event with `changes`.
    pub fn forge(&self, changes: Value) {
        let last: Value =
            serde_json::from_str(self.read(&self.segment()).lines().last().unwrap()).unwrap();
        let mut event = last["event"].clone();
        event["parents"] = json!([last["id"]]);
        event["depth"] = json!(event["depth"].as_u64().unwrap() + 1);
        event.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let id = EventId::of(event.to_string().as_bytes());
        self.append(&self.segment(), &format!("{{\"id\":\"{id}\",\"event\":{event}}}\n"));
    }

    #[track_caller]
    pub fn verdict(&self, reply: &str) -> Value {
        let ran = self.spawn("planlog", "verdict - --json", reply);
        assert_eq!(ran.status, 0, "{}{}", ran.out, ran.err);
        serde_json::from_str(&ran.out).unwrap()
    }

    /// A plan named `search` on the full path, taken to `stage`.
    pub fn reach(stage: &str) -> Self {
        let repo = Self::new();
        repo.ok("new search --summary 'Find notes'");
        repo.ok("triage --steps 9");
        repo.write("spec.md", SPEC);
        repo.advance(stage);
        repo
    }

    /// Completes stages, with nothing found, until the plan is at `stage`.
    pub fn advance(&self, stage: &str) {
        let mut status = self.ok("status");
        while status["stage"] != stage {
            if status["stage"] == "challenge" || status["stage"] == "edge_cases" {
                self.verdict(r#"{"findings": [], "verdict": "PASS"}"#);
            }
            status = self.ok("complete --confidence 0.8");
        }
    }

    /// A plan with every kind of generated file.
    pub fn revised() -> Self {
        let repo = Self::reach("challenge");
        repo.verdict(&judged("critical", "both-agreed", "needs-spec-update"));
        repo.ok("answer regress");
        repo.append("spec.md", "\n## Limits\nAt most 500 results.\n");
        repo.ok("complete --confidence 0.9");
        repo
    }
}

pub fn judged(severity: &str, convergence: &str, addressed: &str) -> String {
    let finding = json!({
        "id": "J1",
        "finding": "Results are unbounded",
        "severity": severity,
        "convergence": convergence,
        "addressed": addressed,
    });
    json!({ "findings": [finding], "verdict": "PASS_WITH_NOTES", "critical_count": 0 }).to_string()
}

pub fn segments(plan: &Path) -> Vec<String> {
    let files = fs::read_dir(plan.join(".ledger")).into_iter().flatten();
    let names = files.map(|file| format!(".ledger/{}", file.unwrap().file_name().display()));
    let mut names: Vec<_> = names.filter(|name| name.ends_with(".jsonl")).collect();
    names.sort_by_key(|name| (!name.ends_with("events.jsonl"), name.clone()));
    names
}

pub fn journal(plan: &Path) -> String {
    segments(plan).iter().map(|name| fs::read_to_string(plan.join(name)).unwrap()).collect()
}

pub fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files =
        walkdir::WalkDir::new(folder).into_iter().flatten().filter(|e| e.file_type().is_file());
    files
        .map(|e| (e.path().strip_prefix(folder).unwrap().into(), fs::read(e.path()).unwrap()))
        .collect()
}

/// Asserts that a text holds each of some others.
#[track_caller]
pub fn has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// Replaces times and hashes, which differ from run to run.
pub fn steady(text: &str) -> String {
    let pieces = text.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && !"-:.".contains(c));
    let each = pieces.map(|piece| {
        let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        let digits = word.trim_start_matches("planlog-");
        if word.ends_with('Z') && word.parse::<planlog_format::Timestamp>().is_ok() {
            piece.replace(word, "TIME")
        } else if digits.len() >= 8 && digits.bytes().all(|b| b.is_ascii_hexdigit()) {
            piece.replace(digits, "HASH")
        } else {
            piece.into()
        }
    });
    each.collect()
}

/// No event breaks a rule, and every file matches the log.
pub fn is_sound(repo: &Repo) {
    assert!(!repo.text("audit").contains("rule_violation"), "{}", repo.text("audit"));
    repo.ok("verify");
}
