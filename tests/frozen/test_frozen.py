"""What a release has offered keeps working. Add files here; never change one."""

import json
import re
import shutil
from pathlib import Path

import pytest

from harness.gpu import compressed_bundle, library_of_bundles, plain_bundle, write_topology
from harness.objects import compiled
from harness.programs import compiler_for
from harness.tools import MANIFESTS, WARNINGS, rocload, run, table_rows, wine
from harness.trees import Tree

HERE = Path(__file__).parent
SECOND = HERE / "format-1-in-0.2.json"
FIRST_TABLE = HERE / "table-0.1.txt"  # rocload_table.c, as 0.1.0 made it of format-1.json
CALLS = """int calls_number(void) { return 7; }
    const char *calls_text(void) { return "loaded"; }
    void *calls_pointer(void) { static int target; return &target; }
"""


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


def build(tree, folder, source, *flags):
    """Returns a function that runs the program, which prints each check that fails."""
    run(*compiler_for(tree.platform), *WARNINGS, *flags, "-I", folder, HERE / source,
        *compiled(folder, *compiler_for(tree.platform), *flags), "-o", folder / "api.exe")
    return lambda *arguments, **env: (wine if tree.windows else run)(
        folder / "api.exe", *arguments, env=env, cwd=folder).stdout


def test_a_program_for_the_first_api(tree, tmp_path):
    lay_out(tree)
    rocload("generate", HERE / "format-1.json", "--out", tmp_path)
    assert build(tree, tmp_path, "api-1.c")(tree.native(tree.root)) == ""


def test_the_first_releases_table_is_refused(tree, tmp_path):
    rocload("generate", HERE / "format-1.json", "--out", tmp_path)
    shutil.copy(FIRST_TABLE, tmp_path / "rocload_table.c")
    failed = run(*compiler_for(tree.platform), "-c", "rocload_table.c", cwd=tmp_path, status=1)
    assert "different versions of rocload: generate the folder again" in failed.stderr


def test_the_first_releases_files_are_known_as_generated(tmp_path):
    """Files with a prefix are replaced or removed only if their banner says that they are ours."""
    for name in "sdk_table.c", "sdk_explain.c":
        shutil.copy(FIRST_TABLE, tmp_path / name)
    rocload("generate", HERE / "format-1.json", "--out", tmp_path, "--prefix", "sdk",
            "--no-explain")
    assert "sdk_get_table" in (tmp_path / "sdk_table.c").read_text()
    assert not (tmp_path / "sdk_explain.c").exists()


def lay_out_second(tree):
    tree.library("core/calls", code=CALLS)
    library_of_bundles(tree, "core/kernels",
                       [compressed_bundle(plain_bundle(["gfx1030", "gfx90a:xnack-"]))])


def test_the_keys_of_the_second_release_open_whole(tree):
    """The tree has none of the data, since a scan would choose among the paths."""
    lay_out_second(tree)
    tree.library("driver/driver")
    written = rocload("scan", tree.root, "--manifest", SECOND).stdout
    assert json.loads(written) == json.loads(SECOND.read_text())


def test_the_keys_that_keep_patterns_open_whole(tree):
    tree.library("core/calls")
    (tree.root / "core/share/calls/1").mkdir(parents=True)
    path = HERE / "format-1-patterns.json"
    assert rocload("scan", tree.root, "--manifest", path).stdout == path.read_text()


def test_aliases_open_whole(tree):
    tree.library("core/calls")
    path = HERE / "format-1-aliases.json"
    assert rocload("scan", tree.root, "--manifest", path).stdout == path.read_text()


def test_the_keys_of_the_third_release_open_whole(tree):
    """A scan's output has the base's keys in place of `extends`."""
    tree.library("core/calls")
    (tree.root / "core/share/calls/1").mkdir(parents=True)
    own = json.loads((HERE / "format-1-in-0.3.json").read_text())
    base = json.loads((HERE / own.pop("extends")).read_text())
    written = rocload("scan", tree.root, "--manifest", HERE / "format-1-in-0.3.json").stdout
    assert json.loads(written) == {
        **base, **own, "libraries": [{**base["libraries"][0], **own["libraries"][0]}]}


