import pytest

pytest.register_assert_rewrite("harness")

from harness.tools import need  # noqa: E402
from harness.trees import Tree  # noqa: E402


def pytest_runtest_setup(item):
    """A test needs each program that it starts, what its folder is about, and what it is marked."""
    if item.path.parent.name in ("manual", "real"):
        need(item.path.parent.name)
    for mark in item.iter_markers("needs"):
        need(*mark.args)


@pytest.fixture(autouse=True)
def keep_the_oracle(request, monkeypatch):
    """These ask Wine before the generator reads their DLLs, so the sanitized pass must have it."""
    if "explain" in request.fixturenames or request.path.parent.name == "scanning":
        monkeypatch.setattr("harness.tools.UNSANITIZED", set())


@pytest.fixture(params=["linux", "windows"])
def tree(request, tmp_path):
    """An empty tree, once for each platform."""
    return Tree(tmp_path / "root", request.param)


@pytest.fixture
def linux(tmp_path):
    return Tree(tmp_path / "root", "linux")


@pytest.fixture
def windows(tmp_path):
    return Tree(tmp_path / "root", "windows")
