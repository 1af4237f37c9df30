"""The manual's commands, links and picture. test_release_job.py runs releasing.md."""

import os
import re

import pytest

from harness.pages import run_page
from harness.tools import MANIFESTS, SOURCE, assert_mentions, copy_checkout, rocload, run

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", [page for page in PAGES if page.stem != "releasing" and re.search(
    "(?<!not run -->\n)```sh", page.read_text())], ids=lambda page: page.name)
def test_a_page(page, tmp_path):
    run_page(page, tmp_path / "work", {"in a checkout": copy_checkout})


def test_the_quickstart(tmp_path):
    copy_checkout(tmp_path)
    assert_mentions(run(tmp_path / "docs" / "quickstart").stdout, "rocload_table.c",
                    "miopen (libraries: MIOpen.dll)")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall("^#+ (.*)", (page.parent / path if path else page).read_text(), re.M)
        assert not anchor or anchor in [re.sub("['.]", "", each.lower().replace(" ", "-"))
                                        for each in headings]


def test_the_picture_is_of_the_shipped_manifest():
    """It leaves out the distribution's general libraries."""
    picture = SOURCE / "docs" / "miopen-7.2.4.svg"
    graph = rocload("graph", MANIFESTS / "rocm-7.2.4.json", "miopen", "--format", "dot").stdout
    graph = run("gvpr", "-c", 'N[label != "*lib@(amd|hip|hsa|roc|MIOpen|LLVM)*"]{delete($G, $)}',
                stdin=graph).stdout
    drawn = run("dot", "-Tsvg", stdin=graph).stdout
    if os.environ.get("ROCLOAD_REFRESH"):
        picture.write_text(drawn)
    labels = [sorted(re.findall(r">([^<>\n]+)</t", text)) for text in (picture.read_text(), drawn)]
    assert labels[0] == labels[1]
