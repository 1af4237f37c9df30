"""rocload doctor. This machine has Debian's HIP 5 in its own folders, and no GPU."""

import re
import shutil

import pytest

from harness.gpu import fat_library
from harness.gpu_check import tensile_folder
from harness.machines import Machine
from harness.releases import linux_release
from harness.tools import MANIFESTS, SOURCE, TOOL, assert_mentions, doctor, rocload, run
from harness.trees import DAMAGES, Tree, damage, static_tls

SHIPPED = MANIFESTS / "rocm.json"


def release(root, version):
    made = linux_release(root, int(version[0]))
    (root / ".info").mkdir()
    (root / ".info/version").write_text(version + "\n")
    return made


def summary(report):
    """Root, version and verdict of each installation but the machine's own."""
    return [(each["root"], each["version"], each["loads"]) for each in report["installations"]
            if not each["root"].startswith(("@system:/usr", "/opt"))]


def really_loaded(**env):
    """The file of HIP that the real loader is given; None if it fails."""
    result = rocload("load", SHIPPED, "amdhip64", "--portable", env=env, status=None)
    return result.stdout.split()[-1] if result.returncode == 0 else None


def test_a_whole_installation(tmp_path):
    six = release(tmp_path / "six", "6.3.3")
    report = doctor(env={"ROCM_PATH": six.root})
    assert report["installations"][0] == {
        "root": str(six.root), "found_by": "$ROCM_PATH", "version": "6.3.3", "loads": True,
        "file": really_loaded(ROCM_PATH=six.root), "problems": []}
    assert (report["chosen"], report["loads"], report["complete"]) == (str(six.root), True, True)
    assert report["variables"] == {"ROCM_PATH": str(six.root)}
    assert_mentions(report["text"], f"{six.root}: would load, version 6.3.3, found by $ROCM_PATH",
                    f"chosen: {six.root}, since it is the first", f"ROCM_PATH={six.root}")
    assert len(report["text"].splitlines()) <= 24


@pytest.mark.parametrize("folder, words", [("empty", "not installed in"),
                                           ("absent", "there is no such folder")])
def test_a_root_with_no_rocm(tmp_path, folder, words):
    (tmp_path / "empty").mkdir()
    report = doctor("--root", tmp_path / folder, status=1)
    assert (report["installations"], report["chosen"], report["loads"]) == ([], None, False)
    assert_mentions(report["text"], "installations: none", words, str(tmp_path / folder))
    assert "install" in report["advice"][0]


def test_an_absent_root_says_nothing_of_the_roots_that_were_not_searched(tmp_path):
    release = linux_release(tmp_path / "rocm")
    text = doctor("--root", tmp_path / "absent", env={"ROCM_PATH": release.root}, status=1)["text"]
    assert "there is no such folder" in text and "roots tried" not in text


@pytest.mark.parametrize("version", ["6.3.3", "7.2.4"])
def test_a_root_that_is_too_high(tmp_path, version):
    """The table names HIP 7's file first, so 6's is only a near name."""
    below = release(tmp_path / "opt/vendor/rocm", version)
    report = doctor("--root", tmp_path / "opt", status=1)
    assert_mentions(report["advice"][0], str(below.hip.path), "its own top folder as the root")
    assert "release" not in " ".join(report["advice"]).replace(str(tmp_path), "")
    assert doctor("--root", below.root)["loads"]


def test_two_releases_and_the_variable_that_chooses(tmp_path):
    six, seven = release(tmp_path / "six", "6.3.3"), release(tmp_path / "seven", "7.2.4")
    env = {"ROCM_PATH": six.root, "CONDA_PREFIX": seven.root}
    both = [(str(six.root), "6.3.3", True), (str(seven.root), "7.2.4", True)]
    assert summary(doctor(env=env)) == both

    report = doctor(env={**env, "ROCLOAD_ROOT": seven.root})
    assert summary(report) == both[::-1]
    assert (report["chosen"], report["reason"]) == (str(seven.root), "ROCLOAD_ROOT names it")
    assert report["installations"][0]["found_by"] == "$CONDA_PREFIX"
    assert len(doctor("--root", seven.root, env=env)["installations"]) == 1


