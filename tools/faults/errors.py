"""An error, or a kill, at each system call by which a write changes the disk."""

from functools import partial
from random import Random

from faults.run import Run
from faults.trace import CHANGING, KILL, Call, traced
from faults.writes import Subject, chosen, subjects

FAULTS = {"EIO": "error=EIO", "ENOSPC": "error=ENOSPC", "kill": KILL}


def steps(subject: Subject) -> list[Call]:
    subject.set_up()
    return [call for call in traced(subject.repo, subject.write.command)[1] if call.is_step()]


def attempt(subject: Subject, injection: tuple[str, ...], _: Random, calls: str = CHANGING) -> None:
    subject.set_up()
    subject.judge_by(traced(subject.repo, subject.write.command, *injection, calls=calls)[0])


def run(run: Run) -> str:
    tried = calls = 0
    for subject in subjects(run):
        found = steps(subject)
        cases = {
            f"{subject.write.name}: {name} at {call}.": call.injection(fault)
            for call in found
            for name, fault in FAULTS.items()
        }
        calls += len(found)
        tried += run.each(cases, 4, partial(attempt, subject))
    return f"{tried} errors and kills among the {calls} steps of {len(chosen(run))} writes"
