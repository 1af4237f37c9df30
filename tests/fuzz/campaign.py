"""Runs the libFuzzer targets on seeds that are built here.

    python3 -m fuzz.campaign SECONDS [TARGET...]      from tests/, with ROCLOAD_BUILD set

A corpus is kept in the cache, so a campaign goes on from where the last one ended.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from harness import gpu
from harness.tools import BUILD, CACHE, MANIFESTS, SOURCE, run
from harness.trees import DLL_MAIN, Tree, cross_elf, cross_pe, import_library, opener

TARGETS = ["elf", "pe", "explain", "scan", "discover", "gpu", "manifest"]
SMALL = ["-s", "-nostartfiles", "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16"]


def elf_seeds(folder, style):
    tree = Tree(folder / style, "linux")
    script = folder / "versions"
    script.write_text("V1 { global: C_value; }; V2 { global: *; } V1;")
    flags = [*SMALL, f"-Wl,--hash-style={style}"]
    c = tree.library("p/C", flags=[*flags, f"-Wl,--version-script={script}"])
    b = tree.library("p/B", [c], flags=[*flags, "-Wl,-rpath,$ORIGIN/../lib:${LIB}"])
    a = tree.library("p/A", [b, c], code=opener("linux", "libC.so.1"),
                     flags=[*flags, "-Wl,--disable-new-dtags,-rpath,$ORIGIN"])
    return [each.path.read_bytes() for each in (a, b, c)]


def pe_seeds(folder):
    tree = Tree(folder / "pe", "windows")
    small = ["-nostdlib", "-Wl,-e,DllMain"]
    c = tree.library("p/C", code=DLL_MAIN, flags=small)
    b = tree.library("p/B", [c], code=DLL_MAIN, flags=small,
                     exports=["B_value @3", "other = C.C_value", "loop = B.loop"])
    stubs = import_library(b, ["other", "loop", "LoadLibraryA", "third @3 NONAME"])
    a = tree.library("p/A", delayed=[c], flags=[stubs, "-s"], code="""
        int other(void), loop(void), third(void), LoadLibraryA(const void *);
        int f(void) { return other() + loop() + third() + LoadLibraryA(L"C.dll"); }""")
    return [each.path.read_bytes() for each in (a, b, c)]


def scan_seeds(elf, pe):
    """A file's first byte is 8 times the number of its folder, plus that of its name."""
    manifests = [b"", b'[{"name": "a"}]', b'''{"lists": {"l": ["a", "c"]}, "system": ["libx*"],
        "packages": {"p": {"directories": [".", "core"]}}, "libraries": [
        {"name": "a", "package": "p", "soname": "libA.so*", "dependencies": "c", "ignore": "x"},
        {"name": "b", "derived": true, "soname": "libB.so.0", "data": {"d": "share"}},
        {"name": "c", "optional": true, "global": true, "directory": "lib/x"}]}''',
                 b'''[{"name": "a", "title": "A", "accept": ["libA.so.1", "libB.so.*"],
        "package": "libs", "data": {"d": "lib/x"}},
        {"name": "b", "accept": ["libB.so.2", "libB.so.3"], "opens": {"linux": "a"}}]''']
    layouts = [zip([0, 1, 2], elf), zip([24, 33, 10, 3], [*elf, elf[1]]), zip([44, 45, 30], pe),
               zip([0, 1, 2, 9, 10], [elf[0], elf[2], elf[1], elf[1], elf[2]]),
               zip([32, 48, 49], [elf[0], elf[0], elf[1]])]
    trees = [[bytes([path]) + file for path, file in layout] for layout in layouts]
    return [b"-SPLIT-".join([manifest, *files]) + b" " * extra
            for manifest in manifests for files in trees for extra in range(5)]


