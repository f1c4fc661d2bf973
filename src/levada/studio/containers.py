"""Where a factory's containers are on this machine: the mappings, and the files under them."""

import json
import os
import re
import tomllib
from pathlib import Path

from levada.errors import PathError, UsageError
from levada.runner.paths import is_hidden, is_local
from levada.settings import PROJECT_FILE, Settings
from levada.studio.problems import Json, OutsideError
from levada.studio.project import is_text, replace_file

_MOST_ENTRIES = 1000
_OWN = "local"  # the container that the studio's own folder becomes


class Containers:
    def __init__(self, settings: Settings, folder: Path) -> None:
        """The settings' paths become absolute, since flows are handled in the studio's folder."""
        self._folder = folder
        self.settings = settings._replace(
            map={name: _absolute(path) for name, path in settings.map.items()},
            stubs={name: str(Path(path).absolute()) for name, path in settings.stubs.items()},
            warehouse=str(Path(settings.warehouse).absolute()),
            udfs=tuple(str(Path(path).absolute()) for path in settings.udfs),
            py_files=tuple(str(Path(path).absolute()) for path in settings.py_files),
        )

    def folders(self) -> dict[str, Path]:
        """By container. The studio's folder is among them even before it has been mapped."""
        found = {
            name: (self._folder / path).resolve()
            for name, path in self.settings.map.items()
            if re.fullmatch(r"[\w-]+", name) and is_local(path) and (self._folder / path).is_dir()
        }
        return found if self._folder in found.values() else {_OWN: self._folder} | found

    def entries(self, path: str) -> list[Json]:
        """What is in `container/folder`; or with no path, the containers."""
        if not path:
            places = self.folders().items()
            return [{"name": name, "size": None, "place": str(place)} for name, place in places]
        container, _, rest = path.replace("\0", "").partition("/")
        if (root := self.folders().get(container)) is None:
            raise PathError(f"there is no container `{container}`")
        if not (folder := Path(os.path.realpath(root / rest))).is_relative_to(root):
            raise OutsideError(f"{path} is outside the studio's folder")
        try:
            found = [
                {"name": child.name, "size": None if child.is_dir() else child.stat().st_size}
                for child in (sorted(folder.iterdir())[:_MOST_ENTRIES] if folder.is_dir() else ())
                if is_text(child.name) and not is_hidden(child.name)
                if child.exists() and child.resolve().is_relative_to(root)
            ]
        except OSError as error:
            raise PathError(f"cannot list {path}: {error.strerror}") from None
        return sorted(found, key=lambda each: each["size"] is not None)

    def use(self, container: str) -> None:
        if container == _OWN:
            self.add(_OWN, ".")

    def add(self, name: str, path: str) -> None:
        """Map a new name to a folder that is in reach: here, and in `levada.toml` for commands."""
        if name in self.settings.map:
            return
        place, mapped = (self._folder / path).resolve(), self.settings.map.values()
        roots = (self._folder, *((self._folder / each).resolve() for each in mapped))
        if not (place.is_dir() and any(map(place.is_relative_to, roots))):
            raise UsageError(f"start the studio with --map {name}={path} to see its rows")
        self._record(
            f"{name} = {json.dumps(os.path.relpath(place, self._folder), ensure_ascii=False)}"
        )
        self.settings = self.settings._replace(map={**self.settings.map, name: str(place)})

    def _record(self, line: str) -> None:
        file = self._folder / PROJECT_FILE
        refusal = UsageError(
            f"add {line} under [map] in {PROJECT_FILE}, and start the studio again"
        )
        is_above = any((each / PROJECT_FILE).is_file() for each in self._folder.parents)
        if file.is_symlink() or (is_above and not file.exists()):
            raise refusal
        text = file.read_bytes().decode() if file.exists() else ""
        if header := re.search(r"(?m)^\[map\].*\n", text):
            text = text[: header.end()] + f"{line}\n" + text[header.end() :]
        else:
            text += ("\n" if text else "") + f"[map]\n{line}\n"
        try:
            tomllib.loads(text)
        except ValueError:
            raise refusal from None
        replace_file(file, text.encode())


def _absolute(target: str) -> str:
    """A mapping may also give a table's name, or an address."""
    is_path = is_local(target) and ":" not in target and ("/" in target or Path(target).exists())
    return str(Path(target).absolute()) if is_path else target
