"""Each cause, in a process (Linux, and Wine) and from the command line."""

import shutil
from pathlib import Path

import pytest

from harness.loader import NO_FILES
from harness.programs import in_process, program_for
from harness.tools import (CACHE, MINGW, STACK_IS_REFUSED, TOOL, assert_mentions, on_terminal,
                           rocload, run, start_wine)
from harness.trees import DAMAGES, Tree, damage, miopen_tree, opener, refusing_loader


def summary(problems):
    return [(problem["kind"], *problem["chain"]) for problem in problems]


def test_a_deleted_library(tree, explain):
    miopen, hiprtc, comgr = miopen_tree(tree)
    manifest = tree.scan({"packages": {"core": {"hint": "pip install rocm"}},
                          "libraries": [{"name": "miopen"}]}).manifest
    comgr.path.unlink()
    text = in_process(tree, manifest, "miopen", status="MISSING_FILE")
    assert_mentions(text, f"{comgr.file} is missing", f"{miopen.file} -> {comgr.file}",
                    f"searched: {tree.native(comgr.path.parent)}", "pip install rocm")
    assert text.count("error:") == 1
    problem, = explain(miopen.path, "--path", hiprtc.path.parent)
    assert summary([problem]) == [("missing", miopen.file, comgr.file)]
    assert str(hiprtc.path.parent) in [place["path"] for place in problem["searched"]]


def test_a_library_out_of_reach(tree, explain):
    miopen, hiprtc, comgr = miopen_tree(tree)
    manifest = [tree.entry(miopen, [hiprtc]), tree.entry(hiprtc)]
    text = in_process(tree, manifest, "MIOpen", status="MISSING_DEPENDENCY")
    assert_mentions(text, "is in the tree", tree.native(comgr.path), "install the release")
    assert hiprtc.file not in text
    problems = explain(miopen.path, "--root", tree.root)
    assert {each["path"]: each["kind"] for each in problems} == {
        str(hiprtc.path): "unreachable", str(comgr.path): "unreachable"}
    assert explain(miopen.path, "--path", comgr.path.parent, status=0) == []


@pytest.mark.parametrize("listed", [True, False])
def test_everything_that_is_missing_with_its_chain(tree, explain, listed):
    rpath = [] if tree.windows else ["-Wl,-rpath,$ORIGIN"]
    a, y, z = (tree.library(f"core/{name}") for name in "AYZ")
    x = tree.library("core/X", [y, z], flags=rpath)
    t = tree.library("core/T", [a, x], flags=rpath)
    manifest = tree.scan([{"name": "t"}]).manifest if listed else [tree.entry(t, name="t")]
    for library in a, y, z:
        library.path.unlink()
    chains = [(t.file, a.file), (t.file, x.file, y.file), (t.file, x.file, z.file)]
    text = in_process(tree, manifest, "t")
    assert_mentions(text, *(" -> ".join(chain) for chain in chains))
    assert text.count("error:") == 3
    assert not any(name in text.lower() for name in ("kernel32", "msvcrt", "libc.so"))
    assert summary(explain(t.path)) == [("missing", *chain) for chain in chains]


def test_a_near_name(tree, explain):
    old, new = ("B0700.dll", "B0701.dll") if tree.windows else ("libB.so.6", "libB.so.7")
    b = tree.library("core/B", file=old)
    a = tree.library("core/A", [b])
    b.path.unlink()
    newer = tree.library("core/B", file=new)
    assert_mentions(in_process(tree, [tree.entry(a, [b]), tree.entry(b)], "A"),
                    f"{old} is missing, but {new} is there", "another release", "was built for")
    problem, = explain(a.path)
    assert (problem["kind"], problem["other_path"]) == ("near-name", str(newer.path))


def test_a_lost_link_is_not_another_release(linux, explain):
    b = linux.library("core/B")
    a = linux.library("core/A", [b])
    b.path.rename(b.path.with_name("libB.so.1.0"))
    assert_mentions(explain(a.path)[0]["fix"], "ln -s libB.so.1.0 libB.so.1")
    assert_mentions(in_process(linux, [linux.entry(b)], "B"), "only a link is missing")


def test_what_is_missing_behind_a_library_out_of_reach(tree, explain):
    c = tree.library("../gone/C")
    b = tree.library("core/B", [c])
    a = tree.library("libs/A", [b])
    assert summary(explain(a.path, "--root", tree.root)) == [
        ("unreachable", a.file, b.file), ("missing", a.file, b.file, c.file)]
    assert_mentions(in_process(tree, [tree.entry(a)], "A"), f"{c.file} is missing")


