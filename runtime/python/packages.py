"""Finding a package's folder: under a root as the C runtime does, and where Python imports from."""

import os
import sys
from typing import Callable, Iterable

from .entry import _WINDOWS, _Entry
from .table import _ENTRIES, _PACKAGES

_ORIGIN = os.path.dirname(os.path.abspath(__file__))
_REAL_ORIGIN = os.path.dirname(os.path.realpath(__file__))  # uv makes links into its store
# The root $ORIGIN/.., which also stands for every place that Python can import a package from.
_HOME = os.path.dirname(_ORIGIN)
if _ORIGIN != _REAL_ORIGIN:
    _HOME = os.path.realpath(_HOME)


def _matches(pattern: str, text: str) -> bool:
    """Whether the text fits a pattern in which * stands for anything."""
    first, star, rest = pattern.partition("*")
    if not star or not text.startswith(first):
        return pattern == text
    *middle, last = rest.split("*")
    text = text[len(first):]
    for part in middle:
        _, found, text = text.partition(part) if part else ("", "*", text)
        if not found:
            return False
    return text.endswith(last)


# EIO, ENOMEM, ENFILE and EMFILE, which say nothing of whether a file is there or would load.
_TRANSIENT = 5, 12, 23, 24


def _raise_if_transient(error: OSError) -> None:
    if error.errno in _TRANSIENT:
        raise error from None


def _exists(path: str) -> bool:
    try:
        return bool(os.stat(path))
    except OSError as error:
        _raise_if_transient(error)
        return False


def _names_in(folder: str, pattern: str) -> "list[str]":
    try:
        names = os.listdir(folder)
    except OSError as error:
        _raise_if_transient(error)
        return []
    if _WINDOWS:
        return [name for name in names if _matches(pattern.lower(), name.lower())]
    return [name for name in names if _matches(pattern, name)]


def _is_planted(top: str, path: str) -> bool:
    """Whether another user may have put the path there, as in a folder such as /tmp.

    From a folder that everyone may write to downwards, each part of it must exist, and belong to
    root, to this user or to this file's owner. Folders above `top` do not count.
    """
    if sys.platform == "win32":
        return False
    while not (path + "/").startswith(top.rstrip("/") + "/"):
        top = os.path.dirname(top)
    is_open = False
    for name in ["", *path[len(top):].strip("/").split("/")]:
        top = os.path.join(top, name)
        try:
            status = os.stat(top)
            is_open |= status.st_mode & 0o40002 == 0o40002  # S_IFDIR and S_IWOTH
            if is_open and {status.st_uid, os.lstat(top).st_uid} - {
                0, os.geteuid(), os.stat(__file__).st_uid
            }:
                return True
        except OSError as error:
            _raise_if_transient(error)
            return is_open
    return False


def _distrusts_nothing(top: str, path: str) -> bool:
    return False


_UNTRUSTED = "another user's files are not trusted where everyone may write"


def _is_wheel(directory: str) -> bool:
    return directory.startswith("_rocm_")


def _fit(name: str, directory: str) -> "tuple[bool, ...]":
    """Higher is better. A wheel for every GPU beats those for one family, which it replaces.

    Then the family counts, and then a name that a copy such as NAME_old has not added to.
    """
    gaps = str.maketrans("-.", "__")
    family = "_" + os.environ.get("ROCM_SDK_TARGET_FAMILY", "").lower().translate(gaps)
    words = "_" + name.lower().translate(gaps)
    fits = family != "_" and family + "_" in words + "_"
    is_exact = name in directory.replace("*", "").split("/")
    return not _matches("_rocm_*_gfx*", name), fits, fits and words.endswith(family), is_exact


def _import_roots(module: str) -> "list[str]":
    """The folders from which Python would import this package, importing nothing.

    This is importlib.util.find_spec(), without the milliseconds that importing that takes.
    """
    if module in sys.modules:
        folders = getattr(sys.modules[module], "__path__", None)
    else:
        finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(module, None) for finder in finders)), None)
        folders = spec.submodule_search_locations if spec else None
    return [os.path.dirname(os.path.abspath(folder)) for folder in folders or ()]


