"""Link stubs for real HIP, from the shipped manifest, on Debian's headers."""

import json
import re
from pathlib import Path

import pytest

from harness.gpu import CLANG
from harness.objects import compiled, object_of
from harness.real import debian_hip_7_headers, debian_rocm_7, needed, rocm_prefix, rocm_wheels
from harness.stubs import KERNEL_HEAD, build_example, hip_folder
from harness.tools import DEBIAN_LIBRARIES, MANIFESTS, entries, rocload, run

# Each gives a root, the words that start a program, and the start of HIP's version number.
RELEASES = {
    "5.2.3": lambda: (Path("/usr"), [], 50221153),
    "6.1.0": lambda: (rocm_prefix("6.1.0"), [], 601),
    "6.3.3": lambda: (rocm_prefix(), [], 60342134),
    "6.3.3 wheels": lambda: (rocm_wheels(), [], 60342134),
    "7": lambda: (*debian_rocm_7(), 70),
}
KERNELS = r"""#include <hip/hip_runtime.h>
#include <stdio.h>
#include "rocload_stubs.h"
__device__ int counter = 3;
__attribute__((managed)) int shared = 41;
texture<float, 1, hipReadModeElementType> image;
extern "C" __global__ void twice(int *p) { *p = 2 * counter + shared; }
static struct Buffer { void *p; ~Buffer() { (void)hipFree(p); twice<<<1, 1>>>(nullptr); } } buffer;
int main() {
    bool is_bound = rocload_bind("amdhip64", NULL, NULL) == ROCLOAD_OK;
    twice<<<1, 1>>>(nullptr);
    hipError_t error = hipGetLastError();
    printf("%d %d %d %d %s", is_bound, ++shared, image.channelDesc.x, error != hipSuccess,
           hipGetErrorString(error));
}
"""
# The loader shows an auditor each dlsym. This one prints the calls, and passes them on to HIP.
AUDITOR = r"""#define _GNU_SOURCE
#include <link.h>
#include <stdio.h>
#include <string.h>
typedef uintptr_t word;
typedef word function(word, word, word, word, word, word, word, word, word, word);
#define WRAP(name, ...) static function *real_##name; \
    static word name(word a, word b, word c, word d, word e, word f, word g, word h, word i, \
                     word j) { \
        word result = real_##name(a, b, c, d, e, f, g, h, i, j); \
        fprintf(stderr, "@" #name " " __VA_ARGS__), fputs("\n", stderr); \
        return result; }
WRAP(RegisterFatBinary, "%lx", result)
WRAP(RegisterFunction, "%lx %s", a, (char *)d)
WRAP(RegisterVar, "%lx %s", a, (char *)d)
WRAP(RegisterTexture, "%lx %s", a, (char *)d)
WRAP(UnregisterFatBinary, "%lx", a)
unsigned la_version(unsigned version) { return version; }
unsigned la_objopen(struct link_map *map, Lmid_t space, word *cookie) {
    return strstr(map->l_name, "libamdhip64") ? LA_FLG_BINDTO : 0; }
word la_symbind64(Elf64_Sym *symbol, unsigned index, word *from, word *to, unsigned *flags,
                  const char *name) {
#define TAKE(each) if (strcmp(name, "__hip" #each) == 0) \
        return real_##each = (function *)symbol->st_value, (word)each;
    TAKE(RegisterFatBinary) TAKE(RegisterFunction) TAKE(RegisterVar) TAKE(RegisterTexture)
    TAKE(UnregisterFatBinary)
    return symbol->st_value;
}
"""


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return build_example(tmp_path_factory.mktemp("example"), "--any-version")


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    folder = hip_folder(tmp_path_factory.mktemp("kernels"), flags=["--any-version"])
    (folder / "k.hip").write_text(KERNELS)
    run("clang++", "-x", "hip", "-nogpulib", "--rocm-path=/usr", "--offload-arch=gfx900", "-O1",
        "-fno-exceptions", "-c", "k.hip", cwd=folder)
    run("gcc", "k.o", *compiled(folder), "-o", "app", cwd=folder)
    run("gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", "auditor.so", cwd=folder, stdin=AUDITOR)
    return folder / "app"


