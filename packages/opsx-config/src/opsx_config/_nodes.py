"""A YAML document as plain text values that know their line."""

import attrs


@attrs.frozen
class Scalar:
    line: int
    text: str
    #: Written with no quotes, `|` or `>`.
    plain: bool = False
    #: Written on several lines.
    folded: bool = False
    #: Followed by a comma with no space after it, as in `[ruff --select E,F]`.
    before_tight_comma: bool = False


@attrs.frozen
class Empty:
    """Nothing after the colon, `~` or `null`."""

    line: int


@attrs.frozen
class Unquoted:
    """Text such as `*opus*`, which YAML took for an alias or a tag."""

    line: int
    text: str


@attrs.frozen
class Items:
    line: int
    items: "tuple[Node, ...]"


@attrs.frozen
class Entries:
    line: int
    entries: "tuple[tuple[Node, Node], ...]"


Node = Scalar | Empty | Unquoted | Items | Entries
