"""rocload_list_gpus() against real HIP, which runs over a mock HSA runtime."""

from pathlib import Path

import pytest

from harness.gpu_check import GpuCheck
from harness.real import debian_rocm_7, rocm_prefix
from harness.tools import WARNINGS, run

VALUES = ["", " ", "0", "2,0", "0,0,1", "2,x,1", "1,3,0", "-1", "0,", ",0", "0,,1", "0, 1", " 0",
          "1 ", "01", "+1", "0x1", "1.0", '"1,2"', '"1', '1"', '""', '"0","1"', "'1'", "all",
          "4294967297", "GPU-ab34,0", "GPU-AB34", "gpu-ab34", "GPU-ab", "GPU-", "GPU-XX", "GPU-0",
          "GPU-ab12000000000001,0,2", "GPU-ab120000000000011"]
SETTINGS = [{}, *({name: value} for name in ("HIP", "CUDA") for value in VALUES),
            *({"HIP": hips, "CUDA": cudas} for hips in ("", "0", '""') for cudas in ("", "1"))]
COUNT = "int hipGetDeviceCount(int *); int main(void) { int n; hipGetDeviceCount(&n); return 0; }"


def hip_6():
    return rocm_prefix() / "lib/libamdhip64.so.6", []


def hip_7():
    root, (*start, glibc) = debian_rocm_7()
    folder = root / "lib/x86_64-linux-gnu"
    return folder / "libamdhip64.so.7", [*start, f"{glibc}:{folder}"]


@pytest.mark.parametrize("release", [hip_6, hip_7])
def test_the_list_is_that_of_hip(linux, tmp_path, release):
    hip, start = release()
    run("gcc", *WARNINGS, "-rdynamic", "-x", "c", "-", Path(__file__).with_name("mock_hsa.c"),
        "-x", "none", hip, f"-Wl,-rpath,{hip.parent},--allow-shlib-undefined",
        "-o", tmp_path / "count", stdin=COUNT)
    check = GpuCheck(linux, [])
    check.set_gpus({"processor": "gfx1100", "unique_id": 0xab12000000000001}, "gfx1036",
                   {"processor": "gfx1201", "unique_id": 0xab34000000000002})
    ours, hips = {}, {}
    for setting in SETTINGS:
        env = {f"{name}_VISIBLE_DEVICES": value for name, value in setting.items()}
        ours[str(setting)] = [each.split()[1] for each in check.gpus(**env)[2]]
        hips[str(setting)] = run(*start, tmp_path / "count", env=env).stdout.split()
    assert hips["{}"] == ["1", "2", "3"]
    assert {key: (ours[key], hips[key]) for key in ours if ours[key] != hips[key]} == {}
