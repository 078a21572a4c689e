"""What a request asks for, where no single term says so and a combination does."""

from opsx_routing._reading import Reading
from opsx_routing._vocabulary import Kind

_NEVER_MECHANICAL: frozenset[Kind] = frozenset(
    {"reasoning", "design", "work", "fault", "question", "step", "proviso"}
)
_FAR_REACHING: frozenset[Kind] = frozenset({"scope", "stack", "technical"})
_SUBJECTS: frozenset[Kind] = frozenset({"stack", "system", "domain", "stake"})


def is_risky(reading: Reading) -> bool:
    """Say whether a change reaches far, however easy its verb: "just swap Flask for Django"."""
    terms, opening = reading.terms, reading.opening
    if "cosmetic" in opening:
        # A misspelt name that others already use is no longer cosmetic.
        return "stake" in opening and ("construct" in opening or "technical" in opening)
    if "change" not in opening:
        return "stake" in opening and "proviso" in opening
    if "stake" in terms:
        return "proviso" in terms or ("stake" in opening and "setting" not in opening)
    if "stack" in opening:
        return terms["stack"] > 1 or "scope" in opening or "proviso" in opening
    return "scope" in opening and ("technical" in opening or "proviso" in opening)


def seeks_judgement(reading: Reading) -> bool:
    """Say whether a question asks what to choose, and not what is so or what went wrong."""
    opening = reading.opening
    if "fault" in opening or "cosmetic" in opening:
        return False
    designed = not _SUBJECTS.isdisjoint(opening) or reading.terms.get("technical", 0) > 1
    return "advice" in opening or ("choice" in opening and designed)


def is_mechanical(reading: Reading) -> bool:
    """Say whether the first sentence orders mechanical work and nothing else asks for more."""
    terms, opening = reading.terms, reading.opening
    if not _NEVER_MECHANICAL.isdisjoint(terms):
        return False
    if "cosmetic" in opening:
        ordered = not opening.isdisjoint(("repair", "edit", "addition", "mechanical"))
        return ordered and not ("also" in terms and ("construct" in terms or "product" in terms))
    if "repair" in terms or "stake" in terms:
        return False
    if "change" in opening:
        if not _FAR_REACHING.isdisjoint(terms):
            return False
        if "setting" in opening and "also" not in terms and "construct" not in terms:
            return True
    if "product" in terms or "causing" in terms:
        return False
    changes = "edit" in terms or "addition" in terms
    changes_code = changes and ("construct" in terms or "technical" in terms)
    if "mechanical" in opening:
        return not (changes_code and "also" in terms)
    if changes_code:
        return False
    if "document" in opening:
        return "edit" in opening or "addition" in opening
    if "filename" in opening and "filing" in opening:
        return True
    return "edit" in opening and "object" in opening


def names_a_place(reading: Reading) -> bool:
    """Say whether a mechanical request's hard subject only says where: "run the auth tests"."""
    opening = reading.opening
    return "also" not in reading.terms and (
        "cosmetic" in opening or ("mechanical" in opening and "object" in opening)
    )
