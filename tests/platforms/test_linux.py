"""The runtime, the explainer and the tool on other glibcs and on AArch64."""

import shutil

import pytest

from harness.gpu import library_of_bundles, plain_bundle
from harness.gpu_check import GpuCheck
from harness.loader import UNDEFINED, inheriting_pair, ordered_by_hand
from harness.objects import compiled
from harness.platforms import GERMAN, linux_system
from harness.programs import Program, program_for
from harness.releases import mapped_under
from harness.tools import MANIFESTS, SOURCE, assert_mentions, rocload
from harness.trees import miopen_tree

IDENTITY = """#include <gnu/libc-version.h>
#include <stdio.h>
#include <sys/utsname.h>
int main(void) {
    struct utsname name;
    uname(&name);
    printf("%d.%d %s %s", __GLIBC__, __GLIBC_MINOR__, gnu_get_libc_version(), name.machine);
    return 0;
}"""
DLERROR = """#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>
int main(void) {
    return !setlocale(LC_ALL, "") || dlopen("libabsent.so", RTLD_NOW) || puts(dlerror()) < 0;
}"""
CONSTRUCTOR = """#include <unistd.h>
void reenter(const char *);
__attribute__((constructor)) static void start(void) {{
    if (write(1, "L{number}\\n", 3) == 3) reenter("L{other}");
}}"""


def test_it_is_the_system_that_it_claims_to_be(system, tmp_path):
    headers, running, machine = system.run(system.compile(tmp_path / "a", IDENTITY)).stdout.split()
    assert headers == running == system.glibc
    assert machine == system.machine
    assert system.name in (f"glibc-{running}", machine)


def test_a_german_locale_translates_the_loader(tmp_path):
    system = linux_system("glibc-2.41")
    program = system.compile(tmp_path / "a", DLERROR)
    assert_mentions(system.run(program).stdout, "cannot open shared object file")
    assert_mentions(system.run(program, env={"LC_ALL": GERMAN}).stdout, "nicht gefunden", "öffnen")


def test_miopen_loads_only_after_a_preload(tree):
    miopen, hiprtc, _ = miopen_tree(tree)
    program = program_for(tree, tree.scan([{"name": "miopen"}]).manifest)
    before, call, after = program(("plain", miopen.path), ("call", "miopen", miopen.function),
                                  ("plain", miopen.path))
    assert before.status == "FAILED" and hiprtc.file in before.text
    assert (call.status, call.text) == ("OK", "3")
    assert after.status == "OK"


@pytest.mark.parametrize("portable", [False, True])
def test_a_plan_loads_at_once_and_a_root_that_fails_leaves_nothing(system, tmp_path, portable):
    """dep is underlinked, so it loads only together with top."""
    trees = [system.tree(tmp_path / name) for name in ("first", "a $second one")]
    for tree, fault in zip(trees, [UNDEFINED, ""]):
        dep = tree.library("core/dep", calls=[tree.library("core/top")], flags=["-Wl,-z,now"])
        top = tree.library("core/top", [dep], calls=[], code=fault)
    manifest = {"roots": ["$ROCM_PATH", "$HIP_PATH"], "libraries": [
        tree.entry(top, imports=["dep"]), tree.entry(dep, aliases=["libdep.so"])]}
    program = Program(tmp_path / "app", "linux", manifest, system=system, portable=portable)
    call, alias, modules = program(
        ("call", "top", dep.function), ("plain", "libdep.so"), ("modules",),
        env={"ROCM_PATH": trees[0].root, "HIP_PATH": trees[1].root})
    assert (call.text, alias.status) == ("2", "OK")
    assert mapped_under(tmp_path, modules) == {top.path, dep.path}
    assert modules.text.count("/proc/") == 1  # the alias


def test_a_declared_dependency_is_initialised_first(tree):
    """glibc has sorted initialisers in another way since 2.35."""
    program = program_for(tree, ordered_by_hand(tree))
    for name in "top", "both":
        program(("preload", name))
        assert program.last.stderr.split()[:3] == ["first", "base", "user"]


def test_the_target_s_rpath_is_inherited(tree):
    assert program_for(tree, inheriting_pair(tree))(("call", "top", "top_value"))[0].text == "3"


def test_a_portable_table_finds_what_is_in_the_loader_s_cache(system, tmp_path):
    system = system.copy(tmp_path / "system")
    tree = system.tree(system.root / "opt/sdk")
    hip = tree.library("./amdhip64", [tree.library("./hsa-runtime64")], file="libamdhip64.so.7")
    tree.library("./amd_comgr")
    program = Program(tmp_path / "app/bin", "linux", MANIFESTS / "rocm.json", system=system,
                      portable=True)
    assert program(("preload", "amdhip64"))[0].status == "NO_ROOT"
    (system.root / "etc/ld.so.conf").write_text("/opt/sdk/lib\n")
    system.ldconfig()
    call, find = program(("call", "amdhip64", hip.function), ("find", "amdhip64"))
    assert (call.text, find.text) == ("2", "/opt/sdk/lib/libamdhip64.so.7")
    shutil.copytree(hip.path.parent, system.root / "opt/rocm-7.0.1/lib")
    assert program(("find", "amdhip64"))[0].text == "/opt/rocm-7.0.1/lib/libamdhip64.so.7"


