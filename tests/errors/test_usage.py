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
