"""Device code built by clang, the containers that it cannot write, and the kernel's topology."""

import functools
import hashlib
import json
import re
import struct
import subprocess
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from .tools import TOOL, need, rocload, run
from .trees import Library

CLANG = "clang-22"
TRIPLES = {"linux": "x86_64-linux-gnu", "windows": "x86_64-w64-mingw32",
           "msvc": "x86_64-pc-windows-msvc"}
KERNEL = """struct dim3 { unsigned x, y, z; };
    extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, __SIZE_TYPE__, void *);
    static __attribute__((global, used)) void kernel(int *p) { *p = 1; }"""
HIP_STUBS = """
    #ifndef _WIN32
    #pragma GCC visibility push(hidden)
    #endif
    void *__hipRegisterFatBinary(void *wrapper) { return wrapper; }
    void __hipRegisterFunction(void) {}
    void __hipUnregisterFatBinary(void) {}
    int __hipPopCallConfiguration(void) { return 0; }
    int hipLaunchKernel(void) { return 0; }
    #ifndef _WIN32
    #pragma GCC visibility pop
    #endif
"""
BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
HOST_ID = "host-x86_64-unknown-linux-gnu-"
ZLIB, ZSTD = 0, 1


def describe(path, *flags, **options):
    """What `rocload targets` says of one file."""
    record, = json.loads(rocload("targets", path, "--format", "json", *flags, **options).stdout)
    return record


def bytes_read(path, watched=None):
    """How much `rocload targets PATH` reads of that file, or of another. It must map neither."""
    calls = run("strace", "-P", watched or path, "-e", "trace=/read,mmap", "-s", "0", TOOL,
                "targets", path, env={"ASAN_OPTIONS": "detect_leaks=0"}).stderr
    assert "mmap(" not in calls
    return sum(map(int, re.findall(r"^p?read(?:64|v)?\(.*= (\d+)$", calls, re.M)))


def objdump_bundles(path):
    """The sorted targets of each bundle, by llvm-objdump. It writes them all beside its input."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "input").symlink_to(path)
        text = run("llvm-objdump-22", "--offloading", "input", cwd=scratch).stdout
    bundles = {}
    for number, target in re.findall(r"input\.(\d+)\.hip.*--(.*)", text):
        bundles.setdefault(number, []).append(target)
    return [sorted(each) for each in bundles.values()]


@functools.lru_cache(maxsize=None)
def compile_hip(targets, compress, *flags):
    """`compress` is False, True for clang's own format, or the version of the format."""
    env = {} if isinstance(compress, bool) else {"COMPRESSED_BUNDLE_FORMAT_VERSION": compress}
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "k.hip").write_text(KERNEL)
        run(CLANG, "-x", "hip", "-nogpulib", "-nogpuinc", "-O1", "-fno-exceptions", "-c", "k.hip",
            "-o", "k.o", *(f"--offload-arch={target}" for target in targets),
            *["--offload-compress"] * bool(compress), *flags, env=env, cwd=scratch)
        return Path(scratch, "k.o").read_bytes()


def clang_bundle(targets, compress=False):
    """The bytes of a bare bundle, as hipcc --genco writes it."""
    return compile_hip(tuple(targets), compress, "--offload-device-only")


def code_object(target, *flags):
    """The bytes of a lone code object."""
    return compile_hip((target,), False, "--offload-device-only", "--no-gpu-bundle-output", *flags)


def host_objects(folder, platform, targets, compress=False, *flags):
    """Writes an object file for each bundle. `compress` may be a list, with an item for each."""
    bundles = [targets] if isinstance(targets[0], str) else targets
    forms = compress if isinstance(compress, list) else [compress] * len(bundles)
    paths = [Path(folder, f"bundle{i}.o") for i in range(len(bundles))]
    for i, (path, bundle, form) in enumerate(zip(paths, bundles, forms, strict=True)):
        path.write_bytes(compile_hip(tuple(bundle), form, f"--target={TRIPLES[platform]}",
                                     f"-cuid={i}", *["-fPIC"] * (platform == "linux"), *flags))
    return paths


def fat_library(tree, where, targets, needs=(), compress=False, *, code="", flags=(), hip_flags=(),
                **options):
    """A library that loads without HIP. `targets` is a list, or a list of them for each bundle."""
    with tempfile.TemporaryDirectory() as scratch:
        objects = host_objects(scratch, tree.platform, targets, compress, *hip_flags)
        return tree.library(where, needs, code=HIP_STUBS + code,
                            flags=["-x", "none", *objects, *flags], **options)


