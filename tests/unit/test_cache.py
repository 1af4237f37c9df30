"""The block cache that binaries are read through."""

from itertools import combinations
from pathlib import Path

from harness.tools import SOURCE, run


def test_four_tables_do_not_keep_evicting_each_other(tmp_path):
    base, image = SOURCE / "runtime" / "base", SOURCE / "runtime" / "image"
    run("gcc", "-I", base, "-I", image, Path(__file__).with_name("cache_test.c"), base / "text.c",
        image / "image.c", "-o", tmp_path / "test")
    for blocks in combinations(["1", "2", "4", "5", "8", "16", "64"], 4):
        assert int(run(tmp_path / "test", *blocks).stdout) <= 9, blocks
