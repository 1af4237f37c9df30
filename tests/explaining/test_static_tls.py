"""The surplus of static TLS. The loader, explain and check must agree on who gets it."""

import re

import pytest

from harness.programs import in_process, program_for
from harness.tools import assert_mentions
from harness.trees import rpath, static_tls

DESCRIPTORS = ["-mtls-dialect=gnu2", *rpath("$ORIGIN")]


def verdict(tree, loads, explain, top, fits):
    """Returns what check says."""
    assert loads(top.path) == fits
    problems = explain(top.path, status=int(not fits))
    assert [problem["kind"] for problem in problems] == ([] if fits else ["static-tls"])
    return tree.check(tree.scan([{"name": "a"}]).manifest, status=int(not fits))


def test_static_tls_and_the_ways_out(linux, loads, explain, link_program):
    b = linux.library("core/B", code=static_tls(65536))
    a = linux.library("core/A", [b], flags=rpath("$ORIGIN"))
    manifest = linux.scan([{"name": "a"}]).manifest
    assert_mentions(verdict(linux, loads, explain, a, False), b.file, "65536 bytes of static TLS")
    assert_mentions(in_process(linux, manifest, "a"), "static TLS", f"LD_PRELOAD={b.path}")
    for env in ({"LD_PRELOAD": b.path, "ASAN_OPTIONS": "verify_asan_link_order=0"},
                {"GLIBC_TUNABLES": "glibc.malloc.perturb=0:glibc.rtld.optional_static_tls=70000"}):
        assert loads(a.path, env=env) and explain(a.path, env=env, status=0) == []
    assert explain(link_program(a), status=0) == []


@pytest.mark.parametrize("sizes, fits", [([1600], True), ([1800], False), ([800, 800], True),
                                         ([800, 800, 800], False)], ids=str)
def test_libraries_share_the_static_tls(linux, loads, explain, sizes, fits):
    needs = [linux.library(f"core/B{i}", code=static_tls(size)) for i, size in enumerate(sizes)]
    a = linux.library("core/A", needs, flags=rpath("$ORIGIN"))
    verdict(linux, loads, explain, a, fits)


def test_one_ld_preload_names_all_that_need_static_tls(linux, loads, explain):
    needs = [linux.library(f"core/B{i}", code=static_tls(65536)) for i in range(2)]
    a = linux.library("core/A", needs, flags=rpath("$ORIGIN"))
    advice, = {problem["fix"] for problem in explain(a.path)}
    assert loads(a.path, env={"LD_PRELOAD": re.search("LD_PRELOAD=([^;]*)", advice)[1]})


def test_static_tls_is_taken_from_the_library_that_has_the_variable(linux, loads, explain):
    b = linux.library("core/B", code="__thread char block[65536];")
    assert loads(b.path) and explain(b.path, status=0) == []
    a = linux.library("core/A", [b], flags=rpath("$ORIGIN"), code="""
        extern __attribute__((tls_model("initial-exec"))) __thread char block[];
        char *get(void) { return block; }""")
    assert_mentions(verdict(linux, loads, explain, a, False), f"{b.file} needs 65536 bytes")


def test_static_tls_that_an_earlier_load_has_used_up(linux):
    b, earlier = (linux.library(name, code=static_tls(1024)) for name in ("core/B", "../other/E"))
    program = program_for(linux, [linux.entry(b)], compiler=("gcc",))
    _, preload, explanation = program(("plain", earlier.path), ("preload", "B"), ("explain",))
    assert_mentions(preload.text, "static TLS")
    assert_mentions(explanation.text, "1024 bytes of static TLS", "about 640 left")


def variable(size, alignment=16):
    return f"_Alignas({alignment}) __thread char own[{size}]; char *get(void) {{ return own; }}"


@pytest.mark.parametrize("size, alignment, fits", [(400, 16, False), (4096, 16, True),
                                                   (512, 128, True)])
def test_a_descriptor_takes_a_place_if_it_is_small(linux, loads, explain, size, alignment, fits):
    b = linux.library("core/B", flags=DESCRIPTORS, code=variable(size, alignment))
    a = linux.library("core/A", [b], code=static_tls(1500), flags=rpath("$ORIGIN"))
    verdict(linux, loads, explain, a, fits)


def test_even_for_another_library_s_variable(linux, loads, explain):
    c = linux.library("core/C", code="__thread char own[400];")
    b = linux.library("core/B", [c], flags=DESCRIPTORS,
                      code="extern __thread char own[]; char *get(void) { return own; }")
    a = linux.library("core/A", [b], code=static_tls(1500), flags=rpath("$ORIGIN"))
    verdict(linux, loads, explain, a, False)


@pytest.mark.parametrize("fits", [True, False])
def test_an_import_is_served_before_its_importer(linux, loads, explain, fits):
    first, second = (static_tls(1500), variable(400))[::1 if fits else -1]
    c = linux.library("core/C", code=first, flags=DESCRIPTORS)
    b = linux.library("core/B", [c], code=second, flags=DESCRIPTORS)
    verdict(linux, loads, explain, linux.library("core/A", [c, b], flags=rpath("$ORIGIN")), fits)
