"""Trees whose folders are links into a store, as with Nix, Spack and Bazel."""

import pytest

from harness.programs import in_process
from harness.tools import assert_mentions
from harness.trees import opener, rpath


def move_to_store(tree, *folders):
    for number, folder in enumerate(folders):
        link = tree.root / folder
        stored = tree.root.with_name("store") / f"hash{number}" / link.name
        stored.parent.mkdir(parents=True)
        link.rename(stored)
        link.symlink_to(stored)


@pytest.mark.parametrize("links", [
    ["libs", "core"], ["site/libs", "site/core"], ["libs/lib", "core/lib"],
    ["libs", "core/lib", "core"]], ids=" ".join)
def test_a_search_path_that_leaves_a_linked_folder(linux, loads, explain, links):
    site = "site/" if links[0].startswith("site") else ""
    b = linux.library(f"{site}core/B")
    a = linux.library(f"{site}libs/A", [b], flags=rpath("$ORIGIN/../../core/lib"))
    assert loads(a.path)
    move_to_store(linux, *links)
    assert not loads(a.path)
    for subject in a.path, a.path.resolve(), a.file:
        problem, = explain(subject, "--root", linux.root)
        assert (problem["kind"], problem["path"]) == ("unreachable", str(b.path))


def test_in_a_process(linux):
    b = linux.library("core/B")
    a = linux.library("libs/A", [b], flags=rpath("$ORIGIN/../../core/lib"))
    move_to_store(linux, "libs/lib", "core/lib")
    assert_mentions(in_process(linux, [linux.entry(a)], "A"), "is in the tree", b.path)


@pytest.mark.parametrize("other, own", [
    ("_rocm_sdk_libraries_gfx110X", "_rocm_sdk_libraries_gfx120X"), ("core-7.13", "core-7.14"),
    ("far", "near")])
def test_the_file_s_own_folder_still_chooses(linux, explain, other, own):
    _, b = (linux.library(f"{folder}/B", directory="sub") for folder in (other, own))
    a = linux.library(f"{own}/A", [b])
    move_to_store(linux, other, own)
    assert explain(a.path, "--root", linux.root)[0]["path"] == str(b.path)
    b.path.unlink()
    kind = "unreachable" if own == "near" else "missing"
    assert explain(a.path, "--root", linux.root)[0]["kind"] == kind


def test_links_that_lead_up_or_in_circles(linux, explain):
    a = linux.library("part0/A", [linux.library("../outside/B")])
    parts = [f"part{number}" for number in range(12)]
    for part in parts[1:]:
        (linux.root / part).mkdir()
    move_to_store(linux, *parts)
    for part in parts:
        (linux.root / part / "up").symlink_to(linux.root.parent)
        for other in parts:
            (linux.root / part / other).symlink_to(linux.root / other)
    problem, = explain(a.path, "--root", linux.root)
    assert problem["kind"] == "missing"


def test_a_run_time_load_from_outside_the_tree(linux, explain):
    foreign = linux.library("../outside/F")
    a = linux.library("core/A", code=opener("linux", foreign.file),
                      flags=rpath(foreign.path.parent))
    move_to_store(linux, "core")
    problem, = explain(a.path, "--root", linux.root, status=0)
    assert_mentions(problem["message"], foreign.file, "not the tree's")
