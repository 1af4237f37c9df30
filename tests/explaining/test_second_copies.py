"""Loads that succeed and bring in the wrong file: run-time loads, and two copies of a library."""

import os
import shutil

import pytest

from harness.programs import compiler_for, in_process, program_for
from harness.real import rocm_wheels
from harness.tools import MANIFESTS, assert_mentions, entries, rocload, run
from harness.trees import Tree, opener, rpath


def warnings(tree, explain, top, is_alias=False, **options):
    """What explain says of the top library, having checked that check says the same; or nothing,
    where a scan makes the name an alias, and so a preload opens the tree's own file."""
    problems = explain(top.path, "--root", tree.root, status=0, **options)
    manifest = tree.scan([{"name": top.name.lower()}]).manifest
    text = rocload("check", tree.manifest(manifest), "--root", tree.root, **options).stderr
    if is_alias:
        call, modules = program_for(tree, manifest)(("call", "a", "open_it"), ("modules",),
                                                    **options)
        assert (text, call.text, modules.text.count("/libB.so")) == ("", "1", 1)
    else:
        assert text.count("warning:") == len(problems)
        assert_mentions(text, *(problem["message"] for problem in problems))
    return problems


@pytest.mark.parametrize("link, flags, opens", [
    (False, rpath("$ORIGIN"), False), (True, [], False), (True, rpath("$ORIGIN"), True)])
def test_an_unversioned_name(linux, explain, link, flags, opens):
    b = linux.library("core/B")
    a = linux.library("core/A", code=opener("linux", "libB.so"), flags=flags)
    if link:
        b.path.with_name("libB.so").symlink_to(b.file)
    *_, call = program_for(linux, [linux.entry(a), linux.entry(b)], compiler=("gcc",))(
        ("preload", "B"), ("call", "A", "open_it"))
    assert call.text == str(int(opens))
    problems = warnings(linux, explain, a, is_alias=True)
    assert [(each["kind"], each["name"], each["path"]) for each in problems] == (
        [] if opens else [("runtime-load", "libB.so", str(b.path))])


@pytest.mark.parametrize("where", ["beside", "LD_LIBRARY_PATH"])
def test_an_unversioned_name_that_leads_to_a_second_copy(linux, tmp_path, explain, where):
    b = linux.library("core/B")
    a = linux.library("core/A", [b], code=opener("linux", "libB.so"), flags=rpath("$ORIGIN"))
    copy = shutil.copy(b.path, (b.path.parent if where == "beside" else tmp_path) / "libB.so")
    problem, = warnings(linux, explain, a, is_alias=True, env={"LD_LIBRARY_PATH": tmp_path})
    assert (problem["path"], problem["other_path"]) == (str(copy), str(b.path))
    assert_mentions(problem["message"], "a second copy")


def test_a_name_that_only_ld_library_path_has(linux, tmp_path, explain):
    a = linux.library("core/A", code=opener("linux", "libB.so.9"))
    foreign = Tree(tmp_path / "foreign", "linux").library("x/B", file="libB.so.9")
    assert warnings(linux, explain, a) == []
    problem, = warnings(linux, explain, a, env={"LD_LIBRARY_PATH": foreign.path.parent})
    assert problem["path"] == str(foreign.path)


def test_a_name_that_only_a_runpath_out_of_the_tree_has(linux, explain):
    foreign = linux.library("../builder/B", file="libB.so.9")
    a = linux.library("core/A", code=opener("linux", foreign.file),
                      flags=rpath("$ORIGIN/../../../builder/lib"))
    problem, = warnings(linux, explain, a)
    assert os.path.samefile(problem["path"], foreign.path)


def test_a_list_of_names_to_try_and_an_ignored_one_are_no_alarm(linux, explain):
    b = linux.library("core/B")
    code = opener("linux", b.file) + 'const char *fallbacks[] = {"libB.so", "libB.so.0"};'
    a = linux.library("core/A", code=code, flags=rpath("$ORIGIN"))
    assert warnings(linux, explain, a) == []
    linux.library("core/A", code=opener("linux", "libB.so"))
    assert linux.check(linux.scan([{"name": "a", "ignore": ["libB.so"]}]).manifest) == ""


def test_real_hiprtc_opens_hip_by_its_unversioned_name(tmp_path):
    root = rocm_wheels()
    rocload("scan", root, "--manifest", MANIFESTS / "rocm-6.3.3.json", "--out", tmp_path / "m.json")
    lib = root / "_rocm_sdk_core/lib"
    assert_mentions(rocload("explain", lib / "libhiprtc.so.6", "--root", root, "--path",
                            lib / "rocm_sysdeps/lib").stdout,
                    "warning: libhiprtc.so.6 may open libamdhip64.so,")
    assert "may open" not in rocload("check", tmp_path / "m.json", "--root", root).stderr


@pytest.mark.parametrize("platform, first, second, is_one", [
    ("linux", "libLLVM.so.22", "libLLVM.so.23", True),
    ("linux", "libLLVM-14.so.1", "libLLVM-15.so.1", True),
    ("linux", "libhip.so.6", "libhip-46b24d76.so.6", True),
    ("linux", "libpcre2-8.so.0", "libpcre2-16.so.0", False),
    ("windows", "amdhip64_6.dll", "amdhip64_7.dll", True),
    ("windows", "msvc140.dll", "msvc140_1.dll", False)])
def test_two_versions_that_meet(tmp_path, explain, platform, first, second, is_one):
    tree = Tree(tmp_path / "root", platform)
    flags = [] if tree.windows else rpath("$ORIGIN")
    copies = [tree.library("core/X" if is_one else f"core/X{i}", file=name)
              for i, name in enumerate((first, second))]
    users = [tree.library(f"core/U{i}", [copy], flags=flags) for i, copy in enumerate(copies)]
    a = tree.library("core/A", users, flags=flags)
    assert [(each["kind"], {each["path"], each["other_path"]})
            for each in warnings(tree, explain, a)] == (
        [("two-copies", {str(copy.path) for copy in copies})] if is_one else [])


