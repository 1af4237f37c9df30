"""explain against glibc's own loader."""

import random
import re

import pytest

from harness import elf
from harness.tools import DEBIAN_LIBRARIES, SEEDS, rocload
from harness.trees import Tree, cross_elf, rpath, static_tls

FOLDERS = ["a", "b", "c", "d"]
SUBFOLDERS = ["glibc-hwcaps/x86-64-v2", "glibc-hwcaps/x86-64-v9", "tls", "x86_64", "haswell",
              "lib/x86_64-linux-gnu"]


def search_flags(rng, root):
    elements = [rng.choice([f"$ORIGIN/../{folder}", f"${{ORIGIN}}/../{folder}", f"{root}/{folder}"])
                + rng.choice(["", "", "", "", "/$PLATFORM", "/${LIB}"])
                for folder in rng.sample(FOLDERS, rng.randint(1, 4))] + [""] * (rng.random() < 0.1)
    tags = rng.choice(["disable", "disable", "enable", None])
    return rpath(*elements, tags=tags) if tags else []


def symbol_flags(rng, root, name, faithful):
    """A version script, or none. Unless `faithful`, it may differ from what importers saw."""
    version = f"{name}_1" if faithful or rng.random() < 0.85 else f"{name}_0"
    hidden = "" if faithful or rng.random() < 0.93 else f"local: {name}_value;"
    (root / "map").write_text(f"{version} {{ global: *; {hidden} }};" if int(name[1]) % 2 else
                              f"{{ global: *; {hidden} }};")
    return [f"-Wl,--version-script={root}/map", f"-Wl,--hash-style={rng.choice(['gnu', 'sysv'])}"]


def odd_flags(rng):
    """Now and then, a flag that changes how the loader treats the file."""
    chances = [(0.03, "-Wl,-z,nodlopen"), (0.1, "-Wl,-z,nodefaultlib"), (0.1, "-l:libz.so.1"),
               (0.05, "-Wl,-z,execstack"), (0.05, "-Wl,-f,libL0.so.1")]
    return [flag for chance, flag in chances if rng.random() < chance]


def spoil(rng, path, needs):
    luck = rng.random()
    if luck < 0.02:
        path.write_text("not a library\n" * 10)
    elif luck < 0.08:
        cross_elf(path, rng.choice(["aarch64-linux-gnu", "i686-linux-gnu"]))
    elif luck < 0.11:
        how = rng.choice(["ident version", "ABI version", "padding", "misaligned", "huge",
                          "RELRO", "initialiser", "relative target", "no symbol table"])
        elf.REFUSALS[how][0](path)
    elif luck < 0.16 and needs:
        elf.rename_import_only(path, rng.choice(needs).file, "libm.so.6")
    elif luck < 0.18:
        path.unlink()
        path.symlink_to(path.name)


def lay_out(rng, root):
    """Five libraries, each with a copy or two, sound or not, in random folders. Returns the top
    one, and one that can be preloaded."""
    tree = Tree(root, "linux")
    linked = []
    for i in range(5):
        name = f"L{i}"
        needs = rng.sample(linked, min(i, rng.randint(1, 2)))
        calls = needs + rng.sample(linked, int(i > 0 and rng.random() < 0.2))  # underlinked
        linked.append(tree.library(f"linked/{name}", flags=symbol_flags(rng, root, name, True)))
        for folder in rng.sample(FOLDERS, rng.randint(1, 2)):
            path = tree.library(
                f"{folder}/{name}", needs, calls=calls, soname=rng.random() < 0.9,
                directory=rng.choice(SUBFOLDERS) if rng.random() < 0.2 else ".",
                code=static_tls(rng.choice([512, 1024])) * (rng.random() < 0.25),
                flags=search_flags(rng, root) + symbol_flags(rng, root, name, False) +
                odd_flags(rng)).path
            if i < 4:
                spoil(rng, path, needs)
    return path, rng.choice(linked[:4]).path


def random_environment(rng, root, count, preloadable):
    env = {"LD_LIBRARY_PATH": ":".join(str(root / name) for name in rng.sample(FOLDERS, count))}
    if rng.random() < 0.3:
        env.update(LD_PRELOAD=preloadable, ASAN_OPTIONS="verify_asan_link_order=0:exitcode=99")
    if rng.random() < 0.3:
        env["GLIBC_TUNABLES"] = rng.choice(["glibc.cpu.hwcaps=-SSE4_2",
                                            "glibc.rtld.optional_static_tls=4096"])
    return env


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_layouts(tmp_path, loads, seed):
    """At least five, and until the loader has given both answers."""
    outcomes = set()
    for layout in range(30):
        rng = random.Random(seed * 100 + layout)
        root = tmp_path / str(layout)
        top, preloadable = lay_out(rng, root)
        (root / "link").mkdir()
        (root / "link" / top.name).symlink_to(top)
        for count in 0, 1, 2, 3, 4, 4:
            options = dict(cwd=top.parent, env=random_environment(rng, root, count, preloadable))
            for path in top, root / "link" / top.name:
                result = rocload("explain", path, status=None, **options)
                assert result.returncode == (0 if loads(path, **options) else 1), (
                    path, options, result.stdout)
                outcomes.add(result.returncode)
        if layout >= 4 and len(outcomes) == 2:
            break
    assert outcomes == {0, 1}


@pytest.mark.parametrize("part", range(4))
@pytest.mark.needs("Debian's packages")
def test_debian_s_libraries(loads, part):
    files = sorted(path for path in DEBIAN_LIBRARIES.glob("*.so*")
                   if path.is_file() and not path.is_symlink())[part::4]
    assert len(files) > 20
    for path in files:
        report = rocload("explain", path, status=0 if loads(path) else 1).stdout
        assert not re.search("^warning: (?!.*executable stack)", report, re.M), report


def test_a_version_with_the_library_s_own_name(linux, loads):
    b = linux.library("core/B", flags=["-Wl,--default-symver"])
    a = linux.library("core/A", [b], flags=["-Wl,-rpath,$ORIGIN"])
    assert loads(a.path)
    rocload("explain", a.path)


@pytest.mark.needs("Debian's packages")
def test_no_false_alarm_on_the_programs_that_the_tests_use():
    for name in "ld", "gcc", "clang", "cmake", "dot", "git", "man", "python3", "strace":
        assert rocload("explain", f"/usr/bin/{name}").stdout.count("\n") == 1
