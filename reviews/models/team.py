"""Who may do what, how they get in, and what they did."""

import hashlib

from django.conf import settings
from django.db import models

from reviews.models.decisions import Authored
from reviews.models.features import Feature
from reviews.models.projects import Project


class Role(models.TextChoices):
    """Each may do all that those before it may."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    ADMIN = "admin"

    def covers(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class Member(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint("project", "user", name="one_role_a_project")]


class HashedSecret(Authored):
    """A secret that is shown once. Only its hash is kept."""

    digest = models.CharField(max_length=64, unique=True)
    # Who or what it is for.
    label = models.CharField(max_length=100, blank=True)

    class Meta(Authored.Meta):
        abstract = True

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Invitation(HashedSecret):
    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role)
    expires_at = models.DateTimeField()


class Token(HashedSecret):
    """With it a program acts in its author's name."""

    class Scope(models.TextChoices):
        READ = "read", "Only read"
        # For an agent, which must not approve its own work.
        SUBMIT = "submit", "Read, submit branches, and comment"
        ACT = "act", "All that you can, merging too"

    scope = models.CharField(max_length=10, choices=Scope)
    # None for all in which its author has a role.
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    used_at = models.DateTimeField(null=True)


class LoginAttempt(models.Model):
    """A try at a password that has not proved right."""

    username = models.CharField(max_length=150, db_index=True)
    address = models.CharField(max_length=50, db_index=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Event(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="events")
    feature = models.ForeignKey(Feature, models.CASCADE, null=True, related_name="events")
    # None for the harness.
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    # Words that follow the author's name.
    text = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
