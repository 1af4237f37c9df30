"""rocload_check_gpu(), with a fixed table and with a portable one."""

import pytest

from harness.gpu import fat_library, split_library, write_kpack
from harness.gpu_check import Answer, GpuCheck, tensile_folder, touch_all
from harness.objects import compiled
from harness.tools import assert_mentions, rocload, run

OK = Answer("OK", "", "")
FATAL_TO_LOAD = """#include <stdlib.h>
    __attribute__((constructor)) static void loaded(void) { exit(7); }"""


@pytest.fixture(params=[False, True], ids=["fixed", "portable"])
def portable(request):
    return request.param


def build(tree, names, portable, **more):
    """A fixed table has been scanned, and a portable one has not."""
    manifest = {"libraries": [{"name": each} if isinstance(each, str) else each for each in names],
                **more}
    if portable:
        return GpuCheck(tree, manifest, portable=True)
    return GpuCheck(tree, tree.scan(manifest, "--targets").manifest)


def test_it_answers_for_all_that_a_library_needs_and_loads_nothing(tree, portable):
    hip = tree.library("core/hip", code=FATAL_TO_LOAD)
    rand = fat_library(tree, "core/rand", ["gfx900:xnack-", "gfx1030"], [hip])
    fat_library(tree, "core/top", ["gfx900", "gfx1030", "gfx1100"], [rand])
    check = build(tree, ["top", "rand", "hip"], portable, lists={"all": ["hip", "top"]})
    assert check("top", "gfx1030") == check("all", "GFX900:xnack-") == check("hip", "gfx803") == OK
    for name in "top", "all":
        assert check(name, "gfx1100") == Answer(
            "UNSUPPORTED_GPU", "rand", "rand cannot run on gfx1100: it has no device code for that "
            "GPU; it has gfx1030, gfx900:xnack-; try: install a build of ROCm for gfx1100")
    assert check("top", "gfx803").library == "top"
    assert check("top", "gfx900:xnack+").status == "UNSUPPORTED_GPU"
    unsure = check("top", "gfx900")
    assert unsure.status == "CANNOT_TELL" and "xnack" in unsure.message


def test_compressed_code_is_known_only_from_a_scan(tree):
    fat_library(tree, "core/rand", ["gfx1030"], compress=True)
    scanned = build(tree, ["rand"], False)
    assert scanned("rand", "gfx1030") == OK
    assert scanned("rand", "gfx1100").status == "UNSUPPORTED_GPU"
    with_targets = tree.scan([{"name": "rand"}], "--targets").manifest
    for check in GpuCheck(tree, tree.scan().manifest), GpuCheck(tree, with_targets, portable=True):
        for gpu in "gfx1030", "gfx1100":
            answer = check("rand", gpu)
            assert answer.status == "CANNOT_TELL" and "compressed" in answer.message


def test_the_table_does_not_speak_for_another_build_of_compressed_code(tree):
    fat_library(tree, "core/rand", ["gfx1030"], compress=True)
    scanned = tree.scan([{"name": "rand"}], "--targets").manifest
    fat_library(tree, "core/rand", ["gfx1030"], compress=True,
                hip_flags=["-mcode-object-version=4"])
    assert tree.check(scanned) == "" and tree.scan(scanned).manifest != scanned
    fat_library(tree, "core/rand", ["gfx1100"], compress=True)
    check = GpuCheck(tree, scanned)
    for gpu in "gfx1030", "gfx1100":
        answer = check("rand", gpu)
        assert answer.status == "CANNOT_TELL" and "another build" in answer.message


def test_tensile_files_that_came_after_the_scan_are_no_refusal(linux):
    rocblas = fat_library(linux, "core/rocblas", ["gfx1030", "gfx1100"], compress=True)
    folder = tensile_folder(rocblas.path.parent / "rocblas/library", "gfx1030")
    check = build(linux, ["rocblas"], False)
    assert check("rocblas", "gfx1100").status == "UNSUPPORTED_GPU"
    tensile_folder(folder, "gfx1100")
    assert check("rocblas", "gfx1100").status == "CANNOT_TELL"