def test_another_family_s_copy_is_no_stand_in(tree, explain):
    _, b = (tree.library(f"_rocm_sdk_libraries_{name}/B", directory="sub")
            for name in ("gfx110X", "gfx120X"))
    own, shared = (tree.library(f"_rocm_sdk_{name}/A{i}", [b])
                   for i, name in enumerate(("libraries_gfx120X", "core")))
    for flags in [own.path], [shared.path, "--family", "gfx120X"]:
        assert explain(*flags, "--root", tree.root)[0]["path"] == str(b.path)
    b.path.unlink()
    manifest = [tree.entry(own, [b], package="libraries"),
                tree.entry(b, package="libraries", directory="sub")]
    text = in_process(tree, manifest, "A0", env={"ROCM_SDK_TARGET_FAMILY": "gfx120X"})
    assert_mentions(text, f"{b.file} is missing", 'reinstall package "libraries"')


def test_a_linux_import_cycle_with_no_search_path(linux):
    """It fails only where there is no helper, which the files cannot show."""
    a = linux.library("core/A")
    b = linux.library("core/B", [a])
    linux.library("core/A", [b])
    manifest = linux.scan([{"name": "a"}]).manifest
    assert in_process(linux, manifest, "a", status="OK") == ""
    assert_mentions(in_process(linux, manifest, "a", before=NO_FILES), a.file, "one by one")


def test_a_library_for_another_os(linux, explain):
    b = linux.library("core/B")
    run("elfedit", "--output-osabi", "FreeBSD", b.path)
    assert_mentions(explain(b.path)[0]["message"], "another OS")
    assert_mentions(in_process(linux, [linux.entry(b)], "B"), "build for Linux")


def test_a_conflict_with_what_the_program_links(tree, tmp_path):
    b = tree.library("core/B")
    foreign = Tree(tree.root.with_name("root-program"), tree.platform).library("./B", directory=".")
    flags = [foreign.path, f"-Wl,-u,{b.function}"] if tree.windows else [
        "-Wl,--no-as-needed,-rpath,$ORIGIN", foreign.path]
    _, explanation = program_for(tree, [tree.entry(b)], flags=flags)(("preload", "B"), ("explain",))
    assert_mentions(explanation.text, "shadowed", "already loaded", tree.native(foreign.path),
                    tree.native(b.path), "too early")


def test_a_copy_in_system32(windows, rocload_exe):
    b = windows.library("core/rocload_test_shadow")
    a = windows.library("libs/A", [b])
    start_wine()
    planted = Path(shutil.copy(b.path, CACHE / "wine/drive_c/windows/system32"))
    try:
        texts = [in_process(windows, [windows.entry(a)], "A", status="OK"),
                 rocload_exe("explain", windows.native(a.path), "--root",
                             windows.native(windows.root)).stdout]
    finally:
        planted.unlink()
    for text in texts:
        assert_mentions(text, "shadowed", windows.native(b.path), f"system32\\{b.file}")
    assert_mentions(texts[1], "(system folder)")


def test_a_needed_path(linux, explain):
    b = linux.library("core/B", file="libB.so", soname="../../lib/libB.so")
    a = linux.library("core/A", [b])
    assert_mentions(in_process(linux, [linux.entry(a)], "A"), "working directory", b.path, "relink")
    problem, = explain(a.path, "--root", linux.root)
    assert (problem["kind"], problem["path"]) == ("working-directory", str(b.path))
    (linux.root / "core/x/y").mkdir(parents=True)
    assert explain(a.path, cwd=linux.root / "core/x/y", status=0)[0]["severity"] == "warning"


@pytest.mark.parametrize("soname, words",
                         [(False, "no SONAME"), ("libB.so.2", "SONAME is libB.so.2")])
def test_a_soname_that_no_preload_can_satisfy(linux, explain, soname, words):
    a = linux.library("libs/A", [linux.library("core/B")])
    b = linux.library("core/B", soname=soname)
    assert_mentions(in_process(linux, [linux.entry(a, [b]), linux.entry(b)], "A"), words, b.path)
    assert summary(explain(a.path, "--root", linux.root)) == [("soname", a.file, b.file)]


@pytest.mark.parametrize("how", DAMAGES)
def test_not_a_library(tree, explain, how):
    b = tree.library("core/B")
    a = tree.library("core/A", [b])
    damage(tree, b, how)
    for manifest in [tree.entry(a, [b]), tree.entry(b)], [tree.entry(a)]:
        if len(manifest) == 2 or tree.windows:  # glibc would not find an unlisted B at all
            text = in_process(tree, manifest, "A")
            assert_mentions(text, DAMAGES[how], tree.native(b.path), f"{a.file} -> {b.file}")
            assert text.count("error:") == 1
    problem, = explain(a.path, "--path", b.path.parent)
    assert problem["kind"] == ("wrong-machine" if how == "machine" else "not-a-library")
    assert_mentions(problem["message"], DAMAGES[how])


