"""rocload_install(), in projects of their own."""

import shutil

import pytest

from harness.tools import BUILD, MINGW_CMAKE, TOOL, assert_mentions, run, wine, write_manifest
from harness.trees import Tree

MAIN = """#include "rocload.h"
#include <stdio.h>
int main(void) {
    rocload_error error;
    return rocload_preload("a", NULL, &error) == ROCLOAD_OK ? 0 : (puts(error.message), 1);
}
"""
TABLE = """rocload_generate(table MANIFEST my.json NO_EXPLAIN {})
    add_executable(app main.c)
    target_link_libraries(app PRIVATE table)
    install(TARGETS app)
"""
SCANNED = TABLE.format('ROOT "sdk root"')


class Project:
    def __init__(self, folder, calls, platform="linux", status=0):
        self.folder, self.build = folder / "my project", folder / "my build"
        self.tree = Tree(self.folder / "sdk root", platform)
        self.tree.library("libs/A", [self.tree.library("core/B")])
        (self.tree.root / "libs/db").mkdir()
        for gpu in "gfx900", "gfx942", "gfx1100":
            (self.tree.root / f"libs/db/{gpu}.kdb").touch()
        write_manifest(self.folder / "my.json", {
            "roots": ["$ORIGIN/../lib/my rocm"],
            "libraries": [{"name": "a", "data": {"db": "db"}}]})
        (self.folder / "main.c").write_text(MAIN)
        (self.folder / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.22)
            project(app C)
            find_package(rocload CONFIG REQUIRED)
            {calls}""")
        run("cmake", "--install", BUILD, "--prefix", folder / "the tools")
        cross = [*MINGW_CMAKE, f"-DROCLOAD_EXECUTABLE={TOOL}"] if platform == "windows" else []
        self.configured = run("cmake", "-S", self.folder, "-B", self.build, "-G", "Ninja", *cross,
                              "-Werror=dev", f"-DCMAKE_PREFIX_PATH={folder}/the tools",
                              status=status)
        if status == 0:
            run("cmake", "--build", self.build)

    def install(self, *flags, **options):
        return run("cmake", "--install", self.build, *flags, **options)


def names(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("platform", ["linux", "windows"])
def test_an_installed_program_runs_without_the_sdk(tmp_path, platform):
    project = Project(tmp_path, SCANNED + """
        rocload_install(table NAMES a DESTINATION "lib/my rocm" GPUS gfx942 gfx1100)""", platform)
    prefix = tmp_path / "my prefix"
    assert "4 copied" in project.install("--prefix", prefix).stdout
    assert "0 copied" in project.install("--prefix", "my prefix", cwd=tmp_path).stdout
    assert names(prefix / "lib/my rocm/libs/db") == ["gfx1100.kdb", "gfx942.kdb"]
    assert sorted((project.build / "install_manifest.txt").read_text().splitlines()) == sorted(
        str(path) for path in prefix.rglob("*") if path.is_file())
    shutil.rmtree(project.tree.root)
    program, = prefix.rename(tmp_path / "moved").glob("bin/app*")
    assert (wine if platform == "windows" else run)(program).stdout == ""


def test_destdir_components_and_a_failure(tmp_path):
    project = Project(tmp_path, SCANNED + f"""
        rocload_install(table NAMES a DESTINATION rocm COMPONENT gpu)
        rocload_install(table NAMES b DESTINATION "{tmp_path}/fixed" COMPONENT small
                        EXCLUDE_FROM_ALL)""")
    stage, prefix = tmp_path / "my stage", tmp_path / "prefix"
    staged = stage / tmp_path.relative_to("/")
    project.install("--prefix", prefix, "--component", "gpu", env={"DESTDIR": stage})
    assert [path.name for path in staged.glob("*/*")] == ["rocm"]
    assert f"{prefix}/rocm/core/lib/libB.so.1" in (
        project.build / "install_manifest_gpu.txt").read_text().splitlines()
    project.install("--prefix", prefix, env={"DESTDIR": stage})
    assert not (staged / "fixed").exists()
    project.install("--component", "small", env={"DESTDIR": stage})
    assert names(staged / "fixed") == [".rocload-bundle", "libB.so.1"]
    assert not prefix.exists() and not (tmp_path / "fixed").exists()
    (project.tree.root / "core/lib/libB.so.1").unlink()
    assert_mentions(project.install("--prefix", prefix, status=1).stderr, "libB.so.1",
                    "rocload_install:")
    assert not (prefix / "rocm").exists()


def test_a_portable_table_s_manifest_is_scanned_on_request(tmp_path):
    project = Project(tmp_path, """
        file(WRITE ${CMAKE_SOURCE_DIR}/my.json [[{"roots": ["$ORIGIN/../rocm"], "libraries": [
            {"name": "a", "package": "libs", "soname": "libA.so*"},
            {"name": "b", "package": "core", "soname": "libB.so*"},
            {"name": "z", "package": "core", "soname": "libZ.so*"}]}]])
        """ + TABLE.format("PORTABLE") + """
        rocload_install(table NAMES a ROOT "sdk root" SCAN DESTINATION rocm)""")
    project.install("--prefix", tmp_path / "prefix")
    assert names(tmp_path / "prefix/rocm") == [".rocload-bundle", "libA.so.1", "libB.so.1"]
    assert run(tmp_path / "prefix/bin/app").stdout == ""


def test_strict_fails_the_install_on_a_warning(tmp_path):
    project = Project(tmp_path, SCANNED + """
        rocload_install(table NAMES a DESTINATION rocm GPUS gfx1030 STRICT)""")
    assert "--strict allows none" in project.install("--prefix", tmp_path / "p", status=1).stderr
    assert not (tmp_path / "p/rocm").exists()


def test_a_manifest_and_two_roots_with_no_target(tmp_path):
    project = Project(tmp_path, """
        rocload_install(MANIFEST exact.json ROOT "sdk root" more NAMES a DESTINATION .)""")
    write_manifest(project.folder / "exact.json", project.tree.scan().manifest)
    (project.folder / "more").mkdir()
    (project.tree.root / "core").rename(project.folder / "more/core")
    project.install("--prefix", tmp_path / "prefix")
    assert names(tmp_path / "prefix") == [".rocload-bundle", "libA.so.1", "libB.so.1"]


@pytest.mark.parametrize("arguments, message", [
    ("table DESTINATION x", "NAMES is required"),
    ("table NAMES a ROOT r", "DESTINATION is required"),
    ("table NAMES a DESTINATION x", "ROOT is required"),
    ("NAMES a ROOT r DESTINATION x", "MANIFEST is required"),
    ('table NAMES a ROOT r DESTINATION x GPUS ""', "GPUS is empty"),
    ("app NAMES a DESTINATION x", '"app" is not a target of rocload_generate()'),
    ("table extra NAMES a DESTINATION x", "unknown arguments: extra"),
    ("table NAMES a ROOT r DESTINATION x)\nrocload_install(table NAMES b ROOT r DESTINATION ./x/",
     "has a bundle already")])
def test_a_wrong_call_stops_the_configuration(tmp_path, arguments, message):
    project = Project(tmp_path, TABLE.format("") + f"rocload_install({arguments})", status=1)
    assert message in " ".join(project.configured.stderr.split())