@pytest.mark.needs("Debian's HIP")
def test_an_installation_that_has_several_names_is_listed_once(tmp_path):
    six = release(tmp_path / "six", "6.3.3")
    (tmp_path / "link").symlink_to(six.root)
    report = doctor(env={"ROCM_PATH": tmp_path / "link", "HIP_PATH": six.root / "lib",
                         "CONDA_PREFIX": six.root, "LD_LIBRARY_PATH": six.root / "lib"})
    assert summary(report) == [(str(six.root), "6.3.3", True)]
    assert "@system:/usr/lib/x86_64-linux-gnu" in [each["root"] for each in report["installations"]]


@pytest.mark.parametrize("how", [*DAMAGES, "removed"])
def test_a_damaged_installation_is_passed_over(tmp_path, how):
    bad, good = release(tmp_path / "bad", "7.2.4"), release(tmp_path / "good", "6.3.3")
    bad.hsa.path.unlink() if how == "removed" else damage(bad.tree, bad.hsa, how)
    env = {"ROCM_PATH": bad.root, "HIP_PATH": good.root}
    report = doctor(env=env)
    assert summary(report) == [(str(good.root), "6.3.3", True), (str(bad.root), "7.2.4", False)]
    assert report["installations"][0]["file"] == really_loaded(**env) == str(good.hip.path)
    assert report["advice"][0].startswith(f"if {bad.root} is the one that you mean: ")

    alone = doctor("--root", bad.root, status=1)
    assert really_loaded(ROCLOAD_ROOT=bad.root) is None
    assert_mentions(alone["text"], "would not load", bad.hsa.file, DAMAGES.get(how, ""))
    assert alone["installations"][0]["problems"][0]["fix"] in alone["advice"][0]


def test_an_installation_that_has_its_files_and_would_not_load(tmp_path):
    """It is passed over; and if it is named, the advice leads to the other."""
    bad, good = release(tmp_path / "bad", "7.2.4"), release(tmp_path / "good", "6.3.3")
    bad.tree.library("./other", file=bad.hsa.file)
    env = {"ROCM_PATH": bad.root, "HIP_PATH": good.root}
    both = [(str(bad.root), "7.2.4", False), (str(good.root), "6.3.3", True)]
    report = doctor(env=env)
    assert report["chosen"] == str(good.root) and really_loaded(**env) == str(good.hip.path)
    assert summary(report) == both[::-1] and bad.hsa.function in report["text"]

    env["ROCLOAD_ROOT"] = bad.root
    report = doctor(env=env, status=1)
    assert not report["loads"]
    assert report["chosen"] == str(bad.root) and really_loaded(**env) is None
    assert summary(report) == both and bad.hsa.function in report["text"]
    variable, value = report["advice"][0].split()[-4::3]
    assert really_loaded(**{**env, variable: value}) == str(good.hip.path)


@pytest.mark.needs("Debian's HIP")
def test_a_release_that_is_not_accepted_and_one_without_hip(tmp_path):
    old, partial = release(tmp_path / "old", "4.5.2"), release(tmp_path / "partial", "6.3.3")
    partial.hip.path.unlink()
    report = doctor(env={"ROCM_PATH": old.root, "HIP_PATH": partial.root})
    assert summary(report) == [(str(old.root), "4.5.2", False), (str(partial.root), "6.3.3", False)]
    assert_mentions(report["text"], "found HIP 4", "needs 5, 6 or 7", "there is no libamdhip64")


