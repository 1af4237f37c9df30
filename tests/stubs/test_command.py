"""rocload stubs: which exports get a stub, and what it refuses."""

import json
import re

import pytest

from harness.tools import MINGW, assert_mentions, rocload, run
from harness.trees import Tree, damage

DATA = 'int counter = 1; int zeroed[99]; const char banner[] = "x";'


def stubs(tree, entries, *flags, names=("A",), **options):
    """Returns the result, with each library's stubs as its `functions`."""
    folder = tree.root.with_name("generated")
    result = rocload("stubs", tree.manifest(entries), *names, "--root", tree.root, "--out", folder,
                     *flags, **options)
    if result.returncode != 0:
        assert not (folder / "rocload_stubs.h").exists()
        return result
    result.source = (folder / "rocload_stubs.c").read_text()
    parts = re.split(r'/\* "(.*)", from .*', result.source)[1:]
    result.functions = {name: re.findall(r"_THUNK\(\d+, (\w+)\)", text)
                        for name, text in zip(parts[::2], parts[1::2])}
    return result


def test_data_is_left_out_and_named(tree):
    tree.library("core/A", code=DATA)
    result = stubs(tree, [{"name": "A"}])
    assert result.functions == {"A": ["A_value"]}
    assert_mentions(result.stderr, "data, which cannot be stubbed: banner, counter, zeroed")
    assert_mentions(result.source, "No stub for counter: it is data")


def test_many_omissions_are_all_in_the_source(linux):
    linux.library("core/A", code="".join(f"int v{i:02};" for i in range(60)))
    result = stubs(linux, [{"name": "A"}])
    assert_mentions(result.stderr, "v09 and 50 more")
    assert result.source.count("No stub for v") == 60


def test_each_kind_of_elf_symbol(linux):
    (linux.root / "map").write_text("V1 { global: *; }; V2 {} V1;")
    linux.library("core/A", flags=[f"-Wl,--version-script={linux.root}/map"], code=r"""
        __thread int per_thread;
        __attribute__((weak)) void weak(void) {}
        static void *choose(void) { return A_value; }
        void chosen(void) __attribute__((ifunc("choose")));
        __attribute__((weak)) void _Z6inlinev(void) {}
        void _Z6strongv(void) {}
        void _ZNSt6thread4joinEv(void) {}
        void *malloc(unsigned long size) { return 0; }
        __asm__(".text\n.globl untyped, dotted.name, old, twice1, twice2\n"
                "untyped: dotted.name: old: twice1: twice2: ret\n"
                ".symver old, retired@V1, remove\n"
                ".symver twice1, twice@V1, remove\n.symver twice2, twice@@V2, remove\n"
                ".data\n.globl untyped_data\nuntyped_data: .long 0\n.text");""")
    result = stubs(linux, [{"name": "A"}])
    assert result.functions == {
        "A": ["A_value", "_Z6strongv", "chosen", "twice", "untyped", "weak"]}
    assert dict(re.findall(r"No stub for (\S+): it is (\w+)", result.source)) == {
        "per_thread": "data", "untyped_data": "data", "_Z6inlinev": "inline", "malloc": "the",
        "_ZNSt6thread4joinEv": "the", "dotted.name": "not"}


def test_cxx_internals_get_no_stub_and_no_name_in_the_notes(linux):
    internal = ["_ZN6miopen6solver4FindEv", "_ZNK11TensileLite4sizeEv", "_Z18rocblas_internal_xv"]
    public = ["_Z24hipExtModuleLaunchKernelv", "_ZN13hipblaslt_ext4Gemm3runEv"]
    linux.library("core/A", code="int __hip_cuid_103f29bc = 1;" + "".join(
        f"void {name}(void) {{}}" for name in internal + public))
    result = stubs(linux, [{"name": "A"}])
    assert result.functions == {"A": ["A_value", *public]}
    assert "4 symbols of C++" in result.stderr and not re.search("_Z|__hip", result.stderr)
    assert stubs(linux, [{"name": "A"}], "--only", "-", stdin=internal[0]).functions == {
        "A": internal[:1]}


def test_a_second_run_says_whose_stubs_it_replaces(linux):
    entries = [linux.entry(linux.library(f"core/{name}")) for name in "AB"]
    stubs(linux, entries)
    assert 'this replaces the stubs of "A"' in stubs(linux, entries, names="B").stderr
    assert "replaces" not in stubs(linux, entries, names="AB").stderr


