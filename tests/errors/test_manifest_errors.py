"""Each fault has its place, its value and its cause. A ^ marks the place."""

import pytest

from harness.tools import assert_mentions, rocload

CASES = [
    ("^", "the file is empty"),
    ("^ // nothing\n", "the file is empty"),
    ('[{"name": "a"}\n ^{"name": "b"}]', "expected ',' or ']'"),
    ('[{"name": "a"}^', "the file ends here"),
    ("[] ^x", "nothing after the end"),
    ("[^,]", "expected a value"),
    ("[{^'name': 1}]", "plain double quotes"),
    ("[{^“name”: 1}]", "plain double quotes"),
    ('[{"name": "a", "optional": ^True}]', "'True'"),
    ('[{"name": ^"a\nb"}]', "not closed on its line"),
    ("[ ^/* open", "never closed"),
    ("[" * 32 + "^[" + "]" * 33, "nesting too deep"),
    ('[{"name": "a", ^"name": "b"}]', 'duplicate key "name"'),
    ('[{"name": "a", "data": {' + "".join(f'"k{i}": "",' for i in range(40)) + '^"k30": ""}}]',
     'duplicate key "k30"'),
    ('{"roots": ["C:^\\users"], "libraries": []}', "'\\users' is not a JSON escape"),
    ('[{"name": "a^\\u0000b"}]', "NUL"),
    ('[{"name": "a^\\ud800"}]', "surrogate"),
    ('[{"name": "caf^\udce9"}]', "not UTF-8"),
    ('[{"name": "a^\x00b"}]', "control character"),
    ('[{"name": "a", "directory": ^"core\\bin"}]', '"core\\bin"', "write \\\\ or /"),
    ('[{"name": "a", "directory": ^"\\temp"}]', "write \\\\ or /"),
    ('[{"name": "é日", ^"sonme": "x"}]', '"sonme"', 'did you mean "soname"'),
    ('[{"name": "a", /* é */ ^"Package": "x"}]', 'did you mean "package"'),
    ('{"libraries": [],\r\n ^"root": []}', 'did you mean "roots"'),
    ('{"libraries": [],\r\r ^"root": []}', 'did you mean "roots"'),
    ('[{"name": "a", "imports": {^"linx": []}}]', 'did you mean "linux"'),
    ('[{"name": "a", "conflict": ^"resue"}]', '"resue"', 'did you mean "reuse"'),
    ('[{"name": "a", "optional": ^"yes"}]', '"yes"', "true or false"),
    ('[{"name": ^7}]', "is 7", "text"),
    ('[{"name": ^" "}]', "empty"),
    ('[{"name": ^"' + "x" * 256 + '"}]', "too long", "255"),
    ('[^{"package": "a"}]', 'needs a "name"'),
    ('[^"rocfft"]', '"rocfft"', "object"),
    ("^7", "an object or an array"),
    ("^{}", 'needs "libraries"'),
    ('{"libraries": ^{"a": {}}}', "must be an array"),
    ('{"version": ^6.10, "libraries": []}', "double quotes"),
    ('{"format": ^2, "future": 1}', "upgrade rocload"),
    ('{"format": ^0, "libraries": []}', "must be the number 1"),
    ('{"roots": [^"sdk"], "libraries": []}', "absolute path"),
    ('[{"name": "a", "soname": ^"../liba.so"}]', "file name alone"),
    ('[{"name": "a", "dllname": ^"C:a.dll"}]', "file name alone"),
    ('[{"name": "a", "soname": ^".."}]', "file name alone"),
    ('[{"name": "a", "directory": ^"lib/../.."}]', "inside"),
    ('[{"name": "a", "directory": ^"lib\\\\.. \\\\x"}]', "inside"),
    ('[{"name": "a", "directory": {"windows": ^"C:/x"}}]', "inside"),
    ('[{"name": "a", "data": {"db": ^"/etc"}}]', "not absolute"),
    ('[{"name": "a", "directory": ^"./ x"}]', "space"),
    ('[{"name": "a", "data": {"k": "x", ^"k ": "y"}}]', 'duplicate key "k"'),
    ('[{"name": "a", "stubs": ^100}]', "must be an object"),
    ('[{"name": "a", "stubs": {^"result": {}}}]', 'did you mean "results"'),
    ('[{"name": "a", "stubs": {"error": ^"100"}}]', "without quotes"),
    ('[{"name": "a", "stubs": {"error": ^1e300}}]', "whole number"),
    ('[{"name": "a", "stubs": {"results": ^["f"]}}]', "must be an object"),
    ('[{"name": "a", "stubs": {"results": {"f": ^0.5}}}]', "whole number"),
    ('[{"name": "a", "stubs": {"results": {"f": ^true}}}]', "number, null, or text"),
    ('[{"name": "a", "stubs": {"results": {"f": ^"' + "x" * 1025 + '"}}}]', "1024 bytes"),
    ('[{"name": "a", "stubs": {"results": {^"f()": 1}}}]', "C identifier"),
    ('[{"name": "a", "stubs": {"results": {"f": 1, ^"f ": 2}}}]', 'duplicate key "f"'),
    ('[{"name": "a", "package": ^".."}]', "inside the root"),
    ('{"packages": {"p": {"directories": [^"../p"]}}, "libraries": []}', "inside"),
    ('{"packages": {"p": {"directories": [^"a*/b*"]}}, "libraries": []}', "one part"),
    ('[{"name": "hiprtc"}, {"name": "a", "dependencies": [^"hiprt"]}]', '"a"', '"hiprt"',
     'did you mean "hiprtc"'),
    ('[{"name": "a"},\n{"name": ^" a"}]', 'duplicate name "a"', "line 1"),
    ('{"libraries": [{"name": "a"}], "lists": {^"a": []}}', 'duplicate name "a"'),
    ('{"libraries": [{"name": "a", "dependencies": ^"l"}], "lists": {"l": []}}', "is a list"),
    ('[{"name": "a", "dllname": "X.dll"}, {"name": ^"b", "dllname": "x.DLL"}]', "one file"),
    ('[{"name": ^"a", "dependencies": "a"}]', "cycle: a -> a"),
    ('[{"name": "c", "dependencies": "a"}, {"name": ^"a", "dependencies": "b"},'
     ' {"name": "b", "dependencies": "c"}]', "cycle: a -> b -> c -> a"),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: ascii(case[0][:50]))
