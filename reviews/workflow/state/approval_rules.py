"""Whether a round has the approvals that its project requires, and if not, who is still needed."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from django.contrib.auth.models import User
from django.db.models import QuerySet

from reviews import limits
from reviews.errors import Problem
from reviews.formats.code_owners import CodeOwners, Host, Owners
from reviews.models import Blob, Project, Role, Round, Vote
from reviews.models.prepared import prepared
from reviews.text import items, listed, plural
from reviews.workflow.people import team


@dataclass(frozen=True)
class OwnedFiles:
    """Some of a round's files. One of their owners has to approve it."""

    # The owners as CODEOWNERS names them.
    names: Owners
    # Those of them who have an account here, and may approve the round.
    people: list[User]
    paths: list[str]

    def __str__(self) -> str:
        files = f" for {listed(self.paths, 3)}" if self.paths else ""
        if self.people:
            return f"an approval from {listed([p.username for p in self.people], 6, 'or')}{files}"
        names = listed(self.names, 6, "or")
        return f"an approval from {names}{files}, and nobody who may approve it has that name here"


@dataclass
class Tally:
    """A round's approvals, counted by its project's rules as they are now."""

    round: Round
    project: Project

    @classmethod
    def of(cls, round: Round) -> "Tally":
        return cls(round, round.feature.project)

    @cached_property
    def eligible(self) -> list[User]:
        """The people who may approve the round."""
        return _eligible(self.project.pk, self.round.pk, self.project.self_approval)

    @cached_property
    def votes(self) -> list[Vote]:
        """The approvals that count. One stops counting if its author may no longer give it."""
        return [vote for vote in _votes_on(self.round.pk) if vote.author in self.eligible]

    @property
    def approvers(self) -> list[User]:
        return [vote.author for vote in self.votes]

    def why_not_approve(self, user: User) -> str:
        """Return why a person may not approve the round, or an empty string if they may."""
        if user in self.eligible:
            return ""
        if not self.project.self_approval and self.round.contributors.contains(user):
            return f"This is your own work, and in {self.project} somebody else has to approve it."
        return f"Only a reviewer in {self.project} can approve it."

    def why_not_enough(self, merger: User | None = None) -> str:
        """Return what the round still needs, or an empty string if it can be merged.

        A person who is about to merge it approves it by doing so, if they may.
        """
        approvers = {*self.approvers, *([merger] if merger and merger in self.eligible else [])}
        try:
            needs = [str(owned) for owned in self._lacking_an_owner(approvers)]
        except Problem as problem:
            return f"{problem} Correct that on {self.project.branch}."
        if (short := max(self.project.approvals, 1) - len(approvers)) > 0:
            needs.append(self._more_approvals(short, approvers))
        return f"It needs {'; and '.join(needs)}." if needs else ""

    def _more_approvals(self, short: int, approvers: set[User]) -> str:
        others = [person.username for person in self.eligible if person not in approvers]
        count = plural(short, "more approval" if approvers else "approval")
        if len(others) < short:
            return f"{count}, but too few people may approve it. An admin can add a reviewer"
        return f"{count}, from {listed(others, 6, 'and' if len(others) == short else 'or')}"

    @property
    def awaited_owners(self) -> set[User]:
        """The code owners of the files that no owner has approved yet."""
        try:
            lacking = self._lacking_an_owner(set(self.approvers))
        except Problem:  # The Merge button says what is wrong with the file.
            return set()
        return {person for owned in lacking for person in owned.people}

    def _lacking_an_owner(self, approvers: set[User]) -> list[OwnedFiles]:
        return [owned for owned in self._owned_files if approvers.isdisjoint(owned.people)]

    @cached_property
    def _owned_files(self) -> list[OwnedFiles]:
        project = self.project
        if not (project.code_owners and project.code_owners_key):
            return []
        paths = None if self.round.paths is None else tuple(self.round.paths)
        owned = _owners_of(project.code_owners_key, _host_of(project), paths)
        return [OwnedFiles(names, self._people_named(names), owned[names]) for names in owned]

    def _people_named(self, names: Owners) -> list[User]:
        """An account's own email address is not used, since anybody can type any address there."""
        aliases = aliases_in(self.project.owner_aliases)
        usernames = {user for name in names for user in aliases.get(name, [name.removeprefix("@")])}
        return [person for person in self.eligible if person.username in usernames]


@prepared
def _eligible(project_id: int, round_id: int, self_approval: bool) -> QuerySet[User]:
    people = team.people_of(project_id, Role.REVIEWER)
    contributors = Round.contributors.through.objects.filter(round=round_id).values("user")
    return people if self_approval else people.exclude(pk__in=contributors)


@prepared
def _votes_on(round_id: int) -> QuerySet[Vote]:
    return Vote.objects.filter(round=round_id).select_related("author")


def _host_of(project: Project) -> Host:
    """Tell the syntax by the file's folder or, in a plain one, by where the project lands."""
    folder = project.code_owners_path.partition("/")[0]
    name = folder[1:] if folder.startswith(".") else project.landing
    return {"github": Host.GITHUB, "gitea": Host.GITEA}.get(name, Host.OTHER)


@lru_cache(maxsize=64)
def _owners_of(key: str, host: Host, paths: tuple[str, ...] | None) -> dict[Owners, list[str]]:
    """Match paths against a stored CODEOWNERS file. It is cached, as every poll asks."""
    content = Blob.read(key)
    if len(content) > limits.CODE_OWNERS_BYTES:
        raise Problem(f"CODEOWNERS is larger than {limits.CODE_OWNERS_BYTES // limits.MB} MB.")
    text = content.decode("utf-8-sig", errors="replace")
    return CodeOwners.parse(text, host).owners_of(paths)


def aliases_in(text: str) -> dict[str, list[str]]:
    """Read a project's `owner_aliases`: the user names that each name in CODEOWNERS stands for."""
    aliases: dict[str, list[str]] = {}
    for line in items(text.lower().replace(",", " ")):
        name, *usernames = line.split()
        aliases.setdefault(name.rstrip(":"), []).extend(each.lstrip("@") for each in usernames)
    return aliases
