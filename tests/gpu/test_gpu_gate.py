"""The "targets" key, and check --gpu."""

import json

import pytest

from harness.gpu import (ZLIB, compressed_bundle, fat_library, library_of_bundles, plain_bundle,
                         split_library, write_kpack)
from harness.gpu_check import tensile_folder
from harness.tools import assert_mentions, entries, rocload

NAMES = [{"name": "rand"}, {"name": "plain"}]


def release(tree, targets, **options):
    return fat_library(tree, "p/rand", targets, [tree.library("p/plain")], **options)


@pytest.mark.parametrize("compress", [False, True])
def test_a_release_that_drops_a_gpu_fails_check(tree, compress):
    release(tree, ["gfx900:xnack-", "gfx1030"], compress=compress)
    scanned = tree.scan(NAMES, "--targets").manifest
    assert entries(scanned)["rand"]["targets"] == {tree.platform: ["gfx1030", "gfx900:xnack-"]}
    assert "targets" not in entries(scanned)["plain"]
    assert tree.check(scanned) == ""
    release(tree, ["gfx1030"], compress=compress)
    assert_mentions(tree.check(scanned, status=1),
                    f"~ rand targets ({tree.platform}): -gfx900:xnack-")
    assert entries(tree.scan(scanned).manifest)["rand"]["targets"] == {tree.platform: ["gfx1030"]}


def test_without_the_key_nothing_is_added(linux):
    release(linux, ["gfx1030"])
    scanned = linux.scan(NAMES).manifest
    assert "targets" not in json.dumps(scanned)
    assert linux.check(scanned, "--gpu", "gfx1030") == ""


def test_the_key_outlasts_a_release_with_no_device_code(linux):
    release(linux, ["gfx1030"])
    scanned = linux.scan(NAMES, "--targets").manifest
    linux.library("p/rand")
    emptied = linux.scan(scanned).manifest
    assert entries(emptied)["rand"]["targets"] == {}
    release(linux, ["gfx1030"])
    assert linux.scan(emptied).manifest == scanned


def test_a_scan_keeps_the_other_platform_and_the_comment(linux):
    release(linux, ["gfx1030"])
    scanned = linux.scan([{"name": "rand", "dllname": "rand.dll",
                           "targets": {"comment": "c", "windows": " GFX1100 "}}]).manifest
    assert entries(scanned)["rand"]["targets"] == {
        "comment": "c", "linux": ["gfx1030"], "windows": ["gfx1100"]}


def test_what_cannot_be_read_is_left_and_warned_of(linux):
    library = library_of_bundles(linux, "p/rand",
                                 [compressed_bundle(plain_bundle(["gfx900"]), method=ZLIB)])
    manifest = [linux.entry(library, targets={"linux": ["gfx1030"]})]
    scan = linux.scan(manifest)
    assert scan.manifest["libraries"] == manifest
    assert_mentions(scan.stderr, "warning", "left as they were", "zlib")
    assert_mentions(linux.check(manifest, "--gpu", "gfx900"), "may or may not run on gfx900")
    linux.check(manifest, "--gpu", "gfx900", "--strict", status=1)


def test_check_names_each_library_and_what_it_has(tree):
    rand = release(tree, ["gfx900", "gfx1030"])
    fat_library(tree, "p/fft", ["gfx1030", "gfx1100"], [rand])
    scanned = tree.scan([{"name": "fft"}]).manifest
    assert tree.check(scanned, "--gpu", "gfx1030") == ""
    errors = tree.check(scanned, "--gpu", "gfx803", "--gpu", "gfx1100", status=1).splitlines()
    assert len(errors) == 3
    assert_mentions(errors[0], '"fft"', "cannot run on gfx803", "it has gfx1030, gfx1100")
    assert_mentions(errors[2], '"rand"', "cannot run on gfx1100", "it has gfx1030, gfx900")


def test_an_import_that_is_not_relied_on_fails_check_only_if_it_is_asked_for(linux):
    hipblaslt = linux.library("p/hipblaslt")
    fat_library(linux, "p/rocblas", ["gfx1030"], [hipblaslt])
    tensile_folder(hipblaslt.path.parent / "hipblaslt/library", "gfx1100")
    scanned = linux.scan([{"name": "rocblas"}]).manifest
    assert_mentions(linux.check(scanned, "--gpu", "gfx1030"), 'warning: "hipblaslt"')
    for asked in ({**scanned, "lists": {"mine": ["hipblaslt"]}},
                  linux.scan([{"name": "rocblas"}, {"name": "hipblaslt"}]).manifest):
        assert_mentions(linux.check(asked, "--gpu", "gfx1030", status=1), 'error: "hipblaslt"')


def test_device_wheels_count_when_they_are_staged_apart(linux, tmp_path):
    rocblas = split_library(linux, "_rocm_sdk_libraries/rocblas")
    roots = [linux.root]
    for gpu in "gfx1100", "gfx942":
        roots.append(tmp_path / gpu)
        package = roots[-1] / "_rocm_sdk_libraries"
        tensile_folder(package / "lib/rocblas/library", gpu)
        write_kpack(rocblas, gpu).parent.rename(package / ".kpack")
    manifest = linux.manifest([{"name": "rocblas"}])
    rocload("scan", *roots, "--manifest", manifest, "--targets", "--out", manifest)
    assert entries(json.loads(manifest.read_text()))["rocblas"]["targets"] == {
        "linux": ["gfx1100", "gfx942"]}
    failed = rocload("check", manifest, "--root", roots[0], "--root", roots[1], "--gpu", "gfx942",
                     status=1)
    assert_mentions(failed.stdout + failed.stderr, "-gfx942", "pip install rocm-sdk-device-gfx942")


def test_the_depfile_names_the_folders_that_decide_the_targets(linux, tmp_path):
    rocblas = split_library(linux, "p/rocblas")
    folders = [write_kpack(rocblas, "gfx900").parent,
               tensile_folder(rocblas.path.parent / "rocblas/library", "gfx900")]
    rocload("scan", linux.root, "--targets", "--out", tmp_path / "m", "--depfile", tmp_path / "d")
    assert_mentions((tmp_path / "d").read_text(), *folders)


def test_a_scan_of_all_does_not_overwrite_targets_that_it_would_lose(linux, tmp_path):
    release(linux, ["gfx1030"])
    for _ in range(2):
        rocload("scan", linux.root, "--targets", "--out", tmp_path / "m.json")
    (tmp_path / "m.json").write_text(linux.scan(None, "--targets").stdout)  # with no checksum
    assert_mentions(rocload("scan", linux.root, "--out", tmp_path / "m.json", status=1).stderr,
                    '"targets"')


def test_bad_targets_are_refused(linux):
    failed = rocload("check", "-", stdin='[{"name": "a", "targets": ["sm_80"]}]', status=1)
    assert_mentions(failed.stderr, "<stdin>:1:28", '"sm_80" is not a GPU target')
    assert_mentions(rocload("check", "-", "--gpu", "gfx900", stdin="[]", status=2).stderr,
                    "needs --root")
    assert_mentions(linux.check([], "--gpu", "gfx110X", status=2), "one GPU's target")
