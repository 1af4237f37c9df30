"""`rocload bundle` beside `cp` of the same files. ROCLOAD_ROCM_7=1 adds 7.2.4's rocBLAS."""

import os
import shutil

from bench.measure import compare
from harness.real import debian_rocm_7, rocm_prefix
from harness.tools import MANIFESTS, TOOL, rocload


class Fresh:
    """A command's word for a folder. Spelling it, before the clock starts, empties the folder."""

    def __init__(self, path):
        self.path = path

    def __str__(self):
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.mkdir()
        os.sync()
        return str(self.path)


def compare_with_cp(work, folder, manifest, name, root, *flags, pairs):
    out = folder / "out"
    words = ["bundle", manifest, name, "--root", root, *flags, "--out"]
    rocload(*words, Fresh(out))
    files = [root / path.relative_to(out) for path in sorted(out.rglob("*"))
             if path.is_file() and not path.name.startswith(".rocload")]
    compare(work, [TOOL, *words, Fresh(out)], ["cp", "--parents", *files, Fresh(out)], 1.1, pairs)


def bundle(folder):
    compare_with_cp("bundle 6.3.3's hiprtc / cp", folder, MANIFESTS / "rocm-6.3.3.json", "hiprtc",
                    rocm_prefix(), pairs=41)
    if os.environ.get("ROCLOAD_ROCM_7"):
        rocblas = folder, MANIFESTS / "rocm-7.2.4.json", "rocblas", debian_rocm_7()[0]
        compare_with_cp("bundle 7.2.4's rocBLAS / cp", *rocblas, pairs=11)
        compare_with_cp("  for gfx1100", *rocblas, "--gpu", "gfx1100", pairs=21)
