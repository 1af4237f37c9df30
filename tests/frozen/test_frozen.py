"""What a release has offered keeps working. Add files here; never change one."""

import json
from pathlib import Path

from harness.programs import compiler_for
from harness.tools import WARNINGS, rocload, run, wine

HERE = Path(__file__).parent


def lay_out(tree):
    z = tree.library("core/z")
    tree.library("core/base", directory=None if tree.windows else "lib/deep")
    tree.library("core/unix")
    top = tree.library("libs/top", [z])
    tree.library("libs/plugin", [top], directory="plugins")
    (tree.root / "libs/share/top/db").mkdir(parents=True)


def test_a_format_1_manifest_opens_whole(tree):
    lay_out(tree)
    written = rocload("scan", tree.root, "--manifest", HERE / "format-1.json",
                      "--imports-only").stdout
    assert json.loads(written) == json.loads((HERE / "format-1.json").read_text())


def test_a_program_for_the_first_api(tree, tmp_path):
    lay_out(tree)
    rocload("generate", HERE / "format-1.json", "--out", tmp_path)
    run(*compiler_for(tree.platform), *WARNINGS, "-I", tmp_path, HERE / "api-1.c",
        *tmp_path.glob("*.c"), "-o", tmp_path / "api.exe")
    assert (wine if tree.windows else run)(tmp_path / "api.exe",
                                           tree.native(tree.root)).stdout == ""
