"""Stores samples: permanent copies of changes, each with the verdict that it should get."""

from dataclasses import asdict

from django.contrib.auth.models import User
from django.db import transaction

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator.case import Case
from reviews.git import bundles
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.models import Blob, Project, Round, Sample, Thread
from reviews.models.store import from_json
from reviews.values import FeatureText, Verdict
from reviews.workflow.features import plan_file, sync
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import SampleCommits, SampleJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.people.history import clean_text
from reviews.workspace.recipe import Recipe


@transaction.atomic
def of_round(round: Round, by: User, expect: str, problem: str = "") -> Sample:
    """Keep a round as a sample. If it already is one, update its right verdict and its problem."""
    feature, judged = round.feature, round.evaluation
    text = (judged and judged.case.feature) or feature.text
    case = Case(
        round.base, round.head, (), Recipe(), text, round.notes, trajectory=round.trajectory
    )
    stated = {
        "expect": expect,
        "problem": _problem_text(round, problem) if expect == Verdict.FAIL else "",
    }
    sample, is_new = Sample.objects.update_or_create(
        stated,
        stated
        | {
            "project": feature.project,
            "author": by,
            "name": f"{text.headline} ({feature}, round {round.number})",
            "claim": Verdict.FAIL if round.unfinished else Verdict.PASS,
            "frozen_case": asdict(case),
        },
        round=round,
    )
    if is_new:
        queue.enqueue(SampleJob(sample.pk), feature.project)
    return sample


def _problem_text(round: Round, stated: str) -> str:
    """Return the stated problem, or else the round's flags, or else its "Fix first"."""
    if stated.strip():
        return clean_text(stated)
    flags = Thread.objects.flags().filter(round=round)
    raised = "\n".join(f"{flag.place}: {flag.text}".removeprefix(": ") for flag in flags)
    return (raised or (round.evaluation.fix_first if round.evaluation else ""))[: limits.TEXT_CHARS]


def change(sample: Sample, fields: list[str]) -> None:
    sample.save(update_fields=fields)


def remove(sample: Sample) -> None:
    sample.delete()


def keep(lease: Lease, arguments: SampleJob) -> None:
    """Copy a sample's commits. If the job names two commits, make a sample of them first."""
    with clones.open_clone(lease.job.project) as clone:
        sample = Sample.objects.filter(pk=arguments.sample_id or 0).first()
        if arguments.commits:
            sample = _of_commits(lease, clone, arguments.commits)
        if sample:
            restore(lease, clone, sample)
    with lease.finish(f"Kept as a sample that should {sample.expect}." if sample else ""):
        pass


def _of_commits(lease: Lease, clone: Clone, given: SampleCommits) -> Sample:
    project, base, head = lease.job.project, given.base, given.head
    stated = {"expect": given.expect, "problem": given.problem, "held_out": given.held_out}
    sync.sync_project(lease, clone)
    target, tip = project.origin.bring(clone, base, head)
    start = clone.merge_base(target, tip)
    if start in (None, tip):
        raise Problem(f"{head} has no commit that {base} lacks, or shares no history with it.")
    assert start
    messages, text = clone.messages(start, tip), _feature_text(clone, project, target, given.ident)
    case = Case(start, tip, (), Recipe(), text, "\n\n".join(messages))
    same = project.samples.filter(round=None, frozen_case__base=start, frozen_case__head=tip)
    for sample in (each for each in same if from_json(Case, each.frozen_case).feature == text):
        with lease.write():  # The change is already a sample, so that one is updated.
            same.filter(pk=sample.pk).update(**stated)
        return same.get(pk=sample.pk)
    subject = text.headline if text else "".join(messages[:1]).partition("\n")[0][:100]
    return Sample(
        project=project,
        author_id=given.user_id,
        name=f"{subject} ({head})",
        frozen_case=asdict(case),
        **stated,
    )


def _feature_text(clone: Clone, project: Project, commit: str, ident: str) -> FeatureText | None:
    if not ident:
        return None
    reading = plan_file.read(clone, project, commit)
    planned = reading.plan
    if planned and ident in planned.features():
        return planned.features()[ident]
    if feature := project.features.filter(ident=ident).first():
        return feature.text
    raise Problem(f"Neither {project} nor the base's {reading.path} has a feature “{ident}”.")


def restore(lease: Lease, clone: Clone, sample: Sample) -> None:
    """Put the sample's commits into the clone, making its own copies of them if it has none yet."""
    if not sample.head:
        _copy_commits(lease, clone, sample)
    elif not clone.has(sample.head):
        bundles.unpack(clone, Blob.read(sample.base_bundle))
        bundles.unpack(clone, Blob.read(sample.head_bundle))


def _copy_commits(lease: Lease, clone: Clone, sample: Sample) -> None:
    """Store the sample's base and head as two new commits with no history.

    They are then unaffected by any rewriting of the repository.
    """
    case, project = from_json(Case, sample.frozen_case), lease.job.project
    if sample.round:
        clones.restore(clone, sample.round)
    base = clone.commit(clone.tree(case.base), [], "Base", timeless=True)
    head = clone.commit(clone.tree(case.head), [base], case.notes or "Change", timeless=True)
    shared = project.samples.filter(base=base).values_list("base_bundle", flat=True).first()
    base_bundle = b"" if shared else bundles.make(clone, None, base).data
    head_bundle = bundles.make(clone, base, head).data
    if len(base_bundle) + len(head_bundle) > limits.ROUND_BYTES:
        raise Problem(f"A sample's files can come to at most {limits.ROUND_BYTES // limits.MB} MB.")
    copied = {"base": base, "head": head, "diff_chars": len(Change(clone, base, head).patch())}
    with lease.write():
        copied["base_bundle"] = shared or Blob.put(project.pk, base_bundle)
        copied["head_bundle"] = Blob.put(project.pk, head_bundle)
        vars(sample).update(copied)
        if sample.pk:
            Sample.objects.filter(pk=sample.pk).update(**copied)
        else:
            sample.save()
