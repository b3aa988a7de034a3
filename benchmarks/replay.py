"""Replays a repository's merged changes through the default rubric, for someone to read.

    python benchmarks/replay.py REPOSITORY --setup CMD --test CMD [--changes N] [--head REV]

A change is one step along the first parents of the history. Those that bots made are passed over,
since they would only make the shares look better. Every finding is printed, notes included.
"""

import argparse
from collections import Counter

from evaluations import Project, add_project_arguments, new_project

from reviews.evaluator.report import Report
from reviews.values import TO_CONFIRM, Verdict

COLOURS = {Verdict.PASS: "green", TO_CONFIRM: "amber", Verdict.FAIL: "red"}


def changes(project: Project, count: int) -> list[tuple[str, str]]:
    """Return the base and head of the newest changes that people made, oldest first."""
    git = project.clone.git
    found = []
    for row in git("rev-list", "--first-parent", "--parents", project.head).text.splitlines():
        head, base, *_ = row.split()
        authors = git("log", "--no-merges", "--format=%an", f"{base}..{head}").text.splitlines()
        if not all("[bot]" in author for author in authors):
            found.append((base, head))
        if len(found) == count:
            break
    return found[::-1]


def show(report: Report) -> None:
    if report.incomplete_reason:
        print("    unchecked:", report.incomplete_reason)
    for group in report.groups:
        lines = ", ".join(dict.fromkeys(line.key for line, _ in group.members))
        print(f"    {group.level} [{lines}] x{len(group.members)} {group.lead}")
        if evidence := group.lead.before or group.lead.evidence:
            print(f"        {evidence[:200]!r} -> {group.lead.after[:200]!r}")
    for line, result in report.results:
        for remark in result.remarks:
            print(f"    remark [{line.key}] {remark[:250]}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add_project_arguments(parser)
    parser.add_argument("--changes", type=int, default=25)
    options = parser.parse_args()
    colours, mutants = Counter[str](), Counter[str]()
    with new_project(options) as project:
        for base, head in changes(project, options.changes):
            report = project.evaluator(base, head).report()
            colour = COLOURS.get(report.standing, "unchecked")
            colours[colour] += 1
            for _, result in report.results:
                mutants.update({name: int(value) for name, value in result.figures.items()})
            print(colour, project.clone.git("log", "-1", "--format=%h %s", head).text, flush=True)
            show(report)
    print(", ".join(f"{count} {colour}" for colour, count in colours.items()))
    print(f"The tests missed {mutants['missed']} of {mutants['tried']} mutants.")


if __name__ == "__main__":
    main()
