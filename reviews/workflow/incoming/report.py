"""Tells a pull request what harnessweb has found. Nothing that a command printed is posted.

The job makes the host agree with the database, so it is safe to run at any time and twice.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator import ci
from reviews.evaluator.wording import changes_to_confirm
from reviews.forges.base import Forge
from reviews.forges.connection import Refused, Unavailable
from reviews.forges.values import CommitStatus, LineComment, Remark
from reviews.models import Approval, Evaluation, Feature, IncomingPull, Round, State, Thread
from reviews.text import storable
from reviews.values import Side, Verdict, fingerprint
from reviews.workflow.incoming import objections
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.arguments import ReportToHostJob
from reviews.workflow.jobs.lease import Lease, Waiting
from reviews.workflow.people import history, links
from reviews.workflow.rounds.thread_places import Follower
from reviews.workflow.state import transitions

# The room that a review's opening sentences and link may take.
_OPENING_CHARS = 1_000


@dataclass(frozen=True)
class Status:
    commit: str
    state: CommitStatus
    text: str

    @property
    def digest(self) -> str:
        return fingerprint(self.commit, self.state, self.text)


def status_of(feature: Feature, pull: IncomingPull) -> Status:
    """Return the status that the request's head should have."""
    round = feature.current
    if feature.state == State.NEEDS_PERMISSION:
        return Status(
            pull.head, CommitStatus.PENDING, "A reviewer has to allow this commit to run."
        )
    if not (round and round.evaluation and round.verdict and round.commit_on_host == pull.head):
        is_stuck = pull.head == pull.refused_head or feature.state in (
            State.NEEDS_VERDICT,
            State.CLOSED,
        )
        state = CommitStatus.ERROR if is_stuck else CommitStatus.PENDING
        return Status(
            pull.head, state, "It has no verdict." if is_stuck else "It is being checked."
        )
    return Status(pull.head, *_outcome(feature, round, round.evaluation))


def _outcome(feature: Feature, round: Round, evaluation: Evaluation) -> tuple[CommitStatus, str]:
    # A person has the last word, so a rule that requires this status must not overrule them.
    if feature.is_landing and (approval := Approval.pending_on(feature)):
        anyway = f"{history.name_of(approval.author)} approved it without a pass."
        return CommitStatus.SUCCESS, "It passed." if round.verdict == Verdict.PASS else anyway
    if round.verdict == Verdict.FAIL:
        return CommitStatus.FAILURE, "It failed."
    has_open_flag = Thread.open_flags_on(feature).exists()
    if feature.state == State.NEEDS_ROUND or (
        feature.state == State.CHANGES_REQUESTED and has_open_flag
    ):
        return CommitStatus.FAILURE, "It needs changes."
    if evaluation.to_confirm:
        return CommitStatus.PENDING, f"It has {changes_to_confirm(evaluation.to_confirm)}."
    if round.verdict != Verdict.PASS:
        if feature.state == State.NEEDS_VERDICT:
            return CommitStatus.ERROR, "A line could not be checked."
        return CommitStatus.PENDING, "A line waits for a person."
    if has_open_flag:
        return CommitStatus.PENDING, "It passed, but a flag is open."
    return CommitStatus.SUCCESS, "It passed."


def is_ours(remark: Remark) -> bool:
    return bool(re.match(r"<!-- harnessweb \w+ -->", remark.text))


def report(lease: Lease, _: ReportToHostJob) -> None:
    assert lease.job.feature_id
    feature, forge = Feature.objects.get(pk=lease.job.feature_id), lease.job.project.forge
    if forge and (pull := feature.open_pull):
        try:
            _Report(lease, forge, feature, pull).send()
        except Problem as problem:
            with lease.write():
                IncomingPull.objects.filter(pk=pull.pk).update(fault=storable(str(problem)))
            if isinstance(problem, Unavailable):
                raise Waiting(
                    str(problem), max(problem.seconds, limits.WATCH_URL_SECONDS)
                ) from None
            raise
    with lease.finish():
        IncomingPull.objects.filter(feature=feature).update(fault="")


