"""The files that ROCm's libraries open by themselves, which no manifest declares."""

import pytest

from harness.gpu_check import touch_all
from harness.tools import assert_mentions, rocload


def bundle(tree, names, *flags, manifest=None, status=0):
    """The files of a bundle, and what the command has said."""
    out = tree.root.with_name("out")
    manifest = tree.scan(manifest or [{"name": name} for name in names], "--drop-missing").manifest
    said = rocload("bundle", tree.manifest(manifest), *names, "--root", tree.root, "--out", out,
                   "--platform", tree.platform, *flags, status=status).stderr
    return {str(path.relative_to(out)) for path in out.rglob("*")
            if path.is_file() and path.name != ".rocload-bundle"}, said


@pytest.mark.parametrize("manifest", [None, {"extends": "rocm"}])
@pytest.mark.parametrize("directory", ["bin", "."])
def test_miopens_databases_are_picked_out_of_its_dlls_folder(windows, manifest, directory):
    folder = windows.library("./MIOpen", directory=directory).path.parent
    wanted = ["MIOpen.dll", "gfx1100_48.HIP.fdb.txt", "gfx1100.kdb", "gfx1100_metadata.tn.model"]
    touch_all(folder, *wanted[1:], "gfx942130.db.txt", "MIOpenDriver.exe")
    files, said = bundle(windows, ["miopen"], "--gpu", "gfx1100", manifest=manifest)
    assert files == {str((folder / each).relative_to(windows.root)) for each in wanted}
    assert said == ""


@pytest.mark.parametrize("name, wanted, unwanted", [
    ("hsa-runtime64", ["lib/librocdxg.so", "lib/librocdxg.so.1"], ["lib/libother.so"]),
    ("rocfft", ["lib/rocfft_kernel_cache.db", "lib/rocfft/rocfft_kernel_cache_gfx1100.db",
                "lib/rocfft/1.0.36/rocfft_rtc_helper", "lib/rocfft_rtc_helper"],
     ["lib/rocfft/rocfft_kernel_cache_gfx942.db"]),
    ("rccl", ["share/rccl/msccl-algorithms/a.xml", "lib/msccl-algorithms/b.xml"], ["share/doc/a"]),
    ("rocprofiler-sdk", ["share/rocprofiler-sdk/counter_defs.yaml"], []),
    ("hipsparselt", ["lib/hipsparselt/library/gfx1100/TensileLibrary_lazy_gfx1100.dat.zlib"],
     ["lib/hipsparselt/library/gfx942/TensileLibrary_lazy_gfx942.dat.zlib"]),
])
def test_they_are_copied(linux, name, wanted, unwanted):
    library = linux.library(f"./{name}")
    touch_all(linux.root, *wanted, *unwanted)
    files, said = bundle(linux, [name], "--gpu", "gfx1100")
    assert (files, said) == ({f"lib/{library.file}", *wanted}, "")


def test_an_engine_of_hipdnn_is_copied_and_what_it_lacks_is_named(tree):
    tree.library("./hipdnn_backend")
    miopen = tree.library("./MIOpen")
    engines = f"{tree.directory}/hipdnn_plugins/engines"
    common = tree.library("./common", directory=engines)
    engine = tree.library("./miopen_plugin", [miopen, common], directory=engines)
    files, said = bundle(tree, ["hipdnn_backend"])
    assert str(engine.path.relative_to(tree.root)) in files
    assert_mentions(said, "warning", engine.file, f"lacks {miopen.file}")
    assert bundle(tree, ["hipdnn_backend", "miopen"])[1] == ""


def test_a_plugins_import_is_in_the_bundle_in_any_letter_case(windows):
    windows.library("./hipdnn_backend")
    common = windows.library("./common", directory="bin/hipdnn_plugins/engines")
    windows.library("./engine", [common], directory="bin/hipdnn_plugins/engines")
    common.path.rename(common.path.with_name("Common.dll"))
    assert bundle(windows, ["hipdnn_backend"])[1] == ""


@pytest.mark.parametrize("name, constant, words", [
    ("drm_amdgpu", "/opt/amdgpu/share/libdrm/amdgpu.ids", "amdgpu.ids"),
    ("hsa-runtime64", "/dev/dxg", "librocdxg.so under WSL"),
    ("MIOpen", "/usr/share/miopen/db", "/usr/share/miopen/db, unless MIOPEN_SYSTEM_DB_PATH")])
def test_what_a_build_reads_from_the_machine_is_named(linux, name, constant, words):
    linux.library(f"./{name}")
    assert bundle(linux, [name.lower()])[1] == ""
    linux.library(f"./{name}", code=f'const char *path(void) {{ return "{constant}"; }}')
    assert_mentions(bundle(linux, [name.lower()], "--strict")[1], "the user's machine", words)


def test_rocblas_is_bundled_though_the_hipblaslt_that_it_imports_has_no_data(linux):
    hipblaslt = linux.library(
        "./hipblaslt", code='const char *name(void) { return "HIPBLASLT_TENSILE_LIBPATH"; }')
    linux.library("./rocblas", [hipblaslt])
    assert_mentions(bundle(linux, ["rocblas"])[1], 'warning: "hipblaslt" cannot work')
    assert_mentions(bundle(linux, ["rocblas", "hipblaslt"], status=1)[1], 'error: "hipblaslt"')
