"""Edges that are not plain imports, and consumers."""

import pytest

from harness.programs import program_for
from harness.tools import assert_mentions, entries, rocload, run
from harness.trees import opener


def opens_of(tree, manifest, *flags):
    return entries(tree.scan(manifest, *flags).manifest)["h"].get("opens", {}).get(tree.platform)


@pytest.mark.parametrize("wide", [False, True])
def test_a_run_time_load_is_recorded_and_preloaded(tree, wide):
    b = tree.library("core/B")
    flags = ["-Wl,-z,noseparate-code"] if wide and not tree.windows else []
    h = tree.library("libs/H", code=opener(tree.platform, b.file, wide), flags=flags)
    manifest = tree.scan([{"name": "h"}]).manifest
    assert entries(manifest)["h"]["opens"] == {tree.platform: ["b"]}
    assert program_for(tree, manifest)(("call", "h", "open_it"))[0].text == "1"
    imports_only = tree.scan([{"name": "h"}], "--imports-only").manifest
    assert program_for(tree, imports_only)(("call", "h", "open_it"))[0].text == "0"
    assert opens_of(tree, manifest, "--imports-only") == ["b"]
    tree.library(f"libs/{h.name}")
    assert list(entries(tree.scan(manifest).manifest)) == ["h"]


def test_what_is_not_a_run_time_load(linux):
    b = linux.library("core/B")
    b.path.with_name("libB.so").symlink_to(b.file)
    linux.library("core/X11", file="libX11.so.6")
    for name in ("libX11.so.6", "libB.so.2", "mylibB.so.1", "libB.so.1.2", "no libB.so.1",
                 "libH.so.1"):
        linux.library("core/H", code=opener("linux", name))
        assert opens_of(linux, [{"name": "h"}]) is None, name
    linux.library("core/H", code=f'const char *name = "{b.file}";')
    assert opens_of(linux, [{"name": "h"}]) is None
    linux.library("core/H", [b], code=opener("linux", b.file))
    assert opens_of(linux, [{"name": "h"}]) is None
    linux.library("core/H", code=opener("linux", b.file))
    assert opens_of(linux, [{"name": "h"}]) == ["b"]
    for ignored in "b", b.file:
        assert opens_of(linux, [{"name": "h", "ignore": [ignored]}]) is None


def test_a_name_is_found_wherever_it_lies_in_a_large_segment(linux):
    """The search reads windows of about 128 KiB; one name lies across each likely seam."""
    names = [f"libopened{i:03}.so" for i in range(120)]
    first = linux.library("core/opened", file=names[0], soname=False)
    for i, name in enumerate(names[1:]):
        first.path.with_name(name).write_bytes(first.path.read_bytes() + b"\0" * i + b"x")
    text = "".join(name + "\\0" for name in names)
    for padding in 128900, 129500, 130100:
        linux.library("core/H", code=opener("linux", "x") + f"""
            const struct {{ char padding[{padding}], text[4000]; }} data = {{"", "{text}"}};""")
        assert len(opens_of(linux, [{"name": "h"}])) == len(names)


def test_a_plugin_that_links_back_to_its_host(tree):
    k, h = tree.library("core/K"), tree.library("core/H")
    p = tree.library("libs/P", [h, k], directory="plugins")
    tree.library("core/H", code=opener(tree.platform, p.file))
    result = tree.scan([{"name": "h", "dependencies": ["p"]}, {"name": "p"}])
    assert "cycle" not in result.stderr
    assert program_for(tree, result.manifest)(("preload", "h"))[0].text == (
        "loaded h\nloaded k\nloaded p\n")


def test_delay_imports_forwarders_and_odd_extensions(windows):
    later, target = windows.library("core/later"), windows.library("core/target")
    odd = windows.library("core/odd", file="odd.plugin")
    forwarder = windows.library("core/forwarder", [odd],
                                exports=["forwarder_value", "f = target.target_value"])
    windows.library("libs/A", [forwarder], delayed=[later])
    found = entries(windows.scan([{"name": "a"}]).manifest)
    assert found["a"]["imports"] == {"windows": ["forwarder", "later"]}
    assert found["forwarder"]["imports"] == {"windows": ["odd.plugin", target.name]}


