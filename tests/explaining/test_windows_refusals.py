"""What keeps a DLL from loading, by its own bytes. Wine, explain and check must agree."""

import struct

import pytest

from harness.tools import assert_mentions

ENTRY_POINT, SECTION_ALIGNMENT, SIZE_OF_IMAGE, TLS_DIRECTORY = 16, 32, 56, 184


def header_field(offset, value):
    def spoil(data):
        optional_header = struct.unpack_from("<I", data, 0x3c)[0] + 24
        struct.pack_into("<I", data, optional_header + offset, value)

    return spoil


def blank_code(data):
    size, start = struct.unpack_from("<II", data, data.index(b".text\0") + 16)
    data[start:start + size] = bytes(size)


@pytest.mark.parametrize("spoil, word", [
    (header_field(SIZE_OF_IMAGE, 0x2000), "outside its image"),
    (header_field(SECTION_ALIGNMENT, 0x200), "aligned"),
    (header_field(ENTRY_POINT, 0x70000000), "start-up code"),
    (header_field(TLS_DIRECTORY, 0x70000000), "start-up code"),
    (blank_code, "blank")], ids=["image size", "alignment", "entry point", "TLS", "blank"])
def test_a_malformed_dependency(windows, explain, rocload_exe, spoil, word):
    b = windows.library("core/B")
    a = windows.library("core/A", [b])
    manifest = windows.scan([{"name": "a"}]).manifest
    load = ["load", windows.native(windows.manifest(manifest)), "a", "--root",
            windows.native(windows.root)]
    rocload_exe(*load)
    data = bytearray(b.path.read_bytes())
    spoil(data)
    b.path.write_bytes(data)
    assert rocload_exe(*load, status=None).returncode != 0
    for text in explain(a.path)[0]["message"], windows.check(manifest, status=1):
        assert_mentions(text, b.file, word)
