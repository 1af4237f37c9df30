"""What only one of the two Python packages has."""

import ast
import json
import random
import re
import sys

import pytest

from harness.python import make_package, python
from harness.releases import linux_release
from harness.tools import MANIFESTS, SEEDS, TOOL, assert_mentions, rocload, run, write_manifest
from harness.trees import Tree, damage

SHIPPED = MANIFESTS / "rocm-6.5.json"


@pytest.fixture
def site(project):
    make_package(project, SHIPPED)
    return project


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


def test_pure_python_is_one_file_on_the_standard_library(project):
    rocload("generate", SHIPPED, "--language", "python", "--out", project / "sdk",
            "--depfile", project / "d")
    path, = (project / "sdk").iterdir()
    assert path.name == "__init__.py" and "sdk/__init__.py:" in (project / "d").read_text()
    tree = ast.parse(path.read_text(), feature_version=(3, 8))
    modules = {node.module if isinstance(node, ast.ImportFrom) else node.names[0].name
               for node in ast.walk(tree) if isinstance(node, (ast.Import, ast.ImportFrom))}
    assert "ctypes" in modules and modules <= sys.stdlib_module_names


def test_pure_python_takes_no_flag_of_the_c_runtime(project):
    for flag in "--portable", "--python", "--no-explain", "--prefix=p":
        rocload("generate", SHIPPED, "--language=python", "--out", project, flag, status=2)
    make_package(project, SHIPPED, "pure", flags=["--platform", "windows"])
    assert "no linux libraries" in run(sys.executable, "-Bc", "import sdk", cwd=project,
                                       status=1).stderr


def test_pure_python_gives_a_command_that_explains(project):
    tree = Tree(project / "site", "linux")
    b = tree.library("core/B")
    a = tree.library("core/A", [b])
    make_package(tree.root, tree.manifest(tree.scan().manifest), "pure")
    b.path.unlink()
    text = python(tree.root, 'print(raises(FileNotFoundError, rocm_sdk.preload_libraries, "a"))')
    command = text.split("for more: rocload ")[1]
    assert_mentions(run("sh", "-c", f"{TOOL} {command}", status=1).stdout, f"{a.file} -> {b.file}")


def random_manifest(tree, rng):
    """Six libraries with edges of each kind. Some are underlinked, absent or truncated."""
    faults = ["int nobody(void); int f(void) { return nobody(); }",
              "extern int nobody; int f(void) { return nobody; }"]
    names, built, entries = list("pqrstu"), [], []
    members = rng.sample(names, 2)
    for name in names:
        imports = [each for each in built if rng.random() < 0.3]
        is_underlinked = rng.random() < 0.2
        library = tree.library(f"core/{name}", imports, calls=[],
                               code=rng.choice(faults) if is_underlinked else "")
        entries.append(tree.entry(
            library, imports=[each.name for each in imports], optional=rng.random() < 0.2,
            opens=[each for each in names if each != name and rng.random() < 0.15],
            dependencies=[{"name": each.name, "optional": True} for each in built
                          if rng.random() < 0.15]))
        built.append(library)
    if rng.random() < 0.3:
        damage(tree, rng.choice(built), "truncated")
    if rng.random() < 0.5:
        rng.choice(built).path.unlink()
    return {"libraries": entries, "lists": {"list": members}}


@pytest.mark.parametrize("seed", range(3 * SEEDS))
def test_pure_python_loads_what_c_does(linux, seed):
    manifest = random_manifest(linux, random.Random(seed))
    path = linux.manifest(manifest)
    make_package(linux.root, path, "pure")
    for name in "s", "t", "u", "list":
        options = dict(status=None, cwd=linux.root,
                       env={"ROCLOAD_TRACE": 1, "ROCLOAD_ROOT": linux.root})
        results = [rocload("load", path, name, "--root", linux.root, **options),
                   run(sys.executable, "-SBc", f"import sdk; sdk.preload_libraries({name!r})",
                       **options)]
        assert results[0].returncode == results[1].returncode, (name, results)
        in_c, in_python = (re.findall(r"^rocload: (\w+) (\w+): ", each.stderr, re.M)
                           for each in results)
        assert results[0].returncode or sorted(in_c) == sorted(in_python)


@pytest.mark.parametrize("form", ["pure", "native"])
def test_with_no_installation_the_error_names_the_variable(linux, tmp_path, form):
    manifest = linux.manifest([linux.entry(linux.library("core/A"))])
    make_package(tmp_path / "site", manifest, form)
    assert "ROCLOAD_ROOT" in python(tmp_path / "site", """
        print(raises(ModuleNotFoundError, rocm_sdk.preload_libraries, "A"))""")
