"""Output never costs a user anything."""

import fcntl
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.tools import (MANIFESTS, TOOL, assert_mentions, entries, environment, rocload, run,
                           write_manifest)
from harness.trees import Tree

SHIPPED = MANIFESTS / "rocm-6.5.json"
NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def at_top(text):
    return lambda scanned: scanned.replace('"format": 1,\n', f'"format": 1,\n  {text},\n')


def in_entry(text):
    return lambda scanned: scanned.replace('"libA.so.1"', f'"libA.so.1",\n      {text}')


EDITS = {
    "optional": in_entry('"optional": true'),
    "spaced": in_entry('"optional" : true'),
    "conflict": in_entry('"conflict": "reuse"'),
    "no conflict": lambda scanned: scanned.replace(',\n      "conflict": "reuse"', ""),
    "null": in_entry('"dllname": null'),
    "pattern": in_entry('"dllname": "A*.dll"'),
    "dllname": in_entry('"dllname": "A.dll"'),
    "directory": lambda scanned: scanned.replace('"directory": "lib"', '"directory": "lib/x"'),
    "package": lambda scanned: scanned.replace('"core"', '"mine"'),
    "dependencies": in_entry('"dependencies": ["z"]'),
    "renamed": lambda scanned: scanned.replace('"name": "a"', '"name": "mine"'),
    "derived": lambda scanned: scanned.replace('"z",', '"z",\n      "derived": true,'),
    "lists": at_top('"lists": {\n    "l": ["a"]\n  }'),
    "version": at_top('"version": "7"'),
    "roots": at_top('"roots": []'),
    "syntax": lambda scanned: scanned[:-3],
    "names": lambda _: '[{"name": "a"}]',
    "selection": lambda scanned: re.sub(r'    {\n      "name": "b".*?},\n', "", scanned,
                                        flags=re.S),
    "notes": lambda _: "my notes\n",
}


@pytest.mark.parametrize("has_checksum", [False, True])
@pytest.mark.parametrize("edit", EDITS)
def test_a_scan_with_no_manifest_keeps_what_is_not_its_own(linux, tmp_path, edit, has_checksum):
    linux.library("core/A")
    linux.library("core/z")
    linux.library("core/B")
    linux.library("core/B", directory="lib/x", code="int different;")
    scanned, path = linux.scan().stdout, tmp_path / "m.json"
    if has_checksum:
        rocload("scan", linux.root, "--out", path)
        scanned = path.read_text()
    edited = EDITS[edit](scanned)
    assert edited != scanned
    path.write_text(edited)
    assert_mentions(rocload("scan", linux.root, "--out", path, status=1).stderr, "not overwritten",
                    "--manifest")
    assert path.read_text() == edited


@pytest.mark.parametrize("text", ['[{"name": "a"}]', "\nnotes\n",
                                  "o.json: \\\n  root\n\tmake-it\n"])
def test_nor_does_its_depfile_replace_anything_but_a_depfile(linux, tmp_path, text):
    linux.library("core/A")
    path = tmp_path / "d"
    path.touch()
    for out in "first.json", "second.json":
        rocload("scan", linux.root, "--out", tmp_path / out, "--depfile", path)
        assert out in path.read_text()
    path.write_text(text)
    result = rocload("scan", linux.root, "--out", tmp_path / "o.json", "--depfile", path, status=1)
    assert_mentions(result.stderr, path, "not overwritten")
    assert path.read_text() == text and not (tmp_path / "o.json").exists()


def test_a_depfile_is_its_own_however_the_target_is_spelled(linux, tmp_path):
    linux.library("core/A")
    for out in "a.manifest", "./a.manifest":
        rocload("scan", linux.root, "--out", out, "--depfile", "d", cwd=tmp_path)
        assert (tmp_path / "d").read_text().startswith(out)


