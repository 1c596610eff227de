"""The writes that are interrupted, and the two outcomes that each may have."""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from faults import checks, tree
from faults.checks import Ran, Seen
from faults.run import Run, require
from scratch import PLANLOG, SOURCE, SPEC, Scratch

Command = tuple[str, ...]

FOLDER = ".claude/plans/export"
NOTE = ("note", "An earlier note")
HAND = "Written by hand"
SECRET = "swordfish-in-the-notes"
READS = ("list --all", "log")
FORMAT_1 = SOURCE / "tests/fixtures/format-1"


@dataclass(frozen=True)
class Write:
    name: str
    command: Command
    # Makes what is safely on the disk from the start.
    prepare: Callable[[Scratch], object] = Scratch.reach_challenge
    # Acknowledged just before, so what they did not sync is still at risk.
    earlier: tuple[Command, ...] = (NOTE,)
    # What a person then adds to files, and saves.
    edits: dict[str, str] = field(default_factory=dict)
    plan: str = "export"
    # The manual says to run it again if it is interrupted.
    is_repeated: bool = False
    # Git commits what the earlier commands wrote, so the write may not add to their segment.
    follows_commit: bool = False
    # A plan that is in the store alone, and that no fault may take from there.
    stored_plan: str | None = None
    # What a read must warn of for as long as the write has not happened.
    warning: str | None = None


def at_specify(repo: Scratch) -> None:
    repo.planlog("new", repo.plan)
    repo.planlog("triage", "--steps", "9")
    repo.planlog("complete", "--confidence", "0.9")


def with_findings(repo: Scratch) -> None:
    repo.reach_challenge()
    repo.planlog("finding", "add", "The encoding is not stated", "--severity", "low")


def amended(repo: Scratch) -> None:
    repo.reach_challenge()
    (repo.folder / "spec.md").write_text(SPEC + "\n## Limits\nAt most 500 rows.\n")


def hand_kept(repo: Scratch) -> None:
    repo.folder.mkdir(parents=True)
    stages = {"describe": {"status": "complete"}, "specify": {"status": "in_progress"}}
    state = {"blueprint_version": 2, "current_stage": 2, "stages": stages, "remark": HAND}
    (repo.folder / "state.json").write_text(json.dumps(state))
    (repo.folder / "spec.md").write_text(SPEC)


def with_secret(repo: Scratch) -> None:
    repo.reach_challenge(f"{SPEC}\n## Access\n{SECRET}\n")
    repo.planlog("note", f"The password is {SECRET}")


def with_damaged_store(repo: Scratch) -> None:
    """One event's row is damaged, and a deleted plan is in the store alone."""
    repo.reach_challenge()
    deleted = Scratch(repo.root.parent, "deleted")
    deleted.planlog("new", deleted.plan)
    deleted.planlog("decide", "Format", "--chosen", "CSV", "--reason", "Simple")
    shutil.rmtree(deleted.folder)
    repo.store.write_bytes(repo.store.read_bytes().replace(b'"triaged"', b'"trIaged"'))


def with_old_journal(repo: Scratch) -> None:
    """A clone of a plan of format 1, which has been read but not yet written to."""
    shutil.copytree(FORMAT_1 / FOLDER, repo.folder)
    repo.planlog("rebuild")
    repo.commit()


def with_old_store(repo: Scratch) -> None:
    """The same plan beside the store of format 1, which has other plans too."""
    with_old_journal(repo)
    shutil.copyfile(FORMAT_1 / "ledger.redb", repo.store)


def in_three_segments(repo: Scratch) -> list[Path]:
    """Only the last one is not committed."""
    repo.reach_challenge()
    for text in "In the second segment", "In the third segment":
        repo.commit()
        repo.planlog("note", text)
    return repo.segments()


def cut_and_lost(repo: Scratch) -> None:
    first, _, last = in_three_segments(repo)
    first.write_bytes(first.read_bytes()[:-100])
    last.unlink()


def with_gap(repo: Scratch) -> None:
    _, middle, _ = in_three_segments(repo)
    middle.unlink()
    repo.commit()


