"""A manifest follows a tree from one release to the next."""

import json
import shutil

import pytest

from harness.programs import in_process, program_for
from harness.tools import MANIFESTS, assert_mentions, entries, rocload
from harness.trees import Tree, miopen_tree


def test_one_line_and_a_scan_add_a_library(tree):
    miopen, hiprtc, comgr = miopen_tree(tree)
    rocfft = tree.library(f"{miopen.package}/rocfft", [hiprtc], directory="deep/er")
    manifest = tree.scan([{"name": "miopen"}]).manifest
    manifest["libraries"].append({"name": "rocfft"})
    result = tree.scan(manifest)
    assert result.manifest["libraries"] == [
        {"name": "miopen", "package": "libraries", tree.file_key: miopen.file,
         "imports": {tree.platform: ["amd_comgr", "hiprtc"]}},
        {"name": "rocfft", "package": "libraries", tree.file_key: rocfft.file,
         "directory": "deep/er", "imports": {tree.platform: ["hiprtc"]}},
        {"name": "amd_comgr", "derived": True, "package": "core", tree.file_key: comgr.file},
        {"name": "hiprtc", "derived": True, "package": "core", tree.file_key: hiprtc.file}]
    assert "miopen" not in result.stderr
    assert tree.check(result.manifest) == ""


def test_a_library_that_the_manifest_lacks(tree):
    miopen, hiprtc, comgr = miopen_tree(tree)
    manifest = [tree.entry(miopen, package="libraries", imports={tree.platform: ["hiprtc"]}),
                tree.entry(hiprtc, package="core")]
    path = tree.manifest(manifest)
    before = path.read_text()
    check = rocload("check", path, "--root", tree.root, status=1)
    assert check.stdout == (
        f"~ MIOpen imports ({tree.platform}): +amd_comgr\n+ amd_comgr ({comgr.file})\n")
    assert path.read_text() == before
    scan = tree.scan(manifest)
    assert scan.stderr.startswith(check.stdout)
    assert entries(scan.manifest)["amd_comgr"]["derived"]


RENAMES = [
    ("amdhip64", "libamdhip64.so.6", "libamdhip64.so.7"),
    ("amdhip64", "amdhip64_6.dll", "amdhip64_7.dll"),
    ("hiprtc", "hiprtc0605.dll", "hiprtc0701.dll"),
    ("amd_comgr", "amd_comgr0605.dll", "amd_comgr0700.dll"),
    ("amd_comgr", "amd_comgr0700.dll", "amd_comgr0701.dll"),
    ("amd_comgr", "amd_comgr0701.dll", "amd_comgr0702.dll"),
    ("amd_comgr", "amd_comgr0702.dll", "amd_comgr.dll"),
    ("hipblaslt", "hipblaslt.dll", "libhipblaslt.dll"),
]


@pytest.mark.parametrize("name, old, new", RENAMES)
def test_every_known_rename_is_followed(tmp_path, name, old, new):
    tree = Tree(tmp_path / "root", "windows" if old.endswith(".dll") else "linux")
    library = tree.library(f"./{name}", file=new)
    tree.library("./top", [library])
    for decoy in "hiprtc-builtins0701", "hipblas":
        tree.library(f"./{decoy}")
    for kept in {}, {"derived": True}:
        manifest = {"version": "6.5", "libraries": [
            {"name": "top"}, {"name": "mine", "package": "core", tree.file_key: old, **kept}]}
        assert_mentions(tree.check(manifest, status=1), f"~ mine {tree.file_key}: {old} -> {new}")
        result = tree.scan(manifest)
        assert entries(result.manifest)["mine"][tree.file_key] == new
        assert len(result.manifest["libraries"]) == 2
        shown = {"libamdhip64.so.7": "7", "amdhip64_7.dll": "7", "hiprtc0701.dll": "7.1"}.get(new)
        assert result.manifest["version"] == (shown or "6.5")
        assert ('"version" is still "6.5"' in result.stderr) == (not shown)
    shipped = json.loads((MANIFESTS / "rocm.json").read_text())
    assert entries(tree.scan(shipped, "--drop-missing").manifest)[name][tree.file_key] == new


