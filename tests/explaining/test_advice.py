"""Advice is something that its reader can do, and is given once."""

import pytest

from harness.programs import in_process, program_for
from harness.tools import TOOL, assert_mentions, rocload, run
from harness.trees import Tree, rpath, static_tls


def test_each_piece_appears_once(linux):
    gone = [linux.library(f"../gone/{name}") for name in "XYZ"]
    a = linux.library("core/A", gone)
    for text in (rocload("explain", a.path, status=1).stdout,
                 in_process(linux, [linux.entry(a)], "A")):
        assert (text.count("error:"), text.count("try:")) == (3, 1)


def test_and_so_it_does_in_check(linux):
    needs = [linux.versioned(f"core/{name}", "NEW") for name in "XYZ"]
    linux.library("core/A", needs)
    for need in needs:
        linux.versioned(f"core/{need.name}", "OLD")
    text = linux.check(linux.scan([{"name": "a"}]).manifest, status=1)
    assert (text.count("error:"), text.count("same release")) == (3, 1)


def test_a_conflict_comes_before_what_follows_from_it(linux):
    z = linux.library("core/Z")
    first = linux.library("core/B", [linux.library("../gone/X")])
    a = linux.library("core/A", [first, z])
    foreign = linux.library("../foreign/other", file=z.file)
    text = in_process(linux, [linux.entry(a, [first, z]), linux.entry(first), linux.entry(z)], "A",
                      ("plain", foreign.path), status="CONFLICT")
    assert text.startswith(f"error: {z.file} is shadowed") and "libX.so.1 is missing" in text


def newer_runtime(tree):
    """A library that needs a libstdc++ from the future, which is in the tree."""
    runtime = tree.versioned("core/future", "GLIBCXX_9.9", file="libstdc++.so.6")
    return tree.library("core/A", [runtime]), runtime


def test_a_cxx_consumer_would_load_the_machine_s_runtime_first(linux, tmp_path):
    a, runtime = newer_runtime(linux)
    source = tmp_path / "app.c"
    source.write_text(f'#include <dlfcn.h>\nint main(void) {{ return !dlopen("{a.file}", 1); }}')

    def check(*flags):
        run("gcc", source, "-Wl,--no-as-needed", *flags, "-o", tmp_path / "app")
        consumer = ["--consumer", f"app={tmp_path / 'app'}"]
        return linux.check(linux.scan([{"name": "a"}], *consumer).manifest, *consumer)

    assert_mentions(check("-lstdc++"), "warning:", "GLIBCXX_9.9", "-static-libstdc++",
                    f"an RPATH to {runtime.path.parent}")
    assert check("-lstdc++", *rpath(runtime.path.parent, tags="disable")) == check() == ""


def test_a_cxx_program_is_not_told_to_preload_earlier(linux):
    a, runtime = newer_runtime(linux)
    for conflict, status in ("reuse", "MISSING_SYMBOL"), ("error", "CONFLICT"):
        manifest = [linux.entry(a, [runtime]), linux.entry(runtime, conflict=conflict)]
        program = program_for(linux, manifest, flags=["-Wl,--no-as-needed", "-lstdc++"],
                              compiler=("gcc",))
        preload, explanation = program(("preload", "A"), ("explain",))
        assert preload.status == status
        assert_mentions(explanation.text, "-static-libstdc++", "RPATH",
                        f"LD_PRELOAD={runtime.path}")
        assert explanation.text.count("try:") == 1
        assert program(("preload", "A"), env={"LD_PRELOAD": runtime.path})[0].status == "OK"


def test_a_runtime_that_the_tree_does_not_ship(linux, loads, explain):
    a, runtime = newer_runtime(linux)
    runtime.path.unlink()
    assert not loads(a.path)
    assert_mentions(explain(a.path)[0]["fix"], "newer C++ runtime")
    assert_mentions(linux.check(linux.scan([{"name": "a"}]).manifest, status=1), "GLIBCXX_9.9")


def test_a_bare_name_means_the_tree_s_file(tree, explain):
    a = tree.library("core/A", [tree.library("../gone/X")])
    assert explain(a.file, "--root", tree.root) == explain(a.path, "--root", tree.root)


def test_a_path_that_is_no_folder(linux):
    a = linux.library("core/A")
    assert_mentions(rocload("explain", a.path, "--path", a.path).stderr, "is not a folder")


AWKWARD = ["my rocm", "it's", "a$b&(c)"]


@pytest.mark.parametrize("folder", AWKWARD)
def test_ld_preload_can_be_pasted(tmp_path, explain, folder):
    tree = Tree(tmp_path / folder, "linux")
    needs = [tree.library(f"{name}/{name}", code=static_tls(65536)) for name in "BC"]
    a = tree.library("core/A", needs, flags=rpath("$ORIGIN/../../B/lib", "$ORIGIN/../../C/lib"))
    run("gcc", "-x", "c", "-", "-o", tmp_path / "opener", stdin="""#include <dlfcn.h>
        int main(int argc, char **argv) { return !dlopen(argv[1], RTLD_NOW); }""")
    variables = explain(a.path)[0]["fix"].removeprefix("start the program with ").split("; ")[0]
    run(tmp_path / "opener", a.path, status=1)
    assert run("sh", "-c", f'{variables} "$0" "$1"', tmp_path / "opener", a.path).stderr == ""


@pytest.mark.parametrize("folder", AWKWARD)
@pytest.mark.needs("patchelf")
def test_patchelf_can_be_pasted(tmp_path, explain, folder):
    b = Tree(tmp_path / folder, "linux").library("./B", soname=False)
    a = Tree(tmp_path, "linux").library("./A", calls=[b], flags=["-x", "none", b.path],
                                        file="lib A.so")
    b.path.rename(a.path.with_name(b.file))
    run("sh", "-c", explain(a.path)[0]["fix"].split("run: ")[1], cwd=a.path.parent)
    assert explain(a.path, "--path", a.path.parent, status=0) == []


@pytest.mark.parametrize("folder", AWKWARD)
def test_the_roots_to_pass_can_be_pasted(tmp_path, folder):
    for name in "core", "libraries":
        Tree(tmp_path / folder / name / "platform", "linux").library(f"_rocm_sdk_{name}/{name}")
    roots = rocload("scan", tmp_path / folder, status=1).stderr.split("as the roots: ")[1]
    assert "2 libraries" in run("sh", "-c", f'"$0" scan {roots}', TOOL).stderr
