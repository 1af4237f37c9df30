"""Programs built from a generated folder."""

from dataclasses import dataclass
from pathlib import Path

from .objects import compiled, object_of
from .tools import MINGW, WARNINGS, rocload, run, sanitizer_flags, wine, write_manifest

DRIVER = Path(__file__).with_name("driver.c")


@dataclass
class Reply:
    status: str
    text: str


def compiler_for(platform, sanitize=True):
    if platform == "windows":
        return (MINGW,)
    return ("clang", *sanitizer_flags()) if sanitize and sanitizer_flags() else ("gcc",)


class Driver:
    """A built driver.c; each call is one run of it through `start`, on a script of commands."""

    def __init__(self, path, start):
        self.path = path
        self.start = start

    def __call__(self, *commands, before=(), **options):
        """Each command is a tuple of words, and has one Reply."""
        script = "".join("\t".join(map(str, command)) + "\n" for command in commands)
        self.last = self.start(*before, self.path, stdin=script, **options)
        replies = [Reply(*each.split("\x1f")) for each in self.last.stdout.split("\x1e")[:-1]]
        assert len(replies) == len(commands)
        return replies


class Program(Driver):
    """driver.c with a table, for this machine, for Wine or for a `system` of harness.platforms."""

    def __init__(self, folder, platform, manifest, flags=(), compiler=None, system=None,
                 portable=False, gpu_check=False):
        if system:
            super().__init__(folder / "program", system.run)
            compiler, flags = compiler or system.compiler, [*flags, *system.libraries]
        elif platform == "windows":
            super().__init__(folder / "program.exe", wine)
        else:
            super().__init__(folder / "program", run)
        folder.mkdir(parents=True, exist_ok=True)
        if not isinstance(manifest, Path):
            manifest = write_manifest(folder / "manifest.json", manifest)
        compiler = compiler or compiler_for(platform)
        kind = ["--portable"] * portable + ["--gpu-check"] * gpu_check
        generated = folder / "generated"
        rocload("generate", manifest, "--out", generated, "--platform", platform, *kind)
        run(*compiler, *WARNINGS, object_of(DRIVER, generated, *compiler),
            *compiled(generated, *compiler), "-o", self.path, *flags)


def program_for(tree, manifest, **options):
    """A program whose table's only root is the tree."""
    manifest = manifest if isinstance(manifest, dict) else {"libraries": manifest}
    return Program(tree.root.with_name(tree.root.name + "-program"), tree.platform,
                   {"roots": [tree.native(tree.root)], **manifest}, system=tree.system, **options)


def in_process(tree, manifest, name, *first, status=None, **options):
    """The explanation of a preload, which fails unless `status` says otherwise."""
    *_, preload, explanation = program_for(tree, manifest)(
        *first, ("preload", name), ("explain",), **options)
    assert preload.status == status if status else preload.status != "OK"
    assert explanation.status == "OK"
    return explanation.text
