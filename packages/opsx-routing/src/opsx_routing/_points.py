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
        "run+test": 5,
        "chore": 4,
        "file.document": 4,
        "domain.structure": 3,
        "remark+order": 3,
        "show": 3,
        "asking+lookup": 2,
        "assignment": 2,
        "detail": 2,
        "filename": 2,
        "lookup.amount": 2,
        "need+quote": 2,
        "put+number": 2,
        "quote": 2,
        "run": 2,
        "setting+number": 2,
        "setting.text": 2,
        "value": 2,
        "workspace": 2,
        "add": 1,
        "add+line": 1,
        "change.switch": 1,
        "edit": 1,
        "file": 1,
        "instead": 1,
        "literal": 1,
        "need+value": 1,
        "remove": 1,
        "test": 1,
        "add+construct": -1,
        "add+product": -1,
        "make": -1,
        "product": -1,
        "repair": -1,
        "setting.common": -1,
        "show.find": -1,
        "all+construct": -2,
        "also": -2,
        "build.behave": -2,
        "build.reshape": -2,
        "construct": -2,
        "edit+stake": -2,
        "further": -2,
        "need": -2,
        "scope": -2,
        "show+product": -2,
        "step": -2,
        "system": -2,
        "technical": -2,
        "all+technical": -3,
        "compare": -3,
        "cosmetic.layout": -3,
        "proviso": -3,
        "stake": -3,
        "stake+proviso": -3,
        "strain": -3,
        "add+test": -4,
        "condition.each": -4,
        "condition.when": -4,
        "design": -4,
        "domain": -4,
        "merit": -4,
        "scale": -4,
        "want": -4,
        "advice": -5,
        "asking+choice": -5,
        "build.write": -5,
        "edit+scope": -5,
        "feature": -5,
        "inquiry": -5,
        "scope+stack": -5,
        "stake+technical": -5,
        "leap+stack": -6,
        "fault": -7,
        "hazard": -7,
        "question": -7,
        "hazard.continuity": -9,
        "reasoning": -9,
        "rivals": -9,
        "list": -20,
    },
)

#: Whether it asks for an argument or a decision.
JUDGEMENT = Scale(
    needed=10,
    points={
        "reasoning": 14,
        "choice.versus": 7,
        "need+choice": 7,
        "asking+advice": 6,
        "asking+choice": 6,
        "design+subject": 6,
        "compare.weigh": 5,
        "asking+rivals": 4,
        "asking+subject": 4,
        "choice+merit": 4,
        "compare+advice": 4,
        "design": 4,
        "need+asking": 4,
        "advice": 3,
        "asking": 3,
        "asking+merit": 3,
        "choice": 3,
        "compare": 3,
        "merit": 3,
        "system": 3,
        "compare+subject": 2,
        "domain": 2,
        "rivals": 2,
        "question": 1,
        "literal": -1,
        "order": -1,
        "fault": -2,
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
        "edit+stake": 4,
        "inquiry": 4,
        "proviso": 4,
        "rivals+edit": 4,
        "scale": 4,
        "scope": 4,
        "stake": 4,
        "strain.collision": 4,
        "strain.hang": 4,
        "strain.slow": 4,
        "rivals": 3,
        "all+construct": 2,
        "edit+scope": 2,
        "stack": 2,
        "stake+proviso": 2,
        "stake+technical": 2,
        "system": 2,
        "all+technical": 1,
        "scope+stack": 1,
        "technical": 1,
        "cosmetic": -1,
        "product": -1,
        "setting.common": -1,
        "test": -1,
        "construct": -2,
        "literal": -2,
        "domain.structure": -3,
        "question.explain": -4,
        "rivals+choice": -6,
    },
)
