"""Putting a conversion on disk: all of it or none."""

import os
import tempfile
from pathlib import Path

from levada.emit import Conversion
from levada.errors import OutputExistsError
from levada.folders import behind_link

_FACTORY_FOLDERS = {"dataflow", "dataset", "linkedService", "pipeline", "trigger"}


def save(conversion: Conversion, target: Path, *, overwrite: bool = False) -> Path:
    """Write one file as `target`, or several into it as a folder. Gives the file to run."""
    is_folder = len(conversion.files) > 1
    target = behind_link(target)
    if os.path.lexists(target):
        _require_replaceable(target, is_folder, overwrite)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".convert-", dir=target.parent) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        for name, text in conversion.files.items():
            file = new / name if is_folder else new
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8", newline="")
        if is_folder and overwrite and target.exists():
            target.rename(old)
        try:
            new.replace(target)
        except BaseException:
            if old.exists():
                old.rename(target)
            raise
    return target / conversion.start if is_folder else target


def _require_replaceable(target: Path, is_folder: bool, overwrite: bool) -> None:
    if target.is_dir() != is_folder:
        kind = "a folder" if target.is_dir() else "not a folder"
        raise OutputExistsError(f"{target} exists, and is {kind}", hint="give -o another path")
    names = {child.name for child in target.iterdir()} if is_folder else {target.name}
    if names and not overwrite:
        raise OutputExistsError(f"{target} exists", hint="add --overwrite, or give -o another path")
    if is_folder and (others := sorted(names - _FACTORY_FOLDERS)):
        message = f"{target} holds {others[0]}, which is no part of a converted factory"
        raise OutputExistsError(message, hint="give -o another path")
