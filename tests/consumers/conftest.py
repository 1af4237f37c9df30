import pytest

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
