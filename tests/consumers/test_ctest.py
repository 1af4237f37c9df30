"""The suite that ctest runs, with this build's compiler."""

import json
import re

import pytest

from harness.native import CASES, assert_native_suite_passes
from harness.tools import BUILD, run


def command_of(case, **changes):
    """What ctest runs, with other values for some of the variables that it sets."""
    tests = json.loads(run("ctest", "--show-only=json-v1", cwd=BUILD).stdout)["tests"]
    command, = [test["command"] for test in tests if test["name"] == case]
    for name, value in changes.items():
        command = [re.sub(f"^(-D{name}=).*", rf"\g<1>{value}", word) for word in command]
    return command


def test_it_passes():
    assert_native_suite_passes(BUILD)


@pytest.mark.parametrize("case", CASES)
def test_no_case_passes_on_an_exit_status_alone(case, tmp_path):
    work = tmp_path / "work"
    run(*command_of(case, WORK=work))
    for program in "/bin/true", "/bin/false":
        run(*command_of(case, WORK=work, ROCLOAD=program, LOADER=program, CALLER=program), status=1)


def test_the_control_fails_where_a_plain_load_works(tmp_path):
    run(*command_of("plain_load", WORK=tmp_path), status=1,
        env={"LD_LIBRARY_PATH": tmp_path / "sdk/core/lib"})