@dataclass
class _Report:
    lease: Lease
    forge: Forge
    feature: Feature
    pull: IncomingPull

    def send(self) -> None:
        round, link = self.feature.current, links.link(self.feature)
        if round and not Thread.objects.on(self.feature).filter(author=None).exists():
            # What was objected to before the first round could not be a flag until now.
            with self.lease.write():
                remarks = IncomingPull.objects.get(pk=self.pull.pk).remarks
                objections.take_in(transitions.locked(self.feature.pk), remarks)
        try:
            if round and round.maker in Round.EDITS:
                self._push_edit(round)
        finally:  # An edit that cannot be pushed must not leave an old status there.
            self._tell(round, link)

    def _tell(self, round: Round | None, link: str) -> None:
        status = status_of(self.feature, self.pull)
        if status.digest != self.pull.status_sent:
            self.forge.set_status(
                status.commit, status.state, status.text, link, self.lease.job.project.folder
            )
            self._save(status_sent=status.digest)
        if round and round.verdict and round.commit_on_host == self.pull.head:
            self._write_comment(round, status, link)
        unposted = Thread.open_flags_on(self.feature).filter(is_for_host=True, is_on_host=False)
        while round and (flags := self._fitting(unposted.all())):
            self._post_flags(round, flags, link)

    def _fitting(self, flags: Iterable[Thread]) -> list[Thread]:
        """Return the first of the flags, and as many more as fit into the text of one review."""
        fitting: list[Thread] = []
        room = limits.PULL_BODY_CHARS - _OPENING_CHARS
        for flag in flags:
            room -= len(self._text_of(flag)) + 2
            if fitting and room < 0:
                break
            fitting.append(flag)
        return fitting

    def _push_edit(self, round: Round) -> None:
        """Add a reviewer's edit to the request's branch as one commit. No commit there is lost."""
        pull, project = self.pull, self.lease.job.project
        edits = self.feature.rounds.filter(branch_tip=round.branch_tip, number__lt=round.number)
        # If the author has pushed since, that becomes the next round and this one is left here.
        if pull.head not in {round.branch_tip, *edits.values_list("pushed_as", flat=True)}:
            return
        with clones.open_clone(project) as clone:
            tip = project.origin.fetch(clone, project.branch).get(pull.branch)
            if tip == pull.head:
                clones.restore(clone, round)
                message = f"{history.name_of(round.author)} {round.maker_name}"
                round.pushed_as = clone.commit(
                    clone.tree(round.head), [tip], f"Apply a reviewer's edit\n\n{message}.",
                    clone.author(round.head), signing=project.origin.signing(),
                )  # fmt: skip
                with self.lease.write():  # It is stored first, so that a fetch knows it for ours.
                    round.save(update_fields=["pushed_as"])
                project.origin.publish(clone, pull.branch, tip, tip, round.pushed_as)
            elif tip != round.pushed_as:
                return
        self._save(head=round.pushed_as, taken_head=round.pushed_as, pushed_at=timezone.now())

    def _write_comment(self, round: Round, status: Status, link: str) -> None:
        assert round.evaluation
        pull, mark = self.pull, self._mark("verdict")
        summary = ci.as_public_summary(round.evaluation.report())
        details = f"[Round {round.number} has the details]({link})."
        text = f"{mark}\n**{status.text}** This is for {pull.head}. {details}\n\n{summary}"
        if fingerprint(text) == pull.comment_sent:
            return
        # A worker may have posted it, and died before it could store the id.
        known = pull.comment_id or self._find(mark)
        comment_id = self.forge.write_comment(pull.number, text, known)
        self._save(comment_id=comment_id, comment_sent=fingerprint(text))

    def _post_flags(self, round: Round, flags: list[Thread], link: str) -> None:
        """Post the flags as one review, each at its lines if the host takes a comment there."""
        posted = "\n".join(remark.text for remark in self.forge.remarks(self.pull.number))
        if new := [flag for flag in flags if self._mark(f"flag {flag.number}") not in posted]:
            placed = self._placed(round, new) if round.commit_on_host == self.pull.head else {}
            try:
                self._post_review(new, placed, link)
            except Refused as refusal:
                # GitHub takes no comment on a line that its own diff does not show.
                if refusal.status != 422 or not placed:
                    raise
                self._post_review(new, {}, link)
        with self.lease.write():
            Thread.objects.filter(pk__in=[flag.pk for flag in flags]).update(is_on_host=True)

    def _placed(self, round: Round, flags: list[Thread]) -> dict[Thread, LineComment]:
        with clones.open_clone(self.lease.job.project) as clone:
            follower = Follower(clone)
            places = {flag: follower.place_of(flag, round) for flag in flags if flag.lines}
        return {
            flag: LineComment(place.path, place.lines, Side(place.side), self._text_of(flag))
            for flag, place in places.items()
            if place.lines and not place.has_changed
        }

    def _post_review(
        self, flags: list[Thread], placed: dict[Thread, LineComment], link: str
    ) -> None:
        opening = (
            f"{self._mark('review')}\nChanges were requested in [harnessweb]({link}). "
            f'Answer each flag in a commit message, as "Flag {flags[0].number}: what you did".'
        )
        text = "\n\n".join([opening, *(self._text_of(f) for f in flags if f not in placed)])
        self.forge.review(self.pull.number, self.pull.head, text, list(placed.values()))

    def _text_of(self, flag: Thread) -> str:
        """Return what people wrote in a flag. The finding that it is about may quote output."""
        where = f" on `{flag.place}`" if flag.path else ""
        parts = [f"{self._mark(f'flag {flag.number}')}\n**Flag {flag.number}**{where}"]
        first, *replies = flag.messages.exclude(author=None)
        # A reply that came with a token may be an agent's, and may quote output too.
        for message in [first, *(each for each in replies if not each.token)]:
            text = message.text
            for username in message.mentions:  # On the host, that name may be a stranger's.
                text = re.sub(rf"(?<!\S)@({re.escape(username)})\b", r"\1", text, flags=re.I)
            parts.append(f"{history.name_of(message.author)} says:\n\n{text}")
        return "\n\n".join(parts)

    def _mark(self, what: str) -> str:
        """Return a hidden line by which we know a post of ours again. Nobody can guess it."""
        tag = fingerprint(self.lease.job.project.key.hex, str(self.pull.number), what)
        return f"<!-- harnessweb {tag} -->"

    def _find(self, mark: str) -> int | None:
        remarks = self.forge.remarks(self.pull.number)
        return next((remark.id for remark in remarks if remark.text.startswith(mark)), None)

    def _save(self, **fields: object) -> None:
        vars(self.pull).update(fields)
        with self.lease.write():
            self.pull.save(update_fields=fields)
