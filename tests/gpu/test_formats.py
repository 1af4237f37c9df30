"""Every container of device code, beside what LLVM's own tools read in it; and damaged ones."""

import json
import random
import re
import struct

import pytest

from harness import elf
from harness.gpu import (BUNDLE_MAGIC, CLANG, ZLIB, bytes_read, clang_bundle, code_object,
                         compressed_bundle, describe, fat_library, library_of_bundles,
                         library_with_sections, msvc_library, objdump_bundles, plain_bundle,
                         wrappers)
from harness.real import windows_generator
from harness.tools import MINGW, rocload, run, windows_path, wine

TARGETS = ["gfx1030", "gfx900:xnack-"]
PLAIN = plain_bundle(TARGETS)
FORMS = pytest.mark.parametrize("compress", [False, 2, 3])


def facts(path):
    record = describe(path, timeout=60)
    return record["state"], record["bundles"], record["targets"], record["partial"]


def bundler_targets(path):
    ids = run("clang-offload-bundler-22", "--list", "--type=o", f"--input={path}").stdout.split()
    return sorted(each.split("--")[1] for each in ids if not each.startswith("host-"))


def assert_unknown(path):
    record = describe(path, "--gpu", "gfx1030", timeout=60)
    assert (record["state"], record["gpus"]) == ("unknown", {"gfx1030": "unknown"})
    assert record["reason"]


def patched(data, offset, form, value):
    data = bytearray(data)
    struct.pack_into("<" + form, data, offset, value)
    return bytes(data)


@FORMS
def test_an_elf_library_agrees_with_llvm_objdump(linux, compress):
    targets = ["gfx11-generic", "gfx90a:sramecc-:xnack+", "gfx90a:sramecc-:xnack-"]
    a = fat_library(linux, "core/a", [targets, targets], compress=compress)
    assert (b"CCOB%c\0\1\0" % compress in a.path.read_bytes()) == bool(compress)
    assert objdump_bundles(a.path) == [targets, targets]
    assert facts(a.path) == ("code", 2, targets, [])


@FORMS
@pytest.mark.parametrize("linker", ["lld-link", "mingw", "mingw with long names"])
def test_a_dll_agrees_with_the_bundler(windows, tmp_path, linker, compress):
    name = ".hip_fatbin" if "long" in linker else ".hip_fat"
    if linker == "lld-link":
        path = msvc_library(tmp_path / "a.dll", TARGETS, compress)
    else:
        path = fat_library(windows, "core/a", TARGETS, compress=compress,
                           flags=["-Wl,--enable-long-section-names"] * ("long" in linker)).path
    run(MINGW.replace("gcc", "objcopy"), f"--dump-section={name}={tmp_path}/section", path,
        tmp_path / "copy")
    assert bundler_targets(tmp_path / "section") == TARGETS
    assert facts(path) == ("code", 1, TARGETS, [])


@pytest.mark.parametrize("flags", [["-fuse-ld=gold"], ["-fuse-ld=lld"], ["-s"],
                                   ["-Wl,-z,noseparate-code"]], ids=str)
def test_other_elf_layouts(linux, flags):
    a = fat_library(linux, "core/a", [TARGETS, TARGETS], flags=flags)
    assert facts(a.path) == ("code", 2, TARGETS, [])


@FORMS
def test_a_bare_bundle_agrees_with_the_bundler(tmp_path, compress):
    path = tmp_path / "k.co"
    path.write_bytes(clang_bundle(TARGETS, compress))
    assert bundler_targets(path) == TARGETS
    assert facts(path) == ("code", 1, TARGETS, [])


@pytest.mark.parametrize("version", [1, 2, 3])
def test_what_clang_does_not_write_agrees_with_the_bundler(tmp_path, version):
    path = tmp_path / "k.hsaco"
    path.write_bytes(compressed_bundle(plain_bundle(["gfx900", "amdgcnspirv"]), version))
    assert bundler_targets(path) == ["amdgcnspirv", "gfx900"]
    assert facts(path) == ("code", 1, ["amdgcnspirv", "gfx900"], [])


