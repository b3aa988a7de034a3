import shlex
import sys
from argparse import ArgumentParser, BooleanOptionalAction
from contextlib import suppress
from getpass import getpass
from typing import Any, TypeVar

from django.forms import model_to_dict

from reviews.errors import Problem
from reviews.formats.rubric import RUBRIC_FILE
from reviews.forms.base import error_text
from reviews.forms.projects import NewProjectForm, SettingsForm
from reviews.management import base
from reviews.models import Project, WebhookEvent
from reviews.text import listed, plural
from reviews.workflow.admin import projects
from reviews.workflow.jobs.arguments import FetchJob
from reviews.workflow.people import accounts, links

Form = TypeVar("Form", NewProjectForm, SettingsForm)

# Each option, with the project's field that it sets.
_SINGLE = {
    "--branch": "branch",
    "--folder": "folder",
    "--machine": "machine",
    "--plan-file": "plan_file",
    "--setup": "setup_command",
    "--test": "test_command",
    "--e2e": "e2e_command",
    "--start": "start_command",
    "--app-port": "app_port",
    "--mode": "mode",
    "--planner-model": "planner_model",
    "--parallel": "max_parallel",
    "--context-tokens": "context_tokens",
    "--daily-budget": "daily_budget",
    "--generator-command": "generator_command",
    "--service": "service_command",
    "--service-ready": "service_ready_command",
    "--merge-method": "merge_method",
    "--approvals": "approvals",
    "--landing": "landing",
    "--forge-token": "forge_token",
    "--forge-address": "forge_address",
    "--watch": "watched_branches",
    "--webhook": "webhook_url",
    "--webhook-secret": "webhook_secret",
    "--generator-model": "generator_model",
    "--judge-model": "judge_model",
    "--planner-effort": "planner_effort",
    "--planner-reply-tokens": "planner_reply_tokens",
    "--generator-effort": "generator_effort",
    "--generator-reply-tokens": "generator_reply_tokens",
    "--judge-effort": "judge_effort",
    "--judge-reply-tokens": "judge_reply_tokens",
    "--judge-paths": "judge_paths",
    "--judge-lines": "judge_lines",
    "--judge-percent": "judge_percent",
    "--max-rounds": "max_rounds",
    "--max-turns": "max_turns",
    "--max-minutes": "max_minutes",
    "--timeout": "command_seconds",
    "--memory": "memory_mb",
    "--sandbox": "sandbox",
    "--budget": "budget",
}
_REPEATED = {
    "--env": "variables",
    "--copy": "copy_files",
    "--mount": "mounts",
    "--domain": "domains",
    "--known-failure": "known_failures",
    "--owner-alias": "owner_aliases",
}
# Each of these has a --no- form too.
_SWITCHES = {
    "--network": "network",
    "--pull-requests": "takes_pull_requests",
    "--self-approval": "self_approval",
    "--code-owners": "code_owners",
}

# Given as "-", these are read from standard input, since anybody can read a command line.
_SECRET = ("repository", "forge_token", "webhook_url", "webhook_secret")


