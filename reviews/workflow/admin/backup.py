"""An install in one zip file: its rows, and a copy of each project's repository."""

import json
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from reviews.errors import Problem
from reviews.git import process
from reviews.git.clone import Clone
from reviews.git.lfs import LfsStore
from reviews.models import Feature, Job, Project, State, Worker, states, tables
from reviews.workflow import decide
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.queue import LANDING_STEPS
from reviews.workflow.people import accounts
from reviews.workflow.state import transitions
from reviews.workspace.files import remove_tree

_FORMAT, _MANIFEST = 1, "manifest.json"


@dataclass(frozen=True)
class _Copy:
    """What the manifest says of one repository in the backup."""

    key: str
    name: str
    branch: str
    # Empty for a URL. Relative if it is inside the data folder, and so moves with that.
    path: str


def back_up(file: Path) -> list[str]:
    """Write a backup while work goes on. Return a remark on each repository that is not current."""
    # A timer that lacks the install's variables would replace a good backup with an empty one.
    if not Project.objects.exists():
        raise Problem("This install has no project. Check HARNESSWEB_HOME and DATABASE_URL.")
    remarks: list[str] = []
    try:
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            partial = Path(scratch, "backup")
            partial.touch(mode=0o600)
            with ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                projects = _add_rows(archive)
                # The repositories come after the rows, so they have every commit that rows name.
                copies = [
                    _add_repository(archive, each, Path(scratch), remarks) for each in projects
                ]
                manifest = {
                    "format": _FORMAT,
                    "migrations": MigrationExecutor(connection).loader.graph.leaf_nodes(),
                    "repositories": [asdict(copy) for copy in copies if copy],
                }
                archive.writestr(_MANIFEST, json.dumps(manifest, indent=2))
            partial.replace(file)
    except OSError as error:
        raise Problem(f"{file} cannot be written: {error.strerror}.") from None
    return remarks


def _add_rows(archive: ZipFile) -> list[Project]:
    with tables.snapshot():
        for model in tables.backed_up(apps):
            with archive.open(f"rows/{model._meta.db_table}.jsonl", "w", force_zip64=True) as rows:
                rows.writelines(tables.dump(model))
        return list(Project.objects.reached())


def _add_repository(
    archive: ZipFile, project: Project, scratch: Path, remarks: list[str]
) -> _Copy | None:
    path = project.origin.path
    if path and not project.is_workable_here:
        remarks.append(f"The repository of {project} is on {project.machine}, and is left out.")
        return None
    # The backup takes a fresh copy, because jobs are writing to the clone's own files.
    with clones.open_clone(project) as clone, Clone.create(scratch / "copy.git") as copy:
        try:
            project.origin.fetch(clone, project.branch)
        except Problem as problem:
            remarks.append(f"The repository of {project} is kept as it was last seen. {problem}")
        if clone.partial_source:
            remarks.append(f"The repository of {project} is a partial clone, and is left out.")
            return None
        _fetch_all(copy.path, clone.path, "+refs/*:refs/*")
    for each in sorted(copy.path.rglob("*")):
        name = f"repositories/{project.key.hex}/{each.relative_to(copy.path)}"
        archive.write(each, name, ZIP_STORED)
    remove_tree(copy.path)
    if path and path.is_relative_to(settings.DATA_FOLDER):
        path = path.relative_to(settings.DATA_FOLDER)
    return _Copy(project.key.hex, project.name, project.branch, str(path or ""))


