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


#: Whether the work is mechanical.
MECHANICAL = Scale(
    needed=4,
    points={
        "command": 7,
        "cosmetic": 7,
        "remove": 6,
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
        "run": 3,
        "value": 3,
        "change+setting": 2,
        "detail": 2,
        "filename": 2,
        "need+quote": 2,
        "need+value": 2,
        "quote": 2,
        "setting+number": 2,
        "setting.text": 2,
        "workspace": 2,
        "add": 1,
        "add+line": 1,
        "change.switch": 1,
        "chore+technical": 1,
        "chore.rename": 1,
        "file": 1,
        "literal": 1,
        "put": 1,
        "put+number": 1,
        "repair": -1,
        "system": -1,
        "add+construct": -2,
        "all+construct": -2,
        "build.behave": -2,
        "build.reshape": -2,
        "construct": -2,
        "cosmetic.layout": -2,
        "need": -2,
        "product": -2,
        "step": -2,
        "technical": -2,
        "add+product": -3,
        "all+technical": -3,
        "also": -3,
        "further": -3,
        "proviso": -3,
        "show+product": -3,
        "compare": -4,
        "condition.each": -4,
        "design": -4,
        "domain": -4,
        "edit+stake": -4,
        "scope": -4,
        "stake+proviso": -4,
        "stake+technical": -4,
        "strain": -4,
        "want": -4,
        "add+test": -5,
        "condition.when": -5,
        "edit+scope": -5,
        "scale": -5,
        "scope+stack": -5,
        "stake": -5,
        "advice": -6,
        "asking+choice": -6,
        "feature": -6,
        "merit": -6,
        "fault": -7,
        "gain+metric": -7,
        "hazard": -7,
        "inquiry": -7,
        "leap+stack": -7,
        "question": -7,
        "build.write": -8,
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
        "asking+choice": 8,
        "asking+advice": 7,
        "choice.versus": 7,
        "design+subject": 7,
        "need+choice": 7,
        "compare.weigh": 6,
        "compare+advice": 5,
        "asking+merit": 4,
        "asking+rivals": 4,
        "choice+merit": 4,
        "design": 4,
        "merit": 4,
        "asking": 3,
        "asking+subject": 3,
        "choice": 3,
        "compare": 3,
        "compare+subject": 3,
        "need+asking": 3,
        "system": 3,
        "advice": 2,
        "domain": 2,
        "rivals": 2,
        "question": 1,
        "fault": -1,
        "feature": -1,
        "order": -1,
        "inquiry": -2,
        "courtesy.request": -3,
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
        "gain+metric": 10,
        "leap+stack": 7,
        "edit+stake": 4,
        "inquiry": 4,
        "scale": 4,
        "scope": 4,
        "stake": 4,
        "strain.collision": 4,
        "strain.hang": 4,
        "strain.slow": 4,
        "edit+scope": 3,
        "rivals": 3,
        "rivals+edit": 3,
        "run+stake": 3,
        "stake+proviso": 3,
        "stake+technical": 3,
        "strain.several": 3,
        "all+construct": 2,
        "stack": 2,
        "system": 2,
        "technical": 2,
        "all+technical": 1,
        "proviso": 1,
        "scope+stack": 1,
        "feature": -1,
        "product": -1,
        "setting.common": -1,
        "test": -1,
        "cosmetic": -2,
        "literal": -2,
        "domain.structure": -3,
        "rivals+also": -3,
        "question.explain": -4,
        "rivals+choice": -6,
    },
)
