"""What this process has loaded, and what the OS loader would not survive."""

import ctypes
import os
import struct
import sys

if sys.platform == "win32":
    _kernel32 = ctypes.WinDLL("kernel32")
    _kernel32.GetModuleHandleW.restype = ctypes.c_void_p

    def _other_copy(file: str, path: str) -> str:
        """The path of a loaded library of this name that is not the one at `path`, or ""."""
        handle = _kernel32.GetModuleHandleW(file)
        if not handle:
            return ""
        loaded = ctypes.create_unicode_buffer(32768)
        _kernel32.GetModuleFileNameW(ctypes.c_void_p(handle), loaded, len(loaded))
        is_same = os.path.exists(loaded.value) and os.path.samefile(loaded.value, path)
        return "" if is_same else str(loaded.value)

else:
    _libc = ctypes.CDLL(None)
    _libc.dlopen.restype = ctypes.POINTER(ctypes.c_char_p * 2)  # a link_map: l_addr, l_name

    def _other_copy(file: str, path: str) -> str:
        """The path of a loaded library of this name that is not the one at `path`, or ""."""
        by_name = _libc.dlopen(os.fsencode(file), os.RTLD_LAZY | os.RTLD_NOLOAD)
        if not by_name:
            return ""
        by_path = _libc.dlopen(os.fsencode(path), os.RTLD_LAZY | os.RTLD_NOLOAD)
        is_same = by_path and ctypes.addressof(by_path[0]) == ctypes.addressof(by_name[0])
        return "" if is_same else os.fsdecode(by_name[0][1])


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
