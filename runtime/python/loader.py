"""Loading the table's lists with ctypes alone. The generator has put them in order."""

import os
import sys
from typing import Any, Iterable

from .entry import _WINDOWS, _asked_for, _Entry
from .installation import _choose_installation, _Failure, _Installation, _nearest, _Untrusted
from .process import _identity, _inspect, _Process
from .table import _ENTRIES, _PACKAGES, __version__

_pinned: "_Installation | None" = None  # the first that a file was loaded from
_identities: "dict[str, tuple[int, int]]" = {}  # of its files that are loaded


class _Conflict(_Failure):
    """Unlike any other failure, it is one even in a library that is only opened at run time."""


class _Preload:
    """One call's work."""

    installation: _Installation
    target: str  # the name that is being preloaded

    def __init__(self, rtld_global: bool, reuse: bool) -> None:
        self.rtld_global = rtld_global
        self.reuse = reuse
        self.process = _Process()
        self.is_traced = os.environ.get("ROCLOAD_TRACE") == "1"
        self.loaded: "dict[str, str]" = {}  # by name, the path of the file that is in use
        self.begun: "set[str]" = set()  # the lists, since two libraries may open each other
        self.postponed: "set[str]" = set()

    def preload(self, name: str) -> None:
        installation = _pinned
        if not _look_up(name).steps:
            return
        self.target = name
        for each in _asked_for(name):  # which may have to become global
            self.loaded.pop(each, None)
        try:
            self.installation = installation = installation or _choose_installation(name)
            if not _is_skipped(name, installation):
                self.run(name)
        except _Failure as failure:
            raise _exception(failure, name, installation) from None

    def trace(self, event: str, name: str, detail: str) -> None:
        if self.is_traced:
            print(f"rocload: {event} {name}: {detail}", file=sys.stderr)

    def check(self, name: str) -> "tuple[tuple[int, int], str]":
        """Returns its file's identity, and the path of a loaded copy that stands in, or ""."""
        entry, path = _ENTRIES[name], self.installation.require(name)
        try:
            if name in _identities and _identity(os.stat(path)) == _identities[name]:
                return _identities[name], ""
            identity, is_truncated = _inspect(path)
        except OSError as error:
            raise _Failure(OSError, name, f"cannot read {path}: {error.strerror}") from None
        is_replaced = _identities.get(name, identity) != identity
        other = path if is_replaced else self.process.other_copy(entry.file, path)
        if other and not self.reuse and "reuse" not in entry.flags:
            loaded = "the file that it has replaced" if is_replaced else other
            raise _Conflict(
                OSError, name,
                f"{path} conflicts with {loaded}, which is already loaded; preload before that "
                "copy is loaded, or if it will do, pass reuse=True",
            )
        if is_truncated and not other:
            raise _Failure(OSError, name, f"{path} is truncated")
        return identity, other

    def load(self, name: str, identity: "tuple[int, int]", other: str) -> None:
        global _pinned
        path = other or self.installation.find(name)
        is_asked_for = name in _asked_for(self.target)
        is_global = "global" in _ENTRIES[name].flags or (self.rtld_global and is_asked_for)
        event = "reused" if other else "present" if name in _identities else "loaded"
        try:
            try:
                self.process.load(path, is_global)
            except OSError as error:
                if not self.is_underlinked(name, str(error)):
                    raise
                self.process.load(path, is_global, is_lazy=True)
                event = "lazy"
        except OSError as error:
            raise _Failure(OSError, name, f"{path} did not load ({error})") from None
        if not other:
            _identities[name] = identity
        _pinned = _pinned or self.installation
        self.loaded[name] = path
        self.trace(event, name, path)

    def is_underlinked(self, name: str, reason: str) -> bool:
        """A dependency may count on its importers for symbols that it does not link itself."""
        if ": undefined symbol: " not in reason or name == self.target:
            return False
        steps = self.installation.steps(self.target, set())
        return name not in _asked_for(self.target) or any(
            name in _ENTRIES[step].needs for step, _ in steps if self.installation.find(step)
        )

    def try_opened(self, name: str) -> None:
        lacks = [step for step, need in _ENTRIES[name].steps
                 if need == "required" and step in self.postponed and step not in self.loaded]
        if lacks:  # the loader might find a foreign file for it
            return self.trace("skipped", name, f"it needs {lacks[0]}, which has not loaded")
        try:
            self.run(name)
        except _Conflict:
            raise
        except _Failure as failure:
            self.trace("skipped", name, failure.reason)

    def try_load(self, name: str, identity: "tuple[int, int]", other: str) -> None:
        """An importer may yet load what fails here, by its own search path."""
        try:
            self.load(name, identity, other)
        except _Failure as failure:
            if self.postponed.isdisjoint(_ENTRIES[name].needs) and not self.is_underlinked(
                name, failure.reason
            ):
                raise
            self.postponed.add(name)

    def run(self, name: str) -> None:
        """Checks every file of a list, and then loads them."""
        self.begun.add(name)
        steps = self.installation.steps(name, set())
        steps = [(step, need) for step, need in steps if step not in self.loaded]
        checked = {step: self.check(step) for step, need in steps if need == "required"}
        folders = self.add_folders_of_cycles(list(checked))
        try:
            for step, need in steps:
                if step in self.loaded:
                    continue
                if need == "required":
                    self.try_load(step, *checked[step])
                elif not self.installation.has(step):
                    self.trace("skipped", step, "it is not installed")
                elif step not in self.begun and step not in checked:
                    self.try_opened(step)
            for step in checked:
                if step not in self.loaded:
                    self.load(step, *self.check(step))
        finally:
            for folder in folders:
                folder.close()

    def add_folders_of_cycles(self, names: "list[str]") -> "list[Any]":
        """No order suits an import cycle, so Windows is told where its members are."""
        return [
            getattr(os, "add_dll_directory")(os.path.dirname(self.installation.find(name)))
            for name in names
            if _WINDOWS and "cycle" in _ENTRIES[name].flags
        ]


