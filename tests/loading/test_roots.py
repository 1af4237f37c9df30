"""Roots, packages and GPU families."""

import os
import shutil

import pytest

from harness.loader import NO_FILES
from harness.programs import Program, program_for
from harness.tools import assert_mentions, run
from harness.trees import Tree


def two_roots(tree, tmp_path):
    """The first has only B and C; the second has A, B and C."""
    second = Tree(tmp_path / "second", tree.platform)
    for each in tree, second:
        b, c = each.library("core/B"), each.library("core/C")
    a = second.library("core/A", [b])
    return second, program_for(tree, {
        "roots": [tree.native(tmp_path / "nowhere"), tree.native(tree.root),
                  tree.native(second.root)],
        "libraries": [tree.entry(a, [b]), tree.entry(b), tree.entry(c)]})


def test_the_first_root_with_every_file_wins_and_is_pinned(tree, tmp_path):
    second, program = two_roots(tree, tmp_path)
    before, _, modules, after = program(("find", "C"), ("preload", "A"), ("modules",),
                                        ("find", "C"))
    assert before.text.startswith(tree.native(tree.root))
    assert modules.text.count(tree.native(second.root / "core")) == 2
    assert tree.native(tree.root / "core") not in modules.text
    assert after.text.startswith(tree.native(second.root))


def test_releases_are_never_mixed(tree, tmp_path):
    second, program = two_roots(tree, tmp_path)
    _, pinned, _, other = program(("preload", "B"), ("preload", "A"),
                                  ("root", tree.native(second.root)), ("preload", "B"))
    assert (pinned.status, other.status) == ("MISSING_FILE", "CONFLICT")


def test_a_failure_is_about_the_fullest_root_and_pins_nothing(tree, tmp_path):
    second, program = two_roots(tree, tmp_path)
    (tree.root / "core" / tree.directory / tree.file_name("B")).unlink()
    (second.root / "core" / tree.directory / tree.file_name("B")).unlink()
    failed, found = program(("preload", "A"), ("find", "C"))
    assert_mentions(failed.text, tree.native(second.root))
    assert found.text.startswith(tree.native(tree.root))


def test_the_option_beats_the_variable_which_beats_the_table(tree, tmp_path):
    second, program = two_roots(tree, tmp_path)
    variable, _, option, _, absent = program(
        ("find", "B"), ("root", tree.native(tree.root)), ("find", "B"),
        ("root", tree.native(tmp_path / "typo")), ("find", "B"),
        env={"ROCLOAD_ROOT": tree.native(second.root)})
    assert variable.text.startswith(tree.native(second.root))
    assert option.text.startswith(tree.native(tree.root))
    assert absent.status == "NO_ROOT"
    assert_mentions(absent.text, "typo")


def test_a_root_that_is_a_file_is_no_root(tree):
    b = tree.library("core/B")
    _, reply = program_for(tree, [tree.entry(b)])(("root", tree.native(b.path)), ("preload", "B"))
    assert reply.status == "NO_ROOT"
    assert_mentions(reply.text, "no such folder", b.file)


def test_origin_and_variables_in_roots(tree, tmp_path):
    b = tree.library("core/B")
    beside = Program(tree.root / "app", tree.platform, [tree.entry(b)])
    assert beside(("find", "B"), cwd="/")[0].text == tree.native(b.path)
    by_variable = Program(tmp_path / "app", tree.platform,
                          {"roots": ["$SDK/root"], "libraries": [tree.entry(b)]})
    assert by_variable(("find", "B"), env={"SDK": tree.native(tmp_path)})[0].text == (
        tree.native(b.path))
    unset, = by_variable(("find", "B"))
    assert unset.status == "NO_ROOT"
    assert_mentions(unset.text, "$SDK (not set)", "ROCLOAD_ROOT")


def test_it_never_loads_from_the_working_directory_unasked(tree, tmp_path):
    b = tree.library("core/B", directory=".")
    for folder in "C:/sdk/core", "sdk/core":
        shutil.copytree(b.path.parent, tree.root / folder)
    program = Program(tmp_path / "far" / "app", tree.platform, {
        "roots": ["$ORIGIN", "$EMPTY", "$UNSET/sdk", "C:/sdk"], "libraries": [tree.entry(b)]})
    unasked, _, asked = program(("preload", "B"), ("root", "."), ("preload", "B"), cwd=tree.root,
                                env={"EMPTY": "", "ROCLOAD_ROOT": ""})
    assert (unasked.status, asked.status) == ("MISSING_PACKAGE", "OK")


@pytest.mark.parametrize("form", ["native", "slashes", "trailing", "relative", "variable"])
def test_awkward_roots(tree, tmp_path, form):
    odd = Tree(tmp_path / "a b" / "ünï 日本", tree.platform)
    b = tree.library("core/B")
    shutil.copytree(tree.root, odd.root, dirs_exist_ok=True)
    root = {"slashes": tree.native(odd.root).replace("\\", "/"),
            "trailing": tree.native(f"{odd.root}/"),
            "relative": "a b/./ünï 日本", "variable": ""}.get(form, tree.native(odd.root))
    _, find, call = program_for(tree, [tree.entry(b)])(
        ("root", root), ("find", "B"), ("call", "B", b.function), cwd=tmp_path,
        env={"ROCLOAD_ROOT": tree.native(odd.root)} if form == "variable" else {})
    assert find.text == tree.native(odd.root / b.path.relative_to(tree.root))
    assert call.text == "1"


