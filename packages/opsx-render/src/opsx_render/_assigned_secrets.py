"""Masks the value in `NAME=value` and `name: value`, where the name is a credential's.

Under a clear name every value is masked, unless it is recognisably a placeholder, code or the start
of a sentence. Under a name that only may be a credential's, the value has to look random.
"""

import re

from opsx_render._credential_names import is_credential, likelihood, words_of

MASK = "[secret]"

# A value is judged by its start alone, so a long one is not read again for each name in it.
_JUDGED = 160
_CHINESE = r"\u3000-\u9fff\uff00-\uffef"
_TYPE = (
    r"(?:&?str|[Ss]tring|bytes|int|bool|boolean|number|any|Any|Secret(?:Str|Bytes|String)?"
    r"|TEXT|text|Token|(?:Optional|Option|Final|Mapped)[\[<]\w{1,20}[\]>])"
)
_ASSIGNMENT = re.compile(
    rf"""
    (?P<name> (?<![\w.-])[\w.-]{{2,100}}+ | 密码 | 密钥 | 口令 | 令牌 )
    [\\"'`*\]”’]{{0,4}}+ [ \t]{{0,40}}+
    (?: :\ ?{_TYPE}(?:\ ?\|\ ?\w{{1,20}})?\ ?(?==) )?  # An annotation before a default.
    (?P<sign> [=!]==?+ | => | [:?]?= | :(?!:|//) | ： )
    (?: \*\*(?=\s) )?  # Bold that ends after the sign.
    (?P<gap> [ \t]*+ )
    """,
    re.VERBOSE | re.ASCII,
)
_SCHEME = re.compile(r"(?:bearer|basic|token) +", re.IGNORECASE)
_QUOTED = re.compile(
    r"""
    (?: \r?\n[ \t]++ (?!"[^"\n]*+":) )? [bfru]?
    (?: (?P<triple>"{3}|'{3}) (?P<long>(?:(?!(?P=triple))[\s\S])++) (?P=triple)
      | \\" (?P<escaped>(?:(?!\\").)*+) \\"
      | " (?P<double>(?:[^"\\\n]|\\.)*+) "
      | ' (?P<single>(?:[^'\\\n]|\\.|'')*+) '
      | [“‘] (?P<curly>[^“”‘’\n]*+) [”’]
    )
    """,
    re.VERBOSE,
)
_YAML_BLOCK = re.compile(
    r"""
    [|>][+-]? \r?\n (?P<indent>[ \t]++) (?P<lines>.++(?:\n(?P=indent).++)*+)
    | \r?\n [ \t]++ (?P<word>[^\s:]++) (?=\r?\n|\Z)
    """,
    re.VERBOSE,
)
_OPENING = re.compile(r"""(?:\*\*(?!\*)|`|\\?["'])?""")
# A value without quotes ends at a blank, or where the next pair of a query or a DSN begins.
_BARE = re.compile(rf"(?:(?![&;,][A-Za-z_]{{2,30}}=|\\n)[^\s`{_CHINESE}])++")
_CLOSING = ".,;:)]}\"'*\\”’"
_MORE_WORDS = re.compile(r"(?: [a-z]{2,20}+){2,11}+(?=[ \t]*+(?:[`\r\n#]|\Z))")