def test_the_installed_file_outranks_the_table(linux):
    fat_library(linux, "core/rand", ["gfx1030"])
    check = build(linux, ["rand"], False)
    fat_library(linux, "core/rand", ["gfx1100"])
    assert check("rand", "gfx1100") == OK
    assert check("rand", "gfx1030").status == "UNSUPPORTED_GPU"


def test_a_dependencys_tensile_file_settles_what_compressed_code_cannot(tree, portable):
    rocblas = fat_library(tree, "core/rocblas", ["gfx1030", "gfx1100"], compress=True)
    tree.library("core/top", [rocblas])
    folder = tensile_folder(tree.root / "core/kernels", "gfx1030", "gfx1100")
    check = build(tree, ["top", {"name": "rocblas", "data": {"library": "kernels"}}], portable)
    (folder / "TensileLibrary_lazy_gfx1100.dat").unlink()
    answer = check("top", "gfx1100")
    assert (answer.status, answer.library) == ("UNSUPPORTED_GPU", "rocblas")
    assert_mentions(answer.message, tree.native(folder / "TensileLibrary_lazy_gfx1100.dat"))
    other = tensile_folder(tree.root / "other", "gfx1100")
    assert check("top", "gfx1100", ROCBLAS_TENSILE_LIBPATH=tree.native(other)).status == (
        "CANNOT_TELL" if portable else "OK")


def test_a_device_wheel_that_is_not_installed_is_named(tree, portable):
    rand = split_library(tree, "_rocm_sdk_core/rand")
    archive, _ = write_kpack(rand, "gfx1100"), write_kpack(rand, "gfx942")
    check = build(tree, ["rand"], portable)
    assert check("rand", "gfx1100") == OK
    moved = archive.rename(tree.root / archive.name)
    answer = check("rand", "gfx1100")
    assert answer.status == "UNSUPPORTED_GPU"
    assert_mentions(answer.message, "it has gfx942", "pip install rocm-sdk-device-gfx1100")
    elsewhere = tree.native(moved)
    for variable, other in ("ROCM_KPACK_PATH_PREFIX", "OK"), ("ROCM_KPACK_PATH", "UNSUPPORTED_GPU"):
        assert check("rand", "gfx1100", **{variable: elsewhere}) == OK
        assert check("rand", "gfx942", **{variable: elsewhere}).status == other
    assert_mentions(check("rand", "gfx942", ROCM_KPACK_DISABLE=1).message, "ROCM_KPACK_DISABLE")


def test_a_wheel_of_another_family_is_named(linux):
    fat_library(linux, "_rocm_sdk_libraries_gfx110X_dgpu/rand", ["gfx1100"])
    assert_mentions(build(linux, ["rand"], False)("rand", "gfx1201").message,
                    "rocm-sdk-libraries wheel of the family of gfx1201")


def test_a_library_for_another_gpu_in_a_list_is_no_failure(linux, portable):
    names = [fat_library(linux, f"core/conv_{gpu}", [gpu]).name for gpu in ("gfx1100", "gfx942")]
    check = build(linux, [{"name": name, "soname": f"lib{name}.so.1"} for name in names], portable,
                  lists={"all": names})
    assert check("all", "gfx1100") == OK
    assert check("conv_gfx942", "gfx1100").status == "UNSUPPORTED_GPU"


def test_an_unsupported_integrated_gpu_can_be_hidden(linux, portable):
    fat_library(linux, "core/rand", ["gfx1100", "gfx1030"])
    check = build(linux, ["rand"], portable)
    check.set_gpus("gfx1100", "gfx1036", "gfx1100")
    assert check("rand") == Answer(
        "UNSUPPORTED_GPU", "rand", "rand cannot run on gfx1036 (GPU 1): it has no device code for "
        "that GPU; it has gfx1030, gfx1100; try: hide the gfx1036: HIP_VISIBLE_DEVICES=0,2; or run "
        "gfx1030's code with HSA_OVERRIDE_GFX_VERSION_2=10.3.0, which AMD does not support")
    assert check("rand", HIP_VISIBLE_DEVICES="0,2") == OK
    assert "HIP_VISIBLE_DEVICES=1;" in check("rand", ROCR_VISIBLE_DEVICES="1,2").message
    assert check("rand", HSA_OVERRIDE_GFX_VERSION_2="10.3.0") == OK
    wrong = check("rand", HSA_OVERRIDE_GFX_VERSION="9.0.10")
    assert_mentions(wrong.message, "gfx90a:sramecc- (GPU 0, really a gfx1100)")
    assert "hide" not in wrong.message
    assert check("rand", ROCR_VISIBLE_DEVICES="").status == "NO_GPU"


