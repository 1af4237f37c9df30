"""Running the suite of tests/native through ctest."""

import re

from .tools import run

CASES = ["plain_load", "preload", "explain", "scan", "check", "generate", "link_stubs"]


def ctest(folder, *flags, **options):
    """Returns the names of the tests that passed, and all that ctest printed."""
    output = run("ctest", "--output-on-failure", *flags, cwd=folder, **options).stdout
    return re.findall(r"Test +#\d+: (\w+) \.+ +Passed", output), output


def assert_native_suite_passes(folder, *flags, **options):
    passed, output = ctest(folder, *flags, **options)
    assert passed == CASES, output
