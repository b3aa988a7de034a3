"""The JSON of threads and approvals. Later versions only add to these shapes."""

from datetime import datetime

from pydantic import BaseModel, Field

from reviews import models
from reviews.evidence import Citation
from reviews.values import Side
from reviews.workflow.state import turns
from reviews.workflow.state.approval_rules import Tally


class Message(BaseModel):
    key: int
    version: str = Field(
        description="It names the text as it is now. Send it to apply a suggestion"
    )
    speaker: models.Message.Speaker
    author: str | None = Field(description="Null for the builder and the judge")
    token: str = Field(description="The label of the token with which it was sent")
    at: datetime
    edited_at: datetime | None
    text: str = Field(description="Empty while the judge is answering, or if it could not")
    suggestion: list[str] | None = Field(description="The lines to put in place of the thread's")
    applied_in: int | None = Field(description="The round that its suggestion made")
    model: str = Field(description="The judge's model")
    citations: list[Citation] = Field(description="The judge's quotes, each found in the code")
    job: int | None = Field(description="The job in which the judge answers")

    @classmethod
    def of(cls, message: models.Message) -> "Message":
        return cls(
            key=message.pk,
            version=message.version,
            speaker=models.Message.Speaker(message.speaker),
            author=message.author.username if message.author else None,
            token=message.token,
            at=message.created_at,
            edited_at=message.edited_at,
            text=message.text,
            suggestion=message.suggestion,
            applied_in=message.applied_in.number if message.applied_in else None,
            model=message.model,
            citations=message.citations,
            job=message.job_id,
        )


class Thread(BaseModel):
    number: int
    kind: models.Thread.Kind
    round: int = Field(description="The one on which it was started. Its place is in that round")
    path: str | None
    line: int | None
    last_line: int | None
    side: Side
    quote: str
    current_place: str | None = Field(description="Where it stands in the current round, if known")
    finding: str | None = Field(description="The group of the finding that it discusses")
    is_open: bool
    messages: list[Message]

    @classmethod
    def of(cls, thread: models.Thread) -> "Thread":
        current = thread.round.feature.current_id
        places = (place for place in thread.places.all() if place.round_id == current)
        now = thread if thread.round_id == current else next(places, None)
        return cls(
            number=thread.number,
            kind=models.Thread.Kind(thread.kind),
            round=thread.round.number,
            path=thread.path or None,
            line=thread.line,
            last_line=thread.last_line or thread.line,
            side=Side(thread.side),
            quote=thread.quote,
            current_place=now.place if now and now.path else None,
            finding=thread.finding_group or None,
            is_open=thread.closed_at is None,
            messages=list(map(Message.of, thread.messages.all())),
        )


class Threads(BaseModel):
    items: list[Thread]
    after: int | None = Field(description="Pass it back for the next page. Null on the last")


class Review(BaseModel):
    approved_by: list[str] = Field(description="Those whose approval of the current round counts")
    awaited: list[str] = Field(description="Reviewers who have not approved it")
    still_needed: str = Field(description="What the project's rules lack. Empty if they are met")
    task: str | None = Field(description="What a person has to do next. Null if nothing")
    turn_of: list[str] = Field(description="Who has to. With none, any reviewer can")

    @classmethod
    def of(cls, feature: models.Feature) -> "Review":
        tally, turn = feature.current and Tally.of(feature.current), turns.of([feature])[0]
        return cls(
            approved_by=[person.username for person in tally.approvers] if tally else [],
            awaited=list(feature.reviewers.awaited().values_list("user__username", flat=True)),
            still_needed=tally.why_not_enough() if tally and not feature.is_over else "",
            task=turn.task if turn else None,
            turn_of=[person.username for person in turn.people] if turn else [],
        )