def test_a_consumer_gains_a_link(tree):
    a, b = tree.library("core/A"), tree.library("core/B")
    tree.library("core/unused")
    own = tree.library("../torch/c10")
    torch = tree.library("../torch/torch_hip", [a, own])
    flag = ("--consumer", f"torch={torch.path}")
    manifest = tree.scan([], *flag).manifest
    assert manifest["lists"] == {"torch": {tree.platform: ["a"]}}
    assert tree.check(manifest, *flag) == ""

    tree.library("../torch/torch_hip", [a, b, own])
    assert_mentions(tree.check(manifest, *flag, status=1), f"~ torch list ({tree.platform}): +b")
    manifest = tree.scan(manifest, *flag).manifest
    assert program_for(tree, manifest)(("preload", "torch"))[0].text == "loaded a\nloaded b\n"
    assert tree.scan(manifest).manifest == manifest

    tree.library("../torch/torch_hip", [b])
    assert list(entries(tree.scan(manifest, *flag).manifest)) == ["b"]


def test_a_folder_of_consumers(linux):
    a, b, c = (linux.library(f"core/{name}") for name in "ABC")
    own = linux.library("../torch/C")
    linux.library("../torch/one", [a, own])
    run("gcc", "-x", "c", "-", "-x", "none", "-Wl,--no-as-needed", b.path, "-o",
        own.path.with_name("program"), stdin="int main(void) { return 0; }")
    other = linux.library("../other/two", [c])
    manifest = {"lists": {"torch": ["c"]}, "libraries": [{"name": "c"}]}
    folder = ("--consumer", f"torch={own.path.parents[1]}")
    assert linux.scan(manifest, *folder, "--consumer", f"x={other.path}").manifest["lists"] == {
        "torch": {"linux": ["a", "b"], "windows": ["c"]}, "x": {"linux": ["c"]}}


def test_a_consumer_of_another_release_and_other_mistakes(linux):
    old = linux.library("../old/hip", file="libhip.so.6")
    linux.library("core/hip", file="libhip.so.7")
    torch = linux.library("../torch/torch", [old])
    manifest = linux.scan([{"name": "hip"}]).manifest
    for consumer, phrase in [(f"t={torch.path}", "libhip.so.6, but the tree has"),
                             (f"hip={torch.path}", "is a library"), ("t=/no/file", "/no/file")]:
        assert_mentions(linux.check(manifest, "--consumer", consumer, status=1), phrase)


def test_the_depfile_of_a_scan(linux, tmp_path):
    a = linux.library("core/A")
    rocload("scan", linux.root, "--out", "m.json", "--depfile", "d", cwd=tmp_path)
    assert (tmp_path / "d").read_text() == f"m.json: \\\n  {a.path.parent} \\\n  {a.path}\n"


def test_a_consumer_beside_the_wheels_loses_a_library(linux):
    a = linux.library("_rocm_sdk_core/A")
    linux.library("_rocm_sdk_core/other")
    linux.library("torch/torch", [a])
    flag = ("--consumer", f"torch={linux.root}")
    manifest = linux.scan([], *flag).manifest
    assert manifest["lists"] == {"torch": {"linux": ["a"]}}
    a.path.unlink()
    assert_mentions(linux.scan(manifest, *flag, status=1).stderr, a.file, "no longer has")


def test_a_linux_consumer_s_own_files_are_matched_in_their_case(linux):
    consumer = linux.library("../app/user", [linux.library("core/B")])
    linux.library("../app/b")
    manifest = linux.scan([], "--consumer", f"app={consumer.path.parent}").manifest
    assert manifest["lists"] == {"app": {"linux": ["b"]}}
