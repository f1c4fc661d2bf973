"""Parses lexemes by pig.lark, whose keywords are names in some places."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from levada.errors import ParseError
from levada.frontends.parsing.lalr import Lexeme, Parser
from levada.frontends.parsing.passage import Passage
from levada.frontends.parsing.tables import Tables, tables_of

# The keywords that Pig also takes as names.
_SOFT_KEYWORDS = {"rank", "cube", "in", "when", "then", "else", "end"}
_BEFORE_COLON = {"null", "true", "false", "end"}


@cache
def _tables() -> Tables:
    return tables_of(Path(__file__).with_name("pig.lark"), "statement", "schema", "condition")


def parse(start: str, lexemes: Sequence[Lexeme], passage: Passage, builder: object) -> Any:
    """What `builder` makes of the rule `start`."""
    lexemes = _with_map_casts(lexemes)
    parser = Parser(_tables(), start, passage, builder)

    def terminal(index: int) -> str:
        symbol = _terminal(lexemes, index)
        is_soft = symbol.lower() in _SOFT_KEYWORDS or _calls_distinct(lexemes, index)
        return "NAME" if is_soft and not parser.accepts(symbol) else symbol

    def refusal(index: int, expected: set[str]) -> ParseError:
        from levada.frontends.pig.parsing.messages import syntax_error

        return syntax_error(lexemes, index, expected, _tables().terminals, passage)

    return parser.parse(lexemes, terminal, refusal)


def _calls_distinct(lexemes: Sequence[Lexeme], index: int) -> bool:
    """One built-in function has a keyword's name."""
    return [each.text for each in lexemes[index : index + 2]] == ["Distinct", "("]


def _with_map_casts(lexemes: Sequence[Lexeme]) -> list[Lexeme]:
    """Puts the keyword into `([int]) x`, a cast that only its operand tells from a map."""
    opened: list[int] = []
    casts: set[int] = set()
    for index, lexeme in enumerate(lexemes[:-2]):
        if lexeme.text == "[":
            opened.append(index)
        elif lexeme.text == "]" and opened:
            start = opened.pop()
            bracketed = lexemes[start - 1].text + lexemes[index + 1].text == "()"
            operand = _terminal(lexemes, index + 2)
            if bracketed and operand in ("NAME", "DOTTED", "POSITION", "GROUP", "LPAR"):
                casts.add(start)
    result = []
    for index, lexeme in enumerate(lexemes):
        if index in casts:
            result.append(lexeme._replace(kind="NAME", text="map"))
        result.append(lexeme)
    return result


def _terminal(lexemes: Sequence[Lexeme], index: int) -> str:
    kind, text, _, end = lexemes[index]
    if kind == "STRING" and ("\n" in text or "\r" in text):
        return "MULTILINE"
    if kind not in ("NAME", "SYMBOL"):
        return kind
    word = text.lower()
    if kind == "NAME":
        before = lexemes[index - 1].text if index else ""
        after = lexemes[index + 1].text if index + 1 < len(lexemes) else ""
        # Any word can be part of a Java class's name.
        if before in (".", "$") and (word != "group" or after == "."):
            return kind
        if after == "." and word not in ("group", "end"):
            return kind
        # Pig's lexer takes any word that touches a colon for a name: `AS (input:int)`.
        if after == ":" and lexemes[index + 1].start == end and word not in _BEFORE_COLON:
            return kind
        if word in ("rank", "cube") and after in ("=", ",", ";"):
            return kind
    return _tables().terminals.get(word, kind)
