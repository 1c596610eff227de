//! A team's week with real git: random work in two clones and a worktree. What planlog shows is
//! held against the files and against git, and never against planlog itself.
//!
//! Every note and finding is a word of its own, such as `w17w`, so a search finds it anywhere.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::harness::*;

type Words = BTreeSet<String>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Deed {
    Note,
    CriticalFinding,
    Answer,
    Rebuild,
    ForgetLost,
    Commit,
    CommitTracked,
    Amend,
    Branch,
    Switch,
    Merge,
    Squash,
    Rebase,
    DropCommit,
    Pick,
    Revert,
    Reset,
    Stash,
    Unstash,
    Clean,
    Move,
    Collect,
    Replace,
}

#[derive(Clone, Debug)]
struct Step {
    checkout: usize,
    deed: Deed,
    choice: Index,
    /// A note is written while git works.
    has_writer: bool,
    /// Otherwise several deeds pass before planlog is next run here.
    looks: bool,
}

fn step() -> impl Strategy<Value = Step> {
    use Deed::*;
    let everyday = select(vec![Note, Note, Note, CriticalFinding, Answer, Commit, Commit, Merge]);
    let others = select(vec![
        Rebuild,
        Rebuild,
        ForgetLost,
        CommitTracked,
        Amend,
        Branch,
        Switch,
        Switch,
        Squash,
        Rebase,
        DropCommit,
        Pick,
        Revert,
        Reset,
        Reset,
        Stash,
        Unstash,
        Clean,
        Collect,
    ]);
    let deed = prop_oneof![30 => everyday, 24 => others, 1 => select(vec![Move, Replace])];
    let flags = (prop::bool::weighted(0.25), prop::bool::weighted(0.7));
    (0..3usize, deed, any::<Index>(), flags).prop_map(|(checkout, deed, choice, flags)| Step {
        checkout,
        deed,
        choice,
        has_writer: flags.0,
        looks: flags.1,
    })
}

fn words_in(text: &str) -> Words {
    let is_word = |word: &&str| {
        let number = word.strip_prefix('w').and_then(|rest| rest.strip_suffix('w'));
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    };
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(is_word).map(String::from).collect()
}

/// What planlog shows in one checkout.
#[derive(Default, PartialEq, Debug)]
struct Shown {
    /// Each plan's events, and the kind of its open gate.
    plans: BTreeMap<String, (Vec<Value>, Value)>,
    warnings: String,
}

impl Shown {
    fn of(repo: &Repo) -> Self {
        let listed = repo.run("list --all --json");
        assert_eq!(listed.status, 0, "{}", listed.err);
        let warnings = listed.err.lines().filter(|line| line.contains("Warning"));
        let mut shown = Self { warnings: warnings.collect(), ..Self::default() };
        for plan in serde_json::from_str::<Vec<Value>>(&listed.out).unwrap() {
            let name = plan["plan"].as_str().unwrap();
            if belongs_to_main_checkout(repo, name) {
                continue;
            }
            let events = repo.ok(&format!("log -p {name}")).as_array().unwrap().clone();
            shown.plans.insert(name.into(), (events, plan["gate"]["kind"].clone()));
        }
        shown
    }

    fn words(&self) -> Words {
        let events = self.plans.values().flat_map(|(events, _)| events);
        events.flat_map(|event| words_in(&event["event"].to_string())).collect()
    }
}

struct Checkout {
    repo: Repo,
    /// The words that planlog has acknowledged or shown here, and must still account for.
    owed: Words,
}

struct Team {
    checkouts: [Checkout; 3],
    count: usize,
    /// The words that each answer's author had been shown, by the answer's id.
    answers: BTreeMap<String, Words>,
    /// The words of writes that were stored while git took their new segment away. Such a write
    /// says so, and a later command finishes it.
    unfinished: Words,
    has_replaced: bool,
    has_moved: bool,
}

