"""A root that only $ORIGIN leads to: no other user's code runs from it, in any form of table."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from harness.programs import Driver, Program
from harness.python import make_package, python
from harness.real import windows_prefix
from harness.tools import CACHE, assert_mentions, run, start_wine, wine, write_manifest
from harness.trees import Tree, rpath

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
MAKER, USER, STRANGER = 60001, 60002, 60003
REASON = "another user's files are not trusted where everyone may write"
ROOTS = ["$ORIGIN", "$ORIGIN/..", "$ORIGIN/../opt/rocm", "$ROCM_PATH"]
ENTRIES = [{"name": name, "package": "core", "soname": f"lib{name}.so.1", "dllname": f"{name}.dll",
            "data": {"db": "share/db"}} for name in "AB"] + [
    {"name": "importer", "package": "core", "soname": "libimporter.so.1",
     "dependencies": ["optional"]},
    {"name": "optional", "package": "core", "soname": "liboptional.so.1", "optional": True}]
SCRIPT = """import sys, sdk
try:
    for name in sys.argv[1:]:
        sdk.preload_libraries(name)
except (OSError, ImportError) as error:
    print(error)
"""


def give(path, owner):
    run("chown", "-hR", f"{owner}:{owner}", path)


def library(root, name, word, needs=(), **options):
    """It says its word when it is loaded."""
    return Tree(root, "linux").library(f"./{name}", needs, code=f"""#include <unistd.h>
        __attribute__((constructor)) static void start(void) {{
            (void)!write(2, "<{word}>", {len(word) + 2}); }}""", **options)


@pytest.fixture(scope="module", params=["fixed", "portable", "native", "pure"])
def built(request, tmp_path_factory):
    """The form's name, and a folder that holds the table."""
    folder = tmp_path_factory.mktemp(request.param)
    manifest = write_manifest(folder / "m.json", {"roots": ROOTS, "libraries": ENTRIES})
    if request.param in ("native", "pure"):
        make_package(folder, manifest, request.param)
    else:
        Program(folder / "sdk", "linux", manifest, compiler=("gcc",),
                portable=request.param == "portable")
    return request.param, folder / "sdk"


class Machine:
    """The table is MAKER's, in shared/sdk; everyone may write to shared; USER runs it."""

    def __init__(self, top, form, table):
        top.chmod(0o755)
        self.top, self.shared, self.rocm = top, top / "shared", top / "rocm"
        self.is_python = form in ("native", "pure")
        self.form = form
        self.origin = shutil.copytree(table, self.shared / "sdk")
        self.python = sys.executable
        give(self.origin, MAKER)
        self.shared.chmod(0o1777)
        for name in "AB":
            library(self.rocm, name, "named")

    def call(self, *commands, **env):
        self.driver = Driver(self.origin / "program", run)
        return self.driver(*commands, env=env, user=USER, group=USER, cwd="/")

    def run_python(self, script, *arguments, **env):
        script = f"import sys; sys.path.insert(0, {str(self.shared)!r})\n{script}"
        return run(self.python, "-B", "-c", script, *arguments, env=env, user=USER, group=USER,
                   cwd="/")

    def preload(self, *names, **env):
        """What the libraries and any failure say."""
        if self.is_python:
            result = self.run_python(SCRIPT, *names, **env)
            return result.stderr + result.stdout
        replies = self.call(*(("preload", name) for name in names), **env)
        return self.driver.last.stderr + "".join(each.text for each in replies
                                                 if each.status != "OK")


@pytest.fixture
def machine(built):
    with tempfile.TemporaryDirectory() as top:  # pytest's own folders are closed to other users
        yield Machine(Path(top), *built)


def plant_folder(machine):
    give(library(machine.shared, "A", "planted").path.parent, STRANGER)


def plant_file(machine):
    give(library(machine.shared, "A", "planted").path, STRANGER)


def plant_beside(machine):
    give(library(machine.shared, "A", "planted", directory=".").path, STRANGER)


def plant_wheels(machine):
    for family in "gfx1", "gfx2":
        wheel = machine.shared / f"_rocm_sdk_core_{family}"
        library(wheel, "A", "planted")
        give(wheel, STRANGER)


def plant_link_to_a_trusted_folder(machine):
    (machine.shared / "lib").symlink_to(library(machine.top / "old", "A", "planted").path.parent)
    give(machine.shared / "lib", STRANGER)


