"""The oldest CMake that rocload takes, and CMake 4: as a project, a package and a subproject."""

import os

import pytest

from consumers import test_cmake as consumer
from harness.native import assert_native_suite_passes
from harness.real import cjson_source, conda_prefix
from harness.tools import SOURCE, run


@pytest.fixture(autouse=True, params=["3.22", "4"])
def cmake(request, monkeypatch):
    """Puts that release first on PATH."""
    prefix = conda_prefix(f"cmake-{request.param}", f"cmake={request.param}")
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=os.pathsep)
    assert run("cmake", "--version").stdout.startswith(f"cmake version {request.param}.")


def test_the_project_and_its_package(tmp_path):
    """Ninja Multi-Config has a folder for each configuration, as Visual Studio does."""
    build, installed = tmp_path / "build", tmp_path / "installed"
    run("cmake", "-S", SOURCE, "-B", build, "-G", "Ninja Multi-Config", "-Werror=dev",
        "-Werror=deprecated", "-DCMAKE_DISABLE_FIND_PACKAGE_cJSON=ON",
        f"-DROCLOAD_CJSON_URL=file://{cjson_source()}/cjson_1.7.15.orig.tar.gz")
    run("cmake", "--build", build, "--config", "Debug")
    assert_native_suite_passes(build, "-C", "Debug")
    run("cmake", "--install", build, "--config", "Debug", "--prefix", installed)
    for generator in "Ninja", "Unix Makefiles":
        consumer.test_find_package_rebuilds_exactly_when_it_must(
            tmp_path / generator, installed, generator)
        consumer.test_stubs_follow_the_library_and_the_list(
            tmp_path / f"{generator} stubs", installed, generator, "")


@pytest.mark.parametrize("way, generator", [("subdirectory", "Unix Makefiles"), ("fetch", "Ninja")])
def test_as_a_subproject(tmp_path, way, generator):
    consumer.test_as_a_subproject_it_adds_nothing_of_its_own(
        tmp_path / "my project", tmp_path, way, generator)
