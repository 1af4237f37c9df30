"""rocload_bind(), rocload_has(), and what a stub returns until then."""

import json

from harness.stubs import HEAD, generate_stubs, link_program
from harness.tools import MINGW, rocload, run, wine
from harness.trees import Tree

TEXT = ' "quoted" \\ %s */ ??/ {{x}} rocload_x é日\n\t'
SHOW = HEAD + r"""
static rocload_error error;
static void bind_to(const char *name, const char *root) {
    rocload_options options = {0};
    rocload_status status;
    options.root = root;
    status = rocload_bind(name, &options, &error);
    printf("%s %s\n", rocload_status_name(status), status == error.status ? "" : "(differs)");
}
"""


def test_each_kind_of_unbound_result(tree):
    names = "plain number wide null text".split()
    a = tree.library("core/A", code="".join(f"void {name}(void) {{}}\n" for name in names))
    b = tree.library("core/B")
    results = {"number": 0, "wide": 1 - 2**53, "null": None, "text": TEXT, "of_another_release": 1}
    folder = generate_stubs(tree, [tree.entry(a, stubs={"error": 100, "results": results}),
                                   tree.entry(b)])
    program = link_program(tree, folder, HEAD + r"""
        int plain(int, double), B_value(void);
        unsigned char number(void);
        long long wide(void);
        const char *null(void), *text(void);
        int main(void) {
            printf("%d %d %d %.0f %d ", plain(1, 2), B_value(), number(), (double)wide(), !null());
            for (const char *c = text(); *c; c++)
                printf("%02x", (unsigned char)*c);
            return 0;
        }""")
    assert program().split() == ["100", "-1", "0", str(1 - 2**53), "1", TEXT.encode().hex()]


def test_a_function_that_this_release_lacks_stays_unbound(tree):
    new = tree.library("core/A", code="int added(void) { return 5; }")
    folder = generate_stubs(tree, [tree.entry(new, stubs={"error": 100})])
    program = link_program(tree, folder, HEAD + r"""
        int A_value(void), added(void);
        static void show(void) {
            printf("%d %d %d %d %d %d\n", A_value(), added(), rocload_has("A_value"),
                   rocload_has("added"), rocload_has("unstubbed"), rocload_has(NULL));
        }
        int main(void) { show(); rocload_bind("A", NULL, NULL); show(); return 0; }""")
    assert program().splitlines() == ["100 100 0 0 0 0", "1 5 1 1 0 0"]
    tree.library("core/A", code="int unstubbed(void) { return 6; }")
    assert program().splitlines() == ["100 100 0 0 0 0", "1 100 1 0 0 0"]


def test_a_missing_function_leaves_no_dlerror(linux):
    folder = generate_stubs(linux, [linux.entry(linux.library("core/A", code="void zz(void) {}"))])
    linux.library("core/A")
    link_program(linux, folder, HEAD + """#include <dlfcn.h>
        int main(void) { return rocload_bind("A", NULL, NULL) || dlerror(); }""")()


def test_a_failure_binds_nothing_and_can_be_retried(tree, tmp_path):
    b = tree.library("core/B")
    a = tree.library("core/A", [b])
    broken = Tree(tmp_path / "broken", tree.platform)
    broken.library("core/A", [b])
    other = Tree(tmp_path / "other", tree.platform)
    other.library("core/A", [other.library("core/B"), other.library("core/C")])
    folder = generate_stubs(tree, [tree.entry(a, [b]), tree.entry(b)], names=["A"])
    program = link_program(tree, folder, SHOW + """int A_value(void);
        int main(int argc, char **argv) {
            for (int i = 1; i < argc; i++) {
                bind_to("A", argv[i]);
                printf("%d %d\\n", A_value(), rocload_has("A_value"));
            }
            return 0;
        }""")
    roots = [tree.native(each.root) for each in (broken, tree, tree, other)]
    assert program(*roots).split() == ["MISSING_FILE", "-1", "0", "OK", "2", "1", "OK", "2", "1",
                                       "CONFLICT", "2", "1"]


def test_names_that_cannot_be_bound(tree):
    a, b, optional = (tree.library(f"core/{name}") for name in "ABC")
    folder = generate_stubs(tree, [tree.entry(a), tree.entry(b),
                                   tree.entry(optional, optional=True)], names=["A", "C"])
    optional.path.unlink()
    program = link_program(tree, folder, SHOW + r"""int main(void) {
        bind_to(NULL, NULL);
        bind_to("C", NULL);
        bind_to("B\n", NULL);
        puts(error.message);
        return rocload_bind("B", NULL, NULL) != ROCLOAD_UNKNOWN_NAME; }""")
    assert program().splitlines() == ["BAD_ARGUMENT ", "SKIPPED ", "UNKNOWN_NAME ",
                                      '"B?" has no stubs; they were generated for: A, C']


