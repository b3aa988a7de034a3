"""The owner of this install, who signs in by link and in whose name commands act."""

from pathlib import Path

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User

from reviews.git import process


def owner() -> User:
    if user := User.objects.filter(is_superuser=True).order_by("pk").first():
        return user
    # Merges carry the approver's name, so start from the one that they gave git.
    name, email = (
        process.run(Path("/"), "config", key, as_user=True, check=False).text
        for key in ("user.name", "user.email")
    )
    defaults = {"first_name": name[:150], "email": email, "password": make_password(None)}
    return User.objects.get_or_create(username="owner", is_superuser=True, defaults=defaults)[0]
