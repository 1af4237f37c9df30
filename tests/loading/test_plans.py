"""A whole plan goes to the loader at once, and a root that does not load is passed over."""

import os
import shutil

import pytest

from harness.loader import (INHERITED, NO_FILES, NO_LEAK_CHECK, NO_PROC, UNDEFINED,
                            inheriting_pair, injecting, insist_on, needs_a_newer_version,
                            ordered_by_hand, sharing_pair)
from harness.programs import Program, program_for
from harness.releases import mapped_under
from harness.tools import assert_mentions
from harness.trees import Tree, damage, opener, rpath

LOUD = """#include <unistd.h>
__attribute__((constructor)) static void start(void) { _exit(3); }"""


@pytest.fixture(params=[False, True], ids=["fixed", "portable"])
def portable(request):
    return request.param


@pytest.fixture
def roots(tmp_path, portable):
    """Two installations of top, which imports dep; and a program that tries them in turn."""
    trees = [Tree(tmp_path / name, "linux") for name in ("first", "second")]
    for tree in trees:
        tree.dep = tree.library("core/dep")
        tree.top = tree.library("core/top", [tree.dep])
    manifest = {"roots": [str(each.root) for each in trees],
                "libraries": [tree.entry(tree.top, imports=["dep"]), tree.entry(tree.dep)]}
    return *trees, Program(tmp_path / "app", "linux", manifest, portable=portable)


def test_an_importer_and_its_dependency_share_their_symbols(linux, portable):
    sharing_pair(linux)
    program = program_for(linux, linux.scan().manifest, portable=portable)
    assert program(("call", "top", "shared"))[0].text == "21"


def test_a_cycle_and_an_underlinked_library_need_no_search_path(linux, portable):
    ring = linux.library("core/ring", [linux.library("libs/back")])
    linux.library("libs/back", [ring], calls=[])
    now = linux.library("core/now", calls=[linux.library("core/top")], flags=["-Wl,-z,now"])
    linux.library("core/top", [ring, now], calls=[ring])
    manifest = linux.scan([{"name": "top"}]).manifest
    assert "error" not in linux.check(manifest)
    call, visible, modules = program_for(linux, manifest, portable=portable)(
        ("call", "top", now.function), ("visible", "top_value"), ("modules",))
    assert (call.text, visible.status) == ("4", "NO") and "/proc/" not in modules.text


@pytest.mark.parametrize("name", ["top", "both"])
def test_a_declared_dependency_is_initialised_first(linux, portable, name):
    program = program_for(linux, ordered_by_hand(linux), portable=portable)
    assert program(("preload", name))[0].status == "OK"
    assert program.last.stderr.split()[:3] == ["first", "base", "user"]


@pytest.mark.parametrize("element, folder", INHERITED)
def test_the_target_s_rpath_is_inherited(linux, portable, element, folder):
    program = program_for(linux, inheriting_pair(linux, element, folder), portable=portable)
    call, explanation = program(("call", "top", "top_value"), ("explain",))
    assert (call.text, explanation.text) == ("3", "")
    middle, top = program(("report", "middle"), ("report", "top"))
    assert "root: would not load" in middle.text and "root: would load" in top.text


def test_an_import_s_handle_reaches_all_that_it_needs(linux, portable):
    """Without a handle on it, the helper's unloading would leave it only its direct imports."""
    chain = [linux.library("core/leaf")]
    for name in "low", "high", "top":
        chain.append(linux.library(f"core/{name}", chain[-1:]))
    program = program_for(linux, linux.scan().manifest, portable=portable)
    assert program(("preload", "top"), ("call", "high", "leaf_value"))[1].text == "1"


def test_a_look_at_a_loaded_file_does_not_hold_it(roots):
    first, _, program = roots
    *_, modules = program(("plain", first.dep.path), ("report", "dep"), ("find", "dep"),
                          ("unload", first.dep.path), ("modules",))
    assert not mapped_under(first.root, modules)


def test_a_preload_keeps_no_descriptor(roots):
    """There is one to spare for the helper, and one for the loader."""
    first, _, program = roots
    *_, dep, top = program(("descriptors", 5), ("preload", "dep"), ("preload", "top"),
                           env=NO_LEAK_CHECK)
    assert (dep.text, top.text) == ("loaded dep\n", "present dep\nloaded top\n")


