"""pip, with conda-forge's scikit-build-core in place of the one that it would download."""

import pytest

from harness.pages import run_page
from harness.real import cjson_source, conda_prefix, needed
from harness.tools import SOURCE, copy_checkout, rocload, run

pytestmark = pytest.mark.needs("cmake")
OFFLINE = {"PIP_NO_INDEX": 1, "PIP_NO_BUILD_ISOLATION": 0, "PIP_NO_CACHE_DIR": 1,  # 0 turns it off
           "SKBUILD_CMAKE_BUILD_TYPE": "None"}


def new_environment(folder, *flags):
    builder = conda_prefix("scikit-build-core", "python", "pip", "scikit-build-core>=1.1")
    run(builder / "bin/python", "-m", "venv", *flags, folder)
    return folder


def pip(environment, *words, **options):
    run(environment / "bin/python", "-m", "pip", *words, env=OFFLINE, timeout=900, **options)


def test_a_wheel_that_needs_only_libc_does_the_main_job(project, tmp_path):
    clone = copy_checkout(tmp_path / "clone")
    builder = new_environment(tmp_path / "builder", "--system-site-packages", "--without-pip")
    command, = [block for block in (SOURCE / "docs/installing.md").read_text().split("```")
                if block.startswith("sh\npip wheel")]
    run("sh", "-c", "python -m " + command[3:], cwd=clone, timeout=900, env={
        **OFFLINE, "PATH": f"{builder}/bin:/usr/bin:/bin",
        "CMAKE_ARGS": f"-DROCLOAD_CJSON_URL=file://{cjson_source()}/cjson_1.7.15.orig.tar.gz"})
    wheel, = clone.glob("dist/*")
    version = rocload("--version").stdout.split()[1]
    assert wheel.name == f"rocload-{version}-py3-none-linux_x86_64.whl"

    environment = new_environment(project / "env")
    pip(environment, "install", wheel)
    clone.rename(tmp_path / "gone")
    assert needed(environment / "bin/rocload") == ["libc.so.6"]
    assert (environment / "share/rocload/manifests/rocm.json").exists()
    run_page(SOURCE / "README.md", tmp_path / "readme", {}, prefix=environment)
    assert_cmake_finds_it(environment, tmp_path / "app")
    pip(environment, "uninstall", "-y", "rocload")
    assert not [path for path in environment.rglob("rocload*") if path.is_file()]


def assert_cmake_finds_it(environment, folder):
    folder.mkdir()
    (folder / "app.c").write_text('#include "rocload.h"\n'
                                  'int main(void) { return !rocload_get_table()->count; }')
    (folder / "CMakeLists.txt").write_text("""cmake_minimum_required(VERSION 3.22)
        project(app C)
        find_package(rocload CONFIG REQUIRED)
        rocload_generate(table MANIFEST "${ROCLOAD_MANIFEST_DIR}/rocm-6.5.json" NO_EXPLAIN)
        add_executable(app app.c)
        target_link_libraries(app PRIVATE table)""")
    run("sh", "-ec", '. "$0/bin/activate"; cmake -S . -B build; cmake --build build; build/app',
        environment, cwd=folder)
    assert f"rocload_DIR:PATH={environment}/" in (folder / "build/CMakeCache.txt").read_text()


@pytest.mark.parametrize("source", ["{}", "git+file://{}"], ids=["clone", "git URL"])
def test_from_source(tmp_path, source):
    clone = copy_checkout(tmp_path / "clone")
    run("sh", "-ec", "git init; git add .; git -c user.name=t -c user.email=t@t commit -m t",
        cwd=clone)
    environment = new_environment(tmp_path / "env", "--system-site-packages", "--without-pip")
    pip(environment, "install", source.format(clone))
    assert run("git", "status", "--porcelain", cwd=clone).stdout == ""
    assert run(environment / "bin/rocload", "--version").stdout == rocload("--version").stdout
    assert_cmake_finds_it(environment, tmp_path / "app")
