"""The commands that a build runs, each beside a tool that does a part of its work."""

import json
import shutil
from pathlib import Path

from bench.measure import compare, peak_mib, report, report_memory
from harness.real import rocm_prefix, rocm_wheels
from harness.tools import DEBIAN_LIBRARIES, TOOL, rocload, run
from harness.trees import Tree


def gather(folder, paths, magic):
    """Copies the libraries among `paths` into one folder."""
    return [
        shutil.copy(path, folder)
        for path in sorted(paths)
        if path.is_file() and not path.is_symlink() and path.open("rb").read(len(magic)) == magic
    ]


def elf(folder):
    root = folder / "lib"
    root.mkdir()
    for path in gather(root, DEBIAN_LIBRARIES.glob("*.so*"), b"\x7fELF"):
        soname = run("scanelf", "-BF", "%S#F", path).stdout.strip()
        Path(path).rename(root / soname if soname else path)  # the name that imports use
    peer = ["scanelf", "-n", *sorted(root.iterdir())]
    compare(f"scan --imports-only, {len(peer) - 2} ELF / scanelf -n",
            [TOOL, "scan", root, "--imports-only"], peer, 0.6, pairs=201)


def pe(folder):
    files = gather(folder, DEBIAN_LIBRARIES.glob("wine/x86_64-windows/*.dll"), b"MZ")
    compare(f"scan --imports-only, {len(files)} DLLs / readobj",
            [TOOL, "scan", folder, "--imports-only"], ["llvm-readobj", "--coff-imports", *files],
            0.25)


def scan(folder):
    for name, root in ("wheel", rocm_wheels()), ("conda", rocm_prefix()):
        files = [path for path in root.rglob("*.so*") if path.is_file() and not path.is_symlink()]
        compare(
            f"full scan of 6.3.3, {name} layout / cat", [TOOL, "scan", root], ["cat", *files], 1
        )
        report_memory([TOOL, "scan", root], 32)


def explain(folder):
    path = rocm_prefix() / "lib" / "libamdhip64.so.6"
    compare("explain amdhip64 / ldd -r", [TOOL, "explain", path], ["ldd", "-r", path], 1)


def clustered_tree(root, count):
    """Chains of ten libraries. They are copies of one chain, with new names patched in."""
    seed = Tree(root.with_name("seed"), "linux")
    chain = []
    for i in range(10):
        chain.append(seed.library(f"core/c00000n{i}", chain[-2:]))
    (root / "lib").mkdir(parents=True)
    for cluster in range(count // 10):
        for library in chain:
            (root / "lib" / library.file.replace("c00000", f"c{cluster:05}")).write_bytes(
                library.path.read_bytes().replace(b"libc00000", b"libc%05d" % cluster)
            )
    manifest = root.with_suffix(".json")
    rocload("scan", root, "--out", manifest)
    assert len(json.loads(manifest.read_text())["libraries"]) == count
    return manifest


def growth(folder):
    manifests = [
        clustered_tree(folder / name, count) for name, count in (("large", 20000), ("small", 2000))
    ]
    generates = [[TOOL, "generate", each, "--out", each.with_suffix(".out")] for each in manifests]
    scans = [[TOOL, "scan", each.with_suffix(""), "--manifest", each] for each in manifests]
    for work, commands in ("generate", generates), ("scan", scans):
        compare(f"{work}, 20,000 / 2,000 entries", *commands, 12, pairs=11)
        large, small = map(peak_mib, commands)
        report("  its memory", f"{large:.1f} MiB", f"{small:.1f} MiB", large / small, 12)
