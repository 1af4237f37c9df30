"""What the compilers and linkers make of rocload_stubs.c."""

import re
from pathlib import Path

import pytest

from harness.stubs import HEAD, assert_arguments_arrive, generate_stubs, link_program
from harness.tools import MANIFESTS, MINGW, SOURCE, WARNINGS, assert_mentions, rocload, run, wine

CALL = HEAD + """int A_value(void);
    int main(void) {
        int before = A_value();
        rocload_bind("A", NULL, NULL);
        return printf("%d %d", before, A_value()) < 0;
    }\n"""


def one_library(tree):
    """It has HIP's stand-ins too, so that all of the source is there."""
    code = "void __hipRegisterVar(void) {}\nvoid hipCreateChannelDesc(void) {}"
    return generate_stubs(tree, [tree.entry(tree.library("core/A", code=code))])


def test_arguments_of_every_class(tree):
    assert_arguments_arrive(tree)


def test_wide_vectors(linux):
    if " avx " not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor has no AVX")
    assert_arguments_arrive(linux, "-mavx")


@pytest.mark.parametrize("compiler", [
    "gcc -std=c99 -O2 -flto", "gcc -O0 -masm=intel -no-pie -fno-pie", "g++ -x c++ -O2",
    "clang -O2 -flto=thin -fuse-ld=lld", "clang++ -x c++ -O0",
    "gcc -Os -ffunction-sections -fdata-sections -Wl,--gc-sections",
    f"{MINGW} -std=c99 -O2 -flto", "x86_64-w64-mingw32-g++ -x c++ -O0 -static"])
@pytest.mark.needs("compilers")
def test_compilers_and_their_options(linux, windows, compiler):
    tree = windows if "mingw" in compiler else linux
    folder = one_library(tree)
    source = CALL.replace("int A_value", 'extern "C" int A_value', "++" in compiler)
    (folder / "main.c").write_text(source)
    sources = ["main.c", "rocload.c", "rocload_table.c", "rocload_stubs.c"]
    assert run(*compiler.split(), *WARNINGS, *sources, "-o", "app.exe", cwd=folder).stderr == ""
    assert (wine if tree.windows else run)(folder / "app.exe").stdout == "-1 1"


@pytest.mark.parametrize("compiler", ["gcc -x c -D_GNU_SOURCE", "g++", f"{MINGW} -x c -O0"])
@pytest.mark.needs("compilers")
def test_in_one_file_with_the_rest_and_with_data_after_it(linux, windows, compiler):
    tree = windows if "mingw" in compiler else linux
    folder = one_library(tree)
    (folder / "all.cc").write_text("".join(
        f'#include "{path.name}"\n' for path in sorted(folder.glob("*.c"), reverse=True)) +
        "int written = 1;\nint main(void) { return --written; }\n")
    run(*compiler.split(), *WARNINGS, "all.cc", "-o", "app.exe", cwd=folder)
    (wine if tree.windows else run)(folder / "app.exe")


@pytest.mark.parametrize("system", ["apple-macos11", "unknown-freebsd", "unknown-netbsd"])
@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_systems_without_rocm_get_thunks_too(tmp_path, processor, system):
    """They cannot run here, so this reads where the linked thunk jumps through."""
    target = processor.replace("aarch64", "arm64", "apple" in system) + "-" + system
    run("clang", f"--target={target}", *WARNINGS, "-ffreestanding", "-nostdlib", "-fPIC", "-shared",
        "-fuse-ld=lld", *(f"-I{SOURCE}/runtime/{layer}" for layer in ("base", "core", "stubs")),
        "-x", "c", "-", "-o", tmp_path / "thunks", stdin="""#include "thunks.h"
        static int unbound(void) { return -1; }
        ROCLOAD_USED rocload_stub rocload_stubs[] = {
            ROCLOAD_STUB("first", unbound, 0), ROCLOAD_STUB("second", unbound, 0)};
        ROCLOAD_THUNK(1, second)
        int second(void);
        int call(void) { return second(); }\n""")
    table = re.search(r"(\w+) \w _?rocload_stubs\b", run("llvm-nm", tmp_path / "thunks").stdout)
    code = run("llvm-objdump", "-d", tmp_path / "thunks").stdout.split("second>:")[1]
    if processor == "x86_64":
        slot = int(re.search(r"jmpq\s+\*.*# (0x\w+)", code)[1], 16)
    else:
        page, offset = re.search(r"(?s)adrp\s+x16, (0x\w+).*?\[x16, #(\w+)\]", code).groups()
        slot = int(page, 16) + int(offset, 0)
    assert slot == int(table[1], 16) + 32


