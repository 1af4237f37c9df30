"""A program that calls the GPU check, and the data that the check looks at."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .gpu import write_topology
from .objects import compiled, object_of
from .programs import compiler_for
from .tools import SOURCE, WARNINGS, rocload, run, wine, write_manifest


@dataclass
class Answer:
    status: str
    library: str
    message: str


class GpuCheck:
    """ask_gpu.c, with a table whose only root is the tree. Its topology is in its own folder,
    unless it `has_devices`: then it reads the machine's, and `before` may lead to another."""

    def __init__(self, tree, manifest, portable=False, has_devices=False):
        self.before = []
        self.folder = Path(tempfile.mkdtemp(dir=tree.root.parent))
        self.path = self.folder / "ask.exe"
        self.start = tree.system.run if tree.system else wine if tree.windows else run
        compiler = tree.system.compiler if tree.system else compiler_for(tree.platform)
        flags = ["--portable"] * portable
        manifest = manifest if isinstance(manifest, dict) else {"libraries": manifest}
        manifest = write_manifest(self.folder / "m.json",
                                  {"roots": [tree.native(tree.root)], **manifest})
        rocload("generate", manifest, "--out", self.folder, "--platform", tree.platform,
                "--gpu-check", "--no-explain", *flags)
        compiler = [*compiler, *['-DROCLOAD_KFD_NODES="nodes"'] * (not has_devices)]
        run(*compiler, *WARNINGS, object_of(SOURCE / "tests/gpu/ask_gpu.c", self.folder, *compiler),
            *compiled(self.folder, *compiler), "-o", self.path,
            *(tree.system.libraries if tree.system else ()))

    def set_gpus(self, *gpus):
        shutil.rmtree(self.folder / "nodes", ignore_errors=True)
        return write_topology(self.folder / "nodes", gpus)

    def _lines(self, *words, **env):
        return self.start(*self.before, self.path, *words, cwd=self.folder,
                          env=env).stdout.splitlines()

    def __call__(self, name, *target, **env):
        return Answer(*self._lines(name, *target, **env))

    def gpus(self, **env):
        """The status, the message, and "TARGET NODE COMPUTE_UNITS REAL" for each GPU."""
        status, message, *gpus = self._lines(**env)
        return status, message, gpus


def touch_all(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    return folder


def tensile_folder(folder, *processors):
    return touch_all(folder, "TensileLibrary_Type_SS_fallback.dat", *(
        f"TensileLibrary_{kind}_{each}.dat" for each in processors for kind in ("lazy", "Type_SS")))
