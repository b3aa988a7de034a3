"""The links of the panel that tells a first-time user what to try in the demo."""

from django.conf import settings
from django.db.models import QuerySet

from reviews.models import Project


def demo_links(projects: QuerySet[Project]) -> dict[str, str]:
    """Return the address of each demo feature by its id, or nothing if the demo is not among these.

    An id has underscores here in place of its hyphens, so that a template can name it.
    """
    demo = projects.filter(repository=str(settings.DATA_FOLDER / "demo" / "taskboard")).first()
    features = demo.features.all() if demo else ()
    return {each.ident.replace("-", "_"): each.get_absolute_url() for each in features}
