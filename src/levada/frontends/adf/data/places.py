"""`--map`: what stands in, on this machine, for a dataset's store. No store itself is contacted."""

import re
import shlex
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from levada.errors import PathError, Span, UsageError
from levada.folders import behind_link
from levada.frontends.adf.data.datasets import FILE_KINDS, Dataset, store_path
from levada.plan.job import FlowContext
from levada.table_names import DELTA_FOLDER, IN_WAREHOUSE, is_database

KIND_BY_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), "delimited"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".xlsx", ".xlsm"), "excel"),
    **{f".{kind}": kind for kind in ("parquet", "avro", "orc")},
}
_USUAL_SCHEMAS = ("", "dbo", "public")


class UnmappedError(PathError):
    """Nothing stands in for a store."""


class Lake(NamedTuple):
    """Folders of this machine, each for the path in the store that it holds."""

    roots: tuple[tuple[str, Path], ...]
    dataset: Dataset

    def local(self, path: str) -> Path:
        names = store_path(path).split("/")
        if ".." in names or "\0" in path:
            raise PathError(f"the path `{path}` leads out of its folder", self.dataset.span)
        for prefix, root in self.roots:
            start = prefix.split("/") if prefix else []
            if names[: len(start)] == start:
                return root.joinpath(*names[len(start) :])
        raise unmapped(self.dataset)


class OneFile(NamedTuple):
    path: Path

    @property
    def written(self) -> Path:
        return behind_link(self.path)


class Table(NamedTuple):
    """By the name that a context knows it by."""

    name: str

    @property
    def is_database(self) -> bool:
        return is_database(self.name)


Place = Lake | OneFile | Table


def suffix_kind(path: str | Path) -> str | None:
    suffixes = [each.lower() for each in PurePosixPath(path).suffixes[-2:]]
    packed = suffixes[-1:] in ([".gz"], [".bz2"], [".deflate"])
    return KIND_BY_SUFFIX.get("".join(suffixes[:-1] if packed else suffixes[-1:]))


def delta_table(folder: Path, past: str = "") -> Table:
    return Table(f"{DELTA_FOLDER}{quote(str(folder.resolve()))}{past}")


def place_of(dataset: Dataset, context: FlowContext) -> Place:
    """The most particular mapping wins: the stream's, the dataset's, the path's, the service's."""
    if own := own_place(dataset, context):
        return own
    if dataset.kind not in (*FILE_KINDS, "delta"):
        return table_place(*dataset.table, dataset, context)
    found: dict[str, str] = {}
    for service in (*dataset.services, ""):
        for key, target in context.settings.map.items():
            first, path = store_path(key)[: len(service)], store_path(key)[len(service) :]
            if not service or (first.lower() == service.lower() and path[:1] in ("", "/")):
                found.setdefault(store_path(path), target)
    whole = store_path(dataset.folder, dataset.file)
    roots = [
        (prefix, _local(found[prefix], dataset.span))
        for prefix in sorted(found, key=len, reverse=True)
        if not prefix or prefix.partition("/")[0] == (dataset.container or whole).partition("/")[0]
    ]
    if not roots:
        raise unmapped(dataset)
    return Lake(tuple(roots), dataset)


def own_place(
    dataset: Dataset, context: FlowContext, names: tuple[str, ...] | None = None
) -> Place | None:
    """What is mapped to the dataset's own name, or to its stream's."""
    names = dataset.names if names is None else names
    if (target := mapped_target(names, context)) is None:
        return None
    is_files = dataset.kind in (*FILE_KINDS, "delta")
    place = _place(target, dataset, context, is_files)
    if isinstance(place, Table):
        return completed(
            place, dataset.table if not is_files else ("", dataset.names[-1].lstrip("@")), context
        )
    if isinstance(place, OneFile):
        return place
    if (place / "_delta_log").is_dir():
        return delta_table(place)
    if not is_files:
        return _in_folder(place, *dataset.table) or OneFile(place)
    return Lake(((dataset.folder, place), (store_path(dataset.container), place)), dataset)


def table_place(schema: str, name: str, dataset: Dataset, context: FlowContext) -> OneFile | Table:
    """For a table of the dataset's database, by a mapping of the table's name or the service's."""
    own = table_target(schema, name, dataset, context)
    if (target := own or mapped_target(dataset.services, context)) is None or not name:
        raise unmapped(dataset, (schema, name))
    place = _place(target, dataset, context, is_files=not own)
    if isinstance(place, Table):
        return completed(place, (schema, name), context)
    if isinstance(place, OneFile):
        return place
    if own:
        return delta_table(place) if (place / "_delta_log").is_dir() else OneFile(place)
    if place.resolve() == Path(context.settings.warehouse).resolve():
        return completed(Table(IN_WAREHOUSE), (schema, name), context)
    return _in_folder(place, schema, name) or delta_table(place / _table_name(schema, name))


