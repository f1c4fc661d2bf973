"""The quick way lets through nothing that the regular expression would not."""

from random import Random

import pyarrow as pa
import pytest

from levada.formats.regular_csv import Irregular
from levada.loading import delimited, regular
from levada.loading.regular import Regular

GOOD = {
    pa.null(): [""],
    pa.string(): ["a", "St. Louis", "é", '"a,b"', '"a\nb"', '"say ""x"""', "N07", "-"],
    pa.int16(): ["0", "-7", "9999"],
    pa.uint8(): ["0", "99"],
    pa.int64(): ["0", "-12", "9" * 18, '"5"'],
    pa.float64(): ["0.5", "-0.25", "9999999.1", "3"],
    pa.decimal128(4, 2): ["0.5", "-0.25", "99.99", "7"],
    pa.decimal128(2, 2): ["0.5", "0"],
    pa.decimal128(18, 0): ["10", "-3"],
    pa.decimal128(38, 9): ["1.5", "123456789.123456789"],
    pa.date32(): ["2024-02-29", "1999-12-31"],
    pa.timestamp("us"): ["2024-02-29 10:00:00"],
    pa.bool_(): ["true"],
}
SLIPS = [*'0019..--+eExX ,\t\r\n""\0_', "\r\n", "nan", "inf", "9" * 20, "\ufeff", "\udcff"]


def outcome(file):
    try:
        return file.read(range(file.path.stat().st_size)).to_pylist()
    except Irregular:
        return None


def cell(kind, chance):
    text = chance.choice(["", *GOOD[kind] * 3])
    while chance.random() < 0.2:
        at = chance.choice([0, len(text), chance.randint(0, len(text))])
        text = text[:at] + chance.choice(SLIPS) + text[at + chance.choice([0, 0, 1, 99]) :]
    return text


@pytest.mark.parametrize("separator", ",\t")
def test_both_ways_give_the_same_rows_or_none(tmp_path, separator):
    chance, path, proved = Random(separator), tmp_path / "f.csv", 0
    for _ in range(1500):
        kinds = chance.choices(list(GOOD), k=chance.randint(1, 3))
        rows = (separator.join(cell(k, chance) for k in kinds) for _ in range(chance.randint(1, 2)))
        text = "".join(row + chance.choice(["\n", "\r\n"]) for row in rows)
        path.write_bytes(text.encode(errors="surrogateescape"))
        file = Regular(path, separator, pa.schema(zip("abc", kinds, strict=False)), False)
        expected = outcome(file)
        found = outcome(file._replace(starts_plain=True))
        if found and not expected:  # the expression counts digits, where the quick way knows sizes
            wide = (f.with_type(pa.int64()) if f.type == pa.int16() else f for f in file.schema)
            expected = outcome(file._replace(schema=pa.schema(wide)))
        assert found == expected, (text, kinds)
        proved += bool(expected) and file.tried().starts_plain
    assert proved > 100


@pytest.mark.parametrize("lines", [1, 9])
def test_a_hasty_cut_inside_a_cell_changes_no_row(levada, monkeypatch, lines):
    monkeypatch.setattr(delimited, "LARGE", 0)
    monkeypatch.setattr(regular, "_CHUNK", 16)
    monkeypatch.setattr(regular, "_BEGINNING", 1 << 12)
    cell = "\n".join(["7,seven"] * lines)
    rows = [*([n, "a"] for n in range(1100)), [1100, cell], [1101, "z"]]
    text = "".join(f'{n},"{t}"\n' if t == cell else f"{n},{t}\n" for n, t in rows)
    (levada.folder / "f.csv").write_text(f"n,t\n{text}")
    levada.run("load", "f.csv", "--into", "t")
    assert levada.rows() == rows
