"""The functions of AMD's rocm_sdk, over native.py or loader.py."""

import ctypes
import os
import re
from pathlib import Path
from typing import Any, Iterable

from .entry import _asked_for, _is_on_platform
from .loader import _find, _preload, _root_of
from .packages import _distrusts_nothing, _find_package, _matches
from .table import _ENTRIES, _PACKAGES, __version__

# The libraries that have been preloaded by name, or as members of a list. A handle that the
# program puts here is its own choice of a copy, and stays.
_ALL_CDLLS: "dict[str, ctypes.CDLL]" = {}
_own_handles: "dict[str, ctypes.CDLL]" = {}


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

    With rtld_global, the named libraries, and so their imports, are made global. With reuse,
    another copy of a library that is already loaded stands in for it.
    Raises as find_libraries does, and OSError when a load fails.
    """
    theirs = [name for name, handle in _ALL_CDLLS.copy().items()
              if name in _ENTRIES and handle is not _own_handles.get(name)]
    names = [name for name in shortnames if name not in theirs]
    for name, paths in zip(names, _preload(names, bool(rtld_global), bool(reuse), theirs)):
        for each in _asked_for(name):
            if each in paths and each not in _ALL_CDLLS:
                _ALL_CDLLS[each] = _own_handles.setdefault(each, ctypes.CDLL(paths[each]))


def _numbers_of(version: str) -> "list[str]":
    """Those that it starts with: 7, 14 and 0 for 7.14.0a20260822."""
    start = version[:len(version) - len(version.lstrip("0123456789."))]
    return [number for number in start.split(".") if number]


def _other_release(root: str) -> str:
    """A clause about the .info/version of the root or a package, if it contradicts the table."""
    folders = [root, os.path.join(root, "_rocm_sdk_core")] + [
        place.folder
        for package in _PACKAGES for place in _find_package(package, root, _distrusts_nothing)
    ]
    for path in (os.path.join(folder, ".info", "version") for folder in folders):
        if not os.path.isfile(path) or not os.access(path, os.R_OK):
            continue
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            version = file.readline(256).strip()
        if any(a != b for a, b in zip(_numbers_of(version), _numbers_of(__version__))):
            return f"{root} has version {version}"
    return ""


def _root_for(names: "list[str]") -> str:
    return next((_root_of(name) for name in [*names, *_ENTRIES] if _is_on_platform(name)), "")


def _check_version(wanted: "str | re.Pattern[str]", root: str, must_match: bool) -> bool:
    if _matches(wanted, __version__) if isinstance(wanted, str) else wanted.match(__version__):
        fault = root and _other_release(root)
    else:
        fault = f"its library table is for version {__version__ or 'unknown'}"
    if fault:
        import warnings

        pattern = wanted if isinstance(wanted, str) else wanted.pattern
        message = f"this program was built for ROCm version {pattern}, but {fault}"
        if must_match:
            raise RuntimeError(message)
        warnings.warn(message, stacklevel=3)
    return not fault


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

    check_version is a string in which * matches anything, or a compiled pattern. The table's
    version must fit it, and the installation's .info/version must not contradict that. A mismatch
    warns, or with fail_on_version_mismatch raises RuntimeError. With env_override, the names in
    ROCM_SDK_PRELOAD_LIBRARIES, split on "," or ";", are loaded too. Other keywords are ignored.
    """
    names = list(preload_shortnames or ())
    if env_override:
        listed = os.environ.get("ROCM_SDK_PRELOAD_LIBRARIES", "").replace(";", ",").split(",")
        names += [name.strip() for name in listed if name.strip()]
    root = _root_for(names) if check_version else ""
    agrees = check_version and _check_version(check_version, root, fail_on_version_mismatch)
    preload_libraries(*names, rtld_global=rtld_global, reuse=reuse)
    # A root that does not load is passed over, so the libraries may be from a later one.
    if check_version and agrees and names and (used := _root_for(names)) != root:
        _check_version(check_version, used, fail_on_version_mismatch)
