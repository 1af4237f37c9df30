"""glibc's rules for search and binding that depend on the machine and the environment."""

import json
import os
import re
from pathlib import Path

import pytest

from harness.programs import in_process
from harness.tools import DEBIAN_LIBRARIES, assert_mentions, rocload, run, windows_path
from harness.trees import cross_elf, cross_pe, rpath

ANY_ORDER = {"ASAN_OPTIONS": "verify_asan_link_order=0"}  # for a rocload built with ASan


def chosen_file(library, name, **options):
    """The copy of an import that explain expects, having checked that the loader takes it."""
    report = json.loads(rocload("explain", library, "--all", "--format", "json", **options).stdout)
    path, = (module["path"] for module in report["modules"] if module["name"] == name)
    listing = run("/lib64/ld-linux-x86-64.so.2", "--list", library, **options).stdout
    assert os.path.samefile(path, re.search(rf"{name} => (\S+)", listing)[1])
    return Path(path)


@pytest.mark.parametrize("masked", ["", "-AVX512F", "-AVX2,-FMA", "-SSE4_2", "-POPCNT", "-AVX"])
def test_subfolders_for_the_processor_in_the_loader_s_order(linux, masked):
    b = linux.library("core/B")
    a = linux.library("core/A", [b], flags=rpath("$ORIGIN"))
    for folder in [*(f"glibc-hwcaps/x86-64-v{level}" for level in (2, 3, 4, 9)), "tls", "x86_64",
                   "haswell", "tls/x86_64", "tls/haswell/x86_64", "avx512_1", "x86_64/tls"]:
        (b.path.parent / folder).mkdir(parents=True, exist_ok=True)
        (b.path.parent / folder / b.file).write_bytes(b.path.read_bytes())
    env = {"GLIBC_TUNABLES": f"glibc.cpu.hwcaps={masked}"} if masked else {}
    taken = 0
    while (path := chosen_file(a.path, b.file, env=env)) != b.path:
        path.unlink()
        taken += 1
    assert taken > 0


@pytest.mark.parametrize("element, folders", [
    ("$PLATFORM", ["x86_64", "haswell"]), ("${PLATFORM}+", ["x86_64+", "haswell+"]),
    ("$LIB", ["lib/x86_64-linux-gnu"]), ("$LIB+", ["lib/x86_64-linux-gnu+"]),
    ("$LIBS", ["$LIBS"])])
def test_tokens(linux, element, folders):
    copies = [linux.library("x/B", directory=folder) for folder in folders]
    a = linux.library("core/A", copies[:1], flags=rpath(f"{linux.root}/x/{element}"))
    assert chosen_file(a.path, copies[0].file) in [copy.path for copy in copies]


def test_a_loop_of_links_ends_one_search_path(linux, loads):
    b = linux.library("core/B")
    (linux.root / b.file).symlink_to(b.file)
    a = linux.library("libs/A", [b], flags=rpath(linux.root, b.path.parent))
    for env, status in ({}, 1), ({"LD_LIBRARY_PATH": b.path.parent}, 0):
        assert loads(a.path, env=env) == (status == 0)
        rocload("explain", a.path, env=env, status=status)


@pytest.mark.parametrize("variable, runpath, status", [
    ("loop:good", "good", 0), ("loop", "loop:good", 1), ("", "sub:good", 0),
    ("", "loop/libB.so.1:good", 1), ("", "$ORIGIN/../../loop/libB.so.1:good", 0)])
def test_and_each_search_path_meets_it_anew(linux, loads, variable, runpath, status):
    b = linux.library("good/B", directory=".")
    for folder in "loop", "sub/glibc-hwcaps/x86-64-v2":
        (linux.root / folder).mkdir(parents=True)
        (linux.root / folder / b.file).symlink_to(b.file)
    a = linux.library("libs/A", [b], flags=rpath(runpath))
    options = dict(env={"LD_LIBRARY_PATH": variable}, cwd=linux.root)
    assert loads(a.path, **options) == (status == 0)
    rocload("explain", a.path, status=status, **options)


def test_ld_preload_gives_symbols_and_names(linux, loads, explain):
    b = linux.library("core/B")
    unlinked, linked = linux.library("libs/U", calls=[b]), linux.library("libs/A", [b])
    for value in b.path, f"/absent.so {b.path}", f":{b.file}":
        env = {**ANY_ORDER, "LD_PRELOAD": value}
        env["LD_LIBRARY_PATH"] = b.path.parent if "/" not in str(value) else ""
        for library in unlinked, linked:
            assert not loads(library.path) and loads(library.path, env=env)
            assert explain(library.path, env=env, status=0) == []
    env = {**ANY_ORDER, "LD_PRELOAD": linux.library("old/other", file=b.file).path}
    a = linux.library("core/A", [b], flags=rpath("$ORIGIN"))
    assert not loads(a.path, env=env)
    assert_mentions(explain(a.path, env=env)[-1]["message"], "(LD_PRELOAD) lacks a symbol")


def test_ld_bind_now_ends_lazy_binding(linux, explain, link_program):
    b = linux.library("core/B", code="int gone(void); int unused(void) { return gone(); }")
    program = link_program(b, "-Wl,--allow-shlib-undefined")
    assert explain(program, status=0)[0]["severity"] == "warning"
    run(program, env={"LD_BIND_NOW": 1}, status=127)
    assert explain(program, env={"LD_BIND_NOW": 1})[0]["symbols"] == ["gone"]


