"""A machine as ROCm sees it: device files, the kernel's topology, and signs of a container or WSL.

bubblewrap puts these in place of the real ones, so no program needs a flag to see them.
"""

import os
import shutil
from pathlib import Path

from .gpu import write_topology
from .loader import insist_on

REPLACED = {"dev", "sys", "proc", "run", ".dockerenv"}
SIGNS = {"docker": "/.dockerenv", "podman": "/run/.containerenv"}
GROUP = os.getegid() or 44  # only root can give a file away


class Machine:
    """`words` go before a command. The programs that they start have no power over a file's mode.

    `driver` is "kfd", "dxg" or None. `container` is "docker", "podman" or None.
    """

    def __init__(self, folder, *gpus, driver="kfd", container=None, kernel="6.1.0", vendor=0x1002):
        insist_on(["bwrap", "--dev-bind", "/", "/"])
        shutil.rmtree(folder, ignore_errors=True)
        self.dev, pci = folder / "dev", folder / "sys/bus/pci/devices/0000:03:00.0"
        for each in self.dev / "dri", pci, folder / "run":
            each.mkdir(parents=True)
        (pci / "vendor").write_text(f"{vendor:#06x}\n")
        (folder / "osrelease").write_text(kernel + "\n")
        if driver:
            (self.dev / driver).touch()
        if driver == "kfd":
            self.nodes = write_topology(folder / "sys/class/kfd/kfd/topology/nodes", gpus)
            for number in range(len(gpus)):
                (self.dev / f"dri/renderD{128 + number}").touch()
        self.words = ["bwrap", "--die-with-parent", "--cap-drop", "ALL"]
        for path in Path("/").iterdir():
            if path.name not in REPLACED:
                self.words += (["--symlink", path.readlink(), path] if path.is_symlink()
                               else ["--bind", path, path])
        for name in "dev", "sys", "run":
            self.words += ["--bind", folder / name, f"/{name}"]
        self.words += ["--dev-bind", "/dev/null", "/dev/null", "--bind", "/proc", "/proc",
                       "--bind", folder / "osrelease", "/proc/sys/kernel/osrelease"]
        if container:
            self.words += ["--dir", SIGNS[container]]

    def leave_to_group(self, device):
        os.chown(self.dev / device, -1, GROUP)
        (self.dev / device).chmod(0o060)
