"""Programs that call libraries through link stubs."""

import re
from pathlib import Path

from .gpu import CLANG
from .objects import compiled, object_of
from .pages import file_of_page
from .programs import compiler_for
from .tools import DEBIAN_LIBRARIES, MANIFESTS, SOURCE, WARNINGS, rocload, run, wine

ARGUMENTS = SOURCE / "tests" / "stubs" / "arguments.c"
HEAD = '#include "rocload_stubs.h"\n#include <stdio.h>\n'


def generate_stubs(tree, entries, *flags, names=None):
    """The folder of a table whose only root is the tree, with stubs for each of its entries."""
    folder = tree.root.with_name("generated")
    manifest = tree.manifest({"roots": [tree.native(tree.root)], "libraries": entries})
    rocload("generate", manifest, "--out", folder, "--platform", tree.platform)
    rocload("stubs", manifest, *(names or [entry["name"] for entry in entries]), "--root",
            tree.root, "--out", folder, *flags)
    return folder


def link_program(tree, folder, source, *more, output="program", compiler=None):
    """Builds the text `source` with the folder, and returns a function that runs it."""
    system = tree.system
    compiler = compiler or (system.compiler if system else compiler_for(tree.platform))
    path = folder.with_name(output + ".exe" * (tree.windows and "." not in output))
    runtime = object_of(folder / "rocload.c", folder, *compiler, "-fPIC")
    run(*compiler, *WARNINGS, "-I", folder, "-x", "c", "-", "-x", "none", *more,
        folder / "rocload_table.c", folder / "rocload_stubs.c", runtime, "-o", path,
        *(system.libraries if system else ()), stdin=source + "\n")
    start = system.run if system else wine if tree.windows else run

    def program(*arguments, **options):
        return start(path, *arguments, **options).stdout.replace("\r", "")

    program.path = path
    return program


def hip_folder(folder, root=DEBIAN_LIBRARIES, flags=()):
    """A portable table of the shipped manifest, with stubs for real HIP and hiprtc."""
    rocload("generate", MANIFESTS / "rocm.json", "--portable", "--no-explain", "--out", folder)
    rocload("stubs", MANIFESTS / "rocm.json", "amdhip64", "hiprtc", "--root", root, "--out", folder,
            *flags)
    return folder


def build_example(folder, *flags):
    """The manual's program, on Debian's HIP headers."""
    hip_folder(folder, flags=flags)
    (folder / "app.c").write_text(file_of_page(SOURCE / "docs/stubs.md", "app.c"))
    run("gcc", "-Wall", "-Werror", "-D__HIP_PLATFORM_AMD__", *compiled(folder), "-o",
        folder / "app")
    return folder / "app"


def assert_arguments_arrive(tree, *flags):
    library = tree.library("core/arguments", code=f'#include "{ARGUMENTS}"',
                           flags=["-DLIBRARY", *flags])
    folder = generate_stubs(tree, [tree.entry(library)])
    assert_all_whole(link_program(tree, folder, ARGUMENTS.read_text(), "-O2", *flags)())


def assert_all_whole(output):
    checks = re.findall(r"^    CHECK\((\w+)", ARGUMENTS.read_text(), re.M)
    assert len(checks) > 5
    assert output.split() == [f"{name}=whole" for name in checks]


