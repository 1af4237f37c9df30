"""A bundle is made only if it would load."""

import os

import pytest

from harness.real import windows_generator
from harness.tools import (BUILD, MINGW, assert_mentions, rocload, run, sanitizer_flags,
                           windows_path, wine)
from harness.trees import DAMAGES, damage, rpath


def bundle(tree, manifest, status):
    """What it says. A refusal makes no folder."""
    out = tree.root.with_name("out")
    result = rocload("bundle", tree.manifest(manifest), "A", "--root", tree.root, "--out", out,
                     "--platform", tree.platform, status=status)
    assert out.exists() == (status == 0)
    return result.stderr


def test_an_import_that_the_manifest_lacks(tree):
    """In the source, the loader finds it beside its importer."""
    c = tree.library("core/C")
    b = tree.library("core/B", [c], flags=[] if tree.windows else rpath("$ORIGIN"))
    a = tree.library("core/A", [b])
    manifest = [tree.entry(a, [b]), tree.entry(b)]
    for unused in [], [tree.entry(c)]:
        assert_mentions(bundle(tree, manifest + unused, 1), f"{b.file} imports {c.file}", "scan")
    assert bundle(tree, tree.scan(manifest).manifest, 0) == ""


def test_a_delay_import_that_the_manifest_lacks(windows):
    b = windows.library("core/B")
    a = windows.library("core/A", delayed=[b])
    assert_mentions(bundle(windows, [windows.entry(a)], 1), f"imports {b.file}")
    b.path.unlink()
    bundle(windows, [windows.entry(a, [b]), windows.entry(b, optional=True)], 0)


def test_a_mixed_release(tree):
    b = tree.library("core/B")
    a = tree.library("core/A", [b])
    tree.library("core/other", file=b.file)
    assert_mentions(bundle(tree, [tree.entry(a, [b]), tree.entry(b)], 1), b.function)


def test_a_wrong_order_matters_only_where_files_load_one_by_one(tree):
    b = tree.library("other/B")
    a = tree.library("core/A", [b])
    said = bundle(tree, [tree.entry(a, opens=["B"]), tree.entry(b, [a])], int(tree.windows))
    assert (b.file in said) == tree.windows


@pytest.mark.parametrize("kind", ["--enable-new-dtags", "--disable-new-dtags"])
def test_a_search_path_that_leads_back_into_the_source(linux, kind):
    """A preloaded file with no SONAME satisfies no import, so only a search path can."""
    for path, status in (linux.root / "core/lib", 1), ("$ORIGIN", 0):
        flags = [f"-Wl,{kind},-rpath,{path}"]
        b = linux.library("core/B", [linux.library("core/A")], flags=flags, soname=False)
        a = linux.library("core/A", [b], flags=flags)
        said = bundle(linux, linux.scan([linux.entry(a), linux.entry(b)]).manifest, status)
        assert ("error: " in said and ".so.1" in said) == bool(status)


@pytest.mark.parametrize("how", DAMAGES)
def test_a_damaged_library(tree, how):
    b = tree.library("core/B")
    a = tree.library("core/A", [b])
    damage(tree, b, how)
    assert_mentions(bundle(tree, [tree.entry(a, [b]), tree.entry(b)], 1), b.file, DAMAGES[how])


def test_what_the_machine_must_have_is_named(tree):
    needs = [tree.library(f"../machine/{name}") for name in ("numa", "driver")]
    manifest = {"prerequisites": [needs[0].file], "system": ["*driver*"],
                "libraries": [tree.entry(tree.library("core/A", needs))]}
    assert bundle(tree, manifest, 0) == (
        f"rocload: note: the user's machine must have {needs[1].file}, {needs[0].file}\n")


def test_a_newer_glibc_than_this_machine_s_is_named_too(linux):
    libm = linux.versioned("../machine/m", "GLIBC_2.99", file="libm.so.6")
    a = linux.library("core/A", [libm])
    assert_mentions(bundle(linux, [linux.entry(a)], 0), "warning", "GLIBC_2.99")


# These take the place of the calls by which rocload learns a file's ID.
NO_INODES = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/stat.h>
int fstatat(int folder, const char *path, struct stat *status, int flags) {
    int result = ((__typeof__(&fstatat))dlsym(RTLD_NEXT, "fstatat"))(folder, path, status, flags);
    status->st_ino = -1;
    return result;
}
int fstat(int file, struct stat *status) { return fstatat(file, "", status, 0x1000); }
"""
WINDOWS_IDS = """#include <windows.h>
#define REAL(name) ((__typeof__(&name))(void *)GetProcAddress(GetModuleHandleA("kernel32"), #name))
static BOOL short_id(HANDLE file, BY_HANDLE_FILE_INFORMATION *facts) {
    BOOL result = REAL(GetFileInformationByHandle)(file, facts);
    facts->nFileIndexHigh = facts->nFileIndexLow = IS_REFS ? 7 : -1;
    return result;
}
static BOOL long_id(HANDLE file, FILE_INFO_BY_HANDLE_CLASS kind, void *facts, DWORD size) {
    BOOL result = REAL(GetFileInformationByHandleEx)(file, kind, facts, size);
    long long *words = facts;
    if (kind == 18)
        words[2] = IS_REFS ? words[1] : -1, words[1] = IS_REFS ? 7 : -1;
    return result;
}
void *__imp_GetFileInformationByHandle = short_id, *__imp_GetFileInformationByHandleEx = long_id;
"""


def on_file_system(kind, folder):
    """A function that runs rocload there."""
    if kind == "linux":
        run("gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", folder / "ids.so", stdin=NO_INODES)
        env = {"LD_PRELOAD": folder / "ids.so"}
        if sanitizer_flags():
            env["ASAN_OPTIONS"] = "verify_asan_link_order=0:exitcode=99"
        return lambda *words: rocload(*words, env=env)
    windows_generator()
    archives = list((BUILD.parent / "windows").rglob("librocload_*.a"))
    run(MINGW, f"-DIS_REFS={int(kind == 'refs')}", "-x", "c", "-", "-x", "none",
        *(BUILD.parent / "windows/generator/CMakeFiles/rocload.dir").rglob("*.obj"),
        "-Wl,--start-group",
        *archives, "-Wl,--end-group", "-o", folder / "rocload.exe", stdin=WINDOWS_IDS)
    return lambda *words: wine(folder / "rocload.exe", *(
        windows_path(word) if isinstance(word, os.PathLike) else word for word in words))


@pytest.mark.parametrize("kind", ["linux", "windows", "refs"])
def test_files_that_seem_to_have_one_id(scene, tmp_path, kind):
    tool = on_file_system(kind, tmp_path)
    for name in "one", "two":
        wanted = scene.release(name)
        tool(*scene.words())
        assert scene.files() == wanted
    scene.tree.library("core/top", [scene.tree.library("core/below")])
    assert tool("scan", scene.root).stdout.replace("\r", "") == scene.tree.scan().stdout
