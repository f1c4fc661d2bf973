import pytest

from levada.runner.file_tree import FileTree
from levada.runner.paths import mapped

MAPS = {"hdfs:///user/x": "./data", "hdfs:///user/x/raw/": "/raw", "lake": "./lake"}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("hdfs:///user/x/a", "./data/a"),
        ("hdfs:///user/x", "./data"),
        ("hdfs:///user/x/raw/a", "/raw/a"),
        ("hdfs:///user/xy", "hdfs:///user/xy"),
        ("lake/*.csv", "./lake/*.csv"),
        ("file:///tmp/a", "/tmp/a"),
    ],
)
def test_the_longest_mapping_of_whole_names_wins(path, expected):
    assert mapped(path, MAPS) == expected


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("logs", ["a/1", "a/2", "b/1", "b[1]"]),
        ("logs/*", ["a/1", "a/2", "b/1", "b[1]"]),
        ("logs/*/1", ["_tmp/1", "a/1", "b/1"]),
        ("logs/{a/2,b/{1,9}}", ["a/2", "b/1"]),
        ("logs/[^a]/?", ["b/1"]),
        (r"logs/b\[1\]", ["b[1]"]),
        ("logs/a/.hidden", ["a/.hidden"]),
        ("logs/x*", None),
    ],
)
def test_globs_are_hadoops(folder, pattern, expected):
    for name in ("a/1", "a/2", "a/.hidden", "b/1", "_tmp/1", "b[1]"):
        (folder / "logs" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "logs" / name).touch()
    found = FileTree({}).files(pattern, None)
    assert found == (expected and [str(folder / "logs" / name) for name in expected])
