"""Programs with real kernels, built through CMake's HIP language on Debian's HIP."""

import pytest

from harness.pages import file_of_page
from harness.real import hip_toolchain, needed, rocm_prefix
from harness.tools import BUILD, DEBIAN_LIBRARIES, SOURCE, assert_mentions, rocload, run

PAGE = SOURCE / "docs/portable.md"


def build(folder, more=""):
    """The manual's project, and `more` of it."""
    for name in "gpu.hip", "host.c", "CMakeLists.txt":
        (folder / name).write_text(file_of_page(PAGE, name) + more * (name == "CMakeLists.txt"))
    run("cmake", "--install", BUILD, "--prefix", folder / "prefix")
    run("cmake", "-S", folder, "-B", folder / "b", "-G", "Ninja",
        f"-DCMAKE_PREFIX_PATH={folder}/prefix", env=hip_toolchain(folder))
    run("cmake", "--build", folder / "b")
    return folder / "b"


def test_a_host_picks_the_release_that_its_plugin_imports(tmp_path):
    built = build(tmp_path)
    host, five, six = built / "host", built / "libgpu.so", built / "libgpu6.so"
    run("clang++", "-shared", *built.rglob("gpu.hip.o"), rocm_prefix() / "lib/libamdhip64.so.6",
        "-o", six)
    assert "hip" not in str(needed(host)) and "libamdhip64.so.5" in needed(five)
    assert "gfx900" in rocload("targets", five).stdout
    for first, second in (rocm_prefix(), "/usr"), ("/usr", rocm_prefix()):
        env = {"ROCM_PATH": first, "HIP_PATH": second}
        assert run(host, five, env=env).stdout == "HIP 50221153\n"
        assert run(host, six, env=env).stdout == "HIP 60342134\n"
    in_turn = run(host, six, five)
    assert in_turn.stdout == "HIP 50221153\n"
    assert_mentions(in_turn.stderr, "found HIP 5 in /usr; libgpu6.so needs 6")
    alone = run(host, six, five, env={"ROCLOAD_ROOT": tmp_path / "nowhere"})
    assert (alone.stdout, alone.stderr) == ("using the CPU\n", "")


@pytest.mark.parametrize("libraries", ["stubbed", "hip-lang::amdhip64 stubbed"])
def test_with_stubs_a_program_imports_no_hip(tmp_path, libraries):
    (tmp_path / "main.hip").write_text("""#include "gpu.hip"
        #include "rocload_stubs.h"
        #include <stdio.h>
        int main() {
            int count = 7, error = hipGetDeviceCount(&count);
            rocload_bind("amdhip64", NULL, NULL);
            printf("%d %d %d", count, error, run_on_gpu());
        }""")
    app = build(tmp_path, f"""
        rocload_generate(stubbed MANIFEST "${{ROCLOAD_MANIFEST_DIR}}/rocm.json" PORTABLE NO_EXPLAIN
                         ROOT {DEBIAN_LIBRARIES} STUBS amdhip64)
        add_executable(app main.hip)
        target_link_libraries(app PRIVATE {libraries})""") / "app"
    assert "hip" not in str(needed(app))
    assert run(app).stdout == "0 100 50221153"
    assert run(app, env={"ROCLOAD_ROOT": tmp_path / "nowhere"}).stdout == "0 100 0"
