import logging
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings

from reviews import limits
from reviews.agents.session import JUDGE_MODEL, JUDGE_REPLY, Effort, Session
from reviews.agents.spending import MemoryMeter
from reviews.errors import Problem
from reviews.evaluator import output
from reviews.evaluator.case import Case
from reviews.evaluator.checkers import require_valid
from reviews.evaluator.evaluator import Checked, Evaluator
from reviews.evaluator.importing import Import
from reviews.evaluator.presets import PRESETS, READY_MADE
from reviews.evaluator.report import Report
from reviews.formats.paths import folder_from
from reviews.formats.plan import parse_plan
from reviews.formats.plan_location import clean_plan_path, plan_path
from reviews.git.clone import Clone
from reviews.git.origin import Origin
from reviews.git.working_tree import WorkingTree
from reviews.management import plain
from reviews.sandbox.backends import Sandbox, choose
from reviews.text import listed
from reviews.values import FeatureText, Result, RubricText, Verdict
from reviews.workspace.command_runner import MemoryCache
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.recipe import Recipe

logger = logging.getLogger(__name__)

_EXIT_CODES = {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.INCOMPLETE: 2}


class Command(plain.Command):
    help = "Check the change between two commits. Exits with 0 for pass, 1 for fail, otherwise 2."
    exit_code_of_problems = 2

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("repository", help="a path or a git URL")
        add("--base", required=True, metavar="REV", help="the change starts where head left this")
        head = parser.add_mutually_exclusive_group(required=True).add_argument
        head("--head", metavar="REV")
        head("--uncommitted", action="store_true", help="the files as they are, untracked ones too")
        add("--folder", default="", help="of a monorepo, in which the commands run")
        add("--feature", metavar="ID", help="a feature in the base's plan")
        add(
            "--plan-file", default="", metavar="PATH",
            help="in the repository. Default: feature_list.json, or else prd.json",
        )  # fmt: skip
        add("--rubric", type=Path, metavar="FILE", help="a Markdown list or table of lines")
        add("--replace", action="store_true", help="check only the lines of --rubric and --add")
        add("--preset", choices=list(PRESETS), default="default", help="the lines to start from")
        add(
            "--add", action="append", default=[], choices=list(READY_MADE), metavar="KEY",
            help="a ready-made line: %(choices)s",
        )  # fmt: skip
        add("--setup", default="", metavar="CMD", help="runs first, with the network on")
        add("--test", default="", metavar="CMD", help="may write JUnit XML or TRX to {report}")
        add("--known-failure", action="append", default=[], metavar="TEST")
        add("--e2e", default="", metavar="CMD")
        add("--start", default="", metavar="CMD", help="runs the app on $PORT")
        add("--service", default="", metavar="CMD", help="runs beside the tests")
        add("--service-ready", default="", metavar="CMD", help="succeeds once the service is up")
        add("--env", action="append", default=[], metavar="NAME[=VALUE]")
        add("--copy", action="append", default=[], metavar="FILE", help="an untracked file")
        add("--mount", action="append", default=[], metavar="FOLDER[:rw]")
        add("--network", action="store_true", help="leave the network on after set-up")
        add("--domain", action="append", default=[], help="the network reaches only these")
        add("--memory", type=int, default=limits.COMMAND_MEMORY_MB, metavar="MB")
        add("--timeout", type=int, default=limits.COMMAND_SECONDS, metavar="SECONDS")
        add("--judge-model", metavar="MODEL", help=f"default: the rubric's, or {JUDGE_MODEL}")
        add("--judge-effort", choices=list(map(str, Effort)), default=JUDGE_REPLY.effort)
        add("--context-tokens", type=int, default=limits.CONTEXT_TOKENS, metavar="N")
        add(
            "--waive", action="append", default=[], metavar="ID",
            help="accept or confirm a finding, and all others with its cause",
        )  # fmt: skip
        add("--static", action="store_true", help="execute nothing and call no model")
        add("--sandbox", choices=[kind.value for kind in Sandbox], default=Sandbox.AUTO.value)
        add("--no-sandbox", action="store_true", help="run the change's code unconfined")
        add("--format", choices=list(output.FORMATS), default="text")
        add("--write", action="append", default=[], metavar="FORMAT=FILE", help="save it as well")

    def handle(self, **options: Any) -> None:
        # As for Ctrl-C, so that a cancelled CI job leaves no workspace behind.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        copies = [_copy_asked_for(item) for item in options["write"]]
        try:
            report = _evaluate(options, _rubric(options, self.warn)).for_builders()
        except Problem:
            raise
        except Exception as error:  # Python's own exit code, 1, would read as a verdict.
            logger.exception("The evaluation crashed")
            raise Problem(f"The harness crashed: {error!r}") from error
        self.stdout.write(output.FORMATS[options["format"]](report))
        for name, file in copies:
            try:
                file.write_text(output.FORMATS[name](report) + "\n", "utf-8")
            except OSError as error:
                raise Problem(f"{file} cannot be written: {error.strerror}.") from None
        sys.exit(_EXIT_CODES[report.verdict])


def _copy_asked_for(item: str) -> tuple[str, Path]:
    name, _, file = item.partition("=")
    if name not in output.FORMATS or not file:
        raise Problem(f"Write “{item}” as FORMAT=FILE, with one of {listed(list(output.FORMATS))}.")
    return name, Path(file)


