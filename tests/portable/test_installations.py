"""ROCm wherever it lives, and what is said where it does not."""

import json
import random
import shutil

import pytest

from harness.programs import Driver, Program
from harness.releases import linux_release, mapped_under
from harness.tools import SEEDS, assert_mentions, rocload, write_manifest
from harness.trees import Tree, damage, rpath

HIP, FIND, MODULES = ("preload", "amdhip64"), ("find", "amdhip64"), ("modules",)
ONLY_6 = [{"name": "amdhip64", "accept": ["libamdhip64.so.6"]},
          {"name": "hiprtc", "accept": ["libhiprtc.so.6"]}]
ROOTS = ["$ROCM_PATH", "$HIP_PATH", "@LD_LIBRARY_PATH", "$CONDA_PREFIX"]


@pytest.fixture
def extension(tmp_path):
    """Builds a program whose manifest extends the shipped one."""
    def build(flags=(), **keys):
        return Program(tmp_path / "own/bin", "linux", {"extends": "rocm", "roots": ROOTS, **keys},
                       flags, portable=True)

    return build


@pytest.mark.parametrize("variable", ["ROCM_PATH", "ROCLOAD_ROOT"])
def test_the_releases_inside_a_root(app, tmp_path, variable):
    top = tmp_path / "rocm"
    releases = {name: linux_release(top / name, 7) for name in ("core", "core-7.14", "core-7.9")}
    (top / "core-1234").write_text("a dump")
    for release in releases.values():
        call, modules = app(("call", "hiprtc", release.hiprtc.function), MODULES,
                            env={variable: top})
        assert call.text == "1"
        assert mapped_under(top, modules) == set(release.hip.path.parent.iterdir())
        damage(release.tree, release.hiprtc, "empty")
    assert app(("preload", "hiprtc"), env={variable: top})[0].status == "NOT_A_LIBRARY"


def test_a_root_s_own_lib_comes_before_them(app, tmp_path):
    top = tmp_path / "rocm"
    chosen, newer = linux_release(top / "core-7.9", 7), linux_release(top / "core-7.14", 7)
    newer.tree.library("./rocblas", [newer.hip])
    (top / "lib").symlink_to("core-7.9/lib")
    _, modules, rocblas = app(HIP, MODULES, ("preload", "rocblas"), env={"ROCM_PATH": top})
    assert chosen.hip.path in {path.resolve() for path in mapped_under(top, modules)}
    assert rocblas.status == "MISSING_PACKAGE"


@pytest.mark.parametrize("tags", ["enable", "disable"])
@pytest.mark.parametrize("variable", ["ROCM_PATH", "ROCLOAD_ROOT", "LD_LIBRARY_PATH"])
def test_a_prefix_for_each_library(app, tmp_path, variable, tags):
    """As in Spack and Nix. An RPATH is inherited, so with one only HIP has any."""
    def prefix(name):
        return Tree(tmp_path / "store" / name, "linux")

    kmt, comgr = prefix("kmt").library("./hsakmt"), prefix("comgr").library("./amd_comgr")
    hsa = prefix("hsa").library("./hsa-runtime64", [kmt],
                                flags=rpath(kmt.path.parent) if tags == "enable" else [])
    folders = [each.path.parent for each in (hsa, comgr, *[kmt] * (tags == "disable"))]
    hip = prefix("hip").library("./amdhip64", [hsa], file="libamdhip64.so.6",
                                flags=rpath(*folders, tags=tags))
    hiprtc = prefix("hip").library("./hiprtc", file="libhiprtc.so.6")
    env = {variable: hip.path.parents[variable != "LD_LIBRARY_PATH"]}
    assert app(("plain", hip.path))[0].status == "OK"
    for names in ["amdhip64", "hiprtc"], ["hiprtc"]:
        *preloads, modules = app(*[("preload", name) for name in names], MODULES, env=env)
        assert {each.status for each in preloads} == {"OK"}
        assert mapped_under(tmp_path, modules) == {
            each.path for each in (kmt, comgr, hsa, hip, hiprtc)}


def test_a_bundle_s_own_files_beat_its_search_path(app, tmp_path):
    bundle, builders = linux_release(tmp_path / "app"), linux_release(tmp_path / "builder")
    bundle.tree.library("./amdhip64", [bundle.hsa], file=bundle.hip.file,
                        flags=rpath(builders.hsa.path.parent))
    preload, modules = app(HIP, MODULES)
    assert preload.status == "OK" and mapped_under(builders.root, modules) == set()


def test_the_order_of_the_roots(app, tmp_path):
    names = ["ROCM_PATH", "HIP_PATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"]
    env = {name: tmp_path / name / ("lib" * name.startswith("LD")) for name in names}
    releases = [linux_release(tmp_path / "app")] + [
        linux_release(tmp_path / name / ("lib/python3.12/site-packages" * name.startswith("V")))
        for name in names]
    for release in releases:
        assert app(FIND, env=env)[0].text == str(release.hip.path)
        release.hip.path.unlink()


