"""Measures each row beside its peer: tests/run --bench [ROW...]"""

import json
import os
import random
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path
from statistics import median

from bench.bundle import bundle
from bench.check_gpu import check_gpu
from bench.measure import compare, peak_mib, report
from bench.stubs import stubs
from bench.targets import targets
from harness.real import rocm_prefix, rocm_wheels
from harness.tools import DEBIAN_LIBRARIES, MANIFESTS, TOOL, code_size, rocload, run, write_manifest
from harness.trees import Tree

LOAD = Path(__file__).with_name("load.c")
ROWS = {"targets": targets, "check_gpu": check_gpu, "bundle": bundle, "stubs": stubs}


def row(function):
    ROWS[function.__name__] = function
    return function


def build_program(path, manifest, *flags):
    folder = path.with_suffix(".generated")
    rocload("generate", manifest, "--out", folder, "--no-explain", "--platform", "linux", *flags)
    run("gcc", "-O2", "-DUSE_ROCLOAD", "-I", folder, LOAD, *folder.glob("*.c"), "-o", path)


def build_loaders(folder, manifest=None, name="amdhip64", root=None):
    """Returns the paths of a preload list; by default, that of real HIP."""
    root = root or rocm_wheels()
    if not manifest:
        manifest = folder / "m.json"
        rocload("scan", root, "--manifest", MANIFESTS / "rocm-6.3.3.json", "--out", manifest)
    build_program(folder / "ours", manifest)
    run("gcc", "-O2", LOAD, "-o", folder / "bare")
    return rocload("order", manifest, name, "--root", root).stdout.splitlines()


@row
def preload(folder):
    paths = build_loaders(folder)
    compare("preload amdhip64 / dlopen", [folder / "ours", "amdhip64"], [folder / "bare", *paths],
            1.03, pairs=201, env={"ROCLOAD_ROOT": rocm_wheels()})


@row
def portable(folder):
    """The shipped manifest's program finds real HIP by ROCM_PATH; and then, no ROCm at all."""
    paths = build_loaders(folder)
    build_program(folder / "app" / "any", MANIFESTS / "rocm.json", "--portable")
    for name, root in ("wheel", rocm_wheels()), ("conda", rocm_prefix()):
        files = [next(root.rglob(Path(path).name)) for path in paths]
        compare(f"portable preload, {name} layout / dlopen", [folder / "app" / "any", "amdhip64"],
                [folder / "bare", *files], 1.03, pairs=601, env={"ROCM_PATH": root})
    # Debian's HIP is installed here, so the same places are searched for names that nothing has.
    text = re.sub(r'"lib(?=[\w-]+\.so)', '"libno', (MANIFESTS / "rocm.json").read_text())
    (folder / "none.json").write_text(text)
    build_program(folder / "app" / "none", folder / "none.json", "--portable")
    took = median(float(run(folder / "app" / "none", "amdhip64", status=1).stdout) / 1e6
                  for _ in range(201))
    report("finding no ROCm / 1 ms", f"{took:.2f} ms", "1 ms", took, 1)


@row
def python(folder):
    """The package lies beside the wheels, compiled as pip leaves it. Both load in one order, and
    make the named libraries global."""
    site = folder / "site"
    shutil.copytree(rocm_wheels(), site)
    (site / "_rocm_sdk_core" / "__init__.py").touch()
    build_loaders(folder)
    rocload("generate", folder / "m.json", "--language", "python", "--out", site / "sdk")
    run(sys.executable, "-m", "compileall", site / "sdk")
    for names in ["amdhip64"], ["amd_comgr", "amdhip64", "hiprtc"]:
        paths = dict.fromkeys(path for name in names for path in rocload(
            "order", folder / "m.json", name, "--root", site).stdout.splitlines())
        ours = f"import sdk; sdk.initialize_process(preload_shortnames={names})"
        loads = [(path, os.RTLD_GLOBAL * (Path(path).name.split(".")[0][3:] in names))
                 for path in paths]
        loop = f"import ctypes\nfor path, mode in {loads}: ctypes.CDLL(path, mode)"
        compare(f"Python, {len(names)} of its names / ctypes.CDLL", [sys.executable, "-c", ours],
                [sys.executable, "-c", loop], 1.03, pairs=401, env={"PYTHONPATH": site})


@row
def many(folder):
    """They alternate between two wheels, beside 600 other folders. None imports another, which
    would make dlopen itself far slower."""
    root = folder / "site"
    seed = Tree(folder / "seed", "linux").library("core/n000").path.read_bytes()
    for i in range(600):
        (root / f"project{i}").mkdir(parents=True)
    for i in range(500):
        path = root / ("_rocm_sdk_core", "_rocm_sdk_libraries_gfx110X")[i % 2] / "lib"
        path.mkdir(parents=True, exist_ok=True)
        (path / f"libn{i:03}.so.1").write_bytes(seed.replace(b"libn000", b"libn%03d" % i))
    scanned = json.loads(rocload("scan", root).stdout)
    absent = [{"name": f"x{i}", "package": "absent", "soname": f"libx{i}.so.1", "optional": True}
              for i in range(250)]
    for work, more in ("500 libraries", []), ("  and 250 of an absent package", absent):
        manifest = write_manifest(folder / "m.json", {
            "libraries": scanned["libraries"] + more,
            "lists": {"all": [entry["name"] for entry in scanned["libraries"] + more]}})
        paths = build_loaders(folder, manifest, "all", root)
        assert len(paths) == 500
        compare(f"{work} / dlopen", [folder / "ours", "all"], [folder / "bare", *paths], 1.25,
                env={"ROCLOAD_ROOT": root})


