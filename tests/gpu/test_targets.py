"""`rocload targets` as a command: its output, its exit status, folders, and rocBLAS's data."""

import json
import os
import shutil

import pytest

from harness.gpu import (HIP_STUBS, ZLIB, code_object, compressed_bundle, describe, fat_library,
                         host_objects, joined, library_of_bundles, library_with_sections,
                         plain_bundle, wrappers)
from harness.programs import program_for
from harness.tools import assert_mentions, entries, rocload, run
from harness.trees import opener

TARGETS = ["gfx1030", "gfx900:xnack-"]


def unreadable_library(tree, where):
    return library_of_bundles(tree, where, [compressed_bundle(plain_bundle(TARGETS), method=ZLIB)])


def listed(*arguments, **options):
    return json.loads(rocload("targets", *arguments, "--format", "json", **options).stdout)


def test_each_state_as_text_and_as_json(tree):
    fat, host, unread = paths = [each.path for each in (
        fat_library(tree, "core/a", TARGETS), tree.library("core/b"),
        unreadable_library(tree, "core/c"))]
    records = listed(*paths)
    reason = records[2]["reason"]
    assert "zlib" in reason
    empty = {"reason": None, "bundles": 0, "targets": [], "partial": []}
    assert records == [{**empty, "path": str(fat), "state": "code", "bundles": 1,
                        "targets": TARGETS},
                       {**empty, "path": str(host), "state": "none"},
                       {**empty, "path": str(unread), "state": "unknown", "reason": reason}]
    for flags in [], ["--format", "text"]:
        assert rocload("targets", *paths, *flags).stdout.splitlines() == [
            f"{fat}: gfx1030 gfx900:xnack-", f"{host}: no device code",
            f"{unread}: unknown ({reason})"]


def test_a_fat_library_loads_like_any_other(tree):
    fat_library(tree, "core/a", TARGETS, [fat_library(tree, "core/b", TARGETS)])
    assert program_for(tree, tree.scan().manifest)(("call", "a", "a_value"))[0].text == "2"


def test_a_program_is_read_too(tmp_path):
    run("gcc", "-x", "c", "-", "-x", "none", *host_objects(tmp_path, "linux", TARGETS),
        "-o", tmp_path / "app", stdin=HIP_STUBS + "int main(void) { return 0; }")
    assert describe(tmp_path / "app")["targets"] == TARGETS


def test_a_gpu_without_code_is_an_error_that_says_what_there_is(tree):
    a = fat_library(tree, "core/a", TARGETS)
    assert rocload("targets", a.path, "--gpu", "gfx1030", "--strict").stderr == ""
    result = rocload("targets", a.path, "--gpu", "gfx1030", "--gpu", "gfx803", status=1)
    assert_mentions(result.stderr, "error", a.file, "gfx803", *TARGETS)
    assert describe(a.path, "--gpu", "gfx1030", "--gpu", "gfx803", "--gpu", "gfx900",
                    status=1)["gpus"] == {"gfx1030": "yes", "gfx803": "no", "gfx900": "unknown"}


def test_every_file_that_cannot_run_is_named(linux):
    a, b = (fat_library(linux, f"core/{name}", TARGETS) for name in "ab")
    c = fat_library(linux, "core/c", ["gfx803"])
    errors = rocload("targets", linux.root, "--gpu", "gfx803", status=1).stderr
    assert a.file in errors and b.file in errors and c.file not in errors


def test_no_device_code_is_no_failure(tree):
    a = tree.library("core/a")
    assert rocload("targets", a.path, "--gpu", "gfx803", "--strict").stderr == ""
    assert describe(a.path, "--gpu", "gfx803")["gpus"] == {"gfx803": "yes"}


def test_what_cannot_be_told_is_a_warning_unless_strict(linux):
    for library in fat_library(linux, "core/a", TARGETS), unreadable_library(linux, "core/b"):
        warnings = rocload("targets", library.path, "--gpu", "gfx900").stderr
        assert_mentions(warnings, "warning", library.file, "gfx900")
        record = describe(library.path, "--gpu", "gfx900", "--strict", status=1)
        assert record["gpus"] == {"gfx900": "unknown"}