def test_a_wrong_gpu(tmp_path):
    six = release(tmp_path / "six", "6.3.3")
    fat_library(six.tree, "./rocrand", ["gfx1030", "gfx1100"])
    fat_library(six.tree, "./rocfft", ["gfx1030"], compress=True)
    six.tree.library("./rocblas")
    tensile_folder(six.root / "lib/rocblas/library", "gfx1030")
    report = doctor("--root", six.root, "--gpu", "gfx1100", "--gpu", "gfx1030")
    assert {(each["library"], each["target"]): each["has_code"]
            for each in report["device_code"]} == {
        ("rocblas", "gfx1100"): "no", ("rocfft", "gfx1100"): "no", ("rocrand", "gfx1100"): "yes",
        ("rocblas", "gfx1030"): "yes", ("rocfft", "gfx1030"): "yes", ("rocrand", "gfx1030"): "yes"}
    assert_mentions(report["text"], "cannot run on gfx1100: rocblas, rocfft\n", "it has gfx1030",
                    "has code for gfx1100: rocrand\n",
                    "has code for gfx1030: rocblas, rocfft, rocrand\n")
    assert [each for each in report["advice"] if "gfx" in each] == [
        "install a build of ROCm for gfx1100"]
    assert "--gpu takes" in rocload("doctor", "--gpu", "RX 7900", status=2).stderr


def test_a_library_that_cannot_be_had_is_not_left_out(tmp_path):
    six = linux_release(tmp_path / "site", package="_rocm_sdk_core")
    for family in "gfx110X_all", "gfx94X_dcgpu":
        fat_library(six.tree, f"_rocm_sdk_libraries_{family}/rocfft", ["gfx942"])
    old_hip = linux_release(tmp_path / "five", 5).hip
    fat_library(six.tree, "_rocm_sdk_core/rocprofiler-sdk", ["gfx1100"], [old_hip])
    flags = "--root", six.root, "--gpu", "gfx1100"
    report = doctor(*flags)
    assert_mentions(report["text"], "error: rocfft: set ROCM_SDK_TARGET_FAMILY to choose",
                    "librocprofiler-sdk.so.1 needs 5")
    assert len(report["library_problems"]) == 2 and "TARGET_FAMILY" in "".join(report["advice"])
    assert "cannot run on gfx1100: rocfft" in doctor(*flags, "--family", "gfx94X-dcgpu")["text"]


@pytest.mark.parametrize("name", ["hip", "hsa"])
def test_a_copy_in_ld_preload(tmp_path, name):
    six, five = release(tmp_path / "six", "6.3.3"), linux_release(tmp_path / "five", 5)
    other = five.tree.library("./amdhip64", file=five.hip.file) if name == "hip" else five.hsa
    env = {"ROCLOAD_ROOT": six.root, "LD_PRELOAD": other.path,
           "ASAN_OPTIONS": "verify_asan_link_order=0:exitcode=99"}
    report = doctor("--root", six.root, env=env, status=int(name == "hip"))
    assert really_loaded(**env) == (None if name == "hip" else str(six.hip.path))
    assert str(other.path) in report["text"]
    assert name == "hip" or report["advice"][0] == f"take {other.path} out of LD_PRELOAD"


@pytest.mark.needs("Debian's HIP")
def test_advice_on_variables(tmp_path):
    six = release(tmp_path / "six", "6.3.3")
    advice = doctor(env={"ROCM_PATH": tmp_path / "typo", "HIP_PATH": "six"}, cwd=tmp_path)["advice"]
    assert advice[:2] == ["correct ROCM_PATH: there is no such folder",
                          "make HIP_PATH an absolute path, or it is ignored"]

    other = Tree(tmp_path / "other", "linux")
    six.tree.library("./amdhip64", [other.library("good/extra")], file=six.hip.file,
                     flags=[f"-Wl,-rpath,{other.root}/good/lib,--enable-new-dtags"])
    env = {"LD_LIBRARY_PATH": other.library("bad/wrong", file="libextra.so.1").path.parent}
    assert "without LD_LIBRARY_PATH" in doctor("--root", six.root, env=env, status=1)["advice"][0]
    assert doctor("--root", six.root)["loads"]


def test_links_to_nothing_are_no_other_release(tmp_path):
    six = release(tmp_path / "six", "6.3.3")
    six.hip.path.unlink()
    for name in six.hip.file, "libamdhip64.so":
        (six.root / "lib" / name).symlink_to("libamdhip64.so.6.3.1")
    assert doctor("--root", six.root, status=1)["advice"][0].startswith("reinstall package")


