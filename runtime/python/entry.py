"""The rows of the table.

The files of this folder are pasted into one, each from after its last import. `.table` stands for
what the template writes between them.
"""

import sys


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


_WINDOWS = sys.platform == "win32"
