"""The runtime core with the real loaders: glibc's, and Wine's."""

import json

import pytest

from harness.programs import program_for
from harness.tools import MANIFESTS, MINGW, assert_mentions, rocload, run
from harness.trees import DAMAGES, Tree, cross_elf, damage, miopen_tree


def pair(tree):
    """libs/A needs core/B."""
    b = tree.library("core/B")
    a = tree.library("libs/A", [b])
    return a, b, [tree.entry(a, [b]), tree.entry(b)]


def loaded(reply, name):
    return [path for path in reply.text.splitlines() if path.endswith(name)]


def test_miopen_loads_across_packages_where_a_plain_load_fails(tree):
    miopen, _, _ = miopen_tree(tree)
    manifest = tree.scan([{"name": "miopen"}]).manifest
    plain, preload, call = program_for(tree, manifest)(
        ("plain", tree.native(miopen.path)), ("preload", "miopen"),
        ("call", "miopen", miopen.function))
    assert plain.status == "FAILED"
    assert plain.text == "126" if tree.windows else "cannot open shared object" in plain.text
    assert preload.text == "loaded amd_comgr\nloaded hiprtc\nloaded miopen\n"
    assert call.text == "3"


def test_the_shipped_6_5_table_loads_its_names(windows):
    manifest = json.loads((MANIFESTS / "rocm-6.5.json").read_text())
    miopen, _, _ = miopen_tree(windows)
    windows.library("_rocm_sdk_core/amdhip64_6")
    windows.library(f"{miopen.package}/hipblaslt")
    program = program_for(windows, manifest)
    _, call = program(("root", windows.native(windows.root)), ("call", "miopen", miopen.function))
    assert call.text == "3"


def test_our_copy_beats_one_on_ld_library_path(linux, tmp_path):
    foreign = Tree(tmp_path / "foreign", "linux").library("x/B")
    b = linux.library("core/B")
    h = linux.library("core/H", [b], flags=["-Wl,--enable-new-dtags,-rpath,$ORIGIN"])
    _, modules = program_for(linux, [linux.entry(h, [b]), linux.entry(b)])(
        ("preload", "H"), ("modules",), env={"LD_LIBRARY_PATH": foreign.path.parent})
    assert loaded(modules, b.file) == [str(b.path)]


@pytest.mark.parametrize("how", ["error", "manifest", "option"])
def test_a_foreign_copy_that_is_already_loaded(tree, tmp_path, how):
    a, b, manifest = pair(tree)
    foreign = Tree(tmp_path / "foreign", tree.platform).library(
        "x/B", file="b.DLL" if tree.windows else None)
    if how == "manifest":
        manifest[1]["conflict"] = "reuse"
    *_, preload, modules = program_for(tree, manifest)(
        ("plain", tree.native(foreign.path)), ("reuse", int(how == "option")), ("preload", "A"),
        ("modules",))
    if how == "error":
        assert preload.status == "CONFLICT"
        assert_mentions(preload.text, tree.native(b.path), tree.native(foreign.path), "needed by A")
        assert not loaded(modules, a.file)
    else:
        assert preload.text == "reused B\nloaded A\n"
    assert tree.native(b.path) not in modules.text


def test_a_copy_is_known_by_its_soname_and_not_its_file_name(linux, tmp_path):
    _, b, manifest = pair(linux)
    foreign = Tree(tmp_path / "foreign", "linux").library("x/B", file="other.so", soname=b.file)
    _, preload = program_for(linux, manifest)(("plain", foreign.path), ("preload", "A"))
    assert preload.status == "CONFLICT"


def test_a_hard_link_or_a_relative_name_is_the_same_library(tree, tmp_path):
    _, b, manifest = pair(tree)
    (tmp_path / b.file).hardlink_to(b.path)
    name = tree.native(tmp_path / b.file) if tree.windows else f"./{b.file}"
    _, preload = program_for(tree, manifest)(("plain", name), ("preload", "A"), cwd=tmp_path)
    assert preload.text == "present B\nloaded A\n"


def test_a_later_failure_names_the_reused_file(linux, tmp_path):
    foreign = Tree(tmp_path / "foreign", "linux").library("x/other", file="libB.so.1")
    _, _, manifest = pair(linux)
    manifest[1]["conflict"] = "reuse"
    _, preload = program_for(linux, manifest)(("plain", foreign.path), ("preload", "A"))
    assert preload.status == "MISSING_SYMBOL"
    assert_mentions(preload.text, f"reused {foreign.path}")


