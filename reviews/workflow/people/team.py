"""Who has which role in a project, and inviting people to one."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from reviews import limits
from reviews.errors import NotAllowed, Problem
from reviews.models import Feature, Invitation, Member, Project, Reviewer, Role, Vote, states
from reviews.models.prepared import prepared
from reviews.models.projects import ProjectQuerySet
from reviews.workflow.people import history, links


def projects_of(user: User) -> ProjectQuerySet:
    return Project.objects.open_to(user.pk, user.is_superuser)


def project_names_of(user: User) -> dict[int, str]:
    """Return a person's project names by their keys. Those not yet cloned are left out."""
    return dict(_project_names(user.pk, user.is_superuser))


@prepared
def _project_names(user_id: int, is_owner: bool) -> QuerySet[Project, tuple[int, str]]:
    return Project.objects.open_to(user_id, is_owner).reached().values_list("pk", "name")


def people_of(project_id: int, at_least: Role = Role.VIEWER) -> QuerySet[User]:
    """Return the active people who have this role in a project, or a higher one."""
    roles = [role for role in Role if role.covers(at_least)]
    members = Member.objects.filter(project=project_id, role__in=roles)
    is_in = Q(is_superuser=True) | Q(pk__in=members.values("user"))
    return User.objects.filter(is_in, is_active=True).order_by("username")


@prepared
def usernames_in(project_id: int) -> QuerySet[User, str]:
    return people_of(project_id).values_list("username", flat=True)


def release_from_reviews(user: User) -> None:
    """End a person's turns and approvals, in the projects where they can no longer act."""
    if user.is_active and user.is_superuser:
        return
    roles = user.memberships.exclude(role=Role.VIEWER).filter(user__is_active=True)
    acts_in = roles.values_list("project", flat=True)
    Reviewer.objects.filter(user=user).exclude(feature__project__in=acts_in).delete()
    unfinished = Feature.objects.exclude(state__in=states.OVER).exclude(project__in=acts_in)
    Vote.objects.filter(author=user, round__feature__in=unfinished).delete()
    unfinished.filter(author=user).update(author=None)


def role_in(project_name: str, user: User) -> Role | None:
    if not user.is_active:
        return None
    if user.is_superuser:
        return Role.ADMIN
    return next(map(Role, _held_roles(project_name, user.pk)), None)


@prepared
def _held_roles(project_name: str, user_id: int) -> QuerySet[Member, str]:
    held = Member.objects.filter(project__name=project_name, user=user_id)
    return held.values_list("role", flat=True)


def require_admin(project: Project, user: User, action: str) -> None:
    if role_in(project.name, user) is not Role.ADMIN:
        raise NotAllowed(f"Only an admin of {project} can {action}.")


@transaction.atomic
def give_role(project: Project, user: User, role: Role, by: User, seen: str | None = None) -> None:
    """Give a person a role. `seen` is the one that a page showed, which is empty for no role."""
    held = role_in(project.name, user)
    if held is role:
        return
    if user.is_superuser:
        raise Problem(f"{user} owns this install, and so is an admin of every project.")
    if seen == "" and held:
        raise Problem(f"{user} has the role of {held} already. Change it in the list of members.")
    if seen and user.is_active and seen != held:
        change = f"been given the role of {held}" if held else "been removed from the project"
        raise Problem(f"{user} has {change} since you opened this page. Reload it, then decide.")
    project.members.update_or_create(user=user, defaults={"role": role})
    release_from_reviews(user)
    history.record(project, by, f"gave {user} the role of {role}")


@transaction.atomic
def remove(member: Member, by: User) -> None:
    """Take away a person's role. What they have said and done stays, under their name."""
    member.delete()
    release_from_reviews(member.user)
    history.record(member.project, by, f"removed {member.user} from the project")


@transaction.atomic
def invite(project: Project, role: Role, by: User, label: str = "") -> str:
    """Make an invitation, and return its link, which works once."""
    secret = secrets.token_urlsafe(24)
    project.invitations.create(
        digest=Invitation.digest_of(secret),
        label=label,
        role=role,
        author=by,
        expires_at=timezone.now() + timedelta(days=limits.INVITATION_DAYS),
    )
    history.record(project, by, f"invited {label or 'somebody'} as {role}")
    return links.address() + reverse("join", args=[secret])


def open_invitations() -> QuerySet[Invitation]:
    """Return the invitations that still work. One lapses when its author is no longer an admin."""
    is_admin = Member.objects.filter(
        project=OuterRef("project"), user=OuterRef("author"), role=Role.ADMIN
    )
    unexpired = Invitation.objects.filter(expires_at__gt=timezone.now(), author__is_active=True)
    return unexpired.filter(Q(author__is_superuser=True) | Exists(is_admin))


def invitation(secret: str) -> Invitation:
    found = open_invitations().filter(digest=Invitation.digest_of(secret)).first()
    if found is None:
        raise Problem("This invitation has been used, withdrawn or left too long. Ask for another.")
    return found


def withdraw(invitation: Invitation) -> None:
    invitation.delete()


@transaction.atomic
def accept(secret: str, user: User) -> Project:
    """Give a user the invited role, unless they have a higher one. A new user is saved first."""
    invited = invitation(secret)
    project, role = invited.project, Role(invited.role)
    if user.pk is None:
        if User.objects.filter(username=user.username).exists():
            raise Problem(f"The user name {user} is taken.")
        user.save()
    held = role_in(project.name, user)
    if not (held and held.covers(role)):
        project.members.update_or_create(user=user, defaults={"role": role})
        history.record(project, user, f"joined as {role}, invited by {invited.author}")
        invited.delete()
    return project
