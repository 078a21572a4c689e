"""What each clue counts for or against, on the three scales that decide a band.

A clue is a concept or kind of `vocabulary/`, a literal of `_literals.py`, one of `DERIVED` in
`_reading.py`, or a group or pair of `_intent.py`. Points add up, so that a word lost in translation
seldom decides alone. They are fitted to the development requests, for the label and for one band in
all three languages; `tests/bench/evaluate_requests.py` shows the effect of a change.
"""

from collections.abc import Mapping

import attrs

#: So far past what `HARD` needs that no sign of mechanical work is believed.
OVERWHELMING = 9


@attrs.frozen
class Scale:
    """The points of each clue, and the sum that answers yes."""

    needed: int
    points: Mapping[str, int]


#: Whether the work is mechanical. The thing changed says more than the verb.
MECHANICAL = Scale(
    needed=4,
    points={
        "command": 7,
        "cosmetic": 7,
        "asking+lookup": 5,
        "chore": 5,
        "run+test": 5,
        "show": 5,
        "archive": 4,
        "file.document": 4,
        "remark+order": 4,
        "assignment": 3,
        "domain.structure": 3,
        "lookup.amount": 3,
        "need+quote": 3,
        "remove": 3,
        "run": 3,
        "value": 3,
        "add+line": 2,
        "change+setting": 2,
        "detail": 2,
        "filename": 2,
        "need+value": 2,
        "put+number": 2,
        "quote": 2,
        "setting+number": 2,
        "setting.text": 2,
        "workspace": 2,
        "change.switch": 1,
        "chore+construct": 1,
        "chore+technical": 1,
        "file": 1,
        "instead": 1,
        "literal": 1,
        "put": 1,
        "test": 1,
        "make": -1,
        "repair": -1,
        "system": -1,
        "add+construct": -2,
        "all+construct": -2,
        "behaviour": -2,
        "build.behave": -2,
        "build.reshape": -2,
        "construct": -2,
        "cosmetic.layout": -2,
        "need": -2,
        "product": -2,
        "proviso": -2,
        "step": -2,
        "technical": -2,
        "add+product": -3,
        "all+technical": -3,
        "also": -3,
        "edit+stake": -3,
        "further": -3,
        "scope": -3,
        "show+product": -3,
        "stake+proviso": -3,
        "add+test": -4,
        "compare": -4,
        "condition.when": -4,
        "design": -4,
        "domain": -4,
        "feature": -4,
        "scale": -4,
        "scope+stack": -4,
        "stake": -4,
        "stake+technical": -4,
        "strain": -4,
        "want": -4,
        "advice": -5,
        "asking+choice": -5,
        "condition.each": -5,
        "edit+scope": -5,
        "merit": -5,
        "inquiry": -6,
        "hazard": -7,
        "leap+stack": -7,
        "question": -7,
        "build.write": -8,
        "fault": -8,
        "hazard.continuity": -9,
        "rivals": -9,
        "reasoning": -10,
        "list": -20,
    },
)

#: Whether it asks for an argument or a decision.
JUDGEMENT = Scale(
    needed=10,
    points={
        "reasoning": 14,
        "asking+advice": 7,
        "asking+choice": 7,
        "choice.versus": 7,
        "design": 7,
        "design+subject": 7,
        "need+choice": 7,
        "asking+subject": 6,
        "compare+advice": 5,
        "compare.weigh": 5,
        "merit": 5,
        "asking+merit": 4,
        "choice+merit": 4,
        "need+asking": 4,
        "asking": 3,
        "asking+rivals": 3,
        "choice": 3,
        "compare": 3,
        "compare+subject": 3,
        "system": 3,
        "advice": 2,
        "rivals": 2,
        "domain": 1,
        "question": 1,
        "fault": -1,
        "feature": -1,
        "courtesy.request": -2,
        "inquiry": -2,
        "hazard": -3,
        "question.explain": -4,
        "question+fault": -5,
    },
)

#: Whether the work is hard: one hazard or hard subject, or hints that add up.
HARD = Scale(
    needed=6,
    points={
        "hazard": 12,
        "domain": 10,
        "leap+stack": 7,
        "edit+stake": 5,
        "inquiry": 4,
        "proviso": 4,
        "rivals": 4,
        "scale": 4,
        "scope": 4,
        "stake": 4,
        "strain.collision": 4,
        "strain.hang": 4,
        "strain.slow": 4,
        "rivals+edit": 3,
        "stake+proviso": 3,
        "stake+technical": 3,
        "strain.several": 3,
        "all+construct": 2,
        "all+technical": 2,
        "edit+scope": 2,
        "stack": 2,
        "system": 2,
        "fault": 1,
        "scope+stack": 1,
        "technical": 1,
        "product": -1,
        "setting.common": -1,
        "test": -1,
        "construct": -2,
        "cosmetic": -2,
        "literal": -2,
        "rivals+also": -2,
        "domain.structure": -3,
        "question.explain": -4,
        "rivals+choice": -6,
    },
)
