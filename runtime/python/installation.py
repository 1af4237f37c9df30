"""The roots, and finding the files there."""

import os
import sys
from typing import Callable, Iterable

from .elf import _libc
from .entry import _OPENED, _OPTIONAL, _REQUIRED, _WINDOWS, _asked_for, _Entry
from .packages import _HOME, _ORIGIN, _REAL_ORIGIN, _UNTRUSTED, _distrusts_nothing, _Place
from .packages import _exists, _find_package, _is_planted, _names_in, _places_under
from .table import _ENTRIES, _PACKAGES, _ROOTS


class _Failure(Exception):
    """Why a library cannot be had, and the kind of exception that the caller gets for it."""

    def __init__(self, kind: "type[Exception]", library: str, reason: str, fix: str = "") -> None:
        self.kind = kind
        self.library = library
        self.reason = reason
        self.fix = fix  # if its package is not at fault, and there is nothing more to explain


def _is_traced() -> bool:
    return os.environ.get("ROCLOAD_TRACE") == "1"


def _trace(event: str, name: str, detail: str) -> None:
    print(f"rocload: {event} {name}: {detail}", file=sys.stderr)


class _Installation:
    """One root. It remembers what it has found, and looks again for what it has not.

    Threads share the pinned one with no lock. So each answer is stored whole and read once, and
    only a copy of a dict is iterated over.
    """

    is_named = False

    def __init__(self, root: str, distrusts: "Callable[[str, str], bool]") -> None:
        self.root = root
        self.distrusts = distrusts
        self.places: "dict[str, list[_Place]]" = {}
        self.paths: "dict[str, str]" = {}

    def forget_absences(self) -> None:
        self.places = {name: each for name, each in self.places.copy().items() if len(each) == 1}
        self.paths = {name: path for name, path in self.paths.copy().items() if path}

    def places_of(self, name: str) -> "list[_Place]":
        package = _ENTRIES[name].package
        if (places := self.places.get(package)) is None:
            places = self.places[package] = _find_package(package, self.root, self.distrusts)
        return places

    def find(self, name: str) -> str:
        """The library's path, or "". Of several GPU families it may be any one's."""
        if (path := self.paths.get(name)) is None:
            paths = (place.find(_ENTRIES[name], self.distrusts) for place in self.places_of(name))
            path = self.paths[name] = next(filter(None, paths), "")
        return path

    def find_untrusted(self, name: str) -> str:
        """The file that find() would give, if somebody had named the root; or ""."""
        if self.find(name) or self.distrusts is _distrusts_nothing:
            return ""
        entry = _ENTRIES[name]
        places = self.places_of(name) or _find_package(entry.package, self.root, _distrusts_nothing)
        return next(filter(None, (place.find(entry, _distrusts_nothing) for place in places)), "")

    def has(self, name: str) -> bool:
        """An untrusted file is never taken for an absence: its importer would load it."""
        return bool(self.find(name) or self.find_untrusted(name))

    def has_wheel(self) -> bool:
        """Whether one of the table's files is there, in a wheel."""
        return any(place.is_wheel for name, entry in _ENTRIES.items() if entry.package
                   for place in self.places_of(name))

    def wheel_folders(self) -> "list[str]":
        """Where the wheels have libraries. Those that others could add a file to are left out."""
        places = {
            os.path.dirname(os.path.normpath(os.path.join(place.folder, entry.paths[0]))): place
            for name, entry in _ENTRIES.items() if entry.package
            for place in self.places_of(name) if place.is_wheel and len(self.places_of(name)) == 1
        }
        return [folder for folder, place in places.items()
                if _exists(folder) and not self.distrusts(place.root, folder + "/*")]

    def wanted(self, target: str) -> "dict[str, int]":
        """In load order, with how much each is needed. What only an absent one needs is not."""
        needs: "dict[str, int]" = {}
        queue = [(name, _REQUIRED) for name in _asked_for(target)]
        for name, need in queue:
            if name in needs and need <= needs[name]:
                continue
            entry = _ENTRIES[name]
            need = min(need, _OPTIONAL) if "optional" in entry.flags else need
            if need != needs.get(name) and (need == _REQUIRED or self.has(name)):
                edges = dict.fromkeys(entry.needs, _OPENED) if need == _OPENED else entry.needs
                queue += edges.items()
            needs[name] = need
        return {name: needs[name] for name in _ENTRIES[target].order if name in needs}

    def required(self, needs: "dict[str, int]") -> "list[str]":
        """Those of the wanted libraries that must load."""
        return [name for name, need in needs.items()
                if need == _REQUIRED or (need == _OPTIONAL and self.has(name))]

    def require(self, name: str) -> str:
        """Its path, if there is just one."""
        if (path := self.find(name)) and len(self.places_of(name)) == 1:
            return path
        entry, folders = _ENTRIES[name], [place.folder for place in self.places_of(name)]
        if len(folders) > 1:
            reason = f"set ROCM_SDK_TARGET_FAMILY to choose among {', '.join(sorted(folders))}"
            raise _Failure(ModuleNotFoundError, name, reason + ", or keep only one")
        if untrusted := self.find_untrusted(name):
            raise _Failure(OSError, name, f"cannot use {untrusted}: {_UNTRUSTED}",
                           "if you trust those files, set ROCLOAD_ROOT to their root")
        if not folders:
            where = f"{self.root}, or on sys.path" if self.root == _HOME else self.root
            reason = f'{entry.file} is in package "{entry.package}", which is not installed in '
            raise _Failure(ModuleNotFoundError, name, reason + where + self.near_file(entry))
        path = os.path.normpath(os.path.join(folders[0], entry.paths[0]))
        gpu = entry.file.partition("_gfx")[2].replace("_", ".").replace("*", ".").partition(".")[0]
        if gpu and "_rocm_sdk_libraries" in path and "_rocm_sdk_libraries_gfx" not in path:
            wheel = f"rocm-sdk-device-gfx{gpu}"  # which adds its files to that wheel's folder
            reason = f'{entry.file} is in package "{wheel}", which is not installed in {folders[0]}'
            raise _Failure(ModuleNotFoundError, name, reason, f"pip install {wheel}")
        raise _Failure(FileNotFoundError, name, f"{path} does not exist{self.near_file(entry)}")

    def near_file(self, entry: _Entry) -> str:
        """A clause that names another version of an absent file, or ""."""
        start = entry.file.partition(".")[0].partition("-")[0].rstrip("*_0123456789") + "*"
        places = self.places.get(entry.package) or [
            place  # a package whose files are all renamed seems not to be installed
            for directory in _PACKAGES[entry.package].directories
            for place in _places_under(self.root, directory)
        ]
        for place in places:
            folder = os.path.dirname(os.path.join(place.folder, entry.paths[0]))
            others = [name for name in _names_in(folder, start) if name != entry.file]
            why = "" if place.is_wheel or not entry.patterns else " (patterns hold only in wheels)"
            for name in _nearest(entry.file, others):
                return f"; the nearest file is {os.path.join(folder, name)}{why}"
        return ""


