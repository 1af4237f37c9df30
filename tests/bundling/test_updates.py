"""A second run, and whose files a run may touch."""

import os
import shutil

import pytest

from harness.tools import assert_mentions


def test_a_second_run_touches_nothing(either):
    either.bundle()
    before = either.snapshot()
    assert "0 copied, 0 removed" in either.bundle().stdout
    assert either.snapshot() == before


def test_a_changed_source_is_copied_again_even_with_the_same_size_and_time(either):
    wanted = either.release("one")
    either.bundle()
    before = either.snapshot()
    path = either.root / "libs/share/db/y"
    old = path.stat()
    path.with_name("next").write_text(path.read_text().upper())
    os.utime(path.with_name("next"), ns=(old.st_atime_ns, old.st_mtime_ns))
    path.with_name("next").replace(path)
    assert "1 copied, 0 removed" in either.bundle().stdout
    assert either.files() == {**wanted, "libs/share/db/y": path.read_text()}
    assert {each.name for each, facts in either.snapshot().items() if facts != before[each]} == {
        "y", either.record.name}


def test_read_only_files_are_replaced(either):
    for name in "one", "two":
        wanted = either.release(name)
        for place in wanted:
            (either.root / place).chmod(0o444)
        assert either.bundle().stderr == ""
        assert either.files() == wanted


def test_a_removed_copy_comes_back(either):
    either.bundle()
    wanted = either.files()
    shutil.rmtree(either.out / "libs/share")
    assert "2 copied" in either.bundle().stdout
    assert either.files() == wanted


def test_what_is_no_longer_wanted_goes_and_the_application_s_files_stay(either):
    own = {"app": "mine", "core/lib/libapp.so": "mine"}
    (either.out / "core/lib").mkdir(parents=True)
    (either.out / "extra").mkdir()
    for place, text in own.items():
        (either.out / place).write_text(text)
    either.bundle("a", "c")
    own["libs/share/db/cache"] = "added later"
    (either.out / "libs/share/db/cache").write_text("added later")
    assert "0 copied, 4 removed" in either.bundle("b").stdout
    assert either.files() == {**own, "core/lib/libb.so.1": "one core/lib/libb.so.1"}
    assert (either.out / "extra").is_dir()
    assert not any((either.out / place).exists() for place in ("extra/lib", "libs/lib"))


def test_a_file_that_someone_has_changed_stays(either):
    either.bundle()
    changed = either.out / "libs/lib/liba.so.1"
    changed.write_bytes(changed.read_bytes().replace(b"one libs", b"ONE LIBS"))
    before = either.snapshot()
    assert_mentions(either.bundle(status=1).stderr, "liba.so.1 is not overwritten", "has changed")
    assert either.snapshot() == before
    assert "liba.so.1 is no longer needed, but stays" in either.bundle("b").stderr
    assert either.bundle("b").stderr == ""
    assert set(either.files()) == {"core/lib/libb.so.1", "libs/lib/liba.so.1"}


@pytest.mark.parametrize("place", ["core/lib/libb.so.1", "core/lib", "core/lib/libb.so.1/inside"])
def test_another_s_file_is_never_replaced(either, place):
    (either.out / place).parent.mkdir(parents=True)
    (either.out / place).write_text("mine")
    before = either.snapshot()
    assert_mentions(either.bundle(status=1).stderr, "rocload did not write it")
    assert either.snapshot() == before


def test_another_s_file_with_the_same_bytes_will_do_and_stays_theirs(either):
    size = either.size_of(either.release("one"))
    shutil.copytree(either.root / "core", either.out / "core")
    assert f"4 files, {size}; 3 copied" in either.bundle().stdout
    either.bundle("c")
    assert set(either.files()) == {"core/lib/libb.so.1", "extra/lib/libc1.so.1"}


def test_a_copy_of_a_bundle_that_lost_its_times_is_still_rocload_s(either, tmp_path):
    for place in either.release("one"):
        os.utime(either.root / place, (1000, 1000))
    either.bundle()
    either.out = shutil.copytree(either.out, tmp_path / "copy", copy_function=shutil.copyfile)
    assert "0 copied" in either.bundle().stdout
    wanted = either.release("two")
    either.bundle()
    assert either.files() == wanted


def test_a_file_and_a_folder_change_places(either):
    either.bundle()
    shutil.rmtree(either.root / "libs/share/db")
    for place in "libs/share/db/deep", "libs/share/db/y/z":
        either.write(place)
    either.bundle()
    assert either.files(either.out / "libs") == either.files(either.root / "libs")