def test_a_damaged_file_with_no_link_is_no_other_version(tmp_path):
    six = release(tmp_path / "six", "6.3.3")
    (six.root / "lib/libamdhip64.so.6.3.1").write_bytes(six.hip.path.read_bytes()[:1000])
    six.hip.path.unlink()
    assert_mentions(doctor("--root", six.root, status=1)["text"],
                    "found libamdhip64.so.6.3.1 (truncated", "needs HIP 5, 6 or 7")


def test_it_runs_no_code_of_the_libraries(tmp_path):
    six = release(tmp_path / "six", "6.3.3")
    six.tree.library("./hsa-runtime64", file=six.hsa.file, code=f"""#include <stdio.h>
        __attribute__((constructor)) static void mark(void) {{ fopen("{tmp_path}/ran", "w"); }}""")
    doctor("--gpu", "gfx1100", env={"ROCM_PATH": six.root, "LD_LIBRARY_PATH": six.root / "lib"})
    assert not (tmp_path / "ran").exists()
    assert really_loaded(ROCM_PATH=six.root) and (tmp_path / "ran").exists()


def test_what_rocload_itself_has_loaded_does_not_count(tmp_path):
    """It links libzstd, which a program need not."""
    six = release(tmp_path / "six", "6.3.3")
    zstd = six.tree.library("./zstd")
    six.tree.library("./amd_comgr", [zstd], file=six.comgr.file)
    assert doctor("--root", six.root)["installations"][0]["problems"] == []
    damage(six.tree, zstd, "truncated")
    assert zstd.file in doctor("--root", six.root, status=1)["text"]


@pytest.mark.needs("Debian's HIP")
def test_what_is_beside_rocload_is_not_found(tmp_path):
    six = release(tmp_path / "six", "6.3.3")
    (six.root / "bin").mkdir()
    result = run(shutil.copy(TOOL, six.root / "bin"), "doctor")
    assert "installations:" in result.stdout and str(six.root) not in result.stdout


@pytest.mark.needs("Debian's HIP")
def test_users_text_stays_text(tmp_path):
    six = release(tmp_path / 'a"\x1b[2J\n%s', "6.3.3")
    six.hsa.path.write_text("")
    report = doctor(env={"ROCM_PATH": six.root, "HSA_XNACK": "\x1b]0;x\x07"})
    assert str(six.root) in [each["root"] for each in report["installations"]]
    assert report["variables"] == {"ROCM_PATH": str(six.root), "HSA_XNACK": "\x1b]0;x\x07"}
    assert "\x1b" not in report["text"] and "\n%s" not in report["text"]


def test_many_problems_are_counted(tmp_path):
    six = release(tmp_path / "six", "6.3.3")
    parts = [six.tree.library(f"./part{number}") for number in range(8)]
    six.tree.library("./amdhip64", parts, file=six.hip.file)
    for part in parts:
        part.path.unlink()
    report = doctor("--root", six.root, status=1)
    assert len(report["installations"][0]["problems"]) == 8
    assert "and 5 more" in report["text"] and len(report["text"].splitlines()) <= 24


def test_it_shows_each_variable_that_the_runtime_reads():
    read = {name for layer in ("tree", "core", "gpu", "discover") for path in
            SOURCE.glob(f"runtime/{layer}/*.[ch]")
            for name in re.findall(r'"((?:HSA|HIP|ROC|CUDA|MIOPEN|LD)[A-Z]*_[A-Z_]+)"',
                                   path.read_text())} - {"ROCLOAD_TRACE"}
    assert len(read) > 15
    env = {**dict.fromkeys(read, "/none"), "HSA_OVERRIDE_GFX_VERSION_3": "10.3.0",
           "ROCR_VISIBLE_DEVICES": ""}
    assert doctor(env={**env, "SECRET": "x"}, status=1)["variables"] == env


