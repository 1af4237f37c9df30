"""rocload_open_file(): the caller's own plugin, whose imports choose the release."""

import pytest

from harness.gpu import fat_library
from harness.gpu_check import GpuCheck
from harness.programs import Program
from harness.releases import linux_release, mapped_under
from harness.tools import DEBIAN_LIBRARIES, assert_mentions, run
from harness.trees import Library, Tree, damage, rpath

MODULES = ("modules",)


def opening(plugin, tree=None):
    return "plugin", tree.native(plugin.path) if tree else plugin.path, plugin.function


def hip_of(root, platform, major):
    file = f"amdhip64_{major}.dll" if platform == "windows" else f"libamdhip64.so.{major}"
    tree = Tree(root, platform)
    if platform == "linux":
        tree.library("./amd_comgr")
    return tree.library("./amdhip64", file=file)


@pytest.fixture
def host(tree, tmp_path):
    """It has two roots, with HIP 7 and with HIP 6."""
    hips = {major: hip_of(tmp_path / f"rocm{major}", tree.platform, major) for major in (7, 6)}
    program = Program(tmp_path / "host/bin", tree.platform, {"extends": "rocm", "roots": [
        tree.native(hip.path.parents[1]) for hip in hips.values()]}, portable=True)
    program.hips = hips
    return program


def test_its_imports_choose_the_release(tree, host):
    for major, other in (6, 7), (7, 6):
        plugin = tree.library(f"./plugin{major}", [host.hips[major]])
        call, report, find, modules = host(opening(plugin, tree), ("explain",),
                                           ("find", "amdhip64"), MODULES)
        assert (call.status, call.text) == ("OK", "2") and "error" not in report.text
        assert find.text == tree.native(host.hips[major].path)
        assert host.hips[other].file not in modules.text


def test_a_second_plugin_gets_no_second_hip(tree, host):
    six, seven = (tree.library(f"./plugin{major}", [host.hips[major]]) for major in (6, 7))
    for first in opening(six, tree), ("plain", tree.native(host.hips[6].path)):
        for reuse in 0, 1:
            *_, refused, modules = host(first, ("reuse", reuse), opening(seven, tree), MODULES)
            assert refused.status in ("VERSION_MISMATCH", "CONFLICT")
            assert host.hips[7].file not in modules.text and seven.file not in modules.text


def test_its_own_libraries_are_followed(tree, host):
    kernels = tree.library("./kernels", [host.hips[6]])
    plugin = tree.library("./plugin", [kernels], flags=[] if tree.windows else rpath("$ORIGIN"))
    call, modules = host(opening(plugin, tree), MODULES)
    assert call.text == "3" and host.hips[6].file in modules.text


def test_so_are_those_that_the_host_s_search_finds(tree, host, tmp_path):
    """By the program's RPATH, or beside it. A second HIP would be found there too."""
    helper = Tree(tmp_path / "host", tree.platform).library("./helper", [host.hips[6]])
    top, seven = tree.library("./top", [helper]), tree.library("./seven", [host.hips[7]])
    if not tree.windows:
        run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", host.path)
    assert host(opening(top, tree))[0].text == "3"
    _, refused, modules = host(opening(seven, tree), opening(top, tree), MODULES)
    assert refused.status == "VERSION_MISMATCH" and host.hips[6].file not in modules.text
    assert "an earlier call has loaded" in refused.text


@pytest.mark.needs("Debian's HIP")
def test_so_are_the_system_s(tmp_path):
    """The table has no entry for Debian's rocRAND, which imports HIP 5."""
    own = linux_release(tmp_path / "own")
    host = Program(tmp_path / "own/bin", "linux", [{"name": "amdhip64"}], portable=True)
    rand = Library("rocrand", DEBIAN_LIBRARIES / "librocrand.so.1", "")
    plugin = Tree(tmp_path / "plugins", "linux").library("./plugin", [rand], calls=[])
    _, refused, modules = host(("preload", "amdhip64"), opening(plugin), MODULES)
    assert refused.status == "VERSION_MISMATCH" and "libamdhip64.so.5" not in modules.text
    assert own.hip.file in modules.text


def test_a_search_path_has_what_no_root_has(app, tmp_path):
    release, plugins = linux_release(tmp_path / "store"), Tree(tmp_path / "plugins", "linux")
    blas = Tree(tmp_path / "blas", "linux").library("./rocblas", [release.hip])
    release.tree.library("./amdhip64", [release.hsa], file=release.hip.file, flags=rpath("$ORIGIN"))
    helper = plugins.library("./helper", [release.hip], flags=rpath(release.hip.path.parent))
    top = plugins.library("./top", [helper], flags=rpath("$ORIGIN"))
    later = plugins.library("./later", [blas], flags=rpath(blas.path.parent))
    for env in {}, {"ROCM_PATH": release.root}:
        assert [each.text for each in app(opening(top), *[opening(later)] * len(env), env=env)] == [
            "4", *["4"] * len(env)]


