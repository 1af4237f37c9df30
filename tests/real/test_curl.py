"""conda-forge's libcurl: real DLLs built by MSVC. They are loaded under Wine."""

import json
import shutil

from harness.programs import program_for
from harness.real import windows_prefix
from harness.tools import assert_mentions, entries, rocload


def split_curl(tree):
    for path in (windows_prefix() / "Library" / "bin").glob("*.dll"):
        folder = tree.root / ("curl" if path.name == "libcurl.dll" else "rest") / "bin"
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    return tree.root / "curl/bin/libcurl.dll", tree.root / "rest/bin"


def test_split_over_two_packages_it_scans_and_loads(windows):
    curl, _ = split_curl(windows)
    manifest = windows.scan([{"name": "curl"}]).manifest
    assert "psl" in entries(manifest)["curl"]["imports"]["windows"]
    windows.check(manifest)
    plain, call = program_for(windows, manifest)(
        ("plain", windows.native(curl)), ("call", "curl", "curl_version"))
    assert (plain.text, call.status) == ("126", "OK")


def test_intact_it_raises_no_alarm():
    report = rocload("explain", windows_prefix() / "Library/bin/libcurl.dll", "--format", "json")
    assert json.loads(report.stdout)["problems"] == []


def test_icuuc_is_named_through_psl(windows):
    curl, rest = split_curl(windows)
    manifest = windows.scan([{"name": "curl"}]).manifest
    for path in rest.glob("icuuc*.dll"):
        path.unlink()
    _, explanation = program_for(windows, manifest)(("preload", "curl"), ("explain",))
    for text in explanation.text, rocload("explain", curl, "--path", rest, status=1).stdout:
        assert_mentions(text, "libcurl.dll -> psl-5.dll -> icuuc")
        assert text.count("error:") == 1
