"""check --root against the real loader: it passes a tree exactly when each name loads."""

import os
import random
import re
import shutil
import sys

import pytest

from harness.loader import UNDEFINED, bindings
from harness.programs import program_for
from harness.python import PRELUDE, make_package
from harness.tools import SEEDS, STACK_IS_REFUSED, TOOL, assert_mentions, entries, rocload, run
from harness.trees import Tree, opener, rpath

FOLDERS = [("core", "lib"), ("core", "lib/x"), ("libs", "lib"), ("libs", ".")]
LONG_PATH = ":".join(f"$ORIGIN/nowhere/{i:040}" for i in range(90))


def loads(tree, manifest, names):
    """Each name has a new process."""
    path = tree.manifest(manifest)
    return all(rocload("load", path, name, "--root", tree.root, status=None).returncode == 0
               for name in names)


def assert_verdict(tree, manifest, expected):
    """Returns what check says of a scanned manifest."""
    names = [name for name, entry in entries(manifest).items() if not entry.get("derived")]
    assert loads(tree, manifest, names) == expected
    return tree.check(manifest, status=int(not expected))


def random_search_path(rng, root, own):
    folders = [root / package / directory
               for package, directory in rng.sample(FOLDERS, rng.randint(1, 4))]
    elements = [rng.choice([folder, f"$ORIGIN/{os.path.relpath(folder, own)}"])
                for folder in folders]
    tags = rng.choice(["disable", "enable", None])
    return rpath(*[LONG_PATH] * (rng.random() < 0.1), *elements, tags=tags) if tags else []


def lay_out(rng, tree, stubs, opens=False):
    """Libraries with cycles and search paths, some of which use what they do not link."""
    chosen = stubs[:rng.randint(2, len(stubs))]
    for i, stub in enumerate(chosen):
        others = [each for each in chosen if each is not stub]
        needs = [each for each in others if rng.random() < (0.5 if each in chosen[:i] else 0.1)]
        unlinked = rng.sample(others, int(rng.random() < (0.8 if opens else 0.25)))
        by_function = rng.random() < 0.5
        code = f"int {stub.name}_datum;" + "".join(
            f"extern int {each.name}_datum; int use(void) {{ return {each.name}_datum; }}"
            for each in unlinked if not by_function)
        code += "".join(f"\nint shared{number};" if rng.random() < 0.4 else
                        f"\nextern int shared{number} __attribute__((weak));"
                        for number in range(3))
        code += "int *uses_shared[] = {&shared0, &shared1, &shared2};"
        if opens:
            code += "\n" + opener("linux", rng.choice(others).file)
        package, directory = rng.choice(FOLDERS)
        flags = random_search_path(rng, tree.root, tree.root / package / directory)
        tree.library(f"{package}/{stub.name}", needs, directory=directory, code=code,
                     calls=needs + unlinked * by_function, soname=rng.random() < 0.95,
                     flags=flags + ["-Wl,-z,now"] * (rng.random() < 0.2))
    return [each.name for each in chosen]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_trees(tmp_path, seed):
    builder = Tree(tmp_path / "builder", "linux")
    stubs = [builder.library(f"stubs/l{i}") for i in range(6)]
    outcomes = set()
    for layout in range(10):
        rng = random.Random(seed * 100 + layout)
        tree = Tree(tmp_path / f"root{layout}", "linux")
        *rest, top = lay_out(rng, tree, stubs)
        some = rng.sample(rest, rng.randint(1, len(rest)))
        for start, names in (
                ([{"name": top}], [top]),
                (None, [*rest, top]),
                ([{"name": name, "global": rng.random() < 0.3} for name in (top, *some)],
                 [top, *some]),
                ([{"name": top, "dependencies": some[0]}, {"name": some[0], "derived": True,
                                                           "global": True}], [top])):
            manifest = tree.scan(start).manifest
            expected = loads(tree, manifest, names)
            tree.check(manifest, status=int(not expected))
            outcomes.add(expected)
    assert outcomes == {True, False}