def table_target(schema: str, name: str, dataset: Dataset, context: FlowContext) -> str | None:
    """What is mapped to a table's own name."""
    spellings = [f"{schema}.{name}", name] if schema else [name, f"dbo.{name}"]
    keys = [*(f"{each}/{table}" for each in dataset.services for table in spellings), *spellings]
    return mapped_target(tuple(keys), context) if name else None


def mapped_target(names: tuple[str, ...], context: FlowContext) -> str | None:
    targets = {key.lower(): target for key, target in context.settings.map.items()}
    return next((targets[name.lower()] for name in names if name.lower() in targets), None)


def _place(
    target: str, dataset: Dataset, context: FlowContext, is_files: bool
) -> Path | OneFile | Table:
    """A bare word is a table if it is no path here, unless a folder of files is expected."""
    if target.startswith(IN_WAREHOUSE) or is_database(target):
        return Table(target)
    path = _local(target, dataset.span)
    if path.is_file() or (suffix_kind(path) and not path.exists() and target[-1] != "/"):
        return OneFile(path)
    if re.fullmatch(r"[^\W_][\w.-]*", target) and not path.exists():
        table = Table(IN_WAREHOUSE + target)
        if not is_files or (target.count(".") < 2 and context.layout(table.name)):
            return table
    return path


def _local(target: str, span: Span) -> Path:
    target = re.sub(r"^file:(//(?=/))?", "", target)
    if "://" in target or target.startswith(IN_WAREHOUSE) or not target:
        # It is not repeated, as a URL may hold a password.
        hint = "a table or a database can stand in for a dataset, by the dataset's name"
        raise UsageError("this store must be mapped to a folder on this machine", span, hint)
    return Path(target)


def completed(place: Table, table: tuple[str, str], context: FlowContext) -> Table:
    """A whole warehouse or database stands for another's tables by their own names."""
    schema, name = table
    if place.is_database and "#" not in place.name:
        qualified = schema.lower() not in _USUAL_SCHEMAS and place.name.lower().startswith("post")
        return Table(f"{place.name}#{quote(f'{schema}.{name}' if qualified else name)}")
    if place.name != IN_WAREHOUSE:
        return place
    spelt = f"{IN_WAREHOUSE}{_word(schema or 'dbo')}.{_word(name)}"
    return Table(spelt if context.layout(spelt) else IN_WAREHOUSE + _table_name(schema, name))


def _table_name(schema: str, name: str) -> str:
    return _word(name) if schema.lower() in _USUAL_SCHEMAS else f"{_word(schema)}.{_word(name)}"


def _word(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name)


def _in_folder(folder: Path, schema: str, name: str) -> OneFile | Table | None:
    """A table's file or Delta folder, named after it."""
    children = sorted(folder.iterdir()) if folder.is_dir() and name else []
    for wanted in (f"{schema or 'dbo'}.{name}", _table_name(schema, name), name):
        for child in children:
            if child.name.lower() == wanted.lower() and child.is_dir():
                return delta_table(child) if (child / "_delta_log").is_dir() else OneFile(child)
            stem = re.sub(r"\.\w+(\.(gz|bz2|deflate))?$", "", child.name)
            if stem.lower() == wanted.lower() and suffix_kind(child):
                return OneFile(child)
    return None


def unmapped(dataset: Dataset, table: tuple[str, str] | None = None) -> UnmappedError:
    own, service = dataset.names[-1], dataset.services[-1] if dataset.services else None
    choices = []
    if dataset.kind in (*FILE_KINDS, "delta"):
        container = dataset.container
        what = f"the container `{container}`" if container else f"the store of {own.lstrip('@')}"
        choices += [f"{container}=./FOLDER"] if container else []
        choices += [f"{service}=./FOLDER"] if service and not container else []
        choices.append(f"{own}=./FILE")
    elif table and table[1]:
        what = f"the table {'.'.join(filter(None, table))}"
        choices += [f"{service}={IN_WAREHOUSE}"] if service else []
        choices.append(f"{own if table == dataset.table else '.'.join(filter(None, table))}=./FILE")
    else:
        what = f"the {dataset.type} data of {own.lstrip('@')}"
        choices += [f"{own}=./FILE", f"{own}={IN_WAREHOUSE}NAME"]
    hint = "add " + ", or ".join(f"--map {shlex.quote(choice)}" for choice in choices)
    return UnmappedError(f"nothing on this machine stands in for {what}", dataset.span, hint)