@pytest.mark.parametrize("how", DAMAGES)
def test_a_damaged_file_is_named_and_nothing_is_loaded(tree, how):
    _, b, manifest = pair(tree)
    first = tree.library("core/Aardvark")
    manifest[0]["dependencies"].append(first.name)
    damage(tree, b, how)
    preload, modules = program_for(tree, [*manifest, tree.entry(first)])(
        ("preload", "A"), ("modules",))
    assert preload.status == ("WRONG_MACHINE" if how == "machine" else "NOT_A_LIBRARY")
    assert_mentions(preload.text, tree.native(b.path), DAMAGES[how], "needed by A")
    assert not loaded(modules, first.file)


def test_a_failed_preload_can_be_tried_again(tree):
    a, b, manifest = pair(tree)
    other = tree.library("core/other")
    b.path.rename(tree.root / "aside")
    failed, _, call = program_for(tree, [*manifest, tree.entry(other)])(
        ("preload", "A"), ("rename", tree.native(tree.root / "aside"), tree.native(b.path)),
        ("call", "A", a.function))
    assert failed.status == "MISSING_FILE"
    assert_mentions(failed.text, tree.native(b.path), a.file)
    assert call.text == "2"


def test_optional_libraries_are_skipped_with_what_only_they_need(tree):
    shared, only, a = (tree.library(f"core/{name}") for name in ("shared", "only", "A"))
    absent = {"package": "core", tree.file_key: tree.file_name("absent")}
    other_key = "soname" if tree.windows else "dllname"
    program = program_for(tree, [
        tree.entry(a, ["absent", {"name": "edge", "optional": True}, shared, "elsewhere"]),
        {"name": "absent", "optional": True, "dependencies": ["only", "shared"], **absent},
        {"name": "edge", "package": "gone", tree.file_key: tree.file_name("edge")},
        {"name": "elsewhere", "package": "core", other_key: "elsewhere.x"},
        tree.entry(shared), tree.entry(only)])
    replies = program(("preload", "A"), ("preload", "elsewhere"), ("preload", "absent"),
                      ("find", "elsewhere"), ("find", "absent"), ("call", "absent", "f"),
                      ("preload", "edge"))
    assert replies[0].text == "skipped edge\nloaded shared\nskipped absent\nloaded A\n"
    assert [reply.status for reply in replies[1:]] == [
        "OK", "OK", "SKIPPED", "SKIPPED", "SKIPPED", "MISSING_PACKAGE"]


def test_only_absence_is_forgiven_an_optional_library(tree):
    _, b, manifest = pair(tree)
    manifest[1]["optional"] = True
    damage(tree, b, "empty")
    assert program_for(tree, manifest)(("preload", "A"))[0].status == "NOT_A_LIBRARY"


def test_an_opened_library_may_fail_but_not_conflict(tree, tmp_path):
    k = tree.library("core/K")
    p = tree.library("core/P", [k], flags=[] if tree.windows else ["-Wl,-rpath,$ORIGIN"])
    h = tree.library("core/H")
    foreign = Tree(tmp_path / "foreign", tree.platform).library("x/K")
    damage(tree, k, "truncated")
    program = program_for(
        tree, [tree.entry(h, opens={tree.platform: ["P"]}), tree.entry(p, [k]), tree.entry(k)])
    assert program(("preload", "H"))[0].text == "skipped K\nskipped P\nloaded H\n"
    assert program(("plain", tree.native(foreign.path)), ("preload", "H"))[1].status == "CONFLICT"


def test_lists(tree):
    _, _, manifest = pair(tree)
    lists = {"both": ["A"], "mine": {tree.platform: ["B"]}, "none": []}
    replies = program_for(tree, {"libraries": manifest, "lists": lists})(
        ("preload", "none"), ("preload", "mine"), ("preload", "both"), ("find", "both"))
    assert [reply.text for reply in replies[:3]] == ["", "loaded B\n", "present B\nloaded A\n"]
    assert replies[3].status == "BAD_ARGUMENT"


def test_an_unknown_name_gets_the_version_and_the_nearest(tree):
    manifest = {"version": "6.5", "libraries": [tree.entry(tree.library("core/hipblas"))]}
    unknown, fits, differs = program_for(tree, manifest)(
        ("preload", "hipblaslt"), ("version", "6.*"), ("version", "7.*"))
    assert (unknown.status, fits.status, differs.status) == (
        "UNKNOWN_NAME", "OK", "VERSION_MISMATCH")
    assert_mentions(unknown.text, '"hipblaslt"', "6.5", '"hipblas"')
    assert_mentions(differs.text, "7.*", "6.5")


