"""Task lists, counted as the OpenSpec CLI counts them."""

import re
from collections import defaultdict, deque

import attrs

# JavaScript's \s, which differs from Python's, less the line feed.
_BLANK = r"\t\v\f\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_GAP = f"[{_BLANK}]*+"
# To JavaScript a character beyond U+FFFF is two, and so too long for a mark.
_MARK = rf"[^\]\n{_BLANK}\U00010000-\U0010ffff]"
_TASK = re.compile(
    rf"^{_GAP}(?:[-*+]|[0-9]{{1,9}}[.)]){_GAP}"
    rf"(?P<box>\[{_GAP}(?P<mark>{_MARK}?){_GAP}\](?![(\[])|\[[{_BLANK}]++\])"
    rf"{_GAP}(?P<text>[^\n\r\u2028\u2029]*)",
    re.MULTILINE,
)
_LABEL = re.compile(r"[0-9]+(?:\.[0-9]+)+")


@attrs.frozen
class Task:
    """One line with a box."""

    text: str
    done: bool


@attrs.frozen
class Progress:
    """How many of a change's tasks are ticked."""

    done: int
    total: int

    @property
    def open(self) -> int:
        """The tasks that are left."""
        return self.total - self.done

    @property
    def complete(self) -> bool:
        """Whether there are tasks, and all are done."""
        return self.total > 0 and self.open == 0


def tasks_in(text: str) -> list[Task]:
    """Find every task, those in fences and comments too."""
    return [Task(m["text"].strip(), m["mark"] in ("x", "X")) for m in _TASK.finditer(text)]


def without_ticks(text: str) -> str:
    """Turn every box into `[ ]`."""
    return _TASK.sub(lambda task: _with_box(task, "[ ]"), text)


def only_ticks_differ(before: str, after: str) -> bool:
    """Say whether an edit touched nothing but boxes, and what editors change by themselves."""
    return _wording(before) == _wording(after)


def with_ticks_of(before: str, after: str) -> str:
    """Return `before`, with the boxes of those of its tasks that are still in `after`.

    A task is still there if its text is, or if it is numbered and has only gained a remark.
    """
    known = {task.text for task in tasks_in(before)}
    boxes: defaultdict[str, deque[str]] = defaultdict(deque)
    remarked: dict[str, re.Match[str]] = {}
    for task in _TASK.finditer(after):
        text = task["text"].strip()
        if text in known:
            boxes[text].append(task["box"])
        elif label := _LABEL.match(text):
            remarked[label[0]] = task

    def carry(task: re.Match[str]) -> str:
        text = task["text"].strip()
        if boxes[text]:
            return _with_box(task, boxes[text].popleft())
        number = _LABEL.match(text)
        longer = remarked.get(number[0]) if number else None
        if longer and longer["text"].startswith(f"{text} "):
            return _with_box(task, longer["box"])
        return task[0]

    return _TASK.sub(carry, before)


def _with_box(task: re.Match[str], box: str) -> str:
    start, end = task.span("box")
    return task.string[task.start() : start] + box + task.string[end : task.end()]


def _wording(text: str) -> list[str]:
    lines = without_ticks(text.removeprefix("\ufeff")).rstrip().split("\n")
    return [line.rstrip() for line in lines]
