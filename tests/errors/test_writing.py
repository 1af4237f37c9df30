"""Output is whole or as it was, whatever happens."""

import json
import os
import resource
import subprocess

import pytest

from harness.tools import (MANIFESTS, TOOL, assert_mentions, environment, rocload, run,
                           write_manifest)

OLD, NEW = MANIFESTS / "rocm-6.5.json", MANIFESTS / "rocm-6.3.3.json"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def stamps(folder):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()}


def generated(folder, manifest):
    rocload("generate", manifest, "--out", folder)
    return contents(folder)


def test_the_same_input_gives_the_same_bytes_and_touches_nothing(tmp_path):
    first = generated(tmp_path / "a", OLD)
    rocload("generate", OLD.name, "--out", tmp_path / "b" / "deep", cwd=MANIFESTS,
            env={"TZ": "Asia/Tokyo", "LC_ALL": "POSIX"})
    assert contents(tmp_path / "b" / "deep") == first
    before = stamps(tmp_path / "a")
    (tmp_path / OLD.name).write_text(OLD.read_text().replace("pip install", "uv add"))
    generated(tmp_path / "a", tmp_path / OLD.name)
    assert {name for name, stamp in stamps(tmp_path / "a").items() if stamp != before[name]} == {
        "preload.json", "rocload_table.c"}


@pytest.mark.parametrize("change, phrase", [
    ({"dependencies": ["nothing"]}, '"nothing"'),
    ({"name": "hiprtc"}, 'duplicate name "hiprtc"'),
    ({"dependencies": ["miopen"]}, "amd_comgr -> miopen -> amd_comgr"),
])
def test_a_bad_manifest_leaves_earlier_output(tmp_path, change, phrase):
    before = generated(tmp_path / "out", OLD)
    manifest = json.loads(OLD.read_text())
    manifest["libraries"][0].update(change)
    result = rocload("generate", write_manifest(tmp_path / "m.json", manifest),
                     "--out", tmp_path / "out", status=1)
    assert_mentions(result.stderr, phrase)
    assert contents(tmp_path / "out") == before


def test_a_file_size_limit_part_way_changes_nothing(tmp_path):
    before = generated(tmp_path, OLD)
    limit = (tmp_path / "rocload_explain.c").stat().st_size - 1000  # all the others fit
    result = rocload("generate", NEW, "--out", tmp_path, status=1,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert_mentions(result.stderr, "cannot write", "rocload_explain.c", "too large")
    assert contents(tmp_path) == before


def injected(tmp_path, fault, *arguments, **options):
    """strace makes the kernel's answer to one system call a failure or a signal."""
    return run("strace", "-o", tmp_path / "log", "-e", f"inject={fault}", TOOL, *arguments,
               env={"ASAN_OPTIONS": "detect_leaks=0"}, **options)


@pytest.mark.parametrize("fault, words", [("write:error=ENOSPC:when=3", "No space left"),
                                          ("fsync:error=ENOSPC:when=4", "No space left"),
                                          ("rename:error=EROFS", "Read-only")])
def test_a_full_or_read_only_disk_changes_nothing(tmp_path, fault, words):
    before = generated(tmp_path / "out", OLD)
    result = injected(tmp_path, fault, "generate", NEW, "--out", tmp_path / "out", status=1)
    assert_mentions(result.stderr, words)
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize("moment",
                         ["write:when=1", "write:when=4", "fsync:when=5", "rename:when=3"])
def test_a_kill_leaves_whole_files_and_the_next_run_clears_up(tmp_path, moment):
    old, new = generated(tmp_path / "out", OLD), generated(tmp_path / "new", NEW)
    injected(tmp_path, f"{moment}:signal=KILL", "generate", NEW, "--out", tmp_path / "out",
             status=-9)
    for name, content in contents(tmp_path / "out").items():
        assert name.startswith(".") or content in (old[name], new[name])
    assert generated(tmp_path / "out", NEW) == new


def test_a_failed_scan_write_keeps_the_manifest(linux, tmp_path):
    linux.library("core/A")
    path = linux.manifest([{"name": "a"}])
    before = path.read_text()
    arguments = ["scan", linux.root, "--manifest", path, "--out", path]
    injected(tmp_path, "write:error=ENOSPC:when=1", *arguments, status=1)
    injected(tmp_path, "write:signal=KILL", *arguments, status=-9)
    assert path.read_text() == before


def test_parallel_runs_leave_one_run_s_files(tmp_path):
    whole = [generated(tmp_path / "old", OLD), generated(tmp_path / "new", NEW)]
    runs = [subprocess.Popen([TOOL, "generate", manifest, "--out", tmp_path / "a" / "b"],
                             env=environment()) for manifest in [OLD, NEW] * 8]
    assert [each.wait() for each in runs] == [0] * 16
    assert contents(tmp_path / "a" / "b") in whole


def test_unwritable_places(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "out" / "preload.json").mkdir(parents=True)
    for out in tmp_path / "file", tmp_path / "file" / "below", tmp_path / "out":
        assert_mentions(rocload("generate", OLD, "--out", out, status=1).stderr, "cannot")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["preload.json"]


def test_a_closed_pipe_or_a_full_output_is_an_error_and_no_signal():
    reader, writer = os.pipe()
    os.close(reader)
    for output in writer, os.open("/dev/full", os.O_WRONLY):
        result = subprocess.run([TOOL, "order", OLD, "miopen"], stdout=output,
                                stderr=subprocess.PIPE, text=True, env=environment())
        os.close(output)
        assert result.returncode == 1
        assert_mentions(result.stderr, "cannot write to standard output")


def test_links_permissions_and_pipes_stay_what_they_are(linux, tmp_path):
    linux.library("core/A")
    real = linux.manifest([{"name": "a"}])
    real.chmod(0o640)
    (tmp_path / "link").symlink_to(real)
    rocload("scan", linux.root, "--manifest", real, "--out", tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert "libA.so.1" in real.read_text()
    os.mkfifo(tmp_path / "fifo")
    rocload("scan", linux.root, "--out", tmp_path / "fifo", status=1)
    assert (tmp_path / "fifo").is_fifo()


def test_only_our_own_files_are_replaced_or_removed(tmp_path):
    rocload("generate", OLD, "--out", tmp_path, "--python")
    rocload("generate", OLD, "--out", tmp_path, "--no-explain")
    assert sorted(contents(tmp_path)) == [
        "LICENSE.rocload", "preload.json", "rocload.c", "rocload.h", "rocload_private.h",
        "rocload_table.c"]
    for name, flags in ("__init__.py", ["--python"]), ("app.c", ["--prefix", "app"]):
        (tmp_path / name).write_text("mine")
        assert_mentions(rocload("generate", OLD, "--out", tmp_path, *flags, status=1).stderr, name)
        rocload("generate", OLD, "--out", tmp_path)
        assert (tmp_path / name).read_text() == "mine"


def test_the_manifest_is_never_an_output(tmp_path):
    path = write_manifest(tmp_path / "preload.json", [])
    rocload("generate", path, "--out", tmp_path, status=2)
    rocload("scan", tmp_path, "--manifest", path, "--out", path, "--depfile", path, status=2)
    assert json.loads(path.read_text()) == {"libraries": []}
