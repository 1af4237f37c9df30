"""The files of one name under one root: checking them, and handing them to the loader."""

import os
from typing import Container

from .elf import _DT_RPATH, _DT_RUNPATH, _DT_SONAME, _Damage, _File, _identity
from .entry import _OPENED, _REQUIRED, _WINDOWS, _asked_for
from .installation import _Failure, _Installation, _trace
from .packages import _raise_if_transient
from .process import _loaded, _loaded_copy, _loaded_singletons, _open, _open_helper, _Refusal
from .process import _is_in_ld_preload, _path_of, _singleton_of
from .table import _ENTRIES, _HAS_IMPORTS

_held: "dict[str, _File]" = {}  # the pinned root's files that are loaded, by entry
# Most lookups would have to pass these. The first two are in the program's scope, which is searched
# before any other; and glibc 2.34 has emptied the rest.
_NEED_NO_PLACE = ("libc.so.", "ld-linux", "libdl.so.", "libpthread.so.", "librt.so.")


class _Conflict(_Failure):
    """Unlike any other failure, it is one even in a library that is only opened at run time."""


class _Undone(_Failure):
    """The loader has refused several files at once, and kept none."""


class _Plan:
    """Making one checks its files, and loads nothing."""

    def __init__(
        self, installation: _Installation, needs: "dict[str, int]", reusable: "Container[str]"
    ) -> None:
        self.installation = installation
        self.needs = needs
        self.files: "dict[str, _File]" = {}  # in load order, less those that are skipped
        self.events: "dict[str, str]" = {}  # of each of those: loaded, present or reused
        self.skipped: "dict[str, str]" = {}  # why, for each that is there and cannot be used
        self.paths: "dict[str, str]" = {}  # of those that have been loaded
        self.globals: "list[str]" = []  # at the caller's wish
        self.rivals: "dict[str, str]" = {}  # the path of another version that is to stand in
        self.singletons: "list[str] | None" = None  # the loaded ones, once that matters
        for name in installation.required(needs):
            installation.require(name)
        for name in filter(installation.has, self.needs):
            try:
                self.files[name], self.events[name] = self.check(name, name in reusable)
            except _Failure as failure:
                self.skip(failure)
        for name, path in self.rivals.items():  # the loader would find a second one for a new file
            if any(name in _ENTRIES[user].needs and self.events[user] == "loaded"
                   for user in self.files):
                reason = f"{installation.find(name)} conflicts with {path}, which is already loaded"
                raise _Conflict(OSError, name, reason)
        self.skip_dependents()
        # The table knows only the imports of files that a scan has read. The loader finds the rest.
        is_exact = all(installation.find(name).endswith(_ENTRIES[name].file) for name in self.files)
        self.folders = [] if is_exact and _HAS_IMPORTS else installation.wheel_folders()
        for name, entry in () if is_exact else _ENTRIES.items():  # HIP may well be among the rest
            is_unchecked = name not in needs and name not in _held
            if is_unchecked and _singleton_of(entry.file) and installation.find(name):
                self.check(name, name in reusable)

    def check(self, name: str, reuse: bool) -> "tuple[_File, str]":
        """Looks for what the loader would not survive or notice: damage, and another copy."""
        entry, file = _ENTRIES[name], _File(self.installation.require(name))
        may_reuse, fault = reuse or "reuse" in entry.flags, ""
        held = _held.get(name)  # once, since another thread may be loading it
        stem = _singleton_of(entry.file)
        if stem and self.singletons is None:
            self.singletons = _loaded_singletons()
        copies = [path for path in self.singletons or ()
                  if _singleton_of(os.path.basename(path)) == stem]
        if len(copies) > 1:
            raise _Conflict(OSError, name, f"two copies are loaded already, {copies[0]} and "
                            f"{copies[1]}; a process has room for one")
        try:
            if held and held.identity == _identity(os.stat(file.path)):
                return held, "present"
            file.read()
        except _Damage as damage:
            fault = f"{file.path} is {damage}"
        except OSError as error:
            _raise_if_transient(error)
            fault = f"cannot read {file.path}: {error.strerror}"
            if not may_reuse:  # a loaded copy may be that very file
                raise _Failure(OSError, name, fault) from None
        other, is_same = _loaded_copy(os.path.basename(file.path), file)
        if held:  # which Windows would take for the file that has replaced it
            other = held.path
        elif is_same:
            return file, "present"
        elif copies and not other:
            other = self.rivals[name] = copies[0]
        rivals = [each.path for each in self.files.values()
                  if file.soname and each.soname == file.soname and each.identity != file.identity]
        if other and not may_reuse and name not in self.rivals:
            may_reuse = self.is_overridden(name, other)
        if may_reuse and (other or rivals):
            stand_in = _File(other or rivals[0])
            stand_in.soname = file.soname
            return stand_in, "reused"
        if other:
            loaded = "the file that it has replaced" if other == file.path else other
            raise _Conflict(
                OSError, name,
                f"{file.path} conflicts with {loaded}, which is already loaded; preload before "
                "that copy is loaded, or if it will do, set ROCLOAD_REUSE=1 or pass reuse=True",
            )
        if rivals:
            reason = f"{file.path} conflicts with {rivals[0]}: both have the SONAME {file.soname}"
            raise _Conflict(OSError, name, reason)
        if fault:
            raise _Failure(OSError, name, fault)
        return file, "loaded"

    def is_overridden(self, name: str, copy: str) -> bool:
        """Whether LD_PRELOAD names the copy, or a library for which the loader had to find it."""
        paths = [self.installation.find(user)
                 for user, entry in _ENTRIES.items() if entry.package and name in entry.order]
        handles = [_loaded(os.path.basename(path)) for path in paths if path]
        return any(map(_is_in_ld_preload, [copy, *map(_path_of, filter(None, handles))]))

    def skip(self, failure: _Failure) -> None:
        """Raises the failure, unless the plan can do without its library."""
        if self.needs[failure.library] != _OPENED or isinstance(failure, _Conflict):
            raise failure
        self.files.pop(failure.library, None)
        self.skipped[failure.library] = failure.reason

    def skip_dependents(self) -> None:
        """The loader might find a damaged file, or a foreign one, for what they lack."""
        while lacking := [
            (name, other)
            for name in self.files
            if self.needs[name] == _OPENED and self.events[name] == "loaded"
            and name not in self.paths
            for other, need in _ENTRIES[name].needs.items()
            if need != _OPENED and other not in self.files and (other in self.skipped or (
                need == _REQUIRED and "optional" not in _ENTRIES[other].flags
            ))
        ]:
            for name, other in lacking:
                self.skip(_Failure(OSError, name, f"it needs {other}, which was skipped"))

    def load(self, target: str, rtld_global: bool) -> None:
        asked_for = [name for name in _asked_for(target) if name in self.files]
        self.globals = asked_for if rtld_global else []
        try:
            self.load_together(asked_for, list(self.files))
        except _Undone:
            opened = [name for name in self.files if self.needs[name] == _OPENED]
            if not opened:
                raise
            self.load_together(asked_for, [name for name in self.files if name not in opened])
            for name in reversed(opened):
                self.load_opened(name)
        for name, path in self.paths.items():
            for alias in _ENTRIES[name].aliases:
                if not _loaded(alias):
                    _open_helper([path], {_DT_SONAME: alias})  # which stays open

    def load_opened(self, name: str) -> None:
        if name in self.paths or name not in self.files:
            return
        needed = [name]
        for each in needed:
            needed += [other for other, need in _ENTRIES[each].needs.items()
                       if need != _OPENED and other in self.files and other not in needed]
        try:
            self.load_together([name], [each for each in self.files if each in needed])
        except _Undone as failure:
            self.skip(_Failure(OSError, name, failure.reason))
            self.skip_dependents()

    def load_together(self, first: "list[str]", names: "list[str]") -> None:
        """Loads `names` as a dlopen of `first` would; or where there is no helper, one by one."""
        close_helper = None
        if any(self.events[name] == "loaded" for name in names):
            self.check_versions(names)
            try:
                close_helper = _open_helper(self.link_order(first, names), self.search_path(first))
            except _Refusal as refusal:
                raise self.refused(_Undone, self.blame(names, str(refusal)), refusal) from None
        if not close_helper:
            return self.load_in_order(names)
        try:
            for name in reversed(names):
                self.hold(name, must_be_loaded=True)
        finally:
            close_helper()

    def load_in_order(self, names: "list[str]") -> None:
        # No order suits an import cycle, so Windows is told where its members are.
        paths = [os.path.dirname(self.files[name].path)
                 for name in names if "cycle" in _ENTRIES[name].flags] + self.folders
        folders = [getattr(os, "add_dll_directory")(path) for path in paths if _WINDOWS]
        try:
            for name in filter(self.files.__contains__, names):
                try:
                    self.check_versions([name])
                    self.hold(name, must_be_loaded=False)
                except _Failure as failure:
                    self.skip(_Failure(OSError, name, failure.reason))
                    self.skip_dependents()
        finally:
            for folder in folders:
                folder.close()

    def hold(self, name: str, must_be_loaded: bool) -> None:
        file = self.files[name]
        is_global = name in self.globals or "global" in _ENTRIES[name].flags
        try:
            if is_global or name not in _held:
                _open(file.path, is_global, must_be_loaded)
        except _Refusal as refusal:
            raise self.refused(_Failure, name, refusal) from None
        self.paths[name] = file.path
        if self.events[name] != "reused":
            _held[name] = file

    def check_versions(self, names: "list[str]") -> None:
        """glibc ends the process if a file wants versions of a library that nothing imports."""
        for name in names:
            for other in self.files[name].unimported:
                if not any(other in self.files[n].imports for n in names) and not _loaded(other):
                    reason = f"it wants versions of {other}, which it does not import"
                    raise self.refused(_Undone, name, reason)

    def search_path(self, first: "list[str]") -> "dict[int, str]":
        """The helper's. The other files inherit a library's RPATH, and a RUNPATH hides any."""
        has_runpath = first and self.files[first[0]].has_runpath
        own = self.files[first[0]].folders() if len(first) == 1 and not has_runpath else []
        text = ":".join(each for each in own + self.folders if each and ":" not in each)
        return {_DT_RUNPATH: text or "/dev/null"} if has_runpath else {_DT_RPATH: text}

    def link_order(self, first: "list[str]", names: "list[str]") -> "list[str]":
        """The helper's DT_NEEDED, which is the order of symbol lookup.

        It is breadth first by the files' own imports, as in a plain dlopen. What only the table
        leads to comes after, and what is only opened last, so that neither takes a binding. An
        import outside the plan is listed if the helper's search ends where its importer's would.
        """
        has_runpath = _DT_RUNPATH in self.search_path(first)
        by_name = {_ENTRIES[name].file: file for name, file in self.files.items()}
        by_name.update({file.soname: file for file in reversed(self.files.values()) if file.soname})
        order: "dict[str, bool]" = {}  # each path or bare name, and whether it is listed
        rest = sorted(reversed(names), key=lambda name: self.needs[name] == _OPENED)
        for starts in [first, *([name] for name in rest)]:
            queue = [self.files[name] for name in starts if self.files[name].path not in order]
            order.update({file.path: True for file in queue})
            for file in queue:
                for name in file.imports:
                    if name not in by_name and name not in order:
                        order[name] = file.has_runpath == has_runpath and not (
                            name.startswith(_NEED_NO_PLACE) or "/" in name or "$" in name
                            or file.may_find(name))
                    elif name in by_name and by_name[name].path not in order:
                        order[by_name[name].path] = True
                        queue.append(by_name[name])
        # Initialisers run from the end, and glibc knows of no dependency that is not an import.
        declared = {other for name in names for other, need in _ENTRIES[name].needs.items()
                    if need != _OPENED and other in self.files and [other] != first
                    and self.files[other] not in map(by_name.get, self.files[name].imports)}
        for name in filter(declared.__contains__, reversed(names)):
            order[self.files[name].path] = order.pop(self.files[name].path)
        return [name for name, is_listed in order.items() if is_listed]

    def blame(self, names: "list[str]", words: str) -> str:
        """The library that dlerror() names, or else one that imports what it names."""
        subject = os.path.basename(words.partition(": ")[0])

        def signs(name: str) -> "tuple[bool, bool, bool]":
            file = self.files[name]
            return (f"(required by {file.path})" in words, words.startswith(file.path + ": "),
                    subject in file.imports)

        return max(reversed(names), key=signs)

    def refused(self, kind: "type[_Failure]", name: str, reason: object) -> _Failure:
        return kind(OSError, name, f"{self.files[name].path} did not load ({reason})")

    def trace(self) -> None:
        for name in self.needs:
            if name in self.paths:
                _trace(self.events[name], name, self.paths[name])
            elif name not in self.files:
                _trace("skipped", name, self.skipped.get(name, "it is not installed"))