def test_an_executable_stack(linux, tmp_path, explain):
    b = linux.library("core/B", flags=["-Wl,-z,execstack"])
    assert summary(explain(b.path, status=int(STACK_IS_REFUSED))) == [("executable-stack", b.file)]
    run("gcc", Path(__file__).with_name("no_executable_stack.c"), "-o", tmp_path / "strict")
    text = in_process(linux, [linux.entry(b)], "B", before=[tmp_path / "strict"],
                      status="EXECUTABLE_STACK")
    assert_mentions(text, f"error: {b.file} wants an executable stack", "noexecstack")


def test_a_failed_initialiser(windows):
    b = windows.library("core/B", code="int DllMain(void *a, unsigned b, void *c) { return 0; }")
    text = in_process(windows, [windows.entry(b)], "B", status="INIT_FAILED")
    assert text.startswith("error: an initialiser failed") and text.count("error:") == 1
    assert_mentions(text, "DllMain", windows.native(b.path))


def test_error_4551_from_the_loader_is_a_policy_block(windows):
    manifest = [windows.entry(windows.library("core/B"))]
    preload, explanation = program_for(windows, manifest, flags=[refusing_loader(windows, 4551)])(
        ("preload", "B"), ("explain",))
    assert preload.status == "BLOCKED"
    assert_mentions(preload.text, "security policy", "4551")
    assert_mentions(explanation.text, "security policy", "4551", "Smart App Control")


def test_what_fails_later(tree, explain):
    b = tree.library("core/B")
    h = tree.library("core/H", code=opener(tree.platform, b.file))
    manifest = tree.scan([{"name": "h"}]).manifest
    problem, = explain(h.path, "--root", tree.root, status=0)
    assert (problem["kind"], problem["path"]) == ("runtime-load", str(b.path))
    assert in_process(tree, manifest, "h", status="OK") == ""
    b.path.unlink()
    for earlier in [], [("preload", "h")]:
        assert_mentions(in_process(tree, manifest, "h", *earlier, status="OK"),
                        f"warning: {b.file} is missing", "will fail later")


def test_a_delay_import_beside_its_caller(windows, explain):
    b = windows.library("core/B")
    a = windows.library("core/A", delayed=[b])
    problem, = explain(a.path, status=0)
    assert (problem["kind"], problem["path"]) == ("delay-import", str(b.path))
    assert_mentions(in_process(windows, [windows.entry(a)], "A", status="OK"), "delay-loads B.dll")
    assert in_process(windows, [windows.entry(a, [b]), windows.entry(b)], "A", status="OK") == ""


def test_a_program_s_own_links(tree, explain):
    b = tree.library("core/B")
    program = tree.root / ("app.exe" if tree.windows else "app")
    run(MINGW if tree.windows else "gcc", "-x", "c", "-", "-x", "none", b.path, "-o", program,
        stdin="int B_value(void); int main(void) { return B_value(); }")
    problem, = explain(program, "--root", tree.root)
    assert summary([problem]) == [("too-early", program.name, b.file)]
    assert "rocload stubs" in problem["fix"]
    assert explain(program, "--path", b.path.parent, status=0) == []
    problem, = explain(program)
    assert problem["kind"] == "missing" and "rocload stubs" in problem["notes"][-1]
    tree.library("core/B", [tree.library("../elsewhere/C")])  # which the program does not call
    problem, = explain(program, "--path", b.path.parent)
    assert "stubs" not in str(problem)


def test_the_msvc_runtime(windows, explain, rocload_exe):
    runtime = windows.library("../builder/runtime", file="vcruntime140_threads.dll")
    omp = windows.library("../builder/omp", file="libomp140.x86_64.dll")
    a = windows.library("core/A", [runtime])
    assert_mentions(in_process(windows, [windows.entry(a)], "A"), "error:", "Redistributable")
    assert_mentions(rocload_exe("explain", windows.native(a.path), status=1).stdout,
                    "Redistributable")
    assert explain(a.path, status=0)[0]["kind"] == "msvc-runtime"
    assert_mentions(explain(windows.library("core/O", [omp]).path)[0]["message"], "Visual Studio")


