"""ORC as Spark reads it: by the names of each file's columns, where Hive goes by their places."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from levada.formats.orc import Orc, read_schema
from levada.plan.format import Part


class OrcByName(Orc):
    """`names` are for a file that has none of its own."""

    names: tuple[str, ...] = ()

    def read(self, path: str, parts: Sequence[Part], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        names = own.names if _has_names(own := read_schema(path)) else self.names
        places: dict[Part, int] = {name: at for at, name in enumerate(names)}
        return super().read(path, [places.get(part, len(own)) for part in parts], schema)


def named_schemas(paths: Sequence[str]) -> list[pa.Schema]:
    schemas = list(map(read_schema, paths))
    return list(filter(_has_names, schemas)) or schemas


def _has_names(schema: pa.Schema) -> bool:
    """Hive 1 calls its columns `_col0` and on."""
    return any(name != f"_col{at}" for at, name in enumerate(schema.names))