@pytest.mark.parametrize("old, new", [
    ("kpack_7_14.dll", "kpack_8_0.dll"), ("libkpack-1-2-3.dll", "libkpack-2-0-0.dll"),
    ("kpack-2.0-0.dll", "kpack-3.1-1.dll"), ("kpack.1.2.dll", "kpack.2.0.dll"),
    ("kpack_3_0714.dll", "kpack_4_0715.dll"), ("kpack0714_1.dll", "kpack0715_0.dll"),
    ("kpack07013.dll", "kpack08000.dll"), ("kpack_7_14.dll", "kpack.dll"),
    ("libkpack-7-14.so", "libkpack-8-0.so")])
def test_a_name_that_ends_in_several_numbers(tmp_path, old, new):
    tree = Tree(tmp_path / "root", "windows" if old.endswith(".dll") else "linux")
    tree.library("./top", [tree.library("./kpack", file=new)])
    for kept in {tree.file_key: old}, {tree.file_key: old, "derived": True}, {}:
        name = "mine" if kept else "kpack"
        manifest = tree.scan([{"name": "top"}, {"name": name, "package": "core", **kept}]).manifest
        assert [entry[tree.file_key] for entry in manifest["libraries"][1:]] == [new]
        assert name in entries(manifest)


def test_a_number_that_tells_two_libraries_apart(windows):
    for width in 8, 16:
        windows.library(f"./pcre{width}", file=f"libpcre2-{width}-1.dll")
    for entry in {"name": "pcre2-16"}, {"name": "mine", "dllname": "libpcre2-16-0.dll"}:
        assert windows.scan([entry]).manifest["libraries"][0]["dllname"] == "libpcre2-16-1.dll"
    assert_mentions(windows.scan([{"name": "pcre2-32"}], status=1).stderr, "is missing")


def test_a_new_release_keeps_all_that_a_person_wrote(linux):
    old = linux.library("core/old")
    z = linux.library("core/z")
    kept = linux.library("core/kept")
    linux.library("libs/A", [old, z, kept])
    written = {"name": "Mine", "comment": "why", "soname": "libA.so*", "global": True,
               "optional": False, "ignore": ["x"], "data": {"db": "share"}}
    top = {"$schema": "s", "comment": ["a", "b"], "roots": ["/opt"], "system": ["libx*"],
           "packages": {"libs": {"hint": "h"}}, "lists": {"l": ["Mine"]}}
    first = linux.scan({**top, "libraries": [written]}).manifest
    assert entries(first)["z"]["conflict"] == "reuse"
    entries(first)["Mine"]["dependencies"] = [{"name": "kept", "comment": "by hand"}]
    entries(first)["z"].update(comment="on a derived entry", conflict="error")

    shutil.rmtree(linux.root)
    z = linux.library("core/z", file="libz.so.2", directory="lib/sysdeps")
    new = linux.library("core/new")
    linux.library("core/kept")
    linux.library("libs/A", [new, z], file="libA.so.2")
    (linux.root / ".info").mkdir()
    (linux.root / ".info" / "version").write_text("7.0.1\n")
    result = linux.scan(first)
    assert result.stderr.splitlines() == [
        "~ version: (none) -> 7.0.1",
        "~ Mine soname: libA.so.1 -> libA.so.2",
        "~ Mine imports (linux): -kept +new -old",
        "+ new (libnew.so.1)",
        "~ z soname: libz.so.1 -> libz.so.2",
        "~ z directory (linux): lib -> lib/sysdeps",
        "- old (libold.so.1): no longer needed",
        "rocload: scanned linux: 4 libraries, 7 changes"]
    after = entries(result.manifest)
    assert list(after) == ["Mine", "kept", "new", "z"]
    assert top.items() <= result.manifest.items()
    assert {**written, "soname": "libA.so.2"}.items() <= after["Mine"].items()
    assert after["Mine"]["dependencies"] == [{"name": "kept", "comment": "by hand"}]
    assert (after["z"]["comment"], after["z"]["conflict"]) == ("on a derived entry", "error")
    assert linux.scan(first, "--sdk-version", "8").manifest["version"] == "8"