def test_what_is_said_when_it_cannot_be_had(tree, host, tmp_path):
    def failure(path):
        call, report = host(("plugin", tree.native(path), "f"), ("explain",))
        assert "error: " in report.text and "no cause" not in report.text
        return call.status, call.text, report.text

    plugin = tree.library("./plugin", [hip_of(tmp_path / "five", tree.platform, 5)])
    status, message, _ = failure(plugin.path)
    assert status == "VERSION_MISMATCH"
    assert_mentions(message, "found HIP 7", f"{plugin.file} needs 5")
    rare = Tree(tmp_path / "builder", tree.platform).library("./rare")
    tree.library("./plugin", [host.hips[6], rare])
    status, _, report = failure(plugin.path)
    assert status == "MISSING_DEPENDENCY" and f"{rare.file} is missing" in report
    damage(tree, plugin, "lfs")
    status, _, report = failure(plugin.path)
    assert status == "NOT_A_LIBRARY" and "Git LFS" in report
    plugin.path.unlink()
    assert failure(plugin.path)[:2] == (
        "MISSING_FILE", f"{plugin.file}: {tree.native(plugin.path)} does not exist")


def test_with_no_rocm_the_status_is_quiet(app, tmp_path):
    plugins = Tree(tmp_path / "plugins", "linux")
    gpu = plugins.library("./gpu", [linux_release(tmp_path / "builder").hip])
    cpu = plugins.library("./cpu")
    refused, call = app(opening(gpu), opening(cpu))
    assert (refused.status, call.text) == ("NO_ROOT", "1")
    assert refused.text.endswith("HIP is not installed; if it is, set ROCLOAD_ROOT to its folder")


def test_one_that_needs_no_rocm_pins_no_root(app, tmp_path):
    seven, six = linux_release(tmp_path / "app", 7), linux_release(tmp_path / "six", 6)
    plugins = Tree(tmp_path / "plugins", "linux")
    cpu, gpu = plugins.library("./cpu"), plugins.library("./gpu", [six.hip])
    _, call, modules = app(opening(cpu), opening(gpu), MODULES, env={"ROCM_PATH": six.root})
    assert call.text == "3" and mapped_under(seven.root, modules) == set()


def test_a_rocm_beside_it_comes_first_and_its_search_path_last(program, tmp_path):
    beside, named, builders = (linux_release(tmp_path / name) for name in ("plug", "named", "old"))
    plugin = beside.tree.library("./plugin", [builders.hip], flags=rpath(builders.hip.path.parent))
    app = program()
    for release in beside, named, builders:
        call, modules = app(opening(plugin), MODULES, env={"ROCM_PATH": named.root})
        assert call.text == "3"
        assert mapped_under(tmp_path, modules) - {plugin.path} == {
            release.hip.path, release.hsa.path, release.comgr.path}
        release.hip.path.unlink()


def test_it_is_opened_as_by_dlopen(app, tmp_path):
    """By a relative path, beside another of its name, over the host's own library, and not for
    ever."""
    hip = linux_release(tmp_path / "app").hip
    hosts = Tree(tmp_path / "hosts", "linux").library("./base")
    first, second = (Tree(tmp_path / name, "linux") for name in ("first", "second"))
    one = first.library("./plugin", [hip, first.library("./base")], flags=rpath("$ORIGIN"))
    two = second.library("./plugin", [hip])
    *replies, modules = app(("plain", hosts.path), ("plugin", one.file, one.function), opening(two),
                            ("unload", two.path), MODULES, cwd=one.path.parent)
    assert [reply.text for reply in replies[1:3]] == ["4", "3"]
    assert mapped_under(first.root, modules) | mapped_under(second.root, modules) == {one.path}
    assert hip.path in mapped_under(tmp_path, modules)


def test_the_gpu_check_takes_its_path(tree, tmp_path):
    rand = fat_library(tree, "./rocrand", ["gfx900", "gfx1030"])
    plugin = fat_library(Tree(tmp_path / "plugins", tree.platform), "./plugin",
                         ["gfx900", "gfx1100"], [rand])
    check = GpuCheck(tree, {"extends": "rocm"}, portable=True)
    answers = [check(tree.native(plugin.path), gpu) for gpu in ("gfx900", "gfx1030", "gfx1100")]
    assert [each.status for each in answers] == ["OK", "UNSUPPORTED_GPU", "UNSUPPORTED_GPU"]
    assert answers[1].message.startswith(plugin.file) and answers[2].library == "rocrand"
    assert check(tree.native(tmp_path / "absent.so"), "gfx900").status == "MISSING_FILE"
    assert check("rocrnad", "gfx900").status == "UNKNOWN_NAME"
