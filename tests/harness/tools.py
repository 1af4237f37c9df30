"""Running programs: the generator under test, compilers and Wine."""

import contextlib
import fcntl
import functools
import json
import os
import pty
import shutil
import subprocess
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ROCLOAD_BUILD", SOURCE / "build" / "test")).resolve()
CACHE = Path(os.environ.get("ROCLOAD_TEST_CACHE", SOURCE / "build" / "cache")).resolve()
TOOL = BUILD / "rocload"
MANIFESTS = SOURCE / "manifests"
DEBIAN_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
MINGW = "x86_64-w64-mingw32-gcc"
MINGW_CMAKE = ["-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_C_COMPILER={MINGW}"]
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
GLIBC_VERSION = tuple(map(int, os.confstr("CS_GNU_LIBC_VERSION").split()[1].split(".")))
STACK_IS_REFUSED = GLIBC_VERSION >= (2, 41)
SEEDS = int(os.environ.get("ROCLOAD_SEEDS", 2))
# Without these capabilities, root is held to a file's mode like anybody else.
POWERLESS = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
STEERING = ("ROCLOAD_ROOT", "ROCLOAD_TRACE", "ROCLOAD_REUSE", "ROCM_", "HIP_PATH", "NO_COLOR",
            "LD_LIBRARY_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "HSA_", "ROCR_", "HIP_VISIBLE",
            "CUDA_VISIBLE", "ROCBLAS_", "HIPBLASLT_", "MIOPEN_")

PASS = os.environ.get("ROCLOAD_PASS")
# The quick pass has only these, which come with gcc or with any Linux.
QUICK = set("""gcc ar elfedit nm objcopy objdump readelf size strip chown cp env flock ldd ln ls
               prlimit realpath setarch setpriv sh uname""".split())
# The sanitized pass has all but these.
UNSANITIZED = {"wine", "cmake", "ctest", "cpack", "manual", "compilers"}


def need(thing):
    """Skips the test if this pass goes without a thing. The plain pass has everything."""
    if PASS == "--quick" and thing not in QUICK or PASS == "--sanitize" and thing in UNSANITIZED:
        raise unittest.SkipTest(f"{PASS} leaves out what needs {thing}")


def environment(extra=None):
    """This process's variables, less those that would steer a load."""
    env = {key: value for key, value in os.environ.items() if not key.startswith(STEERING)}
    env.update(WINEPREFIX=str(CACHE / "wine"), WINEDEBUG="-all", LC_ALL="C.UTF-8")
    env.update(WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe=")
    # A sanitizer's own status is 1, which is also what bad input gives.
    env.update(ASAN_OPTIONS="exitcode=99", UBSAN_OPTIONS="exitcode=99")
    env.update(TSAN_OPTIONS=f"suppressions={Path(__file__).with_name('tsan.supp')}")
    return {**env, **{key: str(value) for key, value in (extra or {}).items()}}


def run(*command, status=0, env=None, stdin="", timeout=300, **options):
    """Runs a command and insists on its exit status, unless that is None."""
    if "/" not in str(command[0]):
        need(command[0])
    result = subprocess.run(
        [str(word) for word in command], input=stdin, capture_output=True, encoding="utf-8",
        errors="surrogateescape", env=environment(env), timeout=timeout, **options)
    assert status is None or result.returncode == status, (
        f"{command} gave {result.returncode}\n{result.stdout[-4000:]}\n{result.stderr[-4000:]}")
    return result


def on_terminal(*command, stream, status=0, env=None):
    """All that a command writes to a terminal, which is its "stdout" or its "stderr"."""
    controller, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(command, env=environment({"TERM": "xterm", **(env or {})}),
                          **{stream: terminal}) as process:
        os.close(terminal)
        # One read may give only a part. Linux ends the output with EIO.
        with open(controller, "rb", buffering=0) as screen, contextlib.suppress(OSError):
            while part := screen.read(4096):
                shown += part
    assert process.returncode == status, shown
    return shown


def rocload(*arguments, **options):
    return run(TOOL, *arguments, **options)


def table_rows(table):
    """The rows of the generator's table of each "key", or the explainer's of each "finding"."""
    rows = [line.split("\t") for line in run(BUILD / "tests" / "dump_tables").stdout.splitlines()]
    return [fields for name, *fields in rows if name == table]


def code_size(source):
    """The bytes of machine code that gcc -Os makes of a file."""
    path = source.with_suffix(".o")
    run("gcc", "-Os", "-c", source, "-o", path)
    sections = [line.split() for line in run("size", "-A", path).stdout.splitlines()]
    return sum(int(words[1]) for words in sections if words and words[0].startswith(".text"))


def write_manifest(path, manifest):
    """`manifest` is the whole object, or the list of its entries."""
    manifest = manifest if isinstance(manifest, dict) else {"libraries": manifest}
    path.write_text(json.dumps(manifest, indent=1, ensure_ascii=False), encoding="utf-8")
    return path


def copy_checkout(folder):
    ignore = shutil.ignore_patterns(".git", "build")
    return shutil.copytree(SOURCE, folder, ignore=ignore, dirs_exist_ok=True)


def entries(manifest):
    return {entry["name"]: entry for entry in manifest["libraries"]}


@functools.lru_cache(maxsize=None)
def sanitizer_flags():
    """The flags with which the generator was built, for test programs to use too."""
    for line in (BUILD / "CMakeCache.txt").read_text().splitlines():
        if line.startswith("ROCLOAD_SANITIZE:") and line.split("=", 1)[1]:
            return [f"-fsanitize={line.split('=', 1)[1]}", "-fno-sanitize-recover=all", "-g"]
    return []


@contextlib.contextmanager
def locked(name):
    (CACHE / name).parent.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name, make):
    """A folder that `make(folder)` fills once, however many processes ask."""
    folder = CACHE / name
    with locked(name):
        if not (CACHE / f"{name}.done").exists():
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            (CACHE / f"{name}.done").touch()
    return folder.resolve()


@functools.lru_cache(maxsize=None)
def start_wine():
    """Wine's services must not inherit a test's pipes, or those would never close."""
    need("wine")
    quiet = dict(stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                 env=environment())
    with locked("wine"):
        (CACHE / "wine").mkdir(exist_ok=True)
        subprocess.run(["wineserver", "-p600"], **quiet)
        subprocess.run(["wine", "cmd", "/c", "exit"], check=True, **quiet)


def wine(*command, **options):
    start_wine()
    return run("wine", *command, **options)


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def assert_mentions(text, *phrases):
    for phrase in phrases:
        assert str(phrase) in text, f"no {str(phrase)!r} in:\n{text}"


def doctor(*flags, status=0, machine=None, **options):
    """The report as JSON, with its text as "text". No path is under its home folder unasked."""
    options["env"] = {"HOME": "/nonexistent", **(options.get("env") or {})}
    words = [*(machine.words if machine else []), TOOL, "doctor", *flags]
    report = json.loads(run(*words, "--format", "json", status=status, **options).stdout)
    return {**report, "text": run(*words, status=status, **options).stdout}


def vendored_lines(folder):
    """Those of a generated folder, without its table."""
    return sum(path.read_text().count("\n") for path in folder.glob("*.[ch]")
               if path.name != "rocload_table.c")
