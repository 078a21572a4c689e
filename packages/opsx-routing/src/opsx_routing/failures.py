"""What a failed request says about its model and its account.

omp's own classification comes first, then the status, then the words.
"""

import re
from collections.abc import Collection
from typing import Literal

import attrs

__all__ = ["LASTING", "Kind", "Lesson", "lesson"]

#: A fault that passes, a spent quota window, a key that is refused, a model that this account may
#: not use, and an account with no money.
Kind = Literal["passing", "spent", "bad_key", "not_allowed", "no_money"]

#: The kinds that no waiting will cure.
LASTING: tuple[Kind, ...] = ("not_allowed", "no_money")

_MINUTE, _HOUR = 60, 3600
_LONGEST_TEXT = 2000
# No window is longer than a month, so a later reset was misread.
_LONGEST_RESET = 32 * 24 * _HOUR

_OWN_FAULT_FLAGS = {
    *("context_overflow", "payload_rejected", "stale_item", "content_blocked", "grammar"),
    *("thinking_loop", "malformed_call", "empty_response", "fast_mode"),
}


def _words(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns).replace(" ", r"[\W_]+"), re.IGNORECASE)


_OWN_FAULT = _words(
    r"too (long|large)|context (length|window)|invalid argument|item with id|previous response",
    r"\b(parameters?|images?|vision|tools?|function|schema|temperature|reasoning|thinking)\b",
    r"max (output |completion )?tokens|content (policy|filter)|moderation|过长|超长|敏感",
)
_NOT_ALLOWED = _words(
    r"credits required|credits are required|bad model name|named models unavailable",
    r"(unknown|invalid|unsupported|no such) model|no endpoints found",
    r"model.{0,120}(not|n t) (found|exists?|supported|allowed|enabled|offered|included|permitted)",
    r"(not |un)(available|offered|included|supported) (on|in|for|with|under|to)"
    r".{0,30}(plan|subscription|account|tier|region|country)",
    r"(no|not have|n t have) (access|permission).{0,80}model|upgrade.{0,40}to (use|access)",
    r"requires? (an? )?\w* ?(subscription|plan)",
    r"模型不存在|不支持.{0,10}模型|无权.{0,10}模型|未开放.{0,40}权限|套餐.{0,10}不(支持|包含)",
)
_WRONG_PLACE = _words(r"location is not supported|unsupported country|territory not supported")
_NO_MONEY = _words(
    r"insufficient (account )?(balance|credits?|funds|quota)|out of (extra usage|credits?|funds)",
    r"balance is (too low|insufficient|exhausted)|no credits|(run|used) (out of|all).{0,30}credits",
    r"payment required|billing (hard limit|is not|not active)|in arrears|overdue",
    r"subscription (has )?expired|余额不足|欠费|请充值|套餐已(到期|过期)",
)
_BAD_KEY = _words(
    r"(invalid|incorrect|missing) (x )?api key|api key (is )?(not valid|invalid|expired)",
    r"unauthenticated|令牌.{0,6}(过期|无效)|身份验证失败",
)
_SPENT = _words(r"usage limit|quota|resource exhausted|limit (reached|exceeded)|使用上限|限额|额度")
_THROTTLED = _words(r"rate ?limit|too many requests|concurren|请求过(多|于频繁)|并发")
_BUSY = _words(r"overloaded|capacity|server error|internal error|unavailable|timed? ?out|deadline")
_NO_CONNECTION = _words(
    r"(unable to|could not|cannot|failed to) connect|connection (error|refused|reset|closed|fail)",
    r"fetch failed|enotfound|econn|socket|network error",
)


@attrs.frozen
class Lesson:
    """What to avoid after a failure, and for how many seconds."""

    kind: Kind
    seconds: float
    whole_provider: bool = False


def lesson(
    status: int | None,
    message: str,
    flags: Collection[str] = (),
    retry_after: float | None = None,
) -> Lesson | None:
    """Say what an error teaches. The request's own fault teaches nothing.

    `flags` are omp's classification, and `retry_after` the delay that the provider stated.
    """
    text = message[:_LONGEST_TEXT]
    stated = min(retry_after, _LONGEST_RESET) if retry_after and retry_after > 0 else None
    if status is not None and status >= 500:
        return Lesson("passing", stated or _MINUTE)
    if _is_own_fault(status, text, flags):
        return None
    if _WRONG_PLACE.search(text):
        return Lesson("not_allowed", 6 * _HOUR, whole_provider=True)
    # A refusal that comes with a time to try again is a limit, whatever it is called.
    if not stated and (refusal := _lasting(status, text, flags)):
        return refusal
    if status == 401 or "login_expired" in flags or _BAD_KEY.search(text):
        return Lesson("bad_key", 30 * _MINUTE, whole_provider=True)
    if "usage_limit" in flags or status == 402:
        return Lesson("spent", stated or 5 * _MINUTE)
    if status == 429 or _SPENT.search(text) or _THROTTLED.search(text):
        if stated:
            return Lesson("spent" if stated > 5 * _MINUTE else "passing", stated)
        return Lesson("spent" if _SPENT.search(text) else "passing", 5 * _MINUTE)
    return _passing(status, text, flags, stated)


def _is_own_fault(status: int | None, text: str, flags: Collection[str]) -> bool:
    if status in (401, 402, 429) or "account_policy" in flags:
        return False
    if status == 413 or not _OWN_FAULT_FLAGS.isdisjoint(flags):
        return True
    if "usage_limit" in flags or _NO_MONEY.search(text) or _BAD_KEY.search(text):
        return False
    # A model's own name may hold one of the words, as in `glm-vision`.
    return bool(_OWN_FAULT.search(re.sub(r"\w+(-[\w.]+)+", " ", text)))


def _lasting(status: int | None, text: str, flags: Collection[str]) -> Lesson | None:
    if "account_policy" in flags or status == 404 or _NOT_ALLOWED.search(text):
        return Lesson("not_allowed", 6 * _HOUR)
    only_throttled = "transient" in flags and "usage_limit" not in flags and status == 429
    if status == 402 or (_NO_MONEY.search(text) and not only_throttled):
        return Lesson("no_money", 6 * _HOUR, whole_provider=True)
    return None


def _passing(
    status: int | None, text: str, flags: Collection[str], stated: float | None
) -> Lesson | None:
    if status == 403:
        return Lesson("passing", stated or 30 * _MINUTE)
    if status is not None and status >= 400 and status != 408:
        return None
    if _NO_CONNECTION.search(text):
        return Lesson("passing", 2 * _MINUTE, whole_provider=True)
    if status == 408 or "transient" in flags or "timeout" in flags or _BUSY.search(text):
        return Lesson("passing", stated or _MINUTE)
    return None
