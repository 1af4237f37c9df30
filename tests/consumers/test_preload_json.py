"""preload.json is enough for a loader in another language, here one written from the manual."""

import json

from harness.programs import program_for
from harness.tools import rocload
from harness.trees import opener


def test_a_loader_that_has_only_the_json(tree, tmp_path):
    only, helper = tree.library("_rocm_sdk_core/only"), tree.library("_rocm_sdk_core/helper")
    absent = tree.library("_rocm_sdk_core/absent", [only])
    plugin = tree.library("_rocm_sdk_core/plugin", [helper], directory="plugins")
    z = tree.library("_rocm_sdk_core/z", directory=".", file="zlib.dll" if tree.windows else None)
    tree.library("_rocm_sdk_libraries_gfx950/A", [z], code=opener(tree.platform, plugin.file))
    (tree.root / "_rocm_sdk_libraries_gfx950/share").mkdir()
    manifest = tree.scan({"lists": {"l": ["a"]}, "libraries": [
        {"name": "a", "dependencies": ["absent"], "global": True, "data": {"db": "share"}},
        {"name": "absent", "optional": True}]}).manifest
    absent.path.unlink()
    rocload("generate", tree.manifest(manifest), "--out", tmp_path / "g")
    written = json.loads((tmp_path / "g" / "preload.json").read_text())
    table = written["tables"][tree.platform]

    def find(name, inside=None):
        entry = table["entries"][name]
        paths = [path for directory in table["packages"][entry["package"]]["directories"]
                 for each in inside or entry["paths"]
                 for path in tree.root.glob(f"{directory}/{each}")]
        return paths[0] if paths else None

    def preload(name):
        for step in written[tree.platform][name]:
            if step["need"] == "required":
                yield step["name"]
            elif step["need"] != "indirect" and find(step["name"]):
                yield from preload(step["name"])

    trace, data = program_for(tree, manifest)(("preload", "l"), ("data", "a", "db"))
    names = list(preload("l"))
    assert [f"loaded {name}" for name in names] == [
        line for line in trace.text.splitlines() if line.startswith("loaded")]
    assert {find(name) for name in names} > {helper.path, plugin.path, z.path}
    assert tree.native(find("a", [table["entries"]["a"]["data"]["db"]])) == data.text
    assert table["entries"]["l"] == {"members": ["a"]}
    assert [table["entries"][name]["flags"] for name in ("a", "absent", names[2])] == [
        ["global"], ["optional"], ["reuse"]]
