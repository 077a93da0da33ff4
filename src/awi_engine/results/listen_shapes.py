"""The lines of `listen --json`."""

from typing import Literal, TypedDict

from awi_engine.results.report.shapes import FindingValue, ReportValue


class Listening(TypedDict):
    version: Literal[1]
    type: Literal["listening"]
    endpoint: str


class FindingNews(TypedDict):
    version: Literal[1]
    type: Literal["finding", "withdrawn"]
    run: int  # counts traces as they first arrive, from 1
    finding: FindingValue  # with the aliases of the moment at which it was found


class Closing(TypedDict):
    version: Literal[1]
    type: Literal["report"]
    report: ReportValue


ListenLine = Listening | FindingNews | Closing
