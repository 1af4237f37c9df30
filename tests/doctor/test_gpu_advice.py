"""What doctor advises about GPUs, on machines that are made for it."""

import json

import pytest

from harness.gpu import fat_library, split_library, write_kpack
from harness.gpu_check import GpuCheck, tensile_folder
from harness.machines import Machine
from harness.real import debian_rocm_7, rocm_prefix
from harness.releases import linux_release
from harness.tools import MANIFESTS, assert_mentions, doctor, run

DETECTION = {"HSA_ENABLE_DXG_DETECTION": 1}
KNOWS_WSL = 'const char *device(void) { return "/dev/dxg"; }'


@pytest.fixture(scope="module")
def rocm(tmp_path_factory):
    """Its hipBLASLt is for fewer GPUs than its rocBLAS, as in every real release."""
    six = linux_release(tmp_path_factory.mktemp("advice") / "six")
    hipblaslt = six.tree.library("./hipblaslt")
    rocblas = fat_library(six.tree, "./rocblas", ["gfx906:xnack-", "gfx1030", "gfx1201"],
                          [six.hip, hipblaslt])
    six.tree.library("./MIOpen", [rocblas])
    tensile_folder(six.root / "lib/rocblas/library", "gfx906", "gfx1030", "gfx1201")
    tensile_folder(six.root / "lib/hipblaslt/library", "gfx1201")
    manifest = {**json.loads((MANIFESTS / "rocm.json").read_text()), "roots": [str(six.root)]}
    return six, GpuCheck(six.tree, manifest, portable=True, has_devices=True)