def test_only_takes_what_nm_prints(tree):
    """An object has no call that registers its kernels, if they are linked as relocatable code."""
    names = ["rocblas_sgemm", "hipMalloc", "hipFree", "__hipRegisterFatBinary", "weak"]
    tree.library("core/A", code="".join(f"void {name}(void) {{}}" for name in names) + DATA)
    imported = "__declspec(dllimport)" * tree.windows
    objects = [tree.root / "a.o", tree.root / "b.o"]
    for path, code in zip(objects, [
            f"{imported} void rocblas_sgemm(void); void f(void) {{ rocblas_sgemm(); }}",
            """#include <stdio.h>
            extern int counter, __hip_fatbin;
            void hipMalloc(void), hipMine(void), weak(void);
            int g(void) { hipMalloc(), hipMine(), weak();
                return puts("") + counter + __hip_fatbin; }
            """ + "\n#pragma weak weak\n" * (not tree.windows)]):
        run(MINGW if tree.windows else "gcc", "-c", "-x", "c", "-", "-o", path, stdin=code)
    listing = run("nm", "-u", *objects).stdout + "A_value # called through dlsym\n"
    assert stubs(tree, [{"name": "A"}], "--only", "-", stdin=listing).functions == {
        "A": ["A_value", "__hipRegisterFatBinary", "hipMalloc", "rocblas_sgemm", "weak"]}


def test_each_kind_of_dll_export(windows):
    windows.library("core/A", code="void hidden(void) {} int datum;", exports=[
        "A_value @7", "alias = A_value", "forwarded = kernel32.GetTickCount", "datum DATA",
        "hidden @2 NONAME", '"?f@@YAXXZ" = A_value'])
    result = stubs(windows, [{"name": "A"}])
    assert result.functions == {"A": ["A_value", "alias", "forwarded"]}
    assert_mentions(result.stderr, "stubbed: datum", "identifier: ?f@@YAXXZ")


def test_a_section_without_a_virtual_size_is_as_long_as_its_bytes(windows):
    path = windows.library("core/A").path
    data = bytearray(path.read_bytes())
    virtual_size = data.index(b".text\0\0\0") + 8
    data[virtual_size:virtual_size + 4] = bytes(4)
    path.write_bytes(data)
    assert stubs(windows, [{"name": "A"}]).functions == {"A": ["A_value"]}


def test_a_tree_of_both_platforms(linux):
    linux.library("core/A", code="void on_linux(void) {}")
    Tree(linux.root, "windows").library("core/A", code="void on_windows(void) {}")
    assert stubs(linux, [{"name": "A"}]).functions["A"] == ["A_value", "on_linux", "on_windows"]
    assert stubs(linux, [{"name": "A"}], "--platform", "windows").functions["A"] == [
        "A_value", "on_windows"]


def test_a_function_that_two_export(linux):
    code = "void hiprtcVersion(void) {} void hipInit(void) {} void common(void) {}"
    linux.library("core/hip", code=code)
    linux.library("core/hiprtc", code=code)
    entries = [{"name": "hip"}, {"name": "hiprtc"}]
    assert stubs(linux, entries, names=["hip", "hiprtc", "hip"]).functions == {
        "hip": ["common", "hipInit", "hip_value"], "hiprtc": ["hiprtcVersion", "hiprtc_value"]}
    assert stubs(linux, entries, names=["hiprtc", "hip"]).functions["hip"] == ["hipInit",
                                                                               "hip_value"]


