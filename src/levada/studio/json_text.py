"""JSON files changed in place: what keeps its value keeps its bytes. New parts look like ADF's."""

import json
import re
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from levada.errors import SourceFile
from levada.frontends.configs import Entry, json_config


class Style(NamedTuple):
    indent: str = "\t"

    def written(self, value: Any, depth: int) -> str:
        text = json.dumps(value, indent=self.indent, ensure_ascii=False)
        return text.replace("\n", "\n" + self.indent * depth)


def rewritten(source: SourceFile, value: Any) -> str:
    """The file's text, changed to hold this value."""
    text = source.text
    if not text.strip():
        return Style().written(value, 0)
    indent = re.search(r"\n([ \t]+)", text)
    style = Style(indent[1] if indent else "\t")
    entry = json_config(source)
    return text[: entry.span.start] + _value(entry, value, style) + text[len(text.rstrip()) :]


def _value(old: Entry, new: Any, style: Style) -> str:
    if _same(old.value, new):
        source, start, end = old.span
        return source.text[start:end].rstrip()
    if not (old.value and new and type(old.value) is type(new) and isinstance(new, dict | list)):
        return style.written(new, len(old.route))
    source, start, end = old.span
    text = source.text[start:end].rstrip()
    members = [old.at(key) for key in old.value] if isinstance(new, dict) else list(old.each())
    # What stands before each member's value: a comma, space, and in an object its key.
    ends = [start + 1, *(member.span.end for member in members)]
    leads = {
        member.route: re.sub(r"^\s*,", "", source.text[after : member.span.start])
        for member, after in zip(members, ends, strict=False)
    }
    depth = len(old.route) + 1
    space = re.match(r"\s*", leads[members[-1].route])[0]  # type: ignore[index]
    parts = []
    for member, key, item in _paired(members, new):
        if member is not None:
            parts.append(leads[member.route] + _value(member, item, style))
        else:
            name = "" if key is None else f"{style.written(key, 0)}: "
            parts.append(space + name + style.written(item, depth))
    return text[0] + ",".join(parts) + text[ends[-1] - start :]


def _paired(
    members: list[Entry], new: dict[str, Any] | list[Any]
) -> list[tuple[Entry | None, str | None, Any]]:
    """Each new member, with the old one that it is a version of."""
    if isinstance(new, dict):
        by_key = {str(member.route[-1]): member for member in members}
        # A browser moves keys that look like numbers, so those that stay keep their old order.
        kept = iter(key for key in by_key if key in new)
        keys = [next(kept) if key in by_key else key for key in new]
        return [(by_key.get(key), key, new[key]) for key in keys]
    before, after = ([_label(each) for each in side] for side in ([m.value for m in members], new))
    paired: list[tuple[Entry | None, str | None, Any]] = []
    for _, first, last, start, end in SequenceMatcher(None, before, after, False).get_opcodes():
        olds = iter(members[first:last])
        paired += ((next(olds, None), None, item) for item in new[start:end])
    return paired


def _label(item: Any) -> str:
    """The same before and after a browser has had it."""
    text = json.dumps(item.get("name", item) if isinstance(item, dict) else item)
    return json.dumps(json.loads(text, parse_int=float), sort_keys=True)


def _same(old: Any, new: Any) -> bool:
    """As far as a browser can tell, to which every number is a double."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_same(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    if type(old) in (int, float) and type(new) in (int, float):
        return bool(old == new or float(str(old)) == float(str(new)))
    return type(old) is type(new) and bool(old == new)