def test_other_json_is_refused_with_no_list_of_its_errors(linux, tmp_path):
    rocload("generate", linux.manifest([linux.entry(linux.library("core/A"))]), "--out", tmp_path)
    result = rocload("scan", linux.root, "--out", tmp_path / "preload.json", status=1)
    assert result.stderr.count("error:") == 1 and "not overwritten" in result.stderr


def test_it_replaces_its_own_file_after_a_new_release(linux, tmp_path):
    path = tmp_path / "m.json"
    path.touch()
    for release, names in ("1", ["A", "z"]), ("2", ["B", "zstd"]), ("3", ["B"]):
        shutil.rmtree(linux.root)
        libraries = [linux.library(f"./{name}") for name in names]
        (linux.root / "core").mkdir()  # so that the scan writes "packages"
        consumer = linux.library("../app/user", libraries[:1])
        rocload("scan", linux.root, "--out", path, "--sdk-version", release, "--consumer",
                f"app={consumer.path}")
        manifest = json.loads(path.read_text())
        assert list(entries(manifest)) == [name.lower() for name in names]
        assert manifest["packages"] == {"core": {"directories": ["."]}}
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")


KEPT = {"comment": "mine", "version": "9-mine", "roots": [], "system": ["x", "y"],
        "lists": {"l": ["a", "b"]}, "libraries": [
            {"name": "a", "optional": True, "dependencies": [{"name": "b", "comment": "why"}]},
            {"name": "b", "soname": "libB.so*", "dllname": "B_7.dll", "data": {"k": "share/*"}}]}


def without(path):
    """KEPT, less what is at a path such as "libraries.0.optional"."""
    parent = manifest = json.loads(json.dumps(KEPT))
    *keys, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in keys:
        parent = parent[key]
    del parent[last]
    return manifest


@pytest.mark.parametrize("path", [
    "comment", "roots", "lists", "lists.l.1", "libraries.0.optional", "libraries.1.data",
    "libraries.1.soname", "libraries.0.dependencies.0.comment", "version", "system.1",
    "libraries.1.dllname"])
def test_a_scan_replaces_an_earlier_scan_but_not_a_manifest_that_is_kept(linux, tmp_path, path):
    """Both files are in the form that a scan writes, and have what the new manifest lacks."""
    linux.library("core/A", [linux.library("core/B")])
    (linux.root / "core/share/1").mkdir(parents=True)
    made, kept = tmp_path / "made.json", write_manifest(tmp_path / "kept.json", KEPT)
    for out in made, kept:
        rocload("scan", linux.root, "--manifest", kept, "--out", out)
    before, source = kept.read_text(), linux.manifest(without(path))
    result = rocload("scan", linux.root, "--manifest", source, "--out", kept, status=1)
    assert_mentions(result.stderr, kept, "would be lost", "--force")
    assert kept.read_text() == before
    rocload("scan", linux.root, "--out", made, status=1)
    rocload("scan", linux.root, "--manifest", source, "--out", made)
    made.write_text(made.read_text().replace('"name": "a",', '"name": "a",\n      "global": true,'))
    rocload("scan", linux.root, "--manifest", source, "--out", made, status=1)


def test_a_scan_with_no_manifest_keeps_a_selection(linux, tmp_path):
    for name in "AB":
        linux.library(f"core/{name}")
    kept, made = linux.manifest([{"name": "a"}]), tmp_path / "made.json"
    for out in made, kept:
        rocload("scan", linux.root, "--manifest", kept, "--out", out)
        before = out.read_text()
        rocload("scan", linux.root, "--out", out, status=1)
        assert out.read_text() == before


@pytest.mark.parametrize("absent, user, flags, key", [
    ({"comment": "why"}, {}, ["--drop-missing"], "comment"),
    ({"global": True}, {}, ["--drop-missing"], "global"),
    ({"soname": "libgone.so*"}, {}, ["--drop-missing"], "soname"),
    ({"soname": "libgone.so*", "dllname": "gone.dll"}, {}, ["--drop-missing"], "soname"),
    ({}, {"dependencies": [{"name": "gone", "comment": "why"}]}, ["--drop-missing"], "comment"),
    ({"derived": True, "ignore": ["x"]}, {}, [], "ignore"),
    ({}, {"dependencies": ["gone"]}, ["--drop-missing"], None)])