def test_long_paths_load_or_fail_but_are_never_cut(tree, tmp_path):
    b = tree.library("core/B")
    deep = tmp_path.joinpath(*["d" * 100] * 4)
    shutil.copytree(tree.root, deep)
    size = len(tree.native(deep / b.path.relative_to(tree.root)))
    replies = program_for(tree, [tree.entry(b)])(
        ("root", tree.native(deep)), ("call", "B", b.function), ("find", "B", size + 1),
        ("find", "B", size), ("root", tree.native(tmp_path) + "/." * 10 + "/long" * 1000),
        ("preload", "B"))
    assert [reply.status for reply in replies] == [
        "OK", "OK", "OK", "BUFFER_TOO_SMALL", "OK", "PATH_TOO_LONG"]


def test_a_root_that_fits_with_a_file_that_does_not(linux, tmp_path):
    root = tmp_path
    while len(str(root)) < 4085:
        root /= "d" * min(200, 4085 - len(str(root)))
    root.mkdir(parents=True)
    _, preload = program_for(linux, [linux.entry(linux.library("core/B"))])(
        ("root", root), ("preload", "B"))
    assert preload.status == "PATH_TOO_LONG"


def test_an_absent_package_gives_its_hint_and_the_rest_still_loads(tree):
    b = tree.library("core/B")
    absent, core = program_for(tree, {
        "packages": {"libraries": {"hint": "pip install rocm[libraries]"}},
        "libraries": [tree.entry(b), {"name": "A", "package": "libraries",
                                      tree.file_key: tree.file_name("A")}],
    })(("preload", "A"), ("preload", "B"))
    assert (absent.status, core.status) == ("MISSING_PACKAGE", "OK")
    assert_mentions(absent.text, '"libraries"', "pip install rocm[libraries]")


def test_gpu_families(tree):
    folders = ["gfx110X_dgpu_suffix", "gfx1151", "gfx115"]
    copies = [tree.library(f"_rocm_sdk_libraries_{folder}/A") for folder in folders]
    (tree.root / "_rocm_sdk_libraries_emptied").mkdir()
    program = program_for(tree, [{**tree.entry(copies[0]), "package": "libraries"}])
    none, _, option, _, wrong = program(("find", "A"), ("family", "gfx115"), ("find", "A"),
                                        ("family", "gfx9"), ("find", "A"))
    assert (none.status, wrong.status) == ("AMBIGUOUS_FAMILY", "AMBIGUOUS_FAMILY")
    assert_mentions(none.text, *folders, "ROCM_SDK_TARGET_FAMILY")
    assert "emptied" not in none.text
    assert option.text == tree.native(copies[2].path)
    variable, = program(("find", "A"), env={"ROCM_SDK_TARGET_FAMILY": "gfx110X-dgpu"})
    assert variable.text == tree.native(copies[0].path)


def test_package_folders(tree):
    flat = tree.library("./Flat")
    starred = tree.library("sdk/v2/inner/Starred", directory="deep/er")
    replies = program_for(tree, {
        "packages": {"p": {"directories": ["absent", "sdk/v*/inner"]}},
        "libraries": [tree.entry(flat, package="core"),
                      tree.entry(starred, package="p", directory="deep\\er")],
    })(("find", "Flat"), ("find", "Starred"))
    assert [reply.text for reply in replies] == [tree.native(flat.path), tree.native(starred.path)]


@pytest.mark.skipif(os.geteuid() != 0,
                    reason="only root can make a set-uid program of another user")
def test_a_set_uid_process_ignores_the_environment(linux, tmp_path_factory):
    b = linux.library("core/B")
    program = program_for(linux, [linux.entry(b)], compiler=("gcc",))
    env = {"ROCLOAD_ROOT": "/no/such/root", "ROCLOAD_TRACE": 1}
    assert program(("preload", "B"), env=env)[0].status == "NO_ROOT"
    for folder in linux.root.parents[:-2]:
        folder.chmod(0o755)
    run("chown", "nobody", program.path)
    program.path.chmod(0o4755)
    assert program(("preload", "B"), env=env)[0].status == "OK"
    assert program.last.stderr == ""


def test_the_family_is_pinned_with_the_root(tree):
    first, _ = (tree.library(f"_rocm_sdk_libraries_{name}/A") for name in ("gfx110X", "gfx94X"))
    *_, find = program_for(tree, [tree.entry(first, package="libraries")])(
        ("family", "gfx110X"), ("preload", "A"), ("family", ""), ("find", "A"),
        env={"ROCM_SDK_TARGET_FAMILY": "gfx94X"})
    assert find.text == tree.native(first.path)


