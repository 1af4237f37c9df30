"""The manual's commands, links and picture. test_release_job.py runs releasing.md."""

import os
import re

import pytest

from harness.pages import run_page
from harness.real import hip_toolchain
from harness.tools import (MANIFESTS, SOURCE, assert_mentions, copy_checkout, rocload, run,
                           vendored_lines)

PAGES = [SOURCE / "README.md", SOURCE / "CHANGELOG.md", *sorted((SOURCE / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", [page for page in PAGES if page.stem != "releasing" and re.search(
    "(?<!not run -->\n)```sh", page.read_text())], ids=lambda page: page.name)
def test_a_page(page, tmp_path):
    run_page(page, tmp_path / "work",
             {"in a checkout": copy_checkout, "with a HIP compiler": hip_toolchain})


def test_the_quickstart(tmp_path):
    copy_checkout(tmp_path)
    loaded, failed = run(tmp_path / "docs" / "quickstart").stdout.split("meant to fail")
    assert_mentions(loaded, "+ hsa-runtime64 (libhsa-runtime64.so.1)", "HIP is loaded")
    assert_mentions(failed, "error: libhsa-runtime64.so.1 is missing",
                    "libamdhip64.so.5 -> libhsa-runtime64.so.1")
    run("sh", "-ec", failed.splitlines()[-1] + '; rocload doctor --root "$ROCM_PATH"',
        env={"PATH": "/usr/bin:/bin"})


def test_the_readmes_lines_are_right_to_the_hundred(tmp_path):
    rows = re.findall(r"^\| [^|]+ \| (?:`(--.*?)`|none) \| ([\d,]+) \|", PAGES[0].read_text(), re.M)
    assert len(rows) == 5
    for flags, lines in rows:
        manifest = MANIFESTS / ("rocm.json" if "--portable" in flags else "rocm-6.3.3.json")
        rocload("generate", manifest, "--out", tmp_path, *flags.split())
        assert f"{round(vendored_lines(tmp_path), -2):,}" == lines, flags


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.S | re.M)


def links(page):
    """The file and the anchor of each relative link."""
    return [(page.parent / path if path else page, anchor)
            for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page))]


def anchors(page):
    """As GitHub makes them of the headings."""
    return [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))
            for heading in re.findall("^#+ (.*)", prose(page), re.M)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    assert [(path.name, anchor) for path, anchor in links(page)
            if not path.is_file() or anchor and anchors(path).count(anchor) != 1] == []


def test_the_readme_lists_every_page():
    table = (SOURCE / "README.md").read_text().split("## Manual")[1]
    assert sorted(SOURCE / path for path in re.findall(r"\]\((.*?)\)", table)) == PAGES[1:]


def test_each_page_that_a_file_names_exists():
    """Such as in a comment, a message or the man page."""
    files = [path for top in ("docs", "generator", "runtime", "templates", "manifests")
             for path in (SOURCE / top).rglob("*") if path.is_file()]
    named = {name for path in files
             for name in re.findall(r"\bdocs/\w+\.md", path.read_text(errors="replace"))}
    assert named and {SOURCE / name for name in named} <= set(PAGES)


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