@pytest.mark.needs("Debian's HIP")
def test_with_no_driver_it_says_so_and_checks_no_code(tmp_path):
    report = doctor(machine=Machine(tmp_path / "machine", driver=None, container="docker"))
    assert report["kfd"] == {"path": "/dev/kfd", "opens": False,
                             "reason": "No such file or directory"}
    assert "executable stack" in report["text"] and len(report["advice"]) == 1
    assert (report["gpus"], report["device_code"]) == ([], [])
    assert_mentions(report["text"], "driver is not loaded", "not checked", "--device /dev/kfd")


def test_the_other_libraries_are_judged_with_no_gpu(tmp_path):
    six = release(tmp_path / "six", "6.3.3")
    rocblas = six.tree.library("./rocblas", [six.hip])
    six.tree.library("./MIOpen", [rocblas])
    six.tree.library("./rocrand", [six.hip])
    whole = doctor("--root", six.root)
    assert "libraries: 7 would load\n" in whole["text"] and whole["library_problems"] == []
    six.tree.library("./other", file=rocblas.file)
    report = doctor("--root", six.root)
    assert_mentions(report["text"], "6 would load, but not miopen\n", rocblas.function)
    assert report["library_problems"][0]["fix"] in report["advice"]
    damage(six.tree, rocblas, "truncated")
    report = doctor("--root", six.root)
    assert "but not miopen, rocblas\n" in report["text"] and len(report["library_problems"]) == 1


def test_a_bad_day_still_fits_one_screen(tmp_path):
    six = release(tmp_path / "six", "6.3.3")
    lost = six.tree.library("./lost")
    for name in "rocblas hipblas rocfft hipfft rocrand hiprand rocsolver rocsparse MIOpen".split():
        fat_library(six.tree, f"./{name}", ["gfx1030"], [lost])
    lost.path.unlink()
    report = doctor("--root", six.root, machine=Machine(tmp_path / "m", "gfx902", *["gfx1030"] * 8))
    assert_mentions(report["text"], "but not hipblas, hipfft,", "cannot run on gfx902")
    assert len(report["text"].splitlines()) <= 24


def test_it_fails_as_a_load_does_if_rocload_root_is_wrong(tmp_path):
    env = {"ROCM_PATH": release(tmp_path / "six", "6.3.3").root, "ROCLOAD_ROOT": "/nonexistent"}
    report = doctor(env=env, status=1)
    assert really_loaded(**env) is None
    assert not report["loads"] and report["installations"][0]["loads"]


@pytest.mark.parametrize("home", ["ada", "ada/", "link", "ada lovelace"])
@pytest.mark.needs("Debian's HIP")
def test_the_text_does_not_name_the_home_folder(tmp_path, home):
    real = tmp_path / home.replace("link", "ada")
    (tmp_path / "link").symlink_to(real)
    six = release(real / "venv/lib/python3.11/site-packages", "6.3.3")
    six.tree.library("./other", file=six.hsa.file)
    home = f"{tmp_path}/{home}"
    report = doctor(env={"HOME": home, "VIRTUAL_ENV": f"{home.rstrip('/')}/venv",
                         "LD_LIBRARY_PATH": f"{real}:{tmp_path}/adam:/mnt{real}:{real}/lib"})
    assert_mentions(report["text"], "  ~/venv/lib/python3.11/site-packages: would not load",
                    "(~/venv/", "VIRTUAL_ENV=~/venv",
                    f"LD_LIBRARY_PATH=~:{tmp_path}/adam:/mnt{real}:~/lib")
    assert report["text"].count("/ada") == 2
    assert str(six.root) in [each["root"] for each in report["installations"]]


def test_a_command_in_the_home_folder_can_still_be_pasted(tmp_path):
    six = release(tmp_path / "ada/my rocm", "6.3.3")
    six.tree.library("./hsa-runtime64", file=six.hsa.file, code=static_tls(65536))
    env = {"HOME": tmp_path / "ada"}
    text = doctor("--root", six.root, env=env, status=1)["text"]
    variables = re.search("start the program with (.*);", text)[1]
    assert "/ada" not in text
    assert run("sh", "-c", f"{variables} printenv LD_LIBRARY_PATH", env=env).stdout == (
        f"{six.hsa.path.parent}\n")
