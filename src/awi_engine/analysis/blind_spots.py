"""What the rules could not look at. Each becomes a warning, in this order."""

from enum import Enum


class BlindSpot(Enum):
    MISSING_PARENT = "Some operations name a parent that is not in their trace; depths may be understated."
    OVERLAPPING_SIBLINGS = "Some sibling operations overlap in time and were left out of the sequence rules."
    UNTIMED_SIBLINGS = "Some sibling groups have a member with no time or no duration, and were not checked for loops."
    NO_ARGUMENTS = "Some tool calls have no recorded arguments, so they were not checked for repeats or cycles."
    NO_IDENTITY = "Some tool calls have no recorded name, so they were not checked for repeats or cycles."
    REDACTED_ARGUMENTS = (
        "Some tool calls look alike but were recorded with redacted arguments, so they count as different."
    )
    NO_CALLS = "No tool calls are recorded, so the loop rules had nothing to check. Instrument the agent's tools too."
    NO_OUTCOMES = "Whether tool calls failed is not recorded, so the rules on failures could not check them."
    NO_TIMES = "Tool calls have no recorded times, so AWI004 (rapid retries) could not check them."
    UNKNOWN_HARNESS = "The program that wrote this is of a version that we do not know; records may have been missed."
    PARENTS_TO_COME = "Some parent spans are still to come: a span is sent when it ends."
