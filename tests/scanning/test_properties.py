"""Seeded properties of manifests, scans and damaged files."""

import json
import random
import shutil
import subprocess

import pytest

from harness.tools import DEBIAN_LIBRARIES, SEEDS, TOOL, entries, environment, on_terminal, rocload
from harness.trees import Tree, opener

WINE_DLLS = DEBIAN_LIBRARIES / "wine" / "x86_64-windows"


def random_manifest(rng):
    """Its entries are for Windows only, so that a scan of a Linux tree just reads and writes."""
    def text():
        return "x" + "".join(rng.choices('ab "é😀{,:/*\\', k=rng.randint(0, 8))) + "y"

    def some(**members):
        return {key: value for key, value in members.items() if rng.random() < 0.5}

    names = sorted({text() + str(i) for i in range(rng.randint(1, 12))})
    libraries = []
    for i, name in enumerate(names):
        earlier = sorted(rng.sample(names[:i], rng.randint(0, i)))
        libraries.append({"name": name, "soname": rng.choice([None, ""]), **some(
            comment=rng.choice([text() + "\n\x01", [text(), text()]]), package=rng.choice("pq"),
            dllname=f"{i}*.dll", directory=rng.choice(["a/b", ".", {"linux": "l", "windows": "w"}]),
            optional=rng.random() < 0.5, conflict=rng.choice(["error", "reuse"]), ignore=[text()],
            data={text(): "d", "k": {"comment": text(), "windows": "w"}},
            **{"global": rng.random() < 0.5},
            **({"imports": {"windows": earlier}, "opens": {"comment": text(), "windows": earlier},
                "dependencies": [rng.choice([each, {"name": each, "platform": "windows"},
                                             {"name": each, "optional": True, "comment": text()}])
                                 for each in earlier]} if earlier else {}))})
    return {"format": 1, "libraries": libraries, **some(
        comment=text(), version=text(), roots=["$ORIGIN/" + text().replace("\\", "")],
        system=[text()],
        packages={"p": some(hint=text(), directories=["a*", "b/c"], comment=text())},
        lists={"plain": names[::-1], "split": {"windows": names[:1]}})}


@pytest.mark.parametrize("seed", range(40))
def test_reading_and_writing_a_manifest_is_the_identity(linux, seed):
    linux.library("core/A")
    manifest = random_manifest(random.Random(seed))
    first = linux.scan(manifest)
    assert first.manifest == manifest
    assert linux.scan(first.manifest).stdout == first.stdout


@pytest.mark.parametrize("seed", range(2 * SEEDS))
def test_scanning_is_idempotent_and_finds_the_true_edges(tmp_path, seed):
    rng = random.Random(seed)
    tree = Tree(tmp_path / "root", "windows" if seed % 4 == 3 else "linux")
    manifest = [{"name": "l7"}]
    for release in 1, 2:
        shutil.rmtree(tree.root)
        libraries, truth = [], {}
        for i in range(8):
            picked = rng.sample(libraries, min(i, rng.randint(1, 3)))
            opened = [picked.pop()] if picked and rng.random() < 0.4 else []
            version = rng.randint(1, release)
            libraries.append(tree.library(
                f"{'libs' if i == 7 else rng.choice(['core', 'libs'])}/l{i}", picked,
                file=f"l{i}_{version}.dll" if tree.windows else f"libl{i}.so.{version}",
                directory=rng.choice([None, "deep/er", "."]),
                code=opener(tree.platform, opened[0].file) if opened else ""))
            truth[f"l{i}"] = [sorted(each.name for each in edges) for edges in (picked, opened)]
        for start in None, manifest:
            first = tree.scan(start)
            second = tree.scan(first.manifest)
            assert second.stdout == first.stdout and second.stderr.endswith("no changes\n")
            assert tree.check(first.manifest) == ""
            for name, entry in entries(first.manifest).items():
                assert [entry.get(kind, {}).get(tree.platform, [])
                        for kind in ("imports", "opens")] == truth[name]
        manifest = first.manifest
        assert manifest == tree.scan([{"name": "l7"}]).manifest


@pytest.mark.parametrize("source", [DEBIAN_LIBRARIES / "libz.so.1",
                                    DEBIAN_LIBRARIES / "libhsakmt.so.1",
                                    WINE_DLLS / "wtsapi32.dll", WINE_DLLS / "sfc.dll"],
                         ids=lambda path: path.name)
@pytest.mark.needs("Debian's packages")
def test_cut_and_bit_flipped_libraries_never_raise_a_signal(tmp_path, source):
    rng = random.Random(source.name)
    whole = source.read_bytes()
    path = tmp_path / "lib" / ("x" + source.name)
    path.parent.mkdir()
    statuses = set()
    for round in range(40):
        data = bytearray(whole[:rng.randrange(len(whole))] if round % 4 == 0 else whole)
        for _ in range(rng.randint(1, 30) if round % 4 else 0):
            data[rng.randrange(rng.choice([700, 8000, len(data)]))] ^= 1 << rng.randrange(8)
        path.write_bytes(data)
        for command in (["scan", tmp_path], ["explain", path, "--all", "--root", tmp_path],
                        ["check", "-", "--root", tmp_path]):
            statuses.add(rocload(*command, status=None, timeout=120,
                                 stdin=json.dumps([{"name": path.name}])).returncode)
    assert statuses == {0, 1}


@pytest.mark.needs("strace")
def test_a_slow_scan_shows_progress_only_on_a_terminal(linux, tmp_path):
    for name in "ABCD":
        linux.library(f"core/{name}")
    slow = ["strace", "-o", tmp_path / "log", "-e", "inject=pread64:delay_exit=60000", TOOL, "scan",
            linux.root, "--out", tmp_path / "m.json"]
    env = {"TERM": "xterm", "ASAN_OPTIONS": "detect_leaks=0"}
    piped = subprocess.run(slow, stderr=subprocess.PIPE, env=environment(env), check=True)
    assert b"\r" not in piped.stderr
    shown = on_terminal(*slow, stream="stderr", env=env)
    assert b"\r\033[Kfollowing libraries: " in shown and b"\r\033[Krocload: scanned" in shown


def test_scanning_all_of_debian_s_folder_is_idempotent():
    """It has both platforms, files of one name, and Wine's ELF halves of system DLLs."""
    first = rocload("scan", DEBIAN_LIBRARIES, "--imports-only").stdout
    assert rocload("scan", DEBIAN_LIBRARIES, "--imports-only", "--manifest", "-",
                   stdin=first).stdout == first


@pytest.mark.parametrize("data", [{"db": None}, {"db": {}}, {" comment": "text"}], ids=str)
def test_data_that_says_nothing_is_written_the_same_twice(linux, data):
    """The first was found by the fuzzer."""
    linux.library("core/A")
    first = linux.scan([{"name": "a", "data": data}])
    assert linux.scan(first.manifest).stdout == first.stdout