def discussed(repo: Scratch) -> None:
    repo.planlog("new", "shipyard", "--workflow", "phases")
    Scratch(repo.root.parent, "shipyard").planlog(*discuss("Storage"))


def discuss(topic: str) -> Command:
    return ("shipyard", "discuss", "1", topic, "--question", "Which?", "--chosen", "The first")


def state_write(phase: int) -> Command:
    return ("shipyard", "state-write", "--phase", str(phase), "--note", f"Phase {phase} begins")


WRITES = [
    Write("new", ("new", "export"), prepare=lambda _: None, earlier=(), is_repeated=True),
    Write("note", ("note", "A note")),
    Write("repair", ("note", "A note"), edits={f"{FOLDER}/state.json": HAND}),
    Write(
        "complete",
        ("complete", "--confidence", "0.8"),
        prepare=at_specify,
        edits={f"{FOLDER}/spec.md": SPEC + HAND},
    ),
    Write(
        "verdict",
        ("verdict", str(SOURCE / "examples/verdict.md")),
        prepare=with_findings,
        edits={f"{FOLDER}/adversarial.md": f"\n{HAND}\n"},
    ),
    Write(
        "snapshot",
        ("note", "The 32nd"),
        earlier=tuple(("note", f"Note {number}") for number in range(1, 32)),
    ),
    Write("undo", ("undo",), prepare=amended, earlier=(("save",),)),
    Write(
        "submit",
        ("submit", str(SOURCE / "examples/spec.md")),
        prepare=at_specify,
        edits={f"{FOLDER}/spec.md": HAND},
    ),
    Write("fork", ("fork", "other")),
    Write("import", ("import",), prepare=hand_kept, earlier=(), is_repeated=True),
    Write(
        "redact",
        ("redact", SECRET),
        prepare=with_secret,
        edits={f"{FOLDER}/draft.txt": f"{HAND} {SECRET}"},
        is_repeated=True,
    ),
    Write(
        "shipyard",
        state_write(3),
        prepare=lambda repo: repo.planlog("new", "shipyard", "--workflow", "phases"),
        earlier=(state_write(1), state_write(2)),
        plan="shipyard",
    ),
    Write(
        "issue",
        ("shipyard", "issues", "--resolve", "1"),
        prepare=lambda repo: repo.planlog("new", "shipyard", "--workflow", "phases"),
        earlier=(("shipyard", "issues", "--add", "Slow"), ("shipyard", "issues", "--add", "Big")),
        plan="shipyard",
    ),
    Write(
        "discuss",
        discuss("Format"),
        prepare=discussed,
        edits={".shipyard/phases/1/CONTEXT-1.md": f"\n{HAND}\n"},
        plan="shipyard",
    ),
    Write(
        "recovery",
        ("note", "A note"),
        prepare=with_damaged_store,
        earlier=(),
        stored_plan="deleted",
    ),
    Write(
        "segment",
        ("save",),
        earlier=(NOTE, ("note", "A note that is appended")),
        edits={f"{FOLDER}/spec.md": f"\n## Limits\n{HAND}\n"},
        follows_commit=True,
    ),
    Write("fence", ("note", "A note"), prepare=with_old_journal, earlier=()),
    Write("upgrade", ("note", "A note"), prepare=with_old_store, earlier=(), stored_plan="team"),
    Write(
        "rebuild",
        ("rebuild",),
        prepare=cut_and_lost,
        earlier=(),
        edits={f"{FOLDER}/state.json": HAND},
        is_repeated=True,
        warning="it has lost 1 event",
    ),
    Write(
        "accept-gaps",
        ("rebuild", "--accept-gaps"),
        prepare=with_gap,
        earlier=(),
        is_repeated=True,
        warning="it has 1 gap",
    ),
    Write(
        "redact-committed",
        ("redact", SECRET),
        prepare=with_secret,
        earlier=(("note", f"It is still {SECRET}"),),
        is_repeated=True,
        follows_commit=True,
    ),
]


