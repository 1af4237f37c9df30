"""Other Linux systems: each is a real glibc in a root of its own, entered with bubblewrap.

    system = linux_system("glibc-2.17")                    # or the fixture `system`
    tree = system.tree(tmp_path / "root")                  # program_for(tree, ...) runs there too
    system.run(system.compile(tmp_path / "main", source), env={"NAME": "value"})
    system.rocload("explain", tree.library("core/A").path)

A program sees the system's root, the checkout and the build, and can write in the temporary folder.
"""

import functools
import shlex
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from .real import build_checkout, conda_prefix, private_apt
from .tools import BUILD, DEBIAN_LIBRARIES, SOURCE, cached, run
from .trees import Tree

GERMAN = "de_DE.UTF-8"


@dataclass(frozen=True)
class System:
    name: str
    glibc: str
    machine: str
    folder: str  # where its packages put libraries; its loader looks there by default
    sysroot: Path  # to compile against
    root: Path  # to run in

    libraries = ("-ldl", "-lpthread")  # parts of libc only since glibc 2.34

    @functools.cached_property
    def compiler(self):
        """Debian's gcc looks among Debian's own headers and libraries first, even in a sysroot."""
        gcc = f"{self.machine}-linux-gnu-gcc"
        headers = [run(gcc, "-print-file-name=include").stdout.strip(),
                   self.sysroot / f"usr/include/{self.machine}-linux-gnu",
                   self.sysroot / "usr/include"]
        return (gcc, f"--sysroot={self.sysroot}", "-nostdinc", "-static-libgcc",
                *(f"-isystem{folder}" for folder in headers), f"-B{self.sysroot}{self.folder}")

    def tree(self, root):
        return Tree(root, "linux", self)

    def compile(self, output, source, *more):
        """Builds a program from the text `source`, with `more` files and flags."""
        run(*self.compiler, "-x", "c", "-", "-x", "none", *more, "-o", output, *self.libraries,
            stdin=source)
        return output

    def run(self, *command, env=None, **options):
        """As tools.run. `env` is set inside the root, so that it does not steer bubblewrap."""
        words = self._mounts("--ro-bind")
        for name, value in (env or {}).items():
            words += ["--setenv", name, value]
        return run("bwrap", *words, *self._emulator(), *command, **options)

    def rocload(self, *arguments, **options):
        """Runs the tool, built for this system."""
        return self.run(_tool(self.name), *arguments, **options)

    def copy(self, root):
        """This system with a root that a test may change, as by adding to its `folder`."""
        return replace(self, root=shutil.copytree(self.root, root, symlinks=True))

    def ldconfig(self):
        """Rewrites the root's /etc/ld.so.cache."""
        run("bwrap", *self._mounts("--bind"), *self._emulator(), "/sbin/ldconfig")

    def _mounts(self, bind):
        words = ["--die-with-parent", "--dev", "/dev", "--bind", "/proc", "/proc"]
        for path in sorted(self.root.iterdir()):
            source = ["--symlink", path.readlink()] if path.is_symlink() else [bind, path]
            words += [*source, f"/{path.name}"]
        for folder in SOURCE, BUILD.parent:
            words += ["--ro-bind", folder, folder]
        return [*words, "--bind", tempfile.gettempdir(), tempfile.gettempdir()]

    def _emulator(self):
        """QEMU and its own libraries are mounted where the system's loader does not look."""
        if self.machine == "x86_64":
            return []
        return ["--ro-bind", DEBIAN_LIBRARIES, "/host/lib",
                "--ro-bind", f"/usr/bin/qemu-{self.machine}", "/host/qemu",
                "/host/lib/ld-linux-x86-64.so.2", "--library-path", "/host/lib", "/host/qemu"]


def _link_into_usr(root):
    for name in "lib", "lib64", "sbin":
        (root / "usr" / name).mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(f"usr/{name}")
    (root / "etc").mkdir(exist_ok=True)


def _red_hat(name, glibc, machine):
    """conda-forge's sysroots hold the glibc packages of CentOS 7 and AlmaLinux 8."""
    subdir = "linux-64" if machine == "x86_64" else f"linux-{machine}"
    prefix = conda_prefix(f"{name}-sysroot", f"sysroot_{subdir}={glibc}")
    sysroot = prefix / f"{machine}-conda-linux-gnu" / "sysroot"

    def system_in(root):
        return System(name, glibc, machine, "/usr/lib64", sysroot, root)

    def make(root):
        """In the sysroot, lib is a link to lib64. On the real system it is not."""
        for part in "lib64", "sbin":
            shutil.copytree(sysroot / part, root / "usr" / part, symlinks=True)
        _link_into_usr(root)
        if machine == "aarch64":
            (root / "lib/ld-linux-aarch64.so.1").symlink_to("../lib64/ld-linux-aarch64.so.1")
        (root / "etc/ld.so.conf").touch()
        system_in(root).ldconfig()

    return system_in(cached(name, make))


def _debian(name, glibc, suite):
    """A few packages, unpacked: far quicker than debootstrap. It has the locale GERMAN."""
    def system_in(root):
        return System(name, glibc, "x86_64", str(DEBIAN_LIBRARIES), root, root)

    def make(root):
        with tempfile.TemporaryDirectory() as scratch:
            run(*private_apt(Path(scratch), "deb", suite), "download", "libc6", "libc6-dev",
                "libc-bin", "libc-l10n", "locales", "linux-libc-dev", cwd=scratch)
            root.mkdir()
            for package in Path(scratch).glob("*.deb"):
                run("dpkg-deb", "-x", package, root)
        _link_into_usr(root)
        system = system_in(root)
        system.ldconfig()
        run("gzip", "-d", root / "usr/share/i18n/charmaps/UTF-8.gz")  # localedef would run gzip
        run("bwrap", *system._mounts("--bind"), "/usr/bin/localedef", "-i", "de_DE", "-f", "UTF-8",
            GERMAN)

    return system_in(cached(name, make))


SYSTEMS = {
    "glibc-2.17": (_red_hat, "2.17", "x86_64"),
    "glibc-2.28": (_red_hat, "2.28", "x86_64"),
    "glibc-2.41": (_debian, "2.41", "trixie"),
    "aarch64": (_red_hat, "2.28", "aarch64"),
}


@functools.lru_cache(maxsize=None)
def linux_system(name):
    """One of SYSTEMS, which is set up in the cache the first time."""
    set_up, *arguments = SYSTEMS[name]
    return set_up(name, *arguments)


@functools.lru_cache(maxsize=None)
def _tool(name):
    gcc, *flags = linux_system(name).compiler
    return build_checkout(name, "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_BUILD_TYPE=None",
                          f"-DCMAKE_C_COMPILER={gcc}",
                          f"-DCMAKE_C_FLAGS={shlex.join(flags)}") / "rocload"
