"""Other names by which a library is opened."""

import json

import pytest

from harness.tools import MANIFESTS, WARNINGS, assert_mentions, entries, rocload, run
from harness.trees import opener


def aliases_in(manifest):
    return {name: entry["aliases"] for name, entry in entries(manifest).items()
            if "aliases" in entry}


def link(library, name):
    library.path.with_name(name).symlink_to(library.file)


@pytest.mark.parametrize("form", ["link", "no link", "linker script", "file of that name"])
def test_an_unversioned_name_gives_an_edge_and_an_alias(linux, form):
    b = linux.library("core/B", file="libB.so" if form == "file of that name" else None,
                      soname="libB.so.1")
    if form == "link":
        link(b, "libB.so")
    if form == "linker script":
        b.path.with_name("libB.so").write_text("INPUT(libB.so.1)\n")
    linux.library("libs/H", code=opener("linux", "libB.so"))
    manifest = linux.scan([{"name": "h"}]).manifest
    assert entries(manifest)["h"]["opens"] == {"linux": ["b"]}
    assert aliases_in(manifest) == {"b": ["libB.so"]}
    assert linux.scan(manifest).manifest == manifest
    assert linux.scan(manifest, "--imports-only").manifest == manifest
    assert aliases_in(linux.scan([{"name": "h"}], "--imports-only").manifest) == {}
    for ignored in "b", "libB.so":
        assert list(entries(linux.scan([{"name": "h", "ignore": [ignored]}]).manifest)) == ["h"]


def test_an_importer_the_library_itself_and_a_consumer_may_open_it(linux):
    b = linux.library("core/B")
    linux.library("core/H", [b], code=opener("linux", "libB.so"))
    linux.library("core/S", code=opener("linux", "libS.so"))
    linux.library("core/C")
    app = linux.library("../app/app", code=opener("linux", "libC.so"))
    manifest = linux.scan([{"name": "h"}, {"name": "s"}], "--consumer", f"app={app.path}").manifest
    assert aliases_in(manifest) == {"b": ["libB.so"], "c": ["libC.so"], "s": ["libS.so"]}
    assert not [entry for entry in manifest["libraries"] if "opens" in entry]
    assert manifest["lists"] == {"app": {"linux": ["c"]}}
    needs = rocload("needs", linux.manifest(manifest), app.path)
    assert (needs.stdout, needs.stderr) == ("c\n", "")


@pytest.mark.parametrize("name, linked", [
    ("libB.so.2", False), ("libB.so.2", True), ("libB.so.1.2", True), ("libother.so", True),
    ("libb.so", False), ("B.so", False), ("lib/libB.so", False), ("libBB.so", False),
    ("libhashed.so", False), ("libz.so", False)])
def test_no_other_name_becomes_one(linux, name, linked):
    b = linux.library("core/B")
    linux.library("core/hashed", file="libhashed-46b24d76.so.1")
    linux.library("core/z")
    if linked:
        link(b, name)
    linux.library("core/H", code=opener("linux", name))
    assert list(entries(linux.scan([{"name": "h"}]).manifest)) == ["h"]
    assert aliases_in(linux.scan().manifest) == {}


def test_of_two_versions_a_link_or_a_person_must_choose(linux):
    linux.library("core/B")
    newer = linux.library("core/B", file="libB.so.2")
    linux.library("core/H", code=opener("linux", "libB.so"))
    given = [{"name": "h"}, {"name": "old", "soname": "libB.so.1"},
             {"name": "new", "soname": "libB.so.2"}]
    assert aliases_in(linux.scan(given).manifest) == {}
    link(newer, "libB.so")
    assert aliases_in(linux.scan(given).manifest) == {"new": ["libB.so"]}
    given[1]["aliases"] = ["libB.so"]
    manifest = linux.scan(given).manifest
    assert aliases_in(manifest) == {"old": ["libB.so"]}
    assert entries(manifest)["h"]["opens"] == {"linux": ["old"]}


def test_a_persons_alias_stays_and_gives_an_edge(linux):
    linux.library("core/B")
    linux.library("core/G", code=opener("linux", "libformer.so.3"))
    linux.library("core/H", code=opener("linux", "libB.so"))
    given = [{"name": "g"}, {"name": "h"}, {"name": "b", "aliases": ["libz.so", "libformer.so.3"]}]
    result = linux.scan(given)
    assert_mentions(result.stderr, "~ b aliases: +libB.so\n")
    assert aliases_in(result.manifest) == {"b": ["libz.so", "libformer.so.3", "libB.so"]}
    assert entries(result.manifest)["g"]["opens"] == {"linux": ["b"]}