def plant_target_of_a_trusted_link(machine):
    target = library(machine.top / "theirs", "A", "planted").path
    give(target, STRANGER)
    (machine.shared / "libA.so.1").symlink_to(target)


def plant_a_root_that_is_closed(machine):
    library(machine.shared / "opt/rocm", "A", "planted")
    give(machine.shared / "opt", STRANGER)


def plant_link_to_a_root(machine):
    library(machine.top / "theirs/rocm", "A", "planted")
    give(machine.top / "theirs", STRANGER)
    (machine.shared / "opt").symlink_to(machine.top / "theirs")
    give(machine.shared / "opt", STRANGER)


def plant_in_an_open_folder_of_a_closed_root(machine):
    plant_file(machine)
    machine.shared.chmod(0o755)
    (machine.shared / "lib").chmod(0o777)


@needs_root
@pytest.mark.parametrize("plant", [value for name, value in globals().items()
                                   if name.startswith("plant_")])
def test_a_planted_library_is_passed_over(machine, plant):
    plant(machine)
    assert machine.preload("A", ROCM_PATH=machine.rocm) == "<named>"
    alone = machine.preload("A")
    assert REASON in alone and "<planted>" not in alone


@needs_root
def test_each_report_says_why(machine):
    plant_folder(machine)
    assert_mentions(machine.preload("A", ROCM_PATH=machine.rocm, ROCLOAD_TRACE=1),
                    f"{machine.shared} is passed over", REASON)
    if machine.is_python:
        return
    report, _, explanation = machine.call(("report", "A"), ("preload", "A"), ("explain",),
                                          ROCM_PATH=machine.rocm)
    assert_mentions(report.text, f"{machine.shared}: would not load", REASON,
                    f"chosen: {machine.rocm}")
    assert_mentions(explanation.text, f"{machine.shared} is passed over", REASON)
    report, _, explanation = machine.call(("report", "A"), ("preload", "A"), ("explain",))
    assert "would load" not in report.text
    assert_mentions(explanation.text, REASON, "ROCLOAD_ROOT")


@needs_root
def test_the_message_names_the_other_user_s_file(machine):
    plant_file(machine)
    assert f"cannot use {machine.shared}/lib/libA.so.1: {REASON}" in machine.preload("A")


@needs_root
def test_an_optional_library_of_another_user_is_not_taken_for_absent(machine):
    """Its importer's search path would lead the loader to it."""
    planted = library(machine.shared, "optional", "planted")
    library(machine.shared, "importer", "own", [planted], flags=rpath("$ORIGIN"))
    library(machine.rocm, "importer", "named")
    give(planted.path, STRANGER)
    assert machine.preload("importer", ROCM_PATH=machine.rocm) == "<named>"
    for name in "importer", "optional":
        said = machine.preload(name)
        assert REASON in said and "<" not in said


@needs_root
@pytest.mark.parametrize("variable", ["ROCLOAD_ROOT", "ROCM_PATH"])
def test_a_root_that_is_named_is_trusted(machine, variable):
    plant_folder(machine)
    assert machine.preload("A", **{variable: machine.shared}) == "<planted>"


@needs_root
@pytest.mark.parametrize("owner", [0, MAKER, USER])
def test_its_own_bundle_loads_where_every_mode_is_777(machine, owner):
    give(library(machine.shared, "A", "own").path.parent, owner)
    run("chmod", "-R", "777", machine.shared)
    library(machine.shared / "core", "A", "planted")
    give(machine.shared / "core", STRANGER)
    assert machine.preload("A", ROCM_PATH=machine.rocm) == "<own>"


@needs_root
def test_any_owner_will_do_where_not_everyone_may_write(machine):
    plant_folder(machine)
    machine.shared.chmod(0o775)
    assert machine.preload("A", ROCM_PATH=machine.rocm) == "<planted>"