@row
def repeat(folder):
    command = [folder / "ours", "amdhip64", build_loaders(folder)[-1]]
    times = [
        [float(word) for word in run(*command, env={"ROCLOAD_ROOT": rocm_wheels()}).stdout.split()]
        for _ in range(11)
    ]
    report("repeated preload / dlopen", *(f"{median(each):.0f} ns" for each in zip(*times)),
           median(a / b for a, b in times), 1)


@row
def size(folder):
    rocload("generate", MANIFESTS / "rocm-6.3.3.json", "--out", folder)
    code = code_size(folder / "rocload.c")
    report("core's .text / 16 KiB", f"{code} B", "16384 B", code / 16384, 1)
    rocload("generate", MANIFESTS / "rocm.json", "--out", folder, "--portable")
    more = code_size(folder / "rocload_discover.c")
    report("discovery's .text / core's", f"{more} B", f"{code} B", more / code, None)
    rocload("generate", MANIFESTS / "rocm-6.3.3.json", "--out", folder, "--gpu-check")
    more = code_size(folder / "rocload_gpu.c")
    report("the GPU check's .text / core's", f"{more} B", f"{code} B", more / code, None)


def gather(folder, paths, magic):
    """Copies the libraries among `paths` into one folder."""
    return [
        shutil.copy(path, folder)
        for path in sorted(paths)
        if path.is_file() and not path.is_symlink() and path.open("rb").read(len(magic)) == magic
    ]


@row
def elf(folder):
    root = folder / "lib"
    root.mkdir()
    for path in gather(root, DEBIAN_LIBRARIES.glob("*.so*"), b"\x7fELF"):
        soname = run("scanelf", "-BF", "%S#F", path).stdout.strip()
        Path(path).rename(root / soname if soname else path)  # the name that imports use
    peer = ["scanelf", "-n", *sorted(root.iterdir())]
    compare(f"scan --imports-only, {len(peer) - 2} ELF / scanelf -n",
            [TOOL, "scan", root, "--imports-only"], peer, 0.6)
    run("gcc", "-O2", Path(__file__).with_name("floor.c"), "-o", folder / "floor")
    compare("  its system calls alone / scanelf -n", [folder / "floor", root], peer, None)


@row
def pe(folder):
    files = gather(folder, DEBIAN_LIBRARIES.glob("wine/x86_64-windows/*.dll"), b"MZ")
    compare(f"scan --imports-only, {len(files)} DLLs / readobj",
            [TOOL, "scan", folder, "--imports-only"], ["llvm-readobj", "--coff-imports", *files],
            0.25)


@row
def scan(folder):
    for name, root in ("wheel", rocm_wheels()), ("conda", rocm_prefix()):
        files = [path for path in root.rglob("*.so*") if path.is_file() and not path.is_symlink()]
        compare(
            f"full scan of 6.3.3, {name} layout / cat", [TOOL, "scan", root], ["cat", *files], 1
        )
        peak = peak_mib([TOOL, "scan", root])
        report("  its memory / 32 MiB", f"{peak:.1f} MiB", "32 MiB", peak / 32, 1)


@row
def explain(folder):
    path = rocm_prefix() / "lib" / "libamdhip64.so.6"
    compare("explain amdhip64 / ldd -r", [TOOL, "explain", path], ["ldd", "-r", path], 1)


@row
def order(folder):
    """Each entry needs the one before it and two more at random, so the last needs them all."""
    rng = random.Random(1)
    names = [f"library{number}" for number in rng.sample(range(20000), 20000)]
    needs = [
        {names[j] for j in (i - 1, rng.randrange(i), rng.randrange(i))} if i else set()
        for i in range(len(names))
    ]
    manifest = write_manifest(folder / "m.json", [
        {"name": name, "package": "core", "soname": f"lib{name}.so.1", "dllname": f"{name}.dll",
         "dependencies": sorted(needed)} for name, needed in zip(names, needs)])
    (folder / "edges").write_text(
        "".join(f"{need} {name}\n" for name, needed in zip(names, needs) for need in sorted(needed))
    )
    compare("order of 20,000 / tsort", [TOOL, "order", manifest, names[-1]],
            ["tsort", folder / "edges"], 2)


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


@row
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


if __name__ == "__main__":
    for chosen in sys.argv[1:] or ROWS:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                ROWS[chosen](Path(scratch))
            except unittest.SkipTest as reason:
                print(f"{chosen} is skipped: {reason}")
