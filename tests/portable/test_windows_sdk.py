"""The shipped manifest under Wine: the driver's HIP, the HIP SDK and the wheels."""

import json
import shutil

import pytest

from harness.gpu import fat_library
from harness.programs import Program
from harness.real import windows_generator
from harness.tools import CACHE, MANIFESTS, assert_mentions, locked, start_wine, windows_path, wine
from harness.trees import Tree, damage, opener

DRIVE = CACHE / "wine/drive_c"
SDKS = DRIVE / "Program Files/AMD/ROCm"
HIP, HIPRTC, MODULES = ("preload", "amdhip64"), ("preload", "hiprtc"), ("modules",)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("built") / "bin", "windows", MANIFESTS / "rocm.json",
                   portable=True)


@pytest.fixture
def app(built):
    """All the tests have one drive C, so those that look at it take turns."""
    start_wine()
    with locked("drive_c"):
        yield built
        shutil.rmtree(SDKS.parent, ignore_errors=True)
        for pattern in "amdhip64*.dll", "amd_comgr*.dll":
            for path in DRIVE.glob(f"windows/system32/{pattern}"):
                path.unlink()


def add_hip(tree, file="amdhip64_7.dll"):
    comgr = tree.library("./amd_comgr_3")
    return comgr, tree.library("./amdhip64", file=file, code=opener("windows", comgr.file))


def add_driver(folder, file="amdhip64_7.dll"):
    for library in add_hip(Tree(folder, "windows"), file):
        shutil.copy(library.path, DRIVE / "windows/system32")


def add_sdk(root, digits):
    tree = Tree(root, "windows")
    comgr = tree.library(f"./amd_comgr{digits}")
    tree.library(f"./hiprtc-builtins{digits}")
    tree.library("./hiprtc", file=f"hiprtc{digits}.dll", code=opener("windows", comgr.file))
    return tree


def rocm_modules(reply):
    return {line.lower() for line in reply.text.splitlines()
            if line.rsplit("\\")[-1].startswith(("amd", "hip", "MIOpen"))}


def files_of(tree):
    return {windows_path(path).lower() for path in tree.root.rglob("*.dll")}


@pytest.mark.parametrize("calls", [(HIP, HIPRTC), (HIPRTC, HIP)], ids=["hip", "hiprtc"])
def test_hip_from_the_driver_and_hiprtc_from_the_sdk(app, tmp_path, calls):
    add_driver(tmp_path / "driver")
    sdk = add_sdk(tmp_path / "sdk", "0701")
    *replies, modules = app(*calls, ("call", "amdhip64", "open_it"), ("call", "hiprtc", "open_it"),
                            ("installed",), MODULES, env={"HIP_PATH": sdk.native(sdk.root) + "\\"})
    assert [reply.status for reply in replies] == ["OK"] * 5
    assert [reply.text for reply in replies[2:]] == ["1", "1", "7.1"]
    assert rocm_modules(modules) == files_of(sdk) | {
        "c:\\windows\\system32\\amdhip64_7.dll", "c:\\windows\\system32\\amd_comgr_3.dll"}


def test_the_driver_alone(app, tmp_path):
    assert app(HIP)[0].status == "NO_ROOT"
    add_driver(tmp_path / "driver")
    hip, report, hiprtc = app(HIP, ("explain",), HIPRTC)
    assert hip.status == "OK" and "error" not in report.text
    assert hiprtc.status != "OK" and "hiprtc" in hiprtc.text


def test_the_sdk_s_own_hip_comes_before_the_driver_s(app, tmp_path):
    add_driver(tmp_path / "driver")
    sdk = add_sdk(tmp_path / "sdk", "0701")
    add_hip(sdk)
    *_, modules = app(HIP, HIPRTC, MODULES, env={"HIP_PATH": sdk.native(sdk.root)})
    assert rocm_modules(modules) == files_of(sdk)


def test_two_sdks_side_by_side(app, tmp_path):
    add_driver(tmp_path / "driver")
    add_sdk(SDKS / "7.9", "0709")
    newer = add_sdk(SDKS / "7.10", "0710")

    def chosen(**env):
        *replies, modules = app(HIP, HIPRTC, MODULES, env=env)
        assert [reply.status for reply in replies] == ["OK", "OK"]
        return {path.split("\\")[-3] for path in rocm_modules(modules) if "system32" not in path}

    assert chosen() == {"7.10"}
    assert chosen(HIP_PATH="C:\\Program Files\\AMD\\ROCm\\7.9\\") == {"7.9"}
    damage(newer, newer.library("./amd_comgr0710"), "truncated")
    assert app(("find", "hiprtc"))[0].text.endswith("\\7.9\\bin\\hiprtc0709.dll")