def loads_whole(tree, manifest, top):
    """What the preload skips must at least load after it, when its opener asks for it."""
    load = rocload("load", tree.manifest(manifest), top, "--root", tree.root, status=None)
    skipped = re.findall(r"(?m)^skipped (\w+):", load.stdout)
    if load.returncode or not skipped:
        return load.returncode == 0
    replies = program_for(tree, manifest)(*(("preload", name) for name in (top, *skipped[::-1])))
    return all(reply.status == "OK" for reply in replies)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_trees_with_run_time_loads(tmp_path, seed):
    builder = Tree(tmp_path / "builder", "linux")
    stubs = [builder.library(f"stubs/l{i}") for i in range(4)]
    for layout in range(10):
        rng = random.Random(seed * 100 + layout)
        tree = Tree(tmp_path / f"root{layout}", "linux")
        names = lay_out(rng, tree, stubs, opens=True)
        for top in names:
            manifest = tree.scan([{"name": top}]).manifest
            for entry in manifest["libraries"]:
                entry["global"] = rng.random() < 0.4
            tree.check(manifest, status=int(not loads_whole(tree, manifest, top)))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_trees_bind_as_in_a_plain_dlopen(tmp_path, seed):
    """Only the plain dlopen is given the folders, unless a library has no SONAME to be known by."""
    builder = Tree(tmp_path / "builder", "linux")
    stubs = [builder.library(f"stubs/l{i}") for i in range(6)]
    compared = 0
    for layout in range(10):
        tree = Tree(tmp_path / f"root{layout}", "linux")
        top = lay_out(random.Random(seed * 100 + layout), tree, stubs)[-1]
        scan = tree.scan([{"name": top}])
        manifest = tree.manifest(scan.manifest)
        make_package(tree.root, manifest, "pure")
        debug = {"LD_DEBUG": "bindings", "ROCLOAD_ROOT": tree.root}
        folders = {**debug, "LD_LIBRARY_PATH": ":".join(f"{tree.root}/{a}/{b}" for a, b in FOLDERS)}
        plain = run(sys.executable, "-c", f"import ctypes; ctypes.CDLL('lib{top}.so.1')",
                    env=folders, status=None)
        for command in ([TOOL, "load", manifest, top], [TOOL, "load", manifest, top, "--portable"],
                        [sys.executable, "-Bc", f"{PRELUDE}rocm_sdk.preload_libraries('{top}')"]):
            result = run(*command, env=folders if "SONAME" in scan.stderr else debug,
                         cwd=tree.root, status=plain.returncode)
            if plain.returncode == 0:
                assert bindings(result.stderr, tree.root) == bindings(plain.stderr, tree.root) != {}
                compared += 1
    assert compared > 0


@pytest.mark.parametrize("directories, chosen", [([".", "core"], "."), (["core", "."], "core")])
@pytest.mark.parametrize("known", [0, 1, 2])
def test_all_commands_take_the_first_of_a_package_s_directories(tree, directories, chosen, known):
    other = "core" if chosen == "." else "."
    a = tree.library(f"{chosen}/A", [tree.library(f"{chosen}/B")])
    tree.library(f"{other}/A", [tree.library("../gone/C")])
    entry = dict([("name", "a"), ("package", "core"), (tree.file_key, a.file)][:1 + known])
    manifest = tree.scan({"packages": {"core": {"directories": directories}},
                          "libraries": [entry]}).manifest
    assert entries(manifest)["a"]["imports"] == {tree.platform: ["b"]}
    assert tree.check(manifest) == ""
    assert rocload("order", tree.manifest(manifest), "a", "--root", tree.root, "--platform",
                   tree.platform).stdout.endswith(f"{a.path}\n")
    assert program_for(tree, manifest)(("call", "a", a.function))[0].text == "2"


def test_the_first_directory_is_broken_and_the_second_is_whole(linux):
    linux.library("./A", [linux.library("../gone/C")])
    manifest = {"packages": {"core": {"directories": [".", "core"]}},
                "libraries": [linux.entry(linux.library("core/A"), package="core")]}
    assert_mentions(assert_verdict(linux, manifest, False), "libC.so.1")


def test_a_new_entry_makes_the_runtime_take_an_earlier_directory(linux):
    linux.library("core/A", [linux.library("core/B")])
    stale = linux.library("./B", code="int different;")
    scan = linux.scan({"packages": {"core": {"directories": [".", "core"]}},
                       "libraries": [{"name": "a", "package": "core"}]})
    assert_mentions(scan.stderr, "warning:", stale.path.with_name("libA.so.1"))
    assert_verdict(linux, scan.manifest, False)


