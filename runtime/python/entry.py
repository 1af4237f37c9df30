"""The rows of the table.

The files of this folder are pasted into one, each from after its last import. `.table` stands for
what the template writes between them.
"""

import sys

from .table import _ENTRIES


class _Package:
    def __init__(self, directories: "list[str]", hint: str) -> None:
        self.directories = directories
        self.hint = hint


class _Entry:
    """A library or a list. With no package and no "list" flag, it is not on this platform."""

    def __init__(
        self,
        package: str,
        paths: "tuple[str, ...]",
        flags: "tuple[str, ...]",
        needs: "tuple[str, ...]",
        steps: "tuple[tuple[str, str], ...]",
    ) -> None:
        self.package = package
        self.paths = paths  # where in its package it may lie
        self.flags = flags
        self.needs = needs  # directly; of a list, its members
        self.steps = steps  # its preload list: each name, and how much that is needed

    @property
    def file(self) -> str:
        return self.paths[0].rpartition("/")[2]


def _stem(file: str) -> str:
    """The start of a file's name, before any version or hash."""
    return file.partition(".")[0].partition("-")[0].rstrip("_0123456789")


def _asked_for(name: str) -> "tuple[str, ...]":
    """The library itself, or a list's members."""
    return _ENTRIES[name].needs if "list" in _ENTRIES[name].flags else (name,)


def _is_on_platform(name: str) -> bool:
    """Whether it is a library that has a file here, or a list with such a member."""
    return name in _ENTRIES and any(_ENTRIES[each].package for each in _asked_for(name))


_WINDOWS = sys.platform == "win32"
