"""Keeping a form that was opened some time ago from undoing what somebody has saved since."""

from typing import Any

from django import forms
from django.utils.crypto import salted_hmac

_DIGEST_CHARS = 8


class EditForm(forms.Form):
    """A form for something stored, whose page says which values it was opened with.

    The template sends `loaded` back in a hidden input. A field that the person left alone then
    keeps the newest stored value. If they and somebody else have both changed one, the form is
    refused and shows the other value, and a second try replaces that.
    """

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._stored = {name: self.initial.get(name) for name in self.fields}
        self._conflicts: list[str] = []

    @property
    def loaded(self) -> str:
        """Two digests for each field: of its value as a page shows that, and as it is stored.

        The two differ for a secret, which a page shows as dots.
        """
        return " ".join(
            f"{name}:{self._digest(name, self._shown(name))}:{self._digest(name, stored)}"
            for name, stored in self._stored.items()
        )

    def _merge_with_stored(self) -> None:
        entries = (entry.split(":") for entry in self.data["loaded"].split())
        loaded = {entry[0]: entry[1:] for entry in entries if len(entry) == 3}
        data = dict(self.data.items())
        for name in loaded.keys() & self._stored.keys():
            was_shown, was_stored = loaded[name]
            typed = self._digest(name, self[name].data)
            stored = self._digest(name, self._stored[name])
            if stored == was_stored or self.fields[name].disabled:
                continue
            if typed == was_shown:
                data[name] = self._shown(name)
            elif typed != stored:
                self._conflicts.append(name)
        self.data = data

    def full_clean(self) -> None:
        if "loaded" in self.data:
            self._merge_with_stored()
        super().full_clean()

    def clean(self) -> None:
        super().clean()
        for name in self._conflicts:
            value = self._shown(name)
            change = "emptied this" if value in (None, "") else f"changed this to “{value}”"
            self.add_error(
                name,
                f"Somebody has {change} since you opened the page. Save again to replace that.",
            )

    def _shown(self, name: str) -> Any:
        return self.fields[name].prepare_value(self._stored[name])

    def _digest(self, name: str, value: object) -> str:
        """Hash a value as a browser would send it. The key keeps a secret from being guessed."""
        text = "" if value is None else str(value).replace("\r\n", "\n").strip()
        return salted_hmac(f"loaded {name}", text, algorithm="sha256").hexdigest()[:_DIGEST_CHARS]
