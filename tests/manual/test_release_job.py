"""The whole release job, as docs/releasing.md has it, on stubs in today's layout."""

import shutil

from harness.pages import run_page
from harness.python import python
from harness.tools import SOURCE, rocload, windows_path
from harness.trees import Library, Tree, opener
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


def scene(scratch, platform, release="7.14", gpus=("gfx942",)):
    """A job has its own build in `staged`, and no other. Each build is for gfx1201 too."""
    def set_up(folder):
        tree = Tree(scratch / f"{platform} {release} {len(gpus)}", platform)
        built = install_wheels(tree)
        for gpu in gpus:
            build_row(tree, built, LIBRARIES, gpu, f"libMIOpenCKGroupedConv_{gpu}.so",
                      f"MIOpenCKGroupedConv_{gpu}.dll", ["amdhip64"])
        if release == "7.15":
            change_for_7_15(tree, built)
        stage(tree.root, folder / "staged")
        if platform == "linux":
            build_torch(folder, built)

    return set_up


def test_the_release_job(tmp_path):
    work = tmp_path / "work"
    scenes = {f"staged: {release} for {platform}": scene(tmp_path, platform.lower(), release)
              for release in ("7.14", "7.15") for platform in ("Linux", "Windows")}
    run_page(SOURCE / "docs" / "releasing.md", work,
             {**scenes, "staged: one family": scene(tmp_path, "linux", gpus=())})
    linux, windows = (work / site / CORE / "scanned.json" for site in ("linux", "windows"))
    assert "amd_smi" in rocload("needs", linux, work / "torch", "--strict").stdout
    assert "hiprtc0715.dll" in windows.read_text() and "hiprtc0715" not in linux.read_text()
    assert "gfx942" not in (work / "pull-request" / "rocm_sdk" / "__init__.py").read_text()

    # A consumer on Windows, with either job's manifest and package.
    consumer = Tree(work / "consumer", "windows").library("./torch", [
        Library(name, work / "windows" / path, "") for name, path in [
            ("hiprtc", f"{CORE}/bin/hiprtc0715.dll"), ("miopen", f"{LIBRARIES}/bin/MIOpen.dll")]])
    for job, manifest in ("windows", windows), ("linux", linux):
        assert rocload("needs", manifest, consumer.path).stdout == "hiprtc\nmiopen\n"
        shutil.copytree(work / job / "rocm_sdk", work / "windows" / "sdk", dirs_exist_ok=True)
        assert python(work / "windows", f"""
            rocm_sdk.initialize_process(
                preload_shortnames=["amd_smi", "hiptensor", "hiprtc", "miopen"],
                check_version="7.15.*", fail_on_version_mismatch=True)
            ctypes.CDLL({windows_path(consumer.path)!r})
            print(*rocm_sdk._ALL_CDLLS, "hiptensor" in rocm_sdk.ALL_LIBRARIES, end="")
        """, "windows") == "hiptensor hiprtc miopen True"