def test_data_folders(tree):
    miopen = tree.library("libs/MIOpen")
    (tree.root / "libs/lib/kernels").mkdir(parents=True)
    data = {"db": "share/miopen/db", "kernels": {tree.platform: "lib/kernels"}}
    found, absent, unknown = program_for(tree, [tree.entry(miopen, data=data)])(
        ("data", "MIOpen", "kernels"), ("data", "MIOpen", "db"), ("data", "MIOpen", "nothing"))
    assert found.text == tree.native(tree.root / "libs/lib/kernels")
    assert (absent.status, unknown.status) == ("MISSING_DATA", "UNKNOWN_NAME")
    assert_mentions(absent.text, tree.native(tree.root / "libs/share/miopen/db"))


def test_symbols_are_local_unless_marked_global(linux):
    code = "int shared(void) {{ return {}; }} int seen(void) {{ return shared(); }}"
    x = linux.library("core/X", code=code.format(1))
    y = linux.library("core/Y", code=code.format(2))
    for marked, seen in (False, "2"), (True, "1"):
        program = program_for(linux, [linux.entry(x, **{"global": marked}), linux.entry(y)])
        assert program(("preload", "X"), ("call", "Y", "seen"))[1].text == seen


def test_the_global_option_promotes_only_what_is_asked_for(linux):
    a, b, manifest = pair(linux)
    manifest[0]["dependencies"] = ["B", "C"]
    c = linux.library("core/C")
    replies = program_for(linux, [*manifest, linux.entry(c)])(
        ("preload", "A"), ("visible", a.function), ("global", 1), ("preload", "A"),
        ("visible", a.function), ("visible", c.function))
    assert [replies[i].status for i in (1, 4, 5)] == ["NO", "YES", "NO"]


@pytest.mark.parametrize("flags, code", [
    ([], "int Helper_value(void); int use(void) { return Helper_value(); }"),
    (["-Wl,-z,now"], "int Helper_value(void); int use(void) { return Helper_value(); }"),
    ([], "extern int datum; int use(void) { return datum; }")])
def test_an_underlinked_dependency_preloads_if_a_plain_load_does(linux, flags, code):
    rpath = ["-Wl,-rpath,$ORIGIN"]
    helper = linux.library("core/Helper", code="int datum = 1;")
    under = linux.library("core/Under", code=code, flags=flags)
    middle = linux.library("core/Middle", [under], flags=rpath)
    linux.library("core/Top", [middle, helper], flags=rpath)
    program = program_for(linux, linux.scan([{"name": "top"}]).manifest)
    assert program(("plain", linux.root / "core/lib/libTop.so.1"))[0].status == "OK"
    call, explanation = program(("call", "top", "use"), ("explain",))
    assert (call.text, explanation.text) == ("1", "")
    on_path = {"LD_LIBRARY_PATH": f"/nowhere:{under.path.parent}"}
    assert program(("call", "top", "use"), env=on_path)[0].text == "1"
    other_machine = cross_elf(linux.root / "lib32" / under.file, "i686-linux-gnu")
    on_path = {"LD_LIBRARY_PATH": other_machine.parent}
    assert program(("call", "top", "use"), env=on_path)[0].text == "1"
    assert program(("preload", "under"))[0].status == "MISSING_SYMBOL"


def test_a_dependency_that_nothing_can_satisfy_is_the_one_blamed(linux):
    under = linux.library("core/Under", code="extern int datum; int use(void) { return datum; }")
    top = linux.library("libs/Top", [under])
    preload, = program_for(linux, [linux.entry(top, [under]), linux.entry(under)])(
        ("preload", "Top"))
    assert preload.status == "MISSING_SYMBOL"
    assert_mentions(preload.text, "Under, needed by Top", "datum")


def test_an_import_cycle_across_folders_loads_on_windows(windows):
    a = windows.library("one/A")
    b = windows.library("two/B", [a], code="int leaf(void) { return 7; }")
    windows.library("one/A", [b], calls=[], code="int leaf(void); int f(void) { return leaf(); }")
    scan = windows.scan([{"name": "a"}])
    assert_mentions(scan.stderr, "import cycle on windows: a -> b -> a")
    call, explanation = program_for(windows, scan.manifest)(("call", "a", "f"), ("explain",))
    assert (call.text, explanation.text) == ("7", "")


