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
            "GPU; it has gfx1030, gfx900:xnack-")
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
        "that GPU; it has gfx1030, gfx1100; or hide that GPU: HIP_VISIBLE_DEVICES=0,2")
    assert check("rand", HIP_VISIBLE_DEVICES="0,2") == OK
    assert check("rand", ROCR_VISIBLE_DEVICES="1,2").message.endswith("HIP_VISIBLE_DEVICES=1")
    assert check("rand", HSA_OVERRIDE_GFX_VERSION_2="10.3.0") == OK
    wrong = check("rand", HSA_OVERRIDE_GFX_VERSION="9.0.10")
    assert_mentions(wrong.message, "gfx90a:sramecc- (GPU 0, as HSA_OVERRIDE_GFX_VERSION has it)")
    assert "hide" not in wrong.message
    assert check("rand", ROCR_VISIBLE_DEVICES="").status == "NO_GPU"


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