impl Team {
    fn new() -> Self {
        let first = Repo::reach("challenge").with("GIT_EDITOR", "true");
        first.commit();
        first.git("tag start");
        let second = first.clone_as("second");
        first.git("remote add origin ../second");
        first.git("worktree add -qb worker ../worker");
        for clone in [&first, &second] {
            clone.put(".git/info/attributes", "* merge=text\n");
        }
        let checkouts = [first.at("../worker"), first, second];
        let checkouts = checkouts.map(|repo| Checkout { repo, owed: Words::new() });
        Self {
            checkouts,
            count: 0,
            answers: BTreeMap::new(),
            unfinished: Words::new(),
            has_replaced: false,
            has_moved: false,
        }
    }

    fn new_word(&mut self) -> String {
        self.count += 1;
        format!("w{}w", self.count)
    }

    fn take(&mut self, step: &Step) {
        let repo = self.checkouts[step.checkout].repo.clone();
        match step.deed {
            Deed::Note => self.write(step.checkout, "note"),
            Deed::CriticalFinding => self.write(step.checkout, "finding add --severity critical"),
            Deed::Answer => self.answer(step.checkout),
            Deed::Rebuild => self.rebuild(step.checkout),
            Deed::ForgetLost => {
                self.look(step.checkout);
                repo.run("rebuild --forget-lost");
                self.checkouts[step.checkout].owed = Shown::of(&repo).words();
            }
            _ if step.has_writer && step.deed != Deed::Replace => {
                let (word, plan) = (self.new_word(), plan_in(&repo));
                let line = format!("note {word} -p {}", plan.unwrap_or("search"));
                let writer = repo.command("planlog", &line).spawn().unwrap();
                self.use_git(&repo, step);
                let output = writer.wait_with_output().unwrap();
                let said = String::from_utf8_lossy(&output.stderr);
                assert!(!said.contains("panicked"));
                if output.status.success() {
                    self.checkouts[step.checkout].owed.insert(word);
                } else if said.contains("was stored, but") {
                    self.unfinished.insert(word);
                }
            }
            _ => self.use_git(&repo, step),
        }
        if step.looks {
            self.look(step.checkout);
        }
    }

    fn use_git(&mut self, repo: &Repo, step: &Step) {
        let git = |line: &str| repo.spawn("git", line, "");
        let pick = |listing: &str| {
            let listing = git(listing).out;
            let lines: Vec<_> = listing.lines().collect();
            if lines.is_empty() { "HEAD".to_owned() } else { step.choice.get(&lines).to_string() }
        };
        let any_branch = || {
            git("fetch -q origin");
            pick("for-each-ref --format=%(refname) refs/heads refs/remotes")
        };
        let own_commit = || pick("rev-list --no-merges -4 start..HEAD");
        let is_start = git("rev-list start..HEAD").out.is_empty();
        let lines = match step.deed {
            Deed::Commit => vec!["add -A".into(), "commit -qm work".into()],
            Deed::CommitTracked => vec!["commit -qam work --allow-empty".into()],
            Deed::Amend if !is_start => vec!["add -A".into(), "commit -q --amend --no-edit".into()],
            Deed::Branch => vec![format!("switch -qc {}", self.new_word().replace('w', "b"))],
            Deed::Switch => vec![format!("switch -q {}", pick("branch --format=%(refname:short)"))],
            Deed::Merge => vec![format!("merge -q --no-edit {}", any_branch())],
            Deed::Squash => {
                vec![format!("merge -q --squash {}", any_branch()), "commit -qm all".into()]
            }
            Deed::Rebase => vec![format!("rebase -q {}", any_branch())],
            Deed::DropCommit if !is_start => {
                vec![format!("rebase -q --onto {0}~ {0}", own_commit())]
            }
            Deed::Pick => vec![format!("cherry-pick {}", pick("rev-list --no-merges --all ^HEAD"))],
            Deed::Revert if !is_start => vec![format!("revert --no-edit {}", own_commit())],
            Deed::Reset => {
                let how = step.choice.get(&["--hard", "--mixed", "--soft"]);
                vec![format!("reset -q {how} {}", if is_start { "HEAD" } else { "HEAD~" })]
            }
            Deed::Stash => vec![format!("stash -q {}", step.choice.get(&["", "-u"]))],
            Deed::Unstash => vec!["stash pop -q".into()],
            Deed::Clean => vec![format!("clean -qfd{}", step.choice.get(&["", "x"]))],
            Deed::Collect => vec!["reflog expire --expire=now HEAD".into(), "gc -q".into()],
            Deed::Move => {
                self.has_moved = true;
                vec!["mv .claude/plans/search .claude/plans/find".into(), "commit -qm move".into()]
            }
            Deed::Replace => {
                self.has_replaced = true;
                let word = format!("w{}w", step.choice.index(self.count + 1));
                let script = format!("git ls-files -z | xargs -0 sed -i.old s/{word}/other/");
                repo.spawn("sh", &format!("-c '{script}; find . -name \"*.old\" -delete'"), "");
                vec!["commit -qam replace".into()]
            }
            _ => Vec::new(),
        };
        for line in &lines {
            git(line);
        }

        let conflicts = git("diff --name-only --diff-filter=U").out;
        let changed_by_hand = self.has_replaced || self.has_moved;
        assert!(changed_by_hand || !conflicts.contains(".ledger"), "{conflicts}");
        for operation in ["merge", "rebase", "cherry-pick", "revert"] {
            git(&format!("{operation} --abort"));
        }
        if !conflicts.is_empty() {
            git("reset -q --hard");
        }
    }

