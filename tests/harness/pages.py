"""Runs a page of the manual. In order:

  a block after <!-- file: NAME --> is saved under that name;
  an sh block is run, unless it comes after <!-- not run -->;
  a text block right after it is what it must print.

Any other mark is for the test, which sets the scene.
"""

import re
import shutil

from .tools import BUILD, DEBIAN_LIBRARIES, MANIFESTS, run

BLOCK = re.compile(r"(?:<!-- (?P<mark>[^\n]*) -->\n)?```(?P<kind>\w+)\n(?P<text>.*?)```\n"
                   r"(?:```text\n(?P<output>.*?)```\n)?", re.S)


def file_of_page(page, name):
    text, = [block["text"] for block in BLOCK.finditer(page.read_text())
             if block["mark"] == f"file: {name}"]
    return text


def run_page(page, folder, scenes, prefix=None):
    """`scenes` has a function of the working folder for each mark, which may return variables.
    With `prefix`, the page has the rocload that is installed there and an empty folder; else this
    build and manifests/."""
    if prefix:
        folder.mkdir()
    else:
        prefix = folder.with_name("prefix")
        run("cmake", "--install", BUILD, "--prefix", prefix)
        shutil.copytree(MANIFESTS, folder / "manifests")
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "ROCM_PATH": DEBIAN_LIBRARIES}
    for block in BLOCK.finditer(page.read_text()):
        mark = block["mark"] or ""
        if mark in scenes and isinstance(variables := scenes[mark](folder), dict):
            env.update(variables)
        if mark.startswith("file: "):
            (folder / mark[6:]).write_text(block["text"])
        elif block["kind"] == "sh" and mark != "not run":
            result = run("bash", "-euo", "pipefail", "-c", block["text"], cwd=folder, env=env)
            assert block["output"] in (None, result.stdout), result.stdout
        else:
            assert block["kind"] in ("sh", "text"), "a snippet that nothing runs"