@pytest.mark.parametrize("name, targets", [
    ("hip-amdgcn-amd-amdhsa--gfx906", ["gfx906"]),
    ("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+:sramecc-", ["gfx90a:sramecc-:xnack+"]),
    ("hip-spirv64-amd-amdhsa--amdgcnspirv", ["amdgcnspirv"]),
    ("hip-spirv64-amd-amdhsa-unknown-amdgcnspirv", ["amdgcnspirv"]),
    ("host-x86_64-unknown-linux", []), ("host-x86_64-pc-windows-msvc-", []), ("gfx1030", [])])
def test_the_spellings_of_an_entry(tmp_path, name, targets):
    (tmp_path / "k.co").write_bytes(plain_bundle([name, "gfx1030"]))
    assert facts(tmp_path / "k.co") == ("code", 1, sorted(["gfx1030", *targets]), [])


def test_plain_and_compressed_bundles_mix_and_only_what_all_have_counts(tree):
    a = fat_library(tree, "core/a", [TARGETS, ["gfx1030"], TARGETS, ["gfx1030", "gfx803"]],
                    compress=[2, False, 3, False])
    assert facts(a.path) == ("code", 4, ["gfx1030"], ["gfx803", "gfx900:xnack-"])
    assert describe(a.path, "--gpu", "gfx803", status=1)["gpus"] == {"gfx803": "no"}


