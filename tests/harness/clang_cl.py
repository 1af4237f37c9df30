"""clang-cl with Wine's headers and import libraries, and Microsoft's UCRT to run on."""

import shutil

from .real import conda_prefix
from .tools import DEBIAN_LIBRARIES, SOURCE, environment, wine

COMPILER = "clang-cl-14"
HEADERS = "/usr/include/wine/wine"
# /GS and the default libraries need parts of Visual C++.
FLAGS = [f"-imsvc{HEADERS}/msvcrt", f"-imsvc{HEADERS}/windows", "/GS-", "/Zl",
         f"/FI{SOURCE}/tests/platforms/windows_sdk.h"]
LIBRARIES = [f"{DEBIAN_LIBRARIES}/wine/x86_64-windows/lib{name}.a"
             for name in ("ucrtbase", "kernel32", "shell32", "winecrt0")]
# Wine then refuses its own ucrtbase.dll, and a program starts only if it has another beside it.
NATIVE_UCRT = {"WINEDLLOVERRIDES": environment()["WINEDLLOVERRIDES"] + ";ucrtbase=n"}


def add_ucrt(folder):
    """Puts Microsoft's ucrtbase.dll where the programs in `folder` find it, and returns it."""
    prefix = conda_prefix("ucrt", "--platform", "win-64", "ucrt=10.0.26100")
    folder.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(prefix / "ucrtbase.dll", folder / "ucrtbase.dll")


def on_ucrt(*command, **options):
    return wine(*command, env=NATIVE_UCRT, **options)
