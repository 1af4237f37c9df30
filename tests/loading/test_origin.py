"""$ORIGIN behind links, and what is said when no root will do."""

import os

import pytest

from harness.objects import compiled
from harness.programs import Driver, Program
from harness.tools import assert_mentions, rocload, run

LOADER = "/lib64/ld-linux-x86-64.so.2"
HOST = """#include <dlfcn.h>
#include <stdio.h>
#include "rocload.h"
int main(int argc, char **argv) {
    static rocload_error error;
    int (*preload)(const char *, void *, void *) = dlsym(dlopen(argv[1], RTLD_NOW),
                                                         "rocload_preload");
    if (argc > 2) remove(argv[2]);
    preload("B", 0, &error);
    return printf("%s", error.status ? error.message : error.root) < 0;
}"""


@pytest.fixture
def stored(linux, tmp_path):
    """A program in a store, far from the tree."""
    manifest = [linux.entry(linux.library("core/B"))]
    return Program(tmp_path / "store" / "app", "linux", manifest, compiler=("gcc",))


@pytest.fixture
def module(linux, tmp_path):
    """A shared library with the table in the store, and a program that calls it."""
    folder = tmp_path / "store" / "sdk"
    rocload("generate", linux.manifest([linux.entry(linux.library("core/B"))]), "--out", folder,
            "--no-explain")
    run("gcc", "-shared", "-fPIC", "-DROCLOAD_SHARED",
        *compiled(folder, "gcc", "-fPIC", "-DROCLOAD_SHARED"), "-o", folder / "m.so")
    run("gcc", "-I", folder, "-x", "c", "-", "-o", tmp_path / "host", stdin=HOST)
    return folder / "m.so"


@pytest.mark.parametrize("linked", ["file", "folder"])
def test_a_module_that_is_a_link_into_a_store(linux, tmp_path, module, linked):
    if linked == "file":
        (linux.root / "sdk").mkdir()
        (linux.root / "sdk" / "m.so").symlink_to(module)
    else:
        (linux.root / "sdk").symlink_to(module.parent)
    for name in linux.root / "sdk" / "m.so", "sdk/m.so":
        assert run(tmp_path / "host", name, cwd=linux.root).stdout == str(linux.root)
    linux.library("../store/core/B")
    assert run(tmp_path / "host", linux.root / "sdk" / "m.so").stdout == str(tmp_path / "store")


@pytest.mark.parametrize("start", [["./app"], ["{root}/app"], [LOADER, "./app"],
                                   [LOADER, "{root}/app"], [LOADER, "./copy"],
                                   [LOADER, "--argv0", "/bin/sh", "./copy"]], ids=" ".join)
def test_a_program_that_is_a_link_or_is_started_by_the_loader(linux, stored, start):
    (linux.root / "app").symlink_to(stored.path)
    (linux.root / "copy").hardlink_to(stored.path)
    *before, path = (word.format(root=linux.root) for word in start)
    reply, = Driver(path, run)(("preload", "B"), before=before, cwd=linux.root)
    assert reply.text == "loaded B\n"


@pytest.mark.skipif(os.geteuid() != 0,
                    reason="only root can make a set-uid program of another user")
def test_a_link_to_a_set_uid_program_is_no_origin(linux, stored):
    for folder in linux.root.parents[:-2]:
        folder.chmod(0o755)
    (linux.root / "app").symlink_to(stored.path)
    run("chown", "nobody", stored.path)
    stored.path.chmod(0o4755)
    assert Driver(linux.root / "app", run)(("preload", "B"))[0].status == "NO_ROOT"


def test_a_deleted_program_or_module_is_the_cause(tmp_path, stored, module):
    assert_mentions(run(tmp_path / "host", module, module).stdout,
                    "$ORIGIN (this module's file is deleted)")
    _, preload = stored(("remove", stored.path), ("preload", "B"))
    assert_mentions(preload.text, "$ORIGIN (the program's file is deleted)")


def test_each_root_is_given_with_its_value(tree, tmp_path):
    b = tree.library("core/B")
    (tmp_path / "empty").mkdir()
    program = Program(tmp_path / "far" / "app", tree.platform,
                      {"roots": ["$ORIGIN", "$ROCM_PATH"], "libraries": [tree.entry(b)]})
    for value, words in ((None, "$ROCM_PATH (not set)"), ("typo", "typo (no such folder)"),
                         ("empty", "empty (not installed)")):
        env = {"ROCM_PATH": tree.native(tmp_path / value)} if value else {}
        assert_mentions(program(("preload", "B"), env=env)[0].text, words,
                        f"$ORIGIN = {tree.native(program.path.parent)} (not installed)",
                        *(f"$ROCM_PATH = {each}" for each in env.values()))


def test_a_folder_that_has_two_spellings_is_given_once(stored):
    reply, = Driver("./program", run)(("preload", "B"), cwd=stored.path.parent)
    assert reply.text.count("$ORIGIN = ") == 1