def test_a_portable_table_with_a_prefix_and_a_library_that_splits(tree, tmp_path):
    """As hiprtc left HIP. The stubs are read from the release in which they were one file."""
    old_file, new_file = [f"hip_{n}.dll" if tree.windows else f"libhip.so.{n}" for n in (5, 6)]
    tree.library("./hip", file=old_file, code="int hiprtcVersion(void) { return 5; }")
    new = Tree(tmp_path / "new", tree.platform)
    new.library("./hip", file=new_file)
    rtc = new.library("./hiprtc", code="int hiprtcVersion(void) { return 6; }")
    manifest = tree.manifest([
        {"name": "hip", "accept": [new_file, old_file], "stubs": {"error": 100}},
        {"name": "hiprtc", "accept": [rtc.file, old_file], "stubs": {"error": 11}}])
    folder = tmp_path / "generated"
    rocload("generate", manifest, "--portable", "--no-explain", "--prefix", "my", "--out", folder)
    rocload("stubs", manifest, "hiprtc", "hip", "--root", tree.root, "--prefix", "my", "--out",
            folder, "--any-version")
    assert "rocload_" not in "".join(path.read_text() for path in folder.glob("my_stubs.*"))
    (folder / "main.c").write_text("""#include "my_stubs.h"\n#include <stdio.h>
        int hip_value(void), hiprtcVersion(void);
        int main(int argc, char **argv) {
            for (int i = 1; i <= argc; i++) {
                printf("%d %d ", hip_value(), hiprtcVersion());
                my_bind(argv[i], NULL, NULL);
            }
            return !my_has("hip_value");
        }""")
    run(MINGW if tree.windows else "gcc", *folder.glob("*.c"), "-o", folder / "app.exe")
    for release, version, with_hiprtc in (tree, 5, 1), (new, 6, 100):
        output = (wine if tree.windows else run)(
            folder / "app.exe", "hiprtc", "hip", env={"ROCLOAD_ROOT": tree.native(release.root)})
        assert output.stdout == f"100 11 {with_hiprtc} {version} 1 {version} "


def test_a_fixed_table_in_which_one_file_holds_both(linux):
    hip = linux.library("core/hip", code="int hiprtcVersion(void) { return 5; }")
    scanned = linux.scan([{"name": "hip"}, {"name": "hiprtc", "soname": None, "dllname": "a.dll",
                                            "package": "core", "accept": [hip.file]}]).manifest
    folder = generate_stubs(linux, scanned["libraries"])
    program = link_program(linux, folder, SHOW + """int hip_value(void), hiprtcVersion(void);
        int main(void) {
            bind_to("hiprtc", NULL);
            return printf("%d %d", hip_value(), hiprtcVersion()) < 0;
        }""")
    assert program().split() == ["OK", "1", "5"]


def test_stubs_that_were_read_on_linux_serve_on_windows(linux, tmp_path):
    windows = Tree(tmp_path / "dlls", "windows")
    entry = {**linux.entry(linux.library("core/A")), **windows.entry(windows.library("core/A"))}
    folder = generate_stubs(linux, [entry])
    rocload("generate", "-", "--out", folder, stdin=json.dumps([entry]))
    program = link_program(windows, folder, HEAD + """int A_value(void);
        int main(void) { rocload_bind("A", NULL, NULL); return printf("%d", A_value()) < 0; }""")
    assert program(env={"ROCLOAD_ROOT": windows.native(windows.root)}) == "1"


def test_an_error_s_text_is_never_a_number(linux):
    names = ["hipGetErrorString", "hipGetErrorName", "hipblasStatusToString",
             "rocblas_status_to_string", "hipDrvGetErrorString"]
    a = linux.library("core/A", code="".join(f"void {name}(void) {{}}" for name in names))
    program = link_program(linux, generate_stubs(linux, [linux.entry(a)]), HEAD + "".join(
        f"const char *{name}(int);" for name in names[:-1]) + "int hipDrvGetErrorString(void);"
        "int main(void) {" + "".join(f"puts({name}(1));" for name in names[:-1]) +
        "return hipDrvGetErrorString() != -1; }")
    assert program() == "A is not loaded\n" * 4


def test_at_exit_each_library_is_unbound_in_its_turn(tree):
    folder = generate_stubs(tree, [tree.entry(tree.library(f"core/{name}")) for name in "AB"])
    program = link_program(tree, folder, HEAD + r"""#include <stdlib.h>
        int A_value(void), B_value(void);
        static void show(void) {
            const char *status = rocload_status_name(rocload_bind("A", NULL, NULL));
            printf("%s %d %d %d\n", status, A_value(), B_value(), rocload_has("B_value"));
        }
        int main(void) {
            atexit(show);
            rocload_bind("A", NULL, NULL);
            atexit(show);
            rocload_bind("B", NULL, NULL);
            return atexit(show);
        }""")
    assert program().splitlines() == ["OK 1 1 1", "OK 1 -1 0", "LOAD_FAILED -1 -1 0"]
