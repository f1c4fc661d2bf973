"""Saving changes what was edited, and no other byte."""

import json
from copy import deepcopy
from difflib import ndiff

import pytest
from hypothesis import given
from hypothesis import strategies as st

from levada.errors import LevadaError, SourceFile
from levada.frontends.adf.steps.descriptions import DESCRIPTIONS
from levada.studio.dataflow.reading import FlowFile, new_arguments
from levada.studio.dataflow.writing import renamed, written
from levada.studio.json_text import rewritten
from levada.studio.problems import ChangedError
from levada.studio.project import LARGEST_FILE, Project

FLOW = r"""{
	"name": "Walks",
	"properties": {
		"folder": {"name":  "caf\u00e9"},
		"type": "MappingDataFlow",
		"typeProperties": {
			"sources": [
				{
					"dataset": {
						"referenceName": "In",
						"type": "DatasetReference"
					},
					"name": "Walks",
					"novel": 1.50
				}
			],
			"sinks": [],
			"transformations": [
				{
					"name": "Long"
				},
				{
					"name": "Priced"
				}
			],
			"scriptLines": [
				"source(output(",
				"          km as double,",
				"          {walk-name} as string",
				"     ),",
				"     newOption:   ['a b']) ~> Walks",
				"/* k\u0065pt */",
				"Walks   filter( Walks@km>5 )~>Long",
				"Long derive(price = /* by the km */ km*2,",
				"          label = \"Walks@{Walks@km}\",",
				"     partitionBy('hash', 1)) ~> Priced"
			]
		}
	}
}"""


def read(text):
    return FlowFile(SourceFile("flow.json", text))


def changes(old, new):
    lines = ndiff(old.splitlines(), new.splitlines())
    return [line[0] + line[2:].strip() for line in lines if line[0] in "+-"]


def edited(change, text=FLOW):
    model = deepcopy(read(text).model)
    change(model)
    return written(read(text), model)


def test_an_edit_changes_its_own_line():
    text = edited(lambda flow: flow["steps"][2]["args"][1].update(text="upper({walk-name})"))
    assert changes(FLOW, text) == [
        r'-"          label = \"Walks@{Walks@km}\",",',
        '+"          label = upper({walk-name}),",',
    ]


def test_an_unknown_option_keeps_its_spelling_when_its_step_changes():
    text = edited(lambda flow: flow["steps"][0]["args"][0]["items"][0].update(text="float"))
    assert changes(FLOW, text) == ['-"          km as double,",', '+"          km as float,",']


def test_a_new_step_is_laid_out_as_adf_does_and_leaves_no_trace_when_removed():
    dataset = {"referenceName": "Out", "type": "DatasetReference"}
    sink = {"name": "Out", "verb": "sink", "inputs": ["Priced"], "outputs": None}
    sink |= {"binding": {"dataset": dataset}, "args": new_arguments("sink")[:2]}
    text = edited(lambda flow: flow["steps"].append(sink))
    assert '"sinks": [\n\t\t\t\t{\n\t\t\t\t\t"dataset": {\n' in text
    assert json.loads(text)["properties"]["typeProperties"]["scriptLines"][-2:] == [
        "Priced sink(allowSchemaDrift: true,",
        "     validateSchema: false) ~> Out",
    ]
    assert edited(lambda flow: flow["steps"].pop(), text) == FLOW


def test_parameters_come_and_go():
    parameter = {"name": "rate", "type": "decimal(5,2)", "text": "1.5"}
    text = edited(lambda flow: flow["parameters"].append(parameter))
    assert read(text).model["parameters"] == [parameter]
    assert edited(lambda flow: flow["parameters"].clear(), text) == FLOW


def test_a_script_in_one_string_with_tabs_stays_so():
    old = json.dumps(
        {
            "properties": {
                "typeProperties": {
                    "script": "source() ~> A\nA sort(asc(x),\n\tcaseInsensitive: true) ~> B"
                }
            }
        }
    )
    text = edited(lambda flow: flow["steps"][1]["args"][0]["items"][0].update(text="y"), old)
    assert text == old.replace("(x)", "(y)")


def test_renaming_follows_the_step_into_expressions_but_not_into_text():
    assert changes(FLOW, renamed(read(FLOW), "Walks", "Paths")) == changes(
        FLOW,
        FLOW.replace('"Walks",\n\t\t\t\t\t"novel', '"Paths",\n\t\t\t\t\t"novel')
        .replace("~> Walks", "~> Paths")
        .replace("Walks   filter( Walks@", "Paths   filter( Paths@")
        .replace("{Walks@km}", "{Paths@km}"),
    )


