"""The runtime, beside a plain dlopen; and what it costs to take in."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from bench.measure import (compare, milliseconds, report_fact, report_pairs, report_time,
                           system_calls)
from harness.real import rocm_prefix, rocm_wheels
from harness.tools import MANIFESTS, environment, rocload, run, vendored_lines, write_manifest
from harness.trees import Tree

LOAD = Path(__file__).with_name("load.c")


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


def compare_with_dlopen(work, program, bare, root, env):
    """The wheel has no search paths, so a plain dlopen needs its folders. Both are given them."""
    if root == rocm_wheels():
        folders = sorted({str(path.parent) for path in root.rglob("*.so*")})
        env = {**env, "LD_LIBRARY_PATH": ":".join(folders)}
    commands = [program, "amdhip64"], [bare, next(root.rglob("libamdhip64.so.6"))]
    compare(f"{work} / dlopen of libamdhip64.so.6", *commands, 1.02, 601, env)
    report_fact("  system calls more than dlopen's",
                system_calls(commands[0], env) - system_calls(commands[1], env))


def preload(folder):
    for name, root in ("wheel", rocm_wheels()), ("conda", rocm_prefix()):
        build_loaders(folder, root=root)
        compare_with_dlopen(f"fixed, {name} layout", folder / "ours", folder / "bare", root,
                            {"ROCLOAD_ROOT": root})


def portable(folder):
    """The shipped manifest's program finds real HIP by ROCM_PATH; and then, no ROCm at all."""
    build_loaders(folder)
    build_program(folder / "app" / "any", MANIFESTS / "rocm.json", "--portable")
    for name, root in ("wheel", rocm_wheels()), ("conda", rocm_prefix()):
        compare_with_dlopen(f"portable, {name} layout", folder / "app" / "any", folder / "bare",
                            root, {"ROCM_PATH": root})
    # Debian's HIP is installed here, so the same places are searched for names that nothing has.
    text = re.sub(r'"lib(?=[\w-]+\.so)', '"libno', (MANIFESTS / "rocm.json").read_text())
    (folder / "none.json").write_text(text)
    build_program(folder / "app" / "none", folder / "none.json", "--portable")
    times = [run(folder / "app" / "none", "amdhip64", status=1).stdout for _ in range(201)]
    report_time("finding no ROCm", [float(ns) / 1e6 for ns in times])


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
        compare(f"Python, {' '.join(names)} / ctypes.CDLL", [sys.executable, "-c", ours],
                [sys.executable, "-c", loop], 1.03, pairs=401, env={"PYTHONPATH": site})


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
        compare(f"{work} / dlopen", [folder / "ours", "all"], [folder / "bare", *paths], 2, 201,
                env={"ROCLOAD_ROOT": root})


def repeat(folder):
    command = [folder / "ours", "amdhip64", build_loaders(folder)[-1]]
    times = [
        [float(word) for word in run(*command, env={"ROCLOAD_ROOT": rocm_wheels()}).stdout.split()]
        for _ in range(11)
    ]
    report_pairs("repeated preload / dlopen", times, "ns", 1)


def size(folder):
    """Lines are without the table. The program only preloads."""
    def stripped_size(path, *sources):
        command = ["gcc", "-O2", "-s", LOAD, *sources, "-o", path]
        return milliseconds(command, environment()) / 1000, path.stat().st_size

    def report_size(choice, out):
        seconds, size = stripped_size(out / "program", "-DUSE_ROCLOAD", "-I", out, *out.glob("*.c"))
        report_fact(f"{choice}: lines", f"{vendored_lines(out):,}")
        report_fact("  added to a stripped program", f"{(size - bare) / 1000:.0f} KB")
        report_fact("  gcc -O2", f"{seconds:.1f} s")

    _, bare = stripped_size(folder / "bare")
    for flags in ("--no-explain --platform linux", "--no-explain", "", "--portable --no-explain",
                  "--portable", "--portable --gpu-check"):
        out = folder / f"generated{flags}"
        manifest = MANIFESTS / ("rocm.json" if "--portable" in flags else "rocm-6.3.3.json")
        rocload("generate", manifest, "--out", out, *flags.split())
        report_size(flags or "no flag", out)
    out = folder / "generated--portable --no-explain"
    rocload("stubs", MANIFESTS / "rocm.json", "amdhip64", "--root", rocm_prefix(), "--out", out)
    report_size("--portable --no-explain, and stubs of HIP", out)
    rocload("generate", MANIFESTS / "rocm-6.5.json", "--language", "python", "--out", folder / "py")
    report_fact("--language python: lines, with its table",
                f"{len((folder / 'py/__init__.py').read_text().splitlines()):,}")
