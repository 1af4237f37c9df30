import json
import subprocess

import pytest

from harness.tools import environment, rocload, run, wine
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


@pytest.fixture(scope="session")
def loads(tmp_path_factory):
    """Whether glibc's dlopen takes a file."""
    program = tmp_path_factory.mktemp("oracle") / "loads"
    run("gcc", "-x", "c", "-", "-o", program, stdin="""#include <dlfcn.h>\n#include <unistd.h>
        int main(int argc, char **argv) { _exit(!dlopen(argv[1], RTLD_NOW)); }""")

    def check(path, env=None, cwd=None):
        return subprocess.run([program, path], env=environment(env), cwd=cwd, timeout=60,
                              stdin=subprocess.DEVNULL, capture_output=True).returncode == 0

    return check


@pytest.fixture
def link_program(tmp_path):
    """Builds a program that links a library, and sees that it starts."""
    def link(library, *flags):
        run("gcc", "-x", "c", "-", "-x", "none", "-Wl,--no-as-needed", library.path, *flags,
            f"-Wl,-rpath,{library.path.parent}", "-o", tmp_path / "app", stdin="int main() {}")
        run(tmp_path / "app")
        return tmp_path / "app"

    return link
