"""The errors that a user can cause. Their messages never hold recorded content."""


class AwiError(Exception):
    """The job could not be done. The message says what, where and what was expected."""


class NotATraceError(AwiError):
    """A file in none of our formats: an error when named outright, skipped and counted in a folder."""


class LimitError(AwiError):
    """Input past one of the limits in `limits.py`."""


class RuleError(AwiError):
    """A user's own rule raised. It stops the whole job, since no result could be trusted."""
