"""generate --python, as a stand-in for rocm_sdk."""

import json
import shutil
import sys
import textwrap

import pytest

from harness.real import rocm_wheels, windows_prefix
from harness.releases import linux_release
from harness.tools import (MANIFESTS, MINGW, WARNINGS, assert_mentions, rocload, run, wine,
                           write_manifest)
from harness.trees import Tree, damage, miopen_tree


def make_package(root, manifest, platform="linux", flags=()):
    """A package `sdk` in the root, as it would be in site-packages."""
    folder = root / "sdk"
    rocload("generate", manifest, "--out", folder, "--python", *flags)
    compiler, suffix = (MINGW, "dll") if platform == "windows" else ("gcc", "so")
    run(compiler, *WARNINGS, "-shared", "-fPIC", "-DROCLOAD_SHARED", *folder.glob("*.c"),
        "-o", folder / f"rocload_native.{suffix}")


PRELUDE = """
import ctypes, re, warnings, sdk as rocm_sdk
def raises(kind, function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except Exception as error:
        assert type(error) is kind, repr(error)
        return str(error)
    raise AssertionError("no exception")
def is_global(symbol):
    return hasattr(ctypes.CDLL(None), symbol)
"""


def python(root, script, **options):
    result = run(sys.executable, "-B", "-c", PRELUDE + textwrap.dedent(script), cwd=root, **options)
    assert result.stderr == ""
    return result.stdout


@pytest.fixture
def site(project):
    tree = Tree(project / "site", "linux")
    b, c, broken = (tree.library(f"core/{name}") for name in ("B", "C", "Broken"))
    a = tree.library("libs/A", [b])
    damage(tree, broken, "lfs")
    make_package(tree.root, tree.manifest({"version": "6.5.0", "libraries": [
        tree.entry(a, [b]), tree.entry(b), tree.entry(c), tree.entry(broken),
        {"name": "gone", "package": "core", "soname": "libgone.so"},
        {"name": "maybe", "package": "core", "soname": "libmaybe.so", "optional": True},
        {"name": "uninstalled", "package": "other", "soname": "libu.so"},
        {"name": "windows", "package": "core", "dllname": "w.dll"}]}))
    return tree.root


def test_find_libraries(site):
    assert python(site, """
        assert rocm_sdk.__version__ == "6.5.0"
        print(rocm_sdk.find_libraries("A", "windows", "maybe", "B"))
        assert "nearest" in raises(ModuleNotFoundError, rocm_sdk.find_libraries, "nothing")
        assert '"other"' in raises(ModuleNotFoundError, rocm_sdk.find_libraries, "uninstalled")
        assert "searched:" in raises(FileNotFoundError, rocm_sdk.find_libraries, "gone")
        assert "libA" not in open("/proc/self/maps").read()
    """) == str([site / "libs/lib/libA.so.1", site / "core/lib/libB.so.1"]) + "\n"


def test_preload_libraries(site):
    assert python(site, """
        rocm_sdk.preload_libraries("C", "windows", rtld_global=False)
        assert not is_global("C_value")
        rocm_sdk.preload_libraries("A", "C")
        assert ctypes.CDLL(None).A_value() == 2 and is_global("C_value")
        assert "git lfs pull" in raises(OSError, rocm_sdk.preload_libraries, "Broken")
    """) == ""


def test_initialize_process(site):
    assert python(site, """
        start = rocm_sdk.initialize_process
        start(env_override=False, check_version="6.*", fail_on_version_mismatch=True, future=1)
        start(env_override=False, check_version=re.compile(r"6\\.[45]"),
              fail_on_version_mismatch=True)
        for wanted in "6.5", "7.*", re.compile("7"):
            assert "6.5.0" in raises(RuntimeError, start, preload_shortnames=["of a later release"],
                                     check_version=wanted, fail_on_version_mismatch=True)
        assert not is_global("B_value")
        with warnings.catch_warnings(record=True) as caught:
            start(preload_shortnames=["A"], check_version="7.*")
        assert len(caught) == 1 and all(map(is_global, ["A_value", "B_value", "C_value"]))
    """, env={"ROCM_SDK_PRELOAD_LIBRARIES": "B; windows,C,"}) == ""


def test_its_structures_are_the_header_s(site):
    sizes = python(site, "print(ctypes.sizeof(rocm_sdk._Options), ctypes.sizeof(rocm_sdk._Error),"
                         "rocm_sdk._Error.root.offset, rocm_sdk._PATH_MAX, sep=',')")
    run("gcc", "-I", site / "sdk", "-fsyntax-only", "-x", "c", "-", stdin=f"""#include "rocload.h"
        #define SAME(a, b, c, d) a == sizeof(rocload_options) && b == sizeof(rocload_error) && \\
            c == offsetof(rocload_error, root) && d == ROCLOAD_PATH_MAX
        _Static_assert(SAME({sizes}), "");""")


