"""Tensile's files, MIOpen's databases and per-GPU libraries, as `targets` and `check` see them."""

import os
import shutil

import pytest

from harness.gpu import describe, fat_library, library_of_bundles, plain_bundle
from harness.gpu_check import tensile_folder, touch_all
from harness.tools import assert_mentions, rocload

WITH_TENSILE = 'const char *variable(void) { return "ROCBLAS_TENSILE_LIBPATH"; }'


def ask(library, gpu, status=0):
    return rocload("targets", library.path, "--gpu", gpu, status=status).stderr


@pytest.mark.parametrize("place", ["../../Tensile/library", "library", "../rocblas/library",
                                   "rocblas/library", "rocblas/4.4.1/library"])
def test_tensile_is_found_where_rocblas_looks(tree, place):
    rocblas = fat_library(tree, "p/rocblas", ["gfx900", "gfx1030", "gfx1100"])
    tensile_folder(rocblas.path.parent / place, "gfx1030", "gfx1100", "gfx1200")
    assert describe(rocblas.path)["targets"] == ["gfx1030", "gfx1100"]
    assert ask(rocblas, "gfx1030") == ""
    assert_mentions(ask(rocblas, "gfx900", 1), "TensileLibrary_lazy_gfx900.dat is missing",
                    "gfx1030, gfx1100, gfx1200")
    assert_mentions(ask(rocblas, "gfx1200", 1), "no device code")


@pytest.mark.parametrize("files, runs", [
    (["TensileLibrary_gfx90a.dat"], True),
    (["gfx90a/TensileLibrary_lazy_gfx90a.dat"], True),
    (["gfx90a/TensileLibrary.dat"], True),
    (["TensileLibrary_lazy_gfx90a.dat", "Kernels.so-000-gfx90a-xnack-.hsaco"], False),
    (["TensileLibrary.dat", "Kernels.so-000-gfx90a-xnack+.hsaco"], True),
    (["TensileLibrary.dat", "Kernels.so-000-gfx900.hsaco"], False),
    (["TensileLibrary_Type_SS_gfx90a.dat", "Kernels.so-000-gfx90a.hsaco"], False),
    (["gfx90a/TensileLibrary_lazy_gfx90a.dat.zlib"], True),
    (["TensileLibrary_lazy_gfx90a.dat.zlib"], True),
    (["gfx90a-xnack+/TensileLibrary_lazy_gfx90a.dat"], True),
    (["gfx90a-xnack+/TensileLibrary_lazy_gfx90a.dat", "gfx90a/Kernels.so-000-gfx90a.hsaco"], True),
    (["gfx90a-xnack-/TensileLibrary_lazy_gfx90a.dat"], False),
    (["gfx90a/TensileLibrary_Type_SS_gfx90a.dat.zlib", "gfx942/index.bin", "notes.txt"], False),
    (["TensileLibrary_lazy_gfx9-generic.dat", "TensileLibrary_lazy_gfx900.dat"], False),
])
def test_which_files_tensile_takes(linux, files, runs):
    hipblaslt = linux.library("p/hipblaslt")
    touch_all(hipblaslt.path.parent / "hipblaslt/library", *files)
    assert (ask(hipblaslt, "gfx90a:xnack+", 0 if runs else 1) == "") == runs


@pytest.mark.parametrize("files", [
    ["TensileLibrary.dat"],
    ["gfx90a-xnack+/TensileLibrary_lazy_gfx90a.dat"],
    ["gfx90a/other.dat", "TensileLibrary_lazy_gfx90a.dat"],
    ["TensileLibrary_lazy_gfx90a.dat.zst", "TensileLibrary_lazy_gfx900.dat"],
    ["gfx90a/index.bin"],
    ["v2/gfx90a/TensileLibrary_lazy_gfx90a.dat"],
    ["../kernels/TensileLibrary_lazy_gfx90a.dat"],
    ["TensileLibrary_lazy_gfx90a.dat", "Kernels.so-000-gfx90a-xnack-.hsaco"]])
def test_tensile_files_that_cannot_tell(linux, files):
    hipblaslt = linux.library("p/hipblaslt", code=WITH_TENSILE.replace("ROCBLAS", "HIPBLASLT"))
    touch_all(hipblaslt.path.parent, *(os.path.normpath(f"hipblaslt/library/{each}")
                                       for each in files))
    assert_mentions(ask(hipblaslt, "gfx90a"), "warning", "may or may not")


def test_a_gpu_whose_files_are_of_no_known_form_is_still_listed(linux):
    hipblaslt = linux.library("p/hipblaslt")
    touch_all(hipblaslt.path.parent / "hipblaslt/library", "gfx1100/index.bin",
              "gfx942-xnack+/TensileLibrary_lazy_gfx942.dat", "Kernels.so-000-gfx1010.hsaco")
    assert describe(hipblaslt.path)["targets"] == ["gfx1100", "gfx942:xnack+"]


def test_a_strict_gpu_falls_back_on_the_plain_processors_files(linux):
    rocblas = linux.library("p/rocblas")
    folder = touch_all(rocblas.path.parent / "rocblas/library",
                       "gfx1250-strict/TensileLibrary_lazy_gfx1250-strict.dat")
    assert ask(rocblas, "gfx1250-strict") == "" and "is missing" in ask(rocblas, "gfx1250", 1)
    shutil.rmtree(folder)
    tensile_folder(folder / "gfx1250", "gfx1250")
    assert ask(rocblas, "gfx1250-strict") == ""


