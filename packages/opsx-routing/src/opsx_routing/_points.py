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
        "cosmetic": 7,
        "command": 6,
        "asking+lookup": 5,
        "chore": 5,
        "run+test": 5,
        "show": 5,
        "file.document": 4,
        "remark+order": 4,
        "domain.structure": 3,
        "need+quote": 3,
        "remove": 3,
        "add+line": 2,
        "assignment": 2,
        "change+setting": 2,
        "change.switch": 2,
        "detail": 2,
        "file": 2,
        "filename": 2,
        "literal": 2,
        "lookup.amount": 2,
        "put+number": 2,
        "quote": 2,
        "run": 2,
        "setting+number": 2,
        "setting.text": 2,
        "value": 2,
        "workspace": 2,
        "add": 1,
        "change": 1,
        "chore+technical": 1,
        "instead": 1,
        "move": 1,
        "need+value": 1,
        "test": 1,
        "product": -1,
        "add+construct": -2,
        "all+construct": -2,
        "all+technical": -2,
        "build.behave": -2,
        "build.reshape": -2,
        "construct": -2,
        "cosmetic.layout": -2,
        "need": -2,
        "repair": -2,
        "show+product": -2,
        "step": -2,
        "technical": -2,
        "add+product": -3,
        "also": -3,
        "further": -3,
        "proviso": -3,
        "scope": -3,
        "show.find": -3,
        "stake+proviso": -3,
        "add+test": -4,
        "compare": -4,
        "design": -4,
        "domain": -4,
        "edit+stake": -4,
        "scale": -4,
        "stake": -4,
        "strain": -4,
        "want": -4,
        "advice": -5,
        "asking+choice": -5,
        "condition.each": -5,
        "condition.when": -5,
        "edit+scope": -5,
        "inquiry": -5,
        "merit": -5,
        "scope+stack": -5,
        "stake+technical": -5,
        "feature": -6,
        "fault": -7,
        "hazard": -7,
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
        "design": 8,
        "asking+advice": 7,
        "asking+choice": 7,
        "choice.versus": 7,
        "design+subject": 7,
        "need+choice": 7,
        "asking+subject": 5,
        "compare.weigh": 5,
        "merit": 5,
        "asking+merit": 4,
        "asking+rivals": 4,
        "choice+merit": 4,
        "compare+advice": 4,
        "advice": 3,
        "asking": 3,
        "choice": 3,
        "compare": 3,
        "need+asking": 3,
        "system": 3,
        "compare+subject": 2,
        "domain": 2,
        "rivals": 2,
        "question": 1,
        "courtesy.request": -1,
        "fault": -1,
        "feature": -1,
        "inquiry": -2,
        "hazard": -3,
        "question.explain": -4,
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
        "rivals": 4,
        "scale": 4,
        "stake": 4,
        "strain.collision": 4,
        "strain.hang": 4,
        "strain.slow": 4,
        "rivals+edit": 3,
        "scope": 3,
        "stake+technical": 3,
        "strain.several": 3,
        "technical": 3,
        "all+construct": 2,
        "edit+scope": 2,
        "scope+stack": 2,
        "stack": 2,
        "stake+proviso": 2,
        "system": 2,
        "all+technical": 1,
        "fault": 1,
        "proviso": 1,
        "construct": -1,
        "feature": -1,
        "setting.common": -1,
        "test": -1,
        "cosmetic": -2,
        "literal": -2,
        "question.explain": -3,
        "domain.structure": -4,
        "rivals+choice": -6,
    },
)