def test_nodefaultlib(linux, loads, explain):
    a = linux.library("core/A", flags=["-Wl,-z,nodefaultlib", "-l:libz.so.1"])
    assert not loads(a.path)
    assert_mentions(explain(a.path)[0]["fix"], "LD_PRELOAD=libz.so.1", "-z nodefaultlib")
    env = {"LD_LIBRARY_PATH": DEBIAN_LIBRARIES}
    assert loads(a.path, env=env) and explain(a.path, env=env, status=0) == []


def test_an_auxiliary_filter_may_be_absent_and_may_give_symbols(linux, loads, explain):
    b = linux.library("core/B")
    flags = [*rpath("$ORIGIN"), f"-Wl,-f,{b.file}", "-Wl,-f,libabsent.so"]
    a = linux.library("core/A", calls=[b], flags=flags)
    assert loads(a.path) and explain(a.path, status=0) == []


def test_an_executable_stack_is_no_matter_as_a_program_starts(linux, explain, link_program):
    program = link_program(linux.library("core/B", flags=["-Wl,-z,execstack"]))
    assert explain(program, status=0) == []


@pytest.mark.skipif(os.geteuid() != 0,
                    reason="only root can make a set-uid program of another user")
def test_a_set_uid_program_has_no_origin_and_no_variables(linux, explain):
    b = linux.library("./B", directory=".")
    program = linux.root / "app"
    run("gcc", "-x", "c", "-", "-x", "none", b.path, *rpath("$ORIGIN"), "-o", program,
        stdin="int B_value(void); int main(void) { return !B_value(); }")
    for folder in linux.root.parents[:-2]:
        folder.chmod(0o755)
    assert explain(program, status=0) == []
    run("chown", "nobody", program)
    program.chmod(0o4755)
    env = {"LD_LIBRARY_PATH": linux.root}
    run(program, env=env, status=127)
    assert explain(program, env=env)[0]["name"] == b.file


def test_address_sanitizer_must_be_loaded_first(linux, loads, explain):
    a = linux.library("core/A", flags=["-fsanitize=address"])
    assert not loads(a.path)
    assert_mentions(explain(a.path)[0]["fix"], "LD_PRELOAD=", "libasan.so")
    assert loads(a.path, env=ANY_ORDER) and explain(a.path, env=ANY_ORDER, status=0) == []


def test_a_newer_glibc_comes_first_and_needs_a_newer_distribution(linux, loads, explain):
    future = linux.versioned("../builder/future", "GLIBC_2.99", file="libm.so.6")
    b = linux.library("core/B")
    a = linux.library("core/A", [b, future], flags=rpath("$ORIGIN"))
    manifest = linux.scan([{"name": "a"}]).manifest
    assert not loads(a.path)
    assert_mentions(linux.check(manifest, status=1), "GLIBC_2.99", "needs a newer distribution")
    assert_mentions(in_process(linux, manifest, "a"), "GLIBC_2.99", "needs a newer distribution")
    b.path.unlink()
    first, second = explain(a.path)
    assert (first["symbols"], second["kind"]) == (["GLIBC_2.99"], "missing")
    assert "same release" not in first["fix"]


@pytest.mark.parametrize("content, word", [(None, "missing"), (b"", "empty")])
def test_a_program_s_loader(linux, explain, content, word):
    loader, program = linux.root / "ld.so", linux.root / "app"
    if content is not None:
        loader.write_bytes(content)
        loader.chmod(0o755)
    run("gcc", "-x", "c", "-", f"-Wl,--dynamic-linker={loader}", "-o", program,
        stdin="int main() {}")
    with pytest.raises(OSError):
        run(program)
    assert_mentions(explain(program)[0]["message"], loader, word)


def test_a_copy_is_shadowed_even_if_ld_library_path_has_it_too(linux, explain):
    b, foreign = linux.library("core/B"), linux.library("../foreign/B")
    a = linux.library("core/A", [b], flags=rpath("$ORIGIN"))
    env = {"LD_LIBRARY_PATH": f"{foreign.path.parent}:{b.path.parent}"}
    assert chosen_file(a.path, b.file, env=env) == foreign.path
    assert explain(a.path, env=env, status=0)[0]["other_path"] == str(b.path)


def test_a_32_bit_program_is_judged_as_this_machine_runs_it(explain, tmp_path):
    library = cross_elf(tmp_path / "libown.so", "i686-linux-gnu")
    program = tmp_path / "app"
    run("clang", "--target=i686-linux-gnu", "-fuse-ld=lld", "-nostdlib", "-x", "c", "-",
        "-x", "none", library, "/lib32/libc.so.6", "-o", program, "-Wl,-rpath,$ORIGIN",
        "-Wl,-dynamic-linker,/lib/ld-linux.so.2",
        stdin="void _exit(int); int value(void); void _start(void) { _exit(value() - 1); }")
    run(program)
    assert explain(program, status=0) == []
    assert explain(library)[0]["kind"] == "wrong-machine"
    library.unlink()
    assert [(each["kind"], each["chain"]) for each in explain(program)] == [
        ("missing", ["app", "libown.so"])]


def test_a_32_bit_windows_program(rocload_exe, tmp_path):
    program, library = tmp_path / "app.exe", cross_pe(tmp_path / "own.dll", "i686")
    run("clang", "--target=i686-w64-mingw32", "-fuse-ld=lld", "-nostdlib", "-Wl,-e,_start",
        "-x", "c", "-", "-x", "none", library, "-o", program,
        stdin="int value(void); int start(void) { return value(); }")
    assert "nothing found" in rocload_exe("explain", windows_path(program)).stdout