@pytest.mark.parametrize("spoil, status, reason", [
    (needs_a_newer_version, "MISSING_SYMBOL", "NEWER"),
    (lambda tree: tree.library("core/top", [tree.dep], code=UNDEFINED), "MISSING_SYMBOL", "nobody"),
    (lambda tree: tree.library("core/top", [tree.dep, tree.library("../gone/outside")]),
     "MISSING_DEPENDENCY", "liboutside.so.1"),
    (lambda tree: damage(tree, tree.top, "truncated"), "NOT_A_LIBRARY", "truncated"),
    (lambda tree: damage(tree, tree.top, "machine"), "WRONG_MACHINE", "another machine")])
def test_a_root_that_does_not_load_is_passed_over(roots, spoil, status, reason):
    first, second, program = roots
    spoil(first)
    preload, explanation, modules, found = program(
        ("preload", "top"), ("explain",), ("modules",), ("find", "dep"))
    assert preload.text == "skipped top\nloaded dep\nloaded top\n"
    assert_mentions(explanation.text, f"{first.root} is passed over", reason)
    assert mapped_under(first.root.parent, modules) == {second.dep.path, second.top.path}
    assert found.text == str(second.dep.path)

    named, = program(("preload", "top"), env={"ROCLOAD_ROOT": first.root})
    second.library("core/dep", code=UNDEFINED)
    neither, modules = program(("preload", "top"), ("modules",))
    for failure in named, neither:
        assert failure.status == status
        assert_mentions(failure.text, first.top.path, reason)
    assert_mentions(neither.text, second.dep.path)
    assert not mapped_under(first.root.parent, modules)


def test_a_failure_runs_no_initialiser(roots):
    first, second, program = roots
    first.library("core/top", [first.library("core/dep", code=LOUD)], code=UNDEFINED)
    assert program(("preload", "top"), ("find", "top"))[1].text == str(second.top.path)


def test_a_pinned_root_is_not_passed_over(roots):
    first, _, program = roots
    first.library("core/top", [first.dep], code=UNDEFINED)
    assert program(("preload", "dep"), ("preload", "top"))[1].status == "MISSING_SYMBOL"


@pytest.mark.needs("strace")
@pytest.mark.parametrize("error", ["EMFILE", "ENFILE", "ENOMEM", "EIO"])
@pytest.mark.parametrize("call, path", [
    ("openat:when=1", "core/lib/libdep.so.1"), ("openat:when=2", "core/lib/libdep.so.1"),
    ("%%stat:when=1", "core/lib/libdep.so.1"), ("%%stat:when=1", ""),
    ("memfd_create:when=1", None)])
def test_an_error_of_the_moment_never_leads_to_another_root(roots, call, path, error):
    first, _, program = roots
    under = injecting(call, error, *["-P", first.root / path] if path is not None else [])
    failure, retry, modules = program(("preload", "top"), ("preload", "top"), ("modules",),
                                      before=under, env=NO_LEAK_CHECK)
    assert failure.status != "OK" and retry.status == "OK"
    assert mapped_under(first.root.parent, modules) == {first.dep.path, first.top.path}


@pytest.mark.parametrize("under", [NO_PROC, NO_FILES, injecting("memfd_create", "ENOSYS"),
                                   injecting("memfd_create", "EPERM")], ids=lambda words: words[-1])
def test_with_no_helper_the_files_load_one_by_one(roots, under):
    first, second, program = roots
    insist_on(under)

    def preload():
        reply, found = program(("preload", "top"), ("find", "dep"), before=under, env=NO_LEAK_CHECK)
        return reply.status, found.text

    assert preload() == ("OK", str(first.dep.path))
    first.library("core/top", [first.dep], code=UNDEFINED)
    assert preload() == ("MISSING_SYMBOL", str(first.dep.path))  # which has been loaded
    damage(first, first.top, "truncated")
    assert preload() == ("OK", str(second.dep.path))


def underlinked_pair(tree):
    """Only the whole plan at once can load it."""
    dep = tree.library("core/dep", calls=[tree.library("core/top")])
    top = tree.library("core/top", [dep], calls=[])
    return [tree.entry(top, imports=["dep"]), tree.entry(dep)]