def test_an_override_of_another_generation_is_to_be_unset(linux):
    fat_library(linux, "core/rand", ["gfx1030", "gfx1100", "gfx1201"], [linux.library("core/hip")])
    check = build(linux, ["rand", "hip"], False)
    check.set_gpus("gfx1201")
    for name in "rand", "hip":
        assert check(name, HSA_OVERRIDE_GFX_VERSION="10.3.0") == Answer(
            "UNSUPPORTED_GPU", name, f"{name} cannot run on gfx1030 (GPU 0, really a gfx1201): "
            "HSA_OVERRIDE_GFX_VERSION passes it off as a GPU of another generation; try: unset "
            "HSA_OVERRIDE_GFX_VERSION")
    assert check("rand", HSA_OVERRIDE_GFX_VERSION="12.0.1") == OK
    assert check("rand", HSA_OVERRIDE_GFX_VERSION_1="12.0.0").message.endswith(
        "it has gfx1030, gfx1100, gfx1201; try: unset HSA_OVERRIDE_GFX_VERSION_1")
    check.set_gpus("gfx1151")
    for name, advice in ("rand", []), ("hip", ["unset HSA_OVERRIDE_GFX_VERSION"]):
        answer = check(name, HSA_OVERRIDE_GFX_VERSION="11.0.0")
        assert (answer.status, answer.message.split("; try: ")[1:]) == ("CANNOT_TELL", advice)


@pytest.mark.parametrize("gpu, version", [
    ("gfx1032", "10.3.0"), ("gfx90c", "9.0.0"), ("gfx1103", "11.0.0"), ("gfx1200", "12.0.1"),
    ("gfx906", None), ("gfx1010", None), ("gfx1150", None), ("gfx950", None)])
def test_an_override_is_offered_only_for_the_same_instructions(linux, gpu, version):
    fat_library(linux, "core/rand",
                ["gfx900", "gfx942", "gfx1012", "gfx1030", "gfx1100", "gfx1201"])
    check = build(linux, ["rand"], False)
    check.set_gpus(gpu, gpu)
    for answer in check("rand"), check("rand", gpu):
        assert answer.status == "UNSUPPORTED_GPU" and answer.message.endswith(
            f" HSA_OVERRIDE_GFX_VERSION={version}, which AMD does not support" if version
            else f"; try: install a build of ROCm for {gpu}")
    assert not version or check("rand", HSA_OVERRIDE_GFX_VERSION=version) == OK


def test_an_override_is_not_offered_unless_it_serves_every_library(tree):
    fat_library(tree, "core/top", ["gfx1030", "gfx1032"],
                [fat_library(tree, "core/rand", ["gfx1032"])])
    fat_library(tree, "core/fft", ["gfx1030"])
    check = build(tree, ["top", "fft"], False)
    assert "OVERRIDE" not in check("top", "gfx1031").message
    assert ("OVERRIDE" in check("fft", "gfx1031").message) != tree.windows


def test_an_import_that_a_library_can_do_without_is_only_a_warning(tree, portable):
    hipblaslt = tree.library("core/hipblaslt")
    rocblas = fat_library(tree, "core/rocblas", ["gfx1030", "gfx1100"], [hipblaslt])
    rocsolver = fat_library(tree, "core/rocsolver", ["gfx1100"], [rocblas])
    tree.library("core/hipblas", [rocblas, rocsolver])
    tree.library("core/mine", [rocblas, hipblaslt])
    tensile_folder(rocblas.path.parent / "rocblas/library", "gfx1030", "gfx1100")
    tensile_folder(rocblas.path.parent / "hipblaslt/library", "gfx1100")
    check = build(tree, ["rocblas", "hipblaslt", "rocsolver", "hipblas", "mine"], portable,
                  lists={"both": ["rocblas", "hipblaslt"]})
    assert check("hipblas", "gfx1100") == OK
    for name, library in ("rocblas", "hipblaslt"), ("hipblas", "rocsolver"):
        answer = check(name, "gfx1030")
        assert (answer.status, answer.library) == ("OK", library)
        assert_mentions(answer.message, f"{name} works", f"{library} cannot run on gfx1030")
    for name, gpu, library in [
            ("hipblaslt", "gfx1030", "hipblaslt"), ("hipblas", "gfx900", "rocblas"),
            ("mine", "gfx1030", "hipblaslt"), ("both", "gfx1030", "hipblaslt")]:
        answer = check(name, gpu)
        assert (answer.status, answer.library) == ("UNSUPPORTED_GPU", library)


