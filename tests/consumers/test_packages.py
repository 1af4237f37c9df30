"""CPack's packages, the man page and the schema."""

import copy
import json
import re

import pytest

from harness.pages import run_page
from harness.tools import BUILD, MANIFESTS, SOURCE, assert_mentions, rocload, run
from harness.trees import Tree, miopen_tree

jsonschema = pytest.importorskip("jsonschema")
SCHEMA = json.loads((MANIFESTS / "manifest.schema.json").read_text())
FROZEN = json.loads((SOURCE / "tests" / "frozen" / "format-1.json").read_text())


@pytest.mark.parametrize("kind", ["TGZ", "DEB"])
def test_an_unpacked_package_does_the_main_job(project, kind):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", kind, "-B", project, cwd=project)
    if kind == "DEB":
        package, = project.glob("*.deb")
        assert_mentions(run("dpkg-deb", "-f", package, "Depends").stdout, "libcjson1",
                        "libzstd1")
        run("dpkg-deb", "-x", package, project)
    else:
        run("tar", "-xf", *project.glob("*.tar.gz"), "--one-top-level=usr", "--strip-components=1",
            cwd=project)
    tool, share = project / "usr/bin/rocload", project / "usr/share"
    assert (share / "rocload/manifests/manifest.schema.json").exists()
    assert_mentions(run("man", "-M", share / "man", "rocload").stdout, "rocload generate")
    assert str(SOURCE) not in run("readelf", "-d", tool).stdout

    tree = Tree(project / "site", "linux")
    miopen_tree(tree)
    run(tool, "scan", tree.root, "--manifest", share / "rocload/manifests/rocm.json",
        "--drop-missing",
        "--out", "m.json", cwd=project)
    run(tool, "generate", "m.json", "--platform", "linux", "--out", "g", cwd=project)
    run("gcc", "-Ig", *project.glob("g/*.c"), "-x", "c", "-", "-o", "site/app", cwd=project,
        stdin='#include "rocload.h"\nint main(void) { return rocload_preload("miopen", 0, 0); }')
    run(project / "site" / "app")
    if kind == "DEB":
        run_page(SOURCE / "README.md", project / "readme", {}, prefix=project / "usr")
        assert (share / "doc/rocload/docs/portable.md").exists()


def test_the_man_page_and_the_manual_have_every_flag():
    page = run("man", "--warnings", "-l", SOURCE / "docs" / "rocload.1", env={"MANWIDTH": 200})
    assert page.stderr == ""
    commands = re.findall(r"^  (\w+)  ", rocload("--help").stdout, re.M)
    helps = "".join(rocload(command, "--help").stdout for command in commands)
    flags = set(re.findall(r"^  (--[\w-]+)", helps, re.M))
    assert len(commands) == 12 and len(flags) > 15
    for text in page.stdout, (SOURCE / "docs" / "commands.md").read_text():
        assert_mentions(text, *flags, *(f"rocload {command}" for command in commands))


@pytest.mark.parametrize("path", sorted(MANIFESTS.glob("rocm*.json")), ids=lambda path: path.name)
def test_the_shipped_manifests_are_valid(path):
    jsonschema.Draft7Validator(SCHEMA).validate(json.loads(path.read_text()))
    assert rocload("check", path).stderr == ""


def places(value, path=()):
    yield path
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize("wrong", [7, True, None, {"unknown": 7}, [7]], ids=str)
def test_the_schema_and_the_reader_agree_on_every_place(wrong):
    validator = jsonschema.Draft7Validator(SCHEMA)
    validator.validate(FROZEN)
    for path in list(places(FROZEN))[1:]:
        manifest = parent = copy.deepcopy(FROZEN)
        for key in path[:-1]:
            parent = parent[key]
        parent[path[-1]] = wrong
        errors = rocload("check", "-", stdin=json.dumps(manifest), status=None).stderr.splitlines()
        # What a name refers to is beyond a schema.
        refused = any("has an unknown" not in line for line in errors)
        assert validator.is_valid(manifest) != refused, (path, errors)
