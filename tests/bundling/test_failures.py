"""A bundle is complete or absent, whatever happens."""

import fcntl
import itertools
import os
import resource
import shutil
import subprocess

import pytest

from harness.tools import TOOL, assert_mentions, environment

RENAME = "rename,renameat,renameat2"


def start(*words):
    return subprocess.Popen([str(word) for word in words], env=environment(), text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def each_call(scene, fault, prepare):
    """Runs with the fault at the first such call, then at the second, until it meets none."""
    for count in itertools.count(1):
        prepare()
        result = scene.with_faults(f"{fault}:when={count}")
        log = scene.root.with_name("log").read_text()
        if "(INJECTED)" not in log and "killed by" not in log:
            assert count > 1 and result.returncode == 0
            return
        yield result


@pytest.mark.parametrize("call", ["copy_file_range", "mkdir,mkdirat", "write", RENAME])
def test_a_kill_leaves_no_new_folder_or_a_whole_one(scene, call):
    wanted = scene.release("one")
    for _ in each_call(scene, f"{call}:signal=KILL",
                       lambda: shutil.rmtree(scene.out.parent, ignore_errors=True)):
        assert not scene.out.exists() or (scene.files() == wanted and scene.record.exists())
        scene.bundle()
        assert scene.files() == wanted and os.listdir(scene.out.parent) == ["out"]


@pytest.mark.parametrize("changed", ["everything", "data"])
@pytest.mark.parametrize("call", ["copy_file_range", "unlink,unlinkat", RENAME])
def test_a_kill_in_an_update_never_leaves_a_mix_or_a_library_without_its_data(scene, call, changed):
    old, new = {}, {}

    def prepare():
        shutil.rmtree(scene.out, ignore_errors=True)
        scene.release("old")
        scene.write("libs/share/db/dropped")
        scene.bundle()
        old.update(scene.files())
        (scene.root / "libs/share/db/dropped").unlink()
        if changed == "everything":
            scene.release("new")
        scene.write("libs/share/db/y", "new")
        new.update({place: text for place, text in scene.files(scene.root).items() if place in old})

    for _ in each_call(scene, f"{call}:signal=KILL", prepare):
        left = scene.files()
        assert left.items() <= old.items() or left.items() <= new.items()
        if scene.record.exists() or "libs/lib/liba.so.1" in left:
            assert left in (old, new)
        assert scene.bundle().stderr == ""
        assert scene.files() == new
        assert [path.name for path in scene.out.glob(".*")] == [scene.record.name]


@pytest.mark.parametrize("call", ["mkdir,mkdirat", RENAME])
def test_a_failed_update_is_undone(scene, call):
    scene.bundle("b", "c")
    scene.release("two")
    before = scene.snapshot()
    for result in each_call(scene, f"{call}:error=ENOSPC", lambda: None):
        assert result.returncode == 1 and "No space left" in result.stderr
        assert scene.snapshot() == before


def test_an_update_that_cannot_be_undone_says_so_and_the_next_run_mends_it(scene):
    scene.bundle()
    wanted = scene.release("two")
    result = scene.with_faults(f"{RENAME}:error=EIO:when=8+", status=1)
    assert "has no complete bundle now" in result.stderr and not scene.record.exists()
    scene.bundle()
    assert scene.files() == wanted


@pytest.mark.parametrize("is_new", [True, False])
def test_a_full_disk_leaves_all_as_it_was(scene, is_new):
    scene.out.parent.mkdir()
    if not is_new:
        scene.bundle()
    scene.release("two")
    scene.write("libs/lib/liba.so.1", "x" * 100000)
    before = scene.snapshot(scene.out.parent)
    result = scene.bundle(status=1, preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_FSIZE, (50000, 50000)))
    assert_mentions(result.stderr, "cannot copy", "liba.so.1", "File too large")
    assert scene.snapshot(scene.out.parent) == before


@pytest.mark.parametrize("answer", ["error=ENOSYS", "error=EXDEV", "retval=0"])
def test_a_kernel_that_will_not_copy_or_link(scene, answer):
    wanted = scene.release("one")
    (scene.root / "libs/share/db/z").symlink_to("y")
    wanted["libs/share/db/z"] = wanted["libs/share/db/y"] = scene.write(
        "libs/share/db/y", "".join(map(str, range(200000)))).read_text()
    scene.with_faults(f"copy_file_range:{answer}", "link,linkat:error=EPERM", status=0)
    assert scene.files() == wanted


def test_a_run_waits_its_turn_and_sees_that_the_source_has_changed_meanwhile(scene):
    scene.out.mkdir(parents=True)
    with open(scene.out / ".rocload.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = start(TOOL, *scene.words())
        assert "waiting for another rocload" in process.stderr.readline()
        scene.write("libs/share/db/y", "upgraded")
    assert "y changed while the bundle was being made" in process.communicate()[1]
    assert process.returncode == 1 and os.listdir(scene.out) == []


@pytest.mark.parametrize("is_new", [True, False])
def test_runs_at_once_take_turns(scene, is_new):
    if not is_new:
        scene.bundle("c")
    wanted = scene.release("two")
    words = scene.traced("copy_file_range:delay_exit=30000")
    processes = [start(*words) for _ in range(4)]
    said = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4
    assert sorted("; 4 copied" in text for text in said) == [False, False, False, True]
    assert scene.files() == wanted and os.listdir(scene.out.parent) == ["out"]