class Subject:
    """A write in its repository, with what is seen when it is left out and when it is whole."""

    def __init__(self, run: Run, write: Write) -> None:
        self.write, self.repo = write, run.repository(write.plan)
        write.prepare(self.repo)
        self.base = tree.read(self.repo.root)
        self.is_hand_written = HAND in "".join(write.edits.values()) or write.name == "import"
        self.set_up()
        answers = self.answers()
        # A write that is repeated always ends with the files of a whole one.
        self.before = answers, {} if write.is_repeated else self.files()
        self.set_up()
        checks.succeed(self.repo, *write.command)
        self.after = self.answers(), self.files()
        require(self.before[0] != self.after[0], f"{write.name} changes nothing")

    def set_up(self, give: Callable[[Command], object] | None = None) -> None:
        """Brings the repository to just before the write; `give` runs the earlier commands."""
        tree.restore(self.repo.root, self.base)
        if self.write.follows_commit:
            tree.forget_commits(self.repo.root)
        # Whether or not they were restored, the first command replays and begins a segment.
        for segment in self.repo.folder.glob(".ledger/*.jsonl"):
            segment.touch()
        for command in self.write.earlier:
            give(command) if give else checks.succeed(self.repo, *command)
        if self.write.follows_commit:
            self.repo.commit()
        for name, text in self.write.edits.items():
            with (self.repo.root / name).open("a") as file:
                file.write(text)

    def answers(self) -> Seen:
        return checks.steady(checks.answers(self.repo, *READS))

    def files(self) -> Seen:
        """The working tree once it is mended, with the plan that only the store had."""
        if self.write.stored_plan:
            checks.succeed(Scratch(self.repo.root.parent, self.write.stored_plan), "rebuild")
        return checks.steady(checks.mended(self.repo))

    def require_readable(self) -> None:
        """A read gives one of the two outcomes, even while the disk takes no writes."""
        listed = self.answers()["list --all"]
        right = [answers["list --all"] for answers, _ in (self.before, self.after)]
        require(listed in right, f"while the fault lasts, list says {listed}")

    def judge_by(self, ran: Ran) -> None:
        """Takes a command at its word, and does what it says if it stored its event but failed."""
        said = ran.stdout + ran.stderr
        if "was stored" in said:
            for hint in re.findall(r"`planlog (rebuild[^`]*)`", said)[:1]:
                self.repo.run(PLANLOG, *hint.split())
        is_open = ran.returncode < 0 or "may have been" in said or self.write.is_repeated
        happened = ran.returncode == 0 or "was stored" in said or "the command ran" in said
        self.judge(happened or (None if is_open else False))

    def judge(self, happened: bool | None) -> None:
        """The write is whole or absent, as `happened` says if that is known."""
        seen = self.answers()
        is_whole = seen == self.after[0] if happened is None else happened
        answers, files = self.after if is_whole else self.before
        checks.require_same(seen, answers)
        if self.write.warning and not is_whole:
            warnings = checks.planlog(self.repo, "log").stderr
            require(self.write.warning in warnings, f"left out in silence: {warnings}")
        if self.write.is_repeated and not happened:
            checks.succeed(self.repo, *self.write.command)
            files = self.after[1]
        checks.require_same(self.files(), files)
        self.require_nothing_lost()

    def require_nothing_lost(self) -> None:
        """Nor has the store been damaged, which the journals would otherwise hide."""
        if self.is_hand_written:
            checks.require_kept(self.repo, HAND)
        if SECRET in self.write.command and SECRET not in self.answers()["log"]:
            files = tree.read(self.repo.root).items()
            holders = [name for name, data in files if SECRET.encode() in (data or b"")]
            require(not holders, f"redacted text is in {holders}")
        is_salvaged = any(self.repo.store.parent.glob("salvage/*.redb"))
        require(is_salvaged == (self.write.name == "recovery"), "the store was damaged")


def chosen(run: Run) -> list[Write]:
    """A step's name starts with its write's, so `--step NAME:` needs no other write."""
    name, colon, _ = run.step.partition(":")
    return [write for write in WRITES if not colon or write.name.endswith(name)]


def subjects(run: Run) -> Iterator[Subject]:
    return (Subject(run, write) for write in chosen(run))