def test_of_the_driver_s_hips_the_sdk_s_is_taken(app, tmp_path):
    for file in "amdhip64_7.dll", "amdhip64_6.dll":
        add_driver(tmp_path / "driver", file)
    add_hip(add_sdk(SDKS / "5.7", "0507"), "amdhip64.dll")
    sdk = add_sdk(tmp_path / "sdk", "0602")
    *_, installed, modules = app(HIP, HIPRTC, ("installed",), MODULES,
                                 env={"HIP_PATH": sdk.native(sdk.root)})
    assert installed.text == "6.2"
    assert rocm_modules(modules) == files_of(sdk) | {
        "c:\\windows\\system32\\amdhip64_6.dll", "c:\\windows\\system32\\amd_comgr_3.dll"}


def test_the_hip_that_the_program_has_loaded_is_the_only_one(app, tmp_path):
    for file in "amdhip64_7.dll", "amdhip64_6.dll":
        add_driver(tmp_path / "driver", file)
    _, preload, modules = app(("plain", "C:\\windows\\system32\\amdhip64_6.dll"), HIP, MODULES)
    assert preload.status == "OK" and "amdhip64_7" not in modules.text


def test_hiprtc_never_takes_the_driver_s_comgr(app, tmp_path):
    sdk = add_sdk(tmp_path / "sdk", "0602")
    shutil.move(sdk.root / "bin/amd_comgr0602.dll", DRIVE / "windows/system32/amd_comgr.dll")
    preload, = app(HIPRTC, env={"HIP_PATH": sdk.native(sdk.root)})
    assert preload.status == "MISSING_FILE" and "amd_comgr" in preload.text


def test_miopen_with_names_that_the_manifest_never_saw(app, windows):
    comgr = windows.library("_rocm_sdk_core/amd_comgr0912")
    hiprtc = windows.library("_rocm_sdk_core/hiprtc0912")
    novel = windows.library("_rocm_sdk_core/novel-4", [comgr])
    miopen = windows.library("_rocm_sdk_libraries_gfx1250/MIOpen", [hiprtc, comgr, novel])
    env = {"ROCM_PATH": windows.native(windows.root)}
    plain, call = app(("plain", windows.native(miopen.path)), ("call", "miopen", miopen.function),
                      env=env)
    assert (plain.status, call.status, call.text) == ("FAILED", "OK", "5")
    comgr.path.unlink()
    preload, report = app(("preload", "miopen"), ("explain",), env=env)
    assert preload.status == "MISSING_FILE"
    for reply in preload, report:
        assert_mentions(reply.text, "amd_comgr0912.dll", "MIOpen.dll")


def test_neither_the_working_directory_nor_path_is_searched(app, windows):
    _, hip = add_hip(windows)
    preload, report = app(HIP, ("explain",), cwd=hip.path.parent,
                          env={"WINEPATH": windows.native(hip.path.parent), "HIP_PATH": "."})
    assert preload.status == "NO_ROOT"
    assert_mentions(report.text, "$HIP_PATH (not an absolute path)")


def run_doctor(*flags, status=0, **env):
    result = wine(windows_generator(), "doctor", "--format", "json", *flags, env=env, status=status)
    return json.loads(result.stdout)


def test_the_doctor_with_no_rocm(app):
    report = run_doctor(status=1)
    assert (report["installations"], report["kfd"], report["system"]) == (
        [], None, "Windows, x86-64")
    assert_mentions(report["problems"][0]["message"], "HIP is not installed", "$HIP_PATH (not set)")


def test_the_doctor_with_the_driver_and_two_sdks(app, tmp_path):
    add_driver(tmp_path / "driver")
    alone = run_doctor()
    assert [each["loads"] for each in alone["installations"]] == [True]
    assert alone["chosen"] == alone["installations"][0]["root"]

    add_sdk(SDKS / "6.4", "0604")
    newest = add_sdk(SDKS / "7.1", "0701")
    fat_library(newest, "./rocrand", ["gfx1030"])
    report = run_doctor("--gpu", "gfx1100")
    assert [each["root"].lower().rsplit("\\")[-1] for each in report["installations"]] == [
        "7.1", "6.4", "system32"]
    chosen = report["installations"][0]
    assert (report["chosen"], chosen["version"], chosen["loads"]) == (chosen["root"], "7.1", True)
    assert chosen["file"].lower() in rocm_modules(app(HIP, MODULES)[1])
    assert [(each["library"], each["has_code"]) for each in report["device_code"]] == [
        ("rocrand", "no")]
    assert f"chosen: {chosen['root']}," in app(("report", "amdhip64"))[0].text


def test_the_doctor_with_a_damaged_wheel(app, tmp_path):
    tree = Tree(tmp_path / "site", "windows")
    _, hip = add_hip(tree)
    assert run_doctor("--root", windows_path(tree.root))["installations"][0]["version"] == "7"
    damage(tree, hip, "truncated")
    report = run_doctor(status=1, ROCM_PATH=windows_path(tree.root))
    assert report["installations"][0]["problems"][0]["kind"] == "not-a-library"
