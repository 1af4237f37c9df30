"""A manifest that extends another."""

import json

import pytest

from harness.tools import MANIFESTS, assert_mentions, entries, rocload, write_manifest

BASE = {
    "version": "1", "roots": ["/a", "/b"], "system": ["libs.so"],
    "packages": {"core": {"directories": ["core"], "hint": "old"}},
    "lists": {"both": {"linux": ["A"], "windows": ["B"]}, "one": ["A"]},
    "libraries": [{"name": "A", "package": "core", "title": "a", "ignore": ["x", "y"]},
                  {"name": "B", "package": "core", "global": True}]}


def scan(linux, path, *flags, **options):
    return rocload("scan", linux.root, "--manifest", path, *flags, **options)


@pytest.fixture
def base(linux, tmp_path):
    for name in "ABC":
        linux.library(f"core/{name}")
    (tmp_path / "shared").mkdir()
    return write_manifest(tmp_path / "shared/base.json", BASE)


def test_it_is_the_manifest_that_one_would_write_whole(linux, base, tmp_path):
    write_manifest(base.with_name("middle.json"), {
        "extends": "base.json", "version": "2", "libraries": {"name": "C", "package": "core"}})
    top = write_manifest(tmp_path / "top.json", {
        "extends": "shared\\middle.json", "roots": ["/c"], "system": None,
        "packages": {"core": {"hint": "new"}},
        "lists": {"both": {"linux": ["C"]}, "one": ["B"], "new": ["A"]},
        "libraries": [{"name": " A", "ignore": ["z"], "title": None}]})
    whole = write_manifest(tmp_path / "whole.json", {
        "version": "2", "roots": ["/c"],
        "packages": {"core": {"directories": ["core"], "hint": "new"}},
        "lists": {"both": {"linux": ["C"], "windows": ["B"]}, "one": ["B"], "new": ["A"]},
        "libraries": [{"name": "A", "package": "core", "ignore": ["z"]}, BASE["libraries"][1],
                      {"name": "C", "package": "core"}]})
    assert scan(linux, top).stdout == scan(linux, whole).stdout
    assert "extends" not in scan(linux, top).stdout


@pytest.mark.parametrize("form", [BASE["libraries"], BASE["libraries"][0]])
def test_a_base_in_a_short_form(linux, base, form):
    base.write_text(json.dumps(form))
    text = json.dumps({"extends": str(base), "libraries": [{"name": "A", "global": True}]})
    scanned = entries(json.loads(scan(linux, "-", stdin=text).stdout))
    assert (scanned["A"]["title"], scanned["A"]["global"]) == ("a", True)


def test_the_built_in_manifest_is_the_shipped_one(tmp_path):
    for folder, manifest in ("a", write_manifest(tmp_path / "rocm.json", {"extends": "rocm"})), (
            "b", MANIFESTS / "rocm.json"):
        rocload("generate", manifest, "--portable", "--out", tmp_path / folder)
    assert len({(tmp_path / folder / "rocload_table.c").read_text() for folder in "ab"}) == 1


@pytest.mark.parametrize("in_base, in_top, message", [
    ('{"libraries": [\n{"name": "A", "titel": "a"}]}', '"version": "1"',
     'base.json:2:15: error: unknown key "titel"'),
    ('[{"name": "A"}]', '"libraries": [\n\n{"name": "A", "global": 3}]', "top.json:3:25: error:"),
    ('[{"name": "A",\n"dependencies": ["Z"]}]', '"libraries": [{"name": "A", "title": "a"}]',
     "base.json:2:18: error:"),
    ('[{"name": "A"}]', '"libraries": [{"name": "A"},\n{"name": "A"}]', "top.json:2:10: error:"),
    ('[{"name": "A"}]', '"libraries": 3', "top.json:1:39: error:"),
    ('{"libraries": [\n}', '"version": "1"', "base.json:2:1: error: expected"),
    ('{"format": 2, "libraries": []}', '"format": 1', "base.json:1:12: error: this manifest has"),
    ('{"extends": "top.json"}', '"version": "1"', 'base.json:1:13: error: "extends" goes round'),
    ('{"extends": "./base.json"}', '"version": "1"', 'base.json:1:13: error: "extends" goes round'),
    ('{"extends": "rcom"}', '"version": "1"', "base.json:1:13: error: there is no rcom to extend"),
    ('{"extends": "."}', '"version": "1"', "base.json:1:13: error: cannot extend"),
    ('{"extends": ["a"]}', '"version": "1"', "base.json:1:13: error:"),
    ('[{"name": "A"}]', '"lists": {"A": []}',
     'top.json:1:36: error: duplicate name "A": the library on line 1 of base.json'),
    ('{"extends": "rocm"}', '"lists": {"l": ["hip"]}', "top.json:1:42: error:"),
])
def test_an_error_is_at_its_own_file_and_line(tmp_path, in_base, in_top, message):
    (tmp_path / "base.json").write_text(in_base)
    (tmp_path / "top.json").write_text(f'{{"extends": "base.json", {in_top}}}')
    failed = rocload("check", "top.json", cwd=tmp_path, status=1)
    assert failed.stderr.startswith(message) and failed.stderr.count("error:") == 1


def test_a_mistyped_name_that_narrows_nothing(tmp_path):
    def generate(name):
        path = write_manifest(tmp_path / "m.json", {
            "extends": "rocm", "libraries": [{"name": name, "accept": ["libamdhip64.so.6"]}]})
        return rocload("generate", path, "--portable", "--out", tmp_path / "g").stderr

    assert_mentions(generate("hip"), "warning", 'the file of "amdhip64"')
    assert generate("amdhip64") == ""


def test_no_command_replaces_it_or_its_base(linux, base, tmp_path):
    top = write_manifest(tmp_path / "top.json", {"extends": "shared/base.json"})
    before = top.read_text(), base.read_text()
    assert_mentions(scan(linux, top, "--out", top, status=1).stderr, '"extends" would be lost')
    scan(linux, top, "--out", base, "--force", status=2)
    rocload("generate", top, "--portable", "--out", tmp_path / "g", "--depfile", base, "--force",
            status=2)
    assert (top.read_text(), base.read_text()) == before


def test_each_depfile_has_the_bases(linux, base, tmp_path):
    middle = write_manifest(base.with_name("middle.json"), {"extends": "base.json"})
    top = write_manifest(tmp_path / "top.json", {"extends": "shared/middle.json"})
    for number, command in enumerate([
            ["scan", linux.root, "--manifest", top, "--out", tmp_path / "scanned.json"],
            ["generate", top, "--portable", "--out", tmp_path / "g"],
            ["stubs", top, "A", "--root", linux.root, "--out", tmp_path / "g"]]):
        rocload(*command, "--depfile", tmp_path / f"{number}.d")
        assert {str(base), str(middle)} <= set((tmp_path / f"{number}.d").read_text().split())


def test_a_fixed_table_of_the_built_in_manifest_gives_one_error(tmp_path):
    manifest = write_manifest(tmp_path / "app.json", {"extends": "rocm"})
    said, = rocload("generate", manifest, "--out", tmp_path / "out", status=1).stderr.splitlines()
    assert_mentions(said, "app.json has patterns", "rocload scan", "--portable")
