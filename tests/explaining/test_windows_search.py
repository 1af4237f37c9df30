"""Windows' search rules, with Wine as the control where it has the rule."""

import shutil
import struct
from pathlib import Path

import pytest

from harness.programs import program_for
from harness.tools import CACHE, MINGW, assert_mentions, run, start_wine, wine
from harness.trees import cross_pe, damage

IDENTITY = '<assemblyIdentity type="win32" name="{}" version="1.0.0.0"/>'
ASSEMBLY = '<assembly xmlns="urn:schemas-microsoft-com:asm.v1" manifestVersion="1.0">{}</assembly>'
NOT_STARTED = 53  # the low byte of STATUS_DLL_NOT_FOUND


def link(tree, *inputs, body="B_value", name="app/app.exe"):
    program = tree.root / name
    program.parent.mkdir(exist_ok=True)
    run(MINGW, "-x", "c", "-", "-x", "none", *inputs, "-o", program,
        stdin=f"int {body}(void); int main(int count) {{ return count > 1 && {body}(); }}")
    return program


def test_a_damaged_file_in_a_system_dll_s_place(windows, explain, rocload_exe):
    program = link(windows, "-lbcrypt", body="BCryptGenRandom")
    (program.parent / "KERNEL32.dll").write_text("a known DLL is never searched for")
    assert explain(program, status=0) == []
    (program.parent / "KERNEL32.dll").unlink()
    stray = windows.library("app/bcrypt", directory=".")
    problem, = explain(program)
    assert (problem["symbols"], problem["fix"][:16]) == (["BCryptGenRandom"], "remove that file")
    damage(windows, stray, "truncated")
    problem, = explain(program)
    assert (problem["path"], problem["fix"][:16]) == (str(stray.path), "remove that file")
    assert_mentions(rocload_exe("explain", windows.native(program), status=1).stdout, "bcrypt.dll")


def test_check_sees_it_beside_a_dll(windows):
    a = windows.library("core/A", flags=["-lbcrypt"],
                        code="int BCryptGenRandom(void); int f() { return BCryptGenRandom(); }")
    manifest = windows.scan([{"name": "a"}]).manifest
    assert windows.check(manifest) == ""
    a.path.with_name("bcrypt.dll").write_bytes(b"")
    assert_mentions(windows.check(manifest, status=1), "bcrypt.dll is empty")


def test_a_32_bit_dll_is_passed_over(windows, explain, rocload_exe):
    b = windows.library("core/B")
    program = link(windows, b.path)
    cross_pe(program.parent / b.file, "i686")
    assert explain(program)[0]["kind"] == "wrong-machine"
    env = {"WINEPATH": windows.native(b.path.parent)}
    wine(program, env=env)
    rocload_exe("explain", windows.native(program), env=env)
    assert explain(program, "--path", b.path.parent, status=0) == []


def test_a_path_of_many_folders_is_searched(windows, rocload_exe):
    b = windows.library("core/B")
    program = link(windows, b.path)
    others = [f"C:\\tools\\{number:040}" for number in range(200)]
    env = {"WINEPATH": ";".join([*others, windows.native(b.path.parent)])}
    wine(program, env=env)
    assert "nothing found" in rocload_exe("explain", windows.native(program), env=env).stdout


@pytest.mark.parametrize("how", ["--root", "PATH", "neither"])
def test_a_program_that_gets_the_driver_s_older_dll(windows, rocload_exe, how):
    hip = windows.library("core/hip", file=f"rocload_test_{how.strip('-')}_7.dll")
    older = windows.library("../driver/older", file=hip.file)
    program = link(windows, hip.path, body=hip.function)
    command = ["explain", windows.native(program), *[how, windows.native(windows.root)] * (
        how == "--root")]
    env = {"WINEPATH": windows.native(hip.path.parent)} if how == "PATH" else {}
    start_wine()
    planted = Path(shutil.copy(older.path, CACHE / "wine/drive_c/windows/system32"))
    try:
        text = rocload_exe(*command, env=env, status=1).stdout
        shutil.copy(hip.path, program.parent)
        mended = rocload_exe(*command, env=env).stdout
    finally:
        planted.unlink()
    assert text.count("try:") == 1 and "try:      put the DLLs beside the program" in text
    assert mended.count("\n") == 1


@pytest.mark.parametrize("name", ["icu.dll", "icuuc.dll", "DirectML.dll"])
def test_a_dll_of_recent_windows_that_a_tree_may_also_ship(windows, explain, name):
    inbox = windows.library("../builder/inbox", file=name)
    a = windows.library("core/A", [inbox])
    assert explain(a.path, status=0) == []
    assert explain(windows.library("../other/D", delayed=[inbox]).path, status=0) == []
    scan = windows.scan([{"name": "a"}])
    assert "warning" not in scan.stderr and windows.check(scan.manifest) == ""
    windows.library("other/inbox", file=name)
    assert len(windows.scan([{"name": "a"}]).manifest["libraries"]) == 2


@pytest.mark.parametrize("embedded", [True, False])
def test_a_private_assembly(windows, explain, embedded):
    b = windows.library("app/B", directory="app.shared")
    manifest = windows.root / "app" / ("source.xml" if embedded else "app.exe.manifest")
    manifest.write_text(ASSEMBLY.format(
        IDENTITY.format("app") + f"<dependency><dependentAssembly>{IDENTITY.format('app.shared')}"
        "</dependentAssembly></dependency>"))
    resource = [windows.root / "resource.o"] * embedded
    if embedded:
        run("x86_64-w64-mingw32-windres", "-o", *resource, stdin=f'1 24 "{manifest}"\n')
    program = link(windows, b.path, *resource)
    for listed, status in (b.file, 0), ("other.dll", NOT_STARTED):
        b.path.with_name("app.shared.manifest").write_text(
            ASSEMBLY.format(IDENTITY.format("app.shared") + f'<file name="{listed}"/>'))
        wine(program, status=status)
        explain(program, status=int(status != 0))


def test_a_local_folder_comes_first(windows, explain):
    """Wine does not have this rule."""
    b = windows.library("app/B", directory=".")
    program = link(windows, b.path)
    older = windows.library("app/older", directory="app.exe.local", file=b.file)
    assert explain(program)[0]["path"] == str(older.path)
    program.with_name("app.exe.manifest").write_text(ASSEMBLY.format(""))
    assert explain(program, status=0) == []


@pytest.mark.parametrize("flags, status", [(0, 0), (0x100, 0), (0x800, 1)])
def test_dependent_load_flags(windows, explain, flags, status):
    """Nor this one."""
    b = windows.library("core/B")
    config = ", ".join(map(str, struct.pack("<I74xH", 0x100, flags)))
    a = cross_pe(b.path.with_name("A.dll"), "x86_64", [b.path], code=f"""
        int B_value(void); __declspec(dllexport) int f(void) {{ return B_value(); }}
        _Alignas(8) const unsigned char _load_config_used[0x100] = {{{config}}};""")
    assert len(explain(a, status=status)) == status


def test_set_dll_directory(windows, tmp_path):
    b = windows.library("../extra/B")
    a = windows.library("core/A", [b, windows.library("../gone/C")])
    source = tmp_path / "set.c"
    source.write_text(f"""#include <windows.h>
        __attribute__((constructor)) static void set(void) {{
            SetDllDirectoryA("Z:{b.path.parent}"); }}\n""")
    _, explanation = program_for(windows, [windows.entry(a)], flags=[source])(
        ("preload", "A"), ("explain",))
    assert explanation.text.count("error:") == 1
    assert_mentions(explanation.text, "C.dll is missing", "(SetDllDirectory)")