def test_two_scans_give_one_manifest_for_both_platforms(tmp_path):
    trees = [Tree(tmp_path / platform, platform) for platform in ("linux", "windows")]
    for tree in trees:
        miopen, hiprtc, _ = miopen_tree(tree)
        only = tree.library(f"_rocm_sdk_core/only_{tree.platform}", directory="deep")
        tree.library("_rocm_sdk_core/hiprtc", [only], file=hiprtc.file)
        shutil.copytree(tree.root, tmp_path / "both", dirs_exist_ok=True)
    start = [{"name": "miopen"}]
    results = [second.scan(first.scan(start).manifest).stdout for first,
               second in (trees, trees[::-1])]
    assert results[0] == results[1] == Tree(tmp_path / "both", "linux").scan(start).stdout
    manifest = json.loads(results[0])
    assert entries(manifest)["hiprtc"]["imports"] == {"linux": ["only_linux"],
                                                      "windows": ["only_windows"]}
    for tree in trees:
        assert tree.check(manifest) == ""
        assert program_for(tree, manifest)(("call", "miopen", miopen.function))[0].text == "4"


def test_missing_entries_and_drop_missing(linux):
    linux.library("core/A")
    manifest = {"lists": {"l": ["a", "both", "gone"]}, "libraries": [
        {"name": "a", "dependencies": ["both", "gone", "maybe"]},
        {"name": "both", "package": "core", "soname": "libboth.so*", "dllname": "both.dll"},
        {"name": "gone"},
        {"name": "maybe", "package": "core", "soname": "libmaybe.so.1", "optional": True},
        {"name": "windows_only", "soname": None}]}
    errors = linux.scan(manifest, status=1).stderr
    assert_mentions(errors, '"both" is missing', '"gone" is missing', "--drop-missing")
    assert "maybe" not in errors and "windows_only" not in errors
    result = linux.scan(manifest, "--drop-missing")
    after = entries(result.manifest)
    assert list(after) == ["a", "both", "maybe", "windows_only"]
    assert after["a"]["dependencies"] == [{"name": "both", "platform": "windows"}, "maybe"]
    assert (after["both"]["soname"], after["both"]["dllname"]) == (None, "both.dll")
    assert result.manifest["lists"] == {"l": {"linux": ["a"], "windows": ["a", "both"]}}
    assert_mentions(result.stderr, "- gone", "~ both soname: libboth.so* -> (none)")


def test_an_absent_optional_library_keeps_what_is_known_of_it(linux):
    optional = linux.library("core/optional", [linux.library("core/helper")])
    linux.library("core/A")
    manifest = linux.scan([{"name": "a"}, {"name": "optional", "optional": True}]).manifest
    optional.path.unlink()
    optional.path.with_name("libhelper.so.1").unlink()
    assert linux.scan(manifest).manifest == manifest


def test_an_optional_pattern_that_matches_nothing_does_not_stop_generate(linux):
    linux.library("core/A")
    manifest = linux.scan([{"name": "a", "dependencies": "rocdxg"}, {
        "name": "rocdxg", "package": "core", "soname": "librocdxg.so*", "optional": True}]).manifest
    assert program_for(linux, manifest)(("preload", "a"))[0].text == "loaded a\n"