_PLACEHOLDER = re.compile(
    r"""
    \[secret\].* | \[(?i:redacted|masked|hidden)\] | \W{0,3} | [*.…•]+ | [xX]{3,}
    | \$[A-Z_][A-Z0-9_]* | \$[a-z_]+ | \$\d | \$\{[\w.]+\} | \$\(.*\) | \$?\{\{.*\}\}
    | \{[A-Za-z_.]+\} | <[A-Za-z _-]+> | %s | %[A-Z_]+% | %\(\w+\)s
    """,
    re.VERBOSE,
)
_CODE = re.compile(
    rf"""
    (?: {_TYPE} | (?i:true|false|none|null|nil|undefined|required|optional|yes|no) | key
      | \$\{{[\w.]+\}} | \{{[A-Za-z_.]+\}} | <[A-Za-z _-]+> | %\(\w+\)s
      | (?: self|this|process|os|req|request|settings|config|env|args|var|secrets|import )
        (?:\??\.[A-Za-z_]\w*+)++ !?
    ) (?= [.,;:)\]}}>"'`*]*+ (?:[\s{_CHINESE}]|\Z) | [,;)`] )
    | [A-Za-z_][\w.:?]*+ (?: \( (?:[^()]|\([^()]*+\))*+ \) | \[ [^\[\]]*+ \] ) (?![\w!@\#$%])
    | [A-Za-z_][\w.]*+ \( (?:["'\r\n]|\w++[=,]|\Z)
    | \$\( | \$?\{{\{{ | [\[{{] (?:[\s"'\[{{]|\w++:) | (?:await|new|lambda)\ \w
    """,
    re.VERBOSE,
)
_VARIABLE = re.compile(r"[A-Za-z_]+(?:\.[A-Za-z_]+)*")
_LINE_NUMBER = re.compile(r"\d{1,4}(?:[:-]\d{1,4})?")
_HASH_OR_UUID = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4}")
_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_ALTERNATION = re.compile(r"[A-Za-z][0-9]|[0-9][A-Za-z]|[a-z][A-Z](?![a-z]{2})")
_NO_WORD = re.compile(r"[a-z]{21}|[A-Z]{21}|(?=[a-z]{0,15}\d)[a-z\d]{16}|\D\d{9}|\d{9}\D")

# How the name of a change or a function begins, as in `reset-password: approved`.
_ACTION = re.compile(
    r"(?:add|fix|reset|forgot|rotate|remove|update|change|migrate|hash|check|verify|validate|get"
    r"|set|load|read|create|generate|test)[-_A-Z]"
)
_PLAIN_WORD = re.compile(r"[A-Za-z]?[a-z'’]{0,14}(?:-[a-z]{1,14})?")
_INFLECTED = re.compile(r"[a-z-]{3,}(?:ed|ing|ly|tion|ment|able)")
_COMMON_WORD = re.compile(
    r"a|an|the|it|its|it's|this|that|these|those|there|they|we|you|i|is|are|was|were|be|has|have"
    r"|had|do|does|did|can|cannot|could|may|must|should|will|would|\w+n['’]t|not|no|never|always"
    r"|only|still|now|also|too|all|any|each|every|both|one|some|same|in|on|at|to|of|for|from|by"
    r"|with|without|as|if|when|and|or|but|see|use|uses|used|add|set|sent|kept|read|reads|move"
    r"|hash|store|stores|check|checks|needs|lacks|leaks|comes|goes|expires|returns|accepts|allows"
    r"|contains|appears|empty|unset|plain|plaintext|weak|min|minimum|max|maximum|length|bcrypt"
)


class _Assignment:
    """A name and its sign in a text. `start` is where the value may begin."""

    def __init__(self, found: re.Match[str]) -> None:
        self.text, self.start = found.string, found.end()
        self.name, self.sign = found["name"], found["sign"]
        self.is_spaced = bool(found["gap"])
        is_path = self.sign == ":" and self.text.endswith(("/", "\\"), 0, found.start())
        self.is_clear = is_credential(self.name) and not is_path
        #: `name: value`, which is also how a sentence may go.
        self.is_label = self.sign in (":", "：")
        #: `NAME=value`, where a value without `$` is never a variable.
        self.is_shell = self.name.isupper() and self.sign == "=" and not self.is_spaced


def mask_assigned(text: str) -> str:
    """Mask each value that is given to a credential's name."""
    parts, copied, position = [], 0, 0
    while found := _ASSIGNMENT.search(text, position):
        position = found.end()
        if likelihood(found["name"]) != "none" and (span := _secret_span(_Assignment(found))):
            parts += [text[copied : span[0]], MASK]
            copied = position = span[1]
    return "".join([*parts, text[copied:]])


def is_placeholder(value: str) -> bool:
    """Say whether a value only stands for a credential, as `${TOKEN}` and `<your key>` do."""
    return _PLACEHOLDER.fullmatch(value) is not None


