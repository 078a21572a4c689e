"""The one exception that reaches a user as a message instead of a traceback.

Code that knows nothing of presentation names a code and fields, and its caller words the notice.
"""

from opsx_render import Notice, Voice

__all__ = ["Notice", "UsageError", "UserError"]


class UserError(Exception):
    """Something that the user can put right. `code` is a key of the message tables.

    `fields` fill the message's gaps. One may be another error, or a list of them.
    """

    def __init__(self, code: str, /, **fields: object) -> None:
        self.code = code
        self.fields = fields

    @property
    def notice(self) -> Notice:
        """The message, for a `Voice` to word."""
        return Notice(self.code, **{name: _filling(value) for name, value in self.fields.items()})

    def __str__(self) -> str:
        return Voice().tell(self.notice)


class UsageError(UserError):
    """A command that was given wrong arguments."""


def _filling(value: object) -> object:
    if isinstance(value, list):
        return [_filling(part) for part in value]
    return value.notice if isinstance(value, UserError) else value