def test_an_update_drops_nothing_that_a_person_wrote_unasked(linux, absent, user, flags, key):
    path = linux.manifest([linux.entry(linux.library("core/A"), **user),
                           {"name": "gone", "package": "core", "soname": "libgone.so.1", **absent}])
    before = path.read_text()
    words = ["scan", linux.root, "--manifest", path, "--out", path, *flags]
    result = rocload(*words, status=int(bool(key)))
    if key:
        assert_mentions(result.stderr, f'the "{key}" of', "would be lost", "--force")
        assert path.read_text() == before
        rocload(*words, "--force")
    assert not entries(json.loads(path.read_text())).get("gone", {}).get("soname")
    assert "dependencies" not in path.read_text()


@pytest.mark.parametrize("arguments", [
    "generate m.json --out g --depfile m.json --force",
    "generate m.json --out g --depfile m.json",
    "generate m.json --out g --depfile new/../m.json",
    "generate m.json --out g --depfile link",
    "generate m.json --out g --depfile hard",
    "generate m.json --out g --depfile ./g/rocload.h",
    "generate m.json --out linked",
    "generate rocload_explain.c --out .",
    "scan root --manifest m.json --out hard",
    "scan root --manifest m.json --out m.json --depfile hard",
    "scan root --manifest m.json --out o.json --depfile link",
    "scan root --manifest m.json --out o.json --depfile ./o.json",
    "scan root --manifest m.json --out root/core/lib/libA.so.1",
    "scan root --manifest m.json --out root/core/lib/libunused.so.1",
    "scan root --manifest m.json --out root/.info/version",
    "scan root --out o.json --depfile root/core/lib/libA.so.1",
    "scan root --manifest m.json --consumer c=app/lib/libuser.so.1 --out app/lib/libuser.so.1",
])
def test_no_output_is_an_input_or_another_output(linux, tmp_path, arguments):
    a = linux.library("core/A")
    linux.library("core/unused")
    linux.library("../app/user", [a])
    for folder in "root/.info", "linked":
        (tmp_path / folder).mkdir()
    (tmp_path / "root/.info/version").write_text("1")
    path = write_manifest(tmp_path / "m.json", [linux.entry(a)])
    shutil.copy(path, tmp_path / "rocload_explain.c")
    os.link(path, tmp_path / "hard")
    for link in "link", "linked/rocload_table.c":
        (tmp_path / link).symlink_to(path)
    before = snapshot(tmp_path)
    rocload(*arguments.split(), cwd=tmp_path, status=2)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("arguments, status", [
    ("generate - --out g --depfile m.json < m.json", 2),
    ("scan root --manifest m.json --out /dev/stdout >> m.json", 2),
    ("scan root --manifest m.json --out m.json --depfile /dev/stdout >> m.json", 2),
    ("scan root --manifest - --out m.json < m.json", 0)])
def test_a_manifest_on_a_standard_stream(linux, tmp_path, arguments, status):
    path = write_manifest(tmp_path / "m.json", [linux.entry(linux.library("core/A"))])
    before = path.read_text()
    run("sh", "-c", f'"$0" {arguments}', TOOL, cwd=tmp_path, status=status)
    assert (path.read_text() == before) == (status == 2)


@pytest.mark.parametrize("redirection, kept", [(">>", "old\n"), (">", "")])
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_by_its_name(linux, tmp_path, name, redirection, kept):
    linux.library("core/A")
    (tmp_path / "log").write_text("old\n")
    run("sh", "-ec", f'(echo first; "$0" scan root --out {name}; echo last) {redirection} log',
        TOOL, cwd=tmp_path)
    assert (tmp_path / "log").read_text() == f"{kept}first\n{linux.scan().stdout}last\n"


