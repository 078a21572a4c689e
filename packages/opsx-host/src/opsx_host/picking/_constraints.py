"""From the words of `/pick-model` or `opsx pick` to a constraint that is known to leave a pick."""

from collections import Counter

import attrs

from opsx_host.errors import UsageError, UserError
from opsx_host.picking._available import AvailableModels
from opsx_host.picking._picker import Picker
from opsx_host.picking._selection import reset_time
from opsx_render import Failure, Notice, Voice, plain
from opsx_routing import scope_words
from opsx_select import Pool, SelectorSyntaxError, parse_command


def constrain(available: AvailableModels, text: str) -> Picker:
    """Return a picker under the constraint that `text` describes.

    Raises:
        SelectorSyntaxError: If the text is malformed.
        Refusal: If it scopes a skipped role, or leaves nothing to pick.
    """
    picker = Picker(available, parse_command(text, scope_words(available.conditions.role_ids)))
    scope = picker.scope
    for role in scope:
        if picker.role_tier(role) is None:
            raise UsageError("picking.skipped_scope", role=role)
    if not any(picker.pool(role).candidates for role in scope or ("default",)):
        raise _no_match(picker, picker.pool(scope[0] if scope else "default"))
    return picker


def _no_match(picker: Picker, pool: Pool) -> UserError:
    selectors = picker.constraint.selectors or "--china"
    if pool.earliest_reset:
        time = reset_time(pool.earliest_reset)
        return UserError("picking.no_match_until", selectors=selectors, time=time)
    if pool.reaching("vision"):
        return UserError("picking.no_match_vision", selectors=selectors)
    counts = Counter(candidate.provider for candidate in pool.reaching("selector"))
    providers = [f"{provider}({count})" for provider, count in counts.most_common()]
    return UserError("picking.no_match", selectors=selectors, providers=providers or "-")


def syntax_text(voice: Voice, error: SelectorSyntaxError) -> str:
    """Word a syntax error, with a caret and the roles that may be named."""
    return "\n".join((*_located(voice, error), *map(voice.tell, _roles(error))))


def failure(voice: Voice, picker: Picker, error: SelectorSyntaxError | UserError) -> Failure:
    """Describe an error of `/pick-model`. `picker` has the constraint that still holds."""
    usage = Notice("picking.usage")
    if isinstance(error, SelectorSyntaxError):
        found = Failure("usage", _located(voice, error), [usage, *_roles(error)])
    elif isinstance(error, UsageError):
        found = Failure("usage", [voice.tell(error.notice)], [usage])
    else:
        found = Failure("refused", [voice.tell(error.notice)], [Notice("choices.hint_failed")])
    selectors = picker.constraint.selectors
    return attrs.evolve(found, selectors=selectors, scope=picker.scope, china=picker.china)


def _located(voice: Voice, error: SelectorSyntaxError) -> list[str]:
    problem = voice.say(f"picking.{error.code}", word=f'"{error.word}"')
    return [problem, f"  {plain(error.text)}", f"  {error.caret}"]


def _roles(error: SelectorSyntaxError) -> list[Notice]:
    return [Notice("picking.roles", roles=error.vocabulary)] if error.vocabulary else []
