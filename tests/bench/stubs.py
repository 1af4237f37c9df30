"""A call through a link stub beside one through the PLT, and binding all of real HIP."""

from pathlib import Path
from statistics import median

from bench.measure import report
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
    times = [[float(run(each, "call", "A").stdout) for each in (ours, peer)[::order]][::order]
             for order in (1, -1) * 50]
    report("a call by a stub / by the PLT", *(f"{median(each):.2f} ns" for each in zip(*times)),
           median(a / b for a, b in times), 1.1)

    root = rocm_prefix()
    hip = build(folder / "hip", hip_folder(folder / "hip stubs", root), *linked)
    took = median(float(run(hip, "bind", "amdhip64", env={"ROCM_PATH": root}).stdout) / 1e6
                  for _ in range(101))
    report("binding all of HIP 6.3.3 / 1 ms", f"{took:.2f} ms", "1 ms", took, 1)
    size = code_size(folder / "hip stubs/rocload_stubs.c")
    print(f"the .text of rocload_stubs.c for HIP and hiprtc: {size} B")