def _look_up(name: str) -> _Entry:
    if name not in _ENTRIES:
        version = f" (version {__version__})" if __version__ else ""
        nearest = "".join(f'; the nearest name is "{each}"'
                          for each in _nearest(name, list(_ENTRIES)))
        raise ModuleNotFoundError(f'"{name}" is not in this table{version}{nearest}')
    return _ENTRIES[name]


def _explain_command(installation: _Installation, name: str, user: str) -> str:
    """Each --path stands for the preload of the libraries that are there."""
    import shlex

    places = installation.places_of(name)
    words = ["rocload", "explain", installation.find(user) or _ENTRIES[user].file,
             "--root", places[0].root if places else installation.root]
    paths = [installation.find(step) for step, _ in _ENTRIES[user].steps if step != user]
    for folder in dict.fromkeys(os.path.dirname(path) for path in paths if path):
        words += ["--path", folder]
    if _WINDOWS:
        return " ".join(f'"{word}"' if " " in word else word for word in words)
    return shlex.join(words)


def _exception(failure: _Failure, target: str, installation: "_Installation | None") -> Exception:
    """It says who needed the library, how to install it, and how to learn more."""
    name = failure.library
    steps = [step for step, _ in reversed(_ENTRIES[target].steps)]
    users = [each for each in [*steps, *_ENTRIES]
             if _ENTRIES[each].package and name in _ENTRIES[each].needs]
    user = users[0] if users and name not in _asked_for(target) else name
    needed_by = f", needed by {user} ({_ENTRIES[user].file})" if user != name else ""
    lines = [f"{name}{needed_by}: {failure.reason}"]
    if isinstance(failure, _Untrusted):
        lines.append("  try:      if you trust those files, set ROCLOAD_ROOT to their root")
    elif installation:
        hint = _PACKAGES[_ENTRIES[name].package].hint
        if hint and not isinstance(failure, _Conflict):
            lines.append(f"  try:      {hint}")
        lines.append(f"  for more: {_explain_command(installation, name, user)}")
    return failure.kind("\n".join(lines))


def _is_skipped(name: str, installation: _Installation) -> bool:
    return "optional" in _ENTRIES[name].flags and not installation.has(name)


def _root_of(name: str) -> str:
    """The root that a preload would use, or ""."""
    try:
        return (_pinned or _choose_installation(name)).root
    except _Failure:
        return ""


def _find(names: "tuple[str, ...]") -> "list[str]":
    paths = []
    shared = _pinned
    if shared:
        shared.forget_absences()
        shared.paths.clear()
    for name in names:
        entry, installation = _look_up(name), shared
        if "list" in entry.flags:
            raise ModuleNotFoundError(f"{name}: a list has no file of its own")
        if not entry.package:
            continue
        try:
            installation = installation or _choose_installation(name)
            if not _is_skipped(name, installation):
                paths.append(installation.require(name))
                shared = installation
        except _Failure as failure:
            raise _exception(failure, name, installation) from None
    return paths


def _preload(names: "Iterable[str]", rtld_global: bool, reuse: bool) -> "Iterable[dict[str, str]]":
    """Yields, for each name in turn, the paths of the libraries that its preload came to."""
    preload = _Preload(rtld_global, reuse)
    if _pinned:
        _pinned.forget_absences()
    for name in names:
        preload.preload(name)
        yield preload.loaded
