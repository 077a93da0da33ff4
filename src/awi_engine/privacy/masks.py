"""The marks that a producer leaves where it hid a value. Two values with one are not known to be equal."""

from awi_engine.core.patterns import lazy

# Our exports number their masks, as in [REDACTED:3], and those do tell values apart.
# Each branch starts with a literal, which makes a search several times quicker.
_HIDDEN = r"(?:[Rr]edacted|[Mm]asked|MASKED|Scrubbed due to [^\[\]]*)[\]>]"
REDACTED = lazy(rf"REDACTED(?<![A-Z]REDACTED)(?!:\d)|\[{_HIDDEN}|<{_HIDDEN}")