def test_musl(linux, explain):
    b = linux.library("core/B", flags=["-nostdlib"])
    a = linux.library("libs/A", [b], flags=["-nostdlib"])
    preload, explanation = program_for(linux, [linux.entry(a, [b]), linux.entry(b)],
                                       compiler=("musl-gcc",))(("preload", "A"), ("explain",))
    assert_mentions(preload.text, "musl", "glibc")
    assert_mentions(explanation.text, "this process uses musl")
    run("musl-gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", a.path,
        stdin="int puts(const char *); int f(void) { return puts(__func__); }")
    assert summary(explain(a.path)) == [("musl", a.file, "libc.so")]


def test_with_no_cause_it_gives_the_loader_s_words(linux):
    b = linux.library("core/B", code="char huge[1 << 30];")
    preload, explanation = program_for(linux, [linux.entry(b)], compiler=("gcc",))(
        ("preload", "B"), ("explain",), before=["prlimit", "--as=500000000"])
    assert preload.status == "LOAD_FAILED"
    assert_mentions(explanation.text, "no cause was found", "failed to map segment")


def test_it_runs_none_of_the_file_s_code(linux, tmp_path, explain):
    a = linux.library("core/A", code=f"""#include <sys/stat.h>
        __attribute__((constructor)) void start(void) {{ mkdir("{tmp_path}/ran", 0700); }}""")
    assert explain(a.path, status=0) == []
    assert not (tmp_path / "ran").exists()
    rocload("load", linux.manifest([linux.entry(a)]), "A", "--root", linux.root)
    assert (tmp_path / "ran").exists()


def test_load_explains_on_both_platforms(tree, rocload_exe):
    miopen, hiprtc, comgr = miopen_tree(tree)
    manifest = tree.manifest([tree.entry(miopen, [hiprtc]), tree.entry(hiprtc)])
    result = (rocload_exe if tree.windows else rocload)(
        "load", tree.native(manifest), "MIOpen", "--root", tree.native(tree.root), status=1)
    assert result.stdout == f"loaded  hiprtc: {tree.native(hiprtc.path)}\n" * tree.windows
    assert_mentions(result.stderr, f"{miopen.file} -> {comgr.file}", tree.native(comgr.path),
                    "rocload scan")


def test_all_shows_the_tree_and_colour_needs_a_terminal(tree):
    miopen, hiprtc, comgr = miopen_tree(tree)
    comgr.path.unlink()
    command = ["explain", miopen.path, "--path", hiprtc.path.parent, "--all"]
    text = rocload(*command, status=1).stdout
    assert_mentions(text, f"{miopen.file} => {miopen.path} (x86-64)\n",
                    f"\n  {hiprtc.file} => {hiprtc.path} (x86-64)\n",
                    f"\n  {comgr.file} (missing)\n")
    assert "\033" not in text
    for variables, coloured in ({}, True), ({"NO_COLOR": "1"}, False):
        shown = on_terminal(TOOL, *command, stream="stdout", status=1, env=variables)
        assert b"missing" in shown and (b"\033[" in shown) == coloured


def test_the_report_is_bounded(linux):
    seed = linux.library("../gone/seed", soname=False)
    names = [f"libgone{i}.so" for i in range(300)]
    for name in names:
        shutil.copy(seed.path, seed.path.with_name(name))
    a = linux.library("core/A", flags=[f"-L{seed.path.parent}", *(f"-l:{name}" for name in names)])
    text = rocload("explain", a.path, status=1).stdout
    assert text.count(" is missing") == 200
    assert_mentions(text, "this report is incomplete")


def test_a_wrong_root_is_one_problem(tree, tmp_path):
    miopen_tree(tree)
    text = in_process(tree, tree.scan([{"name": "miopen"}]).manifest, "miopen",
                      ("root", tree.native(tmp_path)))
    assert text.count("error:") == 1
    assert_mentions(text, "ROCLOAD_ROOT")


def test_copied_variables_filters_and_interpreters(linux, explain):
    b = linux.library("core/B", code="int variable;")
    program = linux.root / "app"
    build = ["gcc", "-x", "c", "-", "-x", "none", b.path, f"-Wl,-rpath,{b.path.parent}", "-o",
             program]
    source = "extern int variable; int main(void) { return variable; }"
    run(*build, "-Wl,--dynamic-linker=/no/ld.so", stdin=source)
    assert_mentions(explain(program)[0]["message"], "/no/ld.so")
    run(*build, stdin=source)
    assert explain(program, status=0) == []
    linux.library("core/B")
    run(program, status=127)
    assert explain(program)[0]["symbols"] == ["variable"]
    filtering = linux.library("core/F", flags=["-Wl,-F,libreal.so.1"])
    assert summary(explain(filtering.path)) == [("missing", filtering.file, "libreal.so.1")]
