"""What glibc refuses from the files alone. The loader, explain, check and a preload must agree."""

import pytest

from harness import elf
from harness.programs import in_process, program_for
from harness.tools import assert_mentions, rocload, run
from harness.trees import cross_elf, rpath

CALLS_LIBC = "int puts(const char *); int say(void) { return puts(__func__); }"


def scan_top(tree):
    return tree.scan([{"name": "a"}]).manifest


def assert_refused(tree, loads, explain, top, manifest, *words):
    assert not loads(top.path)
    assert_mentions(explain(top.path)[0]["message"], *words)
    assert_mentions(tree.check(manifest, status=1), *words)


@pytest.mark.parametrize("how", elf.REFUSALS)
def test_a_malformed_dependency(linux, loads, explain, how):
    b = linux.library("core/B", code=CALLS_LIBC)
    a = linux.library("core/A", [b], flags=rpath("$ORIGIN"))
    manifest = scan_top(linux)
    assert loads(a.path)
    spoil, word = elf.REFUSALS[how]
    spoil(b.path)
    assert_refused(linux, loads, explain, a, manifest, b.file, word)


def test_segments_out_of_order_matter_only_at_the_ends(linux, loads, explain):
    a = linux.library("core/A", code=CALLS_LIBC)
    whole = a.path.read_bytes()
    headers = elf.segments(a.path, elf.PT_LOAD)
    for first, second, status in (*headers[1:3], 0), (*headers[-2:], 1):
        data = bytearray(whole)
        data[first:first + 56] = whole[second:second + 56]
        data[second:second + 56] = whole[first:first + 56]
        a.path.write_bytes(data)
        assert len(explain(a.path, status=status)) == status
        assert status or loads(a.path)


def test_text_relocations_are_no_fault(linux, loads, explain):
    a = linux.library("core/A", code='__asm__(".text\\n.quad puts");', flags=["-Wl,-z,notext"])
    assert "TEXTREL" in run("readelf", "-d", a.path).stdout
    assert loads(a.path) and explain(a.path, status=0) == []


def test_relro_that_is_rounded_to_a_huge_page(linux, loads, explain):
    path = linux.root / "libA.so"
    run("clang", "-shared", "-fPIC", "-fuse-ld=lld", "-x", "c", "-", "-o", path,
        "-Wl,-z,max-page-size=0x200000,-z,common-page-size=0x200000,-z,relro", stdin=CALLS_LIBC)
    assert loads(path) and explain(path, status=0) == []


def test_a_very_long_symbol(linux, loads, explain):
    name = "long" * 2000
    b = linux.library("core/B", code=f"int {name}(void) {{ return 1; }}")
    a = linux.library("core/A", [b], flags=rpath("$ORIGIN"),
                      code=f"int {name}(void); int use(void) {{ return {name}(); }}")
    assert loads(a.path) and explain(a.path, status=0) == []
    linux.library("core/B", code=f"int {name}_new(void) {{ return 1; }}")
    assert_refused(linux, loads, explain, a, scan_top(linux), b.file, "lacks a symbol")


def test_packed_relocations_without_their_version(linux, loads, explain):
    a = linux.library("core/A", code=CALLS_LIBC, flags=["-Wl,-z,pack-relative-relocs"])
    assert loads(a.path) and explain(a.path, status=0) == []
    run("clang", "-shared", "-fPIC", "-fuse-ld=lld", "-Wl,--pack-dyn-relocs=relr", "-x", "c", "-",
        f"-Wl,-soname,{a.file}", "-o", a.path, stdin=CALLS_LIBC)
    assert_refused(linux, loads, explain, a, scan_top(linux), "DT_RELR")


def test_nodlopen_is_refused_only_after_the_start(linux, loads, explain, link_program):
    b = linux.library("core/B", flags=["-Wl,-z,nodlopen"])
    a = linux.library("core/A", [b], flags=rpath("$ORIGIN"))
    assert_refused(linux, loads, explain, a, scan_top(linux), b.file, "dlopen refuses")
    assert explain(link_program(a), status=0) == []


def test_a_level_of_processor_that_does_not_exist(linux, loads, explain):
    a = linux.library("core/A", flags=["-Wl,-z,x86-64-v2"])
    assert loads(a.path) and explain(a.path, status=0) == []
    elf.write(a.path, a.path.read_bytes().index(b"\x02\x80\x00\xc0") + 8, "I", 1 << 4)
    assert_refused(linux, loads, explain, a, scan_top(linux), "x86-64-v5")


@pytest.mark.parametrize("offset, form, value", [(5, "B", 2), (8, "Q", 0), (4, "B", 0x14)],
                         ids=["hidden", "no value", "a file symbol"])
