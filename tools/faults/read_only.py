"""Each write with the store, the plans or everything behind a read-only bind mount."""

from functools import partial
from random import Random

from faults import checks, mounts, tree
from faults.run import Run
from faults.writes import Subject, subjects

PLACES = {"store": [tree.STORE_FOLDER, ".git"], "plans": [".shipyard", ".claude"], "all": ["."]}


def attempt(subject: Subject, folders: list[str], _: Random) -> None:
    subject.set_up()
    root = subject.repo.root
    folder = next((root / name for name in folders if (root / name).exists()), root)
    with mounts.mounted(folder, "--bind", "-o", "ro", str(folder)):
        ran = checks.planlog(subject.repo, *subject.write.command)
        subject.require_readable()
    subject.judge_by(ran)


def run(run: Run) -> str:
    if not mounts.enter_namespace():
        return mounts.UNAVAILABLE
    tried = 0
    for subject in subjects(run):
        cases = {f"{subject.write.name}: {place}": folders for place, folders in PLACES.items()}
        tried += run.each(cases, 1, partial(attempt, subject))
    return f"{tried} writes, each followed by a read while the folder is still read-only"
