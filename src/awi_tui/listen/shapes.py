"""The lines of `listen --json`."""

from typing import Any, Literal

from typing_extensions import TypedDict


class Listening(TypedDict):
    version: Literal[1]
    type: Literal["listening"]
    endpoint: str


class FindingNews(TypedDict):
    version: Literal[1]
    type: Literal["finding", "withdrawn"]
    run: int  # counts traces as they first arrive, from 1
    finding: dict[str, Any]  # as in the report, with the aliases of the moment at which it was found


class Closing(TypedDict):
    version: Literal[1]
    type: Literal["report"]
    report: dict[str, Any]


ListenLine = Listening | FindingNews | Closing
