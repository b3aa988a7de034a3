"""Taking a round elsewhere: into a checkout, or to another agent."""

import shlex
from datetime import timedelta

from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import HttpResponse, HttpResponseForbidden
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from reviews.models import Round
from reviews.views.common.access import Request, find_round
from reviews.workflow.rounds import feedback

_SALT = "bundle"
_GOOD_FOR = timedelta(days=1)


def checkout_command(request: Request, round: Round) -> str:
    """Return a command that checks the round out into a new work tree, beside the reader's own."""
    token = signing.dumps([round.pk, round.bundle_key], salt=_SALT)
    url = request.build_absolute_uri(reverse("bundle", args=[token]))
    folder = f"../{slugify(f'{round.feature.project}-{round.feature}')}-{round.number}"
    return (
        f"curl -fsS {shlex.quote(url)} | git bundle unbundle /dev/stdin"
        f" && git worktree add --detach {folder} {round.head[:12]}"
    )


@login_not_required
@require_safe
def bundle(request: Request, token: str) -> HttpResponse:
    """Serve a round's commits. The signed token takes the place of a sign-in, which curl lacks."""
    try:
        pk, key = signing.loads(token, salt=_SALT, max_age=_GOOD_FOR)
    except (signing.BadSignature, ValueError):
        return HttpResponseForbidden("This link is more than a day old. Copy the command again.")
    round = get_object_or_404(Round, pk=pk, bundle_key=key)
    return HttpResponse(round.whole_bundle(), "application/x-git-bundle")


@require_safe
def feedback_text(request: Request, name: str, pk: int, number: int) -> HttpResponse:
    text = feedback.to_paste(find_round(request, name, pk, number))
    return HttpResponse(text, "text/plain; charset=utf-8")
