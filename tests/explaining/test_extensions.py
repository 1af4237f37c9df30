"""Extension modules, whose host has some of their symbols."""

import sysconfig
from pathlib import Path

import pytest

from harness.real import windows_prefix
from harness.tools import DEBIAN_LIBRARIES, assert_mentions, rocload, run
from harness.trees import rpath

HOSTS = {"Python": ("PyInit_ext", ["PyFloat_Type", "_Py_Dealloc"]),
         "Perl": ("boot_Ext", ["Perl_sv_2pv_flags", "PL_thr_key"]),
         "Java": ("Java_Ext_run", ["JNI_GetCreatedJavaVMs", "JVM_Halt"])}


def uses(symbols, entry="use"):
    return "".join(f"int {name}(void);" for name in symbols) + (
        f"int {entry}(void) {{ return {' + '.join(f'{name}()' for name in symbols)}; }}")


def extension(tree, needs=(), symbols=(), host="Python"):
    entry, own = HOSTS[host]
    return tree.library("core/ext", needs, code=uses([*own, *symbols], entry),
                        flags=["-fno-builtin", *rpath("$ORIGIN")])


@pytest.mark.parametrize("host", HOSTS)
def test_a_host_s_symbols_are_no_error(linux, explain, host):
    helper = linux.library("core/helper", code=uses(HOSTS[host][1]))
    module = extension(linux, [helper], ["cos"], host)
    assert explain(module.path, status=0) == []
    assert_mentions(rocload("explain", module.path).stdout, f"loading into {host}")
    assert linux.check(linux.scan([{"name": "ext"}]).manifest) == ""


def test_they_hide_no_real_one(linux, explain):
    b = linux.library("core/B")
    many = [f"PyObject_Call{i}" for i in range(20)]
    module = extension(linux, [b], [*many, "Pyramid", "Perl_croak"])
    linux.library("core/older", file=b.file)
    lacking = {problem["name"]: sorted(problem["symbols"]) for problem in explain(module.path)}
    assert lacking == {b.file: [b.function, "Pyramid"], module.file: ["Perl_croak"]}


def test_no_library_is_blamed_for_them_outside_an_extension(linux, loads, explain):
    a = linux.library("core/A", [linux.library("core/B")], code=uses(["PyFloat_Type"]),
                      flags=rpath("$ORIGIN"))
    problem, = explain(a.path)
    assert not loads(a.path) and problem["name"] == a.file
    assert_mentions(problem["fix"], "interpreter")


def test_a_c_library_with_a_name_like_perl_s_is_no_extension(linux, loads, explain):
    a = linux.library("core/A", code=uses(["cos"], "boot_device"), flags=["-fno-builtin"])
    assert not loads(a.path) and explain(a.path)[0]["symbols"] == ["cos"]
    assert_mentions(linux.check(linux.scan([{"name": "a"}]).manifest, status=1), "cos")


@pytest.mark.parametrize("host, name, warnings", [("Java", "libjvm.so", 0),
                                                  ("Python", "libpython3.99.so.1.0", 1)])
def test_a_host_s_own_library(linux, explain, host, name, warnings):
    module = extension(linux, [linux.library("../builder/host", file=name)], host=host)
    assert len(explain(module.path, status=0)) == warnings


def test_a_pyd_has_python_s_dll(windows, explain):
    python = windows.library("../builder/python", file="python311.dll")
    module = windows.library("core/ext", [python], file="ext.pyd", code="void PyInit_ext(void) {}")
    assert explain(module.path, status=0) == []
    assert windows.check(windows.scan([{"name": "ext"}]).manifest) == ""
    assert_mentions(explain(windows.library("core/A", [python]).path)[0]["fix"], "interpreter")


@pytest.mark.parametrize("name, status", [("python312.dll", 0), ("python3.dll", 0),
                                          ("python311.dll", 1), ("python3_helpers.dll", 1)])
def test_but_not_another_version_s(windows, explain, name, status):
    module = windows.library("core/ext", [windows.library("../builder/python", file=name)],
                             file="ext.cp312-win_amd64.pyd", code="void PyInit_ext(void) {}")
    assert [problem["name"] for problem in explain(module.path, status=status)] == [name] * status


def test_the_real_interpreter_agrees(linux, explain):
    b = linux.library("core/B")
    module = linux.library("./ext", [b], file="ext.so", directory=".", flags=rpath(b.path.parent),
                           code=uses(["Py_GetVersion"], "PyInit_ext"))
    load = ["/usr/bin/python3", "-c", f"import ctypes; ctypes.CDLL('{module.path}')"]
    run(*load)
    explain(module.path, status=0)
    linux.library("core/older", file=b.file)
    assert_mentions(run(*load, status=1).stderr, explain(module.path)[0]["symbols"][0])


def test_the_modules_of_cpython_and_perl():
    modules = [*Path(sysconfig.get_config_var("DESTSHARED")).glob("*.so"),
               *(DEBIAN_LIBRARIES / "perl-base").rglob("*.so")]
    assert len(modules) > 40
    for path in modules:
        assert rocload("explain", path).stdout.count("\n") == 1


def test_the_modules_of_cpython_for_windows():
    prefix = windows_prefix()
    modules = sorted((prefix / "DLLs").glob("*.pyd"))
    assert len(modules) > 20
    for path in modules:
        assert "error" not in rocload("explain", path, "--path", prefix / "Library/bin").stdout