def cycle(tree, *members):
    """Each member is (where, flags), and imports the next."""
    stubs = [tree.library("../builder/" + where.split("/")[1]) for where, _ in members]
    return [tree.library(where, [stubs[(i + 1) % len(stubs)]], flags=flags)
            for i, (where, flags) in enumerate(members)]


@pytest.mark.parametrize("search_path", ["{root}/core/lib", LONG_PATH + ":$ORIGIN"],
                         ids=["absolute", "long"])
def test_a_cycle_with_an_odd_search_path_that_works(linux, search_path):
    flags = rpath(search_path.format(root=linux.root))
    cycle(linux, ("core/A", flags), ("core/B", flags))
    assert_verdict(linux, linux.scan([{"name": "a"}]).manifest, True)


@pytest.mark.parametrize("tags", ["disable", "enable"])
def test_a_cycle_of_three_needs_no_inherited_search_path(linux, tags):
    flags = rpath("$ORIGIN/../../two/lib", "$ORIGIN/../../three/lib", tags=tags)
    cycle(linux, ("one/A", flags), ("two/B", []), ("three/C", []))
    assert_verdict(linux, linux.scan([{"name": "a"}]).manifest, True)


def test_a_stale_copy_beside_a_member_of_a_cycle(tree):
    """Only Windows' loader searches for the other member."""
    _, b = cycle(tree, ("one/A", [] if tree.windows else rpath("$ORIGIN")), ("two/B", []))
    stale = tree.library("one/B")
    manifest = tree.scan([{"name": "a"}, {"name": "b", "package": "two"}]).manifest
    preload, modules = program_for(tree, manifest)(("preload", "a"), ("modules",))
    text = tree.check(manifest, status=int(tree.windows))
    if tree.windows:
        assert preload.status == "CONFLICT"
        assert_mentions(text, "shadowed", stale.path, b.path)
    else:
        assert str(b.path) in modules.text and str(stale.path) not in modules.text


@pytest.mark.parametrize("has_copies", [True, False])
def test_libraries_that_have_each_other_s_soname(linux, has_copies):
    for name, other in "ab", "ba":
        library = linux.library(f"./{name}", file=f"lib{name}.so", soname=f"lib{other}.so")
        if has_copies:
            (linux.root / "lib/x").mkdir(exist_ok=True)
            shutil.copy(library.path, linux.root / f"lib/x/lib{other}.so")
    linux.library("./top", [linux.library(f"../builder/{name}", file=f"lib{name}.so")
                            for name in "ab"])
    manifest = linux.scan().manifest
    assert linux.scan(manifest).manifest == manifest
    assert_verdict(linux, manifest, True)
    if not has_copies:
        assert_verdict(linux, linux.scan([{"name": "top"}]).manifest, True)
        return
    assert_mentions(linux.scan([{"name": "top"}], status=1).stderr, "different files of one name")
    chosen = [{"name": name, "soname": f"lib{name}.so", "directory": "lib/x"} for name in "ab"]
    assert_verdict(linux, linux.scan([{"name": "top"}, *chosen]).manifest, True)


def test_an_entry_that_a_person_wrote_must_load_by_itself(linux):
    under = linux.library("core/under", calls=[linux.library("core/helper")])
    linux.library("core/top", [under, linux.library("core/helper")])
    assert assert_verdict(linux, linux.scan([{"name": "top"}]).manifest, True) == ""
    both = linux.scan([{"name": "top"}, {"name": "under"}]).manifest
    assert_mentions(assert_verdict(linux, both, False), "link it to libhelper.so.1")


def test_even_if_a_list_loads_a_global_library_before_it(linux):
    linux.library("core/B", calls=[linux.library("core/A")])
    libraries = [{"name": "a", "global": True}, {"name": "b"}]
    manifest = linux.scan({"lists": {"both": ["a", "b"]}, "libraries": libraries}).manifest
    assert loads(linux, manifest, ["both"])
    assert_mentions(assert_verdict(linux, manifest, False), "libA.so.1", '"dependencies"')
    entries(manifest)["b"]["dependencies"] = ["a"]
    assert assert_verdict(linux, manifest, True) == ""


