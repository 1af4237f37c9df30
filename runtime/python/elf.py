"""Reading a library before the loader does, which would crash on some; and writing a helper."""

import ctypes
import os
import struct
import sys

_PT_LOAD, _PT_DYNAMIC, _PT_GNU_STACK = 1, 2, 0x6474E551
_DT_NEEDED, _DT_STRTAB, _DT_SYMTAB, _DT_STRSZ, _DT_SYMENT, _DT_SONAME = 1, 5, 6, 10, 11, 14
_DT_RPATH, _DT_RUNPATH, _DT_FLAGS_1, _DT_VERNEED = 15, 29, 0x6FFFFFFB, 0x6FFFFFFE
_DT_FILTER, _DF_1_PIE = 0x7FFFFFFF, 0x8000000

_HOST = b""  # an ELF header of this process, if it is a 64-bit one on Linux
if sys.platform == "linux":
    _libc = ctypes.CDLL(None, use_errno=True)
    _info = (ctypes.c_void_p * 4)()  # Dl_info, whose second field is where the module starts
    if sys.maxsize > 1 << 32 and _libc.dladdr(_libc.dladdr, _info):
        _HOST = ctypes.string_at(_info[1] or 0, 64)


class _Damage(Exception):
    """Its text says what the file is, such as "truncated"."""


def _identity(status: os.stat_result) -> "tuple[int, int]":
    return status.st_dev, status.st_ino


