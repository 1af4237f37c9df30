"""Builds and installations that have the libraries of only some GPUs."""

import pytest

from harness.programs import in_process, program_for
from harness.python import make_package, python
from harness.tools import assert_mentions, entries, rocload
from harness.trees import opener
from harness.wheels import LIBRARIES

GPUS = ["gfx90a", "gfx942", "gfx1201"]


def build(tree):
    """Each GPU has two libraries. MIOpen opens gfx942's, which alone needs `helper`."""
    helper = tree.library(f"{LIBRARIES}/helper")
    built = {name: tree.library(f"{LIBRARIES}/{name}", [helper] * name.endswith("gfx942"))
             for name in (f"{kind}_{gpu}" for kind in ("conv", "fft") for gpu in GPUS)}
    tree.library(f"{LIBRARIES}/miopen", code=opener(tree.platform, built["conv_gfx942"].file))
    return built


def keep_only(built, gpu):
    for name, library in built.items():
        if not name.endswith(gpu):
            library.path.unlink()


@pytest.mark.parametrize("kept, flags", [
    ([{"name": "miopen"}], ["--all"]), ([{"name": "miopen"}], []), (None, []),
    ([{"name": "miopen"}, {"name": "fft_gfx90a"}], [])])
@pytest.mark.parametrize("still_names_it", [True, False])
def test_a_build_of_one_family_is_no_drift(tree, kept, flags, still_names_it):
    built = build(tree)
    manifest = tree.scan(kept, *flags).manifest
    keep_only(built, "gfx1201")
    if not still_names_it:
        tree.library(f"{LIBRARIES}/miopen")
    assert tree.check(manifest, "--strict") == ""
    assert tree.scan(manifest).manifest == manifest
    assert "conv_gfx942" not in entries(tree.scan(manifest, "--drop-missing").manifest)


def test_a_library_that_a_family_s_build_has_lost_is_drift(tree):
    built = build(tree)
    manifest = tree.scan([{"name": "miopen"}], "--all").manifest
    built["fft_gfx1201"].path.unlink()
    assert_mentions(tree.check(manifest, status=1), "- fft_gfx1201")


def test_so_is_one_for_a_gpu_that_is_asked_for(tree):
    built = build(tree)
    manifest = tree.scan([{"name": "miopen"}], "--all").manifest
    keep_only(built, "gfx1201")
    text = tree.check(manifest, "--gpu", "gfx90a:xnack-", status=1)
    assert "- fft_gfx90a" in text and "gfx942" not in text


@pytest.mark.parametrize("portable", [False, True])
def test_an_absent_device_wheel_is_named(tree, portable):
    built = build(tree)
    manifest = tree.scan().manifest
    keep_only(built, "gfx1201")
    program = program_for(tree, manifest, portable=portable)
    there, absent, explanation = program(
        ("preload", "conv_gfx1201"), ("preload", "conv_gfx90a"), ("explain",))
    assert (there.status, absent.status) == ("OK", "MISSING_PACKAGE")
    for reply in absent, explanation:
        assert_mentions(reply.text, "pip install rocm-sdk-device-gfx90a")
    assert_mentions(rocload("order", tree.manifest(manifest), "conv_gfx90a", "--root", tree.root,
                            "--platform", tree.platform, status=1).stderr, "rocm-sdk-device-gfx90a")


@pytest.mark.parametrize("form", ["native", "pure"])
def test_python_names_it_too(linux, form):
    built = build(linux)
    manifest = linux.scan({"packages": {"libraries": {"hint": "pip install rocm[libraries]"}},
                           "libraries": [{"name": "miopen"}]}, "--all").manifest
    make_package(linux.root, linux.manifest(manifest), form)
    keep_only(built, "gfx1201")
    text = python(linux.root, """
        rocm_sdk.preload_libraries("miopen", "conv_gfx1201")
        print(raises(ModuleNotFoundError, rocm_sdk.find_libraries, "fft_gfx942"))
        print(raises(ModuleNotFoundError, rocm_sdk.preload_libraries, "fft_gfx90a"))""")
    assert_mentions(text, "pip install rocm-sdk-device-gfx942", "install rocm-sdk-device-gfx90a")
    assert "rocm[libraries]" not in text


@pytest.mark.parametrize("folder", [f"{LIBRARIES}_gfx94X_dcgpu", "libraries"])
def test_other_layouts_have_no_device_wheels(linux, folder):
    built = build(linux)
    manifest = linux.scan().manifest
    keep_only(built, "gfx1201")
    (linux.root / LIBRARIES).rename(linux.root / folder)
    assert "device" not in in_process(linux, manifest, "fft_gfx942", status="MISSING_FILE").replace(
        str(linux.root), "")