def msvc_library(path, targets, compress=False):
    """A DLL by lld-link, which cuts section names to eight bytes. It cannot be loaded."""
    with tempfile.TemporaryDirectory() as scratch:
        run("lld-link-22", "/dll", "/noentry", "/nodefaultlib", "/noimplib", "/force:unresolved",
            f"/out:{path}", *host_objects(scratch, "msvc", targets, compress))
    return path


def library_with_sections(tree, where, sections, needs=(), *, code="", **options):
    """`sections` maps each name to its bytes, or to a number of zeros that take no room in ELF."""
    with tempfile.TemporaryDirectory() as scratch:
        for i, (name, content) in enumerate(sections.items()):
            kind = '"dr"' if tree.windows else '"a"'
            if isinstance(content, int):
                kind, body = kind if tree.windows else '"aw",@nobits', f".zero {content}"
            else:
                Path(scratch, str(i)).write_bytes(content)
                body = f'.incbin "{scratch}/{i}"'
            alignment = 4096 if name.startswith(".hip_fat") else 8
            text = f".section {name},{kind}\n.balign {alignment}\n{body}\n.text"
            code += f"\n__asm__({json.dumps(text)});"
        return tree.library(where, needs, code=code, **options)


def wrappers(count, split=False):
    """The content of .hipFatBinSegment."""
    return b"".join(struct.pack("<4sIQQ", b"HIPK" if split else b"FPIH", 1, 0, i * split)
                    for i in range(count))


def joined(bundles):
    """The content of .hip_fatbin."""
    return b"".join(each + bytes(-len(each) % 4096) for each in bundles[:-1]) + bundles[-1]


def library_of_bundles(tree, where, bundles, needs=(), **options):
    """A library whose bundles are these bytes."""
    sections = {".hip_fatbin": joined(bundles), ".hipFatBinSegment": wrappers(len(bundles))}
    return library_with_sections(tree, where, sections, needs, **options)


def entry_id(target):
    if target.startswith(("hip", "host-", "openmp-")):
        return target
    triple = "spirv64-amd-amdhsa" if target == "amdgcnspirv" else "amdgcn-amd-amdhsa"
    return f"hipv4-{triple}--{target}"


def plain_bundle(targets, payload=b"device code"):
    """A bundle with `payload` in place of code. Each of `targets` may be a whole id."""
    ids = [entry_id(target).encode(errors="surrogateescape") for target in [HOST_ID, *targets]]
    offset = len(BUNDLE_MAGIC) + 8 + sum(24 + len(each) for each in ids)
    header = BUNDLE_MAGIC + struct.pack("<Q", len(ids))
    for i, each in enumerate(ids):
        size = len(payload) if i else 0
        header += struct.pack("<QQQ", offset, size, len(each)) + each
        offset += size
    return header + payload * len(targets)


def compressed_bundle(bundle, version=3, method=ZSTD, zstd_flags=()):
    if method == ZLIB:
        data = zlib.compress(bundle)
    else:
        need("zstd")
        data = subprocess.run(["zstd", "-c", *(zstd_flags or [f"--stream-size={len(bundle)}"])],
                              input=bundle, capture_output=True, check=True).stdout
    sizes = {1: struct.pack("<I", len(bundle)),
             2: struct.pack("<II", 24 + len(data), len(bundle)),
             3: struct.pack("<QQ", 32 + len(data), len(bundle))}[version]
    digest = hashlib.md5(bundle).digest()[:8]
    return b"CCOB" + struct.pack("<HH", version, method) + sizes + digest + data


def message_pack(value):
    """The shortest MessagePack form of a value. Bytes are taken as already packed."""
    def head(count, fixed, limit, *marks):
        if count < limit:
            return bytes([fixed + count])
        mark, size = next((mark, size) for mark, size in zip(marks, (1, 2, 4, 8))
                          if mark and count < 256 ** size)
        return bytes([mark]) + count.to_bytes(size, "big")

    if isinstance(value, bytes):
        return value
    if isinstance(value, int):
        return head(value, 0, 128, 0xcc, 0xcd, 0xce, 0xcf)
    if isinstance(value, str):
        return head(len(value.encode()), 0xa0, 32, 0xd9, 0xda, 0xdb) + value.encode()
    if isinstance(value, list):
        return head(len(value), 0x90, 16, None, 0xdc, 0xdd) + b"".join(map(message_pack, value))
    return head(len(value), 0x80, 16, None, 0xde, 0xdf) + b"".join(
        message_pack(key) + message_pack(item) for key, item in value.items())


@dataclass
class SplitLibrary(Library):
    kernel_name: str
    bundles: int


