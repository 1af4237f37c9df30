"""One call after another: pinning, conflicts, and the limits of a search."""

import pytest

from harness.programs import program_for
from harness.releases import linux_release, mapped_under
from harness.tools import assert_mentions

HIP, MODULES = ("preload", "amdhip64"), ("modules",)


def test_the_first_root_is_pinned(app, tmp_path):
    later, first = linux_release(tmp_path / "staged"), linux_release(tmp_path / "first")
    *_, find = app(HIP, ("rename", later.hip.path.parent, tmp_path / "app/lib"),
                   ("find", "hiprtc"), env={"ROCM_PATH": first.root})
    assert find.text == str(first.hiprtc.path)
    assert app(("find", "hiprtc"), env={"ROCM_PATH": first.root})[0].text.startswith(
        str(tmp_path / "app"))


@pytest.mark.parametrize("major", [6, 7])
def test_a_second_release_is_a_conflict(app, tmp_path, major):
    first, second = linux_release(tmp_path / "app"), linux_release(tmp_path / "second", major)
    _, _, refused, _, reused, modules = app(HIP, ("root", second.root), HIP, ("reuse", 1), HIP,
                                            MODULES)
    assert (refused.status, reused.status) == ("CONFLICT", "OK")
    assert_mentions(refused.text, first.root, second.root)
    assert mapped_under(second.root, modules) == set()


def test_the_root_whose_files_the_host_has_loaded_is_taken(app, tmp_path):
    bundle, hosts = linux_release(tmp_path / "app"), linux_release(tmp_path / "hosts")
    commands = ("plain", hosts.hsa.path), HIP, MODULES
    for env in {}, {"ROCM_PATH": hosts.root}:
        _, preload, modules = app(*commands, env=env)
        assert "present hsa-runtime64\n" in preload.text
        assert mapped_under(bundle.root, modules) == set()
    hosts.hip.path.unlink()
    assert app(*commands)[1].status == "CONFLICT"


def test_a_failure_can_be_tried_again(app, tmp_path):
    release = linux_release(tmp_path / "app")
    aside = release.hsa.path.rename(tmp_path / "aside")
    failed, _, again = app(HIP, ("rename", aside, release.hsa.path), HIP)
    assert (failed.status, again.status) == ("MISSING_FILE", "OK")


def test_with_no_free_descriptor(app, tmp_path):
    linux_release(tmp_path / "app")
    _, failed, _, again = app(("descriptors", 3), HIP, ("descriptors", 256), HIP)
    assert (failed.status, again.status) == ("UNREADABLE", "OK")


def test_a_repeated_preload_makes_no_system_call(linux, tmp_path):
    b = linux.library("./B")
    program = program_for(linux, [{"name": "b"}], compiler=("gcc",), portable=True)
    counts = []
    for repeats in 1, 20:
        replies = program(*[("call", "b", b.function)] * repeats,
                          before=["strace", "-e", "trace=!read,write", "-o", tmp_path / "calls"])
        assert replies[-1].text == "1"
        counts.append(len((tmp_path / "calls").read_text().splitlines()))
    assert counts[0] == counts[1]


def test_a_search_stops_at_its_memory_limit(app, tmp_path):
    """The names alone come to more than 16 MiB, and each could be HIP's."""
    hip = linux_release(tmp_path / "app").hip.path
    folder, files = hip.parent, list(hip.parent.iterdir())
    for number in range(70000):
        (folder / f"libamdhip64.so.{number:0235}").hardlink_to(files[number % 4])
    hip.unlink()
    preload, modules = app(HIP, MODULES)
    assert preload.status == "LOAD_FAILED" and "limits" in preload.text
    assert mapped_under(folder, modules) == set()


def test_the_version_that_the_host_has_loaded_is_taken(app, tmp_path):
    seven, six = linux_release(tmp_path / "app", 7), linux_release(tmp_path / "app", 6)
    assert app(("find", "amdhip64"))[0].text == str(seven.hip.path)
    *_, modules = app(("plain", six.hsa.path), ("plain", six.hip.path), ("preload", "hiprtc"), HIP,
                      MODULES)
    assert mapped_under(six.root, modules) == {
        six.hip.path, six.hsa.path, six.comgr.path, six.hiprtc.path}


def test_a_second_version_is_explained(app, tmp_path):
    six, five = linux_release(tmp_path / "app", 6), linux_release(tmp_path / "app", 5)
    six.hiprtc.path.unlink()
    five.hiprtc.path.unlink()
    _, hiprtc, report = app(HIP, ("preload", "hiprtc"), ("explain",))
    assert hiprtc.status == "CONFLICT" and "no cause" not in report.text
    assert_mentions(report.text, "error: ", five.hip.path, six.hip.path)
