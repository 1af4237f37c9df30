"""Choosing a root, and finding the files there."""

import os

from .entry import _WINDOWS, _stem
from .packages import _HOME, _ORIGIN, _REAL_ORIGIN, _find_file, _find_package, _names_in, _Place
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

    def places_of(self, name: str) -> "list[_Place]":
        package = _ENTRIES[name].package
        if package not in self.places:
            self.places[package] = _find_package(package, self.root)
        return self.places[package]

    def find(self, name: str) -> str:
        """The library's path, or "". Of several GPU families it may be any one's."""
        if name not in self.paths:
            self.paths[name] = ""
            for place in self.places_of(name):
                self.paths[name] = self.paths[name] or _find_file(place.folder, _ENTRIES[name])
        return self.paths[name]

    def require(self, name: str) -> str:
        """Its path, if there is just one."""
        if self.find(name) and len(self.places_of(name)) == 1:
            return self.paths[name]
        entry, folders = _ENTRIES[name], [place.folder for place in self.places_of(name)]
        if len(folders) > 1:
            reason = f"set ROCM_SDK_TARGET_FAMILY to choose among {', '.join(sorted(folders))}"
            raise _Failure(ModuleNotFoundError, name, reason)
        if not folders:
            where = f"{self.root}, or on sys.path" if self.root == _HOME else self.root
            reason = f'{entry.file} is in package "{entry.package}", which is not installed in '
            raise _Failure(ModuleNotFoundError, name, reason + where)
        path = os.path.normpath(os.path.join(folders[0], entry.paths[0]))
        raise _Failure(FileNotFoundError, name, f"{path} does not exist{_nearest_file(path)}")


def _nearest(word: str, words: "list[str]") -> "list[str]":
    import difflib

    return difflib.get_close_matches(word, words, n=1, cutoff=0)


def _nearest_file(path: str) -> str:
    folder, file = os.path.split(path)
    nearest = _nearest(file, _names_in(folder, _stem(file) + "*"))
    return f"; the nearest file there is {nearest[0]}" if nearest else ""


def _expand_root(root: str) -> "list[str]":
    """The real paths that an item of the table's roots stands for."""
    first, _, rest = root.partition("/")
    if first == "$ORIGIN" and _ORIGIN == _REAL_ORIGIN and rest in ("", ".."):
        return [_HOME if rest else _ORIGIN]
    if first == "$ORIGIN":
        folders = [os.path.normpath(os.path.join(each, rest)) for each in (_REAL_ORIGIN, _ORIGIN)]
    elif first.startswith("$"):
        folders = [os.path.join(value, rest) for value in [os.environ.get(first[1:])] if value]
    else:
        folders = [root] if root.startswith("/") != _WINDOWS or root.startswith("//") else []
    return [os.path.realpath(folder) for folder in folders]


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
        for root in _expand_root(written):
            if root not in tried:
                tried[root] = _Installation(root)
                if _rank(tried[root], name)[0]:
                    return tried[root]
    # Between equals, the message is best about the place where wheels are installed.
    return max(tried.values(), key=lambda each: (_rank(each, name), each.root == _HOME))
