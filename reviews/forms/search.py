"""The search box and the filters above a list of features."""

from django import forms
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet
from django.http import QueryDict

from reviews import limits
from reviews.models import Feature, PublicState
from reviews.values import TO_CONFIRM, Verdict

VERDICTS = {
    Verdict.PASS.value: "Pass",
    Verdict.FAIL.value: "Fail",
    TO_CONFIRM: "To confirm",
    Verdict.INCOMPLETE.value: "Incomplete",
}


class SearchForm(forms.Form):
    """A project or an author that does not exist is no error. It only matches nothing."""

    q = forms.CharField(label="Search", required=False, max_length=limits.ID_CHARS)
    project = forms.CharField(required=False, max_length=limits.ID_CHARS)
    author = forms.CharField(required=False, max_length=limits.ID_CHARS)
    verdict = forms.ChoiceField(required=False, choices=list(VERDICTS.items()))
    state = forms.ChoiceField(required=False, choices=PublicState.choices)
    mine = forms.BooleanField(label="Your turn", required=False)
    threads = forms.BooleanField(label="Open threads", required=False)
    conflict = forms.BooleanField(label="Conflicts", required=False)

    def __init__(self, query: QueryDict, features: QuerySet[Feature], projects: list[str]) -> None:
        super().__init__(query)
        self._features, self._projects = features, projects

    def menus(self) -> list[tuple[forms.BoundField, dict[str, str]]]:
        """Return each filter that has options, with the label of each option by its value."""
        authors = User.objects.filter(Exists(self._features.filter(author=OuterRef("pk"))))
        usernames = authors.order_by("username").values_list("username", flat=True)
        menus = [
            self._menu_of_names("author", list(usernames)),
            (self["verdict"], VERDICTS),
            (self["state"], dict(PublicState.choices)),
        ]
        if len(self._projects) > 1 or self["project"].value():
            menus.insert(0, self._menu_of_names("project", self._projects))
        return menus

    def _menu_of_names(
        self, field: str, names: list[str]
    ) -> tuple[forms.BoundField, dict[str, str]]:
        """The name in the address is always an option, so that no filter applies unseen."""
        return self[field], {name: name for name in [*names, self[field].value()] if name}

    def boxes(self) -> list[forms.BoundField]:
        return [self["mine"], self["threads"], self["conflict"]]