@pytest.mark.parametrize("is_derived", [True, False])
@pytest.mark.parametrize("renamed", [None, "B-2"])
def test_a_library_that_moved_to_another_package(tree, is_derived, renamed):
    b = tree.library("core/B")
    tree.library("core/other")
    tree.library("libs/A", [b])
    start = [{"name": "a"}, {"name": "other"}, {"name": "b", "derived": is_derived}]
    manifest = tree.scan(start).manifest
    b.path.unlink()
    a = tree.library("libs/A", [tree.library("libs/B", file=tree.file_name(renamed or "B"))])
    assert_mentions(tree.check(manifest, status=1), "~ b package: core -> libs")
    result = tree.scan(manifest)
    assert_mentions(result.stderr, "~ b package: core -> libs")
    assert program_for(tree, result.manifest)(("call", "a", a.function))[0].text == "2"


def test_moves_that_are_not_followed(linux, windows):
    entry = {"name": "b", "package": "core", "soname": "libB.so.1", "dllname": "B.dll"}
    linux.library("_rocm_sdk_core/other")
    in_devel = linux.library("_rocm_sdk_devel/B")
    assert_mentions(linux.scan([entry], status=1).stderr, "_rocm_sdk_devel", "ship it there")
    in_devel.path.unlink()
    linux.library("_rocm_sdk_libraries/B")
    windows.library("_rocm_sdk_core/B")
    assert_mentions(linux.scan([entry], status=1).stderr, "give each platform an entry")
    linux.library("_rocm_sdk_core/B", file="libB.so.2")
    assert linux.scan([entry]).manifest["libraries"] == [{**entry, "soname": "libB.so.2"}]


@pytest.mark.parametrize("more", [{}, {"soname": "librccl.so.1", "dllname": "rccl*.dll"}])
def test_the_advice_for_a_library_of_the_other_platform(windows, more):
    windows.library("core/A")
    manifest = [{"name": "a"}, {"name": "rccl", "package": "core", **more}]
    assert_mentions(windows.scan(manifest, status=1).stderr, '"dllname": null')


HASHES = {"linux": ("libhip-46b24d76.so.6", "libhip-c0ffee1a.so.6", "libhip.so.6"),
          "windows": (f"hip_6-{'4b' * 16}.dll", f"hip_6-{'c0' * 16}.dll", "hip_6.dll")}


@pytest.mark.parametrize("start", [[], [{"name": "hip"}]], ids=["derived", "hand-written"])
def test_a_new_hash_is_followed_and_a_stale_table_names_it(tree, start):
    old, new, _ = HASHES[tree.platform]
    hip = tree.library("core/hip", file=old)
    tree.library("core/A", [hip])
    manifest = tree.scan([{"name": "a"}, *start]).manifest
    hip.path.unlink()
    tree.library("core/A", [tree.library("core/hip", file=new)])
    assert_mentions(in_process(tree, manifest, "hip"), old, new)
    assert f"~ hip {tree.file_key}: {old} -> {new}" in tree.scan(manifest).stderr


def test_a_hashed_copy_beside_the_plain_one_is_another_library(tree):
    hashed, renamed, plain = HASHES[tree.platform]
    copies = [tree.library(f"core/X{i}", file=file) for i, file in enumerate((plain, hashed))]
    tree.library("core/A", copies)
    for start in None, [{"name": "a"}], [{"name": "a"}, {"name": "hip"}]:
        manifest = tree.scan(start).manifest
        assert entries(manifest)["hip"][tree.file_key] == plain
    copies[1].path.unlink()
    tree.library("core/A", [copies[0], tree.library("core/X1", file=renamed)])
    assert entries(tree.scan(manifest).manifest).keys() == entries(manifest).keys()


@pytest.mark.parametrize("exact, found, kept", [
    ("7.14.0a20260822", "7.14.0", True), ("7.14.0+local", "7.14.0", True), ("7.14.0", "7.14", True),
    ("7.14.0", "7.1", False), ("7.14.0a20260822", "7.15.0", False), ("7.14", "7.14.0", False)])
