"""The loader's rules that differ between releases of glibc, or that need a system of one's own."""

import shutil

import pytest

from harness import elf
from harness.platforms import GERMAN, linux_system
from harness.programs import Program, program_for
from harness.tools import assert_mentions, run
from harness.trees import cross_elf, rpath, static_tls

DLOPEN = "#include <dlfcn.h>\nint main(int argc, char **argv) { return !dlopen(argv[1], 2); }"


def verdict(system, tmp_path, path, **options):
    """Whether the system's loader loads the library, having checked that explain agrees."""
    oracle = tmp_path / "oracle"
    if not oracle.exists():
        system.compile(oracle, DLOPEN)
    loads = system.run(oracle, path, status=None, **options).returncode == 0
    system.rocload("explain", path, status=int(not loads), **options)
    return loads


@pytest.fixture
def newest(tmp_path):
    return linux_system("glibc-2.41").tree(tmp_path / "root")


def test_an_executable_stack_is_known_in_german(newest):
    b = newest.library("core/B", flags=["-Wl,-z,execstack"])
    locale, plain, preload = program_for(newest, [newest.entry(b)])(
        ("locale", GERMAN), ("plain", b.path), ("preload", "B"))
    assert (locale.status, plain.status, preload.status) == ("OK", "FAILED", "EXECUTABLE_STACK")
    assert "executable stack" not in plain.text


def test_so_is_an_underlinked_library(newest):
    under = newest.library("core/U", code="int late(void); int f(void) { return late(); }")
    top = newest.library("core/T", [under])
    _, preload = program_for(newest, [newest.entry(top, [under]), newest.entry(under)])(
        ("locale", GERMAN), ("preload", "T"))
    assert preload.status == "MISSING_SYMBOL" and preload.text.startswith("U, needed by T")


@pytest.mark.parametrize("setting, starts, opens", [(None, True, False), (0, False, False),
                                                    (1, True, False), (2, True, True)])
def test_when_the_stack_may_be_executable(newest, tmp_path, setting, starts, opens):
    system = newest.system
    b = newest.library("core/B", flags=["-Wl,-z,execstack"])
    env = {} if setting is None else {"GLIBC_TUNABLES": f"glibc.rtld.execstack={setting}"}
    program = system.compile(tmp_path / "app", "int main(void) { return 0; }",
                             "-Wl,--no-as-needed", b.path, *rpath(b.path.parent))
    system.run(program, env=env, status=0 if starts else 127)
    system.rocload("explain", program, env=env, status=int(not starts))
    assert verdict(system, tmp_path, b.path, env=env) == opens


def test_a_program_with_an_executable_stack_may_open_such_a_library(newest):
    b = newest.library("core/B", [newest.library("../gone/C")], flags=["-Wl,-z,execstack"])
    _, explanation = program_for(newest, [newest.entry(b)], flags=["-Wl,-z,execstack"])(
        ("preload", "B"), ("explain",))
    assert "libC.so.1 is missing" in explanation.text and "stack" not in explanation.text


def test_subfolders_and_tokens(tree, tmp_path):
    b = tree.library("../builder/B")
    a = tree.library("core/A", [b], flags=rpath("$ORIGIN", "$ORIGIN/p/$PLATFORM", "$ORIGIN/l/$LIB"))
    outcomes = set()
    for folder in ("glibc-hwcaps/x86-64-v2", "tls", "x86_64", "haswell", "aarch64", "atomics",
                   "tls/aarch64", "p/x86_64", "p/haswell", "p/aarch64", "l/lib64", "l/lib",
                   "l/lib/x86_64-linux-gnu"):
        (a.path.parent / folder).mkdir(parents=True, exist_ok=True)
        copy = a.path.parent / folder / b.file
        shutil.copy(b.path, copy)
        outcomes.add(verdict(tree.system, tmp_path, a.path))
        copy.unlink()
    assert outcomes == {True, False}


@pytest.mark.parametrize("size, fits", [(1024, True), (4096, False)])
def test_static_tls(tree, tmp_path, size, fits):
    b = tree.library("core/B", code=static_tls(size))
    assert verdict(tree.system, tmp_path, b.path) == fits


def test_rules_that_came_or_went(tree, tmp_path):
    version = tuple(map(int, tree.system.glibc.split(".")))
    aligned = tree.library("core/Aligned").path
    elf.write(aligned, elf.segments(aligned, elf.PT_LOAD)[0] + elf.P_ALIGN, "Q", 8)
    assert verdict(tree.system, tmp_path, aligned) == (version >= (2, 35))
    future = tree.library("core/Future", code=r"""__asm__(
        ".pushsection .note.ABI-tag, \"a\", %note; .balign 4; .long 4, 16, 1; .asciz \"GNU\";"
        ".long 0, 99, 0, 0; .popsection");""").path
    assert verdict(tree.system, tmp_path, future) == (version >= (2, 36))
    user = tree.library("core/User", [tree.versioned("core/B", "B_1")], flags=rpath("$ORIGIN")).path
    tree.library("core/B", flags=["-nostdlib"])
    assert verdict(tree.system, tmp_path, user) == (tree.system.glibc != "2.28")


def test_only_debian_passes_over_the_other_byte_order(tree, tmp_path):
    b = tree.library("core/B")
    a = tree.library("core/A", [b], flags=rpath("$ORIGIN/first", "$ORIGIN"))
    cross_elf(b.path.parent / "first" / b.file, "powerpc64-linux-gnu")
    assert verdict(tree.system, tmp_path, a.path) == (tree.system.name == "glibc-2.41")


def test_the_cache_with_hwcaps_nodefaultlib_and_ld_so_preload(tmp_path):
    system = linux_system("glibc-2.41").copy(tmp_path / "system")
    tree = system.tree(tmp_path / "root")
    b = tree.library("../system/opt/B")
    a = tree.library("core/A", [b], flags=["-Wl,-z,nodefaultlib"])
    (system.root / "etc/ld.so.conf").write_text("/opt/lib\n")
    system.ldconfig()
    assert verdict(system, tmp_path, a.path)
    tree.library("../system/opt/older", directory="lib/glibc-hwcaps/x86-64-v2", file=b.file)
    system.ldconfig()
    assert not verdict(system, tmp_path, a.path)
    assert verdict(system, tmp_path, a.path, env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-SSE4_2"})
    (system.root / "etc/ld.so.preload").write_text(f"/opt/lib/{b.file}\n")
    assert verdict(system, tmp_path, a.path)


def test_without_proc(linux, tmp_path):
    b = linux.library("core/B")
    program = Program(linux.root / "app", "linux", [linux.entry(b)])
    hidden = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/proc"]
    assert program(("preload", "B"), before=hidden)[0].status == "OK"
    program.path = "./program"
    preload, = program(("preload", "B"), before=hidden, cwd=linux.root / "app")
    assert_mentions(preload.text, "$ORIGIN (/proc is not mounted)")


def test_a_noexec_mount(linux, tmp_path):
    b = linux.library("core/B")
    (tmp_path / "mount").mkdir()
    program = Program(tmp_path / "app", "linux", {"roots": [str(tmp_path / "mount")],
                                                  "libraries": [linux.entry(b)]})
    mounted = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o noexec none {tmp_path}/mount && '
               f'cp -r {linux.root}/core {tmp_path}/mount && exec "$0" "$@"']
    run(*mounted, "true")
    preload, explanation = program(("preload", "B"), ("explain",), before=mounted)
    assert_mentions(preload.text, "failed to map segment")
    assert_mentions(explanation.text, "mounted noexec")