def split_library(tree, where, needs=(), *, bundles=1, search=None, marker=None, **options):
    """A library whose device code has been moved to kpack archives. `marker` replaces the map that
    names them."""
    name = where.rsplit("/", 1)[1]
    kernel_name = f"stage/{tree.directory}/{tree.file_name(name)}"
    if marker is None:
        marker = {"kpack_search_paths": search or [f"../.kpack/{name}_@GFXARCH@.kpack"],
                  "kernel_name": kernel_name}
    names = ([".hip_fat", ".hipFatB", ".kpackrf"] if tree.windows
             else [".hip_fatbin", ".hipFatBinSegment", ".rocm_kpack_ref"])
    sections = dict(zip(names, [8192, wrappers(bundles, split=True), message_pack(marker)]))
    library = library_with_sections(tree, where, sections, needs, **options)
    return SplitLibrary(library.name, library.path, library.package, kernel_name, bundles)


def kpack_index(toc, payload=b"device code"):
    """`toc` maps each "KERNEL_NAME#BUNDLE" to its targets. All share one blob."""
    targets = sorted({target for each in toc.values() for target in each})
    kernel = {"type": "hsaco", "ordinal": 0, "original_size": len(payload)}
    return {"format_version": 1, "group_name": "group", "gfx_arch_family": "".join(targets[:1]),
            "gfx_arches": targets,
            "toc": {key: dict.fromkeys(each, kernel) for key, each in toc.items()},
            "compression_scheme": "none", "blobs": [{"offset": 64, "size": len(payload)}]}


def kpack_archive(index, payload=b"device code"):
    header = struct.pack("<4sIQ", b"KPAK", 1, 64 + len(payload))
    return header.ljust(64, b"\0") + payload + message_pack(index)


def write_kpack(library, target, toc=None):
    """The archive of a split library for one target. It has every bundle, unless `toc` is given."""
    if toc is None:
        toc = {f"{library.kernel_name}#{i}": [target] for i in range(library.bundles)}
    path = library.path.parents[1] / ".kpack" / f"{library.name}_{target}.kpack"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(kpack_archive(kpack_index(toc)))
    return path


def node_properties(processor=None, compute_units=64, sramecc=False, unique_id=0, minor=128):
    """The text of a node's "properties". With no processor, it is a CPU's."""
    lines = {"cpu_cores_count": 0 if processor else 16, "simd_count": 0, "mem_banks_count": 1,
             "caches_count": 0, "io_links_count": 1, "p2p_links_count": 0, "cpu_core_id_base": 0,
             "simd_id_base": 0, "max_waves_per_simd": 0, "lds_size_in_kb": 0, "gds_size_in_kb": 0,
             "num_gws": 0, "wave_front_size": 0, "array_count": 0, "simd_arrays_per_engine": 0,
             "cu_per_simd_array": 0, "simd_per_cu": 0, "max_slots_scratch_cu": 0,
             "gfx_target_version": 0, "vendor_id": 0, "device_id": 0, "location_id": 0, "domain": 0,
             "drm_render_minor": 0, "hive_id": 0, "num_sdma_engines": 0}
    if processor:
        major, middle, step = re.fullmatch(r"gfx(\d+)(\d)([\da-f])", processor).groups()
        simds, lanes = (2, 32) if int(major) >= 10 else (4, 64)
        lines.update(
            simd_count=compute_units * simds, simd_id_base=2147487744, max_waves_per_simd=8,
            lds_size_in_kb=64, wave_front_size=lanes, simd_per_cu=simds, vendor_id=0x1002,
            gfx_target_version=int(major) * 10000 + int(middle) * 100 + int(step, 16),
            drm_render_minor=minor, max_engine_clk_fcompute=1700, local_mem_size=0, fw_version=78,
            capability=0x2040a280 | bool(sramecc) << 26, debug_prop=1495, sdma_fw_version=8,
            unique_id=unique_id, num_xcc=1)
    lines["max_engine_clk_ccompute"] = 3400
    return "".join(f"{key} {value}\n" for key, value in lines.items())


def write_topology(folder, gpus):
    """The "nodes" folder of kfd: a CPU, and then each GPU, given as a processor or as the
    arguments of node_properties()."""
    for number, gpu in enumerate([{}, *gpus]):
        node = Path(folder, str(number))
        node.mkdir(parents=True, exist_ok=True)
        gpu = {"processor": gpu} if isinstance(gpu, str) else gpu
        (node / "properties").write_text(node_properties(**gpu, minor=127 + number))
        (node / "gpu_id").write_text(f"{number and 50000 + number}\n")
    return Path(folder)
