"""What check --root finds in a tree that matches its manifest."""

import pytest

from harness.programs import program_for
from harness.tools import STACK_IS_REFUSED, assert_mentions, run
from harness.trees import damage


def verdict(tree, status, manifest=({"name": "a"},)):
    """The warnings of a scan, and what check then says of its result."""
    scan = tree.scan(list(manifest))
    return scan.stderr, tree.check(scan.manifest, status=status)


def test_an_import_that_only_the_builder_has(windows):
    omp = windows.library("../builder/omp", file="libomp140.x86_64.dll")
    runtime = windows.library("../builder/runtime", file="vcruntime140.dll")
    api = windows.library("../builder/api", file="api-ms-win-crt-heap-l1-1-0.dll")
    windows.library("core/A", [omp, runtime, api])
    _, check = verdict(windows, 1)
    assert_mentions(check, "A.dll", omp.file, "neither in the tree nor part of Windows", "ship it")
    assert check.count("\n") == 1


@pytest.mark.parametrize("soname, words", [(False, "no SONAME"), ("libB.so.2", "SONAME libB.so.2")])
def test_a_soname_that_no_preload_can_satisfy(linux, soname, words):
    linux.library("libs/A", [linux.library("core/B")])
    linux.library("core/B", soname=soname)
    for text in verdict(linux, 1):
        assert_mentions(text, "preloading cannot satisfy", "libA.so.1", words,
                        "-Wl,-soname,libB.so.1")


def test_a_needed_path(linux):
    linux.library("core/A", [linux.library("core/B", file="libB.so", soname="../../lib/libB.so")])
    for text in verdict(linux, 1):
        assert_mentions(text, "../../lib/libB.so", "working directory", "relink")


def test_search_paths_that_leave_the_tree(linux):
    linux.library("core/A", flags=["-Wl,-rpath,$ORIGIN:/build/lib::x"])
    check = verdict(linux, 0)[1]
    assert_mentions(check, 'absolute RPATH element "/build/lib"', "empty RPATH", "relative RPATH")
    assert check.count("patchelf") == 3


def test_an_executable_stack(linux):
    linux.library("core/A", flags=["-Wl,-z,execstack"])
    assert_mentions(verdict(linux, int(STACK_IS_REFUSED))[1], "executable stack", "noexecstack")


def test_mixed_machines(tree):
    b = tree.library("core/B")
    tree.library("core/A", [b])
    damage(tree, b, "machine")
    assert_mentions(verdict(tree, 1)[1], "mixed machine types", "x86-64", "AArch64", b.file)


@pytest.mark.parametrize("flags", [[], ["-Wl,-rpath,$ORIGIN/nowhere"], ["-Wl,-rpath,$ORIGIN"]])
def test_an_import_cycle_loads_and_is_warned_of(linux, flags):
    b = linux.library("core/B", [linux.library("core/A")], flags=flags)
    linux.library("core/A", [b], flags=flags)
    for text in verdict(linux, 0):
        assert_mentions(text, "a -> b -> a", "relink")
    preload, = program_for(linux, linux.scan([{"name": "a"}]).manifest)(("preload", "a"))
    assert preload.status == "OK"


def test_absent_data(tree):
    tree.library("libs/A")
    manifest = [{"name": "a", "data": {"db": "share/miopen/db"}}]
    assert_mentions(verdict(tree, 0, manifest)[1], "warning", tree.root / "libs/share/miopen/db")
    (tree.root / "libs/share/miopen/db").mkdir(parents=True)
    assert verdict(tree, 0, manifest)[1] == ""


def test_a_mixed_release(tree):
    b = tree.library("core/B")
    tree.library("libs/A", [b])
    tree.library("core/older", file=b.file)
    assert_mentions(verdict(tree, 1)[1], b.function, tree.file_name("A"), b.path, "same release")


def test_a_missing_symbol_version(linux):
    for version in "NEW", "OLD":
        b = linux.versioned("core/B", version)
        if version == "NEW":
            linux.library("libs/A", [b])
    assert_mentions(verdict(linux, 1)[1], "NEW", b.path)