@needs_root
def test_a_root_stays_in_doubt_once_it_is_chosen(machine):
    library(machine.shared, "A", "own")
    give(library(machine.shared, "B", "planted").path, STRANGER)
    (machine.shared / "share/db").mkdir(parents=True)
    give(machine.shared / "share", STRANGER)
    said = machine.preload("A", "B", ROCM_PATH=machine.rocm)
    assert said.startswith("<own>") and "<planted>" not in said and REASON in said
    if machine.is_python:
        assert REASON in machine.run_python(
            "import sdk\ntry: sdk.find_libraries('A', 'B')\nexcept OSError as e: print(e)").stdout
    else:
        replies = machine.call(("preload", "A"), ("find", "B"), ("data", "A", "db"))
        assert [each.status for each in replies] == ["OK", "UNREADABLE", "UNREADABLE"]


@needs_root
@pytest.mark.parametrize("built", ["portable"], indirect=True)
def test_neither_an_import_nor_a_version_is_taken_from_another_user(machine):
    planted = library(machine.shared, "numa", "planted")
    own = library(machine.shared, "A", "own", [planted], flags=rpath("$ORIGIN"))
    give(planted.path, STRANGER)
    assert machine.preload("A", ROCM_PATH=machine.rocm) == "<named>"
    library(machine.shared, "A", "own")
    (machine.shared / ".info").mkdir()
    (machine.shared / ".info/version").write_text("9.9\n")
    assert machine.call(("installed",))[0].text == "9.9"
    give(machine.shared / ".info", STRANGER)
    assert machine.call(("installed",))[0].text == own.file.rpartition(".")[2]


@needs_root
def test_a_set_uid_process_has_no_origin(machine):
    """The owners are trusted, so only the set-uid bit stands in the way."""
    give(library(machine.shared, "A", "caller's").path.parent, USER)
    assert machine.preload("A") == "<caller's>"
    if machine.is_python:
        machine.python = Path(shutil.copy(sys.executable, machine.top))
    program = machine.python if machine.is_python else machine.origin / "program"
    library(machine.origin, "A", "beside")
    give(program, MAKER)
    program.chmod(0o4755)
    said = machine.preload("A", ROCLOAD_ROOT=machine.shared, ROCM_PATH=machine.shared)
    assert "set-uid" in said and "<" not in said


@pytest.mark.parametrize("form", ["fixed", "portable", "native", "pure"])
def test_origin_never_leads_up_to_the_top_of_a_drive(tmp_path, form):
    drive = Tree(tmp_path / "drive", "windows")
    for root in ".", "opt/rocm", "below":
        Tree(drive.root / root, "windows").library("./A")
    manifest = write_manifest(tmp_path / "m.json", {"roots": ROOTS, "libraries": ENTRIES})
    if form in ("native", "pure"):
        make_package(drive.root, manifest, form, "windows")
    else:
        Program(drive.root / "sdk", "windows", manifest, portable=form == "portable")
    shutil.copytree(drive.root / "sdk", drive.root / "below/sdk")

    def found(folder):
        if form in ("fixed", "portable"):
            return Driver(folder + "sdk\\program.exe", wine)(("find", "A"))[0].text
        return wine(windows_prefix() / "python.exe", "-B", "-c", "import sdk\ntry: print(*sdk."
                    "find_libraries('A'))\nexcept ImportError as error: print(error)",
                    env={"PYTHONPATH": folder}).stdout.strip()

    start_wine()
    letter = {"fixed": "P:", "portable": "Q:", "native": "R:", "pure": "S:"}[form]
    link = CACHE / "wine/dosdevices" / letter.lower()
    link.unlink(missing_ok=True)
    link.symlink_to(drive.root)
    try:
        assert found(letter + "\\below\\") == letter + "\\below\\bin\\A.dll"
        assert "is not installed" in found(letter + "\\")
    finally:
        link.unlink()


@needs_root
@pytest.mark.parametrize("form", ["native", "pure"])
def test_the_version_check_reads_another_user_s_root_that_is_named(tmp_path, form):
    tree = Tree(tmp_path / "shared", "linux")
    make_package(tmp_path, tree.manifest({"version": "1.0", "libraries": [
        tree.entry(tree.library("core/A"))]}), form)
    (tree.root / ".info").mkdir()
    (tree.root / ".info/version").write_text("2.0\n")
    give(tree.root, STRANGER)
    tree.root.chmod(0o1777)
    assert "has version 2.0" in python(tmp_path, """print(raises(
        RuntimeError, rocm_sdk.initialize_process, check_version="1.*",
        fail_on_version_mismatch=True))""", env={"ROCLOAD_ROOT": tree.root})
