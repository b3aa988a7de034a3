"""Pull requests that somebody else opened, and that are reviewed here."""

from functools import cached_property

from django.db import models

from reviews.forges.values import Checks, PullState, Remark
from reviews.models.projects import Project
from reviews.models.store import from_json


class IncomingPull(models.Model):
    """Its feature has it as `pull`. The requests that harnessweb opens are `PullRequest`s."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="incoming_pulls")
    number = models.PositiveIntegerField()

    # What the host said at the last look. `forges.values.Pull` describes these.
    url = models.TextField()
    title = models.TextField()
    body = models.TextField(blank=True)
    author = models.CharField(max_length=255)
    branch = models.TextField()
    head = models.CharField(max_length=64)
    state = models.CharField(max_length=10, default=PullState.OPEN.value)
    updated_at = models.CharField(max_length=50)
    checks = models.JSONField(default=dict)
    frozen_remarks = models.JSONField(default=list)
    looked_at = models.DateTimeField()
    # When its head was first seen.
    pushed_at = models.DateTimeField()

    # Whether its branch is in the project's repository, where an edit can be pushed.
    is_own_branch = models.BooleanField(default=False)
    is_by_a_writer = models.BooleanField(default=False)
    # Whether its title and body are its feature's text. A feature may have had a text before.
    gives_text = models.BooleanField(default=False)
    # The last head that was handed in as a round, or that a reviewer's edit made.
    taken_head = models.CharField(max_length=64, blank=True)
    # The last head for which a reviewer's permission was asked.
    awaited_head = models.CharField(max_length=64, blank=True)
    # The last head that could not be made into a round, such as one that changes nothing.
    refused_head = models.CharField(max_length=64, blank=True)
    # The key of the merge job, and the tip of the target with which its round last passed.
    checked_on = models.CharField(max_length=64, blank=True)

    # What the host was last told: a hash of the status, and the id and a hash of the comment.
    status_sent = models.CharField(max_length=16, blank=True)
    comment_id = models.BigIntegerField(null=True)
    comment_sent = models.CharField(max_length=16, blank=True)
    # Why the last try at telling the host failed.
    fault = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("project", "number", name="one_incoming_pull")]

    def __str__(self) -> str:
        return f"pull request {self.number}"

    def note_end(self, *, is_merged: bool) -> None:
        self.state = PullState.MERGED if is_merged else PullState.CLOSED
        self.save(update_fields=["state"])

    @property
    def is_open(self) -> bool:
        return self.state == PullState.OPEN

    @property
    def ref(self) -> str:
        """The name of its head in the project's repository. A fork's branch has no other."""
        return self.branch if self.is_own_branch else f"refs/pull/{self.number}/head"

    @property
    def failed_checks(self) -> list[str]:
        return [name for name, state in self.checks.items() if state == Checks.FAILED]

    @cached_property
    def remarks(self) -> list[Remark]:
        return from_json(list[Remark], self.frozen_remarks)