@given(st.text("ab1 \n\\'\"`(){}~>,=:/*é😀", max_size=12))
def test_whatever_is_typed_stays_in_its_field(typed):
    def change(flow):
        flow["steps"][1]["args"][0]["text"] = typed
        flow["steps"][2]["args"][0]["name"] = typed
        flow["steps"][0]["args"][1] = {"kind": "option", "name": "query", "value": typed}

    source, kept, priced = read(edited(change)).model["steps"]
    assert kept["args"][0]["text"].strip() == typed.strip()
    assert priced["args"][0]["name"] == source["args"][1]["value"] == typed


@pytest.mark.parametrize("verb", DESCRIPTIONS)
def test_each_new_step_reads_back(verb):
    step = {"name": "New", "verb": verb, "inputs": [], "outputs": None, "binding": {}}
    step["args"] = new_arguments(verb)
    back = read(edited(lambda flow: flow["steps"].append(step))).model["steps"][-1]
    assert back == step | {"binding": {"name": "New"}}


KEYS = st.sampled_from(["name", "a", "1", 'q"é'])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from(["", "x", "],\n"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(VALUES, VALUES, st.sampled_from([None, 2, "\t"]))
def test_rewritten_json_has_the_new_value(old, new, indent):
    text = json.dumps({"it": old, "kept": [1.0]}, indent=indent) + "\n"
    after = rewritten(SourceFile("", text), {"it": new, "kept": [1]})
    canonical = json.dumps({"it": new, "kept": [1.0]}, sort_keys=True)
    assert json.dumps(json.loads(after), sort_keys=True) == canonical
    assert after.endswith(text[text.index('"kept"') :])


def test_what_a_browser_does_to_json_is_not_an_edit():
    text = '{"b": 1, "2": 9007199254740993, "c": 1e2}'
    seen = {"2": 9007199254740992, "b": 5, "c": 100}
    assert rewritten(SourceFile("", text), seen) == text.replace("1,", "5,")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"\xef\xbb\xbfa\r\nb\r\n", b"\xef\xbb\xbfa\r\nc\r\nb\r\n"),
        (b"a\nb\r\nd", b"a\nc\r\nb\r\nd"),
        (b"a\nb", b"a\nc\nb"),
    ],
)
def test_line_ends_and_the_byte_order_mark_are_kept(tmp_path, old, new):
    (tmp_path / "x.pig").write_bytes(old)
    file = (project := Project(tmp_path)).read("x.pig")
    project.write("x.pig", file["text"].replace("b", "c\nb"), file["version"])
    assert (tmp_path / "x.pig").read_bytes() == new


def test_a_file_that_changed_on_disk_is_not_overwritten(tmp_path):
    project, file = Project(tmp_path), tmp_path / "x.pig"
    seen = project.write("x.pig", "ours", None)["version"]
    file.write_text("theirs")
    for version in (seen, None):
        with pytest.raises(ChangedError):
            project.write("x.pig", "ours again", version)
    assert file.read_text() == "theirs" and list(tmp_path.iterdir()) == [file]


def test_a_file_that_is_not_utf8_is_not_opened(tmp_path):
    (tmp_path / "x.pig").write_bytes(b"-- caf\xe9")
    with pytest.raises(LevadaError, match="not UTF-8"):
        Project(tmp_path).read("x.pig")


def of_script(script):
    return json.dumps({"properties": {"typeProperties": {"script": script}}})


def script_in(text):
    return read(text).script


def test_comments_outlive_edits_of_what_is_around_them():
    def change(flow):
        flow["parameters"][0]["type"] = "integer"
        flow["steps"][1]["args"][0]["text"] = "3"
        del flow["steps"][0]

    old = of_script(
        "parameters{ /* in km */ p as long }\n/* notice */\nsource() ~> A\n"
        "A derive(x = 1 /* mine to edit */, /* why */ y = 2 /* two */) ~> B"
    )
    assert " ".join(script_in(edited(change, old)).split()) == (
        "/* in km */ parameters{ p as integer } /* notice */ "
        "/* why */ A derive(x = 3, y = 2 /* two */) ~> B"
    )


def test_renaming_follows_a_step_that_is_named_in_quotes():
    script = (
        "source() ~> {0}\n{0} derive(x = byName('A', '{0}'), y = size(columns('{0}')), "
        "z = origin == 'A', each(match(origin == '{0}' && name == 'A'), $$ = $$)) ~> B"
    )
    assert script_in(renamed(read(of_script(script.format("A"))), "A", "C")) == script.format("C")


def test_a_number_keeps_its_digits_when_its_neighbour_goes():
    text = "[9007199254740993,9007199254740995,1.0]"
    assert rewritten(SourceFile("", text), [9007199254740996, 1]) == "[9007199254740995,1.0]"


@pytest.mark.parametrize("text", ["\ud83d", "x" * (LARGEST_FILE + 1)], ids=["half", "large"])
def test_a_text_that_could_not_be_read_back_is_not_saved(tmp_path, text):
    version = (project := Project(tmp_path)).write("x.pig", "kept", None)["version"]
    with pytest.raises(LevadaError):
        project.write("x.pig", text, version)
    assert project.read("x.pig")["text"] == "kept"
