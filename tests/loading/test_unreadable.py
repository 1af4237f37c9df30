"""What cannot be read is not absent, and another try does the work."""

import pytest

from harness.programs import Program, program_for
from harness.tools import POWERLESS, assert_mentions

NO_DESCRIPTORS, ENOUGH = ("descriptors", 3), ("descriptors", 256)


def loaded(reply):
    return [line.split()[1] for line in reply.text.splitlines() if line.startswith("loaded")]


@pytest.mark.parametrize("package", ["_rocm_sdk_core", "core", "."])
@pytest.mark.parametrize("optional", [False, True])
def test_with_no_free_descriptor(linux, package, optional):
    b = linux.library(f"{package}/B")
    _, failed, explanation, _, again = program_for(
        linux, [linux.entry(b, package="core", optional=optional)])(
        NO_DESCRIPTORS, ("preload", "B"), ("explain",), ENOUGH, ("preload", "B"))
    assert (failed.status, loaded(again)) == ("UNREADABLE", ["B"])
    for reply in failed, explanation:
        assert_mentions(reply.text, "Too many open files")


def test_a_loaded_library_is_no_conflict_for_want_of_a_descriptor(linux):
    b = linux.library("core/B")
    a = linux.library("core/A", [b])
    *_, failed, _ = program_for(linux, [linux.entry(a, [b]), linux.entry(b)])(
        ("preload", "B"), NO_DESCRIPTORS, ("preload", "A"), ENOUGH)
    assert failed.status == "UNREADABLE"


def test_the_explainer_makes_do_with_one_descriptor(linux):
    b = linux.library("core/B")
    a = linux.library("core/A", [b, linux.library("../gone/C")])
    *_, explanation = program_for(linux, [linux.entry(a, [b]), linux.entry(b)])(
        ("descriptors", 4), ("preload", "A"), ("explain",))
    assert explanation.text.startswith("error: libC.so.1 is missing")
    assert "unreadable" not in explanation.text


@pytest.mark.parametrize("closed, mode", [(".", 0o311), ("..", 0), ("_rocm_sdk_core", 0),
                                          ("_rocm_sdk_core/lib", 0o600)])
def test_a_folder_that_cannot_be_read(tmp_path, linux, closed, mode):
    b = linux.library("site/_rocm_sdk_core/B")
    root = linux.root / "site"
    program = program_for(linux, {"roots": [str(root)], "libraries": [
        linux.entry(b, package="core", optional=True)]})
    folder = (root / closed).resolve()
    folder.chmod(mode)
    try:
        preload, explanation, find = program(("preload", "B"), ("explain",), ("find", "B"),
                                             before=POWERLESS)
    finally:
        folder.chmod(0o755)
    assert (preload.status, find.status) == ("UNREADABLE", "UNREADABLE")
    for reply in preload, explanation:
        assert_mentions(reply.text, "Permission denied")
        assert "missing" not in reply.text


def test_a_flat_root_need_not_be_listed_and_a_closed_one_is_passed_over(linux, tmp_path):
    b = linux.library("./B")
    (tmp_path / "closed").mkdir(0o311)
    program = program_for(linux, {"roots": [str(tmp_path / "closed"), str(linux.root)],
                                  "libraries": [linux.entry(b, package="core")]})
    linux.root.chmod(0o311)
    try:
        assert loaded(program(("preload", "B"), before=POWERLESS)[0]) == ["B"]
    finally:
        for folder in linux.root, tmp_path / "closed":
            folder.chmod(0o755)


def test_a_run_time_load_that_was_unreadable_is_tried_again(linux):
    b, h = linux.library("core/B"), linux.library("core/H")
    program = program_for(linux, [linux.entry(h, opens={"linux": ["B"]}), linux.entry(b)])
    readable = b.path.rename(linux.root / "readable")
    b.path.touch(0)
    first, _, second = program(("preload", "H"), ("rename", readable, b.path), ("preload", "H"),
                               before=POWERLESS)
    assert (first.text, second.text) == ("skipped B\nloaded H\n", "loaded B\npresent H\n")


def test_an_origin_that_cannot_be_entered_is_not_called_deleted(linux, tmp_path):
    source = tmp_path / "close.c"
    source.write_text(f"""#include <sys/stat.h>
        __attribute__((constructor)) static void close_it(void) {{ chmod("{linux.root}", 0); }}
        """)
    manifest = [linux.entry(linux.library("app/core/B"), package="core", optional=True)]
    program = Program(linux.root / "app", "linux", manifest, flags=[source], compiler=("gcc",))
    try:
        preload, = program(("preload", "B"), before=POWERLESS)
    finally:
        linux.root.chmod(0o755)
    assert preload.status == "UNREADABLE"


def test_a_read_that_fails_midway_is_no_damage(linux, tmp_path):
    source = tmp_path / "failing.c"
    source.write_text("""#define _GNU_SOURCE\n#include <sys/syscall.h>\n#include <unistd.h>
        ssize_t pread64(int file, void *buffer, size_t size, off64_t offset) {
            static int failures;
            return offset && !failures++ ? -1 : syscall(SYS_pread64, file, buffer, size, offset); }
        """)
    first, second = program_for(linux, [linux.entry(linux.library("core/B"))], flags=[source],
                                compiler=("gcc",))(("preload", "B"), ("preload", "B"))
    assert (first.status, loaded(second)) == ("UNREADABLE", ["B"])
