"""The whole release job, as docs/releasing.md has it, on stubs in today's layout."""

import shutil

from harness.pages import run_page
from harness.python import python
from harness.tools import SOURCE, rocload
from harness.trees import Tree, opener
from harness.wheels import CORE, LIBRARIES, RELEASE, build_row, install_wheels, stage

ROWS = {row[1]: row for row in RELEASE}


def change_for_7_15(tree, built):
    (tree.root / CORE / ".info" / "version").write_text("7.15.0\n")
    for name in "hipblas", "hiprtc":
        built[name].path.unlink()
    build_row(tree, built, LIBRARIES, "hipblas", "libhipblas.so.2", *ROWS["hipblas"][3:])
    build_row(tree, built, CORE, "hiprtc", "libhiprtc.so.7", "hiprtc0715.dll", [],
              opener(tree.platform, built["amd_comgr"].file))
    build_row(tree, built, CORE, "sqlite", "rocm_sysdeps/lib/libsqlite.so.1", None, [])
    build_row(tree, built, LIBRARIES, "hiptensor", "libhiptensor.so.1", "hiptensor.dll",
              ["amdhip64"])
    build_row(tree, built, *ROWS["rocfft"])
    build_row(tree, built, *ROWS["miopen"][:4], [*ROWS["miopen"][4], "sqlite"])


def build_torch(folder, built):
    torch = Tree(folder / "torch", "linux")
    links = [built[name] for name in ("amdhip64", "hipblas", "miopen", "hiptensor")
             if name in built]
    c10 = torch.library("./c10", links[:1], file="libc10_hip.so")
    torch.library("./torch", [c10, *links[1:]], file="libtorch_hip.so",
                  code=opener("linux", "libamd_smi.so"), flags=["-Wl,-rpath,$ORIGIN"])


def test_the_release_job(tmp_path):
    trees = [Tree(tmp_path / "built" / platform, platform) for platform in ("linux", "windows")]
    libraries = [install_wheels(tree) for tree in trees]

    def first_release(folder):
        for tree in trees:
            stage(tree.root, folder / tree.platform)
        build_torch(folder, libraries[0])

    def next_release(folder):
        for tree, built in zip(trees, libraries):
            change_for_7_15(tree, built)
        first_release(folder)

    work = tmp_path / "work"
    run_page(SOURCE / "docs" / "releasing.md", work,
             {"staged: 7.14": first_release, "staged: 7.15": next_release})
    assert "amd_smi" in rocload("needs", work / "sdk.json", work / "torch", "--strict").stdout

    shutil.copytree(work / "site" / "rocm_sdk", trees[1].root / "sdk")
    assert python(trees[1].root, """
        rocm_sdk.initialize_process(preload_shortnames=["amd_smi", "hiptensor", "miopen"])
        print(*rocm_sdk._ALL_CDLLS, end="")""", "windows") == "hiptensor miopen"
