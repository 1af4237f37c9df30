"""The block after <!-- shown: NAME --> is what the scene of that name really prints."""

import json
import os
import re

import pytest

from harness.gpu import fat_library
from harness.machines import Machine
from harness.programs import Program, program_for
from harness.releases import linux_release
from harness.tools import MANIFESTS, SOURCE, locked, rocload, run, table_rows, windows_path
from harness.trees import (Tree, damage, import_library, miopen_tree, opener, refusing_loader,
                           static_tls)

SCENES = {}


def scene(name, platform="linux"):
    def register(function):
        SCENES[name] = function, platform
    return register


def explain(library, *flags, **options):
    return rocload("explain", library.path, *flags, status=None, **options).stdout


def explain_call(tree, manifest, name, *first, **options):
    return program_for(tree, manifest, **options)(*first, ("preload", name), ("explain",))[-1].text


def hip_and_hsa(tree, flags=()):
    hsa = tree.library("./hsa-runtime64", flags=flags)
    return tree.library("./amdhip64", [hsa], flags=[]
                        if tree.windows else ["-Wl,-rpath,$ORIGIN"]), hsa


@scene("miopen", "windows")
def _(tree):
    _, _, comgr = miopen_tree(tree)
    manifest = tree.scan({"packages": {"core": {"hint": "pip install rocm"}},
                          "libraries": [{"name": "miopen"}]}).manifest
    comgr.path.unlink()
    return explain_call(tree, manifest, "miopen")


@scene("missing")
def _(tree):
    hip, hsa = hip_and_hsa(tree)
    manifest = [tree.entry(hip, [hsa], package="core"), tree.entry(hsa, package="core")]
    hsa.path.unlink()
    return explain_call(tree, manifest, "amdhip64")


@scene("unreachable", "windows")
def _(tree):
    comgr = tree.library("core/amd_comgr0605")
    return explain(tree.library("libraries/MIOpen", [comgr]), "--root", tree.root)


@scene("near-name", "windows")
def _(tree):
    tree.library("core/amd_comgr0701")
    manifest = [{"name": "amd_comgr", "package": "core", "dllname": "amd_comgr0700.dll"},
                tree.entry(tree.library("core/hiprtc0701"))]
    return explain_call(tree, manifest, "amd_comgr")


@scene("shadowed")
def _(tree):
    hip, _ = hip_and_hsa(tree)
    return explain(hip, env={"LD_LIBRARY_PATH": tree.library("old/hsa-runtime64").path.parent})


@scene("missing-version")
def _(tree):
    for version in 1, 2:
        (tree.root / f"{version}.map").write_text(f"ROCR_{version} {{ global: *; }};")
    hip, hsa = hip_and_hsa(tree, [f"-Wl,--version-script={tree.root}/2.map"])
    old = tree.library("old/hsa-runtime64", flags=[f"-Wl,--version-script={tree.root}/1.map"])
    manifest = [tree.entry(hip, [hsa], package="core"), tree.entry(hsa, package="core")]
    return explain_call(tree, manifest, "amdhip64", ("plain", old.path), ("reuse", 1))


@scene("missing-symbol")
def _(tree):
    hip, hsa = hip_and_hsa(tree)
    tree.library("./older", file=hsa.file)
    return explain(hip)


@scene("undefined-symbol")
def _(tree):
    return explain(tree.library("./plugin",
                                code="int hipInit(int); int f() { return hipInit(0); }"))


@scene("missing-export", "windows")
def _(tree):
    stubs = import_library(tree.library("./amdhip64_6"), ["hipNewer", "other @9 NONAME"])
    return explain(tree.library("./MIOpen", flags=[stubs], code="""
        int hipNewer(void), other(void); int f(void) { return hipNewer() + other(); }"""))


@scene("delay-import", "windows")
def _(tree):
    return explain(tree.library("./hipblas", delayed=[tree.library("./rocsolver")]))


@scene("runtime-load", "windows")
def _(tree):
    comgr = tree.library("./amd_comgr0605")
    return explain(tree.library("./hiprtc0605", code=opener("windows", comgr.file)), "--root",
                   tree.root)


def damaged(how):
    def show(tree):
        hip, hsa = hip_and_hsa(tree)
        damage(tree, hsa, how)
        return explain(hip)
    return show


scene("not-a-library")(damaged("lfs"))
scene("wrong-machine", "windows")(damaged("machine"))


@scene("unreadable")
def _(tree):
    hip, hsa = hip_and_hsa(tree)
    hsa.path.unlink()
    hsa.path.mkdir()
    return explain(hip)


@scene("executable-stack")
def _(tree):
    return explain(tree.library("./amdhip64", flags=["-Wl,-z,execstack"]))


@scene("soname")
def _(tree):
    user = tree.library("libraries/user", [tree.library("core/helper")])
    tree.library("core/helper", soname=False)
    return explain(user, "--root", tree.root)


