"""The OS loader: what it has loaded, and loading more."""

import ctypes
import os
import sys
from typing import Callable

from .elf import _DT_SONAME, _HOST, _File, _helper_image, _libc
from .packages import _TRANSIENT, _matches, _raise_if_transient


class _Refusal(Exception):
    """The loader's own words. A transient error is an OSError instead."""


def _singleton_of(file: str) -> str:
    """Its stem, if it is a library that a process has room for one of, in whatever version."""
    if sys.platform == "win32":  # the driver's comgr is meant to run beside the SDK's
        return "amdhip64" * _matches("amdhip64*.dll", file.lower())
    stems = "libamdhip64", "libhsa-runtime64", "libamd_comgr"
    return next((stem for stem in stems if file.startswith((stem + ".so", stem + "-"))), "")


def _is_in_ld_preload(path: str) -> bool:
    """The loader keeps a path as that variable has it, but for its tokens."""
    items = os.environ.get("LD_PRELOAD", "").replace(":", " ").split()
    return any(item == path if "/" in item and "$" not in item
               else os.path.basename(item) == os.path.basename(path) for item in items)


if sys.platform == "win32":
    _kernel32 = ctypes.WinDLL("kernel32")
    _kernel32.GetModuleHandleW.restype = ctypes.c_void_p

    def _loaded(name: str) -> int:
        return int(_kernel32.GetModuleHandleW(name) or 0)

    def _path_of(handle: int) -> str:
        path = ctypes.create_unicode_buffer(32768)
        _kernel32.GetModuleFileNameW(ctypes.c_void_p(handle), path, len(path))
        return path.value

    def _loaded_copy(name: str, file: _File) -> "tuple[str, bool]":
        """The path of the loaded library of this name, or ""; and whether that is the file."""
        path = _path_of(handle) if (handle := _loaded(name)) else ""
        return path, os.path.exists(path) and os.path.samefile(path, file.path)

    def _loaded_singletons() -> "list[str]":
        names = ["amdhip64.dll", *(f"amdhip64_{major}.dll" for major in range(6, 20))]
        return [_path_of(handle) for handle in map(_loaded, names) if handle]

    def _open(path: str, is_global: bool = False, must_be_loaded: bool = False) -> int:
        try:
            return ctypes.CDLL(path)._handle
        except OSError as error:
            _raise_if_transient(error)
            raise _Refusal(error) from None

    def _open_helper(needed: "list[str]", texts: "dict[int, str]") -> "Callable[[], None] | None":
        return None

else:
    # What ctypes.CDLL() calls, after it has made a class that only a named library has a use for.
    _dlopen: "Callable[[str, int], int]" = getattr(ctypes, "_dlopen")  # it adds RTLD_NOW
    _dlclose: "Callable[[int], None]" = getattr(sys.modules["_ctypes"], "dlclose")

    def _loaded(name: str) -> int:
        """The loader's handle for this name, or 0. It is not held, so its owner can unload it."""
        try:
            handle = _dlopen(name, os.RTLD_NOLOAD)
        except OSError:
            return 0
        _dlclose(handle)
        return handle

    def _path_of(handle: int) -> str:
        l_name = ctypes.c_char_p.from_address(handle + ctypes.sizeof(ctypes.c_void_p)).value
        return os.fsdecode(l_name or b"")

    def _loaded_copy(name: str, file: _File) -> "tuple[str, bool]":
        """The path of a loaded library of its SONAME or name, or ""; and whether it is the file."""
        first = file.soname or (file.path if file.is_regular else name)
        if not (handle := _loaded(first) or (name != first and _loaded(name))):
            return "", False
        # The loader compares device and inode only for a path whose text it has not seen, and the
        # file may have been replaced since. So the path gets a prefix that spells out its inode.
        prefix = f"{file.identity[1]:b}".replace("0", "/").replace("1", "/.")
        is_same = file.is_regular and _loaded(prefix + file.path) == handle
        return _path_of(handle) or name, is_same

    def _loaded_singletons() -> "list[str]":
        """Their paths. A callback from the loader's own list could deadlock against the GIL."""
        try:
            with open("/proc/self/maps", "rb") as maps:
                lines = [line for line in maps.read().splitlines()
                         if b"/libamd" in line or b"/libhsa" in line]
        except OSError as error:
            _raise_if_transient(error)
            return []
        paths = (os.fsdecode(line.split(None, 5)[5]) for line in lines if b"x" in line.split()[1])
        return [path for path in dict.fromkeys(paths) if _singleton_of(os.path.basename(path))]

    def _open(path: str, is_global: bool = False, must_be_loaded: bool = False) -> int:
        try:
            return _dlopen(path, os.RTLD_GLOBAL * is_global | os.RTLD_NOLOAD * must_be_loaded)
        except OSError as error:
            for code in _TRANSIENT:
                if str(error).endswith(": " + os.strerror(code)):
                    raise OSError(code, str(error)) from None
            raise _Refusal(error) from None

    _F_DUPFD_CLOEXEC = 1030

    def _memfd() -> int:
        """A descriptor, or -1. A Python that was built for old systems has no os.memfd_create."""
        machine = int.from_bytes(_HOST[18:20], sys.byteorder)
        number = {62: 319, 183: 279, 243: 279, 21: 360}.get(machine)  # x86-64, Arm, RISC-V, POWER
        if not number or not hasattr(_libc, "gnu_get_libc_version"):
            return -1
        for flags in 9, 1:  # MFD_CLOEXEC, with MFD_NOEXEC_SEAL if the kernel knows that
            descriptor: int = _libc.syscall(ctypes.c_long(number), b"rocload", flags)
            if descriptor >= 0:
                return descriptor
            code = ctypes.get_errno()
            _raise_if_transient(OSError(code, f"memfd_create: {os.strerror(code)}"))
        return -1

    def _open_helper(needed: "list[str]", texts: "dict[int, str]") -> "Callable[[], None] | None":
        """Loads a library that only imports `needed`, and returns the function that closes it.

        `texts` are its other dynamic tags. Returns None if none can be made or opened here.
        """
        descriptor, handle, path = _memfd(), 0, ""
        if descriptor < 0:
            return None
        # One that stays must not have the number of a daemon's later pipe, or gdb would hang.
        if _DT_SONAME in texts and (high := _libc.fcntl(descriptor, _F_DUPFD_CLOEXEC, 63)) >= 0:
            os.close(descriptor)
            descriptor = high
        try:
            # getpid() may be of another PID namespace, and a debugger has its own /proc/self.
            path = f"/proc/{os.readlink('/proc/self')}/fd/{descriptor}"
            while _loaded(path):  # an earlier helper, whose descriptor the program has closed
                path = "/." + path
            image = _helper_image(needed, texts)
            if os.write(descriptor, image) == len(image):
                handle = _open(path)
        except OSError as error:
            _raise_if_transient(error)
        except _Refusal as refusal:
            if not str(refusal).startswith(path + ": "):
                raise
        finally:
            if not handle:
                os.close(descriptor)

        def close() -> None:
            _dlclose(handle)
            os.close(descriptor)

        return close if handle else None