    /// Ordinary work holds up no write, and a write brings back no text that is gone.
    fn write(&mut self, checkout: usize, command: &str) {
        let repo = self.checkouts[checkout].repo.clone();
        let Some(plan) = plan_in(&repo) else { return };
        let (word, mut expected) = (self.new_word(), words_for_git(&repo));
        let ran = repo.run(&format!("{command} {word} -p {plan}"));
        if ran.status == 0 {
            expected.insert(word.clone());
            self.checkouts[checkout].owed.insert(word);
        } else {
            let has_no_copy = self.has_replaced && ran.err.contains("no sound copy");
            let is_at_gate = command != "note" && !ran.err.contains(".ledger");
            assert!(has_no_copy || is_at_gate, "{command}: {}", ran.err);
        }
        let returned = &words_for_git(&repo) - &(&expected | &self.unfinished);
        assert!(returned.is_empty(), "{returned:?} came back");
    }

    fn answer(&mut self, checkout: usize) {
        let repo = &self.checkouts[checkout].repo;
        let Some(plan) = plan_in(repo) else { return };
        let (seen, before) = (Shown::of(repo).words(), words_for_git(repo));
        let ran = repo.run(&format!("answer continue --json -p {plan}"));
        if ran.status == 0 {
            let id = serde_json::from_str::<Value>(&ran.out).unwrap()["head"].clone();
            self.answers.insert(id.as_str().unwrap().into(), seen);
        }
        assert!(words_for_git(repo).is_subset(&(&before | &self.unfinished)));
    }

    /// All that no commit holds is in the files again, and only what cannot be mended is left.
    fn rebuild(&mut self, checkout: usize) {
        self.look(checkout);
        let Checkout { repo, owed } = &self.checkouts[checkout];
        repo.run("rebuild");
        let absent = owed - &words_for_git(repo);
        assert!((&absent - &words_in_commits(repo)).is_empty(), "{absent:?} did not come back");
        let warnings = Shown::of(repo).warnings;
        assert!(
            !warnings.contains("has lost") && !warnings.contains("sound copy counts"),
            "{warnings}"
        );
    }

    fn look(&mut self, checkout: usize) {
        let repo = self.checkouts[checkout].repo.clone();
        let others = || {
            let others = self.checkouts.iter().enumerate().filter(|(index, _)| *index != checkout);
            others.map(|(_, other)| other.repo.plan_files()).collect::<Vec<_>>()
        };
        let for_git = || (repo.git("diff HEAD"), &words_for_git(&repo) - &self.unfinished);
        let before = (for_git(), others());
        let shown = Shown::of(&repo);
        assert!(before == (for_git(), others()), "a read changed what git or others see");

        let words = shown.words();
        let mut missing = &self.checkouts[checkout].owed - &words;
        if !missing.is_empty() {
            missing = &missing - &words_in_commits(&repo);
        }
        if shown.warnings.is_empty() {
            assert!(missing.is_empty(), "{missing:?} is left out in silence");
            assert_eq!(words, words_in_journals(&repo), "the files do not decide");
            self.check_gates(&shown);
        }
        self.checkouts[checkout].owed = &words | &missing;
    }

