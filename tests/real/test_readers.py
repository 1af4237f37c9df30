"""The ELF and PE readers against readelf and llvm-readobj."""

import re

import pytest

from harness.real import windows_prefix
from harness.tools import BUILD, DEBIAN_LIBRARIES, run
from harness.trees import cross_elf, cross_pe, import_library


def ours(paths):
    parts = run(BUILD / "tests" / "dump_binary", *paths).stdout.split("file /")[1:]
    return [part.splitlines()[1:] for part in parts]


def by_readelf(paths):
    return [elf_facts(run("readelf", "-dVW", path).stdout) for path in paths]


def elf_facts(text):
    facts = [f"{tag.lower()} {value}" for tag in ("NEEDED", "SONAME", "RPATH", "RUNPATH")
             for value in re.findall(rf"\({tag}\) .*?\[(.*)\]", text)]
    for provider, body in re.findall(r"File: (\S+)  Cnt: \d+\n((?:.*  Name: .*\n)*)", text):
        facts += [f"version {provider} {name}" for name in re.findall(r"Name: (\S+)", body)]
    return facts


def by_readobj(paths):
    """LLVM's tools are slow to start, so each is given all the files."""
    imports = run("llvm-readobj", "--coff-imports", *paths).stdout.split("\nFile: ")[1:]
    exports = run("llvm-objdump", "-p", *paths).stdout.split(":\tfile format ")[1:]
    return [pe_facts(*texts) for texts in zip(imports, exports, strict=True)]


def pe_facts(imports, exports):
    facts = []
    for line in imports.splitlines():
        if line in ("Import {", "DelayImport {"):
            kind = "needed" if line == "Import {" else "delayed"
        elif line.startswith("  Name: "):
            facts.append(f"{kind} {line[8:]}")
        elif line.lstrip().startswith("Symbol: "):
            facts.append("symbol " + line.split("Symbol: ")[1])
    targets = re.findall(r"\(forwarded to (.*)\.[^.]*\)$", exports, re.M)
    return facts + [f"forwarded {name if '.' in name else name + '.dll'}" for name in targets]


def compare(paths, oracle):
    for path, facts, expected in zip(paths, ours(paths), oracle(paths), strict=True):
        assert facts == expected, path


def test_debian_s_libraries():
    paths = [path for path in sorted(DEBIAN_LIBRARIES.glob("*.so*"))
             if path.is_file() and not path.is_symlink() and path.open("rb").read(4) == b"\x7fELF"]
    assert len(paths) > 100
    compare(paths, by_readelf)


def test_wine_s_dlls():
    paths = sorted((DEBIAN_LIBRARIES / "wine" / "x86_64-windows").glob("*.dll"))
    assert len(paths) > 400
    compare(paths, by_readobj)


def test_dlls_built_by_msvc():
    paths = sorted(path for path in windows_prefix().rglob("*") if path.suffix in (".dll", ".pyd"))
    assert len(paths) > 50
    compare(paths, by_readobj)


@pytest.mark.parametrize("target", ["i686-linux-gnu", "arm-linux-gnueabi", "powerpc-linux-gnu",
                                    "powerpc64-linux-gnu", "aarch64_be-linux-gnu"])
def test_both_widths_and_byte_orders(tmp_path, target):
    (tmp_path / "map").write_text("V1 { global: *; };")
    b = cross_elf(tmp_path / "lib/libB.so.1", target, [f"-Wl,--version-script={tmp_path}/map"])
    a = cross_elf(tmp_path / "lib/libA.so.1", target, [b, "-Wl,-rpath,$ORIGIN"],
                  "int value(void); int f(void) { return value(); }")
    assert "version libB.so.1 V1" in by_readelf([a])[0]
    compare([a, b], by_readelf)
    check = [BUILD / "rocload", "check", "-", "--root", tmp_path]
    manifest = run(BUILD / "rocload", "scan", tmp_path).stdout
    run(*check, stdin=manifest)
    cross_elf(b, target, [f"-Wl,--version-script={tmp_path}/map"], "int other;")
    assert "value@V1" in run(*check, stdin=manifest, status=1).stderr


def test_a_library_without_section_headers(linux):
    a = linux.library("core/A", [linux.library("core/B")])
    expected = by_readelf([a.path])
    run("llvm-objcopy", "--strip-sections", a.path)
    assert ours([a.path]) == expected


def test_32_bit_dlls_and_delay_imports(windows, tmp_path):
    b = cross_pe(tmp_path / "B.dll", "i686")
    a = cross_pe(tmp_path / "A.dll", "i686", [b],
                 "int value(void); int f(void) { return value(); }")
    later = windows.library("core/later")
    stubs = import_library(windows.library("core/numbered"), ["seven @7 NONAME"])
    c = windows.library("core/C", delayed=[later], flags=[stubs],
                        code="int seven(void); int f(void) { return seven(); }")
    of_a, of_c = by_readobj([a, c.path])
    assert "needed B.dll" in of_a and "delayed later.dll" in of_c
    compare([a, c.path], by_readobj)
