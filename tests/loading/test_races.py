"""Threads that name different roots, and fork() among threads."""

import os
from pathlib import Path

import pytest

from harness.programs import program_for
from harness.tools import assert_mentions, rocload, run
from harness.trees import Tree

TRIALS = int(os.environ.get("ROCLOAD_TRIALS", 300))
ALL_FINE = f"fine {TRIALS}, second copy 0, lost pin 0, wrong status 0, hung 0\n"
CALLING = """int rocload_preload(const char *, void *, void *);
    int status = -1; int get_status(void) {{ return status; }}
    __attribute__((constructor)) static void start(void) {{
        const char *options[6] = {{"{root}"}};
        status = rocload_preload("{name}", options, 0);
    }}"""


@pytest.fixture(scope="module")
def races(tmp_path_factory):
    """The program, and its two roots."""
    folder = tmp_path_factory.mktemp("races")
    trees = [Tree(folder / name, "linux") for name in ("one", "two")]
    for tree in trees:
        c, d = tree.library("core/C"), tree.library("core/D")
        b = tree.library("core/B", [c])
        a = tree.library("libs/A", [b, d])
        broken = tree.library("core/Broken", [c], code="extern int no; int f() { return no; }")
    rocload("generate", tree.manifest([
        tree.entry(a, [b, d]), tree.entry(b, [c]), tree.entry(c), tree.entry(d),
        tree.entry(broken, [c])]), "--out", folder, "--no-explain")
    run("gcc", "-O1", "-pthread", "-I", folder, *folder.glob("*.c"),
        Path(__file__).with_name("races.c"), "-o", folder / "races")
    return folder / "races", *(tree.root for tree in trees)


@pytest.mark.parametrize("reuse", [0, 1])
def test_of_two_roots_one_wins_whole_and_is_pinned(races, reuse):
    program, *roots = races
    assert run(program, "roots", TRIALS, *roots, reuse).stdout == ALL_FINE


def test_the_child_of_a_fork_can_call(races):
    program, root, _ = races
    assert run(program, "fork", TRIALS, root).stdout == ALL_FINE


def with_constructors(tree, manifest):
    return program_for(tree, manifest, flags=["-rdynamic"], compiler=("gcc", "-DROCLOAD_SHARED"))


def test_a_constructor_can_fork(linux):
    b = linux.library("core/B", code="""#include <unistd.h>\n#include <sys/wait.h>
        int status = -1; int get_status(void) { return status; }
        __attribute__((constructor)) static void start(void) {
            if (fork() == 0) _exit(7);
            wait(&status); status = WEXITSTATUS(status); }""")
    assert program_for(linux, [linux.entry(b)], compiler=("gcc",))(
        ("call", "B", "get_status"))[0].text == "7"


def test_a_constructor_that_names_another_root_gets_no_second_copy(linux, tmp_path):
    second = Tree(tmp_path / "second", "linux")
    b = linux.library("core/B", code=CALLING.format(root=second.root, name="Other"))
    a = linux.library("core/A", [b])
    other = second.library("core/Other")
    preload, status, modules = with_constructors(linux, [
        linux.entry(a, [b, "Shared"]), linux.entry(b), linux.entry(other, ["Shared"]),
        *[linux.entry(tree.library("core/Shared")) for tree in (second, linux)][1:]])(
        ("preload", "A"), ("call", "B", "get_status"), ("modules",))
    assert (preload.status, status.text) == ("OK", "15")  # ROCLOAD_CONFLICT
    assert str(second.root) not in modules.text


def test_the_pin_passes_to_a_call_that_succeeds_while_the_first_fails(linux, tmp_path):
    second = Tree(tmp_path / "second", "linux")
    c, d = second.library("core/C"), second.library("core/D")
    foreign = Tree(tmp_path / "foreign", "linux").library("x/B")
    b = linux.library("core/B")
    a = linux.library("core/A", [b, linux.library("../gone/X")])
    rocload("generate", linux.manifest([linux.entry(a, [b]), linux.entry(b, conflict="reuse"),
                                        linux.entry(c), linux.entry(d)]), "--out", tmp_path)
    run("gcc", "-I", tmp_path, *tmp_path.glob("*.c"), "-x", "c", "-", "-o", tmp_path / "main",
        stdin=f"""#include <dlfcn.h>\n#include <stdio.h>\n#include "rocload.h"
        static void meanwhile(void *c, rocload_event e, const char *n, const char *d) {{
            rocload_preload("C", &(rocload_options){{"{second.root}"}}, 0); }}
        int main(void) {{
            char path[4096];
            dlopen("{foreign.path}", RTLD_NOW);
            int status = rocload_preload(
                "A", &(rocload_options){{"{linux.root}", .trace = meanwhile}}, 0);
            rocload_find("D", 0, path, sizeof path, 0);
            printf("%s %s", rocload_status_name(status), path); }}""")
    assert_mentions(run(tmp_path / "main").stdout, f"MISSING_DEPENDENCY {d.path}")
