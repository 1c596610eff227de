"""A power cut after each change that a write makes to the disk."""

from functools import partial
from random import Random

from faults import checks, errors, tree
from faults.disk import LOSSES, Disk, Loss
from faults.run import Run, require
from faults.trace import KILL, Call, traced
from faults.writes import Command, Subject, chosen, subjects


class Recording:
    """A subject that is set up, and every change to its disk since its base."""

    def __init__(self, subject: Subject) -> None:
        self.subject, self.repo = subject, subject.repo
        self.disk = Disk(self.repo.root, subject.base)
        subject.set_up(self.give)
        for name in subject.write.edits:
            self.disk.save(name, (self.repo.root / name).read_bytes())

    def give(self, command: Command, *options: str) -> range:
        """Runs a command, and gives its steps. After the last, it has been acknowledged."""
        first = len(self.disk.changes)
        self.disk.record(traced(self.repo, command, *options)[1])
        last = len(self.disk.changes)
        modelled = self.disk.image(last, LOSSES["all survives"], Random())
        assert modelled == tree.read(self.repo.root), f"the model missed a call of {command}"
        return range(first, last + 1)

    def cut(self, step: int, loss: Loss, random: Random) -> None:
        tree.restore(self.repo.root, self.disk.image(step, loss, random))


def attempt(recording: Recording, last: int, case: tuple[int, Loss], random: Random) -> None:
    recording.cut(*case, random)
    recording.subject.judge(True if case[0] == last else None)


def run(run: Run) -> str:
    tried = count = 0
    for subject in subjects(run):
        name, recording = subject.write.name, Recording(subject)
        *during, last = recording.give(subject.write.command)
        cut = partial(attempt, recording, last)
        cases = {
            f"{name}: step {step - during[0]}, {how}": (step, loss)
            for step in during
            for how, loss in LOSSES.items()
        }
        tried += run.each(cases, 5, cut)
        cases = {f"{name}: acknowledged, {how}": (last, loss) for how, loss in LOSSES.items()}
        tried += run.each(cases, len(cases), cut)
        count += len(during) + 1
    return f"{tried} images among the {count} steps of {len(chosen(run))} writes"


def attempt_after_kill(subject: Subject, call: Call, random: Random) -> None:
    """What a killed writer did not sync is seen by the next, which must not count on it."""
    repo, write, recording = subject.repo, subject.write, Recording(subject)
    recording.give(write.command, *call.injection(KILL))
    if write.is_repeated:
        recording.give(write.command)
    *during, last = recording.give(("note", "After the kill"))
    whole = checks.event_ids(checks.succeed(repo, "log"))
    recording.cut(last, LOSSES["nothing survives"], random)
    require(checks.event_ids(checks.succeed(repo, "log"))[: len(whole)] == whole, "events are lost")
    checks.mended(repo)
    subject.require_nothing_lost()
    # A kill at a sync leaves the most unsynced.
    for step in during if call.name == "fdatasync" else [random.choice(during)]:
        recording.cut(step, LOSSES["some calls"], random)
        checks.mended(repo)
        subject.require_nothing_lost()


def run_after_kills(run: Run) -> str:
    tried = 0
    for subject in subjects(run):
        cases = {f"{subject.write.name}: kill at {call}.": call for call in errors.steps(subject)}
        tried += run.each(cases, 1, partial(attempt_after_kill, subject))
    return f"{tried} kills, each followed by a write and power cuts"