def test_a_wheel_in_ld_library_path_brings_the_other_wheels(app, tmp_path):
    release = linux_release(tmp_path / "site", 7, "_rocm_sdk_core")
    rocblas = release.tree.library("_rocm_sdk_libraries/rocblas", [release.hip])
    assert app(HIP, ("call", "rocblas", rocblas.function),
               env={"LD_LIBRARY_PATH": release.hip.path.parent})[1].text == "3"


def test_ld_library_path_overrides_a_part(app, tmp_path):
    release = linux_release(tmp_path / "rocm")
    debug = Tree(tmp_path / "debug", "linux").library("./hsa-runtime64")
    *preloads, modules = app(HIP, ("preload", "hiprtc"), MODULES, env={
        "LD_LIBRARY_PATH": f"{debug.path.parent}:{release.hip.path.parent}"})
    assert {each.status for each in preloads} == {"OK"}
    assert debug.path in mapped_under(tmp_path, modules)


@pytest.fixture(scope="module")
def searchers(tmp_path_factory):
    """Programs that accept HIP 6, and have no search path, a RUNPATH or an RPATH."""
    manifest = {"extends": "rocm", "roots": [*ROOTS, "@system"], "libraries": ONLY_6}
    return [Program(tmp_path_factory.mktemp("searcher"), "linux", manifest, flags, ("gcc",),
                    portable=True)
            for flags in ([], rpath("$ORIGIN/../f0"), rpath("$ORIGIN/../f0", tags="disable"))]


def lay_out_at_random(rng, top):
    """Returns the environment. Every HIP has a comgr where its dlopen would find one."""
    folders = [top / f"f{number}" for number in range(5)]
    for folder in folders:
        tree = Tree(folder, "linux")

        def library(name, version, needs=(), flags=()):
            return tree.library(f"./{name}", needs, file=f"lib{name}.so.{version}", directory=".",
                                flags=flags)

        def search_path():
            elements = [rng.choice([f"$ORIGIN/../{each.name}", "$ORIGIN", str(each)])
                        for each in rng.sample(folders, rng.randrange(3))]
            return rpath(*elements, tags=rng.choice(["enable", "disable"])) if elements else []

        kmt, comgr = library("hsakmt", 1), library("amd_comgr", 2)
        other = library("other", 1)
        hsa = library("hsa-runtime64", 1, rng.choice([[], [kmt], [other]]), search_path())
        hip = library("amdhip64", rng.choice([6, 6, 6, 7]), [hsa, comgr], search_path())
        for each in kmt, comgr, other, hsa, hip:
            if rng.random() < 0.35:
                each.path.unlink()
    variable = [str(each) for each in rng.sample(folders, rng.randrange(5))] + ["/no/such"]
    return {"LD_LIBRARY_PATH": rng.choice(":;").join(variable),
            **{name: rng.choice(folders) for name in ("ROCM_PATH", "CONDA_PREFIX")
               if rng.random() < 0.4}}


def mixes_releases(paths):
    """Whether HIP has got a library from beside another HIP, though it has one beside itself. A
    table keeps to HIP's own, even if that then does not load."""
    hip, = (path for path in paths if "hip" in path.name)
    return any(not path.parent.samefile(hip.parent) and hip.with_name(path.name).exists()
               and any(path.parent.glob("libamdhip64*")) for path in paths)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_what_dlopen_loads_a_portable_table_does(searchers, tmp_path, seed):
    """Unless a root that ranks higher serves."""
    def hips(modules):
        return {path.resolve().parent for path in mapped_under(top, modules) if "hip" in path.name}

    rng, compared = random.Random(seed), 0
    while compared < 6:
        top = tmp_path / str(rng.getrandbits(32))
        env = lay_out_at_random(rng, top)
        (top / "bin").mkdir()
        for searcher in searchers:
            app = Driver(shutil.copy(searcher.path, top / "bin"), searcher.start)
            plain, expected = app(("plain", "libamdhip64.so.6"), MODULES, env=env)
            if plain.status != "OK":
                continue
            preload, modules = app(HIP, MODULES, env=env)
            higher = {env.get("ROCM_PATH")}
            if str(*hips(expected)) not in env["LD_LIBRARY_PATH"] or searcher is searchers[2]:
                higher |= {env.get("CONDA_PREFIX")} | {
                    each for each in top.iterdir() if str(each) in env["LD_LIBRARY_PATH"]}
            is_loaded = preload.status == "OK" and hips(modules) <= hips(expected) | higher
            assert is_loaded or mixes_releases(mapped_under(top, expected)), (env, preload.text)
            compared += 1


