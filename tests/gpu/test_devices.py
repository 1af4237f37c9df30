"""The device files: which GPUs ROCr would take, and the advice for each kind of machine."""

import shutil

import pytest

from harness.gpu import fat_library
from harness.gpu_check import GpuCheck
from harness.loader import injecting
from harness.machines import GROUP, Machine
from harness.releases import linux_release
from harness.tools import assert_mentions, doctor
from harness.trees import Tree

WSL = "6.6.87.2-microsoft-standard-WSL2"


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    tree = Tree(tmp_path_factory.mktemp("devices") / "root", "linux")
    return GpuCheck(tree, [tree.entry(fat_library(tree, "p/rand", ["gfx1030"]))], has_devices=True)


def gpus_of(check, machine, *more, **env):
    check.before = [*machine.words, *more]
    return check.gpus(**env, ASAN_OPTIONS="detect_leaks=0")


def test_a_gpu_whose_render_node_is_absent_or_forbidden_is_skipped(check, tmp_path):
    machine = Machine(tmp_path / "m", "gfx900", "gfx1032", "gfx1100")
    forbidden = injecting("openat", "EPERM", "-P", "/dev/dri/renderD128")
    assert len(gpus_of(check, machine)[2]) == 3
    two = ("OK", "", ["gfx1032 2 32 gfx1032", "gfx1100 3 32 gfx1100"])
    assert gpus_of(check, machine, *forbidden) == two
    (machine.dev / "dri/renderD128").unlink()
    assert gpus_of(check, machine) == two
    assert gpus_of(check, machine, ROCR_VISIBLE_DEVICES=0, HSA_OVERRIDE_GFX_VERSION_1="10.3.0")[
        2] == ["gfx1030 2 32 gfx1032"]
    assert "HSA_OVERRIDE_GFX_VERSION_1=10.3.0" in check("rand").message


def without(name):
    return lambda machine: (shutil.rmtree if name == "dri" else type(machine.dev).unlink)(
        machine.dev / name)


def for_group(name):
    return lambda machine: machine.leave_to_group(name)


DEVICES = "--device /dev/kfd --device /dev/dri"
FAULTS = {
    "no render node": ({}, without("dri"), "/dev/dri/renderD129: No such", "/dev/kfd and /dev/dri"),
    "no render node in a container": ({"container": "docker"}, without("dri"), "/dev/dri", DEVICES),
    "a node that a cgroup hides": (
        {"container": "docker"},
        lambda machine: [(machine.nodes / f"{n}/properties").write_text("") for n in (1, 2)],
        "/dev/dri: Operation not permitted", DEVICES),
    "no kfd in a container": ({"container": "podman"}, without("kfd"), "/dev/kfd: No", DEVICES),
    "one render node is another group's": (
        {}, for_group("dri/renderD129"), "/dev/dri/renderD129: Permission", f"-aG {GROUP} $USER"),
    "kfd is another group's": ({}, for_group("kfd"), "/dev/kfd: Permission", "log in again"),
    "the same in Docker": ({"container": "docker"}, for_group("kfd"), "", f"--group-add {GROUP},"),
    "the same in Podman": ({"container": "podman"}, for_group("kfd"), "", "keep-groups"),
    "kfd is no group's": ({}, lambda machine: (machine.dev / "kfd").chmod(0), "", "udev rule"),
    "no driver": ({"driver": None}, None, "not loaded", "modprobe amdgpu"),
    "no driver on the host": ({"driver": None, "container": "docker"}, None, "", "on the host"),
    "no GPU of AMD's": ({"driver": None, "vendor": 0x10de}, None, "PCI bus", None),
    "WSL with no dxg": ({"driver": None, "kernel": WSL}, None, "/dev/dxg", "driver in Windows"),
    "a container in WSL": ({"driver": None, "kernel": WSL, "container": "docker"}, None,
                           "/dev/dxg", "with --device /dev/dxg"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_check_and_doctor_give_the_one_advice_that_applies(check, tmp_path, fault):
    kind, spoil, problem, advice = FAULTS[fault]
    machine = Machine(tmp_path / "m", "gfx1030", "gfx1030", **kind)
    if spoil:
        spoil(machine)
    status, message, gpus = gpus_of(check, machine)
    assert (status, gpus, check("rand").message) == ("NO_GPU", [], message)
    seven = linux_release(tmp_path / "seven", 7)
    seven.tree.library("./amdhip64", file=seven.hip.file)  # with no HSA runtime to judge
    report = doctor("--root", seven.root, machine=machine)
    assert message == "; try: ".join([report["gpu_problem"], *report["advice"]])
    assert_mentions(report["gpu_problem"], problem)
    assert [advice in each for each in report["advice"]] == [True] * bool(advice)


def test_under_wsl_the_target_must_be_named(check, tmp_path):
    status, message, _ = gpus_of(check, Machine(tmp_path / "m", driver="dxg", kernel=WSL))
    assert status == "CANNOT_TELL" and "under WSL; name the target" in message
    assert check("rand", "gfx1030").status == "OK"
