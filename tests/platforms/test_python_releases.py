"""The generated package on the oldest Python that the SDK takes, and on conda-forge's newest."""

import sys

import pytest

from consumers import test_python_patterns as patterns
from harness.python import make_package, python
from harness.real import conda_prefix, rocm_wheels
from harness.tools import assert_mentions
from harness.trees import Tree
from harness.wheels import install_wheels


@pytest.fixture(autouse=True, params=["python=3.9", "python>=3.14"])
def interpreter(request, monkeypatch):
    prefix = conda_prefix(request.param.replace(">=", "-from-").replace("=", "-"), request.param)
    monkeypatch.setattr(sys, "executable", str(prefix / "bin/python"))
    monkeypatch.setenv("PYTHONWARNINGS", "error")


@pytest.mark.parametrize("form", ["native", "pure"])
def test_the_interface(linux, form):
    built = install_wheels(linux)
    make_package(linux.root, linux.manifest(linux.scan({"extends": "rocm"}).manifest), form,
                 flags=["--platform", "linux"])
    own = linux.library("../own/hsa", file=built["hsa"].file)
    built["rocfft"].path.unlink()
    assert_mentions(python(linux.root, f"""
        assert sys.version_info[:2] == (3, 9) or sys.version_info >= (3, 14)
        rocm_sdk.initialize_process(preload_shortnames=["miopen"], check_version=re.compile("7"),
                                    fail_on_version_mismatch=True)
        assert is_global("miopen_value") and not is_mapped({str(built["hsa"].path)!r})
        assert ctypes.CDLL("libamdhip64.so").amdhip64_value()
        print(*rocm_sdk.find_libraries("rccl"), rocm_sdk.ALL_LIBRARIES["rccl"].package)
        print(raises(FileNotFoundError, rocm_sdk.preload_libraries, "hipfft"))
        print(raises(ModuleNotFoundError, rocm_sdk.preload_libraries, "MIOpen"))
    """, env={"LD_PRELOAD": own.path}), f"{built['rccl'].path} libraries", "needed by hipfft",
                    'the nearest name is "miopen"')


def test_patterns(tmp_path):
    patterns.test_linux_wheels(tmp_path, "the Windows job")
    patterns.test_the_best_match(Tree(tmp_path / "other", "linux"))


def test_real_rocm(linux):
    (linux.root / "_rocm_sdk_core").symlink_to(rocm_wheels() / "_rocm_sdk_core")
    make_package(linux.root, linux.manifest(linux.scan([{"name": "amdhip64"}]).manifest), "pure")
    assert python(linux.root, """
        rocm_sdk.preload_libraries("amdhip64")
        version = ctypes.c_int()
        rocm_sdk._ALL_CDLLS["amdhip64"].hipRuntimeGetVersion(ctypes.byref(version))
        print(version.value)""") == "60342134\n"