@pytest.mark.parametrize("out", ["root", "root/new/deep", "root/libs/share/db", ".",
                                 "new/../root/x", "to_root", "to_root/new", "to_nothing"])
def test_the_folder_and_the_root_must_be_apart(either, tmp_path, out):
    (tmp_path / "to_root").symlink_to("root")
    (tmp_path / "to_nothing").symlink_to("root/new")
    either.words()
    before = either.snapshot(tmp_path).keys(), either.snapshot(either.root)
    # Wine shows no link as one, and cannot make a folder through a dangling one.
    status = 1 if (either.host, out) == ("windows", "to_nothing") else 2
    either.bundle(out=tmp_path / out, status=status)
    assert (either.snapshot(tmp_path).keys(), either.snapshot(either.root)) == before


@pytest.mark.parametrize("linked, out", [
    ("core/lib", "away"), ("core/lib", "away/moved/new"), ("core/lib/libb.so.1", "away"),
    ("libs/share/db/deep", "away/moved/new"), ("libs/share/db/y", "away")])
def test_a_link_in_the_root_must_not_lead_to_the_folder(scene, tmp_path, linked, out):
    (tmp_path / "away").mkdir()
    (scene.root / linked).symlink_to((scene.root / linked).rename(tmp_path / "away/moved"))
    before = scene.snapshot(tmp_path / "away")
    assert "lies in the other" in scene.bundle(out=tmp_path / out, status=2).stderr
    assert scene.snapshot(tmp_path / "away") == before


@pytest.mark.parametrize("place", ["core", "core/lib/libb.so.1", ".rocload-bundle"])
def test_nothing_is_written_through_a_link_in_the_folder(scene, place):
    scene.bundle()
    (scene.out / place).rename(scene.out.with_name("aside"))
    (scene.out / place).symlink_to(scene.root / place)
    scene.release("two")
    before = scene.snapshot(scene.root), scene.snapshot()
    assert str(scene.out / place) in scene.bundle(status=1).stderr
    assert (scene.snapshot(scene.root), scene.snapshot()) == before


def test_the_folder_itself_may_be_a_link(scene, tmp_path):
    (tmp_path / "link").symlink_to(scene.out)
    for name in "one", "two":
        wanted = scene.release(name)
        scene.bundle(out=tmp_path / "link")
        assert scene.files() == wanted and (tmp_path / "link").is_symlink()


def test_a_link_in_place_of_the_staging_folder_is_not_followed(scene):
    scene.bundle()
    (scene.out / ".rocload-staging").symlink_to(scene.root)
    wanted = scene.release("two")
    before = scene.snapshot(scene.root)
    scene.bundle()
    assert scene.files() == wanted and scene.snapshot(scene.root) == before


def claim(scene, place, path):
    """Adds a line to the record that fits the file at `path`."""
    with scene.record.open("a") as record:
        record.write(f"{path.stat().st_size:x}-{path.stat().st_mtime_ns:x} 0 {place}\n")


@pytest.mark.parametrize("place", ["../victim", "core/../../victim", "{}/victim", "./../victim"])
def test_a_record_cannot_name_a_file_outside(either, place):
    either.bundle()
    victim = either.out.with_name("victim")
    victim.write_text("mine")
    os.utime(victim, (1000, 1000))
    claim(either, place.format(victim.parent), victim)
    assert "is damaged" in either.bundle(status=1).stderr
    assert victim.exists()


def test_a_record_cannot_reach_a_file_through_a_link(scene):
    scene.bundle()
    victim, inside = scene.root / "extra/lib/libc1.so.1", scene.out / "inside"
    (scene.out / "link").symlink_to(victim.parent)
    inside.touch()
    claim(scene, "link/libc1.so.1", victim)
    claim(scene, "inside", inside)
    scene.bundle()
    assert victim.exists() and not inside.exists()


@pytest.mark.parametrize("text", ["", "notes\n", "rocload bundle 2\n", "rocload bundle 1\nx y",
                                  "rocload bundle 1\nx\n", "rocload bundle 1\n\0x y z\n",
                                  "rocload bundle 1\nx y \n", "rocload bundle 1\nx y a//b\n",
                                  "rocload bundle 1\nx y .rocload.lock\n"])
def test_a_damaged_record_stops_the_run(scene, text):
    scene.bundle()
    scene.record.write_text(text)
    before = scene.snapshot()
    assert f"{scene.record} is damaged" in scene.bundle(status=1).stderr
    assert scene.snapshot() == before
