"""rocload_generate(), in projects of their own."""

import json
import os
import sys
import time

import pytest

from harness.gpu import fat_library
from harness.real import cjson_source, needed
from harness.tools import (MINGW_CMAKE, SOURCE, TOOL, assert_mentions, copy_checkout, run, wine,
                           write_manifest)
from harness.trees import Tree

MAIN = """#include "rocload.h"
#include <stdio.h>
int main(void) {
    rocload_error error;
    if (rocload_preload("a", NULL, &error) != ROCLOAD_OK) return puts(error.message), 1;
    return printf("%d\\n", (int)rocload_get_table()->count) < 0;
}
"""


def set_up(project, use, options="", platform="linux", after="", language="C"):
    tree = Tree(project / "sdk root", platform)
    tree.library("libs/A", [tree.library("core/B")])
    write_manifest(project / "my.json",
                   {"roots": [tree.native(tree.root)], "libraries": [{"name": "a"}]})
    source = "main.c" if language == "C" else "main.cpp"
    (project / source).write_text(MAIN)
    (project / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(app {language})
        enable_testing()
        {use}
        rocload_generate(table MANIFEST my.json ROOT "sdk root" {options})
        add_executable(app {source})
        target_link_libraries(app PRIVATE table)
        {after}""")
    return tree


def configure(project, *flags, generator="Ninja", **options):
    return run("cmake", "-S", project, "-B", project / "b", "-G", generator, "-Werror=dev",
               "-Werror=deprecated", *flags, **options)


def build(project, **options):
    time.sleep(0.02)  # past the file system's tick, so that earlier changes are older than outputs
    return run("cmake", "--build", project / "b", "-j2", **options).stdout


def assert_idle(project):
    output = build(project)
    assert not any(word in output
                   for word in ("Scanning", "Generating", "Building", "Linking")), output


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_find_package_rebuilds_exactly_when_it_must(project, installed, generator):
    tree = set_up(project, "find_package(rocload 0.1 CONFIG REQUIRED)")
    configure(project, f"-DCMAKE_PREFIX_PATH={installed}", generator=generator)
    folder = project / "b" / "rocload_generated" / "table"

    def assert_rebuilds(count):
        build(project)
        assert run(project / "b" / "app").stdout == f"{count}\n"
        assert_idle(project)

    assert_rebuilds(2)
    manifest = json.loads((project / "my.json").read_text())
    write_manifest(project / "my.json", {**manifest, "lists": {"l": ["a"]}})
    assert_rebuilds(3)
    tree.library("libs/A", [tree.library("core/B"), tree.library("core/C")])
    assert_rebuilds(4)
    (tree.root / "core/lib/libC.so.1").unlink()
    tree.library("libs/A", [tree.library("core/B")])
    assert_rebuilds(3)
    for name in "rocload_table.c", "rocload.h", "preload.json":
        (folder / name).unlink()
        assert_rebuilds(3)
        assert (folder / name).exists()
    os.utime(project / "my.json")
    output = build(project)
    assert "Generating" in output
    if generator == "Ninja":  # CMake's Makefiles touch every output of a command that has run
        assert "Building" not in output
    assert_idle(project)


@pytest.mark.parametrize("wanted, is_found", [
    ("0.1", True), ("0.1.0", True), ("0.2", True), ("0.3", True), ("0.3.0 EXACT", True),
    ("0.1.0 EXACT", False), ("0.2.0 EXACT", False), ("0.4", False), ("1.0", False)])
def test_find_package_takes_a_request_for_this_release_or_an_earlier_one(project, installed, wanted,
                                                                         is_found):
    (project / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(app NONE)
        find_package(rocload {wanted} CONFIG REQUIRED PATHS "{installed}" NO_DEFAULT_PATH)
        message(STATUS "found ${{rocload_VERSION}}")""")
    result = configure(project, status=0 if is_found else 1)
    assert_mentions(result.stdout + result.stderr, "found 0.3.0" if is_found else "version: 0.3.0")


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
@pytest.mark.parametrize("options", ["PORTABLE", 'ROOT "sdk root"'])
def test_a_change_to_a_base_manifest_is_seen(project, installed, generator, options):
    set_up(project, "find_package(rocload CONFIG REQUIRED)")
    lists, base = project / "CMakeLists.txt", json.loads((project / "my.json").read_text())
    lists.write_text(lists.read_text().replace('ROOT "sdk root"', options + " NO_EXPLAIN"))
    write_manifest(project / "my.json", {"extends": "base.json"})
    configure(project, f"-DCMAKE_PREFIX_PATH={installed}", generator=generator)
    base["packages"] = {"libs": {}, "core": {}}
    for count in 0, 2:
        write_manifest(project / "base.json",
                       {**base, "lists": {f"l{n}": [] for n in range(count)}})
        build(project)
        assert int(run(project / "b" / "app").stdout) == count + (1 if "P" in options else 2)
        assert_idle(project)
    write_manifest(project / "my.json", base)
    (project / "base.json").unlink()
    build(project)
    assert_idle(project)


