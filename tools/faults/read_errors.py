"""An error at each system call by which a write looks at the disk."""

from functools import partial

from faults.errors import FAULTS, attempt
from faults.run import Run
from faults.trace import READING, Call, traced
from faults.writes import Subject, chosen, subjects


def steps(subject: Subject) -> list[Call]:
    subject.set_up()
    calls = traced(subject.repo, subject.write.command, calls=READING)[1]
    return [call for call in calls if call.name != "close"]


def run(run: Run) -> str:
    tried = 0
    for subject in subjects(run):
        cases = {
            f"{subject.write.name}: {call}.": call.injection(FAULTS["EIO"])
            for call in steps(subject)
        }
        tried += run.each(cases, 2, partial(attempt, subject, calls=READING))
    return f"{tried} errors at the calls that read, in {len(chosen(run))} writes"
