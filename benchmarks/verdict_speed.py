"""Times a verdict beside a plain set-up and test of the same commit.

    python benchmarks/verdict_speed.py REPOSITORY --setup CMD --test CMD --head REV [--times N]

The change is that of the commit REV. The first round starts with nothing cached. A later round is
the same change with one more line in each of its source files, so that no run on it can be reused.
The default rubric is used, without the judge and without the notes that follow the verdict.
As in the dashboard, workspaces are deleted after the result, so neither side's time includes that.
"""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from evaluations import Project, add_project_arguments, new_project

from reviews.checks.probes.sources import changed_product_code
from reviews.evaluator.checkers import only_notes
from reviews.git.change import Change
from reviews.workspace.opening import open_workspace


def plain_run(project: Project, afterwards: ExitStack) -> None:
    """Set up and test once, in the same sandbox and with no cache, as a CI job would."""
    config = replace(project.config(project.head), caches=None)
    workspace = afterwards.enter_context(open_workspace(config, project.head))
    for step in (workspace.set_up, partial(workspace.run, project.recipe.test)):
        outcome = step()
        assert outcome.ok, outcome.ending


def verdict(project: Project, base: str, head: str, afterwards: ExitStack) -> None:
    evaluator = replace(project.evaluator(base, head), afterwards=afterwards)
    report = evaluator.report(only=lambda line: not only_notes(line))
    assert not report.incomplete_reason, report.incomplete_reason
    assert not report.fix_first, report.fix_first


def next_round(project: Project, base: str) -> str:
    clone, head = project.clone, project.head
    files = {
        source.path.encode(): clone.store(f"{source.text}\n".encode())
        for _, source in changed_product_code(Change(clone, base, head))
    }
    assert files, "Choose a commit that changes product code."
    return clone.commit(clone.with_entries(head, files), [head], "Another round")


def seconds_for(work: Callable[[ExitStack], None]) -> float:
    with ExitStack() as afterwards:
        started = time.perf_counter()
        work(afterwards)
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add_project_arguments(parser)
    parser.add_argument("--times", type=int, default=3)
    options = parser.parse_args()
    times = defaultdict(list)
    for _ in range(options.times):
        with new_project(options) as project:
            base = project.clone.git("rev-parse", f"{project.head}^").text
            steps = {
                "Plain set-up and test": partial(plain_run, project),
                "First round": partial(verdict, project, base, project.head),
                "Later round": partial(verdict, project, base, next_round(project, base)),
            }
            for name, work in steps.items():
                times[name].append(seconds_for(work))
    plain = statistics.median(times["Plain set-up and test"])
    for name, seconds in times.items():
        median = statistics.median(seconds)
        print(f"{name}: {median:.1f} s, {median / plain:.2f} times; slowest {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
