"""Stubs of today's ROCm, with the real names and the reported edges, in each of its layouts."""

import functools
import re
import shutil
import tempfile
from pathlib import Path

from .trees import Library, Tree, opener

CORE, LIBRARIES = "_rocm_sdk_core", "_rocm_sdk_libraries"
FROM_THE_OS = ["drm", "numa", "elf"]
# Package, name, Linux file, DLL, what it imports. Each comes after those.
RELEASE = [
    *[(CORE, name, f"rocm_sysdeps/lib/lib{name}.so.1", None, []) for name in FROM_THE_OS],
    (CORE, "lzma", "rocm_sysdeps/lib/librocm_sysdeps_liblzma.so.5", None, []),
    (CORE, "LLVM", "llvm/lib/libLLVM.so.22.0", None, []),
    (CORE, "openblas", "host-math/lib/librocm-openblas.so.0", "rocm-openblas.dll", []),
    (CORE, "amd_comgr", "libamd_comgr.so.3", "amd_comgr.dll", ["LLVM"]),
    (CORE, "hsa", "libhsa-runtime64.so.1", None, FROM_THE_OS),
    (CORE, "kpack", "librocm_kpack.so.0", "rocm_kpack.dll", []),
    (CORE, "amdhip64", "libamdhip64.so.7", "amdhip64_7.dll", ["hsa", "kpack"]),
    (CORE, "builtins", "libhiprtc-builtins.so.7", "hiprtc-builtins0714.dll", []),
    (CORE, "hiprtc", "libhiprtc.so.7", "hiprtc0714.dll", []),
    *[(CORE, name, f"lib{name}.so.1", None, []) for name in (
        "roctx64", "roctracer64", "rocprofiler-sdk", "rocprofiler-sdk-roctx", "rocm_smi64",
        "amd_smi", "hipfile", "rocdecode", "rocjpeg")],
    *[(LIBRARIES, name, f"lib{name}.so.1", f"{name}.dll", ["amdhip64", *needs]) for name, needs in {
        "origami": [], "rocblas": [], "rocsparse": [], "rocrand": [], "rocfft": ["hiprtc"],
        "rocsolver": ["rocblas"], "hipblas": ["rocblas", "rocsolver"], "hipfft": ["rocfft"],
        "hiprand": ["rocrand"], "hipsparse": ["rocsparse"],
        "hipsolver": ["rocsolver", "rocblas", "rocsparse"]}.items()],
    (LIBRARIES, "hipblaslt", "libhipblaslt.so.1", "libhipblaslt.dll", ["amdhip64", "roctx64"]),
    (LIBRARIES, "miopen", "libMIOpen.so.1", "MIOpen.dll",
     ["amdhip64", "hiprtc", "amd_comgr", "rocblas", "hipblaslt", "roctx64"]),
    (LIBRARIES, "hipdnn", "libhipdnn_backend.so", "hipdnn_backend.dll", ["amdhip64"]),
    *[(LIBRARIES, name, f"lib{name}.so.1", None, ["amdhip64"])
      for name in ("rccl", "hipsparselt", "rpp")],
    (LIBRARIES, "engine", "hipdnn_plugins/engines/libmiopen_plugin.so",
     "hipdnn_plugins/engines/miopen_plugin.dll", ["miopen", "hipblaslt", "kpack"]),
    (LIBRARIES, "conv", "libMIOpenCKGroupedConv_gfx1201.so", "MIOpenCKGroupedConv_gfx1201.dll",
     ["amdhip64"]),
]
_scratch = tempfile.TemporaryDirectory()


def build_row(tree, built, package, name, linux_file, dll, needs, code=""):
    path = dll if tree.windows else linux_file
    if path:
        path = Path(tree.directory, path)
        built[name] = tree.library(
            f"{package}/{name}", [built[each] for each in needs if each in built],
            file=path.name, directory=path.parent, code=code)


@functools.lru_cache(maxsize=None)
def _built(platform):
    tree, built = Tree(Path(_scratch.name, platform), platform), {}
    for row in RELEASE:
        opens = row[1] in ("amdhip64", "hiprtc")
        build_row(tree, built, *row, opener(platform, built["amd_comgr"].file) if opens else "")
    for data in "share/miopen/db", *(f"{tree.directory}/{name}/library"
                                     for name in ("rocblas", "hipblaslt")):
        (tree.root / LIBRARIES / data).mkdir(parents=True)
        (tree.root / LIBRARIES / data / "gfx1201.dat").touch()
    for package in CORE, LIBRARIES:
        (tree.root / package / "__init__.py").touch()
    (tree.root / CORE / ".info").mkdir()
    (tree.root / CORE / ".info" / "version").write_text("7.14.0\n")
    return tree.root, built


def install_wheels(tree):
    """Copies the release into the tree, as into site-packages. Returns its libraries by name."""
    root, built = _built(tree.platform)
    shutil.copytree(root, tree.root, dirs_exist_ok=True)
    return {name: Library(each.name, tree.root / each.path.relative_to(root), each.package)
            for name, each in built.items()}


def stage(root, destination):
    """Lays installed wheels out as their packager does. A GPU's files are a wheel of their own."""
    shutil.rmtree(destination, ignore_errors=True)
    for path in root.glob("_rocm_*/**/*"):
        inside = path.relative_to(root)
        gpu = re.search(r"gfx\w+", path.name)
        wheel = f"rocm-sdk-device-{gpu[0]}" if gpu else inside.parts[0][1:].replace("_", "-")
        if path.is_file():
            (destination / wheel / "platform" / inside).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, destination / wheel / "platform" / inside)
    return sorted(destination.glob("*/platform"))


def flatten(tree):
    """Makes a classic installation of the wheels."""
    for package in CORE, LIBRARIES:
        shutil.copytree(tree.root / package, tree.root, dirs_exist_ok=True)
        shutil.rmtree(tree.root / package)
