"""Listing a folder. Links are followed, where `rglob` would pass over them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from levada.errors import PathError

# Of a whole name. `_SUCCESS` is no data, but `_c0=x` is a partition of the column `_c0`.
HIDDEN_IN_SPARK = re.compile(r"\.[^/]*|_[^/=]*")


def behind_link(path: Path) -> Path:
    """What to write to: a link's own file would keep its old content if the link were replaced."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def entries(folder: Path) -> Iterator[Path]:
    """In no order."""
    if folder.is_symlink() and any(map(folder.samefile, folder.absolute().parents)):
        raise PathError(f"{folder} is a link to a folder that holds it")
    return folder.iterdir()


def project_files(folder: Path) -> Iterator[Path]:
    """At any depth, from each folder once, without hidden ones. A broken link is given too."""
    seen = set()

    def under(folder: Path) -> Iterator[Path]:
        seen.add(folder.resolve())
        for path in sorted(folder.iterdir()):
            if path.name[0] == "." or path.name == "node_modules":
                continue
            if not path.is_dir():
                yield path
            elif path.resolve() not in seen:
                yield from under(path)

    return under(folder)
