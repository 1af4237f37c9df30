"""The functions of AMD's rocm_sdk, over native.py or loader.py."""

import ctypes
import os
import re
from pathlib import Path
from typing import Any, Iterable

from .entry import _asked_for
from .loader import _find, _preload
from .packages import _matches
from .table import __version__

# The libraries that have been preloaded by name, or as members of a list.
_ALL_CDLLS: "dict[str, ctypes.CDLL]" = {}


def find_libraries(*shortnames: str) -> "list[Path]":
    """Returns the libraries' absolute paths, loading nothing.

    Names that are not on this platform, and optional libraries that are absent, are left out.
    All come from the installation that has the first, as they would in preload_libraries.
    Raises ModuleNotFoundError for an unknown name or an absent package, and FileNotFoundError
    for an absent file.
    """
    import pathlib

    return [pathlib.Path(path) for path in _find(shortnames)]


def preload_libraries(*shortnames: str, rtld_global: bool = True, reuse: bool = False) -> None:
    """Loads libraries or lists, each after all that it needs.

    With rtld_global, the named libraries, but not their dependencies, are made global. With reuse,
    another copy of a library that is already loaded stands in for it.
    Raises as find_libraries does, and OSError when a load fails.
    """
    for name, paths in zip(shortnames, _preload(shortnames, bool(rtld_global), bool(reuse))):
        for each in _asked_for(name):
            if each in paths and each not in _ALL_CDLLS:
                _ALL_CDLLS[each] = ctypes.CDLL(paths[each])


def _version_mismatch(wanted: "str | re.Pattern[str]") -> str:
    if _matches(wanted, __version__) if isinstance(wanted, str) else wanted.match(__version__):
        return ""
    pattern = wanted if isinstance(wanted, str) else wanted.pattern
    return (
        f"this program was built for ROCm version {pattern}, "
        f"but its library table is for version {__version__ or 'unknown'}"
    )


def initialize_process(
    *,
    preload_shortnames: "Iterable[str] | None" = None,
    rtld_global: bool = True,
    env_override: bool = True,
    check_version: "str | re.Pattern[str] | None" = None,
    fail_on_version_mismatch: bool = False,
    reuse: bool = False,
    **kwargs: "Any",
) -> None:
    """Checks the version, and then preloads.

    check_version is a string in which * matches anything, or a compiled pattern. A mismatch
    warns, or with fail_on_version_mismatch raises RuntimeError. With env_override, the names in
    ROCM_SDK_PRELOAD_LIBRARIES, split on "," or ";", are loaded too. Other keywords are ignored.
    """
    mismatch = _version_mismatch(check_version) if check_version else ""
    if mismatch and fail_on_version_mismatch:
        raise RuntimeError(mismatch)
    if mismatch:
        import warnings

        warnings.warn(mismatch, stacklevel=2)
    names = list(preload_shortnames or ())
    if env_override:
        listed = os.environ.get("ROCM_SDK_PRELOAD_LIBRARIES", "").replace(";", ",").split(",")
        names += [name.strip() for name in listed if name.strip()]
    preload_libraries(*names, rtld_global=rtld_global, reuse=reuse)
