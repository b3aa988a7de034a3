"""Fills the database of `team.py` with a team's work, and prints each reviewer's sign-in link.

The features are copies of the project's few real ones, with their rounds, verdicts, diffs and
histories. Twenty were finished on each day of the past, and the open ones are from today.
"""

import random
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from reviews import models
from reviews.workflow.people import accounts, links, team

FINISHED_A_DAY = 20
STATES = ["merged"] * 90 + ["closed"] * 4 + ["in_review"] * 5 + ["changes_requested"]
VERBS = ["Add", "Fix", "Remove", "Export", "Cache", "Validate", "Rename", "Retry"]
NOUNS = ["invoices", "sessions", "uploads", "coupons", "reports", "webhooks", "avatars", "taxes"]
dice = random.Random(1)


def copies(row, changes):
    fields = {field.attname: getattr(row, field.attname) for field in row._meta.fields[1:]}
    return type(row).objects.bulk_create(type(row)(**fields | each) for each in changes)


def under(parents, name):
    return [{f"{name}_id": parent.pk} for parent in parents]


def described(ident, people):
    """Return the fields in which a copy differs. One in ten has no person as its author."""
    title = f"{dice.choice(VERBS)} {dice.choice(NOUNS)}"
    return {
        "ident": ident,
        "title": title,
        "description": f"{title}, as the customer asked, and keep what works today. " * 4,
        "state": dice.choice(STATES),
        "source": "branch",
        "author_id": dice.choice(people).pk if dice.random() < 0.9 else None,
    }


def copy_feature(old, count, people):
    features = copies(old, [described(f"{old}-{number}", people) for number in range(count)])
    decisions = {"merged": "merged", "changes_requested": "sent_back"}
    rounds = copies(
        old.current,
        (
            {"feature_id": each.pk, "branch": each.ident, "decision": decisions.get(each.state, "")}
            for each in features
        ),
    )
    evaluations = copies(old.current.evaluation, under(rounds, "round"))
    for feature, round, evaluation in zip(features, rounds, evaluations, strict=True):
        feature.current, round.evaluation, round.first_evaluation = round, evaluation, evaluation
    models.Feature.objects.bulk_update(features, ["current"], 200)
    models.Round.objects.bulk_update(rounds, ["evaluation", "first_evaluation"], 200)
    for result in old.current.evaluation.results.all():
        copies(result, under(evaluations, "evaluation"))
    copies(old.current.diffs.get(), under(rounds, "round"))
    for row in (*old.events.all(), *old.jobs.all()):
        copies(row, under(features, "feature"))
    return features


def review_of(feature, people):
    """Yield the rows that a team leaves on a feature: up to two reviewers, and what they did."""
    round, now = feature.current, timezone.now()
    if feature.author_id:
        yield models.Round.contributors.through(round=round, user_id=feature.author_id)
    others = [person for person in people if person.pk != feature.author_id]
    for person in dice.sample(others, min(dice.choice([0, 1, 1, 1, 2, 2]), len(others))):
        yield models.Reviewer(feature=feature, user=person, cause="asked")
        yield notification(feature, person, "review_request")
        if feature.state == "merged" or (feature.state == "in_review" and dice.random() < 0.3):
            yield models.Vote(round=round, author=person, evaluation=round.evaluation)
    if feature.state == "merged":
        yield models.Approval(
            round=round, evaluation=round.evaluation, author=dice.choice(people), landed_at=now,
            commit=round.base, branch="main",
        )  # fmt: skip
    for number in range(1, dice.choice([0, 0, 0, 1, 2, 3, 6]) + 1):
        is_open = not feature.is_over and dice.random() < 0.7
        first, *answering = dice.choices(people, k=dice.randint(1, 3))
        thread = models.Thread(
            round=round, number=number, author=first, kind=dice.choice(["flag", "comment"]),
            closed_by=None if is_open else first, closed_at=None if is_open else now,
        )  # fmt: skip
        yield thread
        yield models.Message(thread=thread, author=first, text="What if the list is empty?")
        for person in answering:
            yield models.Message(thread=thread, author=person, text="Then it returns `None`.")
            yield notification(feature, first, "reply", thread)


def notification(feature, person, kind, thread=None):
    is_unread = not feature.is_over and dice.random() < 0.2
    return models.Notification(
        feature=feature, user=person, kind=kind, thread=thread, text="Somebody needs you.",
        read_at=None if is_unread else timezone.now(),
    )  # fmt: skip


def backdate(features):
    finished = [feature for feature in features if feature.is_over]
    dice.shuffle(finished)
    for days, start in enumerate(range(0, len(finished), FINISHED_A_DAY)):
        of_day, then = finished[start : start + FINISHED_A_DAY], timezone.now() - timedelta(days)
        models.Feature.objects.filter(pk__in=[each.pk for each in of_day]).update(changed_at=then)
        for model in (models.Round, models.Job):
            model.objects.filter(feature__in=of_day).update(created_at=then)
    # In Insights, "All time" begins with the project's first job.
    models.Job.objects.filter(pk=models.Job.objects.first().pk).update(created_at=then)


@transaction.atomic
def fill(count, reviewers):
    project = models.Project.objects.get()
    people = [User.objects.create_user(f"reviewer-{number}") for number in range(reviewers)]
    for person in people:
        team.give_role(project, person, models.Role.REVIEWER, accounts.owner())
        print(links.sign_in_link(person))
    real, wanted = list(project.features.exclude(current=None)), count - project.features.count()
    features = [new for old in real for new in copy_feature(old, wanted // len(real), people)]
    backdate(features)
    # Threads come first, since messages and notifications need their keys.
    rows = {models.Thread: []}
    for feature in features:
        for row in review_of(feature, people):
            rows.setdefault(type(row), []).append(row)
    for model, new in rows.items():
        model.objects.bulk_create(new)