def test_a_pid_namespace_with_the_host_s_proc(linux):
    under = ["unshare", "-rpf"]
    insist_on(under)
    program = program_for(linux, underlinked_pair(linux))
    assert program(("call", "top", "dep_value"), before=under, env=NO_LEAK_CHECK)[0].text == "2"


@pytest.mark.parametrize("folder", ["a $b c", "$ORIGINAL ${x}$", "a: b", "\udcff"])
def test_odd_characters_in_a_root(linux, tmp_path, portable, folder):
    program = program_for(linux, underlinked_pair(linux), portable=portable)
    call, = program(("call", "top", "dep_value"),
                    env={"ROCLOAD_ROOT": linux.root.rename(tmp_path / folder)})
    assert call.text == "2"


@pytest.mark.parametrize("element", ["$ORIGIN/own", "$ORIGIN/own/$LIB/../.."])
def test_an_import_outside_the_plan_is_found_by_its_importer_s_path(linux, element):
    own = linux.library("core/outside", [linux.library("core/leaf")], directory="lib/own",
                        flags=rpath("$ORIGIN/.."))
    foreign = linux.library("../system/outside")
    top = linux.library("core/top", [own], flags=rpath(element, tags="disable"))
    (top.path.parent / "own/lib/x86_64-linux-gnu").mkdir(parents=True)
    call, = program_for(linux, [linux.entry(top)])(
        ("call", "top", top.function), env={"LD_LIBRARY_PATH": foreign.path.parent})
    assert call.text == "3"


@pytest.mark.parametrize("linked", [False, True])
def test_an_alias_gives_the_loaded_library(linux, portable, linked):
    hip = linux.library("core/hip")
    foreign = linux.library("../system/hip", file="libhip.so", soname="libhip.so.0")
    rtc = linux.library("core/rtc", code=opener("linux", "libhip.so"), flags=rpath("$ORIGIN"))
    if linked:
        hip.path.with_name("libhip.so").symlink_to(hip.file)
    program = program_for(linux, [linux.entry(hip, aliases=["libhip.so"]),
                                  linux.entry(rtc, opens=["hip"])], portable=portable)
    call, modules = program(("call", "rtc", "open_it"), ("modules",),
                            env={"LD_LIBRARY_PATH": foreign.path.parent})
    assert call.text == "1" and mapped_under(linux.root.parent, modules) == {hip.path, rtc.path}


def test_a_program_closes_the_descriptor_of_an_alias(linux):
    """The next helper then has the path of one that is still loaded."""
    hip = linux.library("core/hip", code="""#include <unistd.h>
        int close_all(void) { for (int i = 3; i < 99; i++) close(i); return 0; }""")
    top, dep = underlinked_pair(linux)
    program = program_for(linux, [linux.entry(hip, aliases=["libhip.so"]), dep,
                                  {**top, "aliases": ["libtop.so"]}])
    _, call, alias, modules = program(("call", "hip", "close_all"), ("call", "top", "dep_value"),
                                      ("plain", "libtop.so"), ("modules",))
    assert (call.text, alias.status, modules.text.count("/63\n")) == ("2", "OK", 2)


def fill(folder, names):
    """With links, which are quicker to make than files. A file may have 65,000."""
    for number, name in enumerate(names):
        if number % 50_000 == 0:
            os.mknod(file := f"{folder}/{name}")
        else:
            os.link(file, f"{folder}/{name}")


def test_a_star_may_stand_for_many_names(linux):
    """To sort them by insertion would take longer than a search may."""
    top = linux.library("15000/core/top")
    fill(linux.root, range(15_000))
    program = program_for(linux, {"roots": [f"{linux.root}/*"], "libraries": [
        {**linux.entry(top), "package": "core"}]}, portable=True)
    assert program(("call", "top", top.function))[0].text == "1"


def test_a_crowded_folder_takes_no_memory(linux, tmp_path, portable):
    """Listing each of its names would take more than a search may have."""
    top = linux.library("core/top")
    crowd = tmp_path / "app"
    program = Program(crowd / "bin", "linux", {"roots": ["$ORIGIN/..", str(linux.root)],
                                               "libraries": [linux.entry(top)]}, portable=portable)
    fill(crowd, (f"{number:0>250}" for number in range(70_000)))
    assert program(("call", "top", top.function))[0].text == "1"
    shutil.rmtree(crowd)