@pytest.mark.parametrize("compiler", ["gcc", "clang++ -x c++", MINGW])
def test_the_stubs_the_gpu_check_and_the_tables_cast_no_const_away(linux, compiler):
    folder = one_library(linux)
    rocload("generate", MANIFESTS / "rocm.json", "--out", folder, "--portable", "--gpu-check")
    rocload("generate", MANIFESTS / "rocm-7.2.4.json", "--out", folder, "--prefix", "fixed",
            "--gpu-check")
    run(*compiler.split(), *WARNINGS, "-Wcast-qual", "-fsyntax-only", "rocload_stubs.c",
        "rocload_gpu.c", "rocload_table.c", "fixed_table.c", cwd=folder)


@pytest.mark.parametrize("target", ["i686-linux-gnu", "x86_64-linux-gnux32", "riscv64-linux-gnu",
                                    "aarch64-pc-windows-msvc", "i686-pc-windows-msvc",
                                    "arm64e-apple-darwin", "aarch64-w64-mingw32"])
def test_another_machine_gets_one_clear_error(linux, target):
    """Its system headers are not here, so only the preprocessor runs."""
    folder = one_library(linux)
    source = (folder / "rocload.h").read_text() + (folder / "rocload_stubs.c").read_text()
    failed = run("clang", f"--target={target}", "-E", "-x", "c", "-", status=1,
                 stdin=re.sub("^#include .*", "", source, flags=re.M))
    assert re.findall("error: (.*)", failed.stderr) == [
        '"link stubs are only for x86-64 and AArch64 ELF and macOS, and for x86-64 Windows"']


def test_no_writable_code_no_executable_stack_and_cet_is_kept(linux):
    folder = one_library(linux)
    run("gcc", "-O2", "-fPIC", "-fcf-protection", "-c", "rocload.c", "rocload_table.c",
        "rocload_stubs.c", cwd=folder)
    # Debian's start-up files have no mark, and would take it away.
    run("gcc", "-shared", "-nostdlib", "-Wl,-z,text,-z,cet-report=error", *folder.glob("*.o"),
        "-x", "c", "-fcf-protection", "-", "-o", "lib.so", cwd=folder,
        stdin="void *__dso_handle;")
    facts = run("readelf", "-lnW", folder / "lib.so").stdout
    assert_mentions(facts, "IBT, SHSTK")
    assert re.search(r"GNU_STACK.* RW ", facts) and "RWE" not in facts
    code = run("objdump", "--disassemble=A_value", "--no-show-raw-insn", folder / "lib.so").stdout
    assert re.findall(r"^ +\w+:\t(\w+)", code, re.M) == ["endbr64", "jmp"]


def test_a_stub_never_stands_in_for_what_a_library_imports(tree):
    a = tree.library("core/A")
    b = tree.library("core/B", [a])
    folder = generate_stubs(tree, [tree.entry(a), tree.entry(b, [a])])
    program = link_program(tree, folder, HEAD + f"""
        #include <{"windows.h" if tree.windows else "dlfcn.h"}>
        """ + """int A_value(void), B_value(void);
        int main(void) {
            void *b = rocload_open("B", NULL, NULL);
#ifdef _WIN32
            int (*real)(void) = (int (*)(void))(void (*)(void))GetProcAddress(b, "B_value");
#else
            int (*real)(void) = __extension__(int (*)(void))dlsym(b, "B_value");
#endif
            printf("%d %d ", A_value(), real());
            rocload_bind("B", NULL, NULL);
            return printf("%d %d", A_value(), B_value()) < 0;
        }""", *([] if tree.windows else ["-rdynamic"]))
    assert program() == "-1 2 1 2"


def test_a_shared_library_exports_none_of_them(tree):
    library = link_program(tree, one_library(tree), "int A_value(void);\n"
                           "int mine(void) { return A_value(); }", "-shared", "-fPIC",
                           output="mine.dll", compiler=(MINGW if tree.windows else "gcc",))
    exports = run("llvm-readobj", "--coff-exports", "--dyn-syms", library.path).stdout
    assert "mine" in exports.split() and not re.search("A_value|__hip", exports)


def test_a_header_that_says_dllimport(windows):
    source = CALL.replace("int A_value", "__declspec(dllimport) int A_value", 1)
    assert link_program(windows, one_library(windows), source)() == "-1 1"
