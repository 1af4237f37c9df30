"""Generated Python packages, and scripts that use them."""

import sys
import textwrap

from .objects import compiled
from .real import windows_prefix
from .tools import MINGW, WARNINGS, rocload, run, wine

PRELUDE = """
import ctypes, os, re, sys, warnings, sdk as rocm_sdk
def raises(kind, function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except Exception as error:
        assert type(error) is kind, repr(error)
        return str(error)
    raise AssertionError("no exception")
def is_global(symbol):
    return hasattr(ctypes.CDLL(None), symbol)
def is_mapped(text):
    with open("/proc/self/maps") as maps:
        return text in maps.read()
"""


def make_package(root, manifest, form="native", platform="linux", flags=()):
    """A package `sdk` in the root, as it would be in site-packages."""
    folder = root / "sdk"
    if form == "pure":
        rocload("generate", manifest, "--out", folder, "--language", "python", *flags)
        return
    rocload("generate", manifest, "--out", folder, "--python", *flags)
    compiler, suffix = (MINGW, "dll") if platform == "windows" else ("gcc", "so")
    run(compiler, *WARNINGS, "-shared", "-fPIC", "-DROCLOAD_SHARED",
        *compiled(folder, compiler, "-fPIC", "-DROCLOAD_SHARED"),
        "-o", folder / f"rocload_native.{suffix}")


def python(root, script, platform="linux", **options):
    """Its output. The package must print nothing of its own."""
    words = ["-B", "-c", PRELUDE + textwrap.dedent(script)]
    if platform == "windows":
        result = wine(windows_prefix() / "python.exe", *words, cwd=root, **options)
    else:
        result = run(sys.executable, *words, cwd=root, **options)
    assert result.stderr == ""
    return result.stdout
