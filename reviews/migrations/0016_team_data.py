"""Gives each flag its messages, each approval its vote, and each round its people and its size."""

import re
from typing import Any

from django.db import migrations


def _answer(number: int, notes: str) -> str:
    lead = r"[^\w\n]{0,9}"
    pattern = rf"^{lead}flag {number}\b\W*(\S.*?)(?=\n[ \t]*\n|\n{lead}flag \d|\Z)"
    said = re.findall(pattern, notes, re.IGNORECASE | re.MULTILINE | re.DOTALL)
    return said[-1].strip() if said else ""


def _messages(apps: Any) -> None:
    messages = apps.get_model("reviews", "Message").objects

    def add(at: Any, **fields: Any) -> None:
        messages.filter(pk=messages.create(**fields).pk).update(created_at=at)

    for thread in apps.get_model("reviews", "Thread").objects.select_related("round__feature"):
        add(thread.created_at, thread=thread, author_id=thread.author_id, text=thread.text)
        later = thread.round.feature.rounds.filter(number__gt=thread.round.number)
        said = {""}
        for round in later.exclude(maker__in=["person", "move"]).order_by("number"):
            if (text := _answer(thread.number, round.notes)) not in said:
                add(round.created_at, thread=thread, speaker="builder", round=round, text=text)
                said.add(text)


def _votes(apps: Any) -> None:
    votes = apps.get_model("reviews", "Vote").objects
    for approval in apps.get_model("reviews", "Approval").objects.filter(undone_at=None):
        vote, _ = votes.get_or_create(
            round_id=approval.round_id,
            author_id=approval.author_id,
            defaults={"evaluation_id": approval.evaluation_id},
        )
        votes.filter(pk=vote.pk).update(created_at=approval.created_at)


def _people(apps: Any) -> None:
    features, rounds = (apps.get_model("reviews", name).objects for name in ("Feature", "Round"))
    for made in (
        rounds.exclude(author=None).order_by("pk").only("feature", "number", "author", "maker")
    ):
        for round in rounds.filter(feature=made.feature_id, number__gte=made.number).only("pk"):
            round.contributors.add(made.author_id)
        if made.maker == "branch":
            features.filter(pk=made.feature_id).update(author=made.author_id)


def _sizes(apps: Any) -> None:
    diffs, rounds = (apps.get_model("reviews", name).objects for name in ("Diff", "Round"))
    for diff in diffs.filter(since=0).exclude(file_count=None).iterator():
        paths = sorted({file[name] for file in diff.shown for name in ("old_path", "path")})
        whole = {"paths": paths} if diff.file_count == len(diff.shown) else {}
        rounds.filter(pk=diff.round_id).update(
            file_count=diff.file_count,
            lines_added=sum(file["added"] for file in diff.shown),
            lines_removed=sum(file["removed"] for file in diff.shown),
            **whole,
        )


def _forwards(apps: Any, _: Any) -> None:
    for step in (_messages, _votes, _people, _sizes):
        step(apps)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0015_messages_votes_and_notifications")]

    operations = [migrations.RunPython(_forwards, migrations.RunPython.noop)]
