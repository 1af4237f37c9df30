"""Pure Python on wheels that no scan of its table has seen."""

import json
import os
import shutil

import pytest

from harness.python import make_package, python
from harness.tools import MANIFESTS, assert_mentions, rocload
from harness.trees import Tree, opener
from harness.wheels import CORE, LIBRARIES, build_row, flatten, install_wheels

KEPT = {"extends": "rocm", "all": True,
        "libraries": [{"name": "hiptensor", "package": "libraries"}]}


def wheels(root, platform, comgr="amd_comgr.dll"):
    """Each file has the search path that the SDK's packager gives it, inside its own wheel."""
    tree = Tree(root, platform)
    built = install_wheels(tree)
    build_row(tree, built, LIBRARIES, "hiptensor", "libhiptensor.so.1", "hiptensor.dll",
              ["amdhip64"])
    if tree.windows:
        built["amd_comgr"].path.unlink()
        build_row(tree, built, CORE, "amd_comgr", None, comgr, [])
        build_row(tree, built, CORE, "hiprtc", None, "hiprtc0714.dll", [],
                  opener("windows", comgr))
        build_row(tree, built, LIBRARIES, "miopen", None, "MIOpen.dll", ["amdhip64", "amd_comgr"])
    else:
        built["amd_comgr"] = tree.library(f"{CORE}/amd_comgr", [built["LLVM"]],
                                          file="libamd_comgr.so.3",
                                          flags=["-Wl,-rpath,$ORIGIN/llvm/lib"])
    return tree, built


def package_of(tree, into):
    make_package(into.root, tree.manifest(tree.scan(KEPT).manifest), "pure")


@pytest.mark.parametrize("job", ["linux", "windows"])
@pytest.mark.parametrize("comgr", ["amd_comgr0715.dll", "amd_comgr.dll"])
def test_a_renamed_dll(project, job, comgr):
    site, _ = wheels(project / "site", "windows", comgr)
    package_of(wheels(project / "job", job, "amd_comgr0714.dll")[0], site)
    assert python(site.root, """
        rocm_sdk.initialize_process(preload_shortnames=["amd_smi", "miopen", "hiptensor", "hiprtc"])
        print(*rocm_sdk._ALL_CDLLS, rocm_sdk._ALL_CDLLS["hiprtc"].open_it(),
              *(path.name for path in rocm_sdk.find_libraries("amd_comgr", "hipblas")), end="")
    """, "windows") == f"miopen hiptensor hiprtc 1 {comgr} hipblas.dll"


def test_any_dll_may_gain_a_version_and_a_derived_entry_is_found_too(project):
    site, built = wheels(project / "site", "windows")
    package_of(wheels(project / "job", "linux")[0], site)
    names = {"hipfft": "hipfft_1_2.dll", "hipblas": "libhipblas-3.dll", "miopen": "MIOpen_3.dll",
             "hiprand": "hiprand0715.dll", "hipdnn": "hipdnn_backend_1_0.dll"}
    shutil.copy(built["hipdnn"].path, built["hipdnn"].path.with_name("hipdnn_backend_0_14.dll"))
    for name, file in names.items():
        built[name].path.rename(built[name].path.with_name(file))
    assert python(site.root, f"""
        names = *{list(names)}, "miopenckgroupedconv_gfx1201"
        rocm_sdk.preload_libraries(*names)
        print(*(path.name for path in rocm_sdk.find_libraries(*names)))
    """, "windows").split() == [*names.values(), built["conv"].file]


def test_what_the_loader_finds_by_itself_gets_its_dependencies(project):
    """rocFFT imports hiprtc, which opens comgr. The wheels are in two folders of sys.path."""
    site, _ = wheels(project / "site", "windows")
    package_of(wheels(project / "job", "linux")[0], site)
    shutil.move(site.root / LIBRARIES, Tree(project / "user", "windows").root)
    python(site.root, f"""
        sys.path.append({site.native(project / "user")!r})
        rocm_sdk.preload_libraries("hipfft")
        assert ctypes.CDLL("hiprtc0714.dll").open_it() == 1
        raises(FileNotFoundError, ctypes.CDLL, "rocblas.dll")  # the folders are not left behind
    """, "windows")