def test_a_definition_that_does_not_count(linux, loads, explain, offset, form, value):
    b = linux.library("core/B")
    a = linux.library("core/A", [b], flags=rpath("$ORIGIN"))
    elf.write(b.path, elf.symbol(b.path, b.function) + offset, form, value)
    assert_refused(linux, loads, explain, a, scan_top(linux), b.file, "lacks a symbol")


def test_a_stale_bloom_filter(linux, loads, explain):
    b = linux.library("core/B")
    a = linux.library("core/A", [b], flags=rpath("$ORIGIN"))
    elf.write(b.path, elf.section(b.path, ".gnu.hash") + 16, "Q", 0)
    assert_refused(linux, loads, explain, a, scan_top(linux), "lacks a symbol")


@pytest.mark.parametrize("edit", ["hash", "weak"])
def test_an_edited_version_record(linux, loads, explain, edit):
    b = linux.versioned("core/B", "B_1")
    a = linux.library("core/A", [b], flags=["-nostdlib", *rpath("$ORIGIN")])
    need = elf.section(a.path, ".gnu.version_r") + 16
    if edit == "hash":
        elf.add(a.path, need, "I", 1)
    else:
        elf.write(a.path, need + 4, "H", 2)
        linux.versioned("core/B", "B_0")
    assert_refused(linux, loads, explain, a, scan_top(linux), b.file, "lacks a symbol")


@pytest.mark.parametrize("soname", ["libold.so.1", "libnew.so.1"])
def test_a_version_record_that_keeps_an_old_name(linux, loads, explain, soname):
    old = linux.versioned("../builder/B", "B_1", file="libold.so.1")
    new = linux.versioned("core/B", "B_1", file="libnew.so.1", soname=soname)
    a = linux.library("core/A", [old], flags=rpath("$ORIGIN"))
    elf.rename_import_only(a.path, old.file, new.file)
    manifest = scan_top(linux)
    assert_refused(linux, loads, explain, a, manifest, a.file, old.file, "end the process")
    preload, explanation = program_for(linux, manifest)(("preload", "a"), ("explain",))
    assert preload.status == "LOAD_FAILED"
    for reply in preload, explanation:
        assert_mentions(reply.text, old.file, "does not import")


def test_a_version_record_that_a_dependency_answers_for(linux, loads, explain):
    c = linux.versioned("core/C", "C_1")
    b = linux.library("core/B", [c], flags=rpath("$ORIGIN"))
    a = linux.library("core/A", [b, c], flags=rpath("$ORIGIN"))
    run("patchelf", "--remove-needed", c.file, a.path)
    assert loads(a.path) and explain(a.path, status=0) == []
    manifest = scan_top(linux)
    assert linux.check(manifest) == in_process(linux, manifest, "a", status="OK") == ""


@pytest.mark.parametrize("name", ["B", "A"])
def test_a_version_record_in_a_plan_with_an_opened_library(linux, name):
    """The load is tried again without what is opened, and must be refused again."""
    old = linux.versioned("../builder/C", "C_1", file="libold.so.1")
    new, plugin = linux.versioned("core/C", "C_1"), linux.library("core/plugin")
    b = linux.library("core/B", [old], flags=rpath("$ORIGIN"))
    a = linux.library("core/A", [b], flags=rpath("$ORIGIN"))
    elf.rename_import_only(b.path, old.file, new.file)
    manifest = [linux.entry(a, imports=["B"]), linux.entry(b, imports=["C"], opens=["plugin"]),
                linux.entry(new), linux.entry(plugin)]
    assert_mentions(in_process(linux, manifest, name, status="LOAD_FAILED"), "does not import")


def test_a_version_record_in_a_cycle(linux):
    old = linux.versioned("../builder/C", "C_1", file="libold.so.1")
    new = linux.versioned("core/C", "C_1")
    b = linux.library("core/B", [linux.library("../builder/A"), old], flags=rpath("$ORIGIN"))
    linux.library("core/A", [b], flags=rpath("$ORIGIN"))
    elf.rename_import_only(b.path, old.file, new.file)
    manifest = scan_top(linux)
    for text in linux.check(manifest, status=1), in_process(linux, manifest, "a"):
        assert_mentions(text, b.file, old.file, "does not import")


@pytest.mark.parametrize("target, size, is_skipped", [
    ("i686-linux-gnu", 100, True), ("aarch64-linux-gnu", 100, True), ("i686-linux-gnu", 60, False),
    ("powerpc64-linux-gnu", None, True)])
def test_which_foreign_files_end_a_search(linux, loads, target, size, is_skipped):
    b = linux.library("core/B")
    a = linux.library("core/A", [b], flags=rpath("$ORIGIN/first", "$ORIGIN"))
    foreign = cross_elf(b.path.parent / "first" / b.file, target)
    foreign.write_bytes(foreign.read_bytes()[:size])
    assert loads(a.path) == is_skipped
    rocload("explain", a.path, status=int(not is_skipped))
