"""Which files a portable table takes from its root, and in what order."""

import random

import pytest

from harness.loader import UNDEFINED
from harness.programs import Program, program_for
from harness.releases import linux_release, mapped_under
from harness.tools import SEEDS, assert_mentions, rocload, write_manifest
from harness.trees import Tree, opener, rpath

HIP, MODULES = ("preload", "amdhip64"), ("modules",)


def test_accept_goes_best_first_and_a_pattern_by_version(tree):
    def file(version):
        return f"x_{version}.dll" if tree.windows else f"libx.so.{version}"

    paths = {version: tree.library("./x", file=file(version)).path for version in (2, 3, 9, 10)}
    app = program_for(tree, [{"name": "exact", "accept": [file(4), file(2), file(3)]},
                             {"name": "pattern", "accept": [file("*")]},
                             {"name": "x"}], portable=True)
    assert [reply.text for reply in app(("find", "exact"), ("find", "pattern"), ("find", "x"))] == [
        tree.native(paths[version]) for version in (2, 10, 10)]


def test_an_exact_name_is_never_widened(tree):
    older = tree.library("./x", file="x_1.dll" if tree.windows else "libx.so.1")
    preload, = program_for(tree, [{"name": "x", "soname": "libx.so.2", "dllname": "x_2.dll"}],
                           portable=True)(("preload", "x"))
    assert preload.status == "VERSION_MISMATCH"
    assert_mentions(preload.text, f"found x 1 in {tree.native(older.path.parents[1])}", "needs 2")


def test_a_scanned_manifest_fits_a_release_with_other_imports(tree, tmp_path):
    builders = Tree(tmp_path / "builder", tree.platform)
    builders.library("./A", [builders.library("./Old", directory="lib/private")], directory="lib/x")
    a = tree.library("./A", [tree.library("./New", [tree.library("./Deep")])])
    app = program_for(tree, builders.scan([{"name": "a"}]).manifest, portable=True)
    preload, call = app(("preload", "a"), ("call", "a", a.function))
    assert (preload.text, call.text) == ("loaded deep\nloaded new\nloaded a\n", "3")


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_order_is_a_fixed_table_s(tree, tmp_path, seed):
    rng = random.Random(seed)
    libraries = []
    for number in rng.sample(range(10), 10):
        needs = rng.sample(libraries, min(len(libraries), rng.randrange(3)))
        package = rng.choice(["_rocm_sdk_core", "_rocm_sdk_libraries_gfx94X"])
        libraries.append(tree.library(f"{package}/l{'abcdefghij'[number]}", needs))
    named = rng.sample(libraries, 4)
    manifest = {"libraries": [{"name": each.name} for each in named],
                "lists": {"all": [each.name for each in named[:3]]}}
    manifest["libraries"][0]["dependencies"] = [named[3].name]
    commands = ("root", tree.native(tree.root)), ("preload", "all")
    fixed = Program(tmp_path / "fixed", tree.platform, tree.scan(manifest).manifest)(*commands)
    assert fixed[1].status == "OK"
    assert Program(tmp_path / "any", tree.platform, manifest, portable=True)(*commands) == fixed


def test_an_import_decides_between_two_versions(app, tmp_path):
    release = linux_release(tmp_path / "app")
    release.tree.library("./amd_comgr", file="libamd_comgr.so.3")
    release.tree.library("./amdhip64", [release.hsa, release.comgr], file=release.hip.file)
    assert mapped_under(release.root, app(HIP, ("preload", "hiprtc"), MODULES)[-1]) == {
        release.hip.path, release.hsa.path, release.comgr.path, release.hiprtc.path}


def test_files_with_no_version_in_their_names(app, tmp_path):
    """As in torch/lib."""
    release = linux_release(tmp_path / "app")
    for path in list(release.hip.path.parent.iterdir()):
        path.rename(path.with_suffix(""))
    call, find, installed = app(("call", "amdhip64", release.hip.function), ("find", "amdhip64"),
                                ("installed",))
    assert (call.text, find.text, installed.text) == (
        "2", str(release.hip.path.with_suffix("")), "6")


