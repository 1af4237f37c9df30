"""Libraries whose device code has been split off into kpack archives."""

import random
import struct

import pytest

from harness.gpu import (bytes_read, describe, kpack_archive, kpack_index, library_with_sections,
                         message_pack, plain_bundle, split_library, wrappers, write_kpack)
from harness.tools import assert_mentions, rocload


def answer(library, gpu, **options):
    record = describe(library.path, "--gpu", gpu, status=None, timeout=60, **options)
    return record["gpus"][gpu]


def test_the_targets_are_those_of_the_archives_that_are_installed(tree):
    a = split_library(tree, "core/a", bundles=3)
    targets = ["gfx1100", "gfx90a:xnack+", "gfx90a:xnack-"]
    for target in targets:
        write_kpack(a, target)
    record = describe(a.path)
    assert (record["state"], record["targets"], record["partial"]) == ("code", targets, [])
    assert [answer(a, gpu) for gpu in ("gfx1100", "gfx90a", "gfx1101")] == ["yes", "yes", "no"]


def test_a_missing_archive_is_an_error_that_says_where_it_should_be(tree):
    a = split_library(tree, "core/a")
    for _ in "with no archive at all", "with another GPU's":
        result = rocload("targets", a.path, "--gpu", "gfx1100", status=1)
        assert_mentions(result.stderr, a.file, ".kpack", "gfx1100")
        assert "no device code" not in result.stdout
        write_kpack(a, "gfx1030")


@pytest.mark.parametrize("target, gpu, expected", [
    ("gfx942", "gfx942:sramecc+:xnack-", "yes"), ("gfx942:xnack+", "gfx942:xnack-", "no"),
    ("gfx942:xnack+", "gfx942", "unknown"), ("gfx11-generic", "gfx1151", "yes"),
    ("gfx11-generic", "gfx1200", "no")])
def test_features_and_generic_targets(linux, target, gpu, expected):
    a = split_library(linux, "core/a")
    write_kpack(a, target)
    assert answer(a, gpu) == expected


def test_an_archive_counts_only_if_it_has_this_library_s_code(linux):
    """Libraries share archives, in which each is known by the name that it was built with."""
    a = split_library(linux, "core/a")
    others = [f"{a.kernel_name}.2#0", f"other/{a.kernel_name}#0", f"{a.kernel_name[:-1]}#0"]
    write_kpack(a, "gfx1030", dict.fromkeys(others, ["gfx1030"]))
    write_kpack(a, "gfx1100", dict.fromkeys([*others, f"{a.kernel_name}#0"], ["gfx1100"]))
    a.path = a.path.rename(a.path.with_name("librenamed.so"))
    assert describe(a.path)["targets"] == ["gfx1100"]


def test_an_archive_that_lacks_a_bundle_does_not_serve_its_gpu(linux):
    a = split_library(linux, "core/a", bundles=12)
    write_kpack(a, "gfx1030", {f"{a.kernel_name}#{i}": ["gfx1030"] for i in range(12) if i != 1})
    write_kpack(a, "gfx1100")
    record = describe(a.path)
    assert (record["targets"], record["partial"]) == (["gfx1100"], ["gfx1030"])
    assert answer(a, "gfx1030") == "no"


def test_the_bundles_for_one_gpu_may_be_in_two_archives(linux):
    """ROCm tries each archive that fits, for each bundle."""
    a = split_library(linux, "core/a", bundles=2)
    for i, target in enumerate(["gfx942", "gfx942:xnack+"]):
        write_kpack(a, target, {f"{a.kernel_name}#{i}": [target]})
    assert answer(a, "gfx942:xnack+") != "no"
    assert answer(a, "gfx942:xnack-") != "yes"


def test_every_search_path_is_tried_and_one_may_name_a_single_archive(linux, tmp_path):
    a = split_library(linux, "core/a", search=[
        "absent/a_@GFXARCH@.kpack", "../.kpack/a_@GFXARCH@.kpack", "family.kpack",
        f"{tmp_path}/far.kpack"])
    key = f"{a.kernel_name}#0"
    write_kpack(a, "gfx1030")
    write_kpack(a, "family", {key: ["gfx1100", "gfx1101"]}).rename(a.path.parent / "family.kpack")
    write_kpack(a, "gfx803").rename(tmp_path / "far.kpack")
    stray = write_kpack(a, "gfx900")
    stray.rename(stray.with_name("b_gfx900.kpack"))
    assert describe(a.path)["targets"] == ["gfx1030", "gfx1100", "gfx1101", "gfx803"]


def test_archives_are_sought_from_the_real_file(linux, tmp_path):
    """ROCm takes the library's path from /proc/self/maps."""
    a = split_library(linux, "core/a")
    write_kpack(a, "gfx1100")
    (tmp_path / "liba.so").symlink_to(a.path)
    assert describe(tmp_path / "liba.so")["targets"] == ["gfx1100"]
    assert describe(a.file, cwd=a.path.parent)["targets"] == ["gfx1100"]


