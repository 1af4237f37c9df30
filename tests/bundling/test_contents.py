"""What a bundle holds."""

import os
import shutil

import pytest

from harness.gpu import fat_library, split_library, write_kpack
from harness.gpu_check import tensile_folder
from harness.programs import Program
from harness.tools import TOOL, assert_mentions, on_terminal, rocload
from harness.trees import miopen_tree, opener


def places(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")
            if not path.is_dir() and path.name != ".rocload-bundle"}


def bundle_of(tree, manifest, *words):
    out = tree.root.with_name("out")
    rocload("bundle", tree.manifest(manifest), *words, "--root", tree.root, "--out", out,
            "--platform", tree.platform)
    return out


def test_the_miopen_case_runs_from_a_bundle_that_has_moved(tree, tmp_path):
    libraries = miopen_tree(tree)
    tree.library("_rocm_sdk_core/unwanted")
    manifest = tree.scan().manifest
    out = bundle_of(tree, manifest, "miopen")
    assert places(out) == {str(each.path.relative_to(tree.root)) for each in libraries}
    for each in libraries:
        assert (out / each.path.relative_to(tree.root)).read_bytes() == each.path.read_bytes()
    shutil.rmtree(tree.root)
    program = Program(out.rename(tmp_path / "moved app"), tree.platform, manifest)
    preload, found = program(("preload", "miopen"), ("find", "miopen"))
    assert preload.status == "OK"
    assert found.text.startswith(tree.native(tmp_path / "moved app" / libraries[0].package))


def test_it_has_the_libraries_their_data_and_the_release(either):
    wanted = either.release("one")
    for place in ".info/version", "core/.info/version":
        wanted[place] = either.write(place).read_text()
    either.write("extra/.info/version")
    either.write("libs/share/other")
    (either.root / "libs/share/db/empty").mkdir()
    result = either.bundle()
    assert either.files() == wanted and (either.out / "libs/share/db/empty").is_dir()
    assert result.stdout.endswith(f"out: 6 files, {either.size_of(wanted)}; 6 copied, 0 removed\n")
    assert result.stderr == ""
    assert os.listdir(either.out.parent) == ["out"]


def test_optional_and_opened_libraries_come_if_they_are_there(tree):
    plugin = tree.library("core/plugin")
    extra = tree.library("core/extra")
    gone = tree.library("core/gone", [tree.library("core/below_gone")])
    a = tree.library("core/a", code=opener(tree.platform, plugin.file))
    manifest = tree.scan([{"name": "a", "dependencies": ["extra", "gone"]},
                          {"name": "extra", "optional": True},
                          {"name": "gone", "optional": True}]).manifest
    gone.path.unlink()
    assert places(bundle_of(tree, manifest, "a")) == {
        str(each.path.relative_to(tree.root)) for each in (a, plugin, extra)}


def test_a_list_and_several_names(scene):
    scene.entries = {"libraries": scene.entries, "lists": {"both": ["b", "c"]}}
    scene.bundle("both", "b")
    assert set(scene.files()) == {"core/lib/libb.so.1", "extra/lib/libc1.so.1"}


def test_links_become_real_files_where_the_table_looks(scene, tmp_path):
    wanted = scene.release("one")
    b = scene.root / "core/lib/libb.so.1"
    b.symlink_to(b.rename(b.with_name("libb.so.1.2.3")).name)
    for place in "libs/lib", "libs/share/db/deep":
        (scene.root / place).symlink_to((scene.root / place).rename(tmp_path / place[-3:]))
    (tmp_path / "link").symlink_to(scene.root)
    scene.bundle(root=tmp_path / "link")
    assert scene.files() == wanted
    assert not any(path.is_symlink() for path in scene.out.rglob("*"))


def test_two_names_of_one_file_stay_one_file(either):
    once = either.size_of(either.release("one"))
    (either.root / "libs/share/db/b").symlink_to("../../../core/lib/libb.so.1")
    assert f"5 files, {once}" in either.bundle().stdout
    assert (either.out / "libs/share/db/b").samefile(either.out / "core/lib/libb.so.1")
    assert not (either.out / "core/lib/libb.so.1").samefile(either.root / "core/lib/libb.so.1")


