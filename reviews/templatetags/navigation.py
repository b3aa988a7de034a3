"""What the bar at the top of every page lists: a project's tabs, and the projects to switch to."""

from dataclasses import dataclass

from django import template
from django.contrib.auth.models import User
from django.urls import reverse

from reviews.models import Project, Role
from reviews.workflow.people import team

register = template.Library()


@dataclass(frozen=True)
class Tab:
    label: str
    # The name of the route that it leads to.
    view: str
    # The pages that belong to it, by the part of their address that follows the project's name.
    folders: tuple[str, ...]
    role: Role = Role.VIEWER


_TABS = (
    Tab("Features", "project", ("", "features", "submit", "previews")),
    Tab("Plan", "plan", ("plan", "runs", "replay")),
    Tab("Rubric", "rubric", ("rubric",)),
    Tab("Calibration", "calibrations", ("calibration", "samples")),
    Tab("Insights", "insights", ("insights",)),
    Tab("History", "history", ("history",)),
    Tab("People", "people", ("people",), Role.ADMIN),
    Tab("Settings", "settings", ("settings",), Role.ADMIN),
)


@register.simple_tag
def project_tabs(project: Project, role: Role, path: str) -> list[tuple[Tab, bool]]:
    """Return the tabs that a role may open, each with whether the page at `path` belongs to it."""
    folder = path.removeprefix(project.get_absolute_url()).partition("/")[0]
    return [(tab, folder in tab.folders) for tab in _TABS if role.covers(tab.role)]


@register.simple_tag
def project_links(user: User) -> list[tuple[str, str]]:
    """Return the name and the address of each of a person's projects, in order of name."""
    names = team.project_names_of(user).values()
    return [(name, reverse("project", args=[name])) for name in sorted(names, key=str.lower)]
