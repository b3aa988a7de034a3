import re
from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.conf import settings
from django.utils.text import slugify

from reviews import forges
from reviews.errors import Problem
from reviews.forms.base import ON_PAGES_ONLY, Text
from reviews.git.origin import Origin
from reviews.models import Project
from reviews.models.projects import items
from reviews.sandbox.backends import Sandbox, choose
from reviews.sandbox.base import Mount
from reviews.secrecy import without_credentials

_NAME_CHARS = 50


class _Guarded(forms.CharField):
    """Holds a secret, and gives a page something else in its place."""

    def has_changed(self, initial: Any, data: Any) -> bool:
        return data != self.prepare_value(initial) and super().has_changed(initial, data)


class _Location(_Guarded):
    def prepare_value(self, value: Any) -> str:
        # A name with a password, which may have a stray slash, or else a token alone.
        text = re.sub(r"(?<=://)[^/@:]*:(?!\d*/).*@", "", value or "")
        return without_credentials(text) if text.lstrip().lower().startswith("http") else text


class _Secret(_Guarded):
    MASK = "••••••••"

    def __init__(self, label: str, help_text: str) -> None:
        widget = forms.TextInput({"autocomplete": "off", "spellcheck": "false"})
        super().__init__(
            label=label, help_text=help_text, required=False, max_length=2000, widget=widget
        )

    def prepare_value(self, value: Any) -> str:
        return self.MASK if value else ""


