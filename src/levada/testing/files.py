"""Which files are tests."""

import re
from collections.abc import Iterator
from pathlib import Path

from levada.folders import project_files

_NAME = re.compile(r".*[._-]test\.ya?ml", re.IGNORECASE)
_KEY = re.compile(rb"""(?m)^(?:\xef\xbb\xbf)?["']?(flow|given|expect)["']?\s*:""")


def is_test(path: Path) -> bool:
    """By its name or by its keys, so that one misspelling cannot hide it."""
    if path.suffix.lower() not in (".yml", ".yaml") or not path.is_file():
        return False
    with path.open("rb") as file:
        text = file.read(2**20)
    if re.search(rb"(?m)^jobType\s*:", text):
        return False  # a Pinot job spec, whatever its name
    return bool(_NAME.fullmatch(path.name) or _KEY.search(text))


def find_tests(folder: Path) -> Iterator[Path]:
    """A broken link is given, to fail when it is read."""
    for path in project_files(folder):
        if is_test(path) or (_NAME.fullmatch(path.name) and not path.exists()):
            yield path
