import re
from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.http import QueryDict
from django.utils.text import slugify

from reviews import forges
from reviews.errors import Problem
from reviews.formats.paths import folder_from
from reviews.formats.plan_location import clean_plan_path
from reviews.forms.base import ON_PAGES_ONLY, Text
from reviews.forms.editing import EditForm
from reviews.git.origin import Origin
from reviews.models import Project, WebhookEvent
from reviews.sandbox.backends import Sandbox, choose
from reviews.sandbox.base import Mount
from reviews.secrecy import without_credentials
from reviews.text import items, listed
from reviews.workflow.state.approval_rules import aliases_in

_NAME_CHARS = 50
# The browser leaves a field with this attribute out of its drafts.
_NOT_IN_DRAFTS = {"data-secret": True}


class _Guarded(forms.CharField):
    """A field that holds a secret. A page is given something else in its place."""

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return super().widget_attrs(widget) | _NOT_IN_DRAFTS

    def has_changed(self, initial: Any, data: Any) -> bool:
        return data != self.prepare_value(initial) and super().has_changed(initial, data)


class _Location(_Guarded):
    def prepare_value(self, value: Any) -> str:
        # First remove a name and password, which may hold a slash, and then a token on its own.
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
    folder = forms.CharField(
        label="Folder",
        required=False,
        max_length=1000,
        help_text="For one package of a monorepo, such as apps/web. Its commands run there. "
        "Leave it empty for the whole repository.",
    )
    machine = forms.CharField(
        label="Machine",
        required=False,
        max_length=200,
        help_text="The only machine that may run this project's jobs. If it is empty, that is this "
        "machine for a path, and any machine for a URL.",
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._folder_in_path = ""
        if not settings.MACHINE:
            del self.fields["machine"]

    def clean_repository(self) -> str:
        typed: str = self.cleaned_data["repository"]
        # Pages show a URL without its credentials, so that is how an unchanged one comes back.
        unchanged = typed == self.fields["repository"].prepare_value(self.instance.repository)
        try:
            origin = Origin(self.instance.repository) if unchanged else Origin.parse(typed)
        except Problem as problem:
            raise forms.ValidationError(str(problem)) from None
        origin, self._folder_in_path = origin.with_folder()
        return origin.location

    def clean_folder(self) -> str:
        try:
            return folder_from(self.cleaned_data["folder"] or self._folder_in_path)
        except Problem as problem:
            raise forms.ValidationError(str(problem)) from None

    def full_clean(self) -> None:
        super().full_clean()
        self._ask_for_secrets_again()

    def refuse(self, field: str, why: str) -> None:
        """Add an error that only the workflow could find, after the form was found valid."""
        self.add_error(field, why)
        self._ask_for_secrets_again()

    def _ask_for_secrets_again(self) -> None:
        """Mark each new secret on a refused form, since the page gets the form back without it."""
        for name, field in self.fields.items():
            typed = self.data.get(name) or ""
            is_new = typed not in (field.prepare_value(typed), self.initial.get(name))
            if isinstance(field, _Guarded) and is_new and self.errors and name not in self.errors:
                message = "Secrets are not sent back to a page. Type it again."
                self.add_error(name, forms.ValidationError(message, ON_PAGES_ONLY))


class NewProjectForm(_RepositoryForm):
    name = forms.SlugField(
        required=False,
        max_length=_NAME_CHARS,
        error_messages={"invalid": "Use only letters, digits, hyphens and underscores."},
        help_text="It is used in links and commands. Leave it empty for the repository's name.",
    )

    class Meta:
        model = Project
        fields = ["repository", "folder", "branch", "name", "machine"]

    def clean_name(self) -> str:
        place = self.cleaned_data.get("folder") or self.cleaned_data.get("repository", "")
        stem = PurePosixPath(place).name.removesuffix(".git")
        return self.cleaned_data["name"] or slugify(stem)[:_NAME_CHARS] or "project"

    def validate_unique(self) -> None:
        """Leave this check to the workflow, which knows which names are really in use."""


def _command(label: str, help_text: str) -> Text:
    return Text(label=label, help_text=help_text, rows=1, code=True)


class SettingsForm(EditForm, _RepositoryForm):
    setup_command = _command(
        "Set-up", "Installs the dependencies. It is the only command with network access."
    )
    test_command = _command(
        "Tests",
        "Exit code 0 is a pass. To follow each test, write JUnit XML or TRX to {report}.",
    )
    e2e_command = _command("End-to-end check", "Starts the app and uses it.")
    start_command = _command(
        "Start", "Runs the app on $PORT, for the judge's browser, the page checks and previews."
    )
    service_command = _command(
        "Service", "Runs in the sandbox beside each command, as a database would."
    )
    service_ready_command = _command(
        "Service is ready when",
        "A command that succeeds once the service is up. "
        "Leave it empty to wait two seconds after the service starts to listen.",
    )
    generator_command = _command(
        "Generator command",
        "claude-code, mini-swe-agent, or any command that takes the task on standard input.",
    )
    variables = _command(
        "Environment variables",
        "One a line: NAME=value, or NAME for the worker's own value. Set-up has the internet, so "
        "it gets a secret one only if you write setup:NAME.",
    )
    variables.widget.attrs |= _NOT_IN_DRAFTS
    copy_files = _command(
        "Files to copy in",
        "One a line: an untracked file such as .env, or PATH=/kept/elsewhere. Set-up gets one only "
        "if you write setup:PATH.",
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
        "Watch branches",
        "One pattern a line, such as agent/*. A push to a matching branch is submitted.",
    )
    owner_aliases = _command(
        "Who the code owners are",
        "One a line: a name from CODEOWNERS, then user names, as in “@acme/api ann bob”. "
        "Needed for teams, email addresses, and names that differ here.",
    )
    forge_token = _Secret(
        "The host's token", "It opens pull requests, and must be able to merge them."
    )
    webhook_url = _Secret(
        "Webhook", "This URL is told when something needs a person. A Slack webhook works."
    )
    webhook_secret = _Secret(
        "The webhook's secret", "If you give one, each delivery is signed with it."
    )
    webhook_events = forms.MultipleChoiceField(
        label="Also tell the webhook when",
        choices=WebhookEvent.choices,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    judge_paths = _command(
        "Judge every change to these paths",
        "Patterns of risky files, such as src/auth/**, separated by commas.",
    )

    class Meta:
        model = Project
        fields = [
            "repository", "folder", "machine", "branch", "merge_method", "watched_branches",
            "plan_file", "approvals", "self_approval", "code_owners", "owner_aliases",
            "takes_pull_requests",
            "landing", "forge_token", "forge_address", "webhook_url", "webhook_secret",
            "webhook_events",
            "setup_command", "test_command", "e2e_command", "start_command", "app_port",
            "known_failures",
            "service_command", "service_ready_command", "variables", "copy_files", "mounts",
            "network", "sandbox", "domains", "memory_mb", "no_sandbox",
            "mode", "generator_command", "planner_model", "generator_model", "judge_model",
            "planner_effort", "generator_effort", "judge_effort",
            "planner_reply_tokens", "generator_reply_tokens", "judge_reply_tokens",
            "judge_paths", "judge_lines", "judge_percent",
            "max_rounds", "max_turns", "max_minutes", "command_seconds", "max_parallel",
            "context_tokens", "budget", "daily_budget",
        ]  # fmt: skip
        labels = {
            "landing": "Changes land",
            "takes_pull_requests": "Take in every open pull request",
            "approvals": "Approvals needed",
            "self_approval": "People may approve their own work",
            "code_owners": "Require the code owners",
            "forge_address": "The host's web address",
            "network": "Leave the network on after set-up",
            "no_sandbox": "No sandbox",
            "memory_mb": "Memory per command (MB)",
            "planner_effort": "Planner's effort",
            "generator_effort": "Generator's effort",
            "judge_effort": "Judge's effort",
            "planner_reply_tokens": "Tokens in a planner's reply",
            "generator_reply_tokens": "Tokens in a generator's reply",
            "judge_reply_tokens": "Tokens in a judge's reply",
            "judge_lines": "Judge changes of at least this many lines",
            "judge_percent": "Percentage of other changes to judge",
            "max_rounds": "Rounds per feature",
            "max_turns": "Turns per round",
            "max_minutes": "Minutes per round",
            "command_seconds": "Seconds per command",
            "app_port": "The app's port",
            "max_parallel": "Features at once",
            "context_tokens": "Tokens in a context",
            "budget": "Dollars per feature",
            "daily_budget": "Dollars per day",
        }
        help_texts = {
            "landing": "One of direct, github and gitea. A pull request waits for the host's CI.",
            "takes_pull_requests": "Each becomes a feature, whose verdict is its commit status.",
            "approvals": "Whoever presses Merge counts as one, if they may approve it.",
            "self_approval": "One's own work is what one submitted, wrote, had built, or edited "
            "by a drop or a suggestion.",
            "code_owners": "Each changed file needs the approval of one of its owners, as the "
            "target's CODEOWNERS file names them.",
            "forge_address": "Needed only if the repository's URL does not give it.",
            "app_port": "Needed only for an app that ignores $PORT.",
            "mode": "With contracts, the generator and the judge first agree on what done means. "
            "With simple, the generator starts at once.",
            "plan_file": "The JSON file that lists the features, such as docs/plan.json. "
            "Leave it empty for feature_list.json, or else prd.json.",
            "merge_method": "How an approved round lands: merge or squash.",
            "network": "Candidate code can then reach all that this machine can, its ports too.",
            "sandbox": "bubblewrap or srt. auto takes srt on macOS, or where domains are listed.",
            "no_sandbox": "Candidate code runs as you, and can read your files and keys.",
        }

    def __init__(self, data: Any = None, **options: Any) -> None:
        if isinstance(data, QueryDict):
            # EditForm compares and keeps one value for each field, so the boxes become one list.
            data = {**data.dict(), "webhook_events": data.getlist("webhook_events")}
        super().__init__(data, **options)

    def clean_webhook_events(self) -> list[str]:
        """Return each event once, in the order in which a browser sends them."""
        chosen = self.cleaned_data["webhook_events"]
        return [event for event in WebhookEvent.values if event in chosen]

    def clean(self) -> None:
        data = self.cleaned_data
        for name in (name for name, field in self.fields.items() if isinstance(field, _Secret)):
            if data.get(name) == _Secret.MASK:
                data[name] = self.initial[name]
            elif "•" in data.get(name, ""):
                self.add_error(name, "Delete the dots first: they only stand for the old value.")
        if data.get("webhook_url") and not re.fullmatch(r"https?://[^/\s]\S*", data["webhook_url"]):
            self.add_error("webhook_url", "Give the whole URL, from https://.")
        if unknown := self._why_no_such_branch():
            self.add_error("branch", unknown)
        if not self.errors and data["landing"] != Project.LandingMethod.DIRECT:
            try:
                given = (data[name] for name in ("repository", "forge_token", "forge_address"))
                forges.connect(data["landing"], *given)
            except Problem as problem:
                self.add_error("landing", str(problem))
        if data.get("takes_pull_requests") and data.get("landing") == Project.LandingMethod.DIRECT:
            self.add_error("takes_pull_requests", "That needs changes to land by pull request.")
        super().clean()

    def _why_no_such_branch(self) -> str:
        """Return an error if the target is changed to a branch that the last fetch did not see."""
        project, branch = self.instance, self.cleaned_data.get("branch")
        if not (branch and "branch" in self.changed_data) or "repository" in self.changed_data:
            return ""
        if not project.knows_every_branch or branch in project.branch_tips:
            return ""
        known = listed([project.branch, *project.branch_tips])
        return (
            f"The repository had no branch “{branch}” when it was last read. It had {known}. "
            "If the branch is new, save again in a moment."
        )

    def clean_plan_file(self) -> str:
        try:
            return clean_plan_path(self.cleaned_data["plan_file"])
        except Problem as problem:
            raise forms.ValidationError(str(problem)) from None

    def clean_variables(self) -> str:
        return self._each(
            "variables", r"(setup:)?[A-Za-z_]\w*(=.*)?", "is neither NAME nor NAME=value"
        )

    def clean_owner_aliases(self) -> str:
        text = self._each("owner_aliases", r"\S+\s+\S.*", "needs a user name after it")
        named = {name for usernames in aliases_in(text).values() for name in usernames}
        known = User.objects.filter(username__in=named).values_list("username", flat=True)
        if unknown := sorted(named - set(known)):
            raise forms.ValidationError(f"Nobody has the user name {listed(unknown, last='or')}.")
        return text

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
        return self._each("copy_files", r"(setup:)?+(?![/~=]|\.\./).+", fault)

    def _each(self, field: str, pattern: str, fault: str) -> str:
        text: str = self.cleaned_data[field]
        for item in items(text):
            if not re.fullmatch(pattern, item):
                raise forms.ValidationError(f"“{item}” {fault}.")
        return text