def test_the_variables_of_a_build_s_shell_do_not_count(linux, tmp_path):
    a = split_library(linux, "core/a")
    write_kpack(a, "gfx1100")
    other = write_kpack(a, "gfx1030").rename(tmp_path / "other.kpack")
    for env in {"ROCM_KPACK_PATH": other}, {"ROCM_KPACK_PATH_PREFIX": other}, {
            "ROCM_KPACK_DISABLE": 1}:
        assert describe(a.path, env=env)["targets"] == ["gfx1100"]


def test_a_bundle_left_in_a_split_library_does_not_count(linux):
    """The splitter removes only whole pages."""
    a = split_library(linux, "core/a")
    write_kpack(a, "gfx1100")
    marker = {"kernel_name": a.kernel_name, "kpack_search_paths": ["../.kpack/a_@GFXARCH@.kpack"]}
    library_with_sections(linux, "core/a", {
        ".hip_fatbin": plain_bundle(["gfx1030"]), ".hipFatBinSegment": wrappers(1, split=True),
        ".rocm_kpack_ref": message_pack(marker)})
    assert describe(a.path)["targets"] == ["gfx1100"]


def test_only_the_index_is_read_whatever_else_it_holds(linux):
    a = split_library(linux, "core/a", bundles=300)
    toc = {f"{name}#{i}": ["gfx1100"] for name in ("x" * 300, a.kernel_name) for i in range(300)}
    nil, true, double, negative, binary, extension = (
        b"\xc0", b"\xc3", b"\xcb" + bytes(8), b"\xd1\xff\x00", b"\xc4\x02ab", b"\xd5\x01ab")
    later = {"later": [nil, true, double, negative, binary, extension, 1 << 40, {"toc": [[]]}]}
    path = write_kpack(a, "gfx1100")
    path.write_bytes(kpack_archive({**later, **kpack_index(toc)},
                                   random.Random(1).randbytes(4 << 20)))
    assert describe(a.path)["targets"] == ["gfx1100"]
    assert 0 < bytes_read(a.path, path) < 1 << 20


MAP, ARRAY, TEXT = (bytes([mark]) + b"\xff" * 4 for mark in (0xdf, 0xdd, 0xdb))
NESTED = b"\x91" * 1000000
DAMAGED_ARCHIVES = {
    "empty": lambda sound: b"",
    "magic": lambda sound: b"KPAX" + sound[4:],
    "version": lambda sound: sound[:4] + struct.pack("<I", 99) + sound[8:],
    "offset": lambda sound: sound[:8] + b"\xff" * 8 + sound[16:],
    "cut": lambda sound: sound[:sound.index(b"#0") + 6],
    "no map": lambda sound: kpack_archive([1, 2]),
    "toc is no map": lambda sound: kpack_archive({"toc": 7}),
    "map count": lambda sound: kpack_archive({"toc": MAP + b"\xa0\x80" * 500000}),
    "array count": lambda sound: kpack_archive({"gfx_arches": ARRAY + bytes(1000000)}),
    "text length": lambda sound: kpack_archive({"toc": {TEXT: 0}}),
    "nesting": lambda sound: kpack_archive({"blobs": NESTED}),
}


@pytest.mark.parametrize("damage", DAMAGED_ARCHIVES)
def test_a_damaged_archive_is_unknown(linux, damage):
    a = split_library(linux, "core/a")
    path = write_kpack(a, "gfx1100")
    path.write_bytes(DAMAGED_ARCHIVES[damage](path.read_bytes()))
    record = describe(a.path, "--gpu", "gfx1100", timeout=60)
    assert (record["state"], record["gpus"]) == ("unknown", {"gfx1100": "unknown"})
    assert "kpack" in record["reason"]


DAMAGED_MARKERS = {
    "no map": "text", "no name": {"kpack_search_paths": ["a.kpack"]},
    "no paths": {"kernel_name": "a"}, "map count": MAP, "text length": {"kernel_name": TEXT},
    "array count": {"kernel_name": "a", "kpack_search_paths": ARRAY}, "nesting": {"x": NESTED},
    "long path": {"kernel_name": "a", "kpack_search_paths": ["x/" * 30000 + "@GFXARCH@"]},
}


@pytest.mark.parametrize("damage", DAMAGED_MARKERS)
def test_a_damaged_marker_is_unknown(linux, damage):
    a = split_library(linux, "core/a", marker=DAMAGED_MARKERS[damage])
    assert (describe(a.path, timeout=60)["state"], answer(a, "gfx1100")) == ("unknown", "unknown")


@pytest.mark.parametrize("key, listed, expected", [("#0", ["gfx942"], ["gfx942"]),
                                                   ("", ["gfx942"], []), ("#0", ["gfx900"], [])])
def test_a_key_needs_its_number_and_its_target_must_be_listed(linux, key, listed, expected):
    library = split_library(linux, "p/a")
    index = {**kpack_index({library.kernel_name + key: ["gfx942"]}), "gfx_arches": listed}
    write_kpack(library, "gfx942").write_bytes(kpack_archive(index))
    assert describe(library.path)["targets"] == expected