@pytest.mark.parametrize("target", [
    "", "1030", "gfx", "sm_80", "gfx900:xnack", "gfx900:", "gfx900:fast+", "gfx900:xnack+:xnack-",
    "gfx900 gfx1030", "gfx900,gfx1030", "gfx" + "9" * 500])
def test_a_bad_target_is_a_usage_error(tmp_path, target):
    (tmp_path / "k.co").write_bytes(plain_bundle(TARGETS))
    result = rocload("targets", tmp_path / "k.co", "--gpu", target, status=2)
    assert result.stdout == "" and target[:20] in result.stderr


def test_other_usage_errors(tmp_path):
    assert "targets" in rocload("targets", status=2).stderr
    assert "yaml" in rocload("targets", tmp_path, "--format", "yaml", status=2).stderr
    assert "--gpu" in rocload("targets", tmp_path, "--gpu", status=2).stderr


def test_a_named_path_must_be_a_binary(tmp_path):
    (tmp_path / "notes.txt").write_text("gfx900\n" * 100)
    (tmp_path / "empty.so").touch()
    (tmp_path / "dangling.so").symlink_to("absent.so")
    os.mkfifo(tmp_path / "pipe.so")
    (tmp_path / "k.co").write_bytes(plain_bundle(TARGETS))
    for name in "absent.so", "notes.txt", "empty.so", "dangling.so", "pipe.so":
        result = rocload("targets", tmp_path / name, tmp_path / "k.co", status=1, timeout=60)
        assert_mentions(result.stderr, "error", name)
        assert f"{tmp_path}/k.co: gfx1030 gfx900:xnack-" in result.stdout


def test_a_folder_is_walked_and_each_file_is_listed_once(linux, windows):
    a = fat_library(linux, "core/a", TARGETS)
    b = linux.library("libs/deep/b")
    c = fat_library(windows, "core/c", ["gfx1030"])
    folder = a.path.parent
    shutil.copy("/bin/true", folder / "app")
    (folder / "k.co").write_bytes(plain_bundle(["gfx803"]))
    (folder / "k.hsaco").write_bytes(code_object("gfx1030"))
    (folder / "liba.so").symlink_to(a.file)
    (folder / "dangling.so").symlink_to("absent.so")
    (folder / "loop").symlink_to("..")
    (folder / "notes.txt").write_text("gfx900")
    os.mkfifo(folder / "pipe.so")
    expected = {a.path: TARGETS, b.path: [], c.path: ["gfx1030"], folder / "app": [],
                folder / "k.co": ["gfx803"], folder / "k.hsaco": ["gfx1030"]}
    found = [(each["path"], each["targets"]) for each in listed(linux.root, timeout=60)]
    assert found == sorted((str(path), each) for path, each in expected.items())


def test_a_folder_with_nothing_to_read_does_not_pass(tmp_path):
    result = rocload("targets", tmp_path, "--format", "json", "--gpu", "gfx1030", status=1)
    assert json.loads(result.stdout) == [] and str(tmp_path) in result.stderr


def test_files_named_for_another_gpu_are_not_held_against_a_folder(tmp_path):
    files = {"Kernels.so-000-gfx90a-xnack+.hsaco": "gfx90a:xnack+",
             "Kernels.so-000-gfx90a-xnack-.hsaco": "gfx90a:xnack-", "extop_gfx1030.co": "gfx1030"}
    for name, target in files.items():
        (tmp_path / name).write_bytes(plain_bundle([target]))
    for gpu in "gfx1030", "gfx90a:xnack-":
        assert rocload("targets", tmp_path, "--gpu", gpu, "--strict").stderr == ""
    named = rocload("targets", tmp_path / "extop_gfx1030.co", "--gpu", "gfx90a", status=1)
    assert "extop_gfx1030.co" in named.stderr
    (tmp_path / "wrong_gfx1030.co").write_bytes(plain_bundle(["gfx900"]))
    assert "wrong_gfx1030.co" in rocload("targets", tmp_path, "--gpu", "gfx1030", status=1).stderr


