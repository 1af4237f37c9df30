"""Real binaries from conda-forge and Debian, fetched once into the cache."""

import os
import platform
import re
import shutil
import unittest

from .tools import BUILD, DEBIAN_LIBRARIES, MINGW_CMAKE, SOURCE, cached, locked, need, run

# The dependencies are pinned as far as their SONAMEs go, which manifests/rocm-6.3.3.json records.
PINNED = {"6.3.3": ["icu=78", "libxml2-16"]}
GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread))\.so\.\d")


def conda_prefix(name, *arguments):
    def make(folder):
        run("micromamba", "create", "-y", "-q", "-p", folder, "--override-channels",
            "-c", "conda-forge", *arguments, timeout=1800)

    need("conda-forge")
    if not shutil.which("micromamba"):
        assert not os.environ.get("ROCLOAD_REQUIRE_CONDA"), "CI needs micromamba on PATH"
        raise unittest.SkipTest("micromamba is absent, so conda-forge's binaries cannot be had")
    return cached(name, make)


def rocm_prefix(version="6.3.3"):
    return conda_prefix(f"rocm-{version}", f"hip-runtime-amd={version}", f"rocm-comgr={version}",
                        *PINNED.get(version, []))


def windows_prefix():
    return conda_prefix("win-64", "--platform", "win-64", "libcurl", "python=3.11")


def needed(path):
    return re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-dW", path).stdout)


def rocm_wheels(version="6.3.3"):
    """A release laid out as the core wheel: SONAME files only, and no RPATH anywhere."""
    prefix = rocm_prefix(version)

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

    return cached(f"rocm-{version}-wheels", make)


def private_apt(folder, kind, *suites):
    """An apt-get for the "deb" or "deb-src" of Debian releases, or else of this one.

    It uses the system's mirror, and leaves the system's lists alone: its own are in `folder`.
    """
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    mirror = run("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)",
                 f"Release: {release}", "Component: main").stdout.split()[0]
    for part in ("lists/partial", "cache"):
        (folder / part).mkdir(parents=True)
    (folder / "sources.list").write_text(
        "".join(f"{kind} {mirror} {suite} main\n" for suite in suites or [release]))
    apt = ["apt-get", "-qq", "-o", f"Dir::Etc::sourcelist={folder}/sources.list",
           "-o", "Dir::Etc::sourceparts=-", "-o", "Dir::State::status=/dev/null",
           "-o", f"Dir::State::lists={folder}/lists", "-o", f"Dir::Cache={folder}/cache"]
    run(*apt, "update", "--error-on=any")
    return apt


def debian_rocm_7():
    """Debian's newest HIP, MIOpen and rocBLAS, unpacked: their /usr, and the words that start a
    program with the glibc that they need. The suite moves, so this is only done on request."""
    def make(folder):
        apt = private_apt(folder, "deb", "sid", "experimental")
        run(*apt, "install", "-y", "--download-only", "--no-install-recommends",
            "-t", "experimental", "libamdhip64-7", "libhiprtc7", "libmiopen1", "librocblas5",
            "libhipblaslt1", timeout=1800)
        for package in folder.glob("cache/archives/*.deb"):
            run("dpkg", "-x", package,
                folder / ("glibc" if package.name.startswith("libc6_") else "tree"))
            package.unlink()

    if not os.environ.get("ROCLOAD_ROCM_7"):
        raise unittest.SkipTest("set ROCLOAD_ROCM_7=1 to download ROCm 7 from Debian experimental")
    folder = cached("rocm-7-miopen", make)
    glibc = folder / "glibc/usr/lib/x86_64-linux-gnu"
    return folder / "tree/usr", [glibc / "ld-linux-x86-64.so.2", "--library-path", glibc]


def debian_hip_7_headers():
    """The include folder of that release."""
    def make(folder):
        run(*private_apt(folder, "deb", "sid", "experimental"), "download", "-t", "experimental",
            "libamdhip64-dev", cwd=folder)
        run("dpkg", "-x", *folder.glob("*.deb"), folder)

    debian_rocm_7()
    return cached("rocm-7-headers", make) / "usr/include"


def hip_toolchain(folder):
    """Returns the variables with which CMake's HIP language uses clang and Debian's HIP.

    Debian 12's hip-lang package is not where CMake looks, and wants files that Debian lacks.
    So this takes only its targets.
    """
    package = folder / "rocm/lib/cmake/hip-lang"
    package.mkdir(parents=True)
    (package / "hip-lang-config.cmake").write_text(f"""
        include({DEBIAN_LIBRARIES}/cmake/hip-lang/hip-lang-targets.cmake)
        set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)""")
    (folder / "hip.cmake").write_text(f"""
        set(CMAKE_HIP_COMPILER clang++)
        set(CMAKE_HIP_COMPILER_ROCM_ROOT "{folder}/rocm")
        set(CMAKE_HIP_ARCHITECTURES gfx900)
        set(CMAKE_HIP_FLAGS_INIT "-nogpulib --rocm-path=/usr -O1")""")
    return {"CMAKE_TOOLCHAIN_FILE": folder / "hip.cmake"}


def cjson_source():
    """Debian's source package."""
    need("apt-get")
    return cached("cjson", lambda folder: run(
        *private_apt(folder, "deb-src"), "source", "cjson", cwd=folder))


def build_checkout(name, *flags, env=None):
    """This checkout, built for another system with cJSON built in. Returns the build's folder."""
    sources = next(cjson_source().glob("cjson-*/"))
    folder = BUILD.with_name(name)  # one for all passes
    with locked(f"build-{name}"):
        run("cmake", "-S", SOURCE, "-B", folder, "-G", "Ninja",
            "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON",
            f"-DFETCHCONTENT_SOURCE_DIR_ROCLOAD_CJSON={sources}", *flags)
        run("cmake", "--build", folder, env=env)
    return folder


def windows_generator():
    """rocload.exe, cross-built from this checkout."""
    return build_checkout("windows", *MINGW_CMAKE) / "rocload.exe"
