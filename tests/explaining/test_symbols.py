"""Symbols, versions and exports that are lacking, and who is blamed for them."""

import pytest

from harness.programs import in_process
from harness.tools import assert_mentions, run
from harness.trees import Tree, import_library


def test_an_undefined_elf_symbol(linux, explain):
    b = linux.library("core/B")
    a = linux.library("libs/A", [b])
    linux.library("core/older", file=b.file)
    manifest = [linux.entry(a, [b]), linux.entry(b)]
    assert_mentions(in_process(linux, manifest, "A", status="MISSING_SYMBOL"), b.function, a.file,
                    b.path)
    problem, = explain(a.path, "--path", b.path.parent)
    assert (problem["kind"], problem["symbols"], problem["path"]) == (
        "missing-symbol", [b.function], str(b.path))

    top = linux.library("libs/T", [a])
    assert_mentions(in_process(linux, [*manifest, linux.entry(top, [a])], "T",
                               status="MISSING_SYMBOL"), "error:", b.function)


def test_a_symbol_with_no_provider_to_blame(linux, explain):
    b, c = linux.library("core/B"), linux.library("core/C")
    calls = "".join(f"int gone{i}(void); int f{i}(void) {{ return gone{i}(); }}" for i in range(12))
    a = linux.library("core/A", [b, c], code=calls)
    problem, = explain(a.path, "--path", b.path.parent)
    assert (problem["kind"], len(problem["symbols"]), problem["more_symbols"]) == (
        "undefined-symbol", 8, 4)
    assert problem["notes"] == [f"not in {b.path}", f"not in {c.path}"]


def test_an_older_copy_is_blamed_and_not_its_importer(linux, tmp_path, explain):
    new = linux.versioned("core/hsa", "ROCR_2")
    old = Tree(tmp_path / "host", "linux").versioned("x/hsa", "ROCR_1")
    hip = linux.library("core/hip", [new], flags=["-Wl,--enable-new-dtags,-rpath,$ORIGIN"])
    manifest = [linux.entry(hip, [new]), linux.entry(new, conflict="reuse")]
    text = in_process(linux, manifest, "hip", ("plain", old.path), status="MISSING_SYMBOL")
    assert text.startswith(f"error: {old.file} (already loaded) lacks a symbol version")
    assert_mentions(text, "ROCR_2", f"file:     {old.path}", f"other:    {new.path}", hip.file)
    shadowed, lacking = explain(hip.path, env={"LD_LIBRARY_PATH": old.path.parent})
    for problem in shadowed, lacking:
        assert (problem["path"], problem["other_path"]) == (str(old.path), str(new.path))
        assert "LD_LIBRARY_PATH" in problem["message"]
    assert (shadowed["kind"], lacking["kind"], lacking["symbols"]) == (
        "shadowed", "missing-version", ["ROCR_2"])


def test_missing_exports_by_name_ordinal_and_forwarder(windows, explain, rocload_exe):
    c = windows.library("core/C")
    b = windows.library("core/B", exports=["B_value @1", "passed = C.gone", "fine = C.C_value",
                                           "lost = D.anything"])
    stubs = import_library(b, ["B_value", "absent", "passed", "fine", "lost", "nine @9 NONAME",
                               "one @1 NONAME"])
    names = ["B_value", "absent", "passed", "fine", "lost", "nine", "one"]
    a = windows.library("core/A", flags=[stubs], code="".join(
        f"int {name}(void); int use_{name}(void) {{ return {name}(); }}" for name in names))
    problems = {problem["name"]: problem for problem in explain(a.path)}
    assert sorted(problems["B.dll"]["symbols"]) == ["absent", "ordinal 9"]
    assert problems["B.dll"]["path"] == str(b.path)
    assert problems["C.dll"]["symbols"] == ["gone (which B.dll forwards passed to)"]
    assert problems["D.dll"]["chain"] == ["A.dll", "B.dll", "D.dll"]
    # Wine loads this where Windows gives 127, so the report after a success is what can be tested.
    for text in (in_process(windows, [windows.entry(a, [b]), windows.entry(b)], "A", status="OK"),
                 rocload_exe("explain", windows.native(a.path), status=1).stdout):
        assert_mentions(text, "absent", "ordinal 9", "gone", windows.native(b.path),
                        windows.native(c.path), "A.dll")


