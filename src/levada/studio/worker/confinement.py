"""Holds a flow to the studio's folders, and keeps its code from running until the user asks.

It works by Python's audit events. The runner announces each path that an engine will open; other
files are seen as Python opens them. Code that the user lets run is theirs, and is not sandboxed.
"""

import os
import sys
import sysconfig
import tempfile
import zoneinfo
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import levada
from levada.audit import PATH_EVENT
from levada.cache import store
from levada.errors import Span
from levada.plan.node import Node
from levada.runner.paths import fixed_part, is_local
from levada.settings import Settings, user_cache_folder
from levada.studio.problems import ConsentError, OutsideError

# Each event, and how many of its first arguments are paths.
_FILE_EVENTS = {
    **dict.fromkeys(("open", "os.mkdir", "os.remove", "shutil.rmtree"), 1),
    **dict.fromkeys(("os.chmod", "os.chown", "os.truncate", "os.utime"), 1),
    **dict.fromkeys(("os.rename", "os.link"), 2),
}
_WORKSPACE = ".levada-"  # an output is staged beside its place, which may be a mapped path itself
_PATHS = sysconfig.get_paths()


def _folders(paths: Iterable[str | Path]) -> tuple[str, ...]:
    """Each ends in a slash, so that it is a prefix of just what is inside it."""
    return tuple(os.path.realpath(path).rstrip("/") + "/" for path in paths)


class Confinement:
    def __init__(self) -> None:
        self.refusal: ConsentError | None = None
        self._runs_code = False
        self._roots: tuple[str, ...] = ()
        self._standard = _folders([_PATHS["stdlib"]])
        self._package = _folders(levada.__path__)
        caches = user_cache_folder(), store.cache_folder()
        libraries = [_PATHS[name] for name in ("stdlib", "purelib", "platlib")]
        self._own = self._package + _folders([*libraries, *zoneinfo.TZPATH, *caches, os.devnull])
        self._scratch = tempfile.gettempdir()
        sys.addaudithook(self._audit)

    def set(self, settings: Settings, *, runs_code: bool) -> None:
        named = [*settings.map.values(), settings.warehouse, *settings.udfs, *settings.py_files]
        here = (fixed_part(path.removeprefix("file:")) for path in named if is_local(path))
        self._roots = _folders([Path.cwd(), self._scratch, *here])
        self._runs_code, self.refusal = runs_code, None

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == PATH_EVENT:
            self._require_inside(*args)
        elif event == "exec" and not self._runs_code:
            self._refuse_users_code(args[0], sys._getframe(1))
        elif event in _FILE_EVENTS:
            for path in args[: _FILE_EVENTS[event]]:
                if not isinstance(path, int) and not self._is_free(os.fsdecode(path), event):
                    self._require_inside(os.fsdecode(path), None)

    def _is_free(self, path: str, event: str) -> bool:
        """Levada's own files, those that libraries need, and the folders above a root."""
        (real,) = _folders([path])
        if real.startswith(self._roots + self._own):
            return True
        if event in ("open", "os.mkdir") and any(
            root.startswith(real) for root in self._roots + self._own
        ):
            return True
        return self._is_a_librarys_call(sys._getframe(2))

    def _is_a_librarys_call(self, frame: FrameType | None) -> bool:
        while frame and not (file := frame.f_code.co_filename).startswith("<frozen importlib"):
            if "-packages/" in file or not file.startswith(("<", *self._standard)):
                return "-packages/" in file and not file.startswith(self._package)
            frame = frame.f_back
        return True

    def _require_inside(self, path: str | Path, span: Span | None) -> None:
        (real,) = _folders([path])
        if real.startswith(self._roots):
            return
        above, is_staged, _ = real.partition(f"/{_WORKSPACE}")
        if not (is_staged and any(root.startswith(f"{above}/") for root in self._roots)):
            hint = f"start the studio with --map {path}=PATH to say where it is"
            raise OutsideError(f"{path} is outside the studio's folder", span, hint)

    def _refuse_users_code(self, code: CodeType, caller: FrameType) -> None:
        """Levada calls `exec` on a pipes script, a file of functions, and its nodes' methods."""
        module = caller.f_globals.get("__name__", "")
        if module.startswith("levada.") and module != Node.__module__:
            # Front ends report what a user's code raises in their own way, so it is kept here too.
            self.refusal = ConsentError(f"this runs the code in `{code.co_filename}`")
            raise self.refusal
