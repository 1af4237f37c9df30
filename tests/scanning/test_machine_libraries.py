"""What a tree leaves to the machine: check --root must agree with load about that too."""

import pytest

from harness.tools import assert_mentions, rocload


def uses(datum):
    return f"extern int {datum}; int use(void) {{ return {datum}; }}"


def verdict(tree, status, **keys):
    manifest = tree.scan({"libraries": [{"name": "a"}], **keys}).manifest
    rocload("load", tree.manifest(manifest), "a", "--root", tree.root, status=status)
    return tree.check(manifest, status=status)


@pytest.mark.parametrize("symbol, status", [("_ZN3hip4goneE", 1), ("_ZSt4cout", 0)])
def test_the_cxx_runtime_has_only_its_own_symbols(linux, symbol, status):
    b = linux.library("core/B", flags=["-lstdc++"])
    linux.library("core/A", [b], code=uses(symbol))
    assert (symbol in verdict(linux, status)) == bool(status)


@pytest.mark.parametrize("symbol, status", [("gone", 1), ("zlibVersion", 0)])
def test_and_so_has_a_system_library(linux, symbol, status):
    linux.library("core/A", code=uses(symbol), flags=["-l:libz.so.1"])
    assert (symbol in verdict(linux, status, system=["libz.so.1"])) == bool(status)


@pytest.mark.parametrize("name", ["libm.so.5", "libstdc++.so.5", "libc.musl-x86_64.so.1"])
def test_a_runtime_that_the_machine_lacks(linux, name):
    linux.library("core/A", [linux.library("../builder/runtime", file=name)])
    assert_mentions(verdict(linux, 1), "musl" if "musl" in name else name)


def test_a_symbol_that_glibc_lacks_in_a_version_that_it_has(linux):
    other = linux.versioned("../builder/other", "GLIBC_2.2.5", file="libm.so.6")
    linux.library("core/A", [other])
    assert_mentions(verdict(linux, 1), f"{other.function}@GLIBC_2.2.5")


def test_a_version_that_a_system_library_lacks(linux):
    linux.library("core/A", [linux.versioned("../builder/z", "ZLIB_9", file="libz.so.1")])
    assert_mentions(verdict(linux, 1, system=["libz.so.1"]), "ZLIB_9")


def test_a_library_of_the_tree_that_is_too_old_for_a_system_library(linux):
    z = linux.versioned("core/z", "ZLIB_1.2.0", file="libz.so.1")
    linux.library("core/A", [z], flags=["-l:libxml2.so.2"])
    assert_mentions(verdict(linux, 1, system=["libxml2.so.2"]), "that libxml2.so.2 needs")


def test_a_symbol_that_libc_keeps_only_for_old_programs(linux):
    linux.library("core/A", code=uses("stime"), flags=["-nostdlib"])
    assert verdict(linux, 0) == ""
