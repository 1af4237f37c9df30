"""Stub releases of ROCm, with the real ones' names and edges."""

from dataclasses import dataclass
from pathlib import Path

from .trees import Library, Tree


@dataclass
class Release:
    tree: Tree
    comgr: Library
    hsa: Library
    hip: Library
    hiprtc: Library

    @property
    def root(self):
        return self.tree.root


def linux_release(root, major=6, package=".", directory="lib"):
    tree = Tree(root, "linux")

    def library(name, version, needs=()):
        return tree.library(f"{package}/{name}", needs, file=f"lib{name}.so.{version}",
                            directory=directory)

    comgr, hsa = library("amd_comgr", 2), library("hsa-runtime64", 1)
    return Release(tree, comgr, hsa, library("amdhip64", major, [hsa]), library("hiprtc", major))


def mapped_under(folder, modules):
    """Those paths of a reply to "modules" that are in a folder."""
    return {Path(line) for line in modules.text.splitlines() if folder in Path(line).parents}
