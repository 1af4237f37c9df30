"""A process gets one HIP, one HSA runtime and one comgr, whoever loads first."""

import itertools
import os
import shutil

import pytest

from harness.programs import program_for
from harness.releases import linux_release, mapped_under
from harness.tools import assert_mentions
from harness.trees import Tree, rpath

HIP, HIPRTC, MODULES = ("preload", "amdhip64"), ("preload", "hiprtc"), ("modules",)


def by_hand(release):
    return ("plain", release.hsa.path), ("plain", release.hip.path)


def files_of(release):
    return {release.hip.path, release.hsa.path, release.comgr.path, release.hiprtc.path}


@pytest.mark.parametrize("reuse", [0, 1])
@pytest.mark.parametrize("package, directory", [(".", "lib"), (".", "odd/place")])
def test_the_host_s_hip_brings_its_own_hiprtc(app, tmp_path, reuse, package, directory):
    linux_release(tmp_path / "app", 5)
    hosts = linux_release(tmp_path / "hosts", 6, package, directory)
    *replies, modules = app(*by_hand(hosts), ("reuse", reuse), HIP, HIPRTC, MODULES)
    assert {reply.status for reply in replies} == {"OK"}
    assert mapped_under(tmp_path, modules) == files_of(hosts)


def test_the_host_s_wheel_brings_the_other_wheels(app, tmp_path):
    hosts = linux_release(tmp_path / "site", 7, "_rocm_sdk_core")
    rocblas = hosts.tree.library("_rocm_sdk_libraries/rocblas", [hosts.hip])
    *_, call = app(*by_hand(hosts), HIP, ("call", "rocblas", rocblas.function))
    assert (call.status, call.text) == ("OK", "3")


def test_a_listed_root_that_has_the_loaded_file_keeps_its_packages(program, tmp_path):
    first, hosts = linux_release(tmp_path / "first"), linux_release(tmp_path / "hosts", 6, "base")
    top = hosts.tree.library("extra/top", [hosts.hip])
    app = program(roots=[str(first.root), str(hosts.root)], libraries=[
        {"name": "amdhip64", "package": "base"}, {"name": "top", "package": "extra"}], packages={})
    assert app(*by_hand(hosts), HIP, ("call", "top", top.function))[-1].text == "3"


def test_the_host_s_files_may_lie_apart(app, tmp_path):
    hosts = linux_release(tmp_path / "hosts")
    (tmp_path / "apart").mkdir()
    hosts.hsa.path = hosts.hsa.path.rename(tmp_path / "apart" / hosts.hsa.file)
    *_, preload, modules = app(*by_hand(hosts), HIP, MODULES)
    assert preload.status == "OK" and hosts.hsa.path in mapped_under(tmp_path, modules)


def test_a_loaded_library_with_no_hip_beside_it_changes_no_rank(app, tmp_path):
    smi = Tree(tmp_path / "tools", "linux").library("./amd_smi")
    named, other = linux_release(tmp_path / "named"), linux_release(tmp_path / "other")
    env = {"ROCM_PATH": named.root, "LD_LIBRARY_PATH": other.hip.path.parent}
    assert app(("plain", smi.path), ("find", "amdhip64"), env=env)[1].text == str(named.hip.path)


def test_nor_does_one_that_any_process_may_have(program, tmp_path):
    named, other = linux_release(tmp_path / "named"), linux_release(tmp_path / "other")
    numa = other.tree.library("./numa")
    app = program(libraries=[{"name": "amdhip64"}, {"name": "numa"}])
    _, find = app(("plain", numa.path), ("find", "amdhip64"), env={"ROCM_PATH": named.root})
    assert find.text == str(named.hip.path)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
@pytest.mark.parametrize("first", [[], [HIP]])
def test_another_user_s_file_beside_the_host_s_is_not_trusted(app, tmp_path, first):
    hosts = linux_release(tmp_path / "shared")
    hosts.hip.path.parent.chmod(0o1777)
    shutil.chown(hosts.hiprtc.path, "nobody")
    *_, preload, modules = app(*by_hand(hosts), *first, HIPRTC, MODULES)
    assert preload.status == "UNREADABLE" and hosts.hiprtc.file not in modules.text


