import pytest

from harness.python import make_package
from harness.tools import BUILD, run


@pytest.fixture
def project(tmp_path):
    """An empty folder outside the checkout, with a space in its path."""
    (tmp_path / "my project").mkdir()
    return tmp_path / "my project"


@pytest.fixture
def installed(tmp_path):
    """An installation that has been moved since it was made."""
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "moved prefix")


@pytest.fixture(params=["native", "pure"])
def form(request):
    return request.param


@pytest.fixture
def package(form):
    """Makes the package in a tree, from a manifest or else from a scan of the tree."""
    def make(tree, manifest=None):
        manifest = tree.manifest(manifest or tree.scan().manifest)
        make_package(tree.root, manifest, form, tree.platform)

    return make
