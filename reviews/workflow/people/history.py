"""Who did what, and when."""

from textwrap import shorten

from django.contrib.auth.models import User

from reviews import limits
from reviews.errors import Problem
from reviews.models import Event, Feature, Project
from reviews.text import storable

_QUOTED_CHARS = 300


def acting_via_token(user: User, token: str) -> User:
    """Mark a user as acting through an API token, so that the history names the token too."""
    vars(user)["token_label"] = token
    return user


def name_of(user: User | None) -> str:
    """Return what a sentence calls a person, or harnessweb itself where there is no person."""
    return (user.get_full_name() or user.username) if user else "harnessweb"


def token_of(user: User | None) -> str:
    return str(getattr(user, "token_label", ""))


def record(about: Feature | Project, by: User | None, text: str, words: str = "") -> None:
    """Add an entry. `text` follows the name of who did it, and `words` are what they said."""
    event(about, by, text, words).save()


def event(about: Feature | Project, by: User | None, text: str, words: str = "") -> Event:
    if token := token_of(by):
        text += f", with the token “{token}”"
    if words.strip():
        text += f": “{shorten(words, _QUOTED_CHARS, placeholder='…')}”"
    if isinstance(about, Project):
        return Event(project=about, author=by, text=storable(text))
    return Event(project_id=about.project_id, feature=about, author=by, text=storable(text))


def clean_text(text: str) -> str:
    """Return what a person typed, ready to store. Empty or overlong text is refused."""
    if not text.strip():
        raise Problem("This needs a few words.")
    if len(text) > limits.TEXT_CHARS:
        raise Problem(f"That is longer than {limits.TEXT_CHARS:,} characters.")
    return storable(text).strip().replace("\r\n", "\n")