def test_a_file_s_name_is_escaped(tmp_path):
    path = tmp_path / 'é "\\\x1b[2J\n.co'
    path.write_bytes(plain_bundle(TARGETS))
    assert describe(path)["path"] == str(path)
    result = rocload("targets", tmp_path, "--gpu", "gfx803", status=1)
    assert "\x1b" not in result.stdout + result.stderr and result.stdout.count("\n") == 1


def tensile_files(folder, *names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).write_bytes(b"\x80")
    return folder


@pytest.mark.parametrize("place", [
    "../../Tensile/library", "library", "../rocblas/library", "rocblas/library"])
def test_rocblas_needs_a_tensile_file_as_well_as_code(tree, place):
    rocblas = fat_library(tree, "core/rocblas", TARGETS)
    tensile_files(rocblas.path.parent / place, "TensileLibrary_lazy_gfx1030.dat",
                  "TensileLibrary_lazy_gfx803.dat", "TensileLibrary_Type_SS_fallback.dat")
    gpus = {"gfx1030": "yes", "gfx900:xnack-": "no", "gfx803": "no"}
    record = describe(rocblas.path, *(f"--gpu={gpu}" for gpu in gpus), status=1)
    assert (record["targets"], record["gpus"]) == (["gfx1030"], gpus)
    assert_mentions(rocload("targets", rocblas.path, "--gpu", "gfx900:xnack-", status=1).stderr,
                    "TensileLibrary", "gfx900")


@pytest.mark.parametrize("file, answer", [
    ("TensileLibrary_lazy_gfx1030.dat", "yes"), ("TensileLibrary_gfx1030.dat", "yes"),
    ("gfx1030/TensileLibrary_lazy_gfx1030.dat", "yes"),
    ("TensileLibrary_lazy_gfx10-3-generic.dat", "unknown"),
    ("TensileLibrary_lazy_gfx1031.dat", "no"),
    ("TensileLibrary_Type_SS_Contraction_gfx1030.dat", "no")])
def test_which_tensile_file_serves_a_gpu(linux, file, answer):
    rocblas = fat_library(linux, "core/rocblas", TARGETS)
    folder = tensile_files(rocblas.path.parent / "rocblas/library",
                           "TensileLibrary_lazy_gfx900.dat")
    tensile_files((folder / file).parent, (folder / file).name)
    record = describe(rocblas.path, "--gpu", "gfx1030", status=int(answer == "no"))
    assert record["gpus"] == {"gfx1030": answer}
    assert record["targets"] == TARGETS[answer != "yes":]


def test_another_library_is_not_held_to_the_tensile_folder_beside_it(linux):
    rocrand = fat_library(linux, "core/rocrand", TARGETS)
    tensile_files(rocrand.path.parent / "rocblas/library", "TensileLibrary_lazy_gfx803.dat")
    record = describe(rocrand.path, "--gpu", "gfx1030")
    assert (record["targets"], record["gpus"]) == (TARGETS, {"gfx1030": "yes"})


def test_a_name_in_device_code_is_no_run_time_load(tree):
    """The constants lie on both sides of the device code, and in ELF in its segment."""
    before, inside, after = (tree.library(f"core/{name}") for name in ("before", "inside", "after"))
    bundle = plain_bundle(TARGETS, payload=b"\0%s\0" % inside.file.encode())
    sections = {".hip_fatbin": joined([bundle, bundle]), ".hipFatBinSegment": wrappers(2),
                ".late": b"\0%s\0" % after.file.encode()}
    h = library_with_sections(tree, "core/h", sections, code=opener(tree.platform, before.file))
    data = h.path.read_bytes()
    places = [data.index(each.file.encode()) for each in (before, inside, after)]
    assert places[1] == sorted(places)[1]
    manifest = tree.scan([{"name": "h"}]).manifest
    assert sorted(entries(manifest)["h"]["opens"][tree.platform]) == ["after", "before"]
    h.path.write_bytes(data.replace(b".hip_fat", b".not_fat"))
    assert "inside" in entries(tree.scan([{"name": "h"}]).manifest)["h"]["opens"][tree.platform]
