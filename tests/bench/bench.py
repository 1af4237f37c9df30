"""Prints the figures of docs/performance.md, and some of synthetic inputs:

    tests/run --bench [ROW...]
"""

import os
import platform
import re
import sys
import tempfile
import time
import traceback
import unittest
from pathlib import Path

from bench.bundle import bundle
from bench.commands import elf, explain, growth, pe, scan
from bench.doctor import doctor
from bench.gpus import check_gpu, targets
from bench.measure import print_heading
from bench.preloads import many, portable, preload, python, repeat, size
from bench.stubs import stubs
from harness.tools import run

ROWS = {row.__name__: row for row in (preload, portable, python, many, repeat, size, stubs, elf, pe,
                                      scan, explain, growth, doctor, targets, check_gpu, bundle)}


def describe_machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    huge_pages = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    return ", ".join([
        f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}",
        platform.freedesktop_os_release()["PRETTY_NAME"],
        f"Linux {platform.release()}",
        run("df", "--output=fstype", tempfile.gettempdir()).stdout.split()[-1],
        f"gcc {run('gcc', '-dumpversion').stdout.strip()}",
        "transparent huge pages: "
        + (re.search(r"\[(.*)\]", huge_pages.read_text())[1] if huge_pages.exists() else "none")])


def run_row(name):
    """Returns whether it has not failed. One that does leaves the others to be measured."""
    print_heading(name)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            ROWS[name](Path(scratch))
        except unittest.SkipTest as reason:
            print(f"skipped: {reason}")
        except Exception:
            traceback.print_exc()
            return False
    return True


def main(names):
    if not set(names) <= set(ROWS):
        sys.exit(f"the rows are: {' '.join(ROWS)}")
    print(describe_machine())
    start = time.monotonic()
    failed = [name for name in names if not run_row(name)]
    print(f"\nThis took {(time.monotonic() - start) / 60:.1f} minutes.")
    if failed:
        sys.exit(f"these rows failed: {' '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:] or ROWS)