def test_it_follows_a_derived_entry_to_the_next_release(linux):
    linux.library("core/H", code=opener("linux", "libB.so"))
    b = linux.library("core/B")
    manifest = linux.scan([{"name": "h"}]).manifest
    b.path.unlink()
    linux.library("core/B", file="libB.so.2")
    found = entries(linux.scan(manifest).manifest)["b"]
    assert (found["soname"], found["aliases"]) == ("libB.so.2", ["libB.so"])


@pytest.mark.parametrize("more, status", [([], 0), (["libformer.so"], 1)])
def test_only_a_persons_alias_keeps_an_entry_from_being_dropped(linux, more, status):
    linux.library("core/H", code=opener("linux", "libB.so"))
    linux.library("core/B")
    manifest = linux.scan([{"name": "h"}]).manifest
    entries(manifest)["b"]["aliases"] += more
    linux.library("core/H")
    path = linux.manifest(manifest)
    result = rocload("scan", linux.root, "--manifest", path, "--out", path, status=status)
    assert ('"aliases"' in result.stderr) == bool(more)


def test_a_file_with_a_persons_alias_is_not_overwritten(linux):
    linux.library("core/B")
    path = linux.root.with_name("out.json")
    path.write_text(linux.scan().stdout.replace('.so.1"', '.so.1",\n      "aliases": ["libB.so"]'))
    failed = rocload("scan", linux.root, "--out", path, status=1)
    assert_mentions(failed.stderr, 'the "aliases" of "b"')


def test_what_only_an_unlisted_library_opens_is_no_drift(linux):
    linux.library("_rocm_sdk_core/B")
    linux.library("_rocm_sdk_core/H", code=opener("linux", "libB.so"))
    assert "aliases" not in linux.check(linux.scan([{"name": "b"}]).manifest, "--all")


@pytest.mark.parametrize("alias, phrase", [
    ("libB.so.1", 'libB.so.1 is a name of both "b" and "a"'),
    ("libB.so", 'libB.so is a name of both "a" and "b"'),
    ("libA.so*", "exact file name"), ("A.dll", "exact file name"),
    ("lib/libA.so", "a file name alone"), ("", "must not be empty")])
def test_a_bad_alias_is_refused(alias, phrase):
    manifest = [{"name": "a", "package": "core", "soname": "libA.so.1", "aliases": [alias]},
                {"name": "b", "package": "core", "soname": "libB.so.1", "aliases": "libB.so"}]
    assert_mentions(rocload("check", "-", stdin=json.dumps(manifest), status=1).stderr, phrase)


@pytest.mark.parametrize("name, flags", [("rocm-6.3.3.json", []), ("rocm.json", ["--portable"])])
def test_the_table_has_them_and_a_scan_does_not_see_them_there(linux, tmp_path, name, flags):
    folder = tmp_path / "g"
    rocload("generate", MANIFESTS / name, "--out", folder, "--no-explain", *flags)
    run("gcc", *WARNINGS, "-I", folder, "-x", "c", "-", *folder.glob("*.c"), "-o", folder / "main",
        stdin=r"""#include "rocload.h"
        #include <stdio.h>
        int main(void) {
            const rocload_table *table = rocload_get_table();
            for (size_t i = 0; i < table->count; i++)
                for (const char *const *each = table->libraries[i].aliases; each && *each; each++)
                    printf("%s=%s\n", table->libraries[i].name, *each);
            return 0;
        }""")
    assert "amdhip64=libamdhip64.so" in run(folder / "main").stdout.split()
    for_windows = (folder / "rocload_table.c").read_text().split("#ifdef _WIN32")[1]
    assert "libamdhip64.so" not in for_windows
    linux.library("core/amdhip64", file="libamdhip64.so.6")
    assert list(entries(linux.scan([], "--consumer", f"app={folder / 'main'}").manifest)) == []
    if not flags:
        tables = json.loads((folder / "preload.json").read_text())["tables"]
        assert tables["linux"]["entries"]["amdhip64"]["aliases"] == ["libamdhip64.so"]
