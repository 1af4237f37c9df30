"""rocload_list_gpus(), on topology folders in the kernel's format. No real GPU is used."""

import re

import pytest

from harness.gpu import CLANG, describe, library_of_bundles, plain_bundle
from harness.gpu_check import GpuCheck
from harness.tools import run
from harness.trees import Tree

THREE = [{"processor": "gfx1100", "unique_id": 0xab12000000000001},
         {"processor": "gfx1036"}, {"processor": "gfx1201", "unique_id": 0xab34000000000002}]


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    return GpuCheck(Tree(tmp_path_factory.mktemp("topology") / "root", "linux"), [])


def targets(check, **env):
    status, message, gpus = check.gpus(**env)
    assert (status, message) == ("OK", "")
    return [each.split()[0] for each in gpus]


def test_nodes_go_by_number_and_the_step_is_hex(check):
    check.set_gpus(*["gfx803"] * 8, {"processor": "gfx90a", "compute_units": 110, "sramecc": True},
                   "gfx90c", {"processor": "gfx1101", "compute_units": 60}, "gfx1390")
    assert check.gpus()[2][7:] == [
        "gfx803 8 64 gfx803", "gfx90a:sramecc+ 9 110 gfx90a", "gfx90c 10 64 gfx90c",
        "gfx1101 11 30 gfx1101", "gfx1390 12 32 gfx1390"]


def test_more_gpus_than_fit(check):
    check.set_gpus(*["gfx900"] * 13)
    status, _, gpus = check.gpus()
    assert (status, len(gpus)) == ("BUFFER_TOO_SMALL", 12)


def test_features_follow_their_variables_where_the_processor_has_them(check):
    check.set_gpus({"processor": "gfx906", "sramecc": True}, "gfx908", "gfx1010",
                   {"processor": "gfx1030", "sramecc": True})
    assert targets(check) == ["gfx906:sramecc+", "gfx908:sramecc-", "gfx1010", "gfx1030"]
    assert targets(check, HSA_XNACK=1, HSA_ENABLE_SRAMECC=0) == [
        "gfx906:sramecc-:xnack+", "gfx908:sramecc-:xnack+", "gfx1010:xnack+", "gfx1030"]


def test_the_first_revision_of_gfx1250_is_strict_on_request(check):
    properties = check.set_gpus("gfx1250", "gfx1250") / "1/properties"
    properties.write_text(re.sub(r"capability \d+", "capability 0", properties.read_text()))
    assert targets(check) == ["gfx1250:sramecc-"] * 2
    assert targets(check, HSA_DISABLE_GFX12_STRICT=0) == [
        "gfx1250-strict:sramecc-", "gfx1250:sramecc-"]


def test_each_processor_has_the_features_that_llvm_gives_it(check, tmp_path):
    cpus = run(CLANG, "--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus")
    processors = re.findall(r"\bgfx[\da-f]+$", cpus.stdout + cpus.stderr, re.M)
    assert len(processors) > 40 and "gfx1251" in processors
    for processor in processors:
        run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-filetype=obj",
            "-o", tmp_path / "empty.o")
        flags = run("llvm-readobj-22", "-h", tmp_path / "empty.o").stdout
        check.set_gpus(processor)
        assert targets(check, HSA_XNACK=1, HSA_ENABLE_SRAMECC=1) == [processor + "".join(
            f":{each}+" for each in ("sramecc", "xnack") if f"{each.upper()}_ANY" in flags)]


@pytest.mark.parametrize("processor, generic", [
    ("gfx1154", "gfx11-generic"), ("gfx1172", "gfx11-7-generic"), ("gfx1251", "gfx12-5-generic"),
    ("gfx1310", "gfx13-generic")])
def test_a_processor_that_is_newer_than_clang_takes_its_generic_code(linux, processor, generic):
    library = library_of_bundles(linux, "p/a", [plain_bundle([generic])])
    assert describe(library.path, "--gpu", processor, "--gpu", "gfx1201", status=1)["gpus"] == {
        processor: "yes", "gfx1201": "no"}


def test_the_override_replaces_every_target_but_for_a_nodes_own(check):
    check.set_gpus(*THREE)
    env = {"HSA_OVERRIDE_GFX_VERSION": "10.3.0", "HSA_OVERRIDE_GFX_VERSION_2": "9.0.12"}
    assert targets(check, **env) == ["gfx1030", "gfx90c", "gfx1030"]
    assert [each.split()[3] for each in check.gpus(**env)[2]] == ["gfx1100", "gfx1036", "gfx1201"]


@pytest.mark.parametrize("value", ["gfx1030", "10.3", "10.3.0.1", "10.3.0 ", "9.0.a", "64.0.0", ""])
def test_a_bad_override_leaves_no_gpu(check, value):
    check.set_gpus(*THREE)
    status, message, gpus = check.gpus(HSA_OVERRIDE_GFX_VERSION=value)
    assert (status, gpus) == ("NO_GPU", []) and f'VERSION is "{value}"' in message


@pytest.mark.parametrize("env, nodes", [
    ({"ROCR": "2,0"}, [3, 1]), ({"ROCR": " 1 , 2"}, [2, 3]), ({"ROCR": "0,x,1"}, [1]),
    ({"ROCR": "0,0,1"}, [1]), ({"ROCR": "1,3,0"}, [2]), ({"ROCR": ""}, []), ({"ROCR": "-1"}, []),
    ({"ROCR": "GPU-AB34,0"}, [3, 1]), ({"ROCR": "GPU-ab"}, []), ({"ROCR": "GPU-0000"}, []),
    ({"HIP": "0,0,1"}, [1, 2]), ({"HIP": "2,x,1"}, [3]), ({"HIP": ""}, []),
    ({"HIP": "-1"}, []), ({"CUDA": "1"}, [2]), ({"CUDA": "1", "HIP": ""}, []),
    ({"HIP": "0", "CUDA": "1"}, [1]), ({"ROCR": "2,1", "HIP": "1"}, [2]),
    ({"ROCR": "2", "HIP": "2"}, []), ({"HIP": "99999999999999999999"}, []),
    ({"CUDA": ""}, []), ({"ROCR": "0x1"}, [2]),
], ids=str)
def test_the_visible_devices(check, env, nodes):
    check.set_gpus(*THREE)
    status, message, gpus = check.gpus(**{f"{key}_VISIBLE_DEVICES": env[key] for key in env})
    assert [int(each.split()[1]) for each in gpus] == nodes
    assert status == ("OK" if nodes else "NO_GPU")
    assert nodes or f"; try: unset {list(env)[-1]}_VISIBLE_DEVICES" in message


def test_a_node_that_cannot_be_read_is_passed_over(check):
    nodes = check.set_gpus(*THREE)
    (nodes / "1/properties").unlink()
    (nodes / "2/properties").write_text("")
    assert targets(check, HIP_VISIBLE_DEVICES=0) == ["gfx1201"]


def test_only_a_cpu(check):
    check.set_gpus()
    assert check.gpus()[0] == "NO_GPU"


def test_a_kernel_that_gives_no_version_cannot_tell(check):
    properties = check.set_gpus("gfx900") / "1/properties"
    properties.write_text(re.sub(r"gfx_target_version.*\n", "", properties.read_text()))
    assert check.gpus()[0] == "CANNOT_TELL"
    assert targets(check, HSA_OVERRIDE_GFX_VERSION="9.0.0") == ["gfx900"]
