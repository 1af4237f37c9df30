from pathlib import Path

from harness.tools import MINGW, SOURCE, WARNINGS, run, wine

LONG = "\\".join(["d" * 50] * 6)
CASES = [
    ("C:/rocm/bin/../lib/./ü.dll", "C:\\rocm\\lib\\ü.dll", "C:\\rocm\\lib\\ü.dll"),
    (f"C:/{LONG}/x/../a.dll", f"\\\\?\\C:\\{LONG}\\a.dll", f"C:\\{LONG}\\a.dll"),
    (f"//host/share/{LONG}", f"\\\\?\\UNC\\host\\share\\{LONG}", f"\\\\host\\share\\{LONG}"),
    (f"\\\\?\\C:\\{LONG}", f"\\\\?\\C:\\{LONG}", f"C:\\{LONG}"),
    ("C:\\" + "d\\" * 2100, "refused"),
    ("C:\\\udcff", "refused"),
]


def test_the_loader_is_given_the_paths_that_windows_documents(tmp_path):
    runtime = SOURCE / "runtime"
    run(MINGW, *WARNINGS, "-I", runtime / "os", "-I", runtime / "base", "-o", tmp_path / "test.exe",
        Path(__file__).with_name("wide_test.c"), runtime / "os/windows.c", runtime / "os/path.c")
    output = wine(tmp_path / "test.exe", stdin="".join(case[0] + "\n" for case in CASES)).stdout
    assert [line.split("\t") for line in output.splitlines()] == [list(case[1:]) for case in CASES]