class _File:
    """What a load needs to know of a library. Until it is read, that is only its path."""

    identity = (0, 0)
    is_regular = False  # dlopen would wait for ever on a FIFO
    soname = ""
    imports: "tuple[str, ...]" = ()
    unimported: "tuple[str, ...]" = ()  # what it wants symbol versions of, and does not import
    search_path: "tuple[str, ...]" = ()
    has_runpath = False

    def __init__(self, path: str) -> None:
        self.path = path

    def read(self) -> None:
        """Raises _Damage or OSError."""
        descriptor = os.open(self.path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
        try:
            status = os.fstat(descriptor)
            self.identity = _identity(status)
            self.is_regular = status.st_mode & 0o170000 == 0o100000  # S_IFREG
            if not self.is_regular:
                raise OSError(0, "it is not a regular file")
            if _HOST:
                self.read_dynamic(_Image(descriptor, status.st_size))
        finally:
            os.close(descriptor)

    def read_dynamic(self, image: "_Image") -> None:
        entries = image.dynamic_section()
        tags = dict(entries)
        if not tags.get(_DT_STRTAB):
            raise _Damage("damaged: it has no string table")
        versioned = []
        at = step = image.offset_of(tags[_DT_VERNEED]) if _DT_VERNEED in tags else 0
        while step:
            vn_file, step = struct.unpack("=4xI4xI", image.read(at, 16))
            versioned.append(vn_file)
            at += step
        strings = image.offset_of(tags[_DT_STRTAB])
        needed = [value for tag, value in entries if tag == _DT_NEEDED or tag == _DT_FILTER]
        self.imports = tuple(image.string(strings + each) for each in needed)
        names = (image.string(strings + each) for each in versioned if each not in needed)
        self.unimported = tuple(name for name in names if name not in self.imports)
        if _DT_SONAME in tags:
            self.soname = image.string(strings + tags[_DT_SONAME])
        if search_path := tags.get(_DT_RUNPATH, tags.get(_DT_RPATH)):
            self.search_path = tuple(image.string(strings + search_path).split(":"))
        self.has_runpath = _DT_RUNPATH in tags
        if tags.get(_DT_FLAGS_1, 0) & _DF_1_PIE:
            raise _Damage("a program, not a library")

    def folders(self) -> "list[str]":
        """Its search path, with a leading $ORIGIN spelled out. A relative element is ""."""
        folders = []
        for element in self.search_path:
            for token in "$ORIGIN", "${ORIGIN}":
                rest = element[len(token):]
                is_other_token = token == "$ORIGIN" and (rest[:1].isalnum() or rest[:1] == "_")
                if element.startswith(token) and not is_other_token:
                    element = self.path.rpartition("/")[0] + rest
            folders.append(element if element.startswith("/") else "")
        return folders

    def may_find(self, name: str) -> bool:
        return any(not folder or "$" in folder or os.access(f"{folder}/{name}", 0)
                   for folder in self.folders())


class _Image:
    """An open ELF file. Only what is asked for is read, since its tables may be large."""

    def __init__(self, descriptor: int, size: int) -> None:
        self.descriptor, self.size = descriptor, size
        header = self.read(0, min(size, 64))
        if not header.startswith(b"\x7fELF"):
            raise _Damage("not a library: it has no ELF header" if size else "empty")
        if size < 64:
            raise _Damage("truncated")
        if header[4:6] != _HOST[4:6] or header[18:20] != _HOST[18:20]:  # EI_CLASS to e_machine
            raise _Damage("for another machine")
        e_phoff, e_phnum = struct.unpack_from("=32xQ16xH", header)
        # Of each: p_type, p_offset, p_vaddr and p_filesz
        self.segments = list(struct.iter_unpack("=I4xQQ8xQ16x", self.read(e_phoff, 56 * e_phnum)))
        for kind, offset, _, length in self.segments:
            if kind == _PT_LOAD and length and offset + length > size:  # SIGBUS inside dlopen
                raise _Damage("truncated")

    def read(self, offset: int, length: int) -> bytes:
        if offset + length <= self.size:
            data: bytes = getattr(os, "pread")(self.descriptor, length, offset)
            if len(data) == length:
                return data
        raise _Damage("truncated")

    def string(self, offset: int) -> str:
        text = b""
        while 0 not in text:
            at = offset + len(text)
            text += self.read(at, max(1, min(256, self.size - at)))
        return os.fsdecode(text[:text.index(0)])

    def offset_of(self, wanted: int) -> int:
        for kind, offset, address, length in self.segments:
            if kind == _PT_LOAD and address <= wanted < address + length:
                return int(offset + wanted - address)
        raise _Damage("damaged: its tables point outside the file")

    def dynamic_section(self) -> "list[tuple[int, int]]":
        for kind, _, address, length in self.segments:
            if kind == _PT_DYNAMIC and length:
                words = memoryview(self.read(self.offset_of(address), length & ~15)).cast("Q")
                tags = [*words[::2], 0]
                if not tags[0]:  # the file was sized first, and never filled
                    raise _Damage("damaged: its dynamic section is blank")
                return list(zip(tags[:tags.index(0)], words[1::2]))
        raise _Damage("not a library: it has no dynamic section")


def _helper_image(needed: "list[str]", texts: "dict[int, str]") -> bytes:
    """A library with no code. It has no hash table either, which every lookup would try."""
    names = [(_DT_NEEDED, name) for name in needed] + [each for each in texts.items() if each[1]]
    strings, tags = b"\0", []
    for tag, name in names:
        tags += [tag, len(strings)]
        strings += os.fsencode(name) + b"\0"
    symbols_at = 64 + 3 * 56  # after the headers; there is only the null symbol
    dynamic_at = symbols_at + 24
    dynamic_size = 16 * (len(names) + 5)
    strings_at = dynamic_at + dynamic_size
    size = strings_at + len(strings)
    tags += [_DT_STRTAB, strings_at, _DT_STRSZ, len(strings), _DT_SYMTAB, symbols_at]
    tags += [_DT_SYMENT, 24, 0, 0]
    # ET_DYN, with the process's own e_ident, e_machine and e_flags
    image = struct.pack("=16sH2sI8xQ8x4s3H6x", _HOST, 3, _HOST[18:], 1, 64, _HOST[48:], 64, 56, 3)
    for kind, at, length, alignment in ((_PT_LOAD, 0, size, 1 << 16),
                                        (_PT_DYNAMIC, dynamic_at, dynamic_size, 8),
                                        (_PT_GNU_STACK, 0, 0, 16)):
        image += struct.pack("=2I6Q", kind, 6, at, at, at, length, length, alignment)  # PF_R | PF_W
    return image + struct.pack(f"=24x{len(tags)}Q", *tags) + strings