def test_a_dangling_link_is_written_through_and_a_loop_is_refused(linux, tmp_path):
    linux.library("core/A")
    (tmp_path / "store").mkdir()
    for link, target in ("link", "store/next"), ("store/next", "new/m.json"), ("loop", "loop"):
        (tmp_path / link).symlink_to(target)
    rocload("scan", linux.root, "--out", tmp_path / "link")
    written = json.loads((tmp_path / "store/new/m.json").read_text())
    assert written == {**linux.scan().manifest, "checksum": written["checksum"]}
    assert_mentions(rocload("scan", linux.root, "--out", tmp_path / "loop", status=1).stderr,
                    "cannot write")
    assert all((tmp_path / name).is_symlink() for name in ("link", "store/next", "loop"))


@needs_root
@pytest.mark.parametrize("owner, writer", [(NOBODY, 0), (0, NOBODY)])
def test_a_file_keeps_its_owner(owner, writer):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        tree = Tree(folder / "root", "linux")
        tree.library("core/A")
        path = tree.manifest([{"name": "a"}])
        path.chmod(0o666)
        os.chown(path, owner, owner)
        run(shutil.copy(TOOL, folder), "scan", tree.root, "--manifest", path, "--out", path,
            user=writer, group=writer)
        status = path.stat()
        assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (owner, owner, 0o666)
        assert "libA.so.1" in path.read_text() and not list(folder.glob(".*"))


@needs_root
@pytest.mark.parametrize("fault", [f"{call}:{what}" for what in ("signal=KILL", "error=ENOSPC")
                                   for call in ("write:when=2", "ftruncate", "fsync:when=2")])
def test_a_file_that_is_rewritten_in_place_is_never_the_only_copy(fault):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        tree = Tree(folder / "root", "linux")
        tree.library("core/A")
        path = tree.manifest([{"name": "a", "comment": "mine"}])
        path.chmod(0o666)
        before, after = path.read_text(), rocload("scan", tree.root, "--manifest", path).stdout
        result = run("strace", "-o", folder / "log", "-e", f"inject={fault}",
                     shutil.copy(TOOL, folder), "scan", tree.root, "--manifest", path,
                     "--out", path, user=NOBODY, group=NOBODY,
                     env={"ASAN_OPTIONS": "detect_leaks=0"},
                     status=-9 if "KILL" in fault else 1)
        copy, = folder.glob(".*.tmp")
        assert path.read_text() in (before, after) and copy.read_text() == after
        assert "KILL" in fault or str(copy) in result.stderr


def test_two_scans_into_one_manifest_at_once(tmp_path):
    trees = [Tree(tmp_path / platform, platform) for platform in ("linux", "windows")]
    for tree in trees:
        tree.library("core/A")
    for _ in range(30):
        path = write_manifest(tmp_path / "m.json", [{"name": "a"}])
        scans = [subprocess.Popen([TOOL, "scan", tree.root, "--manifest", path, "--out", path],
                                  env=environment(), stderr=subprocess.DEVNULL) for tree in trees]
        assert [scan.wait() for scan in scans] == [0, 0]
        assert json.loads(path.read_text())["libraries"] == [
            {"name": "a", "package": "core", "soname": "libA.so.1", "dllname": "A.dll"}]


def test_the_caller_s_own_lock_on_the_folder_is_no_obstacle(tmp_path):
    run("flock", tmp_path, TOOL, "generate", SHIPPED, "--out", tmp_path, timeout=60)
    assert (tmp_path / "rocload.c").exists()


def test_it_says_what_it_waits_for(tmp_path):
    with open(tmp_path / ".rocload.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        waiting = subprocess.Popen([TOOL, "generate", SHIPPED, "--out", tmp_path], text=True,
                                   env=environment(), stderr=subprocess.PIPE)
        assert_mentions(waiting.stderr.readline(), "waiting for", lock.name)
        assert not (tmp_path / "rocload.c").exists()
    assert waiting.wait() == 0 and (tmp_path / "rocload.c").exists()