def test_permissions_and_times_are_kept_but_not_set_uid(scene):
    modes = {"core/lib/libb.so.1": 0o4755, "libs/lib/liba.so.1": 0o555, "libs/share/db/y": 0o640}
    for place, mode in modes.items():
        (scene.root / place).chmod(mode)
        os.utime(scene.root / place, (1000, 1000))
    scene.bundle(umask=0o077)
    for place, mode in modes.items():
        status = (scene.out / place).stat()
        assert (status.st_mode & 0o7777, status.st_mtime) == (mode & 0o777, 1000)


def test_the_family_chooses_a_package_s_folder(scene):
    for family in "gfx110X", "gfx94X":
        shutil.copytree(scene.root / "libs", scene.root / f"_rocm_sdk_libs_{family}")
    shutil.rmtree(scene.root / "libs")
    assert_mentions(scene.bundle(status=1).stderr, "libs_gfx110X", "libs_gfx94X")
    for family in "gfx110X", "gfx94X":
        assert scene.bundle("a", "--family", family).stderr == ""
        scene.bundle("a", "--family", family, "--gpu", "gfx1100")
        assert set(os.listdir(scene.out)) == {".rocload-bundle", "core", f"_rocm_sdk_libs_{family}"}


def test_several_roots_are_one_tree(scene, tmp_path):
    wanted = scene.release("one")
    second = tmp_path / "second"
    (second / "libs/share/db").mkdir(parents=True)
    for place in "core", "libs/share/db/y":
        (scene.root / place).rename(second / place)
    scene.bundle("a", "--root", second)
    assert scene.files() == wanted
    for root in scene.root, second:
        scene.bundle("a", "--root", second, out=root / "out", status=2)
    assert "lies in the other" in scene.bundle("a", "--root", scene.root / "libs", status=1).stderr


def test_a_bundle_of_a_bundle(scene, tmp_path):
    scene.entries = [{"name": "a", "package": "flat", "soname": "libc1.so.1", "data": {"all": "."}}]
    scene.bundle(root=scene.root / "extra")
    scene.bundle(root=scene.out, out=tmp_path / "again")
    assert scene.files(tmp_path / "again") == {"lib/libc1.so.1": "extra/lib/libc1.so.1"}


DATA = {"TensileLibrary_lazy_gfx1100.dat": "gfx1100", "TensileLibrary_lazy_gfx1101.dat": "gfx1101",
        "Kernels.so-000-gfx90a-xnack+.hsaco": "gfx90a:xnack+", "gfx90a6e.kdb": "gfx90a",
        "Kernels.so-000-gfx90a-xnack-.hsaco": "gfx90a:xnack-", "Type_fallback.dat": None,
        "gfx1100/TensileLibrary.dat": "gfx1100", "gfx942/TensileLibrary.dat": "gfx942"}


@pytest.mark.parametrize("gpus, kept", [
    ([], set(DATA.values())),
    (["gfx1100"], {"gfx1100"}),
    (["gfx90a"], {"gfx90a", "gfx90a:xnack+", "gfx90a:xnack-"}),
    (["gfx90a:xnack-", "gfx942"], {"gfx90a", "gfx90a:xnack-", "gfx942"})])
def test_gpu_leaves_out_the_others_data(scene, gpus, kept):
    shutil.rmtree(scene.root / "libs/share/db")
    for name in DATA:
        scene.write(f"libs/share/db/{name}")
    scene.bundle("a", *(f"--gpu={gpu}" for gpu in gpus))
    assert places(scene.out / "libs/share/db") == {
        name for name, target in DATA.items() if target in {*kept, None}}


