import pytest

from harness.platforms import SYSTEMS, linux_system


@pytest.fixture(params=SYSTEMS)
def system(request):
    """Each of the other Linux systems."""
    return linux_system(request.param)


@pytest.fixture
def tree(system, tmp_path):
    """An empty tree, once for each of them."""
    return system.tree(tmp_path / "root")
