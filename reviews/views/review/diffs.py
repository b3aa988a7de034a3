"""The pieces of a diff that load on their own."""

from django.http import Http404, HttpResponse
from django.utils.cache import patch_cache_control
from django.views.decorators.http import require_safe

from reviews import limits
from reviews.diffs import layout
from reviews.diffs.files import image_type
from reviews.diffs.render import in_context
from reviews.diffs.rows import GAP, Row, opened
from reviews.models import Blob, Role
from reviews.views.common.access import Request, find_round
from reviews.views.common.middleware import needs
from reviews.views.common.respond import action, page, whole_number
from reviews.views.review.context import ReviewContext
from reviews.views.review.diff_options import DiffView
from reviews.workflow.rounds import render, viewed


def _diff_view(request: Request, name: str, pk: int, number: int) -> DiffView:
    round = find_round(request, name, pk, number)
    return DiffView(request, round, ReviewContext(round.feature, round))


@require_safe
def diff(request: Request, name: str, pk: int, number: int) -> HttpResponse:
    diff_view = _diff_view(request, name, pk, number)
    return page(request, "review/diff.html", {"diff_view": diff_view}, "diff")


@require_safe
def rows(request: Request, name: str, pk: int, number: int, key: str) -> HttpResponse:
    diff_view = _diff_view(request, name, pk, number)
    if not (file := diff_view.file(key)).rows:
        raise Http404
    return HttpResponse(diff_view.rows_of(file, whole_number(request.GET.get("from", ""))))


@require_safe
def context(request: Request, name: str, pk: int, number: int, key: str) -> HttpResponse:
    """Return some of the unchanged lines that a gap in the diff hides.

    `gap` gives its first old line, its first new line and its length. `show` gives the first new
    line that is wanted, and how many.
    """
    diff_view = _diff_view(request, name, pk, number)
    file = diff_view.file(key)
    numbers = [
        whole_number(n) for part in ("gap", "show") for n in request.GET.get(part, "").split("-")
    ]
    if len(numbers) != 5 or not all(numbers) or not (file.rows and file.new_content):
        raise Http404
    old, new, length, first, count = numbers
    wanted = list(opened(Row(GAP, old, new, length), first, min(count, limits.ROWS_AT_ONCE)))
    found = in_context(file.path, Blob.read(file.new_content), wanted)
    return HttpResponse(layout.as_html(found, diff_view.is_split))


@require_safe
def image(request: Request, name: str, pk: int, number: int, key: str, side: str) -> HttpResponse:
    file = _diff_view(request, name, pk, number).file(key)
    content = file.old_content if side == "old" else file.new_content
    if not (content and image_type(file.path)):
        raise Http404
    response = HttpResponse(Blob.read(content), image_type(file.path))
    # An SVG that is opened on its own is a document, and could otherwise run scripts as us.
    response["Content-Security-Policy"] = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
    patch_cache_control(response, private=True, max_age=3600)
    return response


@needs(Role.VIEWER)
@action
def mark_viewed(request: Request, name: str, pk: int, number: int, key: str) -> str:
    diff_view = _diff_view(request, name, pk, number)
    is_viewed = request.POST.get("viewed") == "true"
    viewed.mark_viewed(diff_view.diff, request.user, diff_view.file(key), is_viewed)
    return diff_view.url


@needs(Role.VIEWER)
@action
def render_again(request: Request, name: str, pk: int, number: int) -> str:
    diff_view = _diff_view(request, name, pk, number)
    render.again(diff_view.diff)
    return diff_view.url
