"""The device code of Debian's libraries. Those of ROCm 7.2.4 run on request: ROCLOAD_ROCM_7=1."""

import json
import re

from harness.gpu import bytes_read, describe, objdump_bundles
from harness.real import debian_rocm_7
from harness.tools import DEBIAN_LIBRARIES, assert_mentions, rocload

ROCRAND = DEBIAN_LIBRARIES / "librocrand.so.1"
HIPBLASLT = "gfx1100 gfx1101 gfx1102 gfx1151 gfx1200 gfx1201 gfx908 gfx90a".split()
ROCBLAS = sorted(HIPBLASLT + "gfx1010 gfx1030 gfx803 gfx900 gfx906 gfx942".split())


def libraries_7():
    return debian_rocm_7()[0] / "lib/x86_64-linux-gnu"


def processors(targets):
    return sorted({target.split(":")[0] for target in targets})


def test_rocrand_agrees_with_llvm_objdump():
    record = describe(ROCRAND)
    assert [record["targets"]] * record["bundles"] == objdump_bundles(ROCRAND)
    assert "gfx1030" in record["targets"] and record["partial"] == []
    assert bytes_read(ROCRAND.resolve()) < 128 << 10


def test_which_gpus_rocrand_runs_on():
    gpus = {"gfx803": "yes", "gfx90a": "yes", "gfx900": "unknown", "gfx900:xnack+": "no",
            "gfx1031": "no"}
    assert describe(ROCRAND, *(f"--gpu={gpu}" for gpu in gpus), status=1)["gpus"] == gpus


def test_hip_itself_has_no_device_code():
    assert describe(DEBIAN_LIBRARIES / "libamdhip64.so.5", "--gpu", "gfx1100")["state"] == "none"


def test_rocblas_7_agrees_with_llvm_objdump():
    path = libraries_7() / "librocblas.so.5"
    record = describe(path)
    assert processors(record["targets"]) == ROCBLAS and record["partial"] == []
    assert [record["targets"]] * record["bundles"] == objdump_bundles(path)
    assert bytes_read(path.resolve()) < path.stat().st_size // 20


def test_hipblaslt_7_has_its_targets_from_its_data():
    path = libraries_7() / "libhipblaslt.so.1"
    assert describe(path, "--gpu", "gfx1100", "--strict")["targets"] == HIPBLASLT
    assert_mentions(rocload("targets", path, "--gpu", "gfx1030", status=1).stderr,
                    "hipblaslt", "gfx1030", "gfx1100")


def test_each_tensile_code_object_is_for_the_gpu_in_its_name():
    folders = [libraries_7() / name for name in ("rocblas", "hipblaslt")]
    files = [str(path) for folder in folders for path in folder.rglob("*")
             if path.suffix in (".co", ".hsaco") and not path.is_symlink()]
    result = rocload("targets", *folders, "--format", "json", "--gpu", "gfx1100", "--strict")
    records = json.loads(result.stdout)
    assert len(files) > 1000 and sorted(each["path"] for each in records) == sorted(files)
    for record in records:
        named = re.findall(r"gfx[\da-f]+", record["path"].rsplit("/", 1)[1])
        assert processors(record["targets"]) == (named or HIPBLASLT), record
