"""From the text of a condition to Python's syntax tree. Nothing is ever executed: `conditions` reads the tree."""

from __future__ import annotations

import ast
import keyword
import re

from .. import limits
from ..errors import CovermapError

MAX_CHARACTERS = 2_000
MAX_NESTING = 50

_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*')
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))
    | (?P<word>\w+)
    | (?P<sign>\*\*|//|<=|>=|==|!=|<>|[-+*/%<>=(),.\[\]])
    | \S""",
    re.VERBOSE,
)
# QGIS's expressions spell these differently from Python, and users know both.
_SPELLINGS = {"=": "==", "<>": "!=", "true": "True", "else": "True", "otherwise": "True"}
_SPELLINGS |= {word: word for word in ("and", "or", "not", "in")}
_HINTS = {
    "&": "Write 'and'.",
    "|": "Write 'or'.",
    "!": "Write 'not'.",
    "~": "Write 'not'.",
    "^": "For a power, write **.",
}
_HINTS |= dict.fromkeys("\"'", "Close the quotation.") | {"@": 'Put the whole name in quotes, as "dem@1".'}


def parse(text: str) -> ast.expr:
    """The syntax tree of a condition in Python's or QGIS's spelling. Raises `CovermapError` on a syntax error."""
    limits.require_at_most(
        len(text), MAX_CHARACTERS, "characters", "Split it, or give its parts names under 'Definitions'."
    )
    tokens = list(_TOKEN.finditer(text))
    if not tokens:
        raise CovermapError("it is empty. Write a condition such as b4 > 500, or 'else' for all remaining pixels.")
    _check_brackets([token[0] for token in tokens])
    words = [_in_python(token) for token in tokens]
    try:
        return ast.parse(" ".join(words), mode="eval").body
    except SyntaxError as error:
        raise CovermapError(_explain([token[0] for token in tokens], words)) from error
    except (RecursionError, MemoryError) as error:  # the parser's own stack is full
        raise too_deep() from error


def split_cells(text: str) -> list[str]:
    """Split a table given as one text, as on the command line, at the commas outside brackets and quotes."""
    cells = []
    start = depth = 0
    for mark in re.finditer(r"""(?<!\w)"[^"]*"|(?<!\w)'[^']*'|[][(),]""", text):
        depth = max(depth + (mark[0] in ("(", "[")) - (mark[0] in (")", "]")), 0)
        if mark[0] == "," and not depth:
            cells.append(text[start : mark.start()])
            start = mark.end()
    return [*cells, text[start:]]


def too_deep() -> CovermapError:
    """The error for a condition that is nested more than `MAX_NESTING` deep."""
    return CovermapError(f"it is nested more than {MAX_NESTING} deep. Give its parts names under 'Definitions'.")


def _in_python(token: re.Match[str]) -> str:
    word = token[0]
    if token["text"]:
        return ascii(word[1:-1])
    if token["number"]:
        if float(word) == float("inf"):
            raise CovermapError(f"'{word}' is too large a number.")
        return repr(float(word))
    if token["word"] and not word.isidentifier():
        raise CovermapError(f"'{word}' is neither a number nor a name. Put a name that starts with a digit in quotes.")
    if not token.lastgroup:
        shown = word if word.isprintable() else ascii(word)[1:-1]
        raise CovermapError(f"'{shown}' is not allowed. {_HINTS.get(word, '')}".strip())
    return _SPELLINGS.get(word.lower(), word)


def _check_brackets(words: list[str]) -> None:
    depth = 0
    for word in words:
        depth += (word in ("(", "[")) - (word in (")", "]"))
        if depth < 0:
            raise CovermapError(f"'{word}' closes a bracket that was not opened.")
        if depth > MAX_NESTING:
            raise too_deep()
    if depth:
        raise CovermapError("a bracket is opened and not closed.")


def _explain(typed: list[str], words: list[str]) -> str:
    """Name the first word that cannot stand where it does. Python's own positions differ between its versions."""
    wants_value = True
    for place, word in enumerate(words):
        before = words[place - 1] if place else ""
        is_value = word not in ("and", "or", "not", "in") and (word[0].isalnum() or word[0] in "_'\"" or word[0] > "~")
        if is_value and keyword.iskeyword(word) and word != "True":
            return f"'{typed[place]}' is a reserved word. If it is a name, put it in quotes."
        if wants_value:
            negates = word == "not" and before in ("", "(", "[", ",", "and", "or", "not")
            fits = is_value or negates or word in ("(", "[", "+", "-") or (word, before) in (("in", "not"), (")", "("))
        else:
            fits = not is_value and (word != "not" or words[place + 1 : place + 2] == ["in"])
        if not fits:
            position = f"follow {typed[place - 1]!r}" if place else "come first"
            return f"'{typed[place]}' cannot {position}."
        wants_value = not is_value and word not in (")", "]")
    return f"something is missing or out of place near '{typed[-1]}'."
