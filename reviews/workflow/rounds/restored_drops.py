"""Finding what a reviewer dropped or replaced in a round, and a later one has brought back."""

from collections import Counter
from collections.abc import Iterable

from reviews.git.change import Change, FileChange
from reviews.git.clone import Clone
from reviews.models import Round
from reviews.workflow.jobs import clones


def find(clone: Clone, round: Round) -> list[str]:
    """Return a few words on each dropped file or edit that is part of this round again."""
    rounds = {each.number: each for each in round.feature.rounds.all()}
    change, found = Change(clone, round.base, round.head), []
    for drop in round.edits_among(rounds.values()):
        if drop == round:
            continue
        if drop.dropped:
            found += [file.path for file in change.files if file.path in drop.dropped]
            continue
        clones.restore(clone, drop)
        clones.restore(clone, rounds[drop.earlier])
        kept = Change(clone, drop.base, drop.head)
        dropped = Change(clone, drop.head, rounds[drop.earlier].head)
        if drop.maker == Round.Maker.SUGGESTION:
            undone = (file for file in dropped.files if _is_undone(dropped, file, round.head))
            found += [f"{file.path} as it was before a suggestion" for file in undone]
            continue
        found += [
            f"an edit in {file.path}"
            for file in dropped.files
            if _is_back(dropped, file, kept, change)
        ]
    return list(dict.fromkeys(found))


def _is_back(dropped: Change, file: FileChange, kept: Change, now: Change) -> bool:
    """Return whether the round makes any of a file's dropped edits again.

    Edits are compared by the text of their lines, since other edits may have moved them. One line
    is enough, since it may be the very one for which the edit was dropped.
    """
    added_now, removed_now = _changed_lines(now, file.path)
    added_then, removed_then = _changed_lines(kept, file.path)
    old, new = (dropped.lines(file.path, side) for side in (file.old, file.new))
    for edit in dropped.edits(file):
        added, removed = _count(new[at] for at in edit.new), _count(old[at] for at in edit.old)
        if added & (added_now - added_then):
            return True
        if not added and removed & (removed_now - removed_then):
            return True
    return False


def _is_undone(undoing: Change, file: FileChange, head: str) -> bool:
    """Return whether a commit lacks any edit that suggestions made in a file.

    It does if the lines that were replaced are back or, where none were, if the new ones are gone.
    """
    suggested, original = (undoing.lines(file.path, side) for side in (file.old, file.new))
    then, now = (
        Counter(suggested),
        Counter(undoing.lines(file.path, undoing.clone.files(head).get(file.path))),
    )
    for edit in undoing.edits(file):
        replaced, new = (
            Counter(original[at] for at in edit.new),
            Counter(suggested[at] for at in edit.old),
        )
        if not (replaced - (now - then) if replaced else new - (then - now)):
            return True
    return False


def _changed_lines(change: Change, path: str) -> tuple[Counter[str], Counter[str]]:
    """Return the lines that a change adds to a file, and those that it removes."""
    for file in change.files:
        if path in file.paths:
            return _count(change.added(file).values()), _count(change.removed(file).values())
    return Counter(), Counter()


def _count(lines: Iterable[str]) -> Counter[str]:
    """Count the lines that say something. A bracket on its own could be part of any edit."""
    return Counter(line.strip() for line in lines if any(map(str.isalnum, line)))
