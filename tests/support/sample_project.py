"""The sample project, which is added once for real. Each test then gets a copy of the result."""

import shutil
from copy import copy
from uuid import uuid4

from django.apps import apps
from django.core.management import call_command
from django.db import models, transaction
from django.utils import timezone

from reviews.models import Project
from reviews.workflow.jobs import clones
from tests.support.harness import Harness
from tests.support.repo import Repo


class SampleProject:
    """The repository, the clone and the rows that adding the project has left."""

    def __init__(self, folder):
        """Add the project to an empty database, and empty that again."""
        self._harness = Harness(Repo(folder / "repo"))
        self._cache = shutil.move(clones.cache_folder(self._harness.project), folder / "cache")
        self._rows = [row for model in apps.get_models() for row in model.objects.all()]
        self._added_at = timezone.now()
        # The sequences go on counting, so that no later row takes the key of a copied one.
        call_command("flush", interactive=False, reset_sequences=False)

    def copy_to(self, repo):
        """Return a harness that is as if the project had just been added from this empty `repo`."""
        shutil.copytree(self._harness.repo.path, repo.path, dirs_exist_ok=True)
        age = timezone.now() - self._added_at
        with transaction.atomic():
            for row in (_moved_in_time(row, age) for row in self._rows):
                if isinstance(row, Project):
                    row.repository, row.key = str(repo.path), uuid4()
                    shutil.copytree(self._cache, clones.cache_folder(row))
                row.save_base(raw=True, force_insert=True)
        harness = copy(self._harness)
        harness.repo, harness.user = repo, copy(harness.user)
        return harness


def _moved_in_time(row, period):
    moved = copy(row)
    for field in row._meta.concrete_fields:
        if isinstance(field, models.DateTimeField) and (moment := getattr(row, field.name)):
            setattr(moved, field.name, moment + period)
    return moved