@pytest.mark.parametrize("one_by_one", [False, True])
def test_only_a_failure_that_leaves_something_loaded_keeps_its_root(linux, tmp_path, one_by_one):
    second, program = two_roots(linux, tmp_path)
    second.library("core/A", [second.library("../gone/X")])
    failed, find = program(("preload", "A"), ("find", "C"), before=NO_FILES * one_by_one)
    assert failed.status == "MISSING_DEPENDENCY"
    assert find.text == f"{(second if one_by_one else linux).root}/core/lib/libC.so.1"


def test_a_constructor_gets_the_family_of_the_call_under_way(linux):
    linux.library("libs_b/Y")
    y = linux.library("libs_a/Y")
    code = """int rocload_preload(const char *, void *, void *);
        __attribute__((constructor)) void start(void) { rocload_preload("Y", 0, 0); }"""
    k, _ = (linux.library(f"libs_{family}/K", code=code) for family in "ab")
    manifest = {"packages": {"libs": {"directories": ["libs_*"]}},
                "libraries": [linux.entry(each, package="libs") for each in (k, y)]}
    program = program_for(linux, manifest, flags=["-rdynamic"],
                          compiler=("gcc", "-DROCLOAD_SHARED"))
    *_, modules = program(("family", "a"), ("preload", "K"), ("modules",),
                          env={"ROCM_SDK_TARGET_FAMILY": "b"})
    assert_mentions(modules.text, y.path)


def test_a_family_that_picked_nothing_is_not_pinned(linux):
    b = linux.library("core/B")
    first, _ = (linux.library(f"_rocm_sdk_libraries_{name}/A") for name in ("gfx110X", "gfx94X"))
    *_, find = program_for(linux, [linux.entry(first, package="libraries"), linux.entry(b)])(
        ("family", "typo"), ("preload", "B"), ("family", ""), ("find", "A"),
        env={"ROCM_SDK_TARGET_FAMILY": "gfx110X"})
    assert find.text == str(first.path)


def test_reuse_in_one_call_does_not_excuse_the_next(linux, tmp_path):
    second, program = two_roots(linux, tmp_path)
    replies = program(("preload", "B"), ("root", second.root), ("reuse", 1), ("preload", "B"),
                      ("reuse", 0), ("preload", "B"))
    assert (replies[3].status, replies[5].status) == ("OK", "CONFLICT")


def test_a_family_too_long_for_its_buffer_is_cut_and_picks_nothing(tree):
    first, _ = (tree.library(f"_rocm_sdk_libraries_{name}/A") for name in ("gfx110X", "gfx94X"))
    find, = program_for(tree, [tree.entry(first, package="libraries")])(
        ("find", "A"), env={"ROCM_SDK_TARGET_FAMILY": "x" * 200})
    assert find.status == "AMBIGUOUS_FAMILY"
    assert_mentions(find.text, '"' + "x" * 63 + '" does not pick one')


def test_a_failure_that_only_reused_a_copy_pins_nothing(linux, tmp_path):
    foreign = Tree(tmp_path / "foreign", "linux").library("x/Z")
    good = Tree(tmp_path / "good", "linux")
    for tree, code in (linux, "int gone(void); int f(void) { return gone(); }"), (good, ""):
        z, c = tree.library("core/Z"), tree.library("core/C")
        a = tree.library("core/A", [z], code=code)
    manifest = [good.entry(a, [z]), good.entry(z, conflict="reuse"), good.entry(c)]
    _, failed, _, loaded, _, found = program_for(linux, manifest)(
        ("plain", foreign.path), ("preload", "A"), ("root", good.root), ("preload", "A"),
        ("root", ""), ("find", "C"))
    assert (failed.status, loaded.status, found.text) == ("MISSING_SYMBOL", "OK", str(c.path))


def test_a_file_that_is_not_named_by_its_soname_conflicts_too(linux, tmp_path):
    second = Tree(tmp_path / "second", "linux")
    b, _ = (tree.library("core/B", file="libB.so", soname="libB.so.6") for tree in (linux, second))
    first, _, again = program_for(linux, [linux.entry(b)])(
        ("preload", "B"), ("root", second.root), ("preload", "B"))
    assert (first.status, again.status) == ("OK", "CONFLICT")


def test_a_root_that_has_one_of_the_table_s_wheels_is_the_root(tree, tmp_path):
    classic = Tree(tmp_path / "rocm", tree.platform)
    own = tree.library("_rocm_sdk_core/A")
    program = program_for(tree, {"roots": [tree.native(tree.root), "$ROCM_PATH"], "libraries": [
        classic.entry(classic.library("./A"), package="core"),
        classic.entry(classic.library("./B"), package="libraries")]})
    env = {"ROCM_PATH": tree.native(classic.root)}
    preload, find, report = program(("preload", "B"), ("find", "B"), ("report", "B"), env=env)
    assert preload.status == find.status == "MISSING_PACKAGE"
    assert_mentions(report.text, f"chosen: {tree.native(tree.root)}, since it has one of the")
    own.path.unlink()
    tree.library("core/A")  # a package, but no wheel
    assert program(("preload", "B"), env=env)[0].status == "OK"
