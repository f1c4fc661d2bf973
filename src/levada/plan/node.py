"""The base of every plan class."""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, cast, dataclass_transform

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        """Without the lock of Python 3.11's own, which costs a long flow a tenth of its time."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute = compute

        def __get__(self, node: object, _: object) -> Any:
            if node is None:
                return self
            value = node.__dict__[self._compute.__name__] = self._compute(node)
            return value


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class Node:
    """Subclasses are frozen dataclasses, equal only to themselves.

    A job uses few of them, so each gets its `__init__` when it is first called. `dataclass` would
    spend about 5% of a small job on compiling methods for all.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        def first_call(self: Node, /, *args: object, **kwargs: object) -> None:
            cls.__init__ = _initialiser(cls)  # type: ignore[method-assign]
            cls.__init__(self, *args, **kwargs)

        cls.__doc__ = cls.__doc__ or cls.__name__  # or it would work out a signature
        dataclass(init=False, eq=False, repr=False)(cls)
        cls.__init__ = first_call  # type: ignore[assignment,method-assign]

    def __setattr__(self, name: str, _: object) -> None:
        raise FrozenInstanceError(f"cannot assign to {name}")

    def __delattr__(self, name: str) -> None:
        raise FrozenInstanceError(f"cannot delete {name}")

    def __repr__(self) -> str:
        values = ", ".join(repr(getattr(self, each.name)) for each in fields(self))
        return f"{type(self).__name__}({values})"


def _initialiser(kind: type[Node]) -> Any:
    every = fields(kind)
    scope = {f"_{each.name}": each.default for each in every if each.default is not MISSING}
    spelt = {each: each.name + f"=_{each.name}" * (each.default is not MISSING) for each in every}
    named = [spelt[each] for each in every if each.kw_only]
    parameters = [spelt[each] for each in every if not each.kw_only] + ["*"] * bool(named) + named
    body = ["__own = self.__dict__", *(f"__own[{each.name!r}] = {each.name}" for each in every)]
    body += ["self.__post_init__()"] * hasattr(kind, "__post_init__")
    exec(f"def {kind.__name__}(self, {', '.join(parameters)}): {'; '.join(body)}", scope)
    return scope[kind.__name__]


@cache
def _compared_fields(kind: Any) -> tuple[str, ...]:
    return tuple(each.name for each in fields(kind) if each.name != "span")


class Value(Node):
    """A node that is equal to any other with the same fields, wherever it was written.

    Expressions share their parts, so the hash is kept: recomputing it would be exponential.
    """

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        return tuple([getattr(self, name) for name in _compared_fields(cast(Any, self.__class__))])

    @cached_property
    def _hash(self) -> int:
        return hash(self._identity)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            type(other) is type(self)
            and self._hash == other._hash
            and self._identity == other._identity
        )

    def __getstate__(self) -> dict[str, object]:
        # Hashes of text differ between processes, so cached values must not reach an executor.
        return {each.name: getattr(self, each.name) for each in fields(self)}
