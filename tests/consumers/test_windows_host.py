"""The generator built by MinGW and run under Wine writes what the Linux one does."""

import subprocess

from harness.real import windows_generator
from harness.tools import MANIFESTS, environment, rocload, windows_path, wine
from harness.trees import Tree, miopen_tree


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_same_bytes_with_non_ascii_paths(project):
    root = project / "räksmörgås 日本"
    for platform in "linux", "windows":
        tree = Tree(root, platform)
        miopen_tree(tree)
        tree.library("_rocm_sdk_core/extra", directory="djupt/ö")
    for name, tool, spell in (("linux", rocload, str), ("windows", lambda *words: wine(
            windows_generator(), *words), windows_path)):
        out = project / name / "ütdata"
        for _ in range(2):
            tool("scan", spell(root), "--sdk-version", "é", "--out", spell(out / "mänifest.json"))
            tool("generate", spell(out / "mänifest.json"), "--out", spell(out), "--python")
            tool("check", spell(out / "mänifest.json"), "--root", spell(root))
    assert contents(project / "windows" / "ütdata") == contents(project / "linux" / "ütdata")
    assert "djupt/ö" in (out / "preload.json").read_text()


def test_standard_streams_are_bytes():
    manifest = (MANIFESTS / "rocm-6.5.json").read_text()
    wine(windows_generator(), "--version")
    output = subprocess.run(["wine", windows_generator(), "graph", "-", "--platform", "linux"],
                            input=manifest.encode("utf-16"), capture_output=True, env=environment())
    assert output.stdout == rocload("graph", "-", stdin=manifest).stdout.encode()