def test_a_shared_library_that_is_stale_or_not_built(site):
    script = 'print(raises(OSError, rocm_sdk.find_libraries, "A"))'
    rocload("generate", "-", "--python", "--out", site / "sdk",
            stdin='{"version": "6.5.0", "libraries": []}')
    assert_mentions(python(site, script), "cc -shared")
    (site / "sdk" / "rocload_native.so").unlink()
    assert_mentions(python(site, script), "cc -shared")


def test_a_search_path_that_is_set_too_late(project):
    tree = Tree(project / "site", "linux")
    x = tree.library("../elsewhere/X")
    make_package(tree.root, tree.manifest([tree.entry(tree.library("core/A", [x]))]))
    assert_mentions(python(tree.root, f"""
        import os
        os.environ["LD_LIBRARY_PATH"] = {str(x.path.parent)!r}
        print(raises(OSError, rocm_sdk.preload_libraries, "A"))"""),
                    f"{x.file} is missing", "LD_LIBRARY_PATH has changed")


def test_real_rocm(project):
    rocload("scan", rocm_wheels(), "--manifest", "-", "--out", project / "m.json",
            stdin='[{"name": "amdhip64"}, {"name": "hiprtc"}]')
    make_package(project, project / "m.json")
    assert python(project, """
        rocm_sdk.initialize_process(preload_shortnames=["amdhip64", "hiprtc"])
        version = ctypes.c_int()
        ctypes.CDLL(None).hipRuntimeGetVersion(ctypes.byref(version))
        print(version.value)
    """, env={"ROCLOAD_ROOT": rocm_wheels()}) == "60342134\n"


def test_miopen_with_windows_python(project):
    executable = windows_prefix() / "python.exe"
    tree = Tree(project / "site", "windows")
    _, _, comgr = miopen_tree(tree)
    make_package(tree.root, tree.manifest(tree.scan([{"name": "miopen"}]).manifest), "windows")
    shutil.move(comgr.path, tree.root / "aside")
    output = wine(executable, "-B", "-c", PRELUDE + textwrap.dedent(f"""
        import os
        path = str(rocm_sdk.find_libraries("miopen")[0])
        print(raises(FileNotFoundError, rocm_sdk.preload_libraries, "miopen"))
        os.rename("aside", {tree.native(comgr.path)!r})
        print(raises(FileNotFoundError, ctypes.CDLL, path))
        rocm_sdk.preload_libraries("miopen")
        print("value", ctypes.CDLL(path).MIOpen_value())
    """), cwd=tree.root).stdout
    assert_mentions(output, "MIOpen.dll -> amd_comgr0605.dll", "or one of its dependencies",
                    "value 3")


def test_all_paths_come_from_one_installation(project):
    site, system = Tree(project / "site", "linux"), Tree(project / "rocm", "linux")
    hip = site.library("core/amdhip64")
    system.library("core/amdhip64")
    blas = system.library("libraries/hipblas")
    make_package(site.root, site.manifest({"roots": ["$ORIGIN/..", "$ROCM_PATH"],
                                           "libraries": [site.entry(hip), site.entry(blas)]}))
    python(site.root, f"""
        raises(ModuleNotFoundError, rocm_sdk.find_libraries, "amdhip64", "hipblas")
        paths = rocm_sdk.find_libraries("hipblas", "amdhip64")
        assert [str(path.parents[2]) for path in paths] == ["{system.root}"] * 2
        """, env={"ROCM_PATH": system.root})


def test_a_portable_package(project):
    """It lies in site-packages, beside the wheels or with none."""
    site = project / "site"
    manifest = json.loads((MANIFESTS / "rocm.json").read_text())
    make_package(site, write_manifest(project / "m.json", {**manifest, "roots": ["$ORIGIN/.."]}),
                 flags=["--portable"])
    load = 'rocm_sdk.preload_libraries, "amdhip64"'
    assert "not installed" in python(site, f"print(raises(ModuleNotFoundError, {load}))")
    linux_release(site, 8, "_rocm_sdk_core")
    assert "needs 5, 6 or 7" in python(site, f"print(raises(ModuleNotFoundError, {load}))")
    release = linux_release(site, 7, "_rocm_sdk_core")
    assert python(site, f"""
        rocm_sdk.initialize_process(preload_shortnames=["amdhip64"])
        assert is_global("{release.hip.function}")
        print(*rocm_sdk.find_libraries("amdhip64", "rocdxg", "hiprtc"))
    """) == f"{release.hip.path} {release.hiprtc.path}\n"
