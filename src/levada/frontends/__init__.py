"""Front ends: each parses one language, resolves it by its own rules and lowers it."""

import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from levada.errors import SourceFile, UsageError
from levada.folders import project_files
from levada.plan.job import FlowContext

if TYPE_CHECKING:
    from levada.frontends.adf.factory import Definition

# By a file's suffix, the module with `compile_flow(source, context)`. Where other files share the
# suffix, the module also has `is_flow(path)`. Where a file can hold several flows, it has
# `flow_names(path)`, and `compile_flow` takes the name from `FILE#NAME`.
_MODULES = {
    ".pig": "levada.frontends.pig.flow",
    **dict.fromkeys((".yml", ".yaml"), "levada.frontends.pinot.flow"),
    ".json": "levada.frontends.adf.flow",
    ".py": "levada.frontends.pipes.script",
}
# Python 3.11 lets its C code, such as the JSON reader, go as deep. At 50,000 that can crash.
_DEEPEST_CALLS = 25_000


def compile_flow(path: str, context: FlowContext, text: str | None = None) -> None:
    """Hand the steps of the flow in a file to a context. `text` stands in for the file's own."""
    path, name = file_and_name(path)
    module = _MODULES.get(Path(path).suffix.lower())
    if module is None:
        hint = f"a flow's name ends in {', '.join(_MODULES)}"
        raise UsageError(f"cannot tell what kind of flow {path} is", hint=hint)
    allow_deep_flows()
    source = read_flow(path) if text is None else SourceFile(path, text)
    import_module(module).compile_flow(source, context, *([name] if name else []))


def file_and_name(path: str) -> tuple[str, str | None]:
    """The parts of `export.json#Name`."""
    file, _, name = path.rpartition("#")
    return (file, name) if file.lower().endswith(".json") else (path, None)


def pipeline_at(path: str) -> "Definition | None":
    """The ADF pipeline that a path names. It has a runner of its own, as it is many flows."""
    file, name = file_and_name(path)
    if not file.lower().endswith(".json"):
        return None
    from levada.frontends.adf.factory import Factory
    from levada.frontends.adf.flow import chosen

    definition = chosen(Factory(file), name)
    return definition if definition.kind == "pipeline" else None


def flows_in(path: Path) -> list[str]:
    """The flows of a file or under a folder, as `compile_flow` takes them."""
    if path.is_dir():
        return [flow for file in find_flows(path) for flow in flows_in(file)]
    module = _MODULES.get(path.suffix.lower())
    names_in = getattr(import_module(module), "flow_names", None) if module else None
    names = names_in(path) if names_in else []
    return [f"{path}#{name}" for name in names] if len(names) > 1 else [str(path)]


def read_flow(path: str) -> SourceFile:
    return SourceFile.read(path, errors="replace")


def allow_deep_flows() -> None:
    """Long flows make deep plans. The parsers bound their depth."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _DEEPEST_CALLS))


def find_flows(folder: Path) -> Iterator[Path]:
    return filter(is_flow, project_files(folder))


def is_flow(path: Path) -> bool:
    if not ((module := _MODULES.get(path.suffix.lower())) and path.is_file()):
        return False
    test = getattr(import_module(module), "is_flow", None)
    return test is None or bool(test(path))
