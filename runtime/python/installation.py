"""Choosing a root, and finding the files there."""

import os

from .entry import _WINDOWS
from .packages import _HOME, _ORIGIN, _Place, _find_package, _names_in
from .table import _ENTRIES, _ROOTS


class _Failure(Exception):
    """Why a library cannot be had, and the kind of exception that the caller gets for it."""

    def __init__(self, kind: "type[Exception]", library: str, reason: str) -> None:
        self.kind = kind
        self.library = library
        self.reason = reason


class _Installation:
    """One root. It remembers what it has found, and looks again for what it has not."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.places: "dict[str, list[_Place]]" = {}
        self.paths: "dict[str, str]" = {}

    def forget_absences(self) -> None:
        self.places = {name: places for name, places in self.places.items() if len(places) == 1}
        self.paths = {name: path for name, path in self.paths.items() if path}

    def folders(self, name: str) -> "list[str]":
        package = _ENTRIES[name].package
        if package not in self.places:
            self.places[package] = _find_package(package, self.root)
        return [place.folder for place in self.places[package]]

    def find(self, name: str) -> str:
        """The library's path, or "". Of several GPU families it may be any one's."""
        if name not in self.paths:
            paths = (
                os.path.normpath(os.path.join(folder, path))
                for folder in self.folders(name)
                for path in _ENTRIES[name].paths
            )
            self.paths[name] = next(filter(os.path.exists, paths), "")
        return self.paths[name]

    def require(self, name: str) -> str:
        entry, folders = _ENTRIES[name], self.folders(name)
        if len(folders) > 1:
            reason = f"set ROCM_SDK_TARGET_FAMILY to choose among {', '.join(sorted(folders))}"
            raise _Failure(ModuleNotFoundError, name, reason)
        if not folders:
            where = f"{self.root}, or on sys.path" if self.root == _HOME else self.root
            reason = f'{entry.file} is in package "{entry.package}", which is not installed in '
            raise _Failure(ModuleNotFoundError, name, reason + where)
        if not self.find(name):
            path = os.path.normpath(os.path.join(folders[0], entry.paths[0]))
            raise _Failure(FileNotFoundError, name, f"{path} does not exist{_nearest_file(path)}")
        return self.find(name)


def _nearest(word: str, words: "list[str]", cutoff: float) -> "list[str]":
    import difflib

    return difflib.get_close_matches(word, words, 1, cutoff)


def _nearest_file(path: str) -> str:
    folder, file = os.path.split(path)
    nearest = _nearest(file, _names_in(folder, "*"), 0.6)
    return f"; the nearest file there is {nearest[0]}" if nearest else ""


def _expand_root(root: str) -> "list[str]":
    first, _, rest = root.partition("/")
    if first == "$ORIGIN":  # this file may be a link into a store, as uv makes
        origins = [os.path.dirname(os.path.realpath(__file__)), _ORIGIN]
        return [os.path.normpath(os.path.join(origin, rest)) for origin in origins]
    if first.startswith("$"):
        value = os.environ.get(first[1:])
        return [os.path.join(value, rest)] if value else []
    return [root] if os.path.isabs(root) and bool(os.path.splitdrive(root)[0]) == _WINDOWS else []


def _rank(installation: _Installation, name: str) -> "tuple[bool, int, bool]":
    """Whether it has all that a preload requires; and if not, how near it comes."""
    steps = [(step, need) for step, need in _ENTRIES[name].steps if need != "opened"]
    found = sum(bool(installation.find(step)) for step, _ in steps)
    is_whole = all(installation.find(step) for step, need in steps if need == "required")
    return is_whole and found > 0, found, any(installation.places.values())


def _choose_installation(name: str) -> _Installation:
    """That of ROCLOAD_ROOT, or else the first that is whole, or else the one that comes nearest."""
    named = os.environ.get("ROCLOAD_ROOT")
    if named and not os.path.isdir(named):
        reason = f"there is no root folder at {named}; correct ROCLOAD_ROOT"
        raise _Failure(ModuleNotFoundError, name, reason)
    if named:
        return _Installation(os.path.realpath(named))
    tried: "dict[str, _Installation]" = {}
    for written in _ROOTS:
        for folder in _expand_root(written):
            root = os.path.realpath(folder)
            if root not in tried:
                tried[root] = _Installation(root)
                if _rank(tried[root], name)[0]:
                    return tried[root]
    # Between equals, the message is best about the place where wheels are installed.
    return max(tried.values(), key=lambda each: (_rank(each, name), each.root == _HOME))
