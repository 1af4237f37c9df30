"""explain against glibc's own loader."""

import random
import re
import subprocess

import pytest

from harness.tools import DEBIAN_LIBRARIES, environment, rocload, run
from harness.trees import Tree, cross_elf

FOLDERS = ["a", "b", "c", "d"]


@pytest.fixture(scope="module")
def loads(tmp_path_factory):
    program = tmp_path_factory.mktemp("oracle") / "loads"
    run("gcc", "-x", "c", "-", "-o", program, stdin="""#include <dlfcn.h>\n#include <unistd.h>
        int main(int argc, char **argv) { _exit(!dlopen(argv[1], RTLD_NOW)); }""")

    def check(path, env=None, cwd=None):
        return subprocess.run([program, path], env=environment(env), cwd=cwd, timeout=60,
                              stdin=subprocess.DEVNULL, capture_output=True).returncode == 0

    return check


def search_flags(rng, root):
    elements = [rng.choice([f"$ORIGIN/../{folder}", f"${{ORIGIN}}/../{folder}", f"{root}/{folder}"])
                for folder in rng.sample(FOLDERS, rng.randint(1, 4))] + [""] * (rng.random() < 0.1)
    tags = rng.choice(["disable", "disable", "enable", None])
    return [f"-Wl,--{tags}-new-dtags,-rpath,{':'.join(elements)}"] if tags else []


def symbol_flags(rng, root, name, faithful):
    """A version script, or none. Unless `faithful`, it may differ from what importers saw."""
    version = f"{name}_1" if faithful or rng.random() < 0.8 else f"{name}_0"
    hidden = "" if faithful or rng.random() < 0.9 else f"local: {name}_value;"
    (root / "map").write_text(f"{version} {{ global: *; {hidden} }};" if int(name[1]) % 2 else
                              f"{{ global: *; {hidden} }};")
    return [f"-Wl,--version-script={root}/map", f"-Wl,--hash-style={rng.choice(['gnu', 'sysv'])}"]


def lay_out(rng, root):
    """Five libraries, each with a copy or two, sound or not, in random folders."""
    tree = Tree(root, "linux")
    linked = []
    for i in range(5):
        name = f"L{i}"
        needs = rng.sample(linked, min(i, rng.randint(1, 2)))
        calls = needs + rng.sample(linked, int(i > 0 and rng.random() < 0.2))  # underlinked
        linked.append(tree.library(f"linked/{name}", flags=symbol_flags(rng, root, name, True)))
        for folder in rng.sample(FOLDERS, rng.randint(1, 2)):
            path = tree.library(f"{folder}/{name}", needs, calls=calls, directory=".",
                                soname=rng.random() < 0.9, flags=search_flags(rng, root) +
                                symbol_flags(rng, root, name, False)).path
            luck = rng.random() if i < 4 else 1
            if luck < 0.03:
                path.write_text("not a library\n" * 10)
            elif luck < 0.1:
                cross_elf(path, rng.choice(["aarch64-linux-gnu", "i686-linux-gnu"]))
    return path


@pytest.mark.parametrize("seed", range(8))
def test_random_layouts(tmp_path, loads, seed):
    outcomes = set()
    for layout in range(5):
        rng = random.Random(seed * 100 + layout)
        root = tmp_path / str(layout)
        top = lay_out(rng, root)
        (root / "link").mkdir()
        (root / "link" / top.name).symlink_to(top)
        for count in 0, 1, 2, 3, 4, 4:
            options = dict(cwd=top.parent, env={"LD_LIBRARY_PATH": ":".join(
                str(root / folder) for folder in rng.sample(FOLDERS, count))})
            for path in top, root / "link" / top.name:
                result = rocload("explain", path, status=None, **options)
                assert result.returncode == (0 if loads(path, **options) else 1), result.stdout
                outcomes.add(result.returncode)
    assert outcomes == {0, 1}


@pytest.mark.parametrize("part", range(4))
def test_no_false_alarm_on_debian_s_libraries(loads, part):
    files = sorted(path for path in DEBIAN_LIBRARIES.glob("*.so*")
                   if path.is_file() and not path.is_symlink())[part::4]
    loadable = [path for path in files if loads(path)]
    assert len(loadable) > 20
    for path in loadable:
        report = rocload("explain", path).stdout
        assert not re.search("^(error|warning): (?!.*executable stack)", report, re.M), report


def test_a_version_with_the_library_s_own_name(linux, loads):
    b = linux.library("core/B", flags=["-Wl,--default-symver"])
    a = linux.library("core/A", [b], flags=["-Wl,-rpath,$ORIGIN"])
    assert loads(a.path)
    rocload("explain", a.path)


def test_no_false_alarm_on_the_programs_that_the_tests_use():
    for name in "ld", "gcc", "clang", "cmake", "dot", "git", "man", "python3", "strace":
        assert rocload("explain", f"/usr/bin/{name}").stdout.count("\n") == 1