    /// The gate is open just while there is a critical finding that no answer's author had seen.
    fn check_gates(&self, shown: &Shown) {
        for (events, gate) in shown.plans.values() {
            let of_type = |kind| events.iter().filter(move |event| event["event"]["type"] == kind);
            let answers = of_type("answered").map(|it| &self.answers[it["id"].as_str().unwrap()]);
            let seen: Words = answers.flatten().cloned().collect();
            let findings =
                of_type("finding_added").flat_map(|it| words_in(&it["event"].to_string()));
            let unseen: Words = findings.filter(|word| !seen.contains(word)).collect();
            assert_eq!(gate == "regression", !unseen.is_empty(), "{unseen:?}, {gate}");
        }
    }

    /// A clone of just these files shows the same, and no committed segment has ever changed.
    fn finish(&mut self) {
        for checkout in 0..self.checkouts.len() {
            self.look(checkout);
            let repo = &self.checkouts[checkout].repo;
            let shown = Shown::of(repo);
            repo.commit();
            if shown.warnings.is_empty() {
                assert_eq!(Shown::of(&repo.clone_as(&format!("fresh{checkout}"))), shown);
            }
            let changed = repo.git("log --all --diff-filter=M --name-only --format= -- *.jsonl");
            assert!(self.has_replaced || changed.is_empty(), "{changed}");
        }
    }
}

/// A linked worktree that lacks a plan shows the main checkout's, if git does not track that one.
fn belongs_to_main_checkout(repo: &Repo, plan: &str) -> bool {
    let folder = format!(".claude/plans/{plan}");
    let has_segments = |repo: &Repo| !segments(&repo.root.join(&folder)).is_empty();
    let is_linked_worktree = repo.root.join(".git").is_file();
    if !is_linked_worktree || has_segments(repo) {
        return false;
    }
    let main = repo.at("../repo");
    has_segments(&main) && main.git(&format!("ls-files {folder}/.ledger")).is_empty()
}

/// A plan whose first segment is in the checkout.
fn plan_in(repo: &Repo) -> Option<&'static str> {
    let has_first = |name: &&str| {
        let segments = segments(&repo.root.join(".claude/plans").join(name));
        segments.first().is_some_and(|segment| segment.starts_with(".ledger/0001-"))
    };
    ["search", "find"].into_iter().find(has_first)
}

fn search(repo: &Repo, arguments: &str) -> Words {
    words_in(&repo.spawn("git", &format!("grep -h -o -E {arguments}"), "").out)
}

/// The words in the files that git tracks or would track.
fn words_for_git(repo: &Repo) -> Words {
    search(repo, "--untracked w[0-9]+w")
}

fn words_in_journals(repo: &Repo) -> Words {
    search(repo, "--untracked w[0-9]+w -- :(glob).claude/plans/*/.ledger/*.jsonl")
}

fn words_in_commits(repo: &Repo) -> Words {
    let commits = repo.git("rev-list --all --reflog").replace('\n', " ");
    search(repo, &format!("w[0-9]+w {commits} -- *.jsonl"))
}

/// `PLANLOG_WEEKS` asks for more than the usual few.
fn weeks() -> u32 {
    std::env::var("PLANLOG_WEEKS").map_or(5, |count| count.parse().unwrap())
}

proptest! {
    #![proptest_config(Config {
        cases: weeks(),
        rng_seed: RngSeed::Fixed(12),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_checkouts_files_decide_and_nothing_goes_or_returns_in_silence(
        steps in prop::collection::vec(step(), 70),
    ) {
        let mut team = Team::new();
        for (number, step) in steps.iter().enumerate() {
            println!("{number}: {:?} in {}, beside a writer: {}", step.deed, step.checkout, step.has_writer);
            team.take(step);
        }
        team.finish();
    }
}
