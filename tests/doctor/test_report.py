"""rocload_report(), in a program with a fixed or a portable table."""

import json
import re

import pytest

from harness.gpu import fat_library
from harness.machines import Machine
from harness.programs import Program, program_for
from harness.releases import linux_release, mapped_under
from harness.tools import MANIFESTS, POWERLESS, assert_mentions
from harness.trees import Tree, damage

SHIPPED = json.loads((MANIFESTS / "rocm.json").read_text())
REPORT = ("report", "amdhip64")


@pytest.fixture(scope="module")
def portable(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("report") / "bin", "linux",
                   {**SHIPPED, "roots": ["$ROCM_PATH", "$HIP_PATH"]},
                   portable=True, gpu_check=True)


def test_with_no_rocm(portable):
    text = portable(REPORT)[0].text
    assert_mentions(text, "installations: none", "HIP is not installed", "$ROCM_PATH (not set)",
                    "install it, or set")


def test_it_loads_and_pins_nothing_and_is_cut_as_by_snprintf(portable, tmp_path):
    six, seven = linux_release(tmp_path / "six"), linux_release(tmp_path / "seven", 7)
    _, whole, cut, modules, _, _, found = portable(
        ("root", six.root), REPORT, (*REPORT, 10), ("modules",), ("root", ""), REPORT,
        ("find", "amdhip64"), env={"ROCM_PATH": seven.root})
    assert f"{six.root}: would load, version 6\n" in whole.text and "seven:" not in whole.text
    assert int(whole.status) == int(cut.status) == len(whole.text) and cut.text == whole.text[:9]
    assert mapped_under(tmp_path, modules) == set() and found.text == str(seven.hip.path)


def test_after_a_preload_the_other_release_is_judged_in_a_new_process(portable, tmp_path):
    six, seven = linux_release(tmp_path / "six"), linux_release(tmp_path / "seven", 7)
    text = portable(("preload", "amdhip64"), REPORT,
                    env={"ROCM_PATH": six.root, "HIP_PATH": seven.root})[1].text
    assert_mentions(text, f"{six.root}: would load", f"{seven.root}: would load, version 7",
                    "an earlier call has loaded from it")


@pytest.mark.parametrize("name", ["hip", "hsa"])
def test_what_the_process_has_loaded_counts(portable, tmp_path, name):
    six, seven = linux_release(tmp_path / "six"), linux_release(tmp_path / "seven", 7)
    # The other HIP has no imports, so only its version is in the way.
    other = six.tree.library("./amdhip64", file=six.hip.file) if name == "hip" else six.hsa
    _, report, preload = portable(("plain", other.path), REPORT, ("preload", "amdhip64"),
                                  env={"ROCLOAD_ROOT": seven.root})
    assert preload.status == "CONFLICT"
    assert_mentions(report.text, f"{seven.root}: would not load", str(other.path))


@pytest.mark.parametrize("linked", ["hip", "hsa"])
@pytest.mark.parametrize("first", [[], [("preload", "amdhip64")]])
def test_what_the_program_links_counts_for_each_installation(tmp_path, linked, first):
    six, seven = linux_release(tmp_path / "six"), linux_release(tmp_path / "seven", 7)
    own = six.tree.library("./amdhip64", file=six.hip.file) if linked == "hip" else six.hsa
    program = Program(tmp_path / "bin", "linux", {**SHIPPED, "roots": ["$ROCM_PATH", "$HIP_PATH"]},
                      ["-Wl,--no-as-needed", own.path, f"-Wl,-rpath,{own.path.parent}"],
                      portable=True)
    text = program(*first, REPORT, env={"ROCM_PATH": seven.root, "HIP_PATH": six.root})[-1].text
    assert_mentions(text, f"{seven.root}: would not load", f"{six.root}: would load",
                    f"chosen: {six.root}")
    assert program(("preload", "amdhip64"),
                   env={"ROCLOAD_ROOT": seven.root})[0].status == "CONFLICT"


