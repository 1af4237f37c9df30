"""A call through a link stub beside one through the PLT, and binding all of real HIP."""

import re
from pathlib import Path

from bench.measure import report_fact, report_pairs, report_time, take_turns
from harness.real import rocm_prefix
from harness.stubs import generate_stubs, hip_folder
from harness.tools import code_size, run
from harness.trees import Tree


def build(path, folder, *more):
    run("gcc", "-O2", "-I", folder, Path(__file__).with_suffix(".c"), *folder.glob("*.c"), *more,
        "-o", path)
    return path


def stubs(folder):
    tree = Tree(folder / "root", "linux")
    library = tree.library("core/A", code="void unused(void) {}", flags=["-O2"])
    ours = build(folder / "ours", generate_stubs(tree, [tree.entry(library)]))
    (folder / "only").write_text("unused")
    linked = [library.path, f"-Wl,-rpath,{library.path.parent}"]
    peer = build(folder / "peer",
                 generate_stubs(tree, [tree.entry(library)], "--only", folder / "only"), *linked)
    assert "<A_value@plt>" in run("objdump", "-d", peer).stdout
    times = take_turns(lambda each: float(run(each, "call", "A").stdout), ours, peer, 100)
    report_pairs("a call by a stub / by the PLT", times, "ns", 1.1)

    root = rocm_prefix()
    source = hip_folder(folder / "hip stubs", root) / "rocload_stubs.c"
    hip = build(folder / "hip", source.parent, *linked)
    count = re.search(r'{"amdhip64", .*_stubs \+ \d+, (\d+)', source.read_text())[1]
    times = [run(hip, "bind", "amdhip64", env={"ROCM_PATH": root}).stdout for _ in range(101)]
    report_time(f"binding the {count} functions of HIP 6.3.3", [float(ns) / 1e6 for ns in times])
    report_fact(".text of rocload_stubs.c for HIP and hiprtc", f"{code_size(source)} B")