class Command(base.Command):
    help = "Add a project, change one, or list them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="add a repository as a project")
        change = actions.add_parser("set", help="change a project's settings")
        actions.add_parser("list", help="list the projects")
        for action in (add, change):
            action.add_argument("name")
            _add_settings(action)
        add.add_argument("repository", help="a path or a git URL, or - to type it")
        change.add_argument("--repository", metavar="VALUE", help="a path or a git URL")

    def handle(self, *, action: str, name: str = "", **options: Any) -> None:
        if action == "list":
            for each in Project.objects.reached():
                self.say(f"{each}\t{each.branch}\t{each.origin}")
            return
        options |= {name: _read_secret(name) for name in _SECRET if options.get(name) == "-"}
        if action == "set":
            project = base.find_project(name)
            if options["branch"] and options["branch"] not in project.branch_tips:
                with suppress(Problem):  # The fetch fails if the old target has been deleted.
                    base.run_job(FetchJob(), project)
            form = _filled(SettingsForm, base.find_project(name), options)
            projects.change(form.instance, form.changed_data, accounts.owner())
            self.say(f"Saved {name}.")
            if any(field.endswith("_model") for field in form.changed_data):
                self._ask_for_prices(form.instance)
            if "machine" in form.changed_data:
                self.warn_if_stalled(form.instance)
            if "plan_file" in form.changed_data:
                base.run_job(FetchJob(), form.instance)
                self._describe_plan(base.find_project(name))
            return
        project = _filled(NewProjectForm, Project(name=name), options).instance
        options |= {"repository": project.repository, "folder": project.folder}
        projects.add(_filled(SettingsForm, project, options).instance)
        try:
            base.run_job(FetchJob(), project)
        finally:
            projects.discard_unreached(project.name)
        self._describe(project)

    def _ask_for_prices(self, project: Project) -> None:
        for request in project.requests_for_prices:
            self.warn(request)

    def _describe_plan(self, project: Project) -> None:
        if preview := project.plan_preview:
            self.say(preview.summary)
            self.say(f"To see what was read and left out: harnessweb plan {project} --preview")
        if project.plan_note:
            self.warn(project.plan_note)

    def _describe(self, project: Project) -> None:
        features = plural(project.features.count(), "feature")
        self.say(f"Added {project}: {project.branch} of {project.origin}, with {features}.")
        self._ask_for_prices(project)
        self._describe_plan(project)
        if project.uncommitted:
            self.warn(f"Uncommitted edits are not included: {listed(project.uncommitted)}.")
        if not project.test_command:
            self.warn("It has no test command, so no verdict will rest on tests.")
            for proposal in [each for each in project.proposed if each.flags][:1]:
                self.warn(
                    f"For {proposal.toolchain}: harnessweb project set {project} {proposal.flags}"
                )
        elif not project.start_command:
            for start in [each.start for each in project.proposed if each.start][:1]:
                self.say(
                    f"To run its app: harnessweb project set {project} --start {shlex.quote(start)}"
                )
        if lines := project.lines_to_offer:
            self.say("Its Rubric page offers a line for each of these scripts:")
            for line in lines:
                self.say(f"  {line.command}")
        if project.offered_rubric:
            self.say(f"It has an {RUBRIC_FILE}. Its Rubric page offers to import that.")
        self.say(links.link(project))


def _read_secret(field: str) -> str:
    if sys.stdin.isatty():
        return getpass(f"{SettingsForm.base_fields[field].label}: ")
    return sys.stdin.readline().strip()


def _add_settings(parser: ArgumentParser) -> None:
    def about(field: str) -> str:
        known = SettingsForm.base_fields[field]
        return f"{known.label}. {known.help_text}".replace("%", "%%")

    for flag, field in _SINGLE.items():
        parser.add_argument(flag, dest=field, metavar="VALUE", help=about(field))
    for flag, field in _REPEATED.items():
        parser.add_argument(flag, dest=field, metavar="ITEM", action="append", help=about(field))
    for flag, field in _SWITCHES.items():
        parser.add_argument(flag, dest=field, action=BooleanOptionalAction, help=about(field))
    parser.add_argument(
        "--webhook-event",
        dest="webhook_events",
        metavar="EVENT",
        action="append",
        choices=[*WebhookEvent.values, ""],
        help=f"A further event for the webhook: {listed(WebhookEvent.values, last='or')}. "
        "Repeat it for each, or give '' for none.",
    )
    parser.add_argument("--no-sandbox", action="store_const", const=True, help=about("no_sandbox"))


def _filled(kind: type[Form], project: Project, options: dict[str, Any]) -> Form:
    """Fill in the page's form, so that the command accepts and refuses the same as the page."""
    given: dict[str, Any] = {
        field: "\n".join(value) if isinstance(value, list) else value
        for field, value in options.items()
        if value is not None
    }
    if "webhook_events" in given:
        given["webhook_events"] = given["webhook_events"].split()
    if "sandbox" in given:
        given.setdefault("no_sandbox", False)
    form = kind(model_to_dict(project) | given, instance=project)
    if not form.is_valid():
        raise Problem(error_text(form))
    return form
