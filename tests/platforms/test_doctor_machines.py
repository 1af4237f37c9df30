"""rocload doctor on a machine made for it: no ROCm in its folders, and a driver's files."""

import json
import re

from harness.gpu import fat_library, write_topology
from harness.releases import linux_release
from harness.tools import DEBIAN_LIBRARIES, TOOL, assert_mentions, run


def doctor_in_sandbox(*mounts, status):
    own = [TOOL, DEBIAN_LIBRARIES / "ld-linux-x86-64.so.2",
           *re.findall(r"/\S+", run("ldd", TOOL).stdout)]
    words = [word for path in own for word in ("--ro-bind", path, path)]
    return json.loads(run("bwrap", "--die-with-parent", "--dev", "/dev", "--bind", "/proc", "/proc",
                          *words, *mounts, TOOL, "doctor", "--format", "json",
                          status=status).stdout)


def test_a_machine_with_no_rocm():
    report = doctor_in_sandbox(status=1)
    assert (report["installations"], report["chosen"]) == ([], None)
    assert_mentions(report["problems"][0]["message"], "HIP is not installed", "/opt/rocm (no such")


def test_two_releases_in_opt_and_a_gpu_that_one_library_lacks(tmp_path):
    linux_release(tmp_path / "opt/rocm-7.2.4", 7)
    six = linux_release(tmp_path / "opt/rocm-6.3.3")
    (tmp_path / "opt/rocm").symlink_to("rocm-6.3.3")
    fat_library(six.tree, "./rocrand", ["gfx1030"], compress=True)
    report = doctor_in_sandbox(
        "--ro-bind", tmp_path / "opt", "/opt", "--dev-bind", "/dev/null", "/dev/kfd",
        "--dev-bind", "/dev/null", "/dev/dri/renderD128", "--ro-bind",
        write_topology(tmp_path / "nodes", ["gfx1100"]), "/sys/class/kfd/kfd/topology/nodes",
        status=0)
    assert [(each["root"], each["found_by"]) for each in report["installations"]] == [
        ("/opt/rocm-6.3.3", "/opt/rocm"), ("/opt/rocm-7.2.4", "/opt/rocm-*")]
    assert report["gpus"] == [
        {"target": "gfx1100", "node": 1, "overridden": False, "real_processor": "gfx1100"}]
    assert report["kfd"] == {"path": "/dev/kfd", "opens": True, "reason": None}
    assert report["advice"] == ["install a build of ROCm for gfx1100"]
