"""Trees of tiny real libraries, for either platform."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from .objects import link_library
from .tools import MINGW, rocload, run, windows_path, write_manifest

LLD = ["clang", "--target=x86_64-w64-mingw32", "-fuse-ld=lld", "-nostdlib", "-Wl,-e,DllMain"]
DLL_MAIN = "int DllMain(void *a, unsigned b, void *c) { return 1; }\n"


@dataclass
class Library:
    name: str
    path: Path
    package: str

    @property
    def file(self):
        return self.path.name

    @property
    def function(self):
        """It returns one more than the sum of those of the libraries that it needs."""
        return re.sub(r"\W", "_", self.name) + "_value"


class Tree:
    def __init__(self, root, platform, system=None):
        """With a `system` from harness.platforms, its `compiler` builds the ELF libraries."""
        self.root = Path(root)
        self.platform = platform
        self.system = system
        self.windows = platform == "windows"
        self.file_key = "dllname" if self.windows else "soname"
        self.directory = "bin" if self.windows else "lib"
        self.root.mkdir(parents=True, exist_ok=True)

    def file_name(self, name):
        return f"{name}.dll" if self.windows else f"lib{name}.so.1"

    def native(self, path):
        """A path as this platform's programs spell it."""
        return windows_path(path) if self.windows else str(path)

    def library(self, where, needs=(), *, file=None, directory=None, code="", soname=True,
                flags=(), exports=None, delayed=(), calls=None):
        """Builds "package/name", with no search path.

        It calls the function of each library in `calls`, which is `needs` unless given.
        `exports` are the lines of a DLL's .def file, and `delayed` its delay imports.
        """
        package, name = where.rsplit("/", 1)
        folder = self.root / package / (self.directory if directory is None else directory)
        folder.mkdir(parents=True, exist_ok=True)
        library = Library(name, folder / (file or self.file_name(name)), package)
        called = [each.function for each in ([*needs, *delayed] if calls is None else calls)]
        source = "".join(f"int {function}(void);\n" for function in called)
        total = "".join(f" + {function}()" for function in called)
        source += f"int {library.function}(void) {{ return 1{total}; }}\n{code}\n"
        if self.windows:
            self._link_dll(library, source, needs, flags, exports, delayed)
            return library
        names = [f"-Wl,-soname,{library.file if soname is True else soname}"] if soname else []
        compiler = self.system.compiler if self.system else ["gcc"]
        links = [f"-L{need.path.parent}" for need in needs] + [f"-l:{need.file}" for need in needs]
        output = library.path.with_name("building.tmp")
        link_library(output, [*compiler, "-fPIC", "-Wl,--no-as-needed", *names], source,
                     [need.path for need in needs], links, flags)
        output.replace(library.path)
        return library

    def versioned(self, where, version, **options):
        """A library whose symbols all have this version; a DLL has no versions."""
        script = self.root / "map"
        script.write_text(f"{version} {{ global: *; }};")
        flags = [] if self.windows else [f"-Wl,--version-script={script}"]
        return self.library(where, flags=flags, **options)

    def _link_dll(self, library, source, needs, flags, exports, delayed):
        extra = [need.path for need in needs]
        definition = library.path.with_name("exports.def")
        if exports:
            definition.write_text("EXPORTS\n" + "\n".join(exports) + "\n")
            extra.append(definition)
        compiler = [MINGW, "-s"]
        if delayed:  # GNU ld leaves the delay-import directory empty
            compiler = [*LLD, *(f"-Wl,--delayload={each.file}" for each in delayed)]
            source += DLL_MAIN + "void *__delayLoadHelper2(void *a, void *b) { return 0; }\n"
            extra += [import_library(each, [each.function]) for each in delayed]
        link_library(library.path, compiler, source, extra, extra, flags)
        definition.unlink(missing_ok=True)

    def entry(self, library, needs=(), **more):
        """A manifest entry as a person would write it."""
        entry = {"name": library.name, "package": library.package, self.file_key: library.file}
        if needs:
            entry["dependencies"] = [getattr(need, "name", need) for need in needs]
        return {**entry, **more}

    def manifest(self, manifest):
        return write_manifest(self.root.with_name(self.root.name + ".json"), manifest)

    def scan(self, manifest=None, *flags, **options):
        """Scans, and returns the result with the new manifest as its `manifest`."""
        given = ["--manifest", self.manifest(manifest)] if manifest is not None else []
        result = rocload("scan", self.root, *given, *flags, **options)
        result.manifest = json.loads(result.stdout) if result.returncode == 0 else None
        return result

    def check(self, manifest, *flags, status=0):
        result = rocload("check", self.manifest(manifest), "--root", self.root, *flags,
                         status=status)
        return result.stdout + result.stderr


