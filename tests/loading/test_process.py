"""What the runtime does to its process: threads, system calls, the heap and its size."""

import re
from pathlib import Path

import pytest

from harness.objects import compiled
from harness.programs import program_for
from harness.tools import MANIFESTS, rocload, run
from harness.trees import miopen_tree

CONSTRUCTOR = """#include <unistd.h>
void reenter(const char *);
__attribute__((constructor)) static void start(void) {{
    if (write(1, "{name}\\n", 3) == 3) reenter("{other}");
}}"""


@pytest.mark.parametrize("kind", [[], ["--portable"]], ids=["fixed", "portable"])
@pytest.mark.parametrize("compiler", [["gcc"], ["clang", "-fsanitize=thread", "-g"]], ids=str)
def test_threads_and_constructors_load_one_copy_of_each(linux, tmp_path, compiler, kind):
    libraries, manifest = [], []
    for i in range(8):
        needs = libraries[-3:-1]
        code = CONSTRUCTOR.format(name=f"L{i}", other=f"L{(i * 3 + 5) % 8}")
        libraries.append(linux.library(f"p{i % 2}/L{i}", needs, code=code))
        manifest.append(linux.entry(libraries[-1], needs))
    lists = {"even": ["L2", "L4", "L6"], "high": ["L5", "L6", "L7"]}
    path = linux.manifest({"libraries": manifest, "lists": lists, "roots": [str(linux.root)]})
    rocload("generate", path, "--out", tmp_path, "--no-explain", *kind)
    run(*compiler, "-O1", "-rdynamic", "-pthread", "-I", tmp_path,
        *compiled(tmp_path, *compiler, "-O1"), Path(__file__).with_name("threads.c"),
        "-o", tmp_path / "threads")
    for _ in range(10):
        # ThreadSanitizer 14 cannot lay out its memory under the newer kernels' randomisation.
        result = run("setarch", "-R", tmp_path / "threads", *lists, "L0", "L3", "L7", timeout=120)
        assert result.stderr == ""
        assert sorted(result.stdout.splitlines()) == [*(f"L{i}" for i in range(8)), "failures 0"]


SMALL_STACK = """#include "rocload.h"
#include <pthread.h>
static void *work(void *unused) {
    rocload_error error;
    return rocload_preload("miopen", NULL, &error) == ROCLOAD_OK ? unused : "failed"; }
int main(void) {
    pthread_attr_t small; pthread_t thread; void *result;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 * 1024);
    pthread_attr_setguardsize(&small, 1024 * 1024);
    pthread_create(&thread, &small, work, NULL);
    return pthread_join(thread, &result) || result; }"""


@pytest.mark.parametrize("kind", [[], ["--portable"]], ids=["fixed", "portable"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_stack_of_128_kib_is_enough(linux, tmp_path, kind, level):
    miopen_tree(linux)
    manifest = linux.scan([{"name": "miopen", "aliases": ["libMIOpen.so"]}]).manifest
    manifest["roots"] = ["$ORIGIN/none", *["@system", "$ORIGIN/r*"] * bool(kind), "$ORIGIN/root"]
    rocload("generate", linux.manifest(manifest), "--out", tmp_path, "--no-explain", *kind)
    run("gcc", "-pthread", "-I", tmp_path, "-x", "c", "-", "-x", "none",
        *compiled(tmp_path, "gcc", level), "-o", tmp_path / "small", stdin=SMALL_STACK)
    run(tmp_path / "small")


@pytest.mark.parametrize("named", [False, True])
def test_a_repeated_preload_makes_no_system_call(linux, tmp_path, named):
    b = linux.library("core/B")
    program = program_for(linux, [linux.entry(b)], compiler=("gcc",))
    counts = []
    for repeats in 1, 20:
        program(("root", linux.root if named else ""), *[("call", "B", b.function)] * repeats,
                before=["strace", "-e", "trace=!read,write", "-o", tmp_path / "calls"])
        counts.append(len((tmp_path / "calls").read_text().splitlines()))
    assert counts[0] == counts[1]


def test_the_core_and_discovery_call_nothing_that_allocates_or_exits(tmp_path):
    rocload("generate", MANIFESTS / "rocm.json", "--out", tmp_path, "--portable", "--no-explain")
    run("gcc", "-r", *compiled(tmp_path, "gcc", "-O2"), "-o", tmp_path / "all.o")
    called = run("nm", "-u", "-j", tmp_path / "all.o").stdout.split()
    assert "dlopen" in called
    forbidden = r"\w*alloc|free|strn?dup|\w*opendir|fopen\w*|asprintf|qsort|_?exit|abort|\w*env"
    assert [name for name in called if re.fullmatch(forbidden, name)] == ["secure_getenv"]


def test_a_root_is_listed_once_for_each_package(linux, tmp_path):
    libraries = [linux.library(f"_rocm_sdk_{'ab'[i % 2]}/L{i}") for i in range(8)]
    manifest = [linux.entry(each, package=each.package[-1]) for each in libraries]
    manifest += [{"name": f"X{i}", "package": "absent", "soname": f"libX{i}.so", "optional": True}
                 for i in range(4)]
    program = program_for(linux, {"libraries": manifest, "lists": {
        "all": [entry["name"] for entry in manifest]}}, compiler=("gcc",))
    preload, = program(("preload", "all"),
                       before=["strace", "-e", "openat", "-o", tmp_path / "log"])
    assert preload.text.count("loaded") == 8
    assert (tmp_path / "log").read_text().count("O_DIRECTORY") == 3