def test_rocm_for_opencl_alone_is_no_hip(app, tmp_path):
    release = linux_release(tmp_path / "rocm")
    release.hip.path.unlink()
    release.hiprtc.path.unlink()
    for env in {"ROCM_PATH": release.root}, {"LD_LIBRARY_PATH": release.hsa.path.parent}:
        preload, report = app(HIP, ("explain",), env=env)
        assert (preload.status, preload.text) == (
            "NO_ROOT", "amdhip64: HIP is not installed; if it is, set ROCLOAD_ROOT to its folder")
        assert str(release.root) in report.text


@pytest.mark.parametrize("root, package, mark, advice", [
    ("usr", ".", "", "this distribution's packages"), ("opt/rocm-6.3.3", ".", "", "AMD's packages"),
    ("env", ".", "conda-meta", "conda install"), ("unpacked", ".", "", ""),
    ("usr/lib/python3/dist-packages", "_rocm_sdk_core", "", "pip install rocm[libraries]")])
def test_advice_suits_the_root(app, tmp_path, root, package, mark, advice):
    release = linux_release(tmp_path / root, package=package)
    (release.root / mark).mkdir(exist_ok=True)
    preload, report = app(("preload", "rocblas"), ("explain",), env={"ROCM_PATH": release.root})
    assert preload.status == "MISSING_PACKAGE"
    stubs = rocload("stubs", "-", "rocblas", "--root", release.root, "--out", tmp_path / "g",
                    stdin='{"extends": "rocm"}', status=1).stderr
    for text in preload.text, report.text, *[stubs] * bool(advice):
        assert advice in text and ("pip install" in text) == ("pip" in advice)


def test_a_hint_that_is_not_for_pip_stands(extension, tmp_path):
    release = linux_release(tmp_path / "usr")
    app = extension(packages={"libraries": {"hint": "ask your admin"}})
    assert app(("preload", "rocblas"), env={"ROCM_PATH": release.root})[0].text.endswith(
        "; try: ask your admin")


@pytest.mark.parametrize("name", ["gpu", "hiprtc", "rocblas"])
def test_another_release_is_named_before_what_it_lacks(extension, tmp_path, name):
    five = linux_release(tmp_path / "five", 5)
    five.hiprtc.path.unlink()
    app = extension(libraries=ONLY_6, lists={"gpu": ["amdhip64", "hiprtc"]})
    preload, = app(("preload", name), env={"ROCM_PATH": five.root})
    assert preload.status == "VERSION_MISMATCH"
    assert preload.text.endswith(f": found HIP 5 in {five.root}; this program needs 6")


def release_named(root, version, info=None):
    release = linux_release(root, int(version[0]))
    if "." in version:
        release.hip.path.symlink_to(release.hip.path.rename(
            release.hip.path.with_name(f"libamdhip64.so.{version}")))
    if info:
        (root / ".info").mkdir()
        (root / ".info/version").write_text(info)
    release.tree.library("./amd_smi")
    return release


def test_min_version(extension, tmp_path):
    app, good = extension(min_version="6.2.4"), linux_release(tmp_path / "good", 7)
    good.tree.library("./amd_smi")
    for number, (version, info, found) in enumerate([
            ("5", None, "5"), ("6.1.40091", None, "6.1"), ("6.2.60202", None, "6.2.2"),
            ("6", "6.0.2-115\n", "6.0.2-115"), ("6", None, None), ("6.2.41134", None, None),
            ("6.10.1", None, None), ("6", "6.2.4", None), ("6", "nightly", None)]):
        release = release_named(tmp_path / str(number), version, info)
        for name in "amdhip64", "amd_smi":
            _, modules = app(("preload", name), MODULES,
                             env={"ROCM_PATH": release.root, "HIP_PATH": good.root})
            assert mapped_under((good if found else release).root, modules), (version, info)
        alone, = app(HIP, env={"ROCM_PATH": release.root})
        assert alone.status == ("VERSION_MISMATCH" if found else "OK")
        assert not found or alone.text == (
            f"amdhip64: found ROCm {found} in {release.root}; this program needs 6.2.4 or later")


def test_reuse_takes_no_older_hip_than_min_version(extension, tmp_path):
    app, good = extension(min_version="6.2", libraries=ONLY_6), linux_release(tmp_path / "good")
    old = linux_release(tmp_path / "old", 5)
    *_, preload, modules = app(("plain", old.hsa.path), ("plain", old.hip.path), ("reuse", 1), HIP,
                               MODULES, env={"ROCM_PATH": good.root})
    assert preload.status == "VERSION_MISMATCH" and f"found ROCm 5 in {old.root}" in preload.text
    assert mapped_under(good.root, modules) == set()


@pytest.mark.parametrize("value", [6.2, "6.x", "6.", "v6", ""])
def test_a_wrong_min_version(tmp_path, value):
    path = write_manifest(tmp_path / "m.json", {"extends": "rocm", "min_version": value})
    assert_mentions(rocload("check", path, status=1).stderr, "m.json:", '"min_version"',
                    json.dumps(value))
