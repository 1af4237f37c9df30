"""Users' text stays text in every output."""

import json
import os
import re
import sys
import xml.etree.ElementTree as xml

import pytest

from harness.programs import Program
from harness.tools import TOOL, assert_mentions, rocload, run, write_manifest
from harness.trees import Tree

TEXTS = ['a"b', "*/ x /*", "??/", "end\\", "{{name}}", "%s%n", "é日😀", "'''\"\"\"",
         "<b>&amp;#`$(x)|]", "\\N\\n", "-->"]


def manifest_of(text):
    return {"version": text, "packages": {"p": {"hint": text}},
            "libraries": [{"name": text, "package": "p", "soname": "a.so", "data": {text: "d"}},
                          {"name": "top", "package": "p", "soname": "b.so",
                           "dependencies": [text]}]}


@pytest.mark.parametrize("text", TEXTS)
def test_in_c_python_and_json(tmp_path, text):
    path = write_manifest(tmp_path / (text.replace("/", "") + "*.json"), manifest_of(text))
    find, version = Program(tmp_path / "c", "linux", path, flags=["-std=c99"])(
        ("find", text), ("version", "other"))
    assert find.text.startswith(f"{text}: a.so ") and find.text.endswith(f"try: {text}")
    assert version.text.endswith(f"version {text}")
    rocload("generate", path, "--out", tmp_path / "package", "--python")
    assert run(sys.executable, "-B", "-W", "error", "-c",
               "import package; print(package.__version__)",
               cwd=tmp_path).stdout == text + "\n"
    lists = json.loads((tmp_path / "package" / "preload.json").read_text())
    assert lists["version"] == lists["linux"]["top"][0]["name"] == text


@pytest.mark.parametrize("text", TEXTS)
def test_in_drawings(text):
    def draw(form):
        return rocload("graph", "-", "--format", form, stdin=json.dumps(manifest_of(text))).stdout

    svg = xml.fromstring(run("dot", "-Tsvg", stdin=draw("dot")).stdout)
    assert text in [element.text for element in svg.iter("{http://www.w3.org/2000/svg}text")]
    labels = re.findall(r'^    n\d\["([^"<>`\[\]|&\\]*)<br>\w\.so"\]$', draw("mermaid"), re.M)
    assert {re.sub(r"#(\d+);", lambda code: chr(int(code[1])), each) for each in labels} == {
        text, "top"}


def test_in_a_depfile(tmp_path):
    manifest = write_manifest(tmp_path / "a b#$c:d.json", [])
    rocload("generate", manifest.name, "--out", "o ut", "--depfile", "deps", cwd=tmp_path)
    (tmp_path / "Makefile").write_text("include deps\no\\ ut/rocload_table.c: ; @echo '$<'\n")
    assert run("make", "-sB", cwd=tmp_path).stdout == manifest.name + "\n"


def test_names_from_binaries_on_a_terminal_and_in_json(linux):
    evil = linux.library("gone/evil", soname='lib\x1b[2J"\u202e\udcff\n.so')
    a = linux.library("core/A", [evil])
    evil.path.rename(a.path.with_name("lib\x1b[31m.so"))
    for arguments in ["scan", linux.root], ["explain", a.path, "--all"]:
        result = run(TOOL, *arguments, status=None)
        assert not re.search("[\x1b\u202e\udcff]", result.stdout + result.stderr)
        assert_mentions(result.stdout + result.stderr, 'lib\\x1b[2J"\\xe2\\x80\\xae\\xff\\x0a.so')
    report = json.loads(rocload("explain", a.path, "--format", "json", status=1).stdout)
    assert report["problems"][0]["name"] == 'lib\x1b[2J"\u202e\ufffd\n.so'


@pytest.mark.parametrize("root, flags, is_refused", [
    ("label=linux", ["--manifest", "m.json"], False), ("a+=b", ["--manifest", "m.json"], False),
    ("label=linux", [], True), ("a;b", ["--manifest", "m.json"], True),
    ("a|b", ["--manifest", "m.json"], True)])
def test_make_sees_a_change_or_the_depfile_is_refused(tmp_path, root, flags, is_refused):
    a = Tree(tmp_path / root, "linux").library("core/A")
    write_manifest(tmp_path / "m.json", [{"name": "a"}])
    words = "scan", root, *flags, "--out", "o.json", "--depfile", "o.d"
    result = rocload(*words, cwd=tmp_path, status=int(is_refused))
    if is_refused:
        assert_mentions(result.stderr, "Make would misread", root, "--not-for-make")
        assert not (tmp_path / "o.json").exists()
        (tmp_path / "o.d").write_text("mine")
        rocload(*words, "--not-for-make", cwd=tmp_path, status=1)
        assert (tmp_path / "o.d").read_text() == "mine"
        rocload(*words, "--not-for-make", "--force", cwd=tmp_path)
        return
    (tmp_path / "Makefile").write_text("o.json: ; @true\ninclude o.d\n")
    run("make", "-q", cwd=tmp_path)
    os.utime(a.path, (2**32, 2**32))
    run("make", "-q", cwd=tmp_path, status=1)


@pytest.mark.parametrize("out", ["label=linux", "100%"])
def test_a_target_that_make_would_misread(tmp_path, out):
    result = rocload("generate", "-", "--out", out, "--depfile", "d", stdin="[]", cwd=tmp_path,
                     status=1)
    assert_mentions(result.stderr, "Make would misread", out)
