"""Finds what is typed alike in every language: file names, identifiers, numbers and the like."""

import re

_EXTENSION = (
    "bin|c|cc|cfg|conf|cpp|cs|css|csv|dart|dat|env|ex|example|gif|go|gradle|h|hpp|html|ini|"
    "ipynb|java|jpe?g|js|json|jsx|kts?|local|lock|log|lua|md|mod|pdf|pem|php|plist|png|properties|"
    "proto|py|rb|rs|rst|scss|sh|sql|svg|swift|tex|tf|toml|ts|tsv|tsx|txt|vue|xml|ya?ml"
)
# Each starts at its rarest character and looks behind, so that most of a text is passed over.
_SHAPES = {
    "archive": (r"\.(?:tar|tgz|gz|zip|bak|tmp)\b",),
    "filename": (
        rf"\.(?:{_EXTENSION})\b",  # main.go
        r"\.(?<![\w)\].]\.)[a-z]",  # .gitignore
        r"/(?<![A-Za-z0-9]/)[a-z]",  # /tmp
        r"/(?<=[a-z]/)(?![A-Za-z0-9])",  # lib/
        r"/[a-z]++/",  # src/jobs/export
    ),
    "fault": (r"E(?<=[a-z]E)(?:rror|xception)\b",),  # KeyError
    "identifier": (
        r"[_.][A-Za-z]",
        r"[A-Z](?<=[a-z][A-Z])(?!cript\b|ub\b)[a-z]",  # getUser, but not TypeScript or GitHub
        r"/(?<=[a-z]/)[A-Za-z]{2}",
    ),
    "symbol": (r"-(?<![A-Za-z0-9-]-)[A-Za-z]", r"[#@][A-Za-z\[]", r"\(\)", "`"),
    "assignment": ("=", "->", "→"),
    "value": (r"\d\.\d", r"#\d"),
    "number": (r"\d(?<![A-Za-z\d]\d)",),
}
_GROUPS = "|".join(f"(?P<{kind}>{'|'.join(shapes)})" for kind, shapes in _SHAPES.items())
_LITERAL = re.compile(rf"(?=[-./_A-Z#@(`=→\d])(?:{_GROUPS})")
# Two nearby versions whose first numbers differ: "from 2.7 to 3.12".
_LEAP = re.compile(r"(?<![0-9A-Za-z.])(\d{1,2})(?:\.\d++)*+[^\d]{1,14}(?<![A-Za-z])(?!\1\.)\d")


def literals(text: str) -> set[str]:
    """Return the kind of each literal in a text."""
    kinds = {match.lastgroup or "" for match in _LITERAL.finditer(text)}
    if "archive" in kinds:
        kinds.add("filename")
    if kinds & {"number", "value"} and _LEAP.search(text):
        kinds.add("leap")
    return kinds
