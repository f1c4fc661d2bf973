"""Keeping secret values out of what is recorded and shown."""

import json
import re
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any
from urllib.parse import quote

from levada.errors import LevadaError

HIDDEN = "**********"
_SHORTEST = 4
_FEW = 100
_KEYS = "account|access|api|private|storage|subscription|function|shared|encryption|signing"
_NAMES = rf"passw(?:or)?d|passphrase|pwd|secret|token|credential|(?:{_KEYS})[-_ ]?key"
_SECRET_NAME = re.compile(
    rf"{_NAMES}|connection[-_ ]?string|(?:^|[-_ ])sas|(?-i:[a-z](?:Sas|SAS))", re.IGNORECASE
)
_IN_TEXT = re.compile(
    rf"(?P<url>://[^/:@\s]*:)[^/\s]+(?=@)|(?P<pair>(?:{_NAMES}|\bsig)=)[^;&\s]+", re.IGNORECASE
)
_QUOTED = re.compile(r"`([^`]*)`")


def has_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


class Secrets:
    def __init__(self) -> None:
        self._by_start: dict[str, set[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._by_start)

    def add(self, value: Any) -> None:
        """Every text in a value, also as JSON and as a URL spell it."""
        for text in (text for text in _texts_in(value) if len(text) >= _SHORTEST):
            in_json = (json.dumps(text, ensure_ascii=each)[1:-1] for each in (True, False))
            for spelling in (text, *in_json, quote(text, safe="", errors="replace")):
                self._by_start.setdefault(spelling[:_SHORTEST], set()).add(spelling)

    def add_named(self, value: Any) -> None:
        """The members that are named like a secret, at any depth."""
        if isinstance(value, dict):
            for name, item in value.items():
                (self.add if has_secret_name(name) else self.add_named)(item)
        elif isinstance(value, list):
            for item in value:
                self.add_named(item)

    def hide(self, text: str) -> str:
        starts: Iterable[str] = self._by_start
        if len(self._by_start) > _FEW:  # a secure Lookup gives thousands
            starts = {text[at : at + _SHORTEST] for at in range(len(text))}
        found = (each for start in starts for each in self._by_start.get(start, ()) if each in text)
        for secret in sorted(found, key=len, reverse=True):
            text = text.replace(secret, HIDDEN)
        return _IN_TEXT.sub(lambda found: (found["url"] or found["pair"]) + HIDDEN, text)

    def hide_in(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.hide_in(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.hide_in(item) for item in value]
        if type(value) in (int, float):
            is_secret = str(value) in self._by_start.get(str(value)[:_SHORTEST], ())
            return HIDDEN if is_secret else value
        return self.hide(value) if isinstance(value, str) else value

    def hide_error(self, error: LevadaError) -> LevadaError:
        """A message may quote a part of a secret, so it quotes only what is in the user's file."""
        written = error.span.source.text.lower() if error.span else ""

        def if_written(quoted: re.Match[str]) -> str:
            return quoted[0] if not self or quoted[1].lower() in written else f"`{HIDDEN}`"

        hidden = copy(error)
        hidden.message = _QUOTED.sub(if_written, self.hide(error.message))
        hidden.hint = self.hide_in(error.hint)
        hidden.__notes__ = self.hide_in(getattr(error, "__notes__", []))
        hidden.args = hidden.message, hidden.span, hidden.hint
        return hidden


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
