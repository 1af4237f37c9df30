import json

import pytest

from harness.tools import rocload, wine
from harness.real import windows_generator


@pytest.fixture
def explain():
    """Explains a file and returns the problems, having checked that the text has the same facts."""
    def problems_of(path, *flags, status=1, **options):
        text = rocload("explain", path, *flags, status=status, **options).stdout
        report = json.loads(
            rocload("explain", path, *flags, "--format", "json", status=status, **options).stdout)
        assert report["loads"] == (status == 0)
        for problem in report["problems"]:
            facts = [problem[key] for key in ("message", "path", "other_path", "fix")]
            facts += [*problem["symbols"], *problem["notes"], " -> ".join(problem["chain"])]
            facts += [place["path"] for place in problem["searched"]]
            assert all(fact in text for fact in facts if fact), text
        return report["problems"]

    return problems_of


@pytest.fixture
def rocload_exe():
    """Runs the Windows build of the generator under Wine."""
    program = windows_generator()
    return lambda *arguments, **options: wine(program, *arguments, **options)