def test_a_plugin_that_is_only_opened_is_only_a_warning(linux, portable):
    plugin = fat_library(linux, "core/plugin", ["gfx1100"])
    top = linux.library("core/top")
    check = GpuCheck(linux, [linux.entry(top, opens=["plugin"]), linux.entry(plugin)], portable)
    answer = check("top", "gfx1030")
    assert (answer.status, answer.library) == ("OK", "plugin")


def test_a_device_wheel_that_is_installed_is_not_suggested(linux):
    rand = split_library(linux, "_rocm_sdk_libraries/rand")
    hipblaslt = linux.library("_rocm_sdk_libraries/hipblaslt")
    tensile_folder(hipblaslt.path.parent / "hipblaslt/library", "gfx1100")
    check = build(linux, ["hipblaslt"], False)
    assert "pip install rocm-sdk-device-gfx1030" in check("hipblaslt", "gfx1030").message
    write_kpack(rand, "gfx1030")
    assert "pip" not in check("hipblaslt", "gfx1030").message


def test_a_layout_that_is_not_known_is_no_refusal_after_a_scan_either(linux):
    rocblas = fat_library(linux, "core/rocblas", ["gfx1030", "gfx1100"], compress=True)
    touch_all(rocblas.path.parent / "rocblas/library", "gfx1100/index.bin")
    check = build(linux, ["rocblas"], False)
    touch_all(rocblas.path.parent / "rocblas/library", "gfx1030/index.bin")
    assert [check("rocblas", gpu).status for gpu in ("gfx1030", "gfx1100", "gfx900")] == [
        "CANNOT_TELL", "CANNOT_TELL", "UNSUPPORTED_GPU"]


@pytest.mark.parametrize("name, status", [("rocblas", "OK"), ("hipblaslt", "CANNOT_TELL"),
                                          ("hipsparselt", "CANNOT_TELL")])
def test_only_rocblas_looks_in_a_subfolder_of_its_variable(linux, name, status):
    linux.library(f"core/{name}")
    folder = touch_all(linux.root / "moved", "gfx1100/TensileLibrary_lazy_gfx1100.dat")
    check = build(linux, [name], False)
    variable = name.replace("hipsparse", "rocsparse").upper() + "_TENSILE_LIBPATH"
    assert check(name, "gfx1100", **{variable: folder}).status == status
    assert check(name, "gfx1100", **{variable: folder / "gfx1100"}) == OK


def test_missing_data_of_a_flat_folder_has_the_path_that_the_library_reads(tree, portable):
    rocblas = tree.library("./rocblas", directory=".")
    manifest = {"extends": "rocm", "roots": [tree.native(tree.root)]}
    if not portable:
        manifest = tree.scan(manifest, "--drop-missing").manifest
    answer = GpuCheck(tree, manifest, portable)("rocblas", "gfx1100")
    assert answer.status == "UNSUPPORTED_GPU"
    assert_mentions(answer.message, tree.native(
        rocblas.path.parent / "rocblas/library/TensileLibrary_lazy_gfx1100.dat"))


def test_miopens_databases_lie_beside_its_dll(windows, portable):
    miopen = windows.library("./MIOpen")
    touch_all(miopen.path.parent, "gfx1100_48.HIP.fdb.txt", "gfx1100.kdb")
    manifest = {"extends": "rocm", "roots": [windows.native(windows.root)]}
    if not portable:
        scan = windows.scan(manifest, "--drop-missing")
        manifest = scan.manifest
        assert "is absent" not in scan.stderr
    check = GpuCheck(windows, manifest, portable)
    assert check("miopen", "gfx1100") == OK
    assert_mentions(check("miopen", "gfx1201").message,
                    windows.native(miopen.path.with_name("gfx1201.kdb")))


