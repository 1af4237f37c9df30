"""The OS loader: what it has loaded, loading more, and what it would not survive."""

import ctypes
import os
import struct
import sys
from typing import Callable

from .entry import _stem

if sys.platform == "win32":
    _kernel32 = ctypes.WinDLL("kernel32")
    _kernel32.GetModuleHandleW.restype = ctypes.c_void_p

    class _Process:
        def other_copy(self, file: str, path: str) -> str:
            """The path of a loaded library of this name that is not the one at `path`, or ""."""
            handle = _kernel32.GetModuleHandleW(file)
            if not handle:
                return ""
            loaded = ctypes.create_unicode_buffer(32768)
            _kernel32.GetModuleFileNameW(ctypes.c_void_p(handle), loaded, len(loaded))
            is_same = os.path.exists(loaded.value) and os.path.samefile(loaded.value, path)
            return "" if is_same else str(loaded.value)

        def load(self, path: str, is_global: bool, is_lazy: bool = False) -> None:
            ctypes.CDLL(path)

else:

    class _Process:
        def __init__(self) -> None:
            # Asking the loader for a name that it lacks makes it search the disk.
            self.mapped = b""
            try:
                with open("/proc/self/maps", "rb", buffering=0) as maps:
                    self.mapped = maps.read()
            except OSError:
                pass

        def other_copy(self, file: str, path: str) -> str:
            """The path of a loaded library of this name that is not the one at `path`, or ""."""
            if self.mapped and _stem(file).encode() not in self.mapped:
                return ""
            handle = self.loaded(file)
            if not handle or handle == self.loaded(path):
                return ""
            link_map = (ctypes.c_char_p * 2).from_address(handle)  # l_addr, l_name
            return os.fsdecode(link_map[1] or file)

        def loaded(self, name: str) -> int:
            try:
                return _dlopen(name, os.RTLD_NOLOAD)
            except OSError:
                return 0

        def load(self, path: str, is_global: bool, is_lazy: bool = False) -> None:
            # ctypes always adds RTLD_NOW, but to glibc RTLD_LAZY outranks that.
            _dlopen(path, os.RTLD_GLOBAL * is_global | os.RTLD_LAZY * is_lazy)

    # What ctypes.CDLL() calls, after it has made a class that only a named library has a use for.
    _dlopen: "Callable[[str, int], int]" = getattr(ctypes, "_dlopen")


def _is_truncated(start: bytes, size: int) -> bool:
    """Whether a 64-bit ELF file ends inside a PT_LOAD, which raises SIGBUS inside dlopen."""
    if not start.startswith(b"\x7fELF\x02\x01") or len(start) < 64:
        return False
    e_phoff, e_phnum = struct.unpack_from("<32xQ16xH", start)
    headers = start[e_phoff:e_phoff + 56 * e_phnum]
    return any(
        p_type == 1 and p_offset + p_filesz > size
        for p_type, p_offset, p_filesz in struct.iter_unpack(
            "<I4xQ16xQ16x", headers[:len(headers) // 56 * 56]
        )
    )


def _identity(status: os.stat_result) -> "tuple[int, int]":
    return status.st_dev, status.st_ino


def _inspect(path: str) -> "tuple[tuple[int, int], bool]":
    """The file's identity, and whether it is truncated."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
    try:
        status = os.fstat(descriptor)
        is_truncated = _is_truncated(os.read(descriptor, 4096), status.st_size)
    finally:
        os.close(descriptor)
    return _identity(status), is_truncated