class _RepositoryForm(forms.ModelForm):  # type: ignore[type-arg]
    repository = _Location(
        label="Repository",
        max_length=1000,
        help_text="A path on this machine, or a git URL. Its credentials are never shown again.",
    )
    branch = forms.CharField(
        label="Target branch",
        required=False,
        max_length=255,
        help_text="Where merges land. Leave it empty for the repository's main branch.",
    )

    machine = forms.CharField(
        label="Machine",
        required=False,
        max_length=200,
        help_text="The only one to run its jobs. Default: this one for a path, any for a URL.",
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if not settings.MACHINE:
            del self.fields["machine"]

    def clean_repository(self) -> str:
        typed: str = self.cleaned_data["repository"]
        # Pages show a URL without its credentials, so that is how an unchanged one comes back.
        unchanged = typed == self.fields["repository"].prepare_value(self.instance.repository)
        try:
            return self.instance.repository if unchanged else Origin.parse(typed).location
        except Problem as problem:
            raise forms.ValidationError(str(problem)) from None

    def full_clean(self) -> None:
        super().full_clean()
        self._ask_for_secrets_again()

    def refuse(self, field: str, why: str) -> None:
        """For what only the workflow can find, once the form has been found valid."""
        self.add_error(field, why)
        self._ask_for_secrets_again()

    def _ask_for_secrets_again(self) -> None:
        """A refused form comes back without them, and they must not be lost unnoticed."""
        for name, field in self.fields.items():
            typed = self.data.get(name) or ""
            is_new = typed not in (field.prepare_value(typed), self.initial.get(name))
            if isinstance(field, _Guarded) and is_new and self.errors and name not in self.errors:
                said = "Secrets are not sent back to a page. Type it again."
                self.add_error(name, forms.ValidationError(said, ON_PAGES_ONLY))


class NewProjectForm(_RepositoryForm):
    name = forms.SlugField(
        required=False,
        max_length=_NAME_CHARS,
        error_messages={"invalid": "Use only letters, digits, hyphens and underscores."},
        help_text="For links and commands. Leave it empty for the repository's name.",
    )

    class Meta:
        model = Project
        fields = ["repository", "branch", "name", "machine"]

    def clean_name(self) -> str:
        stem = PurePosixPath(self.cleaned_data.get("repository", "")).name.removesuffix(".git")
        return self.cleaned_data["name"] or slugify(stem)[:_NAME_CHARS] or "project"

    def validate_unique(self) -> None:
        """The workflow does this, since it knows which names are really in use."""


def _command(label: str, help_text: str) -> Text:
    return Text(label=label, help_text=help_text, rows=1, code=True)


class SettingsForm(_RepositoryForm):
    setup_command = _command("Set-up", "Installs dependencies. It alone has the network.")
    test_command = _command(
        "Tests",
        "Exit code 0 is a pass. To follow each test, write JUnit XML or TRX to {report}.",
    )
    e2e_command = _command("End-to-end check", "Starts the app and uses it.")
    start_command = _command(
        "Start", "Runs the app on $PORT, for the judge's browser, the page checks and previews."
    )
    service_command = _command("Service", "Runs in the sandbox beside each command: a database.")
    service_ready_command = _command(
        "Service is ready when",
        "A command that succeeds once it is up. Default: two seconds after it listens.",
    )
    generator_command = _command(
        "Generator command",
        "claude-code, mini-swe-agent, or any command that takes the task on standard input.",
    )
    variables = _command(
        "Environment variables", "One a line: NAME=value, or NAME for the worker's own value."
    )
    copy_files = _command(
        "Files to copy in", "One a line: an untracked file such as .env, or PATH=/kept/elsewhere."
    )
    mounts = _command("Folders to mount", "One a line. Read-only, unless it ends in :rw.")
    domains = _command(
        "Allowed domains",
        "One a line: example.com or *.example.com. Whenever the network is on, set-up included, "
        "it reaches only these. It needs srt.",
    )
    known_failures = _command(
        "Known failures", "One test a line. These do not fail the tests. It needs {report}."
    )
    watched_branches = _command(
        "Watch branches", "Globs, such as agent/*. Whatever is pushed to one is submitted."
    )
    forge_token = _Secret("The host's token", "For pull requests. It must be able to merge them.")
    webhook_url = _Secret(
        "Webhook", "A URL that is told when something needs a person. Slack's will do."
    )
    webhook_secret = _Secret("Its secret", "With one, each delivery is signed.")
    judge_paths = _command("Judge changes to", "Globs of risky files, separated by commas.")

    class Meta:
        model = Project
        fields = [
            "repository", "machine", "branch", "merge_method", "watched_branches",
            "landing", "forge_token", "forge_address", "webhook_url", "webhook_secret",
            "setup_command", "test_command", "e2e_command", "start_command", "app_port",
            "known_failures",
            "service_command", "service_ready_command", "variables", "copy_files", "mounts",
            "network", "sandbox", "domains", "memory_mb", "no_sandbox",
            "mode", "generator_command", "planner_model", "generator_model", "judge_model",
            "judge_paths", "judge_lines", "judge_percent",
            "max_rounds", "max_turns", "max_minutes", "command_seconds", "max_parallel",
            "context_tokens", "budget", "daily_budget",
        ]  # fmt: skip
        labels = {
            "landing": "Changes land",
            "forge_address": "The host's web address",
            "network": "Leave the network on after set-up",
            "no_sandbox": "No sandbox",
            "memory_mb": "Megabytes of memory a command",
            "judge_lines": "Judge changes of at least this many lines",
            "judge_percent": "Judge this % of the rest",
            "max_rounds": "Rounds",
            "max_turns": "Turns a round",
            "max_minutes": "Minutes a round",
            "command_seconds": "Seconds a command",
            "app_port": "The app's port",
            "max_parallel": "Features at once",
            "context_tokens": "Tokens in a context",
            "budget": "Dollars a feature",
            "daily_budget": "Dollars a day",
        }
        help_texts = {
            "landing": "One of direct, github and gitea. A pull request waits for the host's CI.",
            "forge_address": "Only if the repository's URL does not give it.",
            "app_port": "Only for an app that ignores $PORT.",
            "mode": "With contracts, the generator first agrees on what done means. Or simple.",
            "merge_method": "How an approved round lands: merge or squash.",
            "network": "Candidate code can then reach all that set-up can.",
            "sandbox": "bubblewrap or srt. auto takes srt on macOS, or where domains are listed.",
            "no_sandbox": "Candidate code runs as you, and can read your files and keys.",
        }

    def clean(self) -> None:
        data = self.cleaned_data
        for name in (name for name, field in self.fields.items() if isinstance(field, _Secret)):
            if data.get(name) == _Secret.MASK:
                data[name] = self.initial[name]
            elif "•" in data.get(name, ""):
                self.add_error(name, "Delete the dots first: they only stand for the old value.")
        if data.get("webhook_url") and not re.fullmatch(r"https?://[^/\s]\S*", data["webhook_url"]):
            self.add_error("webhook_url", "Give the whole URL, from https://.")
        if not self.errors and data["landing"] != Project.LandingMethod.DIRECT:
            try:
                given = (data[name] for name in ("repository", "forge_token", "forge_address"))
                forges.connect(data["landing"], *given)
            except Problem as problem:
                self.add_error("landing", str(problem))
        super().clean()

    def clean_variables(self) -> str:
        return self._each("variables", r"[A-Za-z_]\w*(=.*)?", "is neither NAME nor NAME=value")

    def clean_mounts(self) -> str:
        for item in items(self.cleaned_data["mounts"]):
            if not Mount.parse(item).path.is_absolute():
                raise forms.ValidationError(f"“{item}” is not an absolute path.")
        return str(self.cleaned_data["mounts"])

    def clean_domains(self) -> str:
        text: str = self.cleaned_data["domains"]
        try:
            choose(Sandbox(self.cleaned_data.get("sandbox", Sandbox.AUTO)), items(text))
        except Problem as problem:
            raise forms.ValidationError(str(problem)) from None
        return text

    def clean_copy_files(self) -> str:
        fault = "is not a path inside the repository. Write PATH=/kept/elsewhere for such a file"
        return self._each("copy_files", r"(?![/~=]|\.\./).+", fault)

    def _each(self, field: str, pattern: str, fault: str) -> str:
        text: str = self.cleaned_data[field]
        for item in items(text):
            if not re.fullmatch(pattern, item):
                raise forms.ValidationError(f"“{item}” {fault}.")
        return text
