"""The JSON that the API takes, to which later versions only add."""

from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from reviews import limits
from reviews.api.answer_shapes import State
from reviews.diffs.files import key_of
from reviews.values import Side
from reviews.workflow.rounds.thread_places import Selection

Text = Annotated[str, Field(max_length=limits.TEXT_CHARS, pattern=r"^[^\x00]*$")]
Name = Annotated[str, Field(max_length=limits.ID_CHARS, pattern=r"^[^\x00-\x1f]*$")]
Number = Annotated[int, Field(ge=1, le=10**9)]
SeenText = Annotated[
    Text,
    Field(description="The round's “seen”. With it, the decision is refused if anything is new"),
]


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class NewFeature(RequestBody):
    description: Text = Field(min_length=1)
    id: Name = ""
    title: Name = ""
    steps: list[Text] = Field([], max_length=200)
    files: list[Text] = Field([], max_length=200, description="Globs of what it may touch")


class Submission(RequestBody):
    branch: Name = ""
    pull: Number | None = Field(None, description="A pull request's number, in place of a branch")
    feature_id: Name = Field(default="", description="Default: the branch's name")
    description: Text = Field(default="", description="For a new feature")

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if bool(self.branch) == bool(self.pull):
            raise ValueError("Give either a branch or a pull request")
        return self


class Upload(RequestBody):
    commit: str = Field(pattern=r"^[0-9a-f]{40,64}$", description="The head of the work")
    name: Name = Field(min_length=1, description="Where it is from, such as its branch")
    feature_id: Name = Field(min_length=1)
    base: str = Field(
        "", pattern=r"^([0-9a-f]{40,64})?$", description="Default: where it left the target"
    )
    description: Text = Field(default="", description="For a new feature")
    notes: Text = Field(default="", description="Beside those in its commit messages")


class Permission(RequestBody):
    commit: Name = Field(description="The pull request's head, as you have read it")


class Words(RequestBody):
    message: Text = ""


class Decision(Words):
    seen: SeenText = ""


class Approval(RequestBody):
    anyway: Text = Field(
        default="",
        description="The reason for merging without a pass, over an open flag, "
        "or with something back that was dropped",
    )
    confirm: bool = Field(
        default=False, description="Confirm the round's changes of behaviour in the same step"
    )
    seen: SeenText = ""


class NewMessage(RequestBody):
    text: Text = Field(description="Markdown. It may hold @mentions and one ```suggestion block")


class Question(RequestBody):
    text: Text = Field(default="", description="Default: the judge answers the thread as it is")


class Suggestions(RequestBody):
    versions: list[Name] = Field(min_length=1, max_length=100, description="Of their messages")


class People(RequestBody):
    users: list[Name] = Field(min_length=1, max_length=100, description="User names")


class Sight(RequestBody):
    seen: SeenText = ""


class NewFlag(NewMessage):
    path: Text = Field(default="", description="Default: the whole round")
    line: Number | None = Field(None, description="Default: the whole file")
    last_line: Number | None = Field(None, description="Of a range")
    side: Side = Side.NEW
    finding: Name = Field(default="", description="The fingerprint of one, in place of a path")

    @property
    def selection(self) -> Selection:
        lines = range(self.line, (self.last_line or self.line) + 1) if self.line else None
        return Selection(self.path and key_of(self.path), self.side, lines, finding=self.finding)

    @model_validator(mode="after")
    def _is_a_place(self) -> Self:
        if self.line and not self.path:
            raise ValueError("A line needs the path of its file")
        if self.last_line and not (self.line and self.line <= self.last_line):
            raise ValueError("A last line needs a first one, which cannot come after it")
        return self


class NewComment(NewFlag):
    pass


class Waiver(RequestBody):
    fingerprints: list[Name] = Field(
        min_length=1, max_length=1000, description="Of findings or groups. Each waives its group"
    )
    reason: Text = Field(default="", description="It is not needed to confirm a change")


class NewRun(RequestBody):
    budget: Decimal | None = Field(None, ge=0, max_digits=10, decimal_places=2)


class Filters(BaseModel):
    q: Name = Field(default="", description="Words of the title, id, description or branch")
    project: Name = ""
    author: Name = Field(default="", description="A user name")
    verdict: Literal["pass", "fail", "confirm", "incomplete"] | None = Field(
        None, description="“confirm” lacks only confirmations, and “incomplete” lacks more"
    )
    state: State | None = None
    mine: bool = Field(
        default=False, description="It is your turn, or you have an unread mention or reply"
    )
    conflict: bool = Field(default=False, description="It conflicts with the target")
    threads: bool = Field(default=False, description="It has an open flag or comment")