# It prints what it is given. Like HIP, it has destructors, and must not be called after them.
FAKE_HIP = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define SAY(...) (printf(__VA_ARGS__), puts(is_gone ? " TOO LATE" : ""), fflush(stdout))
static int is_gone, binaries[8], binary_count, managed;
static struct { const void *host; const char *name; } kernels[8];
static int kernel_count;
static void shut_down(void) { is_gone = 1, managed = -1; }
__attribute__((constructor)) static void start(void) { atexit(shut_down); }
int *__hipRegisterFatBinary(const struct { int magic, version; const char *bundle; } *wrapper) {
    binaries[binary_count] = binary_count;
    SAY("binary %d %.24s", binary_count, wrapper->bundle);
    return &binaries[binary_count++];
}
void __hipUnregisterFatBinary(int *binary) { SAY("unregister %d", *binary); }
void __hipRegisterFunction(int *binary, const void *host, char *device, const char *name, int limit,
                           void *a, void *b, void *c, void *d, int *e) {
    kernels[kernel_count].host = host, kernels[kernel_count++].name = name;
    SAY("function %d %s %s %d %d", *binary, device, name, limit, a || b || c || d || e);
}
void __hipRegisterVar(int *binary, void *host, char *host_name, char *name, int is_extern,
                      size_t size, int is_constant, int is_global) {
    SAY("var %d %s %s %d %d %d %d", *binary, host_name, name, is_extern, (int)size, is_constant,
        is_global);
}
void __hipRegisterManagedVar(int *binary, void **pointer, void *value, const char *name,
                             size_t size, unsigned alignment) {
    *pointer = memcpy(&managed, value, size);
    SAY("managed %d %s %d %u", *binary, name, managed, alignment);
}
void __hipRegisterSurface(int *binary, void *host, char *host_name, char *name, int type, int e) {
    SAY("surface %d %s %s %d %d", *binary, host_name, name, type, e);
}
void __hipRegisterTexture(int *binary, void *host, char *host_name, char *name, int type,
                          int is_normalized, int e) {
    SAY("texture %d %s %s %d %d %d", *binary, host_name, name, type, is_normalized, e);
}
int hipGetDeviceCount(int *count) { *count = !getenv("NO_GPU"); return *count ? 0 : 100; }
struct dim3 { unsigned x, y, z; };
static struct dim3 pushed;
int __hipPushCallConfiguration(struct dim3 grid, struct dim3 block, size_t size, void *stream) {
    pushed = grid;
    return 0;
}
int __hipPopCallConfiguration(struct dim3 *grid, struct dim3 *block, size_t *size, void **stream) {
    *grid = *block = pushed, *size = 0, *stream = 0;
    return 0;
}
int hipLaunchKernel(const void *host, struct dim3 grid, struct dim3 block, void **arguments) {
    for (int i = 0; i < kernel_count; i++)
        if (kernels[i].host == host)
            SAY("launch %s %u %d %d", kernels[i].name, grid.x, *(int *)arguments[0], managed++);
    return 0;
}
"""
KERNEL_HEAD = """
struct dim3 { unsigned x, y, z; dim3(unsigned x) : x(x), y(1), z(1) {} };
extern "C" int __hipPushCallConfiguration(dim3, dim3, __SIZE_TYPE__ = 0, void * = 0);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, __SIZE_TYPE__, void *);
"""
KERNELS = {
    "first": """
        __attribute__((device)) short counter;
        __attribute__((constant)) float weights[5];
        __attribute__((managed)) int shared = 40;
        extern "C" __attribute__((global)) void one(int n) { counter = weights[n] + shared; }
        extern "C" int launch_one(void) { shared++; one<<<3, 1>>>(7); return shared; }""",
    "second": """
        template <class T, int Kind, int Mode>
        struct __attribute__((device_builtin_texture_type)) texture { T unused; };
        template <class T, int Kind>
        struct __attribute__((device_builtin_surface_type)) surface { T unused; };
        texture<float, 2, 1> image;
        surface<float, 3> canvas;
        extern "C" __attribute__((global)) void two(int) {}
        extern "C" void launch_two(void) { two<<<5, 1>>>(9); }""",
}
KERNEL_MAIN = HEAD + r"""
int launch_one(void);
void launch_two(void);
int main(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
    printf("before %d\n", launch_one());
    printf("bind %s\n", rocload_status_name(rocload_bind("hip", NULL, NULL)));
    rocload_bind("hip", NULL, NULL);
    printf("after %d\n", launch_one());
    launch_two();
    return 0;
}"""


def kernel_objects(folder, triple):
    """Two source files with device code, compiled by clang with no HIP header."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in KERNELS.items():
        Path(folder, f"{name}.hip").write_text(KERNEL_HEAD + source)
        run(CLANG, f"--target={triple}", "-x", "hip", "-nogpulib", "-nogpuinc", "-O1",
            *["-fPIC"] * ("linux" in triple), "-fno-exceptions", "--offload-arch=gfx900", "-c",
            f"{name}.hip", "-o", f"{name}.o", cwd=folder)
    return [folder / f"{name}.o" for name in KERNELS]


def registrations(first=0, second=1, managed=41):
    """What FAKE_HIP prints for each of the two."""
    return ([f"binary {first} __CLANG_OFFLOAD_BUNDLE__", f"function {first} one one -1 0",
             f"var {first} counter counter 0 2 0 0", f"var {first} weights weights 0 20 1 0",
             f"managed {first} shared {managed} 4"],
            [f"binary {second} __CLANG_OFFLOAD_BUNDLE__", f"function {second} two two -1 0",
             f"texture {second} image image 2 1 0", f"surface {second} canvas canvas 3 0"])


def assert_kernels_arrive(program, library):
    """`program` is KERNEL_MAIN, and `library` FAKE_HIP, which is then removed."""
    lines = program().splitlines()
    # Which constructor runs first is the linker's choice.
    is_reversed = "two" in lines[2]
    one, two = registrations(*((1, 0) if is_reversed else (0, 1)))
    assert lines == ["before 41", *(two + one if is_reversed else one + two), "bind OK",
                     "launch one 3 7 42", "after 43", "launch two 5 9 43", "unregister 0",
                     "unregister 1"]
    library.path.unlink()
    assert program().splitlines() == ["before 41", "bind MISSING_PACKAGE", "after 42"]
