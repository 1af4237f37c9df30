"""Watching glibc's loader, and taking away what a preload would use."""

import re
import unittest
from pathlib import Path

from .tools import run
from .trees import rpath

UNDEFINED = "int nobody(void); int f(void) { return nobody(); }"
NO_PROC = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh"]
NO_FILES = ["prlimit", "--fsize=0"]  # so that no helper can be written
# LeakSanitizer does not work under strace, in a new PID namespace, or with few descriptors.
NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0:exitcode=99"}


def injecting(call, error, *more):
    return ["strace", "-qqo", "/dev/null", "-e", f"inject={call}:error={error}", *more]


def insist_on(words):
    """Skips the test where a command such as unshare is not allowed."""
    if run(*words, "true", status=None).returncode:
        raise unittest.SkipTest(f"{words[0]} is not allowed here")


def bindings(log, root):
    """From the output of LD_DEBUG=bindings: the file that each import under `root` is bound to."""
    rows = re.findall(r"binding file (.*) \[0\] to (.*) \[0\]: \w+ symbol `(.*)", log)
    real = {name: Path(name).resolve() for name in {name for row in rows for name in row[:2]}}
    return {(real[user], symbol): real[owner] for user, owner, symbol in rows
            if root in real[user].parents}


def sharing_pair(tree):
    """top imports dep. They share an inline function's static, and dep has a weak import of top's.
    Where they are bound as in a plain dlopen, top's `shared` gives 21."""
    common = 'inline int &count() { static int n; return n; }\nextern "C" {\n'
    sources = {"dep": """__attribute__((weak)) int hook();
                         int dep_count() { return ++count(); }
                         int has_hook() { return !!hook; } }""",
               "top": """int dep_count(), has_hook();
                         int hook() { return ++count(); }
                         int shared() { hook(); return 10 * dep_count() + has_hook(); } }"""}
    (tree.root / "core/lib").mkdir(parents=True)
    for name, source in sources.items():
        run("clang++", "-shared", "-fPIC", "-o", f"lib{name}.so.1", f"-Wl,-soname,lib{name}.so.1",
            *["libdep.so.1"] * (name == "top"), "-x", "c++", "-", stdin=common + source,
            cwd=tree.root / "core/lib")


def ordered_by_hand(tree):
    """The entries of libraries that print their names as they start. Only the manifest says that
    user needs base, and that base needs first."""
    def loud(name, needs=()):
        return tree.library(f"core/{name}", needs, code=f"""#include <unistd.h>
            __attribute__((constructor)) static void start(void) {{
                if (write(2, "{name} ", {len(name) + 1}) < 0) _exit(1); }}""")

    first, base, user = loud("first"), loud("base"), loud("user")
    plugin = loud("plugin", [user])
    top = loud("top", [first, base, user])
    return {"lists": {"both": ["base", "user"]}, "libraries": [
        tree.entry(top, imports=["first", "base", "user"], opens=["plugin"]), tree.entry(first),
        tree.entry(base, [first]), tree.entry(user, [base]), tree.entry(plugin, imports=["user"])]}


# An element of an RPATH in core/lib, and the folder that it means
INHERITED = [("$ORIGIN/../../../private/lib", "../private/lib"), ("$ORIGIN.d", "core/lib.d"),
             ("$ORIGIN/../../../private/$LIB", "../private/lib/x86_64-linux-gnu")]


def inheriting_pair(tree, element=INHERITED[0][0], folder=INHERITED[0][1]):
    """The entries of top and middle. Only top's long RPATH leads to what middle imports."""
    middle = tree.library("core/middle", [tree.library("./outside", directory=folder)])
    folders = [*(f"$ORIGIN/{number:060}" for number in range(90)), element]
    top = tree.library("core/top", [middle], flags=rpath(*folders, tags="disable"))
    return {"system": ["liboutside.so.1"],
            "libraries": [tree.entry(top, imports=["middle"]), tree.entry(middle)]}


def needs_a_newer_version(tree):
    """Its top wants a symbol version that its dep lacks, as a newer glibc's would be."""
    tree.library("core/top", [tree.versioned("core/dep", "NEWER")])
    tree.versioned("core/dep", "OLDER")
