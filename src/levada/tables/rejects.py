"""Rows that cannot be loaded: a refusal, or on request a file of them with their reasons."""

import csv
import json
from contextlib import ExitStack
from pathlib import Path

from levada.errors import DataError

_LONGEST_EXCERPT = 80
_FIELDS = ("file", "row", "reason", "record")


def excerpt(value: str) -> str:
    shown = value if len(value) <= _LONGEST_EXCERPT else f"{value[:_LONGEST_EXCERPT]}..."
    return json.dumps(shown, ensure_ascii=False)


class Rejects(ExitStack):
    """Collects bad rows in `path`, as JSON Lines or CSV by its name. With no path, refuses them."""

    def __init__(self, path: Path | None = None) -> None:
        super().__init__()
        self.wanted = path is not None
        self.count = 0
        if path is not None:
            self._file = self.enter_context(  # a file's name need not be UTF-8
                path.open("w", encoding="utf-8", errors="backslashreplace", newline="")
            )
            self._as_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
            self._csv = csv.writer(self._file, lineterminator="\n")
            if not self._as_json:
                self._csv.writerow(_FIELDS)

    def add(self, source: str, row: int, reason: str, record: object) -> None:
        if not self.wanted:
            raise DataError(
                f"{source}, row {row}: {reason}",
                hint="nothing was loaded; `--rejects PATH` sets such rows aside and loads the rest",
            )
        self.count += 1
        if self._as_json:
            line = dict(zip(_FIELDS, (source, row, reason, record), strict=True))
            print(json.dumps(line, ensure_ascii=False), file=self._file)
        else:
            # No cell starts with the data's own text, so a spreadsheet finds no formula.
            self._csv.writerow((source, row, reason, json.dumps(record, ensure_ascii=False)))
