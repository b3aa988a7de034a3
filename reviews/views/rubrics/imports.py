"""Importing a rubric file: first a preview, which stores nothing, and then a draft."""

from base64 import b64decode, b64encode
from http import HTTPStatus

from django.http import HttpResponse

from reviews import limits
from reviews.errors import NotAllowed, Problem
from reviews.evaluator.importing import Import
from reviews.formats.rubric.reader import read_rubric
from reviews.models import Blob, Project, Role, Worker
from reviews.views.common.access import Request, find_project
from reviews.views.common.respond import page, redirect_to
from reviews.workflow.rounds import rubrics


def import_file(request: Request, name: str) -> HttpResponse:
    """Preview an uploaded file, or else the repository's own rubric. `way=draft` stores it."""
    project = find_project(request, name)
    if request.role is Role.VIEWER:
        return redirect_to(request, project.rubric.get_absolute_url())
    context: dict[str, object] = {"project": project}
    status = HTTPStatus.OK
    try:
        if (data := _file(request, project)) is not None:
            replaces = bool(request.POST.get("replace"))
            planned = Import.of(read_rubric(data), project.rubric.text, replaces)
            context |= {
                "planned": planned,
                "source": b64encode(data).decode(),
                "has_judge": Worker.can_ask(planned.after.judge_model or project.judge_model),
            }
            if request.POST.get("way") == "draft":
                return redirect_to(request, _store_draft(request, project, planned))
    except Problem as problem:
        context["problem"] = str(problem)
        status = HTTPStatus.FORBIDDEN if isinstance(problem, NotAllowed) else HTTPStatus.CONFLICT
    return page(request, "rubric/import.html", context, status=status)


def _file(request: Request, project: Project) -> bytes | None:
    if upload := request.FILES.get("file"):
        return bytes(upload.read(limits.RUBRIC_BYTES + 1))
    if source := request.POST.get("source"):  # The preview's form carries the file along.
        try:
            return b64decode(source)
        except ValueError:
            raise Problem("Choose the file again.") from None
    return Blob.read(project.offered_rubric) if project.offered_rubric else None


def _store_draft(request: Request, project: Project, planned: Import) -> str:
    text = rubrics.with_commands_held(project, planned.after)
    draft = rubrics.draft(project, text, request.user, project.rubric.version or 0)
    if draft.version:
        raise Problem(f"That file changes nothing in version {draft.version}, which is in use.")
    return draft.get_absolute_url()