def test_an_import_that_the_root_lacks_is_the_loader_s(app, tmp_path):
    release = linux_release(tmp_path / "app")
    outside = Tree(tmp_path / "outside", "linux").library("./numerous")
    private = release.tree.library("./private", directory="deep/down")
    release.tree.library("./hsa-runtime64", [outside, private],
                         flags=rpath("$ORIGIN/../deep/down", outside.path.parent))
    preload, modules = app(HIP, MODULES)
    assert "loaded private\n" in preload.text and "numerous" not in preload.text
    assert outside.path in mapped_under(tmp_path, modules)


def test_a_missing_package_gives_its_hint(app, tmp_path):
    linux_release(tmp_path / "app", package="_rocm_sdk_core")
    preload, report = app(("preload", "miopen"), ("explain",))
    assert preload.status == "MISSING_PACKAGE"
    for reply in preload, report:
        assert_mentions(reply.text, "pip install rocm[libraries]")


def test_gpu_families(app, tmp_path):
    release = linux_release(tmp_path / "app", package="_rocm_sdk_core")
    _, chosen = (release.tree.library(f"_rocm_sdk_libraries_{name}/rocblas", [release.hip])
                 for name in ("gfx110X", "gfx94X"))
    refused, hip, _, preload, _, find = app(
        ("preload", "rocblas"), HIP, ("family", "gfx94X"), ("preload", "rocblas"), ("family", ""),
        ("find", "rocblas"))
    assert (refused.status, hip.status, preload.status) == ("AMBIGUOUS_FAMILY", "OK", "OK")
    assert_mentions(refused.text, "gfx110X", "gfx94X")
    assert find.text == str(chosen.path)


@pytest.mark.parametrize("package, directory", [
    ("_rocm_sdk_libraries", "lib"), (".", "lib"), (".", "lib64"), (".", "lib/x86_64-linux-gnu")])
def test_data(app, tmp_path, package, directory):
    tree = Tree(tmp_path / "app", "linux")
    rocblas = tree.library(f"{package}/rocblas", directory=directory)
    kernels = rocblas.path.parent / "rocblas/library"
    tree.library(f"{package}/MIOpen", directory=directory)
    databases = tree.root / package / "share/miopen/db"
    commands = ("data", "rocblas", "library"), ("data", "miopen", "db")
    assert [reply.status for reply in app(*commands)] == ["MISSING_DATA"] * 2
    kernels.mkdir(parents=True)
    databases.mkdir(parents=True)
    assert [reply.text for reply in app(*commands)] == [str(kernels), str(databases)]


@pytest.mark.parametrize("real_name, info, version", [
    (None, None, "6"), ("6.3.42134", None, "6.3"), ("6.3.60303", None, "6.3.3"),
    ("6.3.42134", b"6.3.3-74\n", "6.3.3-74"), (None, b"\xef\xbb\xbf6.4.1 \r\n", "6.4.1")])
def test_the_installed_version(app, tmp_path, real_name, info, version):
    release = linux_release(tmp_path / "app")
    if real_name:
        release.hip.path.symlink_to(release.hip.path.rename(
            release.hip.path.with_name(f"libamdhip64.so.{real_name}")))
    if info:
        (release.root / ".info").mkdir()
        (release.root / ".info/version").write_bytes(info)
    installed, short, table, modules = app(("installed",), ("installed", len(version)),
                                           ("version", "6*"), MODULES)
    assert (installed.status, installed.text) == ("OK", version)
    assert (short.status, table.status) == ("BUFFER_TOO_SMALL", "VERSION_MISMATCH")
    assert mapped_under(release.root, modules) == set()


