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


class _Library:
    def __init__(self, name: str, package: str, optional: bool) -> None:
        self.name = name
        self.package = package
        self.optional = optional


class _Entry:
    """A library or a list. With no package and no "list" flag, it is not on this platform."""

    def __init__(
        self,
        package: str,
        paths: "tuple[str, ...]",
        flags: "tuple[str, ...]",
        needs: "dict[str, int]",
        order: "tuple[str, ...]",
        aliases: "tuple[str, ...]" = (),
        patterns: "tuple[str, ...]" = (),
    ) -> None:
        self.package = package
        self.paths = paths  # where in its package it may lie
        self.flags = flags
        self.needs = needs  # directly, and how much; of a list, its members
        self.order = order  # all that it may come to need, in load order
        self.aliases = aliases  # other names by which it is opened
        self.patterns = patterns  # for a wheel that lacks the file, best first; with no dot, a stem
        self.file = paths[0].rpartition("/")[2] if paths else ""  # which may be the first pattern


def _asked_for(name: str) -> "tuple[str, ...]":
    """The library itself, or a list's members."""
    return tuple(_ENTRIES[name].needs) if "list" in _ENTRIES[name].flags else (name,)


def _is_on_platform(name: str) -> bool:
    """Whether it is a library that has a file here, or a list with such a member."""
    return name in _ENTRIES and any(_ENTRIES[each].package for each in _asked_for(name))


# How much a library is needed: it may be absent or fail; it may be absent; neither.
_OPENED, _OPTIONAL, _REQUIRED = range(3)
_WINDOWS = sys.platform == "win32"