def _best_match(folder: str, pattern: str) -> str:
    """MIOpen*.dll is for the versions of MIOpen.dll, and never for another entry's file."""
    import re

    def stem(name: str) -> str:  # as a scan has it
        return re.sub(r"^lib|([-_.][0-9]+|0[0-9]{3,})*(\.so[.0-9]*|\.dll)?$", "", name.lower())

    def fit(name: str) -> "tuple[bool, bool, list[int]]":
        is_soname = name.partition(".so.")[2].isdigit()  # and not one of its links
        return stem(name) in own, is_soname, [int(each) for each in re.findall("[0-9]+", name)]

    versions = ("", "0", "000") if "." in pattern else ("",)  # for a star, as in hiprtc0*.dll
    own = {stem(pattern.replace("*", version)) for version in versions}
    names = [name for name in _names_in(folder, pattern if "." in pattern else "*")
             if name.lower().rstrip(".0123456789").endswith(".dll" if _WINDOWS else ".so")
             and (stem(name) in own or "." in pattern and stem(name) not in map(stem, _ENTRIES))]
    return max(sorted(names), key=fit, default="")


class _Place:
    """A folder that may be a package's."""

    def __init__(self, root: str, directory: str, name: str) -> None:
        self.root = root
        self.folder = os.path.normpath(os.path.join(root, directory))
        self.name = name  # the part of it that a * has matched
        self.is_wheel = any(map(_is_wheel, directory.replace(os.sep, "/").split("/")))

    def candidates(self, entry: _Entry) -> "Iterable[str]":
        paths = [self.folder + os.sep + path.replace("/", os.sep) for path in entry.paths]
        yield from paths
        for pattern in entry.patterns if self.is_wheel else ():
            for folder in [os.path.dirname(path) for path in paths]:
                if name := _best_match(folder, pattern):
                    yield folder + os.sep + name

    def find(self, entry: _Entry, distrusts: "Callable[[str, str], bool]") -> str:
        """The entry's file, or "". `distrusts` is asked about the root and a path under it."""
        return next((path for path in self.candidates(entry)
                     if _exists(path) and not distrusts(self.root, path)), "")


def _places_under(root: str, directory: str) -> "list[_Place]":
    parts = directory.split("/")
    for index, part in enumerate(parts):
        if "*" in part:
            before, after = parts[:index], parts[index + 1:]
            names = _names_in(os.path.join(root, *before), part)
            return [_Place(root, os.path.join(*before, name, *after), name) for name in names]
    return [_Place(root, directory, "")]


def _imported_as(module: str, rest: str) -> "list[_Place]":
    roots = _import_roots(module) if module.isidentifier() else []
    return [_Place(root, os.path.join(module, rest), module) for root in roots[:1]]


def _imported_places(
    directory: str, choose: "Callable[[list[_Place]], list[_Place]]"
) -> "list[_Place]":
    pattern, _, rest = directory.partition("/")
    plain = pattern.replace("*", "")
    if plain == pattern or _is_wheel(plain):  # no other could beat it, so sys.path is not listed
        places = choose(_imported_as(plain, rest))
        if places or plain == pattern:
            return places
    folders = (each or "." for each in sys.path if isinstance(each, str))
    modules = sorted({name for folder in folders for name in _names_in(folder, pattern)})
    return choose([each for name in modules for each in _imported_as(name, rest)])


def _find_package(
    package: str, root: str, distrusts: "Callable[[str, str], bool]"
) -> "list[_Place]":
    """Its place; or none if it is not installed, or several if no GPU family chooses."""

    def holds_package(place: _Place) -> bool:
        return _exists(place.folder) and any(
            place.find(entry, distrusts) for entry in _ENTRIES.values() if entry.package == package
        )

    def choose(places: "list[_Place]") -> "list[_Place]":
        places = [place for place in places if holds_package(place)]
        if len(places) < 2:
            return places
        fits = [_fit(place.name, directory) for place in places]
        return [place for place, fit in zip(places, fits) if fit == max(fits)]

    directories = _PACKAGES[package].directories
    searches = [(directory, False) for directory in directories]
    if root == _HOME:
        imports = [(directory, True) for directory in directories if directory != "."]
        # Which wheel counts is for Python to say, unless this package is part of another.
        first = [each for each in imports if _is_wheel(each[0]) and "." not in __name__]
        searches = first + searches + [each for each in imports if each not in first]
    for directory, is_imported in searches:
        if is_imported:
            chosen = _imported_places(directory, choose)
        else:
            chosen = choose(_places_under(root, directory))
        if chosen:
            return chosen
    return []
