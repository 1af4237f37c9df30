import pytest


@pytest.fixture(autouse=True)
def unoptimized(monkeypatch):
    """It halves the builds of the checkout. tests/run has made the optimized one."""
    monkeypatch.setenv("CMAKE_BUILD_TYPE", "None")
