"""Link stubs on other glibcs and on AArch64. test_windows.py has clang-cl."""

import signal

import pytest

from harness.platforms import linux_system
from harness.stubs import (FAKE_HIP, HEAD, KERNEL_MAIN, assert_arguments_arrive,
                           assert_kernels_arrive, build_example, generate_stubs, kernel_objects,
                           link_program)
from harness.tools import assert_mentions, run

# The kernel's PROT_BTI, on the pages from the first thunk on. It then calls `offset` into that.
GUARDED_CALL = HEAD + """#include <stdlib.h>
    #include <sys/mman.h>
    int A_value(void);
    int main(int argc, char **argv) {
        int (*volatile call)(void) = (int (*)(void))((uintptr_t)A_value + atoi(argv[argc - 1]));
        void *page = (void *)((uintptr_t)A_value & -4096);
        int result;
        if (rocload_bind("A", NULL, NULL) || mprotect(page, 4096, PROT_READ | PROT_EXEC | 0x10))
            return 9;
        result = call();
        mprotect(page, 4096, PROT_READ | PROT_EXEC);
        return result;
    }"""


def test_arguments_of_every_class(tree):
    assert_arguments_arrive(tree)


def test_kernels(tree, tmp_path):
    hip = tree.library("core/hip", code=FAKE_HIP)
    folder = generate_stubs(tree, [tree.entry(hip, stubs={"error": 100})])
    objects = kernel_objects(tmp_path / "kernels", f"{tree.system.machine}-linux-gnu")
    assert_kernels_arrive(link_program(tree, folder, KERNEL_MAIN, *objects), hip)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_bti(tmp_path, compiler):
    system = linux_system("aarch64")
    tree = system.tree(tmp_path / "root")
    folder = generate_stubs(tree, [tree.entry(tree.library("core/A"))])
    words = system.compiler if compiler == "gcc" else [
        "clang", "--target=aarch64-linux-gnu", f"--sysroot={system.sysroot}"]
    run(*words, "-mbranch-protection=standard", "-c", "rocload_stubs.c", cwd=folder)
    assert_mentions(run("llvm-readelf", "-n", folder / "rocload_stubs.o").stdout, "BTI, PAC")
    (folder / "rocload_stubs.c").write_text("typedef int compiled_above;\n")
    program = link_program(tree, folder, GUARDED_CALL, folder / "rocload_stubs.o")
    program(0, status=1)
    program(4, status=128 + signal.SIGILL)


def test_the_manual_s_example_where_there_is_no_rocm(tmp_path):
    result = linux_system("glibc-2.41").run(build_example(tmp_path))
    assert result.stdout == "running on the CPU\n"
    assert_mentions(result.stderr, "HIP is not installed; if it is, set ROCLOAD_ROOT")
