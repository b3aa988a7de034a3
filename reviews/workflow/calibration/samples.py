"""Keeping a change, with its right verdict, for good."""

from dataclasses import asdict

from django.contrib.auth.models import User
from django.db import transaction

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator.case import Case
from reviews.formats.plan import PLAN_FILE
from reviews.git.change import Change
from reviews.git.clone import Clone
from reviews.models import Blob, Flag, Project, Round, Sample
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
    """Saying it again changes what was said."""
    feature, judged = round.feature, round.evaluation
    text = (judged and judged.case.feature) or feature.text
    case = Case(
        round.base, round.head, (), Recipe(), text, round.notes, trajectory=round.trajectory
    )
    stated = {
        "expect": expect,
        "problem": _problem(round, problem) if expect == Verdict.FAIL else "",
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


def _problem(round: Round, stated: str) -> str:
    if stated.strip():
        return clean_text(stated)
    flags = Flag.objects.filter(round=round)
    raised = "\n".join(f"{flag.place}: {flag.text}".removeprefix(": ") for flag in flags)
    return (raised or (round.evaluation.fix_first if round.evaluation else ""))[: limits.TEXT_CHARS]


def change(sample: Sample, fields: list[str]) -> None:
    sample.save(update_fields=fields)


def remove(sample: Sample) -> None:
    sample.delete()


def keep(lease: Lease, arguments: SampleJob) -> None:
    """Copies a sample's commits, having first made the sample if it is of any two commits."""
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
    messages, text = clone.messages(start, tip), _feature(clone, project, target, given.ident)
    case = Case(start, tip, (), Recipe(), text, "\n\n".join(messages))
    same = project.samples.filter(round=None, frozen_case__base=start, frozen_case__head=tip)
    for sample in (each for each in same if from_json(Case, each.frozen_case).feature == text):
        with lease.write():  # Saying it again changes what was said.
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


def _feature(clone: Clone, project: Project, commit: str, ident: str) -> FeatureText | None:
    if not ident:
        return None
    planned = plan_file.read(clone, commit).plan
    if planned and ident in planned.features():
        return planned.features()[ident]
    if feature := project.features.filter(ident=ident).first():
        return feature.text
    raise Problem(f"Neither {project} nor the base's {PLAN_FILE} has a feature “{ident}”.")


def restore(lease: Lease, clone: Clone, sample: Sample) -> None:
    """See that the sample has its own copies of its commits, and that the clone has those."""
    if not sample.head:
        _copy(lease, clone, sample)
    elif not clone.has(sample.head):
        clone.unbundle(Blob.read(sample.base_bundle))
        clone.unbundle(Blob.read(sample.head_bundle))


def _copy(lease: Lease, clone: Clone, sample: Sample) -> None:
    """Cut loose from their history, they outlast any rewriting of the repository."""
    case, project = from_json(Case, sample.frozen_case), lease.job.project
    if sample.round:
        clones.restore(clone, sample.round)
    base = clone.commit(clone.tree(case.base), [], "Base", timeless=True)
    head = clone.commit(clone.tree(case.head), [base], case.notes or "Change", timeless=True)
    shared = project.samples.filter(base=base).values_list("base_bundle", flat=True).first()
    whole, own = b"" if shared else clone.bundle(None, base), clone.bundle(base, head)
    if len(whole) + len(own) > limits.ROUND_BYTES:
        raise Problem(f"A sample's files can come to at most {limits.ROUND_BYTES // limits.MB} MB.")
    copied = {"base": base, "head": head, "diff_chars": len(Change(clone, base, head).patch())}
    with lease.write():
        copied["base_bundle"] = shared or Blob.put(project.pk, whole)
        copied["head_bundle"] = Blob.put(project.pk, own)
        vars(sample).update(copied)
        if sample.pk:
            Sample.objects.filter(pk=sample.pk).update(**copied)
        else:
            sample.save()