def test_of_two_releases_it_reads_the_one_that_is_accepted_first(linux):
    for n in 5, 6, 7:
        linux.library("core/A", file=f"libA.so.{n}", code=f"void since_{n}(void) {{}}")
    entry = {"name": "A", "soname": "libA.so*", "accept": ["libA.so.6", "libA.so.5"]}
    assert "since_6" in stubs(linux, [entry]).functions["A"]
    assert "since_5" in stubs(linux, [{**entry, "soname": "libA.so.5"}]).functions["A"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_only(linux, encoding, ending):
    linux.library("core/A", code="void one(void) {} void two(void) {}" + DATA)
    linux.library("core/B")
    path = linux.root / "only.txt"
    lines = ["two ", "# a comment", "", "\tone # too", "two"]
    path.write_bytes(ending.join(lines).encode(encoding))
    result = stubs(linux, [{"name": "A"}, {"name": "B"}], "--only", path, names="AB")
    assert result.functions == {"A": ["one", "two"], "B": []}
    assert "counter" not in result.stderr


@pytest.mark.parametrize("text, message", [
    ("A_value\r\nA_valeu", 'only.txt:2:1: error: none of these libraries exports "A_valeu"; did '
     'you mean "A_value"?'),
    ("counter", "only.txt:1:1: error: counter is data"),
    ("# nothing\n", "no list of functions"),
    ("A_value\nB\0", "no list of functions"),
    (None, "cannot read"),
])
def test_a_wrong_list(linux, text, message):
    linux.library("core/A", code=DATA)
    if text:
        (linux.root / "only.txt").write_text(text)
    failed = stubs(linux, [{"name": "A"}], "--only", linux.root / "only.txt", status=1)
    assert_mentions(failed.stderr, message)


def test_wrong_names_and_files(tree):
    a = tree.library("core/A")
    manifest = {"libraries": [{"name": "A"}, {"name": "absent"}], "lists": {"all": ["A"]}}
    for name, message in (("all", '"all" is a list'), ("absnet", 'did you mean "absent"'),
                          ("absent", f'no file for "absent" in {tree.root}')):
        assert_mentions(stubs(tree, manifest, names=["A", name], status=1).stderr, message)
    assert_mentions(stubs(tree, manifest, "--prefix", "_x", status=2).stderr, "--prefix")
    tree.library("core/B")
    damage(tree, a, "lfs")
    assert_mentions(stubs(tree, manifest, status=1).stderr, "Git LFS pointer")


def test_a_library_with_no_function(linux):
    (linux.root / "map").write_text("{ global: counter; local: *; };")
    linux.library("core/A", code=DATA, flags=[f"-Wl,--version-script={linux.root}/map"])
    assert_mentions(stubs(linux, [{"name": "A"}], status=1).stderr, "export no function")


def test_warnings(linux):
    linux.library("core/A", code="void describe(void) {} void getopt(void) {}")
    results = {"descibe": "x", "of_another_release": 1}
    manifest = [{"name": "A", "stubs": {"results": results}}]
    assert_mentions(stubs(linux, manifest).stderr, "no stub for what is also the C library's",
                    ": getopt")
    result = stubs(linux, manifest, "--only", "-", stdin="describe getopt")
    assert result.stderr.count("warning: ") == 3
    assert_mentions(result.stderr, 'exports no descibe; did you mean "describe"?',
                    "getopt of \"A\" will hide the C library's", "has no rocload.h")


def test_it_and_generate_leave_each_other_s_files_and_a_user_s(linux):
    manifest = linux.manifest([linux.entry(linux.library("core/A"))])
    folder = linux.root.with_name("generated")
    command = ["stubs", manifest, "A", "--root", linux.root, "--out", folder]

    def files():
        return {path.name: path.stat().st_mtime_ns for path in folder.iterdir()}

    rocload("generate", manifest, "--out", folder)
    assert "warning" not in rocload(*command).stderr
    before = files()
    rocload("generate", manifest, "--out", folder)
    rocload(*command)
    assert files() == before and "rocload_stubs.c" in before
    assert str(linux.root) not in (folder / "rocload_stubs.c").read_text()
    (folder / "app_stubs.c").write_text("mine")
    assert_mentions(rocload(*command, "--prefix", "app", status=1).stderr, "not overwritten")
    (folder / "rocload_stubs.h").write_text("A_value\n")
    rocload(*command, "--only", folder / "rocload_stubs.h", status=2)
    assert (folder / "app_stubs.c").read_text() + (folder / "rocload_stubs.h").read_text() == (
        "mineA_value\n")


def test_a_depfile_and_several_roots(linux, tmp_path):
    linux.library("core/B")
    a = Tree(tmp_path / "second", "linux").library("core/A")
    (tmp_path / "only.txt").write_text("A_value")
    stubs(linux, [{"name": "A"}], "--root", tmp_path / "second", "--only", tmp_path / "only.txt",
          "--depfile", tmp_path / "d")
    target, *inputs = (tmp_path / "d").read_text().replace("\\\n", "").split()
    assert target == f"{tmp_path}/generated/rocload_stubs.c:"
    assert {str(a.path), f"{tmp_path}/only.txt", f"{tmp_path}/root.json"} <= set(inputs)
    run("ls", *inputs)


def test_a_scan_keeps_the_key_and_does_not_overwrite_it(linux):
    linux.library("core/A")
    settings = {"comment": "c", "error": 0,
                "results": {"comment": ["d"], "z": None, "y": ' "\n', "x": 1 - 2**53, "w": "7"}}
    scanned = linux.scan([{"name": "a", "stubs": settings}]).manifest
    assert json.dumps(scanned["libraries"][0]["stubs"]) == json.dumps(settings)
    path = linux.root.with_name("scanned.json")
    rocload("scan", linux.root, "--manifest", linux.manifest(scanned), "--out", path)
    assert_mentions(rocload("scan", linux.root, "--out", path, status=1).stderr, "from a manifest")
    path.write_text(linux.scan(scanned).stdout)
    assert_mentions(rocload("scan", linux.root, "--out", path, status=1).stderr, '"stubs"')