@pytest.mark.parametrize("flags", [[], ["--portable"]], ids=["fixed", "portable"])
def test_a_program_for_the_second_api(tree, tmp_path, flags):
    folder = tmp_path / "generated"
    newer, older, sdk, elsewhere = (Tree(path, tree.platform) for path in (
        tmp_path / "newer", tree.root / "sdk-2.9", tree.root / "sdk-2.10", tmp_path / "elsewhere"))
    newer.library("core/calls", code=CALLS + "int calls_newer(void) { return 0; }")
    older.library("core/calls")
    elsewhere.library("./driver")
    lay_out_second(sdk)
    for path in ".info", "core/share/calls/db", f"core/{tree.directory}/calls/1/tuning":
        (sdk.root / path).mkdir(parents=True)
    (sdk.root / ".info/version").write_text("2.3.4\n")
    write_topology(folder / "nodes", ["gfx1030"])

    rocload("generate", SECOND, "--out", folder, "--gpu-check", *flags)
    rocload("stubs", SECOND, "calls", "--root", newer.root, "--out", folder)
    program = build(tree, folder, "api-2.c", '-DROCLOAD_KFD_NODES="nodes"')
    env = {"FROZEN_ROOT": tree.native(tree.root), "FROZEN_DRIVER": tree.native(elsewhere.root)}
    assert program(**env) == ""
    assert program(**env, HIP_VISIBLE_DEVICES="-1") == ""


def test_a_program_for_the_third_api(tree, tmp_path):
    """The first root is too old, and its library lacks the function."""
    folder, manifest = tmp_path / "generated", HERE / "format-1-extends.json"
    for name, version, code in ("sdk-b", "2.2", ""), ("sdk-a", "2.3", CALLS):
        sdk = Tree(tree.root / name, tree.platform)
        calls = sdk.library("core/calls", code=code)
        (sdk.root / ".info").mkdir()
        (sdk.root / ".info/version").write_text(version)
    plugin = Tree(tmp_path / "plugins", tree.platform).library("./plugin", [calls])
    rocload("generate", manifest, "--out", folder, "--gpu-check", "--portable")
    rocload("stubs", manifest, "calls", "--root", sdk.root, "--out", folder)
    assert build(tree, folder, "api-3.c")(tree.native(plugin.path),
                                          FROZEN_ROOT=tree.native(tree.root)) == ""


def objects_of(manifest):
    """Each object of a manifest, with the name that its kind has in the table of keys."""
    yield "manifest", manifest
    yield from (("package", each) for each in manifest.get("packages", {}).values())
    for entry in manifest["libraries"]:
        yield from (("library", entry), ("stubs", entry.get("stubs")),
                    ("platforms", entry.get("imports")))
        yield from (("dependency", each) for each in entry.get("dependencies", []))


def test_the_manifests_have_every_key():
    """A new key needs a new manifest here."""
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads((MANIFESTS / "manifest.schema.json").read_text())
    used = set()
    for path in HERE.glob("*.json"):
        manifest = json.loads(path.read_text())
        jsonschema.Draft7Validator(schema).validate(manifest)
        used |= {(kind, key) for kind, each in objects_of(manifest) if isinstance(each, dict)
                 for key in each}
    assert used == {(kind, key) for kind, key, *_ in table_rows("key")}


def names_in(source):
    code = re.sub(r'/\*.*?\*/|"(?:\\.|[^"\\])*"', "", source, flags=re.S)
    return set(re.findall(r"\b(?:rocload|ROCLOAD)_\w+", code))


def test_the_programs_use_every_public_name(linux, tmp_path):
    """A new function, type, status or macro needs a new program here."""
    linux.library("core/calls")
    rocload("generate", SECOND, "--out", tmp_path, "--portable", "--gpu-check")
    rocload("stubs", SECOND, "calls", "--root", linux.root, "--out", tmp_path)
    public = set().union(*(
        names_in(header.read_text().split("/* The rest is for the generated table")[0])
        for header in tmp_path.glob("*.h") if header.name != "rocload_private.h"))
    used = set().union(*(names_in(path.read_text()) for path in HERE.glob("*.c")))
    assert {name for name in public - used if not name.endswith("_H")} == {
        "ROCLOAD_API", "ROCLOAD_SHARED",  # for building the runtime, not for calling it
        "rocload_finder", "rocload_state"}  # the runtime's own