def torch_lib(folder):
    """As PyTorch's wheel has it: no version in a file's name or in an import, but in the SONAME."""
    tree = Tree(folder, "linux")

    def library(name, version, needs=(), **options):
        return tree.library(f"./{name}", needs, file=f"lib{name}.so", flags=rpath("$ORIGIN"),
                            soname=version and f"lib{name}.so.{version}", **options)

    hsa, comgr = library("hsa-runtime64", None), library("amd_comgr", None)
    hip = library("amdhip64", None, [hsa, comgr])
    torch = library("torch_hip", None, [hip, hsa, comgr])
    library("amdhip64", 6, [hsa, comgr]), library("hsa-runtime64", 1), library("amd_comgr", 2)
    return torch


@pytest.mark.parametrize("is_torch_first", [False, True])
def test_pytorch_and_a_preload_share_one_of_each(app, tmp_path, is_torch_first):
    own, torch = linux_release(tmp_path / "app"), torch_lib(tmp_path / "torch")
    commands = [("plain", torch.path), HIP]
    *replies, modules = app(*commands[::1 if is_torch_first else -1], MODULES)
    assert {reply.status for reply in replies} == {"OK"}
    assert mapped_under(tmp_path, modules) == (
        set(torch.path.parent.iterdir()) if is_torch_first
        else {own.hip.path, own.hsa.path, own.comgr.path, torch.path})


@pytest.mark.parametrize("reuse", [0, 1])
@pytest.mark.parametrize("is_repeated", [False, True])
@pytest.mark.parametrize("part", ["hip", "hsa", "comgr"])
def test_two_that_are_loaded_already_are_both_named(app, tmp_path, part, is_repeated, reuse):
    own, other = linux_release(tmp_path / "app"), linux_release(tmp_path / "other", 7)
    first = [HIP] if is_repeated else [*by_hand(own), ("plain", own.comgr.path)]
    *_, preload, report = app(*first, ("plain", getattr(other, part).path), ("reuse", reuse), HIP,
                              ("explain",))
    assert preload.status == "CONFLICT"
    for text in preload.text, report.text:
        assert_mentions(text, getattr(own, part).path, getattr(other, part).path)


@pytest.mark.parametrize("portable", [False, True])
def test_another_version_is_never_joined_by_a_second(tree, tmp_path, portable):
    """With `reuse` it stands in, but not for an import, which the loader would look for itself."""
    def hip(where, major):
        file = f"amdhip64_{major}.dll" if tree.windows else f"libamdhip64.so.{major}"
        return where.library("core/amdhip64", file=file)

    hosts, own = hip(Tree(tmp_path / "hosts", tree.platform), 6), hip(tree, 7)
    blas = tree.library("core/blas", [own], flags=[] if tree.windows else rpath("$ORIGIN"))
    app = program_for(tree, [tree.entry(own), tree.entry(blas, [own])], portable=portable)
    _, *replies, modules = app(("plain", tree.native(hosts.path)), HIP, ("reuse", 1), HIP,
                               ("preload", "blas"), MODULES)
    assert [reply.status for reply in replies] == ["CONFLICT", "OK", "OK", "CONFLICT"]
    assert_mentions(replies[0].text, hosts.file, own.file)
    assert own.file not in modules.text


def test_one_plan_never_has_two_versions(app, tmp_path):
    release = linux_release(tmp_path / "app")
    newer = release.tree.library("./amd_comgr", file="libamd_comgr.so.3")
    release.tree.library("./amdhip64", [release.hsa, release.comgr], file=release.hip.file)
    release.tree.library("./MIOpen", [release.hip, newer])
    preload, modules = app(("preload", "miopen"), MODULES)
    assert preload.status == "CONFLICT" and mapped_under(tmp_path, modules) == set()
    assert_mentions(preload.text, newer.path, release.comgr.path)


def test_in_every_order(app, tmp_path):
    """The host asks its loader for HIP by name, and loads nothing twice of itself."""
    linux_release(tmp_path / "app", 6)
    hosts = linux_release(tmp_path / "hosts", 6)
    plugin = Tree(tmp_path / "plugins", "linux").library("./plugin", [hosts.hip])
    shutil.copy(plugin.path, plugin.path.with_name("second.so"))
    steps = [HIP, HIPRTC, ("plain", hosts.hip.file), ("plain", hosts.comgr.file),
             ("plugin", plugin.path, plugin.function)]
    for order in itertools.permutations(steps):
        *replies, modules = app(*order, MODULES, env={"LD_LIBRARY_PATH": hosts.hip.path.parent})
        assert {reply.status for reply in replies} == {"OK"}, order
        assert len({path.parent for path in mapped_under(tmp_path, modules) - {plugin.path}}) == 1