def test_with_no_rocm(example, kernels, tmp_path):
    assert needed(example) == needed(kernels) == ["libc.so.6"]
    assert run(example, env={"ROCLOAD_ROOT": tmp_path}).stdout == "running on the CPU\n"
    assert run(kernels, env={"ROCLOAD_ROOT": tmp_path}).stdout == "0 42 32 1 ROCm is not loaded"


@pytest.mark.parametrize("name", RELEASES)
def test_the_manual_s_example(example, name):
    root, start, version = RELEASES[name]()
    # The hiprtc of 6.1.0 ends the process in a compile, however it is loaded.
    options = [] if name == "6.1.0" else ["--offload-arch=gfx900"]
    first, *rest = run(*start, example, *options, env={"ROCM_PATH": root}).stdout.splitlines()
    assert first.startswith(f"HIP {version}")
    assert rest == ["compiled a kernel"] * len(options)


def test_by_default_a_build_on_hip_5_is_not_bound_to_hip_6(tmp_path):
    example = build_example(tmp_path)
    result = run(example, env={"ROCLOAD_ROOT": rocm_prefix()})
    assert result.stdout == "running on the CPU\n"
    assert "found HIP 6" in result.stderr and "this program needs 5" in result.stderr
    assert run(example, "--offload-arch=gfx900", env={"ROCM_PATH": rocm_prefix()}).stdout == (
        "HIP 50221153\ncompiled a kernel\n")


@pytest.mark.parametrize("name", RELEASES)
def test_kernels_and_variables_reach_real_hip(kernels, name):
    """With no GPU, the launch fails in HIP, and the managed variable stays on the host."""
    if Path("/dev/kfd").exists():
        pytest.skip("the kernel's pointer is null, so it must not run")
    root, start, _ = RELEASES[name]()
    output = run(*start, kernels, env={"ROCM_PATH": root}).stdout
    assert output.startswith("1 42 32 1 ") and "not loaded" not in output
    if start:  # the auditor would need that glibc too
        return
    seen = run(kernels, env={"ROCM_PATH": root, "LD_AUDIT": kernels.with_name("auditor.so"),
                             "GLIBC_TUNABLES": "glibc.rtld.optional_static_tls=65536"}).stderr
    (first, handle), *calls = [line.split() for line in re.findall("^@(.*)", seen, re.M)]
    assert first == "RegisterFatBinary" and int(handle, 16) != 0
    assert calls == [["RegisterFunction", handle, "twice"], ["RegisterVar", handle, "counter"],
                     ["RegisterTexture", handle, "image"], ["UnregisterFatBinary", handle]]


@pytest.mark.parametrize("driver", ["--offload-new-driver", "--no-offload-new-driver"])
def test_the_manual_s_nm_recipe_with_relocatable_device_code(tmp_path, driver):
    (tmp_path / "k.hip").write_text(KERNEL_HEAD + """
        extern "C" int rocload_bind(const char *, void *, void *), hipRuntimeGetVersion(int *);
        extern "C" __attribute__((global)) void idle() {}
        int main() {
            int version = 0;
            idle<<<1, 1>>>();
            return rocload_bind("amdhip64", 0, 0) || hipRuntimeGetVersion(&version) || !version;
        }""")
    flags = ["-fgpu-rdc", driver, "--offload-arch=gfx900", "-nogpulib", "-fPIC"]
    run(CLANG, "-x", "hip", *flags, "-nogpuinc", "-fno-exceptions", "-c", "k.hip", cwd=tmp_path)
    (tmp_path / "only.txt").write_text(run("nm", "-u", tmp_path / "k.o").stdout)
    folder = hip_folder(tmp_path / "g", flags=["--only", tmp_path / "only.txt"])
    assert (folder / "rocload_stubs.c").read_text().count("\nROCLOAD_THUNK(") < 15
    run(CLANG, "--hip-link", "-no-hip-rt", *flags, "k.o",
        *(object_of(each, folder, "gcc") for each in folder.glob("*.c")), "-o", "app", cwd=tmp_path)
    run(tmp_path / "app")