def import_library(library, exports):
    """An import library that promises `exports`, whatever the DLL has."""
    definition = library.path.with_suffix(".def")
    definition.write_text(f"LIBRARY {library.file}\nEXPORTS\n" + "\n".join(exports) + "\n")
    run("llvm-dlltool", "-m", "i386:x86-64", "-d", definition, "-l", definition.with_suffix(".a"))
    return definition.with_suffix(".a")


def opener(platform, name, wide=False):
    """Source that loads `name` at run time, in a function `open_it`."""
    if platform == "linux":
        return f'#include <dlfcn.h>\nint open_it(void) {{ return !!dlopen("{name}", RTLD_NOW); }}'
    call = f'LoadLibraryW(L"{name}")' if wide else f'LoadLibraryA("{name}")'
    return f"#include <windows.h>\nint open_it(void) {{ return !!{call}; }}"


def static_tls(size):
    """Source that needs so many bytes of static TLS."""
    return f"""__attribute__((tls_model("initial-exec"))) static __thread char block[{size}];
        char *get_block(void) {{ return block; }}"""


def rpath(*elements, tags="enable"):
    """Linker flags for a RUNPATH, or with tags="disable" for an RPATH."""
    return [f"-Wl,--{tags}-new-dtags,-rpath,{':'.join(map(str, elements))}"]


def refusing_loader(tree, code):
    """A source file that takes LoadLibraryExW's import slot, for errors that Wine never gives."""
    path = tree.root / "refuse.c"
    path.write_text(f"""#include <windows.h>
        static HMODULE refuse(LPCWSTR path, HANDLE file, DWORD flags) {{
            (void)path, (void)file, (void)flags; SetLastError({code}); return NULL; }}
        HMODULE (*__imp_LoadLibraryExW)(LPCWSTR, HANDLE, DWORD) = refuse;\n""")
    return path


def cross_elf(path, target, needs=(), code="int value(void) { return 1; }"):
    """An ELF library for another machine."""
    path.parent.mkdir(parents=True, exist_ok=True)
    run("clang", f"--target={target}", "-fuse-ld=lld", "-nostdlib", "-shared", "-fPIC", "-x", "c",
        "-", "-x", "none", "-o", path, f"-Wl,-soname,{path.name}", *needs, stdin=code)
    return path


def cross_pe(path, target, extra=(), code="__declspec(dllexport) int value(void) { return 1; }"):
    path.parent.mkdir(parents=True, exist_ok=True)
    run("clang", f"--target={target}-w64-mingw32", *LLD[2:], "-shared", "-x", "c", "-", "-x",
        "none",
        "-o", path, *extra, stdin=DLL_MAIN + code)
    return path


DAMAGES = {
    "truncated": "truncated",
    "empty": "empty",
    "machine": "another machine",
    "lfs": "Git LFS pointer",
    "script": "linker script",
    "link": "symlink saved as text",
}


def damage(tree, library, how):
    """Spoils a library in one of the ways in DAMAGES, whose values a message should have."""
    path = library.path
    if how == "machine" and tree.windows:
        cross_pe(path, "aarch64")
    elif how == "machine":
        cross_elf(path, "aarch64-linux-gnu")
    else:
        path.write_bytes({
            "truncated": path.read_bytes()[:5000],
            "empty": b"",
            "lfs": b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
            "script": b"INPUT(libB.so.1.0 -ltinfo)\n",
            "link": library.file.encode() + b".0",
        }[how])


def miopen_tree(tree):
    """MIOpen in one wheel, and the two libraries that it imports in another."""
    def file(name):
        return f"{name}0605.dll" if tree.windows else None

    comgr = tree.library("_rocm_sdk_core/amd_comgr", file=file("amd_comgr"))
    hiprtc = tree.library("_rocm_sdk_core/hiprtc", file=file("hiprtc"))
    miopen = tree.library("_rocm_sdk_libraries_gfx110X_dgpu/MIOpen", [hiprtc, comgr])
    return miopen, hiprtc, comgr
