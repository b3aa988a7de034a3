"""The pieces of a diff that load on their own.

Rows are compressed. That is safe, since no token and no text from the request stands among them.
"""

from collections.abc import Iterable

from django.http import Http404, HttpResponse, HttpResponseBadRequest
from django.utils.cache import patch_cache_control
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from reviews import limits
from reviews.diffs import documents, layout
from reviews.diffs.files import image_type
from reviews.diffs.render import in_context
from reviews.diffs.rows import ADD, GAP, Row, opened, unpack
from reviews.models import Blob, Role
from reviews.views.common.access import Request, find_round
from reviews.views.common.middleware import needs
from reviews.views.common.respond import action, page, whole_number
from reviews.views.review.context import ReviewContext
from reviews.views.review.diff_options import DiffView
from reviews.views.review.file_parts import RowSpan, in_batches
from reviews.workflow.rounds import render, viewed


def _diff_view(request: Request, name: str, pk: int, number: int) -> DiffView:
    round = find_round(request, name, pk, number)
    return DiffView(request, round, ReviewContext(round.feature, round))


@require_safe
def diff(request: Request, name: str, pk: int, number: int) -> HttpResponse:
    diff_view = _diff_view(request, name, pk, number)
    return page(request, "review/diff.html", {"diff_view": diff_view}, "diff")


@require_safe
@gzip_page
def rows(request: Request, name: str, pk: int, number: int, key: str) -> HttpResponse:
    diff_view = _diff_view(request, name, pk, number)
    if not (file := diff_view.file(key)).rows:
        raise Http404
    start, stop = (whole_number(request.GET.get(end, "")) for end in ("from", "to"))
    return _pieces([diff_view.piece_of_file(RowSpan(file, start, stop))])


@require_safe
@gzip_page
def batch(request: Request, name: str, pk: int, number: int) -> HttpResponse:
    """Return the rows of several files. `spans` gives each as KEY-START-STOP, with commas."""
    diff_view = _diff_view(request, name, pk, number)
    files = {file.key: file for file in diff_view.diff.files if file.rows}
    spans = []
    for span in filter(None, request.GET.get("spans", "").split(",")):
        key, *ends = span.split("-")
        if key not in files or len(ends) != 2:
            raise Http404
        spans.append(RowSpan(files[key], *map(whole_number, ends)))
    if len(list(in_batches(spans))) > 1:
        return HttpResponseBadRequest("That is too many rows for one request.")
    return _pieces(diff_view.rows_of(spans))


@require_safe
@gzip_page
def context(request: Request, name: str, pk: int, number: int, key: str) -> HttpResponse:
    """Return some of the unchanged lines that gaps in the diff hide.

    Each `gap` gives its first old line, its first new line and its length. Its `show` gives the
    first new line that is wanted, and how many. What is past the limit on rows stays a gap.
    """
    diff_view = _diff_view(request, name, pk, number)
    file = diff_view.file(key)
    gaps, shows = request.GET.getlist("gap"), request.GET.getlist("show")
    if not (gaps and len(gaps) == len(shows) and file.rows and file.new_content):
        raise Http404
    wanted, room = [], limits.ROWS_AT_ONCE
    for gap, show in zip(gaps, shows, strict=True):
        numbers = list(map(whole_number, f"{gap}-{show}".split("-")))
        if len(numbers) != 5 or not all(numbers):
            raise Http404
        old, new, length, first, count = numbers
        wanted.append(list(opened(Row(GAP, old, new, length), first, min(count, room))))
        room -= min(count, room)
    found = in_context(file.path, Blob.read(file.new_content), wanted)
    return _pieces(layout.as_html(each, diff_view.is_split) for each in found)


def _pieces(pieces: Iterable[str]) -> HttpResponse:
    """Answer with one element for each thing that was asked for, in the same order."""
    return HttpResponse("".join(f"<div>{piece}</div>" for piece in pieces))


@require_safe
def rendered(request: Request, name: str, pk: int, number: int, key: str) -> HttpResponse:
    """Return a Markdown file as it reads after the change."""
    file = _diff_view(request, name, pk, number).file(key)
    if not file.can_be_rendered:
        raise Http404
    added = {row.new for row in unpack(Blob.read(file.rows)) if row.kind == ADD}
    text = Blob.read(file.new_content).decode(errors="replace")
    return HttpResponse(documents.as_html(text, added))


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