@pytest.mark.parametrize("source", ["the Windows job", "no scan"])
def test_linux_wheels(project, source):
    site, built = wheels(project / "site", "linux")
    if source == "no scan":
        make_package(site.root, site.manifest(KEPT), "pure")
    else:
        package_of(wheels(project / "job", "windows")[0], site)
    assert python(site.root, """
        rocm_sdk.preload_libraries("miopen", "hiptensor", "rocdxg")
        assert is_global("miopen_value") and ctypes.CDLL("libamdhip64.so").amdhip64_value()
        print(*rocm_sdk.find_libraries("rocm-openblas", "hiptensor"))
    """) == f"{built['openblas'].path} {built['hiptensor'].path}\n"


@pytest.mark.parametrize("platform, file", [
    ("linux", "libamdhip64.so.7"), ("linux", "libamdhip64.so.6"), ("windows", "amdhip64_7.dll")])
def test_an_unknown_import_is_not_bound_to_another_hip(project, platform, file):
    site, _ = wheels(project / "site", platform)
    other = site.library("../other/amdhip64", file=file)
    make_package(site.root, site.manifest(KEPT), "pure")
    assert_mentions(python(site.root, f"""
        ctypes.CDLL({site.native(other.path.resolve())!r})
        print(raises(OSError, rocm_sdk.preload_libraries, "rocrand"))
        assert not rocm_sdk._ALL_CDLLS
    """, platform), "conflicts with", file)


def test_ld_preload_holds_there_too(tmp_path):
    site, built = wheels(tmp_path / "site", "linux")
    own = site.library("../own/hsa", file=built["hsa"].file)
    make_package(site.root, site.manifest(KEPT), "pure")
    python(site.root, f"""
        rocm_sdk.preload_libraries("rocrand", "hsa-runtime64")
        assert is_global("rocrand_value") and not is_mapped({str(built["hsa"].path)!r})
    """, env={"LD_PRELOAD": own.path})


def test_the_best_match(linux):
    for name in ["libx.so", "libx.so.9", "libx.so.10", "libx.so.10.1", "libx.so.11.debug",
                 "libxlt.so.12", "liby_plugin.so", "libzz.so.1", "libw.so.2", "libw2.so.3",
                 "libnamed-plugin.so.1", "libv.so.1.10.0", "libv.so.2.0.0", "libk_gfx1201.so"]:
        linux.library(f"{CORE}/x", file=name)
    entries = {"x": {"soname": "libx*.so*"}, "y": {"soname": "liby*.so"},
               "z": {"soname": "libz*.so*"}, "zz": {"soname": "libzz.so.1"}, "named": {},
               "w": {"soname": "libw.so.1", "accept": ["libw.so.0", "libw.so.2", "libw2.so*"]},
               "exact": {"soname": "libxlt.so.11"}, "v": {}, "k_gfx942": {}}
    make_package(linux.root, linux.manifest(
        [{"name": name, "package": "core", **keys} for name, keys in entries.items()]), "pure")
    assert python(linux.root, """
        for name in "z", "named", "exact", "k_gfx942":
            raises(FileNotFoundError, rocm_sdk.find_libraries, name)
        print(*(path.name for path in rocm_sdk.find_libraries("x", "y", "w", "v")))
    """) == "libx.so.10 liby_plugin.so libw.so.2 libv.so.2.0.0\n"


def test_a_pattern_never_leads_to_another_installation(project):
    other, built = wheels(project / "rocm", "linux")
    flatten(other)
    make_package(project, MANIFESTS / "rocm.json", "pure")
    script = 'print(raises(ModuleNotFoundError, rocm_sdk.preload_libraries, "amd_smi"))'
    assert "pip install rocm" in python(project, script, env={"ROCM_PATH": other.root})
    assert_mentions(python(project, script, env={"ROCLOAD_ROOT": other.root}),
                    built["amd_smi"].file, "patterns hold only in wheels")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_loader_is_not_sent_to_a_folder_that_others_may_write_to(linux):
    planted = linux.library(f"{CORE}/planted")
    entries = [linux.entry(linux.library(f"{CORE}/base"), package="core"),
               linux.entry(linux.library(f"{LIBRARIES}/top", [planted]), package="libraries")]
    make_package(linux.root, linux.manifest(entries), "pure")
    python(linux.root, 'rocm_sdk.preload_libraries("top")')
    planted.path.parent.chmod(0o1777)
    os.chown(planted.path, 1234, 1234)
    assert planted.file in python(
        linux.root, 'print(raises(OSError, rocm_sdk.preload_libraries, "top"))')


def test_an_entry_still_needs_its_package(project):
    assert_mentions(rocload("generate", "-", "--language=python", "--out", project, status=1,
                            stdin=json.dumps([{"name": "new"}])).stderr, '"new" has no package')