@scene("working-directory")
def _(tree):
    helper = tree.library("./helper", file="libhelper.so", soname="../../lib/libhelper.so")
    return explain(tree.library("./user", [helper]), cwd=tree.root)


@scene("too-early", "windows")
def _(tree):
    hip = tree.library("core/amdhip64_6")
    run("x86_64-w64-mingw32-gcc", "-x", "c", "-", "-x", "none", hip.path, "-o",
        tree.root / "app.exe",
        stdin=f"int {hip.function}(void); int main(void) {{ return {hip.function}(); }}")
    return rocload("explain", tree.root / "app.exe", "--root", tree.root, status=1).stdout


@scene("initialiser", "windows")
def _(tree):
    hip = tree.library("core/amdhip64_6",
                       code="int DllMain(void *a, unsigned b, void *c) { return 0; }")
    return explain_call(tree, [tree.entry(hip)], hip.name)


@scene("policy", "windows")
def _(tree):
    hip = tree.library("core/amdhip64_6")
    return explain_call(tree, [tree.entry(hip)], hip.name, flags=[refusing_loader(tree, 4551)])


@scene("msvc-runtime", "windows")
def _(tree):
    return explain(tree.library("./MIOpen", [tree.library("../builder/vcruntime140_1")]))


@scene("musl")
def _(tree):
    musl = tree.library("../builder/musl", file="libc.musl-x86_64.so.1")
    return explain(tree.library("./alpine", [musl]))


@scene("static-tls")
def _(tree):
    omp = tree.library("./omp", code=static_tls(65536))
    return explain(tree.library("./rocblas", [omp], flags=["-Wl,-rpath,$ORIGIN"]))


@scene("two-copies")
def _(tree):
    rpath = ["-Wl,-rpath,$ORIGIN"]
    users = [tree.library(f"./{name}", [tree.library("./LLVM", file=f"libLLVM.so.{version}")],
                          flags=rpath) for name, version in (("amd_comgr", 22), ("gallium", 23))]
    return explain(tree.library("./render", users, flags=rpath))


@scene("passed-over")
def _(tree):
    bundle, good = (linux_release(tree.root / name) for name in ("bundle", "sdk"))
    damage(bundle.tree, bundle.hsa, "truncated")
    return explain_call(tree, {"roots": [str(bundle.root), str(good.root)], "libraries": [
        {"name": "amdhip64"}]}, "amdhip64", portable=True)


@scene("unknown")
def _(tree):
    large = tree.library("core/large", code="char huge[1 << 30];")
    return program_for(tree, [tree.entry(large)], compiler=("gcc",))(
        ("preload", "large"), ("explain",), before=["prlimit", "--as=500000000"])[-1].text


@scene("call")
def _(tree):
    manifest = {"version": "6.5", "libraries": [tree.entry(tree.library("core/hipblas"))]}
    preload, explanation = program_for(tree, manifest)(("preload", "hipblaslt"), ("explain",))
    return preload.text + "\n" + explanation.text


@scene("report")
def _(tree):
    six = linux_release(tree.root.with_name("root-6.3.3"))
    seven = linux_release(tree.root.with_name("root-7.2.4"), 7)
    damage(seven.tree, seven.hsa, "truncated")
    fat_library(six.tree, "./rocrand", ["gfx1030", "gfx1100"])
    fat_library(six.tree, "./rocfft", ["gfx1030"])
    machine = Machine(tree.root / "machine", "gfx1100")
    manifest = json.loads((MANIFESTS / "rocm.json").read_text())
    program = Program(tree.root / "program", "linux",
                      {**manifest, "roots": ["$ROCM_PATH", f"{tree.root}-*"]},
                      portable=True, gpu_check=True)
    text = program(("report", "amdhip64"), before=machine.words,
                   env={"ROCM_PATH": seven.root})[0].text
    return re.sub("system: .*", "system: Linux 6.1, x86-64, glibc 2.36", text)


@pytest.mark.parametrize("name", SCENES)
def test_a_message(name, tmp_path):
    function, platform = SCENES[name]
    tree = Tree(tmp_path / "root", platform)
    text = function(tree).replace(windows_path(tree.root), "C:\\rocm")
    text = text.replace(str(tree.root), "/opt/rocm")
    page = SOURCE / ("README.md" if name == "miopen" else "docs/troubleshooting.md")
    block = re.compile(rf"(<!-- shown: {name} -->\n```text\n)(.*?)```", re.S)
    with locked("manual"):
        if os.environ.get("ROCLOAD_REFRESH"):
            page.write_text(block.sub(lambda found: f"{found[1]}{text}```", page.read_text()))
        assert block.search(page.read_text())[2] == text


def test_every_kind_has_a_scene():
    assert {kind for kind, *_ in table_rows("finding")} == set(SCENES) - {"miopen", "report"}
