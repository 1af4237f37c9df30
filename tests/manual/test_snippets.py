"""Runs the manual. On each page, in order:

  a block after <!-- file: NAME --> is saved under that name;
  an sh block is run, unless it comes after <!-- not run -->;
  a text block right after it is what it must print.
"""

import os
import re
import shutil

import pytest

from harness.tools import (BUILD, DEBIAN_LIBRARIES, MANIFESTS, SOURCE, assert_mentions,
                           copy_checkout, rocload, run)

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (?P<mark>[^\n]*) -->\n)?```(?P<kind>\w+)\n(?P<text>.*?)```\n"
                   r"(?:```text\n(?P<output>.*?)```\n)?", re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if re.search(
    "(?<!not run -->\n)```sh", page.read_text())], ids=lambda page: page.name)
def test_a_page(page, tmp_path):
    prefix, folder = tmp_path / "prefix", tmp_path / "work"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    shutil.copytree(MANIFESTS, folder / "manifests")
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "ROCM_PATH": DEBIAN_LIBRARIES}
    for block in BLOCK.finditer(page.read_text()):
        mark = block["mark"] or ""
        if mark == "in a checkout":
            copy_checkout(folder)
        if mark.startswith("file: "):
            (folder / mark[6:]).write_text(block["text"])
        elif block["kind"] == "sh" and mark != "not run":
            result = run("bash", "-euo", "pipefail", "-c", block["text"], cwd=folder, env=env)
            assert block["output"] in (None, result.stdout)
        else:
            assert block["kind"] in ("sh", "text"), "a snippet that nothing runs"


def test_the_quickstart(tmp_path):
    copy_checkout(tmp_path)
    assert_mentions(run(tmp_path / "docs" / "quickstart").stdout, "rocload_table.c",
                    "miopen (libraries: MIOpen.dll)")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall("^#+ (.*)", (page.parent / path if path else page).read_text(), re.M)
        assert not anchor or anchor in [each.lower().replace(" ", "-") for each in headings]


def test_the_picture_is_of_the_shipped_manifest():
    picture = SOURCE / "docs" / "rocm-6.3.3.svg"
    drawn = run("dot", "-Tsvg", stdin=rocload(
        "graph", MANIFESTS / "rocm-6.3.3.json", "--format", "dot").stdout).stdout
    if os.environ.get("ROCLOAD_REFRESH"):
        picture.write_text(drawn)
    labels = [sorted(re.findall(r">([^<>\n]+)</t", text)) for text in (picture.read_text(), drawn)]
    assert labels[0] == labels[1]