def test_xnack_is_known_only_from_its_variable(linux):
    fat_library(linux, "core/rand", ["gfx906:xnack-"])
    check = build(linux, ["rand"], False)
    check.set_gpus("gfx906")
    assert [check("rand", **env).status for env in ({}, {"HSA_XNACK": 0}, {"HSA_XNACK": 1})] == [
        "CANNOT_TELL", "OK", "UNSUPPORTED_GPU"]


@pytest.mark.parametrize("gpu, units, env, name", [
    ("gfx900", 64, {}, "gfx900_64"), ("gfx90a", 110, {}, "gfx90a6e"),
    ("gfx1030", 72, {}, "gfx1030_36"), ("gfx906", 60, {"HSA_XNACK": 1}, "gfx906_xnack_60")])
def test_the_warning_has_the_path_that_miopen_will_look_for(linux, gpu, units, env, name):
    linux.library("core/MIOpen")
    db = touch_all(linux.root / "core/share/miopen/db", f"{gpu}_8.kdb")
    check = build(linux, [{"name": "miopen", "data": {"db": "share/miopen/db"}}], False)
    check.set_gpus({"processor": gpu, "compute_units": units})
    slow = check("miopen", **env)
    assert (slow.status, slow.library) == ("OK", "miopen")
    assert_mentions(slow.message, "will be slow", db / f"{name}.kdb")
    other = touch_all(linux.root / "other", f"{name}.kdb")
    assert check("miopen", **env, MIOPEN_SYSTEM_DB_PATH=other) == OK


def test_with_no_target_and_no_topology_it_cannot_tell(tree):
    fat_library(tree, "core/rand", ["gfx1030"])
    answer = build(tree, ["rand"], False)("rand")
    assert answer.status == "CANNOT_TELL" and "name the target" in answer.message


def test_other_failures_are_those_of_a_find(linux, portable):
    rand = fat_library(linux, "core/rand", ["gfx1030"], [linux.library("core/hip")])
    absent = {"name": "absent", "package": "core", "soname": "libabsent.so.1", "optional": True}
    dll = {"name": "dll", "package": "core", "soname": None, "dllname": "a.dll"}
    check = build(linux, ["rand", "hip", absent, dll], portable, lists={"none": []})
    assert check("none", "gfx1030") == OK
    assert [check(name, "gfx1030").status for name in ("absent", "dll", "rnd")] == [
        "SKIPPED", "SKIPPED", "UNKNOWN_NAME"]
    assert check("rand", "gfx11-generic").status == check("rand", "").status == "BAD_ARGUMENT"
    assert check("rand", "gfx1030", ROCLOAD_ROOT=linux.root / "nowhere").status == "NO_ROOT"
    rand.path.with_name("libhip.so.1").unlink()
    assert check("rand", "gfx1030").status == "MISSING_FILE"


def test_the_explainer_knows_its_statuses(linux, tmp_path):
    rand = fat_library(linux, "core/rand", ["gfx900:xnack-"])
    rocload("generate", linux.manifest([linux.entry(rand)]), "--gpu-check", "--out", tmp_path / "g")
    run("gcc", "-I", tmp_path / "g", *compiled(tmp_path / "g"), "-x", "c", "-",
        "-o", tmp_path / "app",
        stdin="""#include "rocload_explain.h"\n#include "rocload_gpu.h"\n#include <stdio.h>
        int main(int argc, char **argv) { rocload_error error; char text[999];
            rocload_check_gpu("rand", argv[1], NULL, &error);
            rocload_explain(&error, text, sizeof text); return puts(text) < 0; }""")
    for gpu, words in ("gfx803", "error: a library has no code"), ("gfx900", "warning: the files"):
        assert_mentions(run(tmp_path / "app", gpu, env={"ROCLOAD_ROOT": linux.root}).stdout, words)


def test_a_damaged_library_is_never_a_yes(linux, portable):
    rand = fat_library(linux, "core/rand", ["gfx1030"])
    check = build(linux, ["rand"], portable)
    rand.path.write_bytes(rand.path.read_bytes()[:5000])
    assert check("rand", "gfx1030").status == "CANNOT_TELL"