def test_the_more_exact_version_stays(linux, exact, found, kept):
    linux.library("_rocm_sdk_core/A")
    (linux.root / "_rocm_sdk_core/.info").mkdir()
    (linux.root / "_rocm_sdk_core/.info/version").write_text(found + "\n")
    manifest = linux.scan([{"name": "a"}], "--sdk-version", exact).manifest
    assert linux.scan(manifest).manifest["version"] == (exact if kept else found)
    linux.check(manifest, status=0 if kept else 1)
    assert linux.scan(manifest, "--sdk-version", found).manifest["version"] == found


def test_an_entry_deleted_by_hand_comes_back(linux):
    linux.library("core/A", [linux.library("core/B")])
    manifest = linux.scan([{"name": "a"}]).manifest
    assert linux.scan(manifest["libraries"][:1]).manifest == manifest


def test_loose_comments_are_never_lost(linux, tmp_path):
    linux.library("core/A")
    path = tmp_path / "m.json"
    text = '[{"name": "a", "comment": "http://x"} // mine\n]'
    path.write_text(text, encoding="utf-16")
    scan = ("scan", linux.root, "--manifest", path)
    assert_mentions(rocload(*scan, "--out", path, status=1).stderr, "comments", '"comment"')
    rocload("scan", linux.root, "--out", path, status=1)
    assert path.read_text("utf-16") == text
    printed = rocload(*scan)
    assert_mentions(printed.stderr, "warning", "comments")
    for current in printed.stdout + "// up to date", printed.stdout:
        path.write_text(current)
        rocload(*scan, "--out", path)
        assert path.read_text() == current


def test_a_scan_without_the_manifest_does_not_replace_a_person_s(linux):
    linux.library("core/A")
    path = linux.manifest([{"name": "a", "global": True}])
    assert_mentions(rocload("scan", linux.root, "--out", path, status=1).stderr, "--manifest")
    assert "global" in path.read_text()
    path.unlink()
    for _ in range(2):
        rocload("scan", linux.root, "--out", path)


def test_a_move_on_one_platform_leaves_the_other_loadable(tmp_path):
    trees = [Tree(tmp_path / platform, platform) for platform in ("windows", "linux")]
    manifest = [{"name": "a"}]
    for tree in trees:
        b = tree.library("core/B")
        tree.library("libs/A", [b])
        manifest = tree.scan(manifest).manifest
    b.path.rename(tree.root / "libs/lib" / b.file)
    manifest = tree.scan(manifest).manifest
    assert [each.check(manifest) for each in trees] == ["", ""]


def test_the_other_platform_s_file_gives_the_stem(windows):
    windows.library("core/amdhip64_6")
    manifest = windows.scan([{"name": "hip", "soname": "libamdhip64.so.6"}]).manifest
    assert manifest["libraries"][0]["dllname"] == "amdhip64_6.dll"
    assert_mentions(windows.scan([{"name": "amdhip46"}], status=1).stderr, 'nearest is "amdhip64"')


def test_drop_missing_drops_nothing_that_is_there_and_says_what_it_breaks(linux):
    b = linux.library("_rocm_sdk_core/B")
    linux.library("_rocm_sdk_core/A", [b])
    entry = {"name": "b", "package": "libraries", "soname": b.file, "dllname": "b.dll"}
    moved = linux.scan([{"name": "a"}, entry], "--drop-missing")
    assert entries(moved.manifest)["b"] == {**entry, "package": "core"}
    b.path.unlink()
    dropped = linux.scan([{"name": "a"}, entry], "--drop-missing")
    assert_mentions(dropped.stderr, f"cannot load without {b.file}")
    linux.library("_rocm_sdk_core/B")
    assert_mentions(linux.scan(dropped.manifest).stderr, '"b" is marked as not on linux')


