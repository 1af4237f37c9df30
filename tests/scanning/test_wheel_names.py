"""The names of wheels' folders: others than _rocm_sdk_*, and copies that are left behind."""

import pytest

from harness.programs import program_for
from harness.python import make_package, python
from harness.tools import assert_mentions, entries, rocload

WHEELS = pytest.mark.parametrize("folder, package", [
    ("_rocm_profiler", "profiler"), ("_rocm_profiler_nightly", "profiler"),
    ("_rocm_debugger", "_rocm_debugger")])


def lay_out(tree, folder):
    """The root is site-packages, where another project has a copy of its own."""
    tree.library("torch/P", code="int another(void) { return 0; }")
    return tree.library(f"{folder}/P", [tree.library("_rocm_sdk_core/C")])


def packages_in(manifest):
    return {name: entry["package"] for name, entry in entries(manifest).items()}


@WHEELS
def test_every_kind_of_scan_finds_it_and_its_table_loads_it(tree, folder, package):
    p = lay_out(tree, folder)
    for given, flags in [(None, []), ([{"name": "p"}], []), ([{"name": "c"}], ["--all"]),
                         ([{"name": "p", "package": package}], [])]:
        manifest = tree.scan(given, *flags, "--strict").manifest
        assert packages_in(manifest) == {"c": "core", "p": package}
    assert tree.check(manifest, "--strict") == ""
    assert program_for(tree, manifest)(("call", "p", p.function))[0].text == "2"


@WHEELS
def test_alone_or_as_a_link_or_in_a_root_of_its_own(linux, tmp_path, folder, package):
    linux.library(f"../store/{folder}/P")
    linux.library("../store/torch/T")
    linux.library("_rocm_sdk_core/C")
    both = {"c": "core", "p": package}
    assert packages_in(linux.scan(None, tmp_path / "store").manifest) == both
    (linux.root / folder).symlink_to(tmp_path / "store" / folder)
    assert packages_in(linux.scan().manifest) == both
    (linux.root / "_rocm_sdk_core").rename(linux.root / "elsewhere")
    assert packages_in(linux.scan().manifest) == {"p": package}


@WHEELS
def test_it_is_part_of_the_sdk_and_not_of_a_consumer(linux, folder, package):
    p = lay_out(linux, folder)
    assert_mentions(linux.scan([{"name": "c"}]).stderr,
                    f'package "{package}" has no entry for {p.file}')
    manifest = linux.manifest(linux.scan().manifest)
    (linux.root / "torch/lib" / p.file).unlink()
    linux.library("torch/T", [p])
    assert rocload("needs", manifest, linux.root).stdout == "p\n"


def test_a_manifest_that_names_the_folder_keeps_its_package(linux):
    lay_out(linux, "_rocm_profiler")
    manifest = linux.scan([{"name": "p", "package": "_rocm_profiler"}]).manifest
    assert packages_in(manifest) == {"c": "core", "p": "_rocm_profiler"}


@pytest.mark.parametrize("suffix", ["_old", ".bak", " (copy)", "2"])
def test_a_wheel_s_exact_name_wins_over_a_copy(tree, suffix):
    tree.library(f"_rocm_sdk_core{suffix}/C", code="int older;")
    c = tree.library("_rocm_sdk_core/C")
    for given in None, [{"name": "c"}]:
        manifest = tree.scan(given, "--strict").manifest
        assert packages_in(manifest) == {"c": "core"}
    assert tree.check(manifest, "--strict") == ""
    for portable in False, True:
        found, = program_for(tree, manifest, portable=portable)(("find", "c"))
        assert found.text == tree.native(c.path)
    for form in ("native", "pure") * (not tree.windows):
        make_package(tree.root, tree.manifest(manifest), form)
        for env in {}, {"ROCLOAD_ROOT": tree.root}:
            assert python(tree.root, 'print(*rocm_sdk.find_libraries("c"))', env=env) == (
                f"{c.path}\n")
        make_package(tree.root / "outer", tree.manifest(manifest), form)
        assert python(tree.root, """
            import outer.sdk
            print(*outer.sdk.find_libraries("c"))""") == f"{c.path}\n"