def test_the_other_options(project, installed):
    tree = set_up(project, "find_package(rocload CONFIG REQUIRED)", "NO_EXPLAIN", language="CXX",
                  after="""
        rocload_generate(sdk MANIFEST my.json ROOT "sdk root" "second root" PREFIX mine PYTHON
                         CONSUMERS "torch=torch/lib/libT.so.1")
        rocload_generate(shipped MANIFEST "${ROCLOAD_MANIFEST_DIR}/rocm-6.5.json")""")
    tree.library("../torch/T", [tree.library("../second root/core/C")])
    configure(project, f"-DCMAKE_PREFIX_PATH={installed}")
    build(project)
    generated = project / "b" / "rocload_generated"
    assert not (generated / "table" / "rocload_explain.c").exists()
    run("cp", "-r", project / "second root" / "core", tree.root)
    assert run(sys.executable, "-B", "-c", "import sdk; sdk.preload_libraries('torch');"
               "print(sdk.find_libraries('c')[0].name)", cwd=generated).stdout == "libC.so.1\n"


def test_a_portable_table_needs_no_root(project, installed):
    tree = set_up(project, "find_package(rocload CONFIG REQUIRED)")
    lists = project / "CMakeLists.txt"
    lists.write_text(lists.read_text().replace('ROOT "sdk root"', "PORTABLE NO_EXPLAIN"))
    configure(project, f"-DCMAKE_PREFIX_PATH={installed}")
    build(project)
    tree.library("./A", [tree.library("./New")])
    assert_idle(project)
    assert_mentions(run(project / "b" / "app", env={"ROCLOAD_TRACE": 1}).stderr, "loaded new")


