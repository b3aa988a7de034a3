"""A reviewer takes a file or some edits out of a round. What is left is a new round."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction

from reviews.diffs import editing
from reviews.errors import Problem
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.models import Decision, Feature, Round
from reviews.text import listed
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import DropJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.people import history
from reviews.workflow.rounds import create, evaluate, render, viewed
from reviews.workflow.state import allowed, transitions
from reviews.workflow.state.table import Action, SystemAction

_NOTHING_LEFT = "That would leave nothing of the change. Close the feature instead."


@transaction.atomic
def request(
    feature: Feature,
    number: int,
    by: User,
    file_keys: Collection[str],
    old: range = range(0),
    new: range = range(0),
) -> None:
    """Queue the drop of some old and new lines of a file or, with no lines, of whole files."""
    feature = transitions.locked(feature.pk)
    round = allowed.current_round(feature, number)
    allowed.require(feature, Action.DROP)
    diff = render.rendered(round)
    paths = [file.path for file in diff.files if file.key in file_keys]
    if len(paths) != len(set(file_keys)):
        raise Problem(f"Round {number} does not change that file.")
    if len(paths) == diff.file_count and not (old or new):
        raise Problem(_NOTHING_LEFT)
    job = DropJob(round.pk, by.pk, tuple(paths), ((old.start, old.stop), (new.start, new.stop)))
    note = f"asked to drop {_describe(paths, old, new)} from round {number}"
    transitions.apply(feature, Action.DROP, note, by=by, job=job)


def _describe(paths: list[str], old: range, new: range) -> str:
    if not (lines := new or old):
        return f"the change to {listed(paths, 20)}"
    return f"the edit at {paths[0]}:{lines[0]}" + (f"-{lines[-1]}" if len(lines) > 1 else "")


def _message(clone: Clone, round: Round, what_was_dropped: str) -> str:
    """Return the message of the one commit that stands for all of the round's."""
    headline = round.feature.text.headline
    notes = round.notes.removeprefix(f"{headline}\n") if round.notes != headline else ""
    trailers = "\n".join(clone.credits(round.base, round.head))
    return "\n\n".join(filter(None, [headline, notes.strip(), what_was_dropped, trailers]))


def drop(lease: Lease, arguments: DropJob) -> None:
    round, by = Round.objects.get(pk=arguments.round_id), User.objects.get(pk=arguments.user_id)
    paths = list(arguments.paths)
    old, new = (range(*ends) for ends in arguments.lines)
    with clones.open_clone(lease.job.project) as clone:
        clones.restore(clone, round)
        change = Change(clone, round.base, round.head)
        files = [file for file in change.files if file.path in paths]
        if old or new:
            tree = editing.without_edits(change, files[0], old, new)
        else:
            tree = editing.without_files(change, files)
        if tree == clone.tree(round.base):
            raise Problem(_NOTHING_LEFT)
        # The parent is the base. On top of the round, what was dropped would enter the history.
        what = f"dropped {_describe(paths, old, new)} from round {round.number}"
        message = _message(clone, round, f"{history.name_of(by)} {what}.")
        head = clone.commit(tree, [round.base], message, clone.author(round.head))
        candidate = create.Candidate.pack(
            clone, round.feature, round.base, head, clones.tip(lease, clone), round.parents
        )
    with lease.finish():
        if feature := transitions.feature_of(lease.job):
            lease.require_not_stopped()
            made = create.add_round(
                feature, candidate, Round.Maker.DROP, what, round.notes, author=by,
                **round.source,
                dropped=[] if old or new else paths,
            )  # fmt: skip
            viewed.note_decision(round, Decision.SENT_BACK)
            note, job = create.describe(made), evaluate.job_for(made)
            transitions.apply(feature, SystemAction.ADD_ROUND, note, by=by, round=made, job=job)
