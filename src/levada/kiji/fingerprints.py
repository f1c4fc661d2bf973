"""What a producer's function does, if that is shown to depend on nothing but its row.

It may use plain values, the user's own functions, and libraries that only compute. Anything else
could read a file, the clock or a server, so a cell that it made earlier may be stale.
"""

import dis
import inspect
import linecache
import marshal
import re
import sys
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterator
from datetime import date, time, timedelta, timezone
from functools import cached_property
from itertools import pairwise
from numbers import Number
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any
from zoneinfo import ZoneInfo

from levada.kiji.stand_ins import StandIn

_PLAIN = NoneType, str, bytes, Number, range, date, time, timedelta, timezone, ZoneInfo
_MAPPINGS = dict, Counter, OrderedDict, defaultdict
_ONLY_COMPUTE = re.compile(
    r"_?(base64|binascii|bisect|builtins|calendar|cmath|collections|copy|csv|datetime|decimal"
    r"|difflib|fractions|functools|hashlib|heapq|html|ipaddress|itertools|json|math|operator|re"
    r"|statistics|string|struct|textwrap|typing|unicodedata|urllib\.parse|zlib|zoneinfo)(\..+)?"
)
_OUTWARD_BUILTINS = {"open", "input", "eval", "exec", "globals", "getattr", "vars", "__import__"}
_CLOCKS = {"now", "utcnow", "today"}
_FILLING = {"add", "append", "extend"}


class OutsideError(Exception):
    """Names something that the function uses, and that may change unseen."""


def behaviour(function: Any, *, trusted: bool = False) -> object:
    """Its file and the values that it uses, and the same of the user's code that it calls.

    What cannot be described raises `OutsideError`, unless the function is `trusted`.
    """
    if isinstance(function, StandIn):
        return function.program.texts, behaviour(function.function, trusted=trusted)
    return _Describer(trusted).value(type(function).__name__, function, frozenset())


class _Code:
    """A function's instructions, with those of the functions inside it."""

    def __init__(self, code: CodeType) -> None:
        self._steps = [step for each in _nested(code) for step in dis.get_instructions(each)]

    def named(self, *operations: str) -> list[str]:
        return sorted({step.argval for step in self._steps if step.opname in operations})

    @cached_property
    def attributes(self) -> frozenset[str]:
        return frozenset(self.named("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM"))

    @property
    def spelt(self) -> list[tuple[str, object]]:
        def argument(value: object) -> object:
            if isinstance(value, frozenset):  # whose order differs between processes
                return sorted(map(repr, value))
            return None if inspect.iscode(value) else repr(value)

        return [(step.opname, argument(step.argval)) for step in self._steps]

    def only_fills(self, name: str) -> bool:
        """Whether it adds to this collection and never looks at it, as for a log."""
        return all(
            after.opname in ("LOAD_ATTR", "LOAD_METHOD") and after.argval in _FILLING
            for step, after in pairwise(self._steps)
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF") and step.argval == name
        )


class _Describer:
    def __init__(self, trusted: bool) -> None:
        self._trusted = trusted
        self._seen: dict[tuple[int, frozenset[str]], Any] = {}

    def value(self, name: str, value: Any, attributes: frozenset[str]) -> object:
        """`attributes` are all that the code takes from anything, so perhaps from this."""
        if isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, re.Pattern):
            return value.pattern, value.flags
        if (key := (id(value), attributes)) in self._seen:
            return self._seen[key][0]
        self._seen[key] = len(self._seen), value  # held, so that its id is not used again
        if type(value) in (set, frozenset):
            return sorted(repr(self.value(name, item, attributes)) for item in value)
        if type(value) in (list, tuple):
            return [self.value(name, item, attributes) for item in value]
        if type(value) in _MAPPINGS:
            parts = getattr(value, "default_factory", None), *value, *value.values()
            return self.value(name, parts, attributes)
        if inspect.ismodule(value):
            return self._module(name, value, attributes)
        if inspect.isfunction(value) and _is_users(value.__code__.co_filename):
            return self._function(value)
        if hasattr(value, "cache_info"):  # of functools
            return self.value(name, value.__wrapped__, attributes)
        owner = getattr(value, "__self__", None)
        is_free = inspect.isroutine(value) and (owner is None or inspect.ismodule(owner))
        computes = _ONLY_COMPUTE.fullmatch(getattr(value, "__module__", None) or "")
        named = is_free or inspect.isclass(value)
        if computes and named and value.__name__ not in _OUTWARD_BUILTINS:
            return value.__module__, value.__qualname__
        self._outside(name)
        return None

    def _module(self, name: str, module: ModuleType, attributes: frozenset[str]) -> object:
        if _ONLY_COMPUTE.fullmatch(module.__name__):
            return module.__name__
        if not (_is_users(vars(module).get("__file__")) or module.__name__ == "urllib"):
            self._outside(name)
            return module.__name__
        taken = sorted(attributes & vars(module).keys())
        return [self.value(f"{name}.{each}", vars(module)[each], attributes) for each in taken]

    def _function(self, function: FunctionType) -> object:
        code, own = _Code(function.__code__), function.__code__
        globals_used = code.named("LOAD_GLOBAL", "LOAD_NAME")
        imported = {name for name in code.named("IMPORT_NAME") if not _ONLY_COMPUTE.fullmatch(name)}
        if (
            outward := imported
            | (_OUTWARD_BUILTINS & {*globals_used})
            | (_CLOCKS & code.attributes)
        ):
            self._outside(min(outward))
        outer = {name: function.__globals__.get(name) for name in globals_used}
        outer |= inspect.getclosurevars(function).nonlocals
        used = {
            name: self.value(name, value, code.attributes)
            for name, value in outer.items()
            if not (type(value) in (list, set) and code.only_fills(name))
        }
        kept = function.__defaults__, function.__kwdefaults__, vars(function)
        used[""] = self.value(function.__name__, kept, code.attributes)
        return (
            linecache.getlines(own.co_filename) or marshal.dumps(own),
            code.spelt,  # in a process that has reloaded the file, those lines are the old ones
            own.co_firstlineno,
            used,
        )

    def _outside(self, name: str) -> None:
        if not self._trusted:
            raise OutsideError(f"`{name}`")


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _nested(inner)


def _is_users(file: str | None) -> bool:
    """That a file is not part of Python or of an installed library."""
    libraries = f"{sys.prefix}/lib", f"{sys.base_prefix}/lib", "<frozen"
    return file is not None and not file.startswith(libraries)