def restore(file: Path) -> list[str]:
    """Fill an empty install from a backup. Return a remark on each repository that is made anew."""
    if Project.objects.exists() or User.objects.count() > 1:
        raise Problem("This install is in use. Restore into a new HARNESSWEB_HOME and database.")
    if Worker.alive():
        raise Problem("Stop “serve” and the workers first.")
    with _reading(file) as archive:
        manifest, executor = json.loads(archive.read(_MANIFEST)), MigrationExecutor(connection)
        then = [(app, name) for app, name in manifest["migrations"]]
        if manifest["format"] > _FORMAT or not set(then) <= executor.loader.graph.nodes.keys():
            raise Problem(f"A newer harnessweb made {file}. Upgrade this one first.")
        copies = [_Copy(**fields) for fields in manifest["repositories"]]
        _unpack_clones(archive, copies)
        made = {copy: place for copy in copies if (place := _make_if_missing(copy))}
        executor.migrate(then)
        old_apps = executor.loader.project_state(then).apps
        with transaction.atomic():
            for model in tables.backed_up(old_apps):
                with archive.open(f"rows/{model._meta.db_table}.jsonl") as rows:
                    tables.replace(model, rows)
            for copy in (copy for copy in copies if copy.path):
                here = {"repository": str(made.get(copy, copy.path)), "machine": settings.MACHINE}
                old_apps.get_model("reviews.Project").objects.filter(key=copy.key).update(**here)
    MigrationExecutor(connection).migrate(executor.loader.graph.leaf_nodes())
    _call_off_landings()
    return [f"The repository of {copy.name} is now at {place}." for copy, place in made.items()]


@transaction.atomic
def _call_off_landings() -> None:
    """Stop every merge and revert that was pending when the backup was made.

    The repository may have gone on since, through this very merge and its revert.
    """
    reason = "It was landing when the backup was made. Look at the target before you try again."
    with transitions.batch():
        for feature in Feature.objects.filter(state__in=[*states.LANDING, State.REVERTING]):
            transitions.give_up(feature, reason)
        waiting = Feature.objects.filter(state__in=states.AT_WORK)
        decide.withdraw_each(waiting, accounts.owner(), " by restoring a backup")
    landings = Job.objects.filter(finished_at=None, step__in=LANDING_STEPS)
    landings.update(status=Job.Status.FAILED, message=reason, finished_at=timezone.now())


@contextmanager
def _reading(file: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(file) as archive:
            if _MANIFEST not in archive.namelist() or archive.testzip():
                raise BadZipFile
            yield archive
    except (BadZipFile, zlib.error):
        raise Problem(f"{file} is damaged, or is no backup of harnessweb.") from None
    except OSError as error:
        raise Problem(f"{file} cannot be restored: {error.strerror}.") from None


def _unpack_clones(archive: ZipFile, copies: list[_Copy]) -> None:
    with tempfile.TemporaryDirectory(dir=settings.DATA_FOLDER) as scratch:
        archive.extractall(
            scratch, (n for n in archive.namelist() if n.startswith("repositories/"))
        )
        for copy in copies:
            remove_tree(_clone_of(copy))
            _clone_of(copy).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(Path(scratch, "repositories", copy.key), _clone_of(copy))
            with Clone(_clone_of(copy)) as clone:
                LfsStore(clone).take_from_commits()


def _clone_of(copy: _Copy) -> Path:
    return clones.caches_folder() / copy.key / "clone.git"


def _make_if_missing(copy: _Copy) -> Path | None:
    """Recreate a repository that is gone, and return where. One that exists is not touched."""
    is_ours = not copy.path.startswith("/")
    if not copy.path or (not is_ours and Path(copy.path).exists()):
        return None
    place = Path(settings.DATA_FOLDER, copy.path if is_ours else f"repositories/{copy.name}")
    if not place.exists():
        place.mkdir(parents=True)
        process.run(place, "init", "--quiet", "--template=", f"--initial-branch={copy.branch}")
        _fetch_all(place, _clone_of(copy), *(f"+refs/{x}/*:refs/{x}/*" for x in ("heads", "tags")))
        process.run(place, "reset", "--quiet", "--hard")
    return place


def _fetch_all(into: Path, source: Path, *refs: str) -> None:
    flags = ["--quiet", "--update-shallow", "--update-head-ok", "--no-write-fetch-head"]
    process.run(into, "fetch", *flags, "--", str(source), *refs)