@pytest.mark.parametrize("gpus, env, advice", [
    (["gfx902", "gfx1030"], {}, "hide the gfx902: HIP_VISIBLE_DEVICES=1"),
    (["gfx1201"], {"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}, "unset HSA_OVERRIDE_GFX_VERSION"),
    (["gfx1031", "gfx90c"], {"HSA_OVERRIDE_GFX_VERSION": "10.3.0"},
     "unset HSA_OVERRIDE_GFX_VERSION; or hide the gfx90c: HIP_VISIBLE_DEVICES=0"),
    (["gfx1032"], {},
     "run gfx1030's code with HSA_OVERRIDE_GFX_VERSION=10.3.0, which AMD does not support"),
    (["gfx803"], {}, "install a build of ROCm for gfx803"),
    (["gfx1030"], {"CUDA_VISIBLE_DEVICES": ""}, "unset CUDA_VISIBLE_DEVICES"),
    (["gfx906"], {"HSA_XNACK": 1}, "set HSA_XNACK=0"),
    (["gfx906"], {}, "name the whole target, or set HSA_XNACK"),
    (["gfx1030"], {"ROCBLAS_TENSILE_LIBPATH": "/none"}, "correct or unset ROCBLAS_TENSILE_LIBPATH"),
    (["gfx906"], {"HSA_OVERRIDE_GFX_VERSION": "9.0.8"}, "unset HSA_OVERRIDE_GFX_VERSION"),
    (["gfx1030"], {}, None),
], ids=str)
def test_doctor_gives_the_way_out_that_the_check_gives(rocm, tmp_path, gpus, env, advice):
    six, check = rocm
    machine = Machine(tmp_path / "machine", *gpus)
    check.before = machine.words
    report, answer = doctor("--root", six.root, machine=machine, env=env), check("rocblas", **env)
    assert report["advice"] == answer.message.split("; try: ")[1:] == [advice] * bool(advice)
    assert (answer.status == "OK") == (advice is None)


def test_a_library_fails_with_the_one_that_it_relies_on(rocm):
    six, check = rocm
    assert check("miopen", "gfx803").library == "rocblas"
    assert_mentions(doctor("--root", six.root, "--gpu", "gfx803")["text"],
                    "cannot run on gfx803: hipblaslt, miopen, rocblas\n",
                    "    miopen: through rocblas: it has no device code")


def test_a_gpu_that_is_out_of_reach_is_a_way_out_if_the_others_fail(rocm, tmp_path):
    machine = Machine(tmp_path / "machine", "gfx1030", "gfx803", "gfx1201", container="docker")
    (machine.dev / "dri/renderD128").unlink()
    flags = "--root", rocm[0].root
    assert doctor(*flags, machine=machine, env={"HIP_VISIBLE_DEVICES": 1})["advice"] == []
    (machine.dev / "dri/renderD130").unlink()
    assert doctor(*flags, machine=machine)["advice"] == [
        "to reach another GPU, start the container with --device /dev/kfd --device /dev/dri"]


def test_an_override_is_shown_beside_the_real_processor(tmp_path):
    report = doctor("--root", linux_release(tmp_path / "six").root,
                    machine=Machine(tmp_path / "machine", "gfx1201"),
                    env={"HSA_OVERRIDE_GFX_VERSION": "10.3.0"})
    assert report["gpus"] == [
        {"target": "gfx1030", "node": 1, "overridden": True, "real_processor": "gfx1201"}]
    assert_mentions(report["text"], "gfx1030 (really a gfx1201)", "- unset HSA_OVERRIDE")


def test_a_device_wheel_is_the_advice(tmp_path):
    six = linux_release(tmp_path / "site", package="_rocm_sdk_core")
    write_kpack(split_library(six.tree, "_rocm_sdk_libraries/rocrand"), "gfx942")
    assert doctor("--root", six.root, machine=Machine(tmp_path / "machine", "gfx1100"))[
        "advice"] == ["pip install rocm-sdk-device-gfx1100"]


class Wsl:
    """A release under WSL, where the loader's search has libdxcore."""

    def __init__(self, folder, version, needs=(), code=KNOWS_WSL, flags=()):
        self.machine = Machine(folder / "machine", driver="dxg")
        self.release = made = linux_release(folder / "rocm", int(version[0]))
        self.dxcore = made.tree.library("../wsl/dxcore", file="libdxcore.so")
        made.tree.library("./hsa-runtime64", [self.dxcore] * len(needs), file=made.hsa.file,
                          code=code, flags=flags)
        (made.root / ".info").mkdir()
        (made.root / ".info/version").write_text(version)

    def __call__(self, **env):
        """The problem, and the advice."""
        report = doctor("--root", self.release.root, machine=self.machine,
                        env={"LD_LIBRARY_PATH": self.dxcore.path.parent, **env})
        assert report["kfd"]["path"] == "/dev/dxg" and "amdgpu" not in report["text"]
        assert (report["wsl_problem"] or "") in report["text"]
        return report["wsl_problem"], report["advice"]


def test_wsl_with_a_runtime_that_knows_only_kfd(tmp_path):
    wsl = Wsl(tmp_path, "6.3.3", code="")
    assert wsl() == (f"{wsl.release.hsa.path} knows only /dev/kfd",
                     ["install ROCm 7.1 or later, with AMD's librocdxg"])


def test_wsl_with_the_runtime_that_was_built_for_it(tmp_path):
    assert Wsl(tmp_path, "6.4.2", needs=["dxcore"], code="")() == (None, [])


def test_wsl_with_rocm_7_2_one_step_at_a_time(tmp_path):
    wsl = Wsl(tmp_path, "7.2.4")
    folder = wsl.release.hsa.path.parent
    problem, advice = wsl()
    assert "HSA_ENABLE_DXG_DETECTION is not 1" in problem and advice == [
        "set HSA_ENABLE_DXG_DETECTION=1", "install AMD's librocdxg, and run ldconfig"]
    rocdxg = wsl.release.tree.library("./rocdxg")
    assert wsl(**DETECTION) == ("libhsa-runtime64.so.1 would not find librocdxg.so",
                                [f"in {folder}, make librocdxg.so a link to {rocdxg.file}"])
    (folder / "librocdxg.so").symlink_to(rocdxg.file)
    assert wsl(**DETECTION)[1] == [f"add {folder} to LD_LIBRARY_PATH"]
    assert "libdxcore.so" in wsl(**DETECTION, LD_LIBRARY_PATH=folder)[0]
    assert wsl(**DETECTION, LD_LIBRARY_PATH=f"{folder}:{wsl.dxcore.path.parent}") == (None, [])


def test_wsl_with_a_runtime_whose_runpath_leads_to_librocdxg(tmp_path):
    wsl = Wsl(tmp_path, "7.2.4", flags=["-Wl,-rpath,$ORIGIN,--enable-new-dtags"])
    wsl.release.tree.library("./rocdxg", file="librocdxg.so")
    assert wsl(**DETECTION) == (None, [])


def test_wsl_with_a_later_runtime_needs_no_variable_and_no_link(tmp_path):
    wsl = Wsl(tmp_path, "7.13.0")
    assert "librocdxg.so" in wsl()[0]
    wsl.release.tree.library("./rocdxg")
    assert wsl() == (None, [])
    assert wsl(HSA_ENABLE_DXG_DETECTION=0) == ("HSA_ENABLE_DXG_DETECTION is 0",
                                               ["set HSA_ENABLE_DXG_DETECTION=1"])


def test_wsl_with_real_6_3_3(tmp_path):
    report = doctor("--root", rocm_prefix(), machine=Machine(tmp_path / "machine", driver="dxg"))
    assert report["wsl_problem"].endswith("libhsa-runtime64.so.1 knows only /dev/kfd")


def test_real_7_2_4_opens_what_doctor_says_that_it_does(tmp_path):
    root, (*start, glibc) = debian_rocm_7()
    folder = root / "lib/x86_64-linux-gnu"
    run("gcc", "-x", "c", "-", "-x", "none", folder / "libhsa-runtime64.so.1",
        "-Wl,--allow-shlib-undefined", "-o", tmp_path / "init",
        stdin="int hsa_init(void); int main(void) { return hsa_init() != 0; }")
    words = [*Machine(tmp_path / "machine", driver="dxg").words, "strace", "-e", "trace=openat",
             *start, f"{glibc}:{folder}", tmp_path / "init"]
    assert "dxg" not in run(*words, status=1).stderr
    assert_mentions(run(*words, env=DETECTION, status=None).stderr, '"/dev/dxg"', '/librocdxg.so"')
