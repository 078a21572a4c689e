"""What each clue counts for or against, on the three scales that decide a band.

A clue is a concept or kind of `vocabulary/`, a literal of `_reading.py`, or a group or pair of
`_intent.py`. Points add up so that a word lost in translation seldom decides alone. They were tuned
on the development requests, for the label and for one band in all three languages.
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
    needed=5,
    points={
        "cosmetic": 10,
        "chore": 9,
        "file": 7,
        "run": 6,
        "filename": 5,
        "quote": 5,
        "show": 5,
        "line": 4,
        "lookup.amount": 4,
        "put+number": 4,
        "remove": 4,
        "setting": 4,
        "workspace": 4,
        "asking+lookup": 3,
        "change": 3,
        "literal": 3,
        "move": 3,
        "remark": 3,
        "add": 2,
        "add+line": 2,
        "edit+literal": 2,
        "identifier": 2,
        "instead": 2,
        "lookup.which": 2,
        "run+test": 2,
        "setting+number": 2,
        "value": 2,
        "order": 1,
        "add+product": -1,
        "make": -1,
        "need": -1,
        "repair": -1,
        "test": -1,
        "domain": -2,
        "product": -2,
        "system": -2,
        "also": -3,
        "build.behave": -3,
        "compare": -3,
        "condition.each": -3,
        "construct": -3,
        "merit": -3,
        "scale": -3,
        "show+product": -3,
        "stake+proviso": -3,
        "strain": -3,
        "add+construct": -4,
        "add+test": -4,
        "advice": -4,
        "design": -4,
        "proviso": -4,
        "step": -4,
        "build.reshape": -5,
        "condition.when": -5,
        "hazard": -5,
        "inquiry": -5,
        "scope": -5,
        "stake+technical": -5,
        "asking+choice": -6,
        "fault": -6,
        "feature.common": -6,
        "feature.work": -6,
        "scope+stack": -6,
        "stake": -6,
        "build.write": -7,
        "feature.testing": -7,
        "question": -7,
        "rivals": -8,
        "hazard.continuity": -9,
        "reasoning": -10,
        "list": -20,
        "also+hazard": -30,
    },
)

#: Whether it asks for an argument or a decision.
JUDGEMENT = Scale(
    needed=10,
    points={
        "reasoning": 15,
        "asking+advice": 8,
        "asking+choice": 7,
        "design+subject": 7,
        "need+choice": 7,
        "choice.versus": 6,
        "compare+subject": 5,
        "asking+merit": 4,
        "choice+merit": 4,
        "compare.weigh": 4,
        "system": 4,
        "advice": 3,
        "compare": 3,
        "design": 3,
        "merit": 3,
        "need+asking": 3,
        "asking": 2,
        "choice": 2,
        "rivals": 2,
        "asking+subject": 1,
        "choice+subject": 1,
        "domain": 1,
        "literal": -2,
        "order": -2,
        "fault": -3,
    },
)

#: Whether the work is hard: one hazard or hard subject, or hints that add up.
HARD = Scale(
    needed=6,
    points={
        "hazard": 12,
        "domain": 10,
        "stake": 6,
        "rivals+edit": 5,
        "scope": 5,
        "strain.collision": 5,
        "edit+stake": 4,
        "strain.hang": 4,
        "strain.slow": 4,
        "edit+scope": 3,
        "inquiry": 3,
        "proviso": 3,
        "rivals": 3,
        "scale": 3,
        "scope+stack": 2,
        "stack": 2,
        "stake+proviso": 2,
        "stake+technical": 2,
        "system": 1,
        "technical": 1,
        "construct": -1,
        "cosmetic": -1,
        "fault": -1,
        "literal": -1,
        "setting": -1,
        "test": -1,
        "feature": -2,
        "product": -2,
        "domain.structure": -4,
        "question.explain": -4,
        "rivals+choice": -6,
    },
)
