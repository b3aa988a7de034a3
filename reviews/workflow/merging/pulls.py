"""Landing a commit by pull request.

The job runs many times. Each time it looks at the request, takes the next step, and waits.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from django.utils.text import slugify

from reviews.errors import Problem
from reviews.evaluator import ci
from reviews.forges.base import Behind, Forge
from reviews.forges.connection import Refused, Unavailable
from reviews.forges.values import CommitStatus, Pull, PullState
from reviews.git.clone import Clone
from reviews.git.process import GitError
from reviews.models import Approval, PullRequest
from reviews.models.decisions import Landing
from reviews.values import Verdict
from reviews.workflow.features import sync
from reviews.workflow.incoming.intake import OWN_BRANCHES
from reviews.workflow.jobs.lease import Lease, Waiting
from reviews.workflow.merging import approvals, host_waits
from reviews.workflow.people import history, links, webhooks


def land(
    lease: Lease, clone: Clone, forge: Forge, decision: Landing, make: Callable[[], str]
) -> str:
    """Return the commit that the host made of the request. Until then, this raises Waiting."""
    row = decision.pull
    with lease.write():
        lease.require_not_stopped()
        if row is None or row.is_settled:
            row = decision.pull = lease.job.project.pull_requests.create(job=lease.job)
            name = slugify(str(lease.job.feature or "plan").replace("/", "-"))[:60]
            row.branch = f"{OWN_BRANCHES}{name}-{row.pk}"
            decision.save(update_fields=["pull"])
        if row.job_id != lease.job.pk:  # This is another try, perhaps under other commands.
            row.job, row.checked_on = lease.job, ""
        row.save()
    request = _PullRequestLanding(lease, clone, forge, decision, make, row)
    try:
        return request.advance()
    except Unavailable as trouble:
        raise request.waiting(str(trouble), trouble.seconds) from None


@dataclass
class _PullRequestLanding:
    lease: Lease
    clone: Clone
    forge: Forge
    decision: Landing
    make: Callable[[], str]
    row: PullRequest

    def advance(self) -> str:
        # Fetch before asking the host. If the request is then still open, the tip lacks it.
        pushed = self._fetch().get(self.row.branch, "")
        readiness = self.forge.readiness(self.row.number) if self.row.number else None
        pull = readiness.pull if readiness else None
        if pull and pull.state is not PullState.OPEN:
            return self._ended(pull)
        if pushed and pushed not in self.decision.tries:
            raise Problem(
                f"Somebody has pushed to {self.row.branch}, so it is no longer what was judged. "
                f"Merge it at {self.row.url}, or close it there and try again."
            )
        if pull and pull.target != (branch := self.lease.job.project.branch):
            raise Problem(
                f"Pull request {pull.number} now goes into {pull.target}. "
                f"Point it at {branch} again, or close it, and then try again."
            )
        if isinstance(self.decision, Approval):
            approvals.require_still_valid(self.decision)
        tip = self.lease.job.project.tip
        is_outdated = (
            readiness and readiness.needs_update and not self.clone.is_ancestor(tip, pushed)
        )
        if not (readiness and pull) or pushed != self.row.head or is_outdated:
            raise self._push(pushed)
        if pull.head != pushed:
            raise self.waiting(f"{self.forge.name} has not seen the last push yet.")
        if not host_waits.checks_have_passed(readiness, self._pushed_at):
            raise self.waiting(f"{self.forge.name} runs its checks.")
        if tip != self.row.checked_on:
            self.make()  # This only runs our own checks. A push would start the host's again.
            self._save(checked_on=tip)
            if self._fetch().get(self.lease.job.project.branch) != tip:
                raise self.waiting("The target has moved again, so the tests run once more.")
        return self._merge(pull)

    def _merge(self, pull: Pull) -> str:
        job, message = self.lease.job, self._message(pull.head)
        is_squash = job.project.merge_method == "squash"
        if not is_squash:  # Our own commit stays, with its trailers.
            message = f"Merge pull request #{pull.number}: {message.splitlines()[0]}"
        self.lease.require_not_stopped()
        try:
            refusal = self.forge.merge(pull.number, pull.head, is_squash, message)
        except Behind:
            raise self._push(pull.head) from None
        if not refusal:
            return self._ended(self.forge.pull(pull.number))
        why = f"{self.forge.name} will not merge it yet: {refusal}"
        # The webhook is told once, at the second such refusal, since some last only a moment.
        if job.feature and job.message == why and not self.row.was_announced:
            with self.lease.write():
                self._save(was_announced=True)
                webhooks.about_feature(job.feature, why)
        raise self.waiting(why)

    def waiting(self, why: str, at_least: float = 0) -> Waiting:
        return host_waits.pause(why, self._pushed_at, at_least)

    @property
    def _pushed_at(self) -> datetime:
        return self.row.pushed_at or timezone.now()

    def _fetch(self) -> dict[str, str]:
        try:
            return sync.sync_project(self.lease, self.clone)
        except GitError as error:
            if self.row.number:  # The request stands, and the host may merge it meanwhile.
                raise Unavailable(str(error)) from None
            raise

    def _push(self, over: str) -> Waiting:
        project, commit = self.lease.job.project, self.make()
        with self.lease.write():
            self.lease.require_not_stopped()
            self.decision.tries.append(commit)
            self.decision.save(update_fields=["tries"])
        self._save(head=commit, checked_on=project.tip, pushed_at=timezone.now())
        project.origin.publish(self.clone, self.row.branch, over, project.tip, commit)
        # A branch rule may require this status. Where none does, the token need not allow it.
        with suppress(Refused):
            link = links.link(self.lease.job.feature or project)
            self.forge.set_status(
                commit, CommitStatus.SUCCESS, "It was approved.", link, project.folder
            )
        title = self._message(commit).partition("\n")[0]
        pull = self.forge.open(self.row.branch, project.branch, title, self._body())
        verb = "updated" if self.row.number == pull.number else "opened"
        with self.lease.write():
            self._save(number=pull.number, url=pull.url)
            about = self.lease.job.feature or project
            history.record(about, None, f"{verb} pull request {pull.number}")
        return self.waiting(f"{self.forge.name} runs its checks.")

    def _ended(self, pull: Pull) -> str:
        if pull.state is PullState.CLOSED:
            self._save(is_settled=True)
            raise Problem(f"The pull request was closed without a merge. {pull.url}")
        if pull.target != (branch := self.lease.job.project.branch):
            self._save(is_settled=True)
            raise Problem(f"The pull request went into {pull.target}, and not {branch}. {pull.url}")
        if not pull.merge_commit:
            raise self.waiting(f"{self.forge.name} is merging it.")
        if pull.head not in self.decision.tries:
            with self.lease.write():
                about = self.lease.job.feature or self.lease.job.project
                history.record(
                    about, None, f"did not judge {pull.head[:10]}, which the host merged"
                )
        return pull.merge_commit

    def _message(self, commit: str) -> str:
        return self.clone.git("log", "-1", "--format=%B", commit).text

    def _body(self) -> str:
        job, decision = self.lease.job, self.decision
        blocks = [f"Approved in [harnessweb]({links.link(job.feature or job.project)})."]
        if isinstance(decision, Approval):
            if decision.evaluation.verdict != Verdict.PASS:
                blocks.append("**It was approved without a pass.**")
            if decision.flags_seen:
                blocks.append("**It was approved with flags still open.**")
            blocks.append(ci.as_public_summary(decision.evaluation.report()))
        return "\n\n".join(blocks)

    def _save(self, **fields: object) -> None:
        vars(self.row).update(fields)
        with self.lease.write():
            self.row.save(update_fields=fields)