def _rubric(options: dict[str, Any], warn: Callable[[str], None]) -> RubricText:
    rubric = RubricText(PRESETS[options["preset"]])
    if file := options["rubric"]:
        planned = Import.of(plain.read_rubric(file), rubric, options["replace"])
        warn("\n".join(planned.as_text(in_full=False)))
        rubric = planned.after
    # Asking for a default line by name makes it one that may not be left out.
    added = (READY_MADE[key] for key in options["add"])
    lines = tuple({line.key: line for line in (*rubric.lines, *added)}.values())
    for line in lines:
        require_valid(line)
    return replace(rubric, lines=lines)


def _evaluate(options: dict[str, Any], rubric: RubricText) -> Report:
    origin, folder = Origin.parse(options["repository"]).with_folder()
    recipe = replace(_recipe(options), folder=folder_from(options["folder"] or folder))
    lines, model = rubric.lines, options["judge_model"] or rubric.judge_model or JUDGE_MODEL
    with (
        TemporaryDirectory(prefix="harnessweb-") as name,
        Clone.create(Path(name, "clone")) as clone,
    ):
        target, head = origin.lend(clone, options["base"], options["head"] or "HEAD")
        if options["uncommitted"]:
            head = _snapshot(origin, clone, head)
            options = options | {"head": "The working tree"}
        start = clone.merge_base(target, head)
        if start is None:
            raise Problem(
                f"{options['base']} and {options['head']} share no history. "
                "In a shallow clone, run “git fetch --unshallow” first."
            )
        if start == head:
            raise Problem(f"{options['head']} has no commit that {options['base']} lacks.")
        if options["head"] == "HEAD" and (edited := origin.uncommitted()):
            logger.warning("Uncommitted edits are not included: %s.", listed(edited))
        named, ident = clean_plan_path(options["plan_file"]), options["feature"]
        if named and not any(named in clone.files(commit) for commit in (target, head)):
            raise Problem(f"Neither {options['base']} nor {options['head']} has a file {named}.")
        plan = plan_path(clone.files(target), named, recipe.folder)
        feature = _feature(clone, target, plan, ident) if ident else None
        notes = "\n\n".join(clone.messages(start, head))
        case = Case(
            start, head, lines, recipe, feature, notes, model, options["static"],
            instructions=rubric.instructions, judge_effort=options["judge_effort"],
            known_failures=tuple(options["known_failure"]), plan_file=named,
        )  # fmt: skip
        config = WorkspaceConfig(
            clone, recipe, Path(name), origin, settings.DATA_FOLDER, target=target
        )
        config = replace(config, caches=Path(name, "installed"))
        meter = MemoryMeter(Decimal(limits.EVALUATE_DOLLARS))
        session = Session(
            case.judge_model, meter, limits.JUDGE_TURNS, limits.JUDGE_SECONDS,
            context_tokens=options["context_tokens"],
            reply=replace(JUDGE_REPLY, effort=Effort(case.judge_effort)),
        )  # fmt: skip
        return _report_with_waivers(case, config, session, set(options["waive"]))


def _snapshot(origin: Origin, clone: Clone, head: str) -> str:
    if origin.path is None:
        raise Problem("--uncommitted needs the path of a checkout, and not a URL.")
    packed = WorkingTree.around(origin.path).snapshot(known=[head])
    packed.add_to(clone)
    return packed.commit


def _report_with_waivers(
    case: Case, config: WorkspaceConfig, session: Session, ids: set[str]
) -> Report:
    """Evaluate the case with these findings waived, and all that share a group with one of them.

    A group's members are known only from a report, so it may be made again, from cached results.
    """
    results, runs = dict[str, Result](), MemoryCache()

    def keep(checked: Checked) -> None:
        results[checked.inputs] = checked.result

    while True:
        case = replace(case, waived=dict.fromkeys((line.key for line in case.lines), tuple(ids)))
        report = Evaluator(case, config, session, results.get, runs).report(keep)
        groups = (g for g in report.all_groups if g.is_waivable and g.is_named_in(ids))
        members = {finding.fingerprint for group in groups for _, finding in group.members}
        if members <= ids:
            return report
        ids = ids | members


def _recipe(options: dict[str, Any]) -> Recipe:
    if options["memory"] < 1:
        raise Problem("Give --memory a number of megabytes above 0.")
    return Recipe(
        setup=options["setup"],
        test=options["test"],
        e2e=options["e2e"],
        start=options["start"],
        service=options["service"],
        service_ready=options["service_ready"],
        variables=tuple(options["env"]),
        copy_files=tuple(options["copy"]),
        mounts=tuple(options["mount"]),
        network=options["network"],
        domains=tuple(options["domain"]),
        sandboxed=not options["no_sandbox"],
        sandbox=choose(Sandbox(options["sandbox"]), options["domain"]),
        memory_mb=options["memory"],
        seconds=options["timeout"],
    )


def _feature(clone: Clone, commit: str, path: str, ident: str) -> FeatureText:
    data = clone.read(commit, path)
    if data is None:
        raise Problem(f"The base has no {path}, so there is no feature “{ident}”.")
    features = parse_plan(data, path).features()
    if ident not in features:
        raise Problem(f"{path} has no feature “{ident}”. It has {listed(list(features))}.")
    return features[ident]