def test_hundreds_of_bundles_of_every_form_and_size(tree):
    """Code that looks like a bundle lies where the next could start, and must be stepped over."""
    rng = random.Random(1)
    decoy = plain_bundle(["gfx803"])
    bundles = []
    for size in 0, 1, 4096, 9000, 300000:
        plain = plain_bundle(TARGETS, rng.randbytes(size) + decoy)
        bundles += [plain, *(compressed_bundle(plain, version) for version in (1, 2, 3))]
    header = len(plain_bundle(TARGETS, b""))
    bundles.append(plain_bundle(TARGETS, (bytes(4096 - header) + decoy).ljust(8192, b"\0")))
    bundles.append(plain_bundle(TARGETS, bytes((4096 - header) // 2)))
    bundles += rng.choices(bundles[:8], k=300)
    rng.shuffle(bundles)
    a = library_of_bundles(tree, "core/a", [*bundles, plain_bundle(["gfx1030"])])
    assert facts(a.path) == ("code", len(bundles) + 1, ["gfx1030"], ["gfx900:xnack-"])


def test_a_lone_code_object_for_each_processor_agrees_with_llvm_readobj(tmp_path):
    cpus = run(CLANG, "--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus")
    processors = re.findall(r"\bgfx[\w-]+", cpus.stdout + cpus.stderr)
    assert len(processors) > 45
    paths = [tmp_path / f"{i:02}.co" for i in range(len(processors))]
    for processor, path in zip(processors, paths):
        run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-filetype=obj",
            "-o", path)
    machines = re.findall(r"EF_AMDGPU_MACH_AMDGCN_(\w+)",
                          run("llvm-readobj-22", "-h", *paths).stdout)
    assert [name.lower().replace("_", "-") for name in machines] == processors
    records = json.loads(rocload("targets", *paths, "--format", "json").stdout)
    assert [record["targets"] for record in records] == [[name] for name in processors]


@pytest.mark.parametrize("version", [4, 5, 6])
@pytest.mark.parametrize("target", ["gfx90a", "gfx90a:sramecc-:xnack+", "gfx906:sramecc+",
                                    "gfx1010:xnack-"])
def test_the_features_of_a_lone_code_object(tmp_path, target, version):
    path = tmp_path / "k.hsaco"
    path.write_bytes(code_object(target, f"-mcode-object-version={version}"))
    assert f"amdgcn-amd-amdhsa--{target}" in run("llvm-readobj-22", "--notes", path).stdout
    assert facts(path) == ("code", 1, [target], [])


def test_a_code_object_for_a_later_processor_is_unknown(tmp_path):
    (tmp_path / "k.co").write_bytes(patched(code_object("gfx1030"), 48, "B", 0xfe))
    assert_unknown(tmp_path / "k.co")


@pytest.mark.parametrize("compress", [False, True])
def test_only_headers_and_first_blocks_are_read(tree, compress):
    bundle = plain_bundle(TARGETS, random.Random(1).randbytes(2 << 20))
    a = library_of_bundles(tree, "core/a", [compressed_bundle(bundle) if compress else bundle] * 3)
    assert a.path.stat().st_size > 6 << 20
    assert facts(a.path) == ("code", 3, TARGETS, [])
    assert 0 < bytes_read(a.path) < (640 if compress else 128) << 10


def test_a_frame_with_a_large_window_is_read(tmp_path):
    bundle = plain_bundle(TARGETS, bytes(300000))
    (tmp_path / "k.co").write_bytes(compressed_bundle(bundle, zstd_flags=["--long=30"]))
    assert facts(tmp_path / "k.co") == ("code", 1, TARGETS, [])


def test_without_section_headers_there_is_no_telling(linux):
    a = fat_library(linux, "core/a", TARGETS)
    run("llvm-objcopy", "--strip-sections", a.path)
    assert_unknown(a.path)


def test_a_file_of_debug_information_is_not_said_to_have_code(linux):
    a = fat_library(linux, "core/a", TARGETS)
    run("objcopy", "--only-keep-debug", a.path)
    assert facts(a.path)[1:] == (0, [], [])


def test_one_bundle_that_cannot_be_read_leaves_the_file_unknown(tree):
    zlib = compressed_bundle(PLAIN, method=ZLIB)
    for bundles in [PLAIN, zlib], [zlib, PLAIN], [PLAIN, b"no bundle" * 9, PLAIN]:
        assert_unknown(library_of_bundles(tree, "core/a", bundles).path)


def test_a_build_without_zstd_says_which_files_it_cannot_read(tree):
    paths = [fat_library(tree, f"core/a{i}", TARGETS, compress=form).path
             for i, form in enumerate([False, 3])]
    result = wine(windows_generator(), "targets", *map(windows_path, paths), "--format", "json",
                  "--gpu", "gfx1030")
    plain, compressed = json.loads(result.stdout)
    assert (plain["targets"], plain["gpus"]) == (TARGETS, {"gfx1030": "yes"})
    assert (compressed["state"], compressed["gpus"]) == ("unknown", {"gfx1030": "unknown"})
    assert "zstd" in compressed["reason"]
    assert paths[1].name in result.stderr and paths[0].name not in result.stderr


LAST = PLAIN.index(b"hipv4-amdgcn-amd-amdhsa--gfx900") - 24
MOST = 2 ** 64 - 1
EMPTY_BLOCKS = b"\x28\xb5\x2f\xfd\0\0" + bytes(3 << 18)
DAMAGED = {
    "magic alone": lambda: BUNDLE_MAGIC,
    "cut in the ids": lambda: PLAIN[:LAST + 30],
    "cut in the code": lambda: PLAIN[:-1],
    "count": lambda: patched(PLAIN, 24, "Q", MOST),
    "count of empty entries": lambda: BUNDLE_MAGIC + struct.pack("<Q", 1 << 40) + bytes(1 << 20),
    "offset": lambda: patched(PLAIN, LAST, "Q", MOST),
    "size": lambda: patched(PLAIN, LAST + 8, "Q", 1 << 40),
    "size that wraps": lambda: patched(PLAIN, LAST + 8, "Q", MOST),
    "id length": lambda: patched(PLAIN, LAST + 16, "Q", MOST - 23),
    "long id": lambda: plain_bundle(["gfx" + "9" * 5000]),
    "control characters": lambda: plain_bundle(["gfx900\x1b[2J\udcff"]),
    "too many targets": lambda: plain_bundle([f"gfx{2000 + i}" for i in range(5000)]),
    "compressed header cut": lambda: compressed_bundle(PLAIN)[:20],
    "frame cut": lambda: compressed_bundle(PLAIN)[:60],
    "version": lambda: patched(compressed_bundle(PLAIN), 4, "H", 99),
    "method": lambda: patched(compressed_bundle(PLAIN), 6, "H", 99),
    "total of 0": lambda: patched(compressed_bundle(PLAIN), 8, "Q", 0),
    "total of 0, version 2": lambda: patched(compressed_bundle(PLAIN, 2), 8, "I", 0),
    "total that wraps": lambda: patched(compressed_bundle(PLAIN), 8, "Q", MOST),
    "no frame": lambda: patched(compressed_bundle(PLAIN), 32, "I", 0),
    "endless empty blocks": lambda: compressed_bundle(PLAIN, 1)[:20] + EMPTY_BLOCKS,
    "no bundle inside": lambda: compressed_bundle(bytes(1000)),
    "compressed twice": lambda: compressed_bundle(compressed_bundle(PLAIN)),
    "count inside": lambda: compressed_bundle(patched(PLAIN, 24, "Q", MOST)),
    "id length inside": lambda: compressed_bundle(patched(PLAIN, LAST + 16, "Q", 1 << 30)),
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_a_damaged_bundle_is_unknown(linux, tmp_path, damage):
    """In a library, it must not be read on into the sections that follow."""
    bundle = DAMAGED[damage]()
    (tmp_path / "k.co").write_bytes(bundle)
    assert_unknown(tmp_path / "k.co")
    assert_unknown(library_of_bundles(linux, "core/a", [PLAIN, bundle]).path)


def test_a_section_of_zeros_is_unknown(tree):
    sections = {".hip_fatbin": bytes(1 << 20), ".hipFatBinSegment": wrappers(1)}
    assert_unknown(library_with_sections(tree, "core/a", sections).path)


def test_damaged_elf_section_headers_are_unknown(linux):
    path = fat_library(linux, "core/a", TARGETS).path
    sound = path.read_bytes()
    number = int(re.search(r"(\d+)\] \.hip_fatbin", run("readelf", "-SW", path).stdout)[1])
    header, names = (elf.read(path, 40, "Q") + 64 * i for i in (number, elf.read(path, 62, "H")))
    for change in [(40, "Q", MOST), (40, "Q", len(sound) - 8), (58, "H", 0), (60, "H", 0xffff),
                   (62, "H", 0xfeff), (names + 24, "Q", 1 << 40), (header + 24, "Q", MOST),
                   (header + 32, "Q", MOST), (header + 32, "Q", 100)]:
        path.write_bytes(patched(sound, *change))
        assert describe(path, timeout=60)["state"] == "unknown", change


def test_a_library_cut_in_its_last_section_header_is_unknown(linux):
    path = fat_library(linux, "core/a", TARGETS).path
    sound = path.read_bytes()
    start, count, names = (elf.read(path, *field) for field in ((40, "Q"), (60, "H"), (62, "H")))
    assert start + 64 * count == len(sound) and names < count
    path.write_bytes(patched(sound, 60, "H", count + 1) + sound[start + 64:start + 64 + 16])
    assert_unknown(path)


def test_a_library_cut_in_its_device_code_is_unknown(tree):
    path = fat_library(tree, "core/a", [TARGETS, TARGETS]).path
    sound = path.read_bytes()
    for end in sound.index(BUNDLE_MAGIC) + 40, sound.rindex(BUNDLE_MAGIC):
        path.write_bytes(sound[:end])
        assert_unknown(path)
