"""The tool and the runtime built by clang-cl and by MinGW, under Wine."""

import re
import shlex

import pytest

from harness import clang_cl
from harness.clang_cl import add_ucrt, on_ucrt
from harness.native import assert_native_suite_passes
from harness.programs import DRIVER, Driver
from harness.real import build_checkout
from harness.tools import (BUILD, MINGW_CMAKE, assert_mentions, rocload, run, start_wine,
                           windows_path, wine)
from harness.trees import miopen_tree

# Prints when the DLL that does its printing was linked, from that DLL's headers in memory.
STAMP = """#include <windows.h>
#include <stdio.h>
int main(void) {
    HMODULE module;
    const char *base;
    GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (const char *)fputs, &module);
    base = (const char *)module;
    base += ((const IMAGE_DOS_HEADER *)base)->e_lfanew;
    printf("0x%lX", ((const IMAGE_NT_HEADERS *)base)->FileHeader.TimeDateStamp);
    return 0;
}"""


def cl(*arguments, folder):
    run(clang_cl.COMPILER, *clang_cl.FLAGS, "/W4", "/WX", "/sdl", "/c", *arguments, cwd=folder)


def link(folder):
    run("lld-link", "/out:program.exe", *folder.glob("*.obj"), *clang_cl.LIBRARIES, cwd=folder)
    return folder / "program.exe"


def test_the_ucrt_is_microsofts(tmp_path):
    (tmp_path / "stamp.c").write_text(STAMP)
    cl("stamp.c", folder=tmp_path)
    program = link(tmp_path)
    wines = wine(program).stdout
    assert on_ucrt(program, status=None).returncode != 0
    ucrt = add_ucrt(tmp_path)
    headers = run("llvm-readobj", "--file-headers", ucrt).stdout
    stamp = re.search(r"TimeDateStamp: .*\((\w+)\)", headers)[1]
    assert on_ucrt(program).stdout == stamp != wines
    assert b"Microsoft Windows Code Signing" in ucrt.read_bytes()


@pytest.mark.parametrize("kind", [[], ["--portable", "--gpu-check"]], ids=["fixed", "portable"])
@pytest.mark.parametrize("language", ["/TC", "/TP"], ids=["C", "C++"])
def test_the_runtime_from_clang_cl(windows, tmp_path, language, kind):
    miopen, hiprtc, comgr = miopen_tree(windows)
    other = windows.library("../other/hiprtc", file=hiprtc.file)
    manifest = windows.scan([{"name": "miopen"}]).manifest
    folder = tmp_path / "program"
    rocload("generate", windows.manifest({**manifest, "roots": [windows_path(windows.root)]}),
            "--out", folder, "--platform", "windows", *kind)
    cl(language, "/O2", *(path.name for path in folder.glob("*.c")), folder=folder)
    cl("/I.", "--", DRIVER, folder=folder)
    add_ucrt(folder)
    program = Driver(link(folder), on_ucrt)

    plain, call = program(("plain", windows_path(miopen.path)), ("call", "miopen", miopen.function))
    assert (plain.status, plain.text) == ("FAILED", "126")
    assert (call.status, call.text) == ("OK", "3")
    _, preload = program(("plain", windows_path(other.path)), ("preload", "miopen"))
    assert preload.status == "CONFLICT"
    comgr.path.unlink()
    preload, explanation = program(("preload", "miopen"), ("explain",))
    # To a portable table, a derived entry is no promise that the root has the file.
    assert preload.status == ("MISSING_DEPENDENCY" if kind else "MISSING_FILE")
    assert_mentions(explanation.text, f"{miopen.file} -> {comgr.file}")


def test_ctest_with_clang_cl():
    for folder in "clang-cl", "clang-cl/tests/native":
        add_ucrt(BUILD / folder)
    start_wine()
    folder = build_checkout(
        "clang-cl", "-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_C_COMPILER={clang_cl.COMPILER}",
        "-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_C_FLAGS={shlex.join(clang_cl.FLAGS)}",
        f"-DCMAKE_C_STANDARD_LIBRARIES={shlex.join(clang_cl.LIBRARIES)}",
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",  # a trial link would lack those libraries
        "-DCMAKE_EXE_LINKER_FLAGS=/manifest:no",
        "-DCMAKE_SHARED_LINKER_FLAGS=/manifest:no /entry:DllMainCRTStartup",
        "-DCMAKE_CROSSCOMPILING_EMULATOR=wine", env=clang_cl.NATIVE_UCRT)
    assert_mentions(run("ninja", "-C", folder, "-t", "commands", "rocload_cli").stdout,
                    "/W4 /sdl", "-WX")
    assert_native_suite_passes(folder, env=clang_cl.NATIVE_UCRT)


def test_ctest_with_mingw():
    start_wine()
    assert_native_suite_passes(build_checkout(
        "mingw", *MINGW_CMAKE, "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_CROSSCOMPILING_EMULATOR=wine"))
