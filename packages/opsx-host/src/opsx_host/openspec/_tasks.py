"""Task lists, counted as the OpenSpec CLI counts them."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from functools import lru_cache

import attrs

# JavaScript's \s, which differs from Python's, less the line feed.
_BLANK = r"\t\v\f\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_GAP = f"[{_BLANK}]*+"
# To JavaScript a character beyond U+FFFF is two, and so too long for a mark.
_MARK = rf"[^\]\n{_BLANK}\U00010000-\U0010ffff]"
_BULLET = rf"{_GAP}(?:[-*+]|[0-9]{{1,9}}[.)]){_GAP}"
_BOX = rf"\[{_GAP}(?P<mark>{_MARK}?){_GAP}\](?![(\[])|\[[{_BLANK}]++\]"
_TASK = re.compile(rf"^{_BULLET}(?P<box>{_BOX}){_GAP}(?P<text>[^\n\r\u2028\u2029]*)", re.MULTILINE)
# Searching for a line feed is quicker than trying `^` at each character.
_MARKS = re.compile(rf"\n{_BULLET}(?:{_BOX})")
_HEADING = re.compile(r"^\ufeff?##[ \t](.*)", re.MULTILINE)
_TICKS = ("x", "X")
_LABEL = re.compile(r"[0-9]+(?:\.[0-9]+)+")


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


@attrs.frozen
class TaskGroup:
    """The tasks under one `##` heading: the texts of the open ones, and how many are ticked."""

    heading: str
    open: tuple[str, ...]
    done: int


def groups_in(content: bytes) -> Iterator[TaskGroup]:
    """Split a list at its `##` headings. Tasks before the first have an empty heading."""
    before, *parts = _HEADING.split(content.decode("utf-8", "replace"))
    if _TASK.search(before):
        yield _group("", before)
    yield from map(_group, parts[::2], parts[1::2])


def open_tasks_in(content: bytes) -> Iterator[str]:
    """Find the texts of the tasks that are not ticked, those in fences and comments too."""
    for found in _TASK.finditer(content.decode("utf-8", "replace")):
        if found["mark"] not in _TICKS:
            yield found["text"].strip()


# The status line counts the same lists again and again. Unlike a time, content cannot be stale.
@lru_cache(maxsize=1)
def progress_in(*contents: bytes) -> Progress:
    """Count the tasks of some lists."""
    marks = Counter(_MARKS.findall(b"\n".join([b"", *contents]).decode("utf-8", "replace")))
    return Progress(sum(marks[tick] for tick in _TICKS), marks.total())


def without_ticks(text: str) -> str:
    """Turn every box into `[ ]`."""
    return _TASK.sub(lambda task: _with_box(task, "[ ]"), text)


def only_ticks_differ(before: str, after: str) -> bool:
    """Say whether an edit touched nothing but boxes, and what editors change by themselves."""
    old, new = _trimmed_lines(before), _trimmed_lines(after)
    return len(old) == len(new) and all(
        was == now or without_ticks(was) == without_ticks(now)
        for was, now in zip(old, new, strict=True)
    )


def with_ticks_of(before: str, after: str) -> str:
    """Return `before`, with the boxes of those of its tasks that are still in `after`.

    A task is still there if its text is, or if it is numbered and has only gained a remark.
    """
    known = {task["text"].strip() for task in _TASK.finditer(before)}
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


def _group(heading: str, text: str) -> TaskGroup:
    tasks = list(_TASK.finditer(text))
    left = tuple(task["text"].strip() for task in tasks if task["mark"] not in _TICKS)
    return TaskGroup(heading.strip(), left, len(tasks) - len(left))


def _with_box(task: re.Match[str], box: str) -> str:
    start, end = task.span("box")
    return task.string[task.start() : start] + box + task.string[end : task.end()]


def _trimmed_lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.removeprefix("\ufeff").rstrip().split("\n")]