def test_gpu_leaves_out_a_library_only_if_a_preload_can_do_without(scene):
    for name, optional in ("k_gfx1100", True), ("k_gfx900", True), ("must_gfx900", False):
        scene.write(f"core/lib/lib{name}.so")
        scene.entries.append({"name": name, "package": "core", "soname": f"lib{name}.so",
                              "optional": optional, "dependencies": ["c"] * (name == "k_gfx900")})
        scene.entries[0]["dependencies"].append(name)
    scene.bundle("a", "--gpu", "gfx1100")
    assert places(scene.out / "core/lib") == {"libb.so.1", "libk_gfx1100.so", "libmust_gfx900.so"}
    assert not (scene.out / "extra").exists()


def test_a_bad_gpu_is_wrong_usage(scene):
    assert "--gpu takes" in scene.bundle("a", "--gpu", "gfx110X", status=2).stderr
    assert not scene.out.parent.exists()


def test_what_libraries_use_needs_no_declaring(tree):
    rocblas = split_library(tree, "libs/rocblas")
    miopen = tree.library("libs/MIOpen", [rocblas])
    manifest = tree.scan().manifest
    files = {}
    for gpu in "gfx1100", "gfx942":
        plugin = f"MIOpenCKConv_{gpu}.dll" if tree.windows else f"libMIOpenCKConv_{gpu}.so"
        files[gpu] = {f"libs/{tree.directory}/rocblas/library/TensileLibrary_lazy_{gpu}.dat",
                      f"libs/share/miopen/db/{gpu}.kdb", f"libs/{tree.directory}/{plugin}"}
        for place in files[gpu]:
            (tree.root / place).parent.mkdir(parents=True, exist_ok=True)
            (tree.root / place).touch()
        write_kpack(rocblas, gpu)
        files[gpu] |= {f"libs/.kpack/rocblas_{gpu}.kpack",
                       *(str(each.path.relative_to(tree.root)) for each in (rocblas, miopen))}
    assert places(bundle_of(tree, manifest, "miopen")) == files["gfx1100"] | files["gfx942"]
    assert places(bundle_of(tree, manifest, "miopen", "--gpu", "gfx942")) == files["gfx942"]


def test_a_library_that_cannot_run_on_the_gpu_is_warned_of(tree, tmp_path):
    manifest = tree.manifest([tree.entry(fat_library(tree, "libs/rand", ["gfx1030"]))])
    words = ["bundle", manifest, "rand", "--root", tree.root, "--platform", tree.platform,
             "--out", tmp_path / "out", "--gpu"]
    assert rocload(*words, "gfx1030").stderr == ""
    assert_mentions(rocload(*words, "gfx1100").stderr, 'warning: "rand"', "cannot run on gfx1100")
    shutil.rmtree(tmp_path / "out")
    rocload(*words, "gfx1100", "--strict", status=1)
    assert not (tmp_path / "out").exists()


def test_an_out_that_goes_through_an_absent_folder(linux, tmp_path):
    manifest = linux.manifest([linux.entry(linux.library("libs/a"))])
    assert rocload("bundle", manifest, "a", "--root", linux.root,
                   "--out", f"{tmp_path}/absent/../out").stderr == ""
    assert places(tmp_path / "out") == {"libs/lib/liba.so.1"}


def test_a_bundle_is_not_left_without_its_tensile_folder(linux):
    rocblas = linux.library("libs/rocblas", code='const char *v = "ROCBLAS_TENSILE_LIBPATH";')
    folder = tensile_folder(rocblas.path.parent / "rocblas/library", "gfx900")
    manifest = [linux.entry(rocblas)]
    out = bundle_of(linux, manifest, "rocblas")
    before = places(out)
    shutil.rmtree(folder)
    assert_mentions(rocload("bundle", linux.manifest(manifest), "rocblas", "--root", linux.root,
                            "--out", out, status=1).stderr, "Tensile folder", folder)
    assert places(out) == before and len(before) == 4


def test_an_archive_that_is_named_outright_stays_whatever_its_name(linux):
    fft = split_library(linux, "libs/fft", search=["../.kpack/fft_gfx1100.kpack"])
    write_kpack(fft, "gfx1100", {f"{fft.kernel_name}#0": ["gfx1100", "gfx1101"]})
    assert "libs/.kpack/fft_gfx1100.kpack" in places(
        bundle_of(linux, [linux.entry(fft)], "fft", "--gpu", "gfx1101", "--strict"))


