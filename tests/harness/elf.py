"""Editing 64-bit little-endian ELF files, as a faulty tool might."""

import re
import struct

from .tools import run

PT_LOAD, PT_DYNAMIC, PT_GNU_RELRO = 1, 2, 0x6474e552
DT_SYMTAB, DT_RELAENT, DT_INIT, DT_DEBUG, DT_JMPREL, DT_INIT_ARRAY = 6, 9, 12, 21, 23, 25
DT_VERSYM, DT_RELACOUNT, DT_VERNEED = 0x6ffffff0, 0x6ffffff9, 0x6ffffffe
P_TYPE, P_OFFSET, P_VADDR, P_FILESZ, P_MEMSZ, P_ALIGN = 0, 8, 16, 32, 40, 48


def read(path, offset, form):
    return struct.unpack_from("<" + form, path.read_bytes(), offset)[0]


def write(path, offset, form, value):
    data = bytearray(path.read_bytes())
    struct.pack_into("<" + form, data, offset, value)
    path.write_bytes(data)


def add(path, offset, form, change):
    write(path, offset, form, read(path, offset, form) + change)


def segments(path, kind):
    """The offsets of its program headers of one type."""
    headers = [read(path, 32, "Q") + 56 * i for i in range(read(path, 56, "H"))]
    return [at for at in headers if read(path, at, "I") == kind]


def section(path, name):
    """The offset of a section's content."""
    pattern = rf" {re.escape(name)} +\w+ +\w+ (\w+)"
    return int(re.search(pattern, run("readelf", "-SW", path).stdout)[1], 16)


def tags(path, wanted):
    """The offsets of its dynamic entries with one tag."""
    header, = segments(path, PT_DYNAMIC)
    start, size = (read(path, header + field, "Q") for field in (P_OFFSET, P_FILESZ))
    return [at for at in range(start, start + size, 16) if read(path, at, "Q") == wanted]


def symbol(path, name):
    """The offset of a dynamic symbol."""
    text = run("readelf", "--dyn-syms", "-W", path).stdout
    return section(path, ".dynsym") + 24 * int(re.search(rf"(\d+):.* {name}\b", text)[1])


def rename_import_only(path, old, new):
    """Renames a DT_NEEDED, and leaves the version record with the old name as patchelf once did."""
    run("patchelf", "--remove-needed", old, path)
    run("patchelf", "--add-needed", new, path)


def drop_tag(path, tag):
    write(path, tags(path, tag)[0], "Q", DT_DEBUG)


def set_tag(path, tag, value):
    write(path, tags(path, tag)[0] + 8, "Q", value)


def misalign(path):
    add(path, segments(path, PT_LOAD)[1] + P_OFFSET, "Q", 8)


# What glibc refuses in a library that calls a versioned function, and a word of the reason.
REFUSALS = {
    "byte order": (lambda path: write(path, 5, "B", 0), "byte order"),
    "ident version": (lambda path: write(path, 6, "B", 2), "version"),
    "ABI version": (lambda path: write(path, 8, "B", 9), "ABI version"),
    "padding": (lambda path: write(path, 12, "B", 1), "padding"),
    "e_version": (lambda path: write(path, 20, "I", 0), "version"),
    "phentsize": (lambda path: write(path, 54, "H", 64), "header"),
    "misaligned": (misalign, "aligned"),
    "no segments": (lambda path: [write(path, at, "I", 0) for at in segments(path, PT_LOAD)],
                    "damaged"),
    "debug file": (lambda path: run("objcopy", "--only-keep-debug", path), "dynamic section"),
    "huge": (lambda path: write(path, segments(path, PT_LOAD)[-1] + P_MEMSZ, "Q", 1 << 60),
             "too large"),
    "bloom size": (lambda path: write(path, section(path, ".gnu.hash") + 8, "I", 3), "hash table"),
    "verneed format": (lambda path: write(path, section(path, ".gnu.version_r"), "H", 2),
                       "version records"),
    "relocation size": (lambda path: set_tag(path, DT_RELAENT, 16), "relocations"),
    "relocation type": (lambda path: write(path, section(path, ".rela.plt") + 8, "I", 200),
                        "relocation"),
    "relocation target": (lambda path: write(path, section(path, ".rela.plt"), "Q", 16),
                          "writable"),
    "relative target": (lambda path: write(path, section(path, ".rela.dyn"), "Q", 16), "writable"),
    "relative count": (lambda path: add(path, tags(path, DT_RELACOUNT)[0] + 8, "Q", 1),
                       "fewer relative"),
    "RELRO": (lambda path: write(path, segments(path, PT_GNU_RELRO)[0] + P_MEMSZ, "Q", 1 << 40),
              "RELRO"),
    "initialiser": (lambda path: set_tag(path, DT_INIT, 16), "initialiser"),
    "initialiser array": (lambda path: set_tag(path, DT_INIT_ARRAY, 1 << 46), "initialiser"),
    "no symbol table": (lambda path: drop_tag(path, DT_SYMTAB), "leaves out"),
    "no version table": (lambda path: drop_tag(path, DT_VERSYM), "leaves out"),
    "no version records": (lambda path: drop_tag(path, DT_VERNEED), "leaves out"),
    "no PLT relocations": (lambda path: drop_tag(path, DT_JMPREL), "leaves out"),
}