def looks_random(value: str) -> bool:
    """Say whether a value has a part that is no word, no number and no numbered word."""
    runs = _RUN.findall(value[:_JUDGED])
    return any(_NO_WORD.search(run) or len(_ALTERNATION.findall(run)) >= 3 for run in runs)


def _secret_span(given: _Assignment) -> tuple[int, int] | None:
    if _ends_a_string(given):
        return None
    found = _QUOTED.match(given.text, given.start)
    if found and found.lastgroup:
        start, end = found.span(found.lastgroup)
        if scheme := _SCHEME.match(given.text, start, end):
            start = scheme.end()
        value = given.text[start : min(end, start + _JUDGED)]
        is_secret = given.is_clear or _is_generated(value)
        return (start, end) if is_secret and not is_placeholder(value) else None
    if given.is_clear and given.is_label and (block := _YAML_BLOCK.match(given.text, given.start)):
        return block.span("lines" if block["lines"] else "word")
    # Without quotes, what follows a comparison or an arrow is code.
    if given.sign.startswith(("==", "!=", "=>")):
        return None
    return _bare_span(given)


def _ends_a_string(given: _Assignment) -> bool:
    """Say whether a quote after the sign closes the text around it, as in `input("Token: ")`."""
    if not re.match(r"""["'](?:[\s),;+]|\Z)""", given.text[given.start : given.start + 2]):
        return False
    line = given.text[max(given.start - _JUDGED, 0) : given.start].rpartition("\n")[2]
    return line.count(given.text[given.start]) % 2 == 1


def _bare_span(given: _Assignment) -> tuple[int, int] | None:
    text, start = given.text, given.start
    for prefix in (_OPENING, _SCHEME):
        if skipped := prefix.match(text, start):
            start = skipped.end()
    judged = text[start : start + _JUDGED]
    found = _BARE.match(judged)
    if not found or _CODE.match(judged) or not _is_secret(given, found[0], judged[found.end() :]):
        return None
    whole = (_BARE.match(text, start) or found)[0]
    end = start + len(whole.rstrip(_CLOSING))
    if whole.isalpha() and (more := _MORE_WORDS.match(text, end)):
        is_passphrase = not any(map(_is_prose, more[0].split()))
        end = more.end() if is_passphrase else end
    return start, end


def _is_secret(given: _Assignment, word: str, rest: str) -> bool:
    value = word.rstrip(_CLOSING)
    if is_placeholder(word) or is_placeholder(value) or _is_variable(given, value):
        return False
    if not given.is_clear or (given.is_label and _ACTION.match(given.name)):
        return _is_generated(value)
    if given.is_label and not given.is_spaced and _LINE_NUMBER.fullmatch(value):
        return False
    return not _begins_a_sentence(given, value, rest)


def _is_variable(given: _Assignment, value: str) -> bool:
    """Say whether a value is the name of another variable, as in `api_key=api_key`."""
    if given.is_shell or not _VARIABLE.fullmatch(value):
        return False
    own, last = given.name.rpartition(".")[2], value.rpartition(".")[2]
    if words_of(last) == words_of(own):
        return True
    is_code = given.is_spaced and not given.is_label
    is_compound = len(words_of(last)) > 1
    if "." in value:
        return is_code or is_credential(last)
    return is_compound and is_credential(last) and (is_code or last.isupper())


def _begins_a_sentence(given: _Assignment, value: str, rest: str) -> bool:
    if not given.is_spaced or not _PLAIN_WORD.fullmatch(value):
        return False
    goes_on = re.match(r" [\w`]", rest) is not None
    if not given.is_label:
        return goes_on and _COMMON_WORD.fullmatch(value) is not None
    if _COMMON_WORD.fullmatch(value.lower()):
        return True
    # A password may well be a word. A token is not.
    is_token = given.name.lower() in ("token", "credentials", "authorization")
    return goes_on and (is_token or _is_prose(value))


def _is_prose(word: str) -> bool:
    return bool(_COMMON_WORD.fullmatch(word.lower()) or _INFLECTED.fullmatch(word.lower()))


def _is_generated(value: str) -> bool:
    return looks_random(value) and not _HASH_OR_UUID.fullmatch(value)
