"""Describes a calibration before it starts: what decides its verdicts, and what it would cost."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from reviews import limits
from reviews.agents.session import unusual_effort
from reviews.agents.spending import Tokens, price
from reviews.models import Rubric, Worker
from reviews.values import Line, Status, stable_key

# Estimates for judging one sample: the size of the prompt without the diff, the number of turns in
# which the judge reads other files, and the size of its answer.
_OPENING_TOKENS, _TURNS, _OUTPUT_TOKENS = 6_000, 4, 1_500
_RECENT_CALIBRATIONS = 5


@dataclass(frozen=True)
class Proposal:
    rubric: Rubric
    judge_model: str = ""
    draws: int = 1

    @property
    def model(self) -> str:
        return self.judge_model or self.rubric.model

    @property
    def judged_lines(self) -> list[Line]:
        deciding = (line for line in self.rubric.lines if line.enabled and not line.only_notes)
        return [line for line in deciding if line.kind.asks_judge]

    @property
    def asks_judge(self) -> bool:
        return bool(self.judged_lines) and Worker.can_ask(self.model)

    @property
    def judge_setting(self) -> str:
        """A hash of the judge's lines and settings. It is empty with no such lines."""
        asked, effort = self.judged_lines, unusual_effort(self.rubric.project.judge_effort)
        return (
            stable_key(asked, self.model, self.rubric.instructions, *effort)[:16] if asked else ""
        )

    @property
    def recipe(self) -> str:
        """A hash of the project's commands and known failures."""
        project = self.rubric.project
        return stable_key(project.recipe, project.known_failures)[:16]

    @property
    def setting(self) -> str:
        """A hash of everything that decides the verdicts."""
        return stable_key(self.rubric.lines, self.asks_judge, self.recipe, self.judge_setting)[:16]

    @cached_property
    def rival(self) -> "Proposal | None":
        """The proposal for the version in use, to compare with. None if this one is the same."""
        live = Proposal(self.rubric.project.rubric)
        return None if live.setting == self.setting else live

    def estimate(self) -> Decimal:
        """Return the cost in dollars, including that of calibrating the version in use.

        It assumes that the judge is asked about every sample that may reach it.
        """
        cost = self._own_cost()
        if self.rival and self.rival.judge_setting != self.judge_setting:
            cost += self.rival._own_cost()
        return cost

    def _own_cost(self) -> Decimal:
        if not self.asks_judge:
            return Decimal(0)
        answered, stopped = self._needing_no_judge()
        sizes = [
            _OPENING_TOKENS + min(chars, 4 * limits.JUDGE_DIFF_CHARS) // 3
            for pk, chars in self.rubric.project.samples.values_list("pk", "diff_chars")
            for draw in range(1, self.draws + 1)
            if pk not in stopped and (pk, draw) not in answered
        ]
        if not sizes:
            return Decimal(0)
        mean = sum(sizes) // len(sizes)
        per_sample = Tokens(cache_write=mean, cache_read=mean * _TURNS, output=_OUTPUT_TOKENS)
        return price(self.model, per_sample).dollars * len(sizes)

    def _needing_no_judge(self) -> tuple[set[tuple[int, int]], set[int]]:
        """Return what recent calibrations show that the judge will not be asked about.

        That is the (sample, draw) pairs that it has answered, and the samples that a program fails.
        """
        answered, stopped = set(), set()
        programs = [line for line in self.rubric.lines if not line.kind.asks_judge]
        latest = self.rubric.project.calibrations.select_related("rubric").order_by("-pk")
        for each in latest[:_RECENT_CALIBRATIONS]:
            same_programs = [
                line.key
                for line in each.rubric.lines
                if line in programs and each.recipe == self.recipe
            ]
            is_same_judge = each.judge_setting == self.judge_setting
            judged = [line.key for line in self.judged_lines] if is_same_judge else []
            for sample, draw, statuses in each.outcomes.values_list("sample", "draw", "statuses"):
                if Status.FAIL in map(statuses.get, same_programs):
                    stopped.add(sample)
                elif {Status.PASS, Status.FAIL} & set(map(statuses.get, judged)):
                    answered.add((sample, draw))
        return answered, stopped