@pytest.mark.parametrize("link", ["lib", "lib/libk.so.1"])
def test_archives_keep_their_path_from_a_library_that_was_a_link(linux, tmp_path, link):
    library = split_library(linux, "store/deep/k")
    write_kpack(library, "gfx1100")
    (linux.root / "store").rename(tmp_path / "store")
    (linux.root / link).parent.mkdir(exist_ok=True)
    (linux.root / link).symlink_to(tmp_path / "store/deep" / link)
    manifest = [{"name": "k", "package": "flat", "soname": library.file}]
    assert places(bundle_of(linux, manifest, "k")) == {"lib/libk.so.1", ".kpack/k_gfx1100.kpack"}
    assert rocload("bundle", linux.manifest(manifest), "k", "--root", linux.root,
                   "--out", tmp_path / "again", "--gpu", "gfx1100").stderr == ""
    result = rocload("bundle", linux.manifest(manifest), "k", "--root", linux.root / "lib",
                     "--out", tmp_path / "deep" / "out", status=1)
    assert_mentions(result.stderr, "k_gfx1100.kpack", "outside the bundle")
    assert not (tmp_path / "deep").exists()


def test_absent_data_is_a_warning_and_an_absent_library_an_error(either):
    shutil.rmtree(either.root / "libs/share")
    assert_mentions(either.bundle().stderr, 'warning: the data "db" of "a"', "libs/share/db")
    before = either.snapshot()
    (either.root / "libs/lib/liba.so.1").unlink()
    assert_mentions(either.bundle(status=1).stderr, "error", "liba.so.1")
    assert either.snapshot() == before


def test_what_cannot_be_copied_from_a_data_folder_is_named(scene):
    wanted = scene.release("one")
    data = scene.root / "libs/share/db"
    os.mkfifo(data / "pipe")
    for name, target in ("dangling", "nowhere"), ("self", "self"), ("deep/up", ".."), ("top", "/"):
        (data / name).symlink_to(target)
    assert_mentions(scene.bundle().stderr, "pipe is left out: it is not a regular file",
                    "dangling is left out: it is a link to nothing", "self is left out",
                    "up is left out: it is a link to a folder that it lies in", "top is left out")
    assert scene.files() == wanted
    scene.write("libs/share/db/two\nlines")
    assert "cannot have a file named" in scene.bundle(status=1).stderr


def test_names_with_spaces_and_accents(either, tmp_path):
    either.write("libs/share/db/ä b/日本 語")
    either.out = tmp_path / "ü t"
    either.bundle()
    assert "libs/share/db/ä b/日本 語" in either.files()
    assert "0 copied, 0 removed" in either.bundle().stdout


def test_another_file_that_a_preload_would_take_is_an_error(scene):
    (scene.root / "core/lib/libb.so.1").rename(scene.root / "core/libb.so.1")
    for is_up_to_date in False, True:
        if is_up_to_date:
            scene.bundle()
        (scene.out / "core/lib").mkdir(parents=True)
        (scene.out / "core/lib/libb.so.1").touch()
        before = scene.snapshot()
        assert "takes core/lib/libb.so.1 for core/libb.so.1" in scene.bundle(status=1).stderr
        assert scene.snapshot() == before
        shutil.rmtree(scene.out / "core/lib")


def test_progress_shows_only_on_a_terminal(scene):
    slow = [str(word) for word in scene.traced("copy_file_range:delay_exit=150000")]
    shown = on_terminal(*slow, stream="stderr")
    assert b"MiB copied: 0 of 0" in shown and shown.endswith(b"\r\033[K")
    scene.release("two")
    assert scene.with_faults("copy_file_range:delay_exit=150000", status=0).stderr == ""
    assert on_terminal(TOOL, *scene.words(), stream="stderr") == b""