@pytest.mark.parametrize("way, generator", [("subdirectory", "Unix Makefiles"), ("fetch", "Ninja")])
def test_as_a_subproject_it_adds_nothing_of_its_own(project, tmp_path, way, generator):
    copy = copy_checkout(tmp_path / "third party")
    use = f'add_subdirectory("{copy}" rocload)'
    if way == "fetch":
        for command in ["init", "-b", "main"], ["add", "."], ["commit", "-m", "x"]:
            run("git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *command,
                cwd=copy)
        use = f"""include(FetchContent)
            FetchContent_Declare(rocload GIT_REPOSITORY "file://{copy}" GIT_TAG main)
            FetchContent_MakeAvailable(rocload)"""
    set_up(project, use)
    configure(project, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", generator=generator)
    build(project)
    assert run(project / "b" / "app").stdout == "2\n"
    assert_idle(project)
    assert_mentions(run("ctest", "-N", cwd=project / "b").stdout, "Total Tests: 0")
    run("cmake", "--install", project / "b", "--prefix", tmp_path / "installed")
    assert not (tmp_path / "installed").exists()
    commands = json.loads((project / "b" / "compile_commands.json").read_text())
    main, = [each["command"] for each in commands if each["file"] == str(project / "main.c")]
    assert not any(flag in main for flag in (" -W", " -O", " -D", " -std", " -include"))
    assert_mentions((project / "b" / "CMakeCache.txt").read_text(), "CMAKE_BUILD_TYPE:STRING=\n")


@pytest.mark.parametrize("way", ["package", "subdirectory"])
def test_a_cross_build_uses_a_host_generator_or_stops(project, installed, way):
    if way == "package":
        set_up(project, "find_package(rocload CONFIG REQUIRED)", platform="windows")
        configure(project, *MINGW_CMAKE, f"-DCMAKE_PREFIX_PATH={installed}")
    else:
        set_up(project, f'add_subdirectory("{SOURCE}" rocload)', platform="windows")
        nowhere = ["-DCMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH=OFF",
                   "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF"]
        configure(project, *MINGW_CMAKE, status=None)
        failed = configure(project, "-UROCLOAD_EXECUTABLE", *nowhere, status=1)
        assert_mentions(failed.stderr, "a cross build needs a rocload", "-DROCLOAD_EXECUTABLE=")
        configure(project, f"-DROCLOAD_EXECUTABLE={TOOL}")
    build(project)
    assert wine(project / "b" / "app.exe").stdout == "2\n"


def test_without_the_package_cjson_is_downloaded_and_its_hash_checked(tmp_path):
    """Debian's original tarball is upstream's, so it stands in for the download."""
    tarball = next(cjson_source().glob("cjson_1.7.15.orig.tar.gz"))
    (tmp_path / "bad.tar.gz").write_bytes(tarball.read_bytes() + b"\0")

    def configure_with(url, name, **options):
        return run("cmake", "-S", SOURCE, "-B", tmp_path / name, "-G", "Ninja",
                   "-DBUILD_TESTING=OFF",
                   "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_DISABLE_FIND_PACKAGE_cJSON=ON",
                   f"-DROCLOAD_CJSON_URL=file://{url}", **options)

    failed = configure_with(tmp_path / "bad.tar.gz", "bad", status=1)
    assert_mentions(failed.stdout + failed.stderr, "does not match")
    configure_with(tarball, "good")
    run("cmake", "--build", tmp_path / "good")
    assert not (tmp_path / "good" / "tests").exists()
    assert "cjson" not in run("ldd", tmp_path / "good" / "rocload").stdout
    run(tmp_path / "good" / "rocload", "check", SOURCE / "manifests" / "rocm.json")


def test_the_command_that_embeds_files_does_not_grow_with_them(tmp_path):
    """cmd.exe takes 8,191 characters."""
    project = copy_checkout(tmp_path / ("long" * 25))
    configure(project, "-DBUILD_TESTING=OFF", "-DCMAKE_BUILD_TYPE=None")

    def embed():
        target = "generator/embedded.c"
        run("ninja", "-C", project / "b", target)
        command = run("ninja", "-C", project / "b", "-t", "commands", "-s", target).stdout
        return command, (project / "b" / target).read_text()

    command, embedded = embed()
    assert "embed.cmake" in command and len(command) < 2000
    added = [project / "templates" / f"added_{number}.in" for number in range(200)]
    for path in added:
        path.touch()
    later_command, later_embedded = embed()
    assert later_command == command
    assert_mentions(later_embedded, *(f"templates/{path.name}" for path in added))
    for path in added:
        path.unlink()
    assert embed() == (command, embedded)


def test_a_root_that_is_a_link_and_a_folder_of_consumers(project, installed, tmp_path_factory):
    tree = set_up(project, "find_package(rocload CONFIG REQUIRED)", "CONSUMERS l=users")
    newer = Tree(project / "newer", "linux")
    newer.library("libs/A")
    extra = newer.library("core/Extra")
    newer.library("../users/one", directory="sub")
    alternative = tmp_path_factory.mktemp("alternatives") / "rocm"  # as /etc/alternatives/rocm is
    alternative.symlink_to(tree.root.rename(project / "older"))
    tree.root.symlink_to(alternative)
    configure(project, f"-DCMAKE_PREFIX_PATH={installed}")
    counts = []
    for change in (lambda: None, lambda: run("ln", "-sfn", newer.root, alternative),
                   lambda: run("ln", "-sfn", "older", tree.root),
                   lambda: run("ln", "-sfn", "newer", tree.root),
                   lambda: newer.library("../users/two", [extra], directory="sub")):
        change()
        build(project)
        counts.append(run(project / "b" / "app").stdout)
    assert counts == ["3\n", "2\n", "3\n", "2\n", "3\n"]


def test_it_fits_unity_builds_and_exports_but_not_an_empty_root(project, installed):
    set_up(project, "find_package(rocload CONFIG REQUIRED)", after="""
        install(TARGETS table EXPORT mine)
        install(EXPORT mine DESTINATION cmake)
        if(EMPTY)
          rocload_generate(other MANIFEST my.json ROOT "$ENV{ROCM_PATH}")
        endif()""")
    configure(project, f"-DCMAKE_PREFIX_PATH={installed}", "-DCMAKE_UNITY_BUILD=ON")
    build(project)
    assert_mentions(configure(project, "-DEMPTY=ON", status=1).stderr, "ROOT is empty")


def test_the_gpu_check_has_the_targets_of_compressed_code(project):
    tree = set_up(project, f'include("{SOURCE}/generator/cmake/rocloadGenerate.cmake")',
                  "GPU_CHECK")
    fat_library(tree, "libs/A", ["gfx1030"], compress=True)
    (project / "main.c").write_text((SOURCE / "tests/gpu/ask_gpu.c").read_text())
    configure(project, f"-DROCLOAD_EXECUTABLE={TOOL}")
    build(project)
    assert [run(project / "b/app", "a", gpu).stdout.split()[0]
            for gpu in ("gfx1030", "gfx900")] == ["OK", "UNSUPPORTED_GPU"]
    assert_idle(project)


STUBBED_MAIN = """#include "my_stubs.h"
#include <stdio.h>
int A_value(void);
int main(void) {
    int status = my_bind("a", NULL, NULL);
    return printf("%d %d %d", status, A_value(), my_has("added")) < 0;
}
"""


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
@pytest.mark.parametrize("kind", ["", "PORTABLE", "PORTABLE STUBS_ANY_VERSION"])
def test_stubs_follow_the_library_and_the_list(project, installed, generator, kind):
    tree = set_up(project, "find_package(rocload CONFIG REQUIRED)",
                  f"{kind} NO_EXPLAIN PREFIX my STUBS a STUBS_ONLY only.txt")
    (project / "main.c").write_text(STUBBED_MAIN)
    (project / "only.txt").write_text("A_value\n")
    a = tree.library("./A", code="void added(void) {}")
    (tree.root / "libs/lib/libA.so.1").unlink()
    configure(project, f"-DCMAKE_PREFIX_PATH={installed}", generator=generator)
    folder = project / "b/rocload_generated/table"

    def assert_rebuilds(output):
        build(project)
        assert run(project / "b/app").stdout == output
        assert_idle(project)

    assert_rebuilds("0 1 0")
    (project / "only.txt").write_text("A_value\nadded\n")
    assert_rebuilds("0 1 1")
    for name in "my_stubs.c", "my_stubs.h":
        (folder / name).unlink()
        assert_rebuilds("0 1 1")
    # Only a table that no scan has narrowed takes another version, and only if asked.
    a.path.unlink()
    tree.library("./A", file="libA.so.2")
    assert run(project / "b/app").stdout.startswith("0 1") == ("ANY_VERSION" in kind)
    assert_mentions(build(project, status=None), "Generating the stubs")
    tree.library("./A", file="libA.so.2", code="void added(void) {}")
    assert_rebuilds("0 1 1")


def test_stubs_drop_the_real_library_and_no_other_program_s(project, installed):
    """clang does not link --as-needed of itself. B stands for one that has only a constructor."""
    tree = set_up(project, "find_package(rocload CONFIG REQUIRED)", "NO_EXPLAIN STUBS a", after="""
        add_executable(linker main.c)
        target_link_libraries(linker PRIVATE "${CMAKE_SOURCE_DIR}/liba.so" table)
        target_link_libraries(app PRIVATE "${CMAKE_SOURCE_DIR}/sdk root/core/lib/libB.so.1")""")
    tree.library("../a", directory=".", file="liba.so", code="int A_value(void) { return 1; }")
    (project / "main.c").write_text("int A_value(void); int main(void) { return A_value() > 0; }")
    configure(project, f"-DCMAKE_PREFIX_PATH={installed}", "-DCMAKE_C_COMPILER=clang")
    build(project)
    assert "libB.so.1" in needed(project / "b/app")
    assert "liba.so" not in needed(project / "b/linker")


def test_stubs_need_a_root(project, installed):
    set_up(project, "find_package(rocload CONFIG REQUIRED)",
           after="rocload_generate(other MANIFEST my.json PORTABLE STUBS a)")
    assert_mentions(configure(project, f"-DCMAKE_PREFIX_PATH={installed}", status=1).stderr,
                    "STUBS needs the names of libraries, and a ROOT")


def test_stubs_under_lto_in_a_program_that_never_binds(project, installed):
    set_up(project, "find_package(rocload CONFIG REQUIRED)", "NO_EXPLAIN STUBS a")
    (project / "main.c").write_text("int A_value(void); int main(void) { return A_value() + 1; }")
    configure(project, f"-DCMAKE_PREFIX_PATH={installed}",
              "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON")
    build(project)
    run(project / "b/app")
