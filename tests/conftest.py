import pytest

pytest.register_assert_rewrite("harness")

from harness.trees import Tree  # noqa: E402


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
