"""Choosing a root, and finding the files there."""

import os

from .entry import _WINDOWS, _Entry, _stem
from .packages import _HOME, _ORIGIN, _REAL_ORIGIN, _Place
from .packages import _find_file, _find_package, _names_in, _places_under
from .table import _ENTRIES, _PACKAGES, _ROOTS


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

    def steps(self, name: str, taken: "set[str]") -> "list[tuple[str, str]]":
        """A preload list, with each installed optional library's own list in its place."""
        taken.add(name)
        steps = []
        for step, need in _ENTRIES[name].steps:
            if need != "optional" or not self.find(step):
                steps.append((step, need))
            elif step not in taken:
                steps += self.steps(step, taken)
        return steps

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
            raise _Failure(ModuleNotFoundError, name, reason + where + self.near_file(entry))
        path = os.path.normpath(os.path.join(folders[0], entry.paths[0]))
        raise _Failure(FileNotFoundError, name, f"{path} does not exist{_near_file([path])}")

    def near_file(self, entry: _Entry) -> str:
        """If all of a package's files are renamed, it seems not to be installed."""
        return _near_file([
            os.path.join(place.folder, entry.paths[0])
            for directory in _PACKAGES[entry.package].directories
            for place in _places_under(self.root, directory)
        ])


def _nearest(word: str, words: "list[str]") -> "list[str]":
    import difflib

    return difflib.get_close_matches(word, words, n=1, cutoff=0)


def _near_file(paths: "list[str]") -> str:
    """A clause that names another version of an absent file, or ""."""
    for path in paths:
        folder, file = os.path.split(path)
        others = [name for name in _names_in(folder, _stem(file) + "*") if name != file]
        for name in _nearest(file, others):
            return f"; the nearest file is {os.path.join(folder, name)}"
    return ""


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
    required = [step for step, need in installation.steps(name, set()) if need == "required"]
    found = sum(bool(installation.find(step)) for step in required)
    return 0 < found == len(required), found, any(installation.places.values())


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
