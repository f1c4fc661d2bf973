"""Listing a folder of input. Links are followed, where `rglob` would pass over them."""

from pathlib import Path

from levada.errors import PathError


def entries(folder: Path) -> list[Path]:
    if folder.is_symlink() and any(map(folder.samefile, folder.absolute().parents)):
        raise PathError(f"{folder} is a link to a folder that holds it")
    return sorted(folder.iterdir())
