"""The part of a prompt that the user wrote, cut to a size that is quick to read."""

import re

# A request sits at one end of a long paste. Reading only the ends bounds the time on any input.
SEARCHED = 24_000
_HEAD, _TAIL = 3_000, 1_000
_MOST_BLOCKS = 200

_HOST_TAG = r"<(system[-_][a-z]{1,16}|context-window-reminder)[ >]"
_CARD_LINE = r"(?im)^[ \t>*-]{0,8}(?:change|kind|budget)\*{0,2}[:：][ \t*]{0,8}\S{1,120}[ \t\r]*$"
_AGENT = r"@(?:coder|planner|code-reviewer|proposal-reviewer)\b"


def user_text(prompt: str) -> str:
    """Drop the host's blocks, a card's fields and a leading `@agent`."""
    text = _ends(prompt, SEARCHED, SEARCHED)
    if "<" in text:
        text = _without_host_blocks(text)
    text = _ends(text.strip().removeprefix("\ufeff"), _HEAD, _TAIL)
    if ":" in text or "：" in text:
        text = re.sub(_CARD_LINE, "", text).strip()
    return re.sub(_AGENT, "", text, count=1) if text.startswith("@") else text


def _ends(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]}\n{text[-tail:]}"


def _without_host_blocks(text: str) -> str:
    tag, kept, at = re.compile(_HOST_TAG), [], 0
    for _ in range(_MOST_BLOCKS):
        opened = tag.search(text, at)
        # A tag that never closes is the user's own text, such as a question about that tag.
        if not opened or (closed := text.find(f"</{opened[1]}>", opened.end())) < 0:
            break
        kept.append(text[at : opened.start()])
        at = closed + len(f"</{opened[1]}>")
    return " ".join([*kept, text[at:]])
