"""The studio's folder: the flows in it, and reading and saving them."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from threading import Lock

from levada.errors import LevadaError, PathError, UsageError
from levada.frontends import is_flow
from levada.frontends.adf.factory import KINDS, Factory
from levada.studio.problems import ChangedError, Json, OutsideError

LARGEST_FILE = 3 * 2**20
_SCRIPTS = {".pig": "pig", ".py": "pipes", ".yml": "pinot", ".yaml": "pinot"}
_SKIPPED = ("node_modules", "__pycache__", "_delta_log", "site-packages")
_DESIGNED = ("pipeline", "dataflow", "dataset", "linkedService", "trigger")
_MOST_LOOSE_FILES = 200
_MARK = "\ufeff"


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._saving = Lock()

    def files(self) -> list[Json]:
        found = filter(None, map(self._described, self._candidates()))
        return sorted(found, key=lambda each: (each["name"].lower(), each["path"]))

    def path(self, name: str) -> Path:
        """Where a flow's file really is. Hidden folders, such as git's, hold none."""
        real = Path(os.path.realpath(self.folder / name.replace("\0", "")))
        if not real.is_relative_to(self.folder) or "\0" in name:
            raise OutsideError(f"{name} is outside the studio's folder")
        is_hidden = any(part.startswith(".") for part in real.relative_to(self.folder).parts)
        if is_hidden or real.suffix.lower() not in (*_SCRIPTS, ".json"):
            raise UsageError(f"{name} is not a flow's file")
        return real

    def read(self, name: str) -> Json:
        """The text has plain line ends and no byte order mark; `write` puts those back."""
        if (content := self._content(name)) is None:
            raise PathError(f"{name} does not exist")
        text = _decoded(content, name).removeprefix(_MARK).replace("\r\n", "\n")
        return {"text": text, "version": _version(content)}

    def write(self, name: str, text: str, version: str | None) -> Json:
        """Replace the file if it is still at `version`; with none, make a new one."""
        path = self.path(name)
        if not is_text(text):
            raise UsageError(f"{name} holds half of a UTF-16 pair, which UTF-8 cannot store")
        with self._saving:
            old = self._content(name)
            if (None if old is None else _version(old)) != version:
                raise ChangedError(f"{name} {'has changed on disk' if version else 'exists'}")
            content = _like(_decoded(old or b"", name), text).encode()
            _require_small(len(content))
            try:
                replace_file(path, content)
            except OSError as error:
                raise PathError(f"cannot save {name}: {error.strerror}") from None
        return {"version": _version(content)}

    def _content(self, name: str) -> bytes | None:
        try:
            if not (path := self.path(name)).is_file():
                return None
            _require_small(path.stat().st_size)
            return path.read_bytes()
        except OSError as error:
            raise PathError(f"cannot read {name}: {error.strerror}") from None

    def _candidates(self) -> Iterator[Path]:
        for folder, inner, names in os.walk(self.folder):
            inner[:] = (name for name in inner if name[0] != "." and name not in _SKIPPED)
            # Data is JSON too, and a folder with very much of it is not looked into.
            is_data = len(names) > _MOST_LOOSE_FILES and Path(folder).name not in KINDS
            suffixes = (*_SCRIPTS, *([] if is_data else [".json"]))
            yield from (Path(folder, name) for name in names if name.lower().endswith(suffixes))

    def _described(self, path: Path) -> Json | None:
        name, is_filed = path.relative_to(self.folder).as_posix(), path.parent.name in KINDS
        described = {"path": name, "name": path.name, "type": "", "root": ""}
        try:
            if not is_text(name) or self.path(name).stat().st_size > LARGEST_FILE:
                return None
            if kind := _SCRIPTS.get(path.suffix.lower()):
                return described | {"kind": kind} if is_flow(path) else None
            if not (is_filed or is_flow(path)):
                return None
        except (LevadaError, OSError):
            return None
        root = "".join(f"{part}/" for part in name.split("/")[: -2 if is_filed else -1])
        return described | {"root": root} | _of_factory(path)


def _of_factory(path: Path) -> Json:
    try:
        first, *_ = Factory(path).in_file()
    except (LevadaError, ValueError):  # it is listed, so that it can be mended
        kind = path.parent.name
        return {"kind": kind if kind in _DESIGNED else "json", "name": path.stem}
    if first.entry.route:  # an export, which holds many
        return {"kind": "json"}
    is_designed = first.kind in _DESIGNED and first.type not in ("UDFLibrary", "WranglingDataFlow")
    return {"kind": first.kind if is_designed else "json", "name": first.name, "type": first.type}


def replace_file(path: Path, content: bytes) -> None:
    """In one step, so that nothing ever reads half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=path.parent) as scratch:
        with (draft := Path(scratch, "draft")).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)


def is_text(text: str) -> bool:
    """Whether it can be written in UTF-8, unlike a file's name in another encoding."""
    return not re.search("[\ud800-\udfff]", text)


def _require_small(size: int) -> None:
    if size > LARGEST_FILE:
        raise UsageError(f"the studio opens files of at most {LARGEST_FILE >> 20} MB")


def _version(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _decoded(content: bytes, name: str) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8, so saving it would damage it") from None


def _like(old: str, new: str) -> str:
    """A new text with the old one's byte order mark, and each kept line with its own ending."""
    mark, old = (_MARK, old[1:]) if old.startswith(_MARK) else ("", old)
    if "\r\n" not in old:
        return mark + new
    before, lines = old.split("\n"), new.replace("\n", "\r\n").split("\n")
    if old.count("\r\n") < old.count("\n"):
        plain = [line.removesuffix("\r") for line in before[:-1]]
        for start, at, size in SequenceMatcher(
            None, plain, new.split("\n")[:-1]
        ).get_matching_blocks():
            lines[at : at + size] = before[start : start + size]
    return mark + "\n".join(lines)