def _nearest(word: str, words: "Iterable[str]") -> "list[str]":
    import difflib

    by_letters = {each.lower(): each for each in words}
    return [by_letters[each] for each in difflib.get_close_matches(word.lower(), by_letters, 1, 0)]


def _expand_origin(origin: str, rest: str) -> "list[_Installation]":
    """Nobody has named such a root, so it is not trusted blindly."""
    folder = os.path.normpath(os.path.join(origin, rest))
    top = os.path.commonpath([origin, folder])
    if _WINDOWS and rest.startswith("..") and top == os.path.dirname(top):
        return []  # every user may add folders at the top of a drive
    distrusts = (lambda top, path: True) if _is_planted(top, folder) else _is_planted
    is_real = folder == top and origin == _REAL_ORIGIN
    return [_Installation(folder if is_real else os.path.realpath(folder), distrusts)]


def _expand_root(root: str, is_set_uid: bool) -> "list[_Installation]":
    """What an item of the table's roots stands for."""
    first, _, rest = root.partition("/")
    if first.startswith("$") and is_set_uid:
        return []
    if first == "$ORIGIN":
        origins = dict.fromkeys([_REAL_ORIGIN, _ORIGIN])
        return [each for origin in origins for each in _expand_origin(origin, rest)]
    if first.startswith("$"):
        folders = [os.path.join(value, rest) for value in [os.environ.get(first[1:])] if value]
    else:
        folders = [root] if root.startswith("/") != _WINDOWS or root.startswith("//") else []
    return [_Installation(os.path.realpath(folder), _distrusts_nothing) for folder in folders]


def _nearness(installation: _Installation, name: str) -> "tuple[int, bool, bool]":
    """Between equals, the message is best about the place where wheels are installed."""
    required = installation.required(installation.wanted(name))
    has_package = any(installation.places.values()) or any(
        map(installation.find_untrusted, required)
    )
    found = sum(bool(installation.find(step)) for step in required)
    return found, has_package, installation.root == _HOME


def _installations(name: str) -> "Iterable[_Installation]":
    """That of ROCLOAD_ROOT, or else those of the table's roots. There is at least one."""
    is_set_uid = sys.platform == "linux" and bool(_libc.getauxval(23))  # AT_SECURE
    named = None if is_set_uid else os.environ.get("ROCLOAD_ROOT")
    if named and not os.path.isdir(named):
        reason = f"there is no root folder at {named}; correct ROCLOAD_ROOT"
        raise _Failure(ModuleNotFoundError, name, reason)
    each = None
    if named:
        each = _Installation(os.path.realpath(named), _distrusts_nothing)
        each.is_named = True
        yield each
    for each in (each for root in _ROOTS if not named for each in _expand_root(root, is_set_uid)):
        yield each
    if not each:
        reason = "there is no root folder" + ", since a set-uid process has no $ORIGIN" * is_set_uid
        raise _Failure(ModuleNotFoundError, name, reason)
