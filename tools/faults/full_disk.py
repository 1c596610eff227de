"""Each write on a small tmpfs that has only a few pages free."""

import os
from collections import Counter
from functools import partial
from random import Random

from faults import checks, mounts
from faults.run import Run
from faults.writes import Subject, subjects

PAGE, MOST_PAGES = 4096, 48


def attempt(outcomes: Counter[bool], subject: Subject, pages: int, _: Random) -> None:
    subject.set_up()
    filler = subject.repo.root.parent / "filler"
    with filler.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, (os.statvfs(filler).f_bavail - pages) * PAGE)
    try:
        ran = checks.planlog(subject.repo, *subject.write.command)
        subject.require_readable()
    finally:
        filler.unlink()
    outcomes[ran.returncode == 0] += 1
    subject.judge_by(ran)


def run(run: Run) -> str:
    if not mounts.enter_namespace():
        return mounts.UNAVAILABLE
    outcomes = Counter[bool]()
    with mounts.mounted(run.home, "-t", "tmpfs", "-o", "size=4m", "tmpfs"):
        for subject in subjects(run):
            cases = {f"{subject.write.name}: {n} pages free": n for n in range(MOST_PAGES)}
            run.each(cases, 2, partial(attempt, outcomes, subject))
    return f"{outcomes.total()} writes on a tmpfs, of which {outcomes[False]} ran out of space"
