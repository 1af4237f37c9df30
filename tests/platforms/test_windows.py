"""The tool and the runtime built by clang-cl and by MinGW, under Wine."""

import re
import shlex

import pytest

from harness import clang_cl
from harness.clang_cl import add_ucrt, on_ucrt
from harness.gpu import TRIPLES
from harness.native import assert_native_suite_passes
from harness.programs import DRIVER, Driver
from harness.real import build_checkout
from harness.stubs import (ARGUMENTS, FAKE_HIP, KERNEL_MAIN, assert_all_whole,
                           assert_kernels_arrive, generate_stubs, kernel_objects)
from harness.tools import (BUILD, MINGW_CMAKE, assert_mentions, rocload, run, start_wine,
                           windows_path, wine)
from harness.trees import Library, miopen_tree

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
# Wine's start-up code runs no constructors, so this does as Microsoft's would.
START_UP = """
#pragma comment(linker, "/alternatename:atexit=_crt_atexit")
#pragma section(".CRT$XCA", read)
#pragma section(".CRT$XCZ", read)
typedef void (*constructor)(void);
__declspec(allocate(".CRT$XCA")) const constructor first = 0;
__declspec(allocate(".CRT$XCZ")) const constructor last = 0;
__declspec(dllimport) int hip_value(void);
int main(void) {
    for (const constructor *each = &first; each < &last; each++)
        if (*each)
            (*each)();
    return hip_value() != 100 || start() || hip_value() != (rocload_has("hip_value") ? 1 : 100);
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


@pytest.mark.parametrize("language", ["/TC", "/TP"], ids=["C", "C++"])
def test_link_stubs_from_clang_cl(windows, tmp_path, language):
    """Its long double is not MinGW's, so it builds the library too."""
    library = Library("arguments", windows.root / "core/bin/arguments.dll", "core")
    library.path.parent.mkdir(parents=True)
    cl("/DLIBRARY", "--", ARGUMENTS, folder=tmp_path)
    run("lld-link", "/dll", "/noentry", f"/out:{library.path}", "arguments.obj",
        *clang_cl.LIBRARIES, cwd=tmp_path)
    folder = generate_stubs(windows, [windows.entry(library)])
    cl(language, "/O2", "rocload.c", "rocload_table.c", "rocload_stubs.c", folder=folder)
    cl("/I.", "/O2", "--", ARGUMENTS, folder=folder)
    add_ucrt(folder)
    program = link(folder)
    assert_all_whole(on_ucrt(program).stdout)
    sections = run("llvm-readobj", "--sections", program).stdout.split("Section {")
    thunks, = [each for each in sections if ".thunks" in each]
    assert re.findall(r"SCN_MEM_(\w+)", thunks) == ["EXECUTE", "READ"]


def test_kernels_and_dllimport_with_clang_cl(windows, tmp_path):
    hip = windows.library("core/hip", code=FAKE_HIP)
    folder = generate_stubs(windows, [windows.entry(hip, stubs={"error": 100})])
    for path in kernel_objects(folder, TRIPLES["msvc"]):
        path.rename(path.with_suffix(".obj"))
    (folder / "main.c").write_text(KERNEL_MAIN.replace("main", "start") + START_UP)
    cl("main.c", "rocload.c", "rocload_table.c", "rocload_stubs.c", folder=folder)
    add_ucrt(folder)
    program = link(folder)
    assert_kernels_arrive(lambda: on_ucrt(program).stdout, hip)


def test_ctest_with_clang_cl():
    for folder in "clang-cl", "clang-cl/tests/native":
        add_ucrt(BUILD.parent / folder)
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
