"""The JSON for a round's pages, before and after."""

from base64 import b64encode
from typing import Literal

from pydantic import BaseModel, Field

from reviews import models
from reviews.diffs import screens


class ScreenshotPair(BaseModel):
    width: int
    before: str | None = Field(description="The id of the base's screenshot")
    after: str | None = Field(description="The id of the round's screenshot")
    changed_areas: list[screens.Area]

    @classmethod
    def of(cls, pair: screens.ScreenshotPair) -> "ScreenshotPair":
        return cls(
            width=pair.width,
            before=pair.before.key if pair.before else None,
            after=pair.after.key if pair.after else None,
            changed_areas=list(pair.changed_areas),
        )


class PageVisit(BaseModel):
    status: int | None = Field(description="The HTTP status, if a page was opened")
    is_download: bool
    fault: str = Field(description="Why it could not be opened")

    @classmethod
    def of(cls, visit: screens.Visit) -> "PageVisit":
        return cls(status=visit.status or None, is_download=visit.is_download, fault=visit.fault)


class ComparedPage(BaseModel):
    path: str
    change: screens.PageChange
    before: PageVisit | None = Field(description="Null if the base's app did not start")
    after: PageVisit
    screenshots: list[ScreenshotPair]

    @classmethod
    def of(cls, page: screens.ComparedPage) -> "ComparedPage":
        return cls(
            path=page.path,
            change=page.change,
            before=PageVisit.of(page.before) if page.before else None,
            after=PageVisit.of(page.after),
            screenshots=list(map(ScreenshotPair.of, page.pairs)),
        )


class PageComparison(BaseModel):
    state: Literal["not_requested", "under_way", "finished"]
    summary: str = ""
    problem: str = Field(default="", description="Why one side or both have no screenshots")
    log: str = Field(default="", description="The last output of an app that did not start")
    pages: list[ComparedPage] = []
    left_out: int = Field(default=0, description="How many pages were past the limit")

    @classmethod
    def of(cls, comparison: models.PageComparison | None) -> "PageComparison":
        if comparison is None:
            return cls(state="not_requested")
        return cls(
            state="under_way" if comparison.is_under_way else "finished",
            summary=comparison.summary,
            problem=comparison.problem,
            log=comparison.log,
            pages=list(map(ComparedPage.of, comparison.pages)),
            left_out=comparison.left_out,
        )


class Png(BaseModel):
    base64: str

    @classmethod
    def of(cls, png: bytes) -> "Png":
        return cls(base64=b64encode(png).decode())