@pytest.mark.parametrize("export, count", [("_ZN7rocblas4initEv", 1), ("_ZNSt6vector4sizeEv", 0)])
def test_two_versions_with_only_cxx_exports_in_common(linux, explain, export, count):
    copies = [linux.library(f"core/X{i}", file=f"libX-{i}.so.1", code=f"void {export}(void) {{}}")
              for i in (1, 2)]
    a = linux.library("core/A", copies, flags=rpath("$ORIGIN"))
    assert len(warnings(linux, explain, a)) == count


def test_a_version_that_the_process_has_already(linux, tmp_path):
    new = linux.library("core/LLVM", file="libLLVM.so.23")
    old = Tree(tmp_path / "mesa", "linux").library("x/LLVM", file="libLLVM.so.22")
    assert_mentions(in_process(linux, [linux.entry(new)], "LLVM", ("plain", old.path), status="OK"),
                    "warning:", "two copies", old.path, new.path)


@pytest.mark.parametrize("links", ["folder", "files"])
def test_links_choose_among_releases(linux, explain, links):
    for release in "7.13", "7.14":
        code = f'const char *release = "{release}";'
        z = linux.library(f"core-{release}/Z", directory="lib/sysdeps", code=code)
        a = linux.library(f"core-{release}/A", [z], code=code)
    linux.library("core-7.13/Dropped")
    if links == "folder":
        (linux.root / "core").symlink_to("core-7.14")
        (linux.root / "lib").symlink_to("core/lib")
        (linux.root / "core-7").symlink_to("core-7.13")  # which counts for less than lib
    else:
        (linux.root / "lib").mkdir()
        for library in a, z:
            (linux.root / "lib" / library.file).symlink_to(library.path)
    user = linux.library("../app/user", [a])
    for top in linux.root / "lib" / a.file, user.path:
        problems = explain(top, "--root", linux.root)
        assert problems and "7.13" not in str(problems)
    for start in None, [{"name": "a"}]:
        scan = linux.scan(start)
        assert set(entries(scan.manifest)) == {"a", "z"} and "warning" not in scan.stderr
        assert linux.check(scan.manifest) == ""
        order = rocload("order", linux.manifest(scan.manifest), "a", "--root", linux.root).stdout
        assert run("realpath", *order.split()).stdout.split() == [str(z.path), str(a.path)]


def test_a_release_that_no_link_leads_into_is_never_advised(linux, explain):
    dropped = linux.library("core-7.13/Dropped")
    linux.library("core-7.14/A", [dropped])
    (linux.root / "lib").symlink_to("core-7.14/lib")
    problem, = explain(linux.root / "lib/libA.so.1", "--root", linux.root)
    assert problem["kind"] == "missing" and "7.13" not in str(problem)


def test_advice_goes_by_the_link_that_chooses_a_release(linux, explain):
    user = linux.library("../app/user", [linux.library("core-7.13/A")])
    linux.library("core-7.14/A")
    (linux.root / "core").symlink_to("core-7.13")
    problem, = explain(user.path, "--root", linux.root)
    assert str(linux.root / "core/lib") in str(problem) and "core-7" not in str(problem)


def test_numbered_folders_are_no_releases(linux, explain):
    b = linux.library("part-2/B")
    problem, = explain(linux.library("part-1/A", [b]).path, "--root", linux.root)
    assert problem["path"] == str(b.path)


def test_a_vendored_table_is_no_run_time_load(tree, explain):
    names = ["amdhip64", "hiprtc", "zstd"]
    hip, *_ = (tree.library(f"core/{name}") for name in names)
    source = tree.root.with_name("own.c")
    source.write_text(opener(tree.platform, hip.file) + "\n")
    manifest = tree.scan().manifest
    for own, expected in ([], []), ([source], [hip.file]):
        program = program_for(tree, manifest, flags=["-O2", *own],
                              compiler=compiler_for(tree.platform, sanitize=False)).path
        problems = explain(program, "--root", tree.root, status=0)
        assert [problem["name"] for problem in problems] == expected
        scanned = tree.scan(manifest, "--consumer", f"app={program}").manifest
        assert sum(name in str(scanned["lists"]) for name in names) == len(expected)


@pytest.mark.parametrize("place", ["../binding", "binding"])
def test_a_binding_s_own_build_of_a_library_of_the_root(tree, explain, place):
    """The binding lies outside the root, or beside the wheels."""
    roots, own = tree.library("_rocm_sdk_core/blas"), tree.library(f"{place}/blas")
    top = tree.library(f"{place}/top", [own], flags=[] if tree.windows else rpath("$ORIGIN"))
    for subject in top, own:
        problem, = explain(subject.path, "--root", tree.root, status=0)
        assert (problem["kind"], problem["path"], problem["other_path"]) == (
            "two-copies", str(own.path.resolve()), str(roots.path))
    assert explain(roots.path, "--root", tree.root, status=0) == []


def test_a_damaged_file_of_the_root_is_named_though_another_copy_wins(linux, explain):
    own = linux.library("core/B")
    top = linux.library("core/A", [own])
    other = linux.library("../elsewhere/B")
    own.path.write_bytes(own.path.read_bytes()[:5000])
    problem, = explain(top.path, "--root", linux.root, status=0,
                       env={"LD_LIBRARY_PATH": other.path.parent})
    assert (problem["kind"], problem["other_path"]) == ("shadowed", str(own.path))
    assert problem["notes"] == ["the other copy is truncated"]
