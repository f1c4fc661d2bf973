"""A flow sees its own outputs and deletions by whichever path leads to them."""

from pathlib import Path

import pytest

from tests.support.adf_factory import put
from tests.support.command import levada


@pytest.fixture(autouse=True)
def _linked(folder):
    put("new", "new\n")
    put("v1/out/part-0", "old\n")
    Path("current").symlink_to("v1")
    Path("latest").symlink_to("current/out")


def run(*lines):
    Path("job.pig").write_text("\n".join(["a = LOAD 'new';", *lines, ""]))
    return levada("run", "job.pig")


def held(folder):
    return sorted(part.read_text().strip() for part in Path(folder).glob("part*"))


@pytest.mark.parametrize("stored", ["v1/out", "current/out"])
@pytest.mark.parametrize("loaded", ["v1/out", "current/out", "latest", "current/*/part*"])
def test_a_load_sees_the_store_before_it(stored, loaded):
    store = f"STORE a INTO '{stored}';"
    assert run("rmf current/out", store, f"b = LOAD '{loaded}'; STORE b INTO 'copy';").status == 0
    assert held("copy") == held("v1/out") == ["new"]
    assert Path("current").is_symlink()


def test_a_glob_finds_a_new_output_beside_old_ones():
    run("STORE a INTO 'current/more';", "b = LOAD 'v1/*'; STORE b INTO 'copy';")
    assert Path("copy/part-m-00000").read_text() == "new\nold\n"


def test_two_stores_into_one_place_are_refused():
    outcome = run("STORE a INTO 'current/more';", "STORE a INTO 'v1/more';")
    assert "already exists" in outcome.stderr
    assert not Path("v1/more").exists()


def test_a_deleted_link_no_longer_leads_anywhere():
    run("rmf current", "STORE a INTO 'current/out';", "b = LOAD 'latest'; STORE b INTO 'copy';")
    assert (held("v1/out"), held("current/out"), held("copy")) == (["old"], ["new"], ["new"])


def test_a_link_to_what_was_deleted_is_not_read():
    Path("in").mkdir()
    Path("in/day").symlink_to("../v1/out")
    outcome = run("rmf v1/out", "b = LOAD 'in'; STORE b INTO 'copy';")
    assert "in/day is a link to what the flow has deleted" in outcome.stderr


def test_the_working_folder_is_not_deleted_through_a_link(folder):
    Path("up").symlink_to(folder.parent)
    assert "will not delete" in run(f"rmf up/{folder.name}").stderr
