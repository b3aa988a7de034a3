"""People's accounts, and the ways in which they prove who they are."""

import secrets
from datetime import timedelta
from pathlib import Path

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.git import process
from reviews.git.clone import Person
from reviews.models import LoginAttempt, Project, Token
from reviews.workflow.people import team

OWNER = "owner"
# The history shows harnessweb's own steps under its name, so no person may take that.
RESERVED_NAMES = (OWNER, "harnessweb")
_TOKEN_PREFIX = "hw_"


class TooManyAttempts(Problem):
    pass


def owner() -> User:
    """Return the install's first account. Commands act in its name."""
    if user := User.objects.filter(username=OWNER).first():
        return user
    # Merges carry the approver's name, so start from the one that they gave git.
    name, email = (
        process.run(Path("/"), "config", key, as_user=True, check=False).text
        for key in ("user.name", "user.email")
    )
    defaults = {"first_name": name[:150], "email": email, "password": make_password(None)}
    return User.objects.get_or_create(username=OWNER, is_superuser=True, defaults=defaults)[0]


def in_git(user: User) -> Person:
    """Return how a commit names a person."""
    return Person(user.get_full_name() or user.username, user.email or f"{user.username}@localhost")


def named(username: str) -> User:
    if user := User.objects.filter(username=username.strip().lower()).first():
        return user
    raise Problem(f"Nobody has the user name “{username}”.")


@transaction.atomic
def change(user: User, *fields: str) -> None:
    if user.username == OWNER and not (user.is_active and user.is_superuser):
        raise Problem("Commands act in the name of this account, so it stays an owner.")
    user.save(update_fields=fields)
    team.release_from_reviews(user)
    if not user.is_active:  # Otherwise a stolen token or session would work again later.
        Token.objects.filter(author=user).delete()
        for session in Session.objects.all():
            if session.get_decoded().get(SESSION_KEY) == str(user.pk):
                session.delete()


@transaction.atomic
def count_attempt(username: str, address: str) -> None:
    """Count a try at a password, or refuse it if there have been too many.

    Call it before the password is checked, so that tries made at the same time are all counted.
    """
    window = timedelta(minutes=limits.LOGIN_WINDOW_MINUTES)
    LoginAttempt.objects.filter(created_at__lt=timezone.now() - window).delete()
    if (
        LoginAttempt.objects.filter(username=username).count() >= limits.LOGIN_ATTEMPTS_PER_NAME
        or LoginAttempt.objects.filter(address=address).count() >= limits.LOGIN_ATTEMPTS_PER_ADDRESS
    ):
        raise TooManyAttempts(
            "There have been too many wrong passwords. "
            f"Wait {limits.LOGIN_WINDOW_MINUTES} minutes, "
            "or ask whoever runs harnessweb for a sign-in link."
        )
    LoginAttempt.objects.create(username=username, address=address)


def forget_attempts(user: User) -> None:
    LoginAttempt.objects.filter(username=user.username).delete()


@transaction.atomic
def make_token(user: User, label: str, scope: str, project: Project | None = None) -> str:
    if Token.objects.filter(author=user).count() >= limits.TOKENS:
        raise Problem(f"You have {limits.TOKENS} tokens. Revoke one first.")
    secret = _TOKEN_PREFIX + secrets.token_urlsafe(32)
    digest = Token.digest_of(secret)
    Token.objects.create(author=user, label=label, scope=scope, project=project, digest=digest)
    return secret


def use_token(secret: str) -> Token | None:
    same = Token.objects.filter(digest=Token.digest_of(secret), author__is_active=True)
    token, now = same.select_related("author", "project").first(), timezone.now()
    # The time of use is saved once a minute at most, or every read would be a write.
    if token and not (token.used_at and now - token.used_at < timedelta(minutes=1)):
        Token.objects.filter(pk=token.pk).update(used_at=now)
    return token


def revoke(token: Token) -> None:
    token.delete()
