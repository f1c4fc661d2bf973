"""The Parquet files in a folder that is given to `prepare`."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from levada.errors import DataError, PathError
from levada.folders import HIDDEN_IN_SPARK
from levada.tables.columns import find


def given_files(folder: Path) -> list[Path]:
    """The write removes the folder, so whatever it would not take is refused."""
    files = sorted(_under(folder), key=lambda file: (len(file.name), file))
    for file in files:
        try:
            schema = pq.read_schema(file)
        except pa.ArrowInvalid as error:
            raise DataError(f"{file} cannot be read as parquet: {error}") from None
        for part in file.relative_to(folder).parent.parts:
            if "=" in part and not find(schema, name := unquote(part.partition("=")[0])):
                raise DataError(
                    f"{file} has the column `{name}` only in the name of its folder",
                    hint="write no partitions there, and give `partition_by` for the table",
                )
    return files


def _under(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if HIDDEN_IN_SPARK.fullmatch(path.name):
            continue
        if path.is_symlink():
            raise PathError(f"{path} is a link, and a table keeps the very files that it is given")
        yield from _under(path) if path.is_dir() else [path]