def test_namesakes_in_different_packages_stay_apart(linux, windows):
    linux.library("_rocm_sdk_libraries/d")
    windows.library("_rocm_sdk_libraries/d")
    windows.library("_rocm_sdk_core/d", code="int different;")
    first = linux.scan()
    assert linux.scan(first.manifest).stdout == first.stdout


def test_pruning_tells_of_the_keys_that_a_person_loses(linux):
    linux.library("core/A", [linux.library("core/B")])
    manifest = linux.scan([{"name": "a"}]).manifest
    linux.library("core/A")
    assert "warning" not in linux.scan(manifest).stderr
    manifest["libraries"][1]["comment"] = "mine"
    assert_mentions(linux.scan(manifest).stderr, 'warning: "b" is removed', "a person wrote")


def test_an_old_file_in_another_family_does_not_win(linux):
    old = linux.library("_rocm_sdk_libraries_gfx110X/blas")
    new = linux.library("_rocm_sdk_libraries_gfx120X/blas", file="libblas.so.2")
    entry, = linux.scan([linux.entry(old, package="libraries")],
                        "--family", "gfx120X").manifest["libraries"]
    assert entry["soname"] == new.file


def test_patterns_and_alternatives_outlive_each_scan_in_place(tree, tmp_path):
    """No stem leads from one of these files to the next, and the old data stays behind."""
    pattern, paths = tree.file_name("blas*"), ["share/blas", "lib/blas/*/library"]
    path = tree.manifest([{"name": "mine", tree.file_key: pattern, "data": {"k": paths}}])
    for number, word in enumerate(["four", "five", "six"], 4):
        library = tree.library(f"core/blas{word}")
        data = f"lib/blas/{number}/library" if number < 6 else "share/blas"
        (tree.root / "core" / data).mkdir(parents=True)
        rocload("scan", tree.root, "--manifest", path, "--out", path)
        entry, = json.loads(path.read_text())["libraries"]
        assert (entry[tree.file_key], entry["data"]["k"][tree.platform]) == (library.file, data)
        assert entry[tree.file_key + "_pattern"] == pattern
        assert entry["data_patterns"] == {"k": {tree.platform: paths}}
        rocload("check", path, "--root", tree.root, "--strict")
        library.path.unlink()
    rocload("generate", path, "--portable", "--platform", tree.platform, "--out", tmp_path / "g")
    table = (tmp_path / "g/rocload_table.c").read_text()
    assert library.file in table and pattern not in table and "lib/blas" not in table


def test_a_path_that_a_person_writes_later_outranks_the_old_pattern(linux):
    linux.library("core/A")
    for folder in "lib/a/1", "share/mine":
        (linux.root / "core" / folder).mkdir(parents=True)
    manifest = linux.scan([{"name": "a", "data": {"k": "lib/a/*"}}]).manifest
    manifest["libraries"][0]["data"] = {"k": "share/mine"}
    assert linux.scan(manifest).manifest == manifest


@pytest.mark.parametrize("file, before, after", [
    ("libamdhip64.so.6.1.40091", "6.0.2", "6.1"), ("libamdhip64.so.6.1.40091", "6.1.2", "6.1.2"),
    ("libamdhip64.so.6.1.60103", "6.1.2", "6.1.3"), ("libamdhip64.so.6.10.0", "6.1", "6.10.0"),
    ("libamdhip64.so.6.1.40091", "nightly", "nightly"), ("libamdhip64.so.6.1.40091", None, None)])
def test_the_version_follows_hip_s_full_name(linux, file, before, after):
    hip = linux.library("./amdhip64", file=file, soname="libamdhip64.so.6")
    hip.path.with_name("libamdhip64.so.6").symlink_to(file)
    manifest = {**linux.scan([{"name": "amdhip64"}]).manifest, "version": before}
    assert linux.scan(manifest).manifest.get("version") == after
    linux.check(manifest, "--strict", status=int(before != after))
    assert linux.scan(manifest, "--sdk-version", "9").manifest["version"] == "9"