def test_the_machines_gpus(portable, tmp_path):
    six = linux_release(tmp_path / "six")
    fat_library(six.tree, "./rocrand", ["gfx1030"])
    fat_library(six.tree, "./rocfft", ["gfx1030"], compress=True)
    machine = Machine(tmp_path / "machine", "gfx1030", "gfx1030", "gfx1036")

    def report(**env):
        return portable(REPORT, before=machine.words, env={"ROCM_PATH": six.root, **env})[0].text

    assert_mentions(report(), "GPUs: gfx1030, gfx1030, gfx1036\n", "kfd: can be opened\n",
                    "  has code for gfx1030: rocrand\n", "cannot run on gfx1036: rocrand\n",
                    "may or may not run on gfx1030: rocfft\n", "HIP_VISIBLE_DEVICES=0,1;")
    assert "what to do" not in report(HIP_VISIBLE_DEVICES="0")
    assert_mentions(report(HSA_OVERRIDE_GFX_VERSION="10.3.0"), "gfx1030 (really a gfx1036)")
    assert_mentions(report(ROCR_VISIBLE_DEVICES=""), "hides every GPU", "ROCR_VISIBLE_DEVICES=\n",
                    "- unset ROCR_VISIBLE_DEVICES")


def test_a_device_that_the_user_may_not_open(portable, tmp_path):
    machine = Machine(tmp_path / "machine", "gfx1030")
    machine.leave_to_group("kfd")
    assert_mentions(portable(REPORT, before=machine.words)[0].text,
                    "cannot open /dev/kfd: Permission denied", "add this user to the group")


def test_a_root_that_cannot_be_read_is_not_taken_for_empty(portable, tmp_path):
    six = linux_release(tmp_path / "six")
    (six.root / "lib").chmod(0)
    text = portable(REPORT, env={"ROCM_PATH": six.root}, before=POWERLESS)[0].text
    (six.root / "lib").chmod(0o755)
    assert_mentions(text, f"{six.root}: would not load", "Permission denied")


def test_a_fixed_table_lists_its_roots(tree, tmp_path):
    def install(root):
        made = Tree(root, tree.platform)
        low = made.library("pkg/low")
        return low, made.library("pkg/top", [low])

    (low, top), (second_low, _) = install(tree.root), install(tmp_path / "second")
    roots = [tree.native(tmp_path / name) for name in ("absent", "root", "second", "root")]
    program = program_for(tree, {"version": "6.5", "roots": ["$ORIGIN", *roots],
                                 "libraries": [tree.entry(low), tree.entry(top, [low])]})
    low.path.unlink()
    text = program(("report", "top"))[0].text
    assert re.findall(r"  (.*): (would(?: not)? load)", text) == [
        (roots[2], "would load"), (roots[1], "would not load")]
    assert_mentions(text, ", on top, with a table for version 6.5\n", low.file,
                    f"chosen: {roots[2]},", "generated without --gpu-check")
    assert ("cannot tell which GPUs there are on Windows" in text) == tree.windows

    damage(tree, second_low, "truncated")
    report, preload = program(("report", "top"), ("preload", "top"))
    assert preload.status == "NOT_A_LIBRARY" and report.text.count("would not load") == 2


def test_a_fixed_table_knows_compressed_code_from_its_scan(linux, tmp_path):
    fat_library(linux, "pkg/top", ["gfx1030"], compress=True)
    machine = Machine(tmp_path / "machine", "gfx1030", "gfx1100")
    program = program_for(linux, linux.scan(None, "--targets").manifest | {
        "roots": [str(linux.root)]}, gpu_check=True)
    assert_mentions(program(("report", "top"), before=machine.words)[0].text,
                    "has code for gfx1030: top\n", "cannot run on gfx1100: top\n")


def test_names_that_have_nothing_to_load(linux):
    top = linux.library("pkg/top")
    program = program_for(linux, {"lists": {"both": ["top", "absent"], "none": []}, "libraries": [
        linux.entry(top), {"name": "dll", "package": "pkg", "dllname": "only.dll", "soname": None},
        {"name": "absent", "package": "pkg", "soname": "libabsent.so.1", "optional": True}]})
    both, *others = program(*(("report", name) for name in
                              ("both", "tpo", "", "dll", "absent", "none")))
    assert f"{linux.root}: would load" in both.text
    for reply, words in zip(others, ["is not in this table"] * 2 + ["not on this platform"] * 3):
        assert words in reply.text and ": would load" not in reply.text and "GPUs:" in reply.text


def test_it_does_not_name_the_home_folder(tree):
    program = program_for(tree, [tree.entry(tree.library("core/A"))])
    home = tree.native(tree.root.parent)
    # Wine sets USERPROFILE itself, as a program starts.
    start = ["cmd", "/c", f"set USERPROFILE={home.upper()}&&"] if tree.windows else []
    report, = program(("report", "A"), before=start, env={"HOME": home} if not start else {})
    assert_mentions(report.text, "chosen: ~" + tree.native("/root")[-5:])
    assert home not in report.text