def test_it_prints_only_when_tracing(tree):
    a, b, manifest = pair(tree)
    program = program_for(tree, manifest)
    program(("preload", "A"), ("preload", "nothing"))
    assert program.last.stderr == ""
    program(("preload", "A"), env={"ROCLOAD_TRACE": 1})
    assert program.last.stderr == (
        f"rocload: loaded B: {tree.native(b.path)}\nrocload: loaded A: {tree.native(a.path)}\n")


def test_the_load_command_and_order_with_a_root(tree):
    a, b, manifest = pair(tree)
    path = tree.manifest(manifest)
    order = ("order", path, "A", "--root", tree.root, "--platform", tree.platform)
    assert rocload(*order).stdout == f"{b.path}\n{a.path}\n"
    load = rocload("load", path, "A", "--root", tree.root)
    assert load.stdout == ("" if tree.windows else f"loaded  B: {b.path}\nloaded  A: {a.path}\n")
    assert ('"A" is not on linux' in load.stderr) == tree.windows
    b.path.unlink()
    failed = rocload(*order, status=1)
    assert failed.stdout == ""
    assert_mentions(failed.stderr, b.file, "needed by A")


def test_putting_off_a_dependency_never_lets_a_foreign_copy_in(linux, tmp_path):
    foreign = Tree(tmp_path / "foreign", "linux").library("x/Under")
    under = linux.library("core/Under", code="extern int datum; int use(void) { return datum; }")
    top = linux.library("libs/Top", [under])
    preload, modules = program_for(linux, [linux.entry(top, [under]), linux.entry(under)])(
        ("preload", "Top"), ("modules",), env={"LD_LIBRARY_PATH": foreign.path.parent})
    assert (preload.status, loaded(modules, under.file)) == ("MISSING_SYMBOL", [])


def test_nor_hides_another_library_s_failure(linux):
    under = linux.library("core/A", code="extern int datum; int use(void) { return datum; }")
    top = linux.library("core/T", [under], code="int datum;", flags=["-Wl,-rpath,$ORIGIN"])
    other = linux.library("core/U", [linux.library("../gone/X")])
    preload, = program_for(linux, {"lists": {"all": ["T", "U"]}, "libraries": [
        linux.entry(top, [under]), linux.entry(under), linux.entry(other)]})(("preload", "all"))
    assert (preload.status, preload.text[:2]) == ("MISSING_DEPENDENCY", "U:")


def test_a_conflict_ends_when_its_owner_unloads_the_copy(linux, tmp_path):
    _, _, manifest = pair(linux)
    foreign = Tree(tmp_path / "foreign", "linux").library("x/B")
    replies = program_for(linux, manifest)(
        ("plain", foreign.path), ("preload", "A"), ("unload", foreign.path), ("preload", "A"))
    assert [reply.status for reply in replies] == ["OK", "CONFLICT", "OK", "OK"]


@pytest.mark.parametrize("soname", ["libB-1a2b.so.1", "libB.so.1.2"])
def test_a_file_of_the_name_with_another_soname_is_no_conflict(linux, tmp_path, soname):
    _, _, manifest = pair(linux)
    foreign = Tree(tmp_path / "foreign", "linux").library("x/B", soname=soname)
    assert program_for(linux, manifest)(("plain", foreign.path), ("preload", "A"))[1].status == "OK"


def test_a_file_that_was_sized_and_never_filled(linux):
    _, b, manifest = pair(linux)
    whole = b.path.read_bytes()
    b.path.write_bytes(whole[:4096].ljust(len(whole), b"\0"))
    assert_mentions(program_for(linux, manifest)(("preload", "A"))[0].text, "is damaged")


def test_a_program_in_a_library_s_place(tree):
    _, b, manifest = pair(tree)
    run(*([MINGW] if tree.windows else ["gcc", "-no-pie"]), "-x", "c", "-", "-o", b.path,
        stdin="int main(void) { return 0; }")
    for reply in program_for(tree, manifest)(("preload", "A"), ("explain",)):
        assert_mentions(reply.text, "a program, not a library")


def test_an_empty_name_is_unknown(linux):
    reply, = program_for(linux, [linux.entry(linux.library("core/B"))])(("preload", ""))
    assert reply.text == '"" is not in this table; the nearest name is "B"'