def test_stubs_of_real_rocblas_take_a_few_lines(tmp_path):
    said = rocload("stubs", MANIFESTS / "rocm.json", "rocblas", "--root", debian_rocm_7()[0],
                   "--out", tmp_path).stderr
    functions = re.findall(r"_THUNK\(\d+, (\w+)", (tmp_path / "rocload_stubs.c").read_text())
    assert len(said) < 600 and "rocblas_sgemm" in functions
    assert [name for name in functions if name.startswith("_Z")] == []


HEADERS = """#include <hip/hip_runtime.h>
    #include <hip/hip_ext.h>
    #include <hip/hiprtc.h>
    extern "C" {
    #include <hip/amd_detail/hip_runtime_prof.h>
    }
    #if __has_include(<hip/hip_deprecated.h>)
    #include <hip/hip_deprecated.h>
    #include <hip/hip_gl_interop.h>
    #endif
"""
# Exported, and in no public header. Each returns nothing or a hipError_t.
UNDECLARED = re.compile(r"__hip(Unr|R)egister\w+|_Z\w+(LaunchKernel)\w+|hipRegisterTracerCallback"
                        r"|hipChooseDevice|hipGetDeviceProperties")


def return_types(node):
    if node["kind"] == "FunctionDecl" and "mangledName" in node:
        yield node["mangledName"], node["type"]["qualType"].split("(")[0].strip()
    elif node["kind"] in ("TranslationUnitDecl", "LinkageSpecDecl", "NamespaceDecl"):
        for child in node.get("inner", []):
            yield from return_types(child)


@pytest.mark.parametrize("release", ["5.2.3", "7"])
def test_the_shipped_values_fit_the_return_types(tmp_path, release):
    root, include = (DEBIAN_LIBRARIES, "/usr/include") if release != "7" else (
        debian_rocm_7()[0], debian_hip_7_headers())
    shipped = entries(json.loads((MANIFESTS / "rocm.json").read_text()))
    hip, hiprtc = shipped["amdhip64"]["stubs"], shipped["hiprtc"]["stubs"]
    checks = f"""static_assert(hipErrorNoDevice == {hip["error"]});
        static_assert(HIPRTC_ERROR_INTERNAL_ERROR == {hiprtc["error"]});
        static_assert(sizeof(hipChannelFormatDesc) == 5 * sizeof(int));"""
    types = dict(return_types(json.loads(run(
        "clang++", "-std=c++17", "-D__HIP_PLATFORM_AMD__", "-I", include, "-fsyntax-only",
        "-Xclang", "-ast-dump=json", "-x", "c++", "-", stdin=HEADERS + checks).stdout)))
    source = (hip_folder(tmp_path, root) / "rocload_stubs.c").read_text()
    _, of_hip, of_hiprtc = re.split(r'/\* "\w+", from', source)
    for text, settings, status in (of_hip, hip, "hipError_t"), (of_hiprtc, hiprtc, "hiprtcResult"):
        functions = re.findall(r"_THUNK\(\d+, (\w+)\)", text)
        assert sum(types.get(name) == status for name in functions) >= 10
        for name in functions:
            result = settings["results"].get(name, "the error")
            if name not in types:
                assert UNDECLARED.fullmatch(name)
            elif types[name] in (status, "void") or name == "hipCreateChannelDesc":
                assert result == "the error", name
            elif types[name] == "const char *":
                assert isinstance(settings["results"][name], str)
            else:
                assert types[name] in ("int", "bool", "size_t") and isinstance(result, int), name
    assert hip["results"]["hiprtcGetErrorString"]  # HIP 5 and 6 export it too
