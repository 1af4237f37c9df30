"""A short, seeded pass of each fuzzer. campaign.py runs them for longer."""

import re

import pytest

from fuzz.campaign import TARGETS, fuzz
from harness.tools import BUILD


@pytest.mark.skipif(not (BUILD / "tests" / "fuzz_elf").exists(),
                    reason="the fuzzers are in the sanitized build: tests/run --sanitize")
@pytest.mark.parametrize("target", TARGETS)
def test_a_short_pass_gets_past_the_headers_and_finds_nothing(tmp_path, target):
    summary = fuzz(target, tmp_path / target, "-seed=1", "-runs=5000")
    assert int(re.search(r"cov: (\d+)", summary)[1]) > 150
