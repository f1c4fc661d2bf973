"""Each mistake is reported at the user's line, in the user's terms."""

import pytest

import levada.pipes
from levada.errors import LevadaError
from levada.pipes import Fields, FlowConnector, FrameTap, Pipe

WHEN_BUILT = {
    "Each(p, 'nme', Identity())": "no field `nme`.*did you mean `name`",
    "Each(p, 2, Identity())": "no field 2 among 2",
    "Each(p, Identity(), Fields.ALL)": "two fields `name`",
    "Each(p, 'name', Identity(), 'name')": "both an incoming field and a result",
    "Each(p, 'n', Identity(Fields('m')), Fields.REPLACE)": "no field `m`.*SWAP",
    "Each(p, Identity(Fields('only')))": "gives 2 fields, and declares 1",
    "Each(p, Identity(int))": "1 types for 2 arguments",
    "Each(p, Fields.GROUP, Identity())": "needs a GroupBy",
    "Each(p, Fields.NONE, RegexParser('a'))": "needs 1 arguments",
    "Each(p, FilterNull(), Fields.ALL)": "no output selector",
    "Each(p, str.upper)": "wrap a callable",
    "Each(p, Count())": "needs Every",
    "Each(p, Function(lambda one: one))": r"cannot be called on the arguments \(name, n\)",
    "Each(p, Insert(Fields('a', 'b'), 1))": "gives 1 fields",
    "Each(p, RegexFilter('('))": r"error\[syntax\]",
    "Each(p, RegexReplace('a', '$2'))": "no group 2",
    "Each(p, DateParser('yyyy-qq'))": r"error\[syntax\]",
    "Each(p, ExpressionFunction('e', 'n +'))": "at `the end`",
    "Each(p, ExpressionFunction('e', 'n / 2', {'nn': float}))": "`nn`",
    "Each(p, ExpressionFunction('e', 'name * 2'))": "uses text as a number",
    "Each(p, ExpressionFunction('e', 'name.intern()'))": "cannot use intern",
    "Each(p, ExpressionFilter('name == \"a\"'))": "equals",
    "Discard(p, Fields.ALL)": "without fields",
    "Every(p, Count())": "must follow GroupBy",
    "Every(HashJoin(p, 'n', Copy(p, 'n', 'm'), 'm', Fields.size(5)), Count())": "use CoGroup",
    "Every(Every(GroupBy(p, 'n'), Count()), Buffer(iter))": "only Every",
    "Every(Every(GroupBy(p, 'n'), Count()), 'count', Sum())": "no field `count`",
    "Every(GroupBy(p, 'n'), Count(), 'name')": "no field `name`",
    "GroupBy(p, 'n', 'missing')": "no field `missing`",
    "Merge(p, Retain(p, 'n'))": "need the same fields",
    "CoGroup(p, 'n', p, 'n')": "two fields `name`.*declared",
    "CoGroup(p, 'n', p, 'name', Fields.size(4))": "int64 in one stream and text in another",
    "CoGroup(p, 'n', p, 'n', Fields('a'))": "has 4 fields, and declares 1",
    "SumBy(p, 'name')": "SumBy takes",
    "Fields('a', 'a')": "named twice",
    "Fields('a', int)": "types=",
    "Fields('a', types=dict)": "cannot have the type",
}
WHEN_RUN = {
    "Each(p, Function('x', lambda name, n: str(1 // n)))": "ZeroDivisionError.*name='b', n=0",
    "Retain(Each(p, 'n', Function('x', lambda n: str(1 // n)), Fields.ALL), 'n')": "n=0",
    "Each(p, 'n', Filter(lambda n: next(iter(range(n)))))": "StopIteration.*n=0",
    "Each(p, 'n', Function(lambda n: n / 4))": "gave 0.25 for `n`, whose type is int64",
    "Each(p, 'name', Function('size', len))": "gave 1 for `size`, whose type is text.*types=int",
    "Each(p, 'name', Function(Fields('x', 'y'), lambda name: name * 2))": "a tuple of 2",
    "Each(p, 'n', Function(lambda n: n[:1], vectorised=True))": "wrong length",
    "Every(GroupBy(p, 'name'), 'n', Buffer('x', lambda rs: [1 // r.n for r in rs]))": "row: n=0",
    "Every(GroupBy(p, 'name'), 'n', Aggregator(max, start=0, complete=[].__getitem__))": "name='a'",
    "Each(p, 'n', Filter(__import__('sys').exit))": "raised SystemExit: 1",
    "Coerce(p, 'name', int)": "cannot coerce `name` to int64, in the row: name='a'",
    "Each(p, AssertEquals('a', 1))": r"wants \['a', 1\], in the row: name='b', n=0",
    "GroupBy(Each(p, 'n', Function(Fields('x', types=float), lambda n: -0.0)))": "`x` is -0.0",
    "Each(p, AssertSizeMoreThan(2))": "more than 2 fields",
    "Each(Each(p, RegexSplitter('-')), 1, Identity())": "a row has no field 1",
}


def connected(text):
    names = {**vars(levada.pipes), "p": Pipe("in")}
    pipe = eval(compile(f"\n\n{text}", "<job>", "eval"), names)
    return FlowConnector().connect(FrameTap({"name": ["a", "b"], "n": [1, 0]}), FrameTap(), pipe)


@pytest.mark.parametrize("text", WHEN_BUILT)
def test_found_when_the_flow_is_built(text):
    with pytest.raises(LevadaError, match=f"(?s)^<job>:3:.*{WHEN_BUILT[text]}"):
        connected(text)


@pytest.mark.parametrize("text", WHEN_RUN)
def test_found_in_the_rows(text):
    flow = connected(text)
    with pytest.raises(LevadaError, match=f"(?s)^<job>:3:.*{WHEN_RUN[text]}"):
        flow.complete()


@pytest.mark.parametrize(("level", "fails"), [("STRICT", True), ("VALID", False), ("NONE", False)])
def test_the_flows_level_drops_assertions(level, fails):
    levels, sink = levada.pipes.AssertionLevel, FrameTap()
    pipe = levada.pipes.Each("in", levels.STRICT, levada.pipes.AssertNull())
    trap = FrameTap()
    options = {"traps": trap, "assertion_level": levels[level]}
    FlowConnector().connect(FrameTap({"a": [1]}), sink, pipe, **options).complete()
    assert (len(sink.rows), len(trap.rows)) == (not fails, fails)


def test_the_algebra_of_fields():
    ab, bc = Fields("a", "b", types=(int, str)), Fields("b", "c")
    assert list(ab + "c") == list(ab | bc) == ["a", "b", "c"]
    assert ab - "b" == ab.select(Fields.FIRST) == Fields("a", types=int)
    assert list(ab.rename("a", "z")) == ["b", "z"]
    assert list(ab.append(Fields.size(2))) == ["a", "b", 2, 3]
    assert Fields("b", -1) in ab
    assert bc not in ab
    with pytest.raises(LevadaError, match="`b` is named twice"):
        ab.join(bc)
