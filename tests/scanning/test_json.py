"""check --format json."""

import json

from harness.tools import rocload
from harness.trees import damage


def check(tree, manifest, *flags, status):
    words = "check", tree.manifest(manifest), "--root", tree.root, *flags
    result, plain = rocload(*words, "--format=json", status=status), rocload(*words, status=status)
    assert result.stderr == plain.stderr
    return json.loads(result.stdout), plain.stdout.splitlines()


def test_a_sound_tree_and_drift(tree):
    tree.library("core/A")
    manifest = tree.scan().manifest
    assert check(tree, manifest, status=0)[0] == {
        "file": str(tree.manifest(manifest)), "loads": True, "complete": True, "problems": []}
    tree.library("core/A", [tree.library("core/B")])
    report, lines = check(tree, manifest, status=1)
    assert report["loads"] and len(lines) == 2
    assert [(each["kind"], each["severity"], each["message"]) for each in report["problems"]] == [
        ("drift", "error", line) for line in lines]


def test_findings_and_other_problems_have_the_form_of_explain_s(linux):
    a = linux.library("core/A", flags=['-Wl,-rpath,/a"b\\'],
                      code="int nobody(void); int f(void) { return nobody(); }")
    manifest = {**linux.scan().manifest, "version": "1"}
    report, _ = check(linux, manifest, "--sdk-version", "2", status=1)
    explained = json.loads(rocload("explain", a.path, "--path", a.path.parent, "--format=json",
                                   status=1).stdout)
    drift, other, finding = report["problems"]
    assert list(report) == list(explained) and not report["loads"] and report["complete"]
    assert list(drift) == list(other) == list(finding) == list(explained["problems"][0])
    assert (other["kind"], other["severity"]) == ("check", "warning")
    assert '/a"b\\' in other["message"]
    assert (finding["kind"], finding["symbols"], finding["path"]) == (
        "undefined-symbol", ["nobody"], str(a.path))


def test_it_has_every_problem_where_the_text_stops(linux):
    libraries = [linux.library("core/A")]
    damage(linux, libraries[0], "truncated")
    linux.library("core/B")
    report, _ = check(linux, [{"name": "b"}, *map(linux.entry, libraries),
                              *({"name": f"absent{n}x"} for n in range(60))], status=1)
    assert sum(each["kind"] == "check" for each in report["problems"]) >= 61


def test_bad_input_gives_json_too(tmp_path):
    for words, stdin, phrase in [
            (["-"], "{", "<stdin>:1:"), (["-"], '[{"name": "a", "nmae": 1}]', "nmae"),
            ([tmp_path / "absent"], "", "absent"), (["-", "--root", tmp_path], "[]", "no library"),
            (["-", "--root", __file__], "[]", "unpack it")]:
        report = json.loads(rocload("check", *words, "--format=json", stdin=stdin, status=1).stdout)
        assert not report["loads"] and not report["complete"]
        assert phrase in report["problems"][0]["message"]
    assert json.loads(rocload("check", "-", "--format=json", stdin="[]").stdout)["complete"]
