import functools
import os
import tempfile
from pathlib import Path

import pytest

from harness.real import windows_generator
from harness.tools import TOOL, need, rocload, run, windows_path, wine
from harness.trees import Tree

RECORD = ".rocload-bundle"


@functools.lru_cache(maxsize=None)
def library_start():
    """A real library, which loads whatever bytes are added to it."""
    with tempfile.TemporaryDirectory() as folder:
        return Tree(folder, "linux").library("./any", soname=False).path.read_bytes()


def text_of(path):
    return path.read_bytes().removeprefix(library_start()).decode()


class Scene:
    """A tree in which "a" needs "b" and has a folder of data, and a place for its bundle."""

    def __init__(self, folder, host="linux"):
        self.tree = Tree(folder / "root", "linux")
        self.root, self.out, self.host = self.tree.root, folder / "dist" / "out", host
        self.entries = [
            {"name": "a", "package": "libs", "soname": "liba.so.1", "dependencies": ["b"],
             "data": {"db": "share/db"}},
            {"name": "b", "package": "core", "soname": "libb.so.1"},
            {"name": "c", "package": "extra", "soname": "libc1.so.1"}]
        self.write("extra/lib/libc1.so.1")
        self.release("one")

    def write(self, place, text=None):
        """A library has the text at its end."""
        path = self.root / place
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        start = library_start() if path.match("lib*.so*") else b""
        path.write_bytes(start + (text or place).encode())
        return path

    def release(self, name):
        """Rewrites each file that "a" needs. Returns what its bundle should hold."""
        places = ["core/lib/libb.so.1", "libs/lib/liba.so.1", "libs/share/db/deep/x",
                  "libs/share/db/y"]
        return {place: text_of(self.write(place, f"{name} {place}")) for place in places}

    def words(self, *words, root=None, out=None):
        return ["bundle", self.tree.manifest(self.entries), *(words or ["a"]),
                "--platform", "linux", "--root", root or self.root, "--out", out or self.out]

    def bundle(self, *words, root=None, out=None, **options):
        words = self.words(*words, root=root, out=out)
        if self.host == "linux":
            return rocload(*words, **options)
        return wine(windows_generator(), *(windows_path(word) if isinstance(word, Path) else word
                                           for word in words), **options)

    def traced(self, *faults):
        """The words that run it with the kernel's answers to some system calls changed."""
        need("strace")
        return ["strace", "-o", self.root.with_name("log"), "-E", "ASAN_OPTIONS=detect_leaks=0",
                *(word for fault in faults for word in ("-e", f"inject={fault}")), TOOL,
                *self.words()]

    def with_faults(self, *faults, status=None):
        return run(*self.traced(*faults), status=status)

    def files(self, folder=None):
        """The text of each file of the bundle, but for rocload's own."""
        folder = folder or self.out
        return {str(path.relative_to(folder)): text_of(path) for path in folder.rglob("*")
                if path.is_file() and not str(path.relative_to(folder)).startswith(".rocload")}

    def size_of(self, places):
        """That of some files of the tree, as a bundle gives it."""
        return f"{sum((self.root / place).stat().st_size for place in places) / 1024:.1f} KiB"

    def snapshot(self, folder=None):
        """It changes if anything there is made, removed, replaced or written."""
        def facts(path):
            status = os.lstat(path)
            return None if path.is_dir() else (status.st_ino, status.st_mtime_ns, status.st_size)

        return {path: facts(path) for path in (folder or self.out).rglob("*")}

    @property
    def record(self):
        return self.out / RECORD


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path)


@pytest.fixture(params=["linux", "windows"])
def either(request, tmp_path):
    """The same, once for each build of rocload."""
    return Scene(tmp_path, request.param)