def test_underlinking_that_loads_is_no_fault(linux):
    """Real hiprtc calls dlopen without linking to the library that had it."""
    helper = linux.library("core/helper")
    under = linux.library("core/under", [linux.library("core/leaf")], flags=["-nostdlib"], code="""
        int helper_value(void); void *dlopen(const char *, int); double cos(double);
        double f(double x) { return helper_value() + !dlopen(0, 1) + cos(x); }""")
    linux.library("core/A", [under, helper], flags=["-lm"])
    assert " UND dlopen\n" in run("readelf", "--dyn-syms", "-W", under.path).stdout
    assert verdict(linux, 0)[1] == ""


def test_a_tree_of_the_other_platform_does_not_pass(windows):
    windows.library("core/other")
    manifest = [{"name": "a", "package": "core", "soname": "libA.so.1"}]
    assert_mentions(windows.check(manifest, status=1), "none of the manifest's libraries")


def test_an_import_of_an_absent_optional_library(tree):
    b = tree.library("core/B")
    tree.library("core/A", [b])
    manifest = tree.scan([{"name": "a"}, {"name": "b", "optional": True}]).manifest
    if tree.windows:
        tree.library("core/Later", delayed=[b])
        later = tree.scan([{"name": "later"}, manifest["libraries"][1]]).manifest
    b.path.unlink()
    assert_mentions(tree.check(manifest, status=1), "cannot load without", b.file)
    assert not tree.windows or tree.check(later) == ""


def test_the_version_can_be_overridden(linux):
    linux.library("core/A")
    (linux.root / ".info").mkdir()
    (linux.root / ".info/version").write_text("6.3.3-74")
    manifest = linux.scan([{"name": "a"}], "--sdk-version", "6.3.3").manifest
    assert_mentions(linux.check(manifest, status=1), "~ version: 6.3.3 -> 6.3.3-74")
    assert linux.check(manifest, "--sdk-version", "6.3.3") == ""


@pytest.mark.parametrize("soname, linked_as, words", [
    (False, "libB.so.1", "no SONAME"),
    (True, "libB.so", "the SONAME libB.so.1"),
    (True, "../lib/libB.so.1", "working directory")])
def test_a_consumer_that_no_preload_can_satisfy(linux, soname, linked_as, words):
    consumer = linux.library("../app/user", [linux.library("../builder/B", soname=linked_as)])
    b = linux.library("core/B", soname=soname)
    b.path.with_name("libB.so").symlink_to(b.file)
    flags = ["--consumer", f"app={consumer.path}"]
    scan = linux.scan([], *flags)
    assert scan.manifest["lists"] == {"app": {"linux": ["b"]}}
    for text in scan.stderr, linux.check(scan.manifest, *flags, status=1):
        assert_mentions(text, consumer.file, words, "relink")


def test_a_consumer_that_was_built_against_a_newer_release(tree):
    def library(where, version):
        code = f"int since_{version}(void) {{ return 1; }}"
        return tree.versioned(where, f"V_{version}", code=code)

    hosts = "" if tree.windows else "int PyFloat_Type(void); int g(void) { return PyFloat_Type(); }"
    consumer = tree.library("../app/user", [library("core/B", 2)],
                            code="int since_2(void); int f(void) { return since_2(); }" + hosts)
    flags = ["--consumer", f"app={consumer.path.parent}"]
    manifest = tree.scan([{"name": "b"}], *flags).manifest
    assert tree.check(manifest, *flags) == ""
    library("core/B", 1)
    assert_mentions(tree.check(manifest, *flags, status=1), consumer.file,
                    "since_2" if tree.windows else "V_2")
    library("../app/B", 2)  # now it ships its own
    assert tree.check(tree.scan([{"name": "b"}], *flags).manifest, *flags) == ""


def test_a_soname_that_is_no_file_s_name(linux):
    linux.library("core/A", [linux.library("../builder/B")])
    linux.library("core/B", file="libB.so", soname="libB.so.1")
    scan, check = verdict(linux, 1, [{"name": "a"}, {"name": "b"}])
    assert_mentions(scan, "libB.so.1, which is the SONAME of", "add a link")
    assert_mentions(check, "libB.so.1, which is the SONAME of")


def test_a_consumer_may_get_a_common_library_from_the_machine(linux):
    linux.versioned("core/z", "ZLIB_1")
    consumer = linux.library("../app/user", [linux.versioned("../host/z", "ZLIB_2")])
    flags = ["--consumer", f"app={consumer.path}"]
    assert linux.check(linux.scan([], *flags).manifest, *flags) == ""
