import json
import re

import pytest

from harness.tools import MANIFESTS, assert_mentions, rocload

COMMANDS = ["generate", "scan", "check", "order", "graph", "explain", "load"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    text = rocload(command, "--help").stdout
    assert text.startswith(f"Usage: rocload {command} ")
    assert f"Example:\n  rocload {command} " in text
    assert text == rocload("help", command).stdout
    assert f"\n  {command} " in rocload("--help").stdout


def test_version():
    assert re.fullmatch(r"rocload \d+\.\d+\.\d+\n", rocload("--version").stdout)


@pytest.mark.parametrize("line, phrase", [
    ("", "Usage:"),
    ("genrate", 'did you mean "generate"'),
    ("--verison", 'did you mean "--version"'),
    ("scan . --manfest m", 'did you mean "--manifest"'),
    ("order m a --platform win", '"windows"'),
    ("graph m --format=mermiad", 'did you mean "mermaid"'),
    ("generate m", "needs --out DIR"),
    ("generate m --out --python", "needs a value"),
    ("generate m --out a --out b", "twice"),
    ("generate m --out a --python=1", "takes no value"),
    ("generate m --out a --prefix 9x", "C identifier"),
    ("order m", "needs MANIFEST NAME..."),
    ("check a b", 'unexpected argument "b"'),
    ("check m --consumer a=b", "needs --root"),
    ("scan . --consumer torch", "LIST=FILE"),
])
def test_wrong_usage(line, phrase):
    result = rocload(*line.split(), status=2)
    assert result.stdout == ""
    assert_mentions(result.stderr, phrase)


@pytest.mark.parametrize("command", ["order", "graph", "load"])
def test_an_unknown_name_is_the_input_s_problem(command):
    result = rocload(command, MANIFESTS / "rocm-6.5.json", "mipoen", status=1)
    assert_mentions(result.stderr, 'did you mean "miopen"')


def test_a_graph_of_nothing_names_the_other_platform():
    result = rocload("graph", "-", stdin='[{"name": "a", "package": "p", "dllname": "a.dll"}]')
    assert_mentions(result.stderr, "--platform windows")


@pytest.mark.parametrize("archive", ["a.whl", "a.tar.gz", "a.tar.zst", "a.deb", "a.rpm"])
def test_an_archive_as_a_root(tmp_path, archive):
    (tmp_path / archive).write_bytes(b"PK\3\4")
    manifest = MANIFESTS / "rocm-6.5.json"
    for command in [("check", manifest), ("order", manifest, "miopen"), ("doctor",),
                    ("load", manifest, "miopen"), ("explain", "libx.so"),
                    ("bundle", manifest, "miopen", "--out=out"),
                    ("stubs", manifest, "miopen", "--out=out"), ("scan", ".")]:
        root = archive if command[0] == "scan" else f"--root={archive}"
        assert_mentions(rocload(*command, root, cwd=tmp_path, status=1).stderr,
                        archive, "unpack it")
    assert [path.name for path in tmp_path.iterdir()] == [archive]


def test_generate_takes_a_version(tmp_path):
    words = "generate", MANIFESTS / "rocm-6.5.json", "--out", tmp_path, "--sdk-version"
    rocload(*words, '7.0 "final"')
    assert json.loads((tmp_path / "preload.json").read_text())["version"] == '7.0 "final"'
    assert_mentions(rocload(*words, "7\n0", status=2).stderr, "a short line of text")
