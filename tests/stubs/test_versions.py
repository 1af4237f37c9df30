"""Stubs bind the major version that they were read from."""

import shutil

import pytest

from harness.objects import compiled
from harness.programs import compiler_for
from harness.stubs import HEAD
from harness.tools import WARNINGS, assert_mentions, rocload, run, wine
from harness.trees import Tree

# Each argument is a call: "preload", "find", "report", "reuse" to set that option, or else a bind.
MAIN = HEAD + r"""#include "rocload_explain.h"
#include <string.h>
int blas_version(void);
int main(int argc, char **argv) {
    static rocload_error error;
    static char report[8192];
    rocload_options options = {0};
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "preload") == 0)
            rocload_preload("blas", NULL, NULL);
        else if (strcmp(argv[i], "find") == 0)
            rocload_find("blas", NULL, report, sizeof report, &error);
        else if (strcmp(argv[i], "report") == 0)
            rocload_report("blas", NULL, report, sizeof report);
        else if (strcmp(argv[i], "reuse") == 0)
            options.reuse = 1;
        else
            rocload_bind(argv[i], &options, &error);
    }
    printf("%s %d\n%s%s", rocload_status_name(error.status), blas_version(), error.message, report);
    return 0;
}
"""


def release(root, platform, *majors, name="blas"):
    tree = Tree(root, platform)
    for major in majors:
        file = (f"{name}{f'_{major}' * bool(major)}.dll" if tree.windows
                else f"lib{name}.so{f'.{major}' * bool(major)}")
        tree.library(f"./{name}", file=file, code=f"int blas_version(void) {{ return {major}; }}")
    return tree


def build(tree, read_from, *flags, portable=True, name="blas", stubs_manifest=None, **keys):
    """Returns a function of the calls, and of the roots to try, that gives the program's lines."""
    manifest = tree.manifest({"roots": ["$FIRST", "$SECOND"], "libraries": [
        {"name": name, "package": "core", **keys}]})
    folder, kind = tree.root.with_name("generated"), ["--portable"] * portable
    rocload("generate", manifest, "--out", folder, "--platform", tree.platform, *kind)
    rocload("stubs", stubs_manifest or manifest, name, "--root", read_from.root, "--out", folder,
            *flags)
    compiler = compiler_for(tree.platform)
    run(*compiler, *WARNINGS, "-I", folder, "-x", "c", "-", "-x", "none",
        *compiled(folder, *compiler), "-o", folder / "a.exe", stdin=MAIN)

    def program(calls, *roots, **env):
        env.update(zip(("FIRST", "SECOND"), (tree.native(each.root) for each in roots)))
        result = (wine if tree.windows else run)(folder / "a.exe", *calls.split(), env=env)
        return result.stdout.splitlines()

    return program


@pytest.mark.parametrize("accept", [[], ["libblas.so.*", "blas*.dll"], [
    "libblas.so.4", "libblas.so.3", "libblas.so.2", "blas_4.dll", "blas_3.dll", "blas_2.dll"]],
    ids=["by stem", "by pattern", "by name"])
def test_another_major_version_is_passed_over(tree, tmp_path, accept):
    older, own, newer, all_three = (release(tmp_path / str(majors), tree.platform, *majors)
                                    for majors in ([2], [3], [4], [2, 3, 4]))
    program = build(tree, own, accept=accept)
    for roots in [own], [older, own], [newer, own], [all_three]:
        assert program("blas blas", *roots) == ["OK 3"]
    for other, major in (older, 2), (newer, 4):
        status, message = program("blas", other)
        assert status == "VERSION_MISMATCH -1"
        assert_mentions(message, f"found blas {major} in", "this program needs 3")
        assert program("blas", own, ROCLOAD_ROOT=tree.native(other.root))[0] == status
        for calls in "preload blas", "preload reuse blas":
            assert program(calls, other, own)[0] == status


def test_a_report_after_a_failed_bind_goes_by_its_version(tree, tmp_path):
    older, own = (release(tmp_path / str(major), tree.platform, major) for major in (2, 3))
    report = "\n".join(build(tree, own)("blas report", older)[2:])
    assert "this program needs 3" in report and "would load" not in report
    assert build(tree, own)("blas find", older)[0].startswith("OK ")


def test_any_version_binds_what_the_table_accepts(tree, tmp_path):
    older, own = (release(tmp_path / str(major), tree.platform, major) for major in (2, 3))
    assert build(tree, own, "--any-version")("blas", older, own) == ["OK 2"]


def test_a_name_that_shows_no_version_binds(tree, tmp_path):
    plain, numbered = (release(tmp_path / str(major), tree.platform, major) for major in (0, 3))
    assert build(tree, numbered)("blas", plain) == ["OK 0"]
    assert build(tree, plain)("blas", numbered) == ["OK 3"]


def test_a_soname_shows_the_version_where_the_file_s_name_does_not(linux, tmp_path):
    older, own = (release(tmp_path / str(major), "linux", major) for major in (2, 3))
    for each in older, own:
        path, = (each.root / "lib").iterdir()
        path.rename(path.with_name("libblas.so"))
    assert build(linux, own)("blas", older, own) == ["OK 3"]


def test_a_fixed_table_of_another_release(tree, tmp_path):
    older, own = (release(tmp_path / str(major), tree.platform, major) for major in (2, 3))
    files = {"soname": "libblas.so.2", "dllname": "blas_2.dll"}
    assert_mentions(rocload("stubs", tree.manifest([{"name": "blas", **files}]), "blas", "--root",
                            own.root, "--out", tmp_path / "never", status=1).stderr,
                    files[tree.file_key], "never be bound", "--any-version")
    earlier = own.manifest([{"name": "blas"}])  # the table is generated again, and the stubs stay
    program = build(tree, own, portable=False, stubs_manifest=earlier, **files)
    status, message = program("blas", older)
    assert status == "VERSION_MISMATCH -1"
    assert_mentions(message, files[tree.file_key], "version 3")
    assert build(tree, own, "--any-version", portable=False, **files)("blas", older) == ["OK 2"]


@pytest.mark.parametrize("name, own, other, outcome", [
    ("amdhip64", "amdhip64_6.dll", "amdhip64.dll", "VERSION_MISMATCH -1"),
    ("hiprtc", "hiprtc0604.dll", "hiprtc0701.dll", "VERSION_MISMATCH -1"),
    ("amd_comgr", "amd_comgr0604.dll", "amd_comgr0701.dll", "OK 1")])
def test_stubs_that_are_read_on_linux_keep_to_their_version_on_windows(
        windows, tmp_path, name, own, other, outcome):
    """But comgr's two numbers have nothing to do with each other."""
    program = build(windows, release(tmp_path / "linux", "linux", 6, name=name), name=name)
    for file, expected in (own, "OK 1"), (other, outcome):
        shutil.rmtree(windows.root)
        windows.library(f"./{name}", file=file, code="int blas_version(void) { return 1; }")
        assert program(name, windows)[0] == expected