def test_a_numbered_folder_goes_with_its_own_release(linux):
    for major, number, gpu in (4, "4.4.1", "gfx900"), (5, "5", "gfx1201"), (0, "44", "gfx803"):
        rocblas = linux.library("p/rocblas", file=f"librocblas.so.{major}")
        tensile_folder(rocblas.path.parent / "rocblas" / number / "library", gpu)
    assert [describe(rocblas.path.with_suffix(f".{major}"))["targets"] for major in (4, 5, 0)] == [
        ["gfx900"], ["gfx1201"], ["gfx803"]]


def test_a_real_miopen_with_no_databases_at_all_is_warned_of(linux):
    code = 'const char *variable(void) { return "MIOPEN_SYSTEM_DB_PATH"; }'
    assert_mentions(ask(linux.library("p/MIOpen", code=code), "gfx900"), "miopen/db/gfx900.kdb")


def test_a_wheel_is_not_excused_by_its_name_but_a_gpus_own_files_are(linux):
    wheel = "_rocm_sdk_libraries_gfx1151"
    fat_library(linux, f"{wheel}/k_gfx90a-xnack+", ["gfx90a:xnack+"])
    fat_library(linux, f"{wheel}/k", ["gfx900"], directory="library/gfx900")
    rocload("targets", linux.root, "--gpu", "gfx90a", "--strict")
    fat_library(linux, f"{wheel}/rand", ["gfx1151"])
    assert_mentions(rocload("targets", linux.root, "--gpu", "gfx90a", status=1).stderr, "librand")


def test_code_for_another_vendor_alone_runs_on_no_amd_gpu(linux):
    bundle = plain_bundle(["hip-nvptx64-nvidia-cuda--sm_80"])
    assert_mentions(ask(library_of_bundles(linux, "p/a", [bundle]), "gfx900", 1), "no device code")


def test_generic_code_has_no_generic_tensile_file(linux):
    rocblas = fat_library(linux, "p/rocblas", ["gfx11-generic"])
    tensile_folder(rocblas.path.parent / "rocblas/library", "gfx1100", "gfx11-generic")
    assert describe(rocblas.path)["targets"] == ["gfx1100"]
    assert ask(rocblas, "gfx1100") == ""
    assert_mentions(ask(rocblas, "gfx1101"), "may or may not", "TensileLibrary_lazy_gfx1101.dat")


def test_with_no_folder_only_a_build_with_tensile_fails(tree):
    assert ask(fat_library(tree, "p/rocblas", ["gfx900"]), "gfx900") == ""
    rocblas = fat_library(tree, "p/rocblas", ["gfx900"], code=WITH_TENSILE)
    assert_mentions(ask(rocblas, "gfx900", 1), "rocblas/library/TensileLibrary_lazy_gfx900.dat")


def test_declared_data_is_known_by_its_files(tree):
    blas, conv = tree.library("p/blas"), tree.library("p/conv")
    tensile_folder(tree.root / "p/kernels", "gfx1100")
    touch_all(tree.root / "p/tuning", "gfx900_64.HIP.fdb.txt", "gfx90a6e.db.txt")
    scanned = tree.scan([tree.entry(blas, data={"k": "kernels"}),
                         tree.entry(conv, data={"t": "tuning"})], "--targets").manifest
    assert [each["targets"] for each in scanned["libraries"]] == [
        {tree.platform: ["gfx1100"]}, {tree.platform: ["gfx900", "gfx90a"]}]
    assert_mentions(tree.check(scanned, "--gpu", "gfx900", status=1),
                    'error: "blas"', 'warning: "conv"', tree.root / "p/tuning/gfx900_64.kdb")


def test_declared_tensile_data_that_is_absent_is_an_error(linux):
    rocblas = linux.library("p/rocblas")
    manifest = [linux.entry(rocblas, data={"library": "lib/rocblas/library"})]
    assert_mentions(linux.check(manifest), "warning: the data")
    assert_mentions(linux.check(manifest, "--gpu", "gfx900", status=1),
                    linux.root / "p/lib/rocblas/library/TensileLibrary_lazy_gfx900.dat")


def test_a_missing_kernel_cache_is_a_warning_with_its_path(linux):
    miopen = linux.library("p/MIOpen")
    db = touch_all(linux.root / "p/share/miopen/db", "gfx900_56.HIP.fdb.txt", "gfx90878.db.txt",
                   "gfx900_64.HIP.fdb.txt", "gfx942130.kdb", "gfx1030.kdb", "gfxfeed.txt")
    assert describe(miopen.path)["targets"] == ["gfx1030", "gfx900", "gfx908", "gfx942"]
    assert_mentions(ask(miopen, "gfx900"), "warning", "will be slow",
                    "db/gfx900_56.kdb, nor gfx900_64.kdb, nor gfx900.kdb")
    assert_mentions(ask(miopen, "gfx908"), "db/gfx90878.kdb")
    assert_mentions(ask(miopen, "gfx1100"), "db/gfx1100.kdb")
    assert ask(miopen, "gfx942") == ask(miopen, "gfx1030") == ""
    touch_all(db, "gfx900_64.kdb")
    assert ask(miopen, "gfx900") == ""


def test_per_gpu_libraries_count_only_for_their_own_gpu(tree):
    miopen = tree.library("_rocm_sdk_libraries/MIOpen")
    for gpu in "gfx1100", "gfx942":
        fat_library(tree, f"_rocm_sdk_libraries/MIOpenCKGroupedConv_{gpu}", [gpu])
    scanned = tree.scan([{"name": "miopen"}], "--all", "--targets").manifest
    assert len(scanned["libraries"]) == 3
    assert scanned["libraries"][0]["targets"] == {tree.platform: ["gfx1100", "gfx942"]}
    assert tree.check(scanned, "--gpu", "gfx1100", "--gpu", "gfx942", "--strict") == ""
    assert_mentions(ask(miopen, "gfx1201"), "warning", "no MIOpenCK library",
                    "pip install rocm-sdk-device-gfx1201")