def test_many_warnings_hide_no_error(linux):
    seed = linux.library("core/seed", soname=False, flags=["-Wl,-z,execstack"])
    names = [f"a{i}" for i in range(205)]
    for name in names:
        shutil.copy(seed.path, seed.path.with_name(f"lib{name}.so"))
    linux.library("core/Y", [linux.library("core/Z", soname=False)])
    linux.library("core/top")
    manifest = linux.scan([{"name": "top", "dependencies": [*names, "y"]}, *(
        {"name": name, "package": "core", "soname": f"lib{name}.so", "derived": True}
        for name in names), {"name": "y", "derived": True}]).manifest
    text = assert_verdict(linux, manifest, False)
    assert STACK_IS_REFUSED or re.search("error: .*libZ.so.1", text)


def test_a_function_that_nothing_loaded_has(linux):
    helper, leaf = linux.library("core/helper"), linux.library("core/leaf")
    linux.library("core/top", [linux.library("core/under", [leaf], calls=[helper])])
    manifest = linux.scan([{"name": "top"}]).manifest
    assert_mentions(assert_verdict(linux, manifest, False), "error:", f"link it to {helper.file}")
    helper.path.unlink()
    linux.library("core/helper", file="libleaf.so.2")
    assert_mentions(assert_verdict(linux, manifest, False), helper.function, "same release")


def test_a_run_time_load_that_cannot_load_fails_the_gate(linux):
    plugin = linux.library("core/plugin", [linux.library("core/B")])
    linux.library("core/A", code=opener("linux", plugin.file))
    linux.library("core/older", file="libB.so.1")
    assert_mentions(linux.check(linux.scan([{"name": "a"}]).manifest, status=1), "B_value")


def uses(datum):
    return f"extern int {datum}; int use_{datum}(void) {{ return {datum}; }}\n"


@pytest.mark.parametrize("fault", ["", UNDEFINED], ids=["whole", "skipped"])
def test_a_run_time_load_gives_its_symbols_unless_it_is_skipped(linux, fault):
    under = linux.library("core/under", code=opener("linux", "libaddon.so.1") + uses("datum"))
    linux.library("core/addon", [under], code="int datum;" + fault, flags=rpath("$ORIGIN"))
    linux.library("core/top", [under])
    manifest = linux.scan([{"name": "top"}]).manifest
    assert ("datum" in assert_verdict(linux, manifest, not fault)) == bool(fault)
    load = rocload("load", linux.manifest(manifest), "top", "--root", linux.root, status=None)
    assert ("lacking:  datum" in load.stderr) == bool(fault)


@pytest.mark.parametrize("fault", ["", UNDEFINED], ids=["whole", "skipped"])
def test_so_does_a_global_one(linux, fault):
    plugin = linux.library("core/plugin", code=uses("datum") + fault)
    linux.library("core/top", calls=[plugin], code=opener("linux", plugin.file) + "int datum;")
    manifest = linux.scan([{"name": "top"},
                           {"name": "plugin", "derived": True, "global": True}]).manifest
    assert (plugin.function in assert_verdict(linux, manifest, not fault)) == bool(fault)


def test_a_run_time_load_shares_an_underlinked_dependency(linux):
    under = linux.library("core/under", code=uses("datum"))
    plugin = linux.library("core/plugin", [under])
    linux.library("core/top", [under], code=opener("linux", plugin.file) + "int datum;",
                  flags=rpath("$ORIGIN"))
    assert assert_verdict(linux, linux.scan([{"name": "top"}]).manifest, True) == ""


def test_a_wrong_soname_that_a_search_path_makes_up_for(linux):
    b = linux.library("core/B", soname=False)
    linux.library("core/A", [b], flags=rpath("$ORIGIN"))
    linux.library("core/Z", [b])
    linux.library("core/top", [linux.library("../builder/A"), linux.library("../builder/Z")])
    scan = linux.scan([{"name": "top"}])
    for text in scan.stderr, assert_verdict(linux, scan.manifest, True):
        assert_mentions(text, *(f"warning: preloading cannot satisfy lib{name}" for name in "AZ"))
    assert_verdict(linux, linux.scan([{"name": "top"}, {"name": "z"}]).manifest, False)


def test_a_windows_tree_is_read_in_any_case(windows):
    a, b = cycle(windows, ("one/A", []), ("two/B", []))
    for library in a, b:
        library.path.rename(library.path.with_name(library.file.swapcase()))
    manifest = windows.scan([{"name": "a"}]).manifest
    assert "error" not in windows.check(manifest)
    assert program_for(windows, manifest)(("preload", "a"))[0].status == "OK"
