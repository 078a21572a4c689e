"""The one exception that reaches a user as a message instead of a traceback."""

from opsx_render import Notice, Voice


class UserError(Exception):
    """Something that the user can put right."""

    def __init__(self, key: str, /, **fields: object) -> None:
        self.notice = Notice(key, **fields)

    def __str__(self) -> str:
        return Voice().tell(self.notice)


class UsageError(UserError):
    """A command that was given wrong arguments."""