def test_the_installed_version_is_of_the_root_that_it_names(program, tmp_path):
    first, second = linux_release(tmp_path / "first"), linux_release(tmp_path / "second")
    first.hiprtc.path.unlink()
    (second.root / ".info").mkdir()
    (second.root / ".info/version").write_text("6.4.1\n")
    assert program(roots=[str(first.root), str(second.root)])(("installed",))[0].text == "6"


def test_hip_s_accept_decides_which_hiprtc(program, tmp_path):
    five, six = linux_release(tmp_path / "five", 5), linux_release(tmp_path / "both", 6)
    linux_release(six.root, 7)
    five.hiprtc.path.unlink()  # HIP 5 holds it
    app = program(roots=[str(five.root), str(six.root)], libraries=[
        {"name": "amdhip64", "accept": ["libamdhip64.so.6"]},
        {"name": "hiprtc", "accept": ["libhiprtc.so.7", "libhiprtc.so.6", "libamdhip64.so.5"]}])
    assert mapped_under(tmp_path, app(("preload", "hiprtc"), HIP, MODULES)[-1]) == {
        six.hiprtc.path, six.hip.path, six.hsa.path}


def test_accept_may_name_a_minor_release(program, tmp_path):
    releases = [linux_release(tmp_path / minor) for minor in ("6.4", "6.3")]
    for each in releases:
        each.hip.path.symlink_to(each.hip.path.rename(
            each.hip.path.with_name(f"libamdhip64.so.{each.root.name}.42134")))
    app = program(roots=[str(each.root) for each in releases],
                  libraries=[{"name": "amdhip64", "accept": ["libamdhip64.so.6.3.*"]}])
    assert app(("find", "amdhip64"))[0].text == str(releases[1].hip.path)


def test_what_generate_says_of_accept(tmp_path):
    def generate(entry, *flags):
        manifest = write_manifest(tmp_path / "m.json", {"libraries": [{"name": "a", **entry}]})
        return rocload("generate", manifest, "--out", tmp_path / "g", *flags).stderr

    assert_mentions(generate({"accept": ["6"]}, "--portable"), "warning", "file name")
    assert generate({"accept": ["a_*.dll"], "optional": True}, "--platform", "linux") == ""


@pytest.mark.parametrize("named", [2, 3])
def test_of_two_versions_the_one_that_its_opener_names_is_taken(app, tmp_path, named):
    """HIP opens comgr by its SONAME. The other version would not load."""
    release = linux_release(tmp_path / "app", 5)
    files = {2: release.comgr.file, 3: "libamd_comgr.so.3"}
    for version, file in files.items():
        release.tree.library("./amd_comgr", file=file, code=UNDEFINED * (version != named))
    release.tree.library("./amdhip64", file=release.hip.file, code=opener("linux", files[named]))
    call, modules = app(("call", "amdhip64", "open_it"), MODULES)
    assert call.text == "1"
    assert {path.name for path in mapped_under(tmp_path, modules)} == {
        release.hip.file, files[named]}


@pytest.mark.parametrize("directory", ["lib/x86_64-linux-gnu", "lib/x86_64-linux-gnux32", "lib"])
def test_a_data_pattern_gives_what_a_scan_does(linux, directory):
    library = linux.library("./A", directory=directory)
    for name in "x86_64-linux-gnu", "x86_64-linux-gnux32":
        (linux.root / "lib" / name / "d").mkdir(parents=True)
    manifest = {"packages": {"core": {"directories": ["."]}}, "libraries": [
        {"name": "a", "package": "core", "directory": directory, "data": {"d": "lib/*/d"}}]}
    fixed, = program_for(linux, linux.scan(manifest).manifest)(("data", "a", "d"))
    portable, = program_for(linux, manifest, portable=True)(("data", "a", "d"))
    assert fixed == portable and fixed.status == "OK"
    assert fixed.text.startswith(f"{library.path.parent}/")
