"""Listing a folder. Links are followed, where `rglob` would pass over them."""

from collections.abc import Iterator
from pathlib import Path

from levada.errors import PathError


def entries(folder: Path) -> list[Path]:
    if folder.is_symlink() and any(map(folder.samefile, folder.absolute().parents)):
        raise PathError(f"{folder} is a link to a folder that holds it")
    return sorted(folder.iterdir())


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