def test_a_library_is_not_blamed_for_what_cannot_be_its_own(linux, explain):
    for b, symbol in (linux.versioned("core/V", "V_1"), "PyFloat_Type"), (
            linux.library("core/B"), "cos"):
        a = linux.library("core/A", [b], flags=["-fno-builtin"],
                          code=f"int {symbol}(void); int f(void) {{ return {symbol}(); }}")
        problem, = explain(a.path, "--path", b.path.parent)
        assert (problem["kind"], problem["path"]) == ("undefined-symbol", str(a.path))


def test_each_symbol_has_its_importer(linux, explain):
    b = linux.library("core/B", code="int g(void) { return 1; }")
    p = linux.library("core/P", [b])
    q = linux.library("core/Q", [b], code="int g(void); int f(void) { return g(); }")
    top = linux.library("core/T", [p, q])
    linux.library("core/older", file=b.file)
    problem, = explain(top.path, "--path", b.path.parent)
    assert (problem["chain"][1], problem["symbols"]) == (p.file, [b.function, f"g (for {q.file})"])


@pytest.mark.parametrize("binding, status", [("lazy", 0), ("now", 1)])
def test_a_program_starts_without_a_function_that_it_binds_lazily(linux, explain, binding, status):
    b = linux.library("core/B")
    program = linux.root / "app"
    run("gcc", "-x", "c", "-", "-x", "none", b.path, f"-Wl,-z,{binding},-rpath,{b.path.parent}",
        "-o", program, stdin="int B_value(void); int main(int n) { return n > 1 && B_value(); }")
    linux.library("core/older", file=b.file)
    run(program, status=127 * status)
    assert explain(program, status=status)[0]["symbols"] == [b.function]


@pytest.mark.parametrize("rpath", [[], ["-Wl,-rpath,$ORIGIN"]])
@pytest.mark.parametrize("linked", [True, False])
@pytest.mark.parametrize("flags, code", [
    ([], "int Q_value(void); int use(void) { return Q_value(); }"),
    (["-Wl,-z,now"], "int Q_value(void); int use(void) { return Q_value(); }"),
    ([], "extern int datum; int use(void) { return datum; }")])
def test_check_and_the_report_agree_with_a_preload_on_underlinking(
        linux, rpath, linked, flags, code):
    q = linux.library("core/Q", code="int datum;")
    under = linux.library("core/B", code=code, flags=flags)
    linux.library("core/A", [under, *[q] * linked], flags=rpath)
    manifest = linux.scan([{"name": "a"}]).manifest
    for text in (in_process(linux, manifest, "a", status="OK" if linked else "MISSING_SYMBOL"),
                 linux.check(manifest, status=int(not linked))):
        assert text == "" if linked else ("datum" if "datum" in code else q.function) in text


@pytest.mark.parametrize("provider, linked, declared, loads", [
    ("q", True, [], True), ("q", False, ["q"], True), ("q", False, [], False),
    ("a", False, [], True)])
def test_check_agrees_with_a_preload_on_what_a_global_library_provides(
        linux, provider, linked, declared, loads):
    q = linux.library("core/q", code="int datum;" * (provider == "q"))
    under = linux.library("core/b", [linux.library("core/leaf")],
                          code="extern int datum; int use(void) { return datum; }")
    linux.library("core/a", [under, *[q] * linked], code="int datum;" * (provider == "a"))
    manifest = linux.scan([
        {"name": name, "global": name == provider, "derived": name == "b",
         "dependencies": declared if name == "b" else []} for name in "abq"]).manifest
    for text in (in_process(linux, manifest, "a", status="OK" if loads else "MISSING_SYMBOL"),
                 linux.check(manifest, status=int(not loads))):
        assert text == "" if loads else "datum" in text