def gpu_seeds(folder):
    """Each is a file, two archives, a node's properties and two variables, or the first of them."""
    plain = gpu.plain_bundle(["gfx90a:sramecc+:xnack-", "gfx11-generic", "amdgcnspirv"])
    other = gpu.plain_bundle(["gfx90a:xnack-", "hip-amdgcn-amd-amdhsa--gfx1100"])
    bundles = [plain, gpu.compressed_bundle(plain, method=gpu.ZLIB),
               *(gpu.compressed_bundle(other, version) for version in (1, 2, 3))]
    seeds = [[each] for each in [*bundles, gpu.code_object("gfx90a:xnack+"),
                                 gpu.clang_bundle(["gfx1100"], compress=True)]]
    small_dll = {"code": DLL_MAIN, "flags": ["-nostdlib", "-Wl,-e,DllMain"]}
    for platform, options in ("linux", {"flags": SMALL}), ("windows", small_dll):
        tree = Tree(folder / platform, platform)
        for pair in [plain, other], [bundles[2], plain], [bundles[4], bundles[3]]:
            seeds.append([gpu.library_of_bundles(tree, "p/A", pair, **options).path.read_bytes()])
        split = gpu.split_library(tree, "p/A", bundles=2, **options)
        paths = [split.path, *(gpu.write_kpack(split, each) for each in ("gfx1100", "gfx90a"))]
        seeds.append([path.read_bytes() for path in paths])
    small_dll["flags"].append("-Wl,--enable-long-section-names")
    seeds.append([gpu.library_of_bundles(tree, "p/A", [plain], **small_dll).path.read_bytes()])
    node = gpu.node_properties("gfx90a", sramecc=True, unique_id=0x4d7a << 48).encode()
    seeds += [[other, b"", b"", node, *env] for env in ([], [b"GPU-4d7a,1"], [b"0", b"9.0.6"])]
    return [b"-SPLIT-".join(pieces) + bytes(extra) for pieces in seeds for extra in range(2)]


def seeds_for(target, folder):
    if target == "gpu":
        return gpu_seeds(folder)
    if target == "manifest":
        texts = [path.read_text() for path in [MANIFESTS / "rocm-6.5.json",
                                               *SOURCE.glob("tests/*/*.json")]]
        return [text.encode() for text in texts] + [
            '// c\n[{"name": "\\ud83d\\ude00", /* d */ "dependencies": "a",},]'.encode("utf-16")]
    elf = [elf_seeds(folder, "gnu"), elf_seeds(folder, "sysv")] if target != "pe" else []
    pe = [pe_seeds(folder)] if target != "elf" else []
    if target == "explain":
        return [b"-SPLIT-".join(files) + b" " * extra for files in elf + pe for extra in range(4)]
    if target in ("scan", "discover"):
        return scan_seeds(elf[0], pe[0])
    if target == "pe":
        return pe[0] + [cross_pe(folder / "x86.dll", "i686").read_bytes()]
    others = [cross_elf(folder / "x.so", machine, code="int g(void); int f(void) { return g(); }")
              .read_bytes() for machine in ("i686-linux-gnu", "powerpc64-linux-gnu")]
    return elf[0] + elf[1] + others


def fuzz(target, corpus, *flags):
    """Returns libFuzzer's closing line. An input that fails is kept beside the corpus."""
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        for number, seed in enumerate(seeds_for(target, Path(scratch))):
            (corpus / f"seed-{number}").write_bytes(seed)
        shutil.rmtree(scratch)
        Path(scratch).mkdir()
        result = run(BUILD / "tests" / f"fuzz_{target}", corpus, "-close_fd_mask=2", "-timeout=10",
                     "-max_len=20000",
                     f"-artifact_prefix={corpus}-", *flags, cwd=scratch, timeout=None)
    return re.findall(r"#\d+\s+DONE.*", result.stderr)[-1]


if __name__ == "__main__":
    for name in sys.argv[2:] or TARGETS:
        print(name, fuzz(name, CACHE / "corpus" / name, f"-max_total_time={sys.argv[1]}"),
              flush=True)
