"""Real binaries from conda-forge and Debian, fetched once into the cache."""

import os
import re
import shutil
import unittest
from pathlib import Path

from .tools import MINGW, SOURCE, BUILD, cached, locked, run

# The dependencies are pinned as far as their SONAMEs go, which manifests/rocm-6.3.3.json records.
ROCM_PACKAGES = ["hip-runtime-amd=6.3.3", "rocm-comgr=6.3.3", "icu=78", "libxml2-16"]
GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread))\.so\.\d")


def conda_prefix(name, *arguments):
    def make(folder):
        run("micromamba", "create", "-y", "-q", "-p", folder, "--override-channels",
            "-c", "conda-forge", *arguments, timeout=1800)

    if not shutil.which("micromamba"):
        assert not os.environ.get("ROCLOAD_REQUIRE_CONDA"), "CI needs micromamba on PATH"
        raise unittest.SkipTest("micromamba is absent, so conda-forge's binaries cannot be had")
    return cached(name, make)


def rocm_prefix():
    return conda_prefix("rocm-6.3.3", *ROCM_PACKAGES)


def windows_prefix():
    return conda_prefix("win-64", "--platform", "win-64", "libcurl", "python=3.11")


def needed(path):
    return re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-dW", path).stdout)


def rocm_wheels():
    """ROCm 6.3.3 laid out as the core wheel: SONAME files only, and no RPATH anywhere."""
    prefix = rocm_prefix()

    def make(root):
        names = ["libamdhip64.so.6", "libhiprtc.so.6", "libhiprtc-builtins.so.6"]
        for name in names:
            folder = root / "_rocm_sdk_core" / (
                "lib/llvm/lib" if "LLVM" in name
                else "lib" if re.search("hip|hsa|comgr", name) else "lib/rocm_sysdeps/lib")
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(prefix / "lib" / name, folder / name)
            run("patchelf", "--remove-rpath", folder / name)
            assert "PATH)" not in run("readelf", "-dW", folder / name).stdout
            names += [each for each in needed(folder / name)
                      if each not in names and not GLIBC.fullmatch(each)]

    return cached("rocm-6.3.3-wheels", make)


def cjson_source():
    """Debian's source package, fetched with lists of its own so that apt's stay as they are."""
    def make(folder):
        for part in ("parts", "lists/partial", "cache"):
            (folder / part).mkdir(parents=True)
        for path in [Path("/etc/apt/sources.list"),
                     *Path("/etc/apt/sources.list.d").glob("debian*")]:
            if path.exists():
                text = re.sub(r"(?m)^(Types: )?deb\b(?!-).*?(?=$| http| \[)", r"\1deb-src",
                              path.read_text())
                (folder / "parts" / path.name).write_text(text)
        apt = ["apt-get", "-qq", "-o", "Dir::Etc::sourcelist=/dev/null",
               "-o", f"Dir::Etc::sourceparts={folder}/parts",
               "-o", f"Dir::State::lists={folder}/lists", "-o", f"Dir::Cache={folder}/cache"]
        run(*apt, "update")
        run(*apt, "source", "cjson", cwd=folder)

    return cached("cjson", make)


def windows_generator():
    """rocload.exe, cross-built from this checkout."""
    sources = next(cjson_source().glob("cjson-*/"))
    folder = BUILD / "windows"
    with locked("windows-generator"):
        run("cmake", "-S", SOURCE, "-B", folder, "-G", "Ninja", "-DCMAKE_SYSTEM_NAME=Windows",
            f"-DCMAKE_C_COMPILER={MINGW}", "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON",
            f"-DFETCHCONTENT_SOURCE_DIR_ROCLOAD_CJSON={sources}")
        run("cmake", "--build", folder)
    return folder / "rocload.exe"