def test_one_error_at_its_place(tmp_path, case):
    text, *phrases = case
    lines = text[:text.index("^") + 1].splitlines()
    (tmp_path / "m.json").write_bytes(text.replace("^", "").encode("utf-8", "surrogateescape"))
    result = rocload("check", "m.json", cwd=tmp_path, status=1)
    assert result.stderr.startswith(f"m.json:{len(lines)}:{len(lines[-1])}: error: ")
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert_mentions(result.stderr, *phrases)


def test_one_run_reports_every_kind():
    text = """[{"name": "a", "directory": "x\\y", "colour": 1, "global": 1},
               {"name": "b", "dependencies": ["b", "nothing"]}, {"name": "a"}]"""
    assert_mentions(rocload("check", "-", stdin=text, status=1).stderr, "escape", "colour",
                    '"global" is 1', "nothing", "duplicate name", "cycle")


def test_errors_are_capped():
    lines = rocload("check", "-", stdin=str([1] * 80), status=1).stderr.splitlines()
    assert (len(lines), lines[-1]) == (51, "rocload: 30 more errors not shown")


@pytest.mark.parametrize("entry, phrase", [
    ('"soname": "liba.so*", "package": "p"', "pattern"),
    ('"package": "p", "soname": "", "dllname": null', "no soname or dllname"),
    ('"soname": "liba.so"', "no package"),
])
def test_generate_refuses_what_only_a_scan_can_settle(tmp_path, entry, phrase):
    text = f'[{{"name": "a", {entry}}}]'
    rocload("check", "-", stdin=text)
    result = rocload("generate", "-", "--out", tmp_path / "out", stdin=text, status=1)
    assert_mentions(result.stderr, '"a"', phrase, "rocload scan")
    assert not (tmp_path / "out").exists()


def test_a_pattern_may_stay_on_a_platform_that_is_left_out(tmp_path):
    text = '[{"name": "a", "package": "p", "soname": "liba.so.1", "dllname": "a*.dll"}]'
    rocload("generate", "-", "--out", tmp_path, "--platform", "linux", stdin=text)
    assert "windows" not in (tmp_path / "preload.json").read_text()


@pytest.mark.parametrize("typo", ["CORE", "core."])
def test_a_package_that_looks_like_a_typo(typo):
    text = f'[{{"name": "a", "package": "core"}},\n{{"name": "b", "package": "{typo}"}}]'
    assert rocload("check", "-", stdin=text).stderr.startswith(f'<stdin>:2:26: warning: "{typo}"')