def test_a_conflict(tree):
    b, other = tree.library("core/B"), tree.library("../other/B")
    a = tree.library("libs/A", [b])
    program = program_for(tree, [tree.entry(a, [b]), tree.entry(b)])
    _, plain, modules = program(("plain", other.path), ("plain", a.path), ("modules",))
    assert plain.status == "OK" and str(b.path) not in modules.text  # A has the wrong B
    _, preload, explanation = program(("plain", other.path), ("preload", "A"), ("explain",))
    assert preload.status == "CONFLICT"
    assert_mentions(explanation.text, other.path)


def assert_explained(tree, library, status, cause, **options):
    """The loader, the runtime's explainer and the tool all name the cause."""
    plain, preload, explanation = program_for(tree, [tree.entry(library)])(
        ("plain", library.path), ("preload", library.name), ("explain",), **options)
    assert (plain.status, preload.status) == ("FAILED", status)
    by_tool = tree.system.rocload("explain", library.path, status=1, **options).stdout
    for text in plain.text, explanation.text, by_tool:
        assert_mentions(text, cause)
    return explanation.text, by_tool


def test_a_missing_library_is_explained(tree):
    c = tree.library("core/C")
    b = tree.library("core/B", [c])
    a = tree.library("core/A", [b], flags=["-Wl,-rpath,$ORIGIN"])
    c.path.unlink()
    for report in assert_explained(tree, a, "MISSING_DEPENDENCY", c.file):
        assert_mentions(report, f"{a.file} -> {b.file} -> {c.file}")


def test_a_missing_symbol_version_is_explained(tree):
    a = tree.library("libs/A", [tree.versioned("core/B", "B_2")])
    b = tree.versioned("core/B", "B_1")
    for report in assert_explained(tree, a, "MISSING_SYMBOL", "B_2",
                                   env={"LD_LIBRARY_PATH": b.path.parent}):
        assert_mentions(report, f"{a.file} -> {b.file}")


@pytest.mark.parametrize("folder", ["/usr/lib64", "/usr/lib", "/usr/lib/x86_64-linux-gnu"])
def test_the_tool_searches_the_loaders_default_folders(system, tmp_path, folder):
    system = system.copy(tmp_path / "system")
    tree = system.tree(tmp_path / "root")
    b = tree.library(f"../system{folder}/B", directory="")
    a = tree.library("libs/A", [b])
    plain, = program_for(tree, [tree.entry(a)])(("plain", a.path))
    assert plain.status == "OK" or folder != system.folder
    system.rocload("explain", a.path, status=0 if plain.status == "OK" else 1)


def test_the_tool_reads_the_loaders_cache(system, tmp_path):
    system = system.copy(tmp_path / "system")
    tree = system.tree(tmp_path / "root")
    a = tree.library("libs/A", [tree.library("../system/opt/rocm/B")])
    program = program_for(tree, [tree.entry(a)])
    for folders, reply, status in ("", "FAILED", 1), ("/opt/rocm/lib\n", "OK", 0):
        (system.root / "etc/ld.so.conf").write_text(folders)
        system.ldconfig()
        assert program(("plain", a.path))[0].status == reply
        system.rocload("explain", a.path, status=status)


def test_the_tool_writes_what_it_does_here(tree, tmp_path):
    miopen_tree(tree)
    written = []
    for tool, out in (rocload, tmp_path / "here"), (tree.system.rocload, tmp_path / "there"):
        tool("scan", tree.root, "--out", out / "manifest.json")
        tool("check", out / "manifest.json", "--root", tree.root)
        tool("generate", out / "manifest.json", "--out", out)
        written.append({path.name: path.read_bytes() for path in out.iterdir()})
    assert written[0] == written[1]


def test_threads_and_constructors_load_one_copy_of_each(system, tree, tmp_path):
    libraries, manifest = [], []
    for i in range(6):
        needs = libraries[-3:-1]
        code = CONSTRUCTOR.format(number=i, other=(i + 3) % 6)
        libraries.append(tree.library(f"p{i % 2}/L{i}", needs, code=code))
        manifest.append(tree.entry(libraries[-1], needs))
    folder = tmp_path / "generated"
    rocload("generate", tree.manifest({"libraries": manifest, "roots": [str(tree.root)]}),
            "--out", folder, "--no-explain")
    program = system.compile(tmp_path / "threads", (SOURCE / "tests/loading/threads.c").read_text(),
                             "-O1", "-rdynamic", "-I", folder, *compiled(folder, *system.compiler))
    names = [library.name for library in libraries]
    for _ in range(5):
        result = system.run(program, *names, timeout=120)
        assert sorted(result.stdout.splitlines()) == [*names, "failures 0"], result.stderr


def test_the_gpu_check(tree):
    library = library_of_bundles(tree, "core/rand", [plain_bundle(["gfx1030", "gfx90a:xnack+"])])
    check = GpuCheck(tree, [tree.entry(library)])
    check.set_gpus("gfx1030", "gfx90a")
    assert [check("rand", **env).status for env in ({}, {"HSA_XNACK": 1}, {"HSA_XNACK": 0})] == [
        "CANNOT_TELL", "OK", "UNSUPPORTED_GPU"]
