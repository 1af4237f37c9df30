import json
import shutil

import pytest

from harness.programs import Driver, Program
from harness.tools import MANIFESTS, run

SHIPPED = json.loads((MANIFESTS / "rocm.json").read_text())


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The shipped manifest's program, less the roots where this machine may have a real ROCm."""
    roots = [root for root in SHIPPED["roots"] if root.startswith(("$", "@LD"))]
    return Program(tmp_path_factory.mktemp("built"), "linux", {**SHIPPED, "roots": roots},
                   portable=True)


@pytest.fixture
def app(built, tmp_path):
    """A copy in app/bin, so that app is where a bundle goes."""
    (tmp_path / "app/bin").mkdir(parents=True)
    return Driver(shutil.copy(built.path, tmp_path / "app/bin"), run)


@pytest.fixture
def program(tmp_path):
    """Builds one from the shipped manifest with these keys replaced."""
    return lambda platform="linux", **keys: Program(tmp_path / "own/bin", platform,
                                                    {**SHIPPED, **keys}, portable=True)
