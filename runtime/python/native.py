"""Loading through the C runtime, which is a shared library beside the generated file."""

import ctypes
import os
from typing import Any, Iterable

from .entry import _WINDOWS, _asked_for
from .packages import _HOME, _ORIGIN, _UNTRUSTED, _find_package, _is_planted
from .table import _DIGEST, _ENTRIES, _PACKAGES

_PATH_MAX = 4096
_EVENT_SKIPPED = 4
_TRUST_ALL = 0
_EXCEPTIONS: "dict[str, type[Exception]]" = {
    "UNKNOWN_NAME": ModuleNotFoundError,
    "BAD_ARGUMENT": ModuleNotFoundError,
    "NO_ROOT": ModuleNotFoundError,
    "VERSION_MISMATCH": ModuleNotFoundError,
    "MISSING_PACKAGE": ModuleNotFoundError,
    "AMBIGUOUS_FAMILY": ModuleNotFoundError,
    "MISSING_FILE": FileNotFoundError,
}
_Trace = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p, ctypes.c_char_p)

_runtime: "ctypes.CDLL | None" = None
_package_roots: "dict[str, str]" = {}  # of those that have been found
_unchosen: "dict[str, str]" = {}  # the folders of those with several GPU families
_kept: "list[Any]" = []  # what the runtime has pointers to


class _Options(ctypes.Structure):
    _fields_ = [
        ("root", ctypes.c_char_p),
        ("family", ctypes.c_char_p),
        ("make_global", ctypes.c_int),
        ("reuse", ctypes.c_int),
        ("trace", _Trace),
        ("trace_context", ctypes.c_void_p),
    ]


class _Error(ctypes.Structure):
    _fields_ = [
        ("status", ctypes.c_int),
        ("library", ctypes.c_char_p),
        ("os_code", ctypes.c_ulong),
        ("request", ctypes.c_char_p),
        ("reuse", ctypes.c_int),
        ("trust", ctypes.c_int),
        ("family", ctypes.c_char * 64),
        ("root", ctypes.c_char * _PATH_MAX),
        ("passed_over", ctypes.c_char * 2048),
        ("file", ctypes.c_char * _PATH_MAX),
        ("message", ctypes.c_char * (2 * _PATH_MAX)),
    ]


def _native() -> ctypes.CDLL:
    global _runtime
    if _runtime is None:
        file = "rocload_native.dll" if _WINDOWS else "rocload_native.so"
        path = os.path.join(_ORIGIN, file)
        library = ctypes.CDLL(path) if os.path.exists(path) else None
        digest = getattr(library, "rocload_digest", None)
        if library is None or digest is None or digest() != _DIGEST:
            raise OSError(
                f"{path} is missing, or was not built from these sources; in that folder, run: "
                f"cc -shared -fPIC -DROCLOAD_SHARED *.c -o {file}"
            )
        _runtime = library
    return _runtime


def _function(name: str, result: "Any" = ctypes.c_int) -> "Any":
    function = getattr(_native(), "rocload_" + name)
    function.restype = result
    return function


def _encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"embedded null character in {text!r}")
    return text.encode("utf-8", "surrogateescape")


def _status(error: _Error) -> str:
    name: bytes = _function("status_name", ctypes.c_char_p)(error.status)
    return name.decode()


def _explain(error: _Error) -> str:
    if not hasattr(_native(), "rocload_explain"):  # generated with --no-explain
        return ""
    size, needed = 0, 16384
    while needed >= size:
        size = needed + 1
        text = ctypes.create_string_buffer(size)
        needed = _function("explain", ctypes.c_size_t)(
            ctypes.byref(error), text, ctypes.c_size_t(size)
        )
    return text.value.decode("utf-8", "replace")


def _exception(error: _Error) -> Exception:
    message = error.message.decode("utf-8", "replace")
    if _unchosen and _status(error) == "MISSING_PACKAGE":
        library = error.library.decode()
        folders = _unchosen.get(_ENTRIES[library].package)
        if folders:
            advice = f"set ROCM_SDK_TARGET_FAMILY to choose among {folders}"
            return ModuleNotFoundError(f"{library}: {advice}")
    if _status(error) == "CONFLICT":
        message += "; if that copy will do, set ROCLOAD_REUSE=1 or pass reuse=True"
    return _EXCEPTIONS.get(_status(error), OSError)(f"{message}\n{_explain(error)}".rstrip())


def _share_package_roots() -> None:
    """Tells the runtime of the packages that Python imports from elsewhere than $ORIGIN/..

    Other threads see a package in `_package_roots` only once the runtime has been told of it.
    """
    before = _package_roots.copy()
    roots = before.copy()
    for package in (each for each in _PACKAGES if before.get(each, os.devnull) == os.devnull):
        places = _find_package(package, _HOME, _is_planted)
        is_unchosen = len({place.root for place in places}) > 1  # the runtime would see only one
        _unchosen[package] = ", ".join(place.folder for place in places if is_unchosen)
        if places:
            roots[package] = os.devnull if is_unchosen else places[0].root
    if roots != before and (_kept or set(roots.values()) != {_HOME}):
        texts = [_HOME, *(text for pair in roots.items() for text in pair)]
        array = (ctypes.c_char_p * (len(texts) + 1))(*map(_encode, texts))
        _kept.append(array)
        _function("set_package_roots", None)(array)
    _package_roots.update(roots)


def _find_in(root: bytes, name: str, error: _Error) -> str:
    """The library's path, or ""."""
    path = ctypes.create_string_buffer(_PATH_MAX)
    _share_package_roots()
    _function("find")(
        _encode(name), ctypes.byref(_Options(root)), path, ctypes.c_size_t(_PATH_MAX),
        ctypes.byref(error),
    )
    return os.fsdecode(path.value)


def _root_of(name: str) -> str:
    """The root that a preload would use, or "". A list's is taken to be its first member's."""
    error = _Error()
    for library in _asked_for(name)[:1]:
        _find_in(b"", library, error)
    return os.fsdecode(error.root)


def _find(names: "tuple[str, ...]") -> "list[str]":
    paths = []
    error = _Error()
    root, is_named = b"", True
    for name in names:
        path = _find_in(root, name, error)
        if not path and _status(error) != "SKIPPED":
            raise _exception(error)
        # The runtime trusts a root that it is given, though it has chosen this one itself.
        if path and not is_named and _is_planted(os.fsdecode(root), path):
            raise OSError(f"{name}: cannot use {path}: {_UNTRUSTED}")
        if path and not root:
            root, is_named = error.root, error.trust == _TRUST_ALL
        if path:
            paths.append(path)
    return paths


def _preload(
    names: "list[str]", rtld_global: bool, reuse: bool, theirs: "list[str]"
) -> "Iterable[dict[str, str]]":
    """Yields, for each name in turn, the paths of the libraries that its preload came to.

    `theirs` are the entries of which the caller has loaded a copy. C can only reuse all or none.
    """
    paths: "dict[str, str]" = {}

    def hear(_: int, event: int, library: bytes, path: bytes) -> None:
        if event != _EVENT_SKIPPED:
            paths[library.decode()] = os.fsdecode(path)

    error = _Error()
    options = _Options(make_global=rtld_global, reuse=reuse or bool(theirs), trace=_Trace(hear))
    _share_package_roots()
    for name in names:
        if _function("preload")(_encode(name), ctypes.byref(options), ctypes.byref(error)) != 0:
            raise _exception(error)
        yield paths
