"""Real MIOpen and rocBLAS, from Debian's ROCm 7.2.4. They run on request: ROCLOAD_ROCM_7=1."""

import json
from pathlib import Path

import pytest

from harness.gpu_check import GpuCheck
from harness.loader import bindings
from harness.programs import Program
from harness.real import debian_rocm_7
from harness.tools import MANIFESTS, WARNINGS, rocload, run

SCANNED, GENERAL = MANIFESTS / "rocm-7.2.4.json", MANIFESTS / "rocm.json"


@pytest.mark.parametrize("table", ["shipped", "scanned", "portable"])
def test_miopen_and_rocblas_answer_and_have_their_data(tmp_path, table):
    root, start = debian_rocm_7()
    manifest = SCANNED if table == "shipped" else GENERAL
    if table == "scanned":
        manifest = tmp_path / "m.json"
        rocload("scan", root, "--manifest", GENERAL, "--drop-missing", "--strict",
                "--out", manifest)
    rocload("generate", manifest, "--platform", "linux", "--out", tmp_path,
            *["--portable"] * (table == "portable"))
    run("gcc", *WARNINGS, "-I", tmp_path, Path(__file__).with_name("ask_libraries.c"),
        *tmp_path.glob("*.c"), "-o", tmp_path / "ask")
    miopen, rocblas, *data = run(*start, tmp_path / "ask",
                                 env={"ROCLOAD_ROOT": root}).stdout.splitlines()
    assert miopen.startswith("3.") and rocblas.startswith("5.")
    assert [str(Path(path).relative_to(root)) for path in data] == [
        "share/miopen/db", "lib/x86_64-linux-gnu/rocblas/5/library",
        "lib/x86_64-linux-gnu/hipblaslt/library"]
    assert all(any(Path(path).iterdir()) for path in data)


@pytest.mark.parametrize("manifest", [SCANNED, GENERAL], ids=["fixed", "portable"])
def test_miopen_binds_as_in_a_plain_dlopen(tmp_path, manifest):
    root, (*start, glibc) = debian_rocm_7()
    folder = root / "lib/x86_64-linux-gnu"
    program = Program(tmp_path, "linux", manifest, compiler=("gcc",), portable=manifest == GENERAL)

    def bound(command, *folders):
        reply, = program(command, before=[*start, ":".join(map(str, [glibc, *folders]))],
                         env={"LD_DEBUG": "bindings", "ROCLOAD_ROOT": root})
        assert reply.status == "OK"
        return bindings(program.last.stderr, root)

    plain, ours = bound(("plain", folder / "libMIOpen.so.1"), folder), bound(("preload", "miopen"))
    assert len(plain) > 30_000
    assert {key: ours.get(key) for key in plain} == plain


@pytest.mark.parametrize("manifest, if_supported", [(SCANNED, "OK"), (GENERAL, "CANNOT_TELL")])
def test_the_gpu_check(linux, manifest, if_supported):
    root, _ = debian_rocm_7()
    check = GpuCheck(linux, json.loads(manifest.read_text()), portable=manifest == GENERAL)
    assert check("miopen", "gfx1100", ROCLOAD_ROOT=root).status == if_supported
    for name, gpu, library in [("miopen", "gfx1031", "rocblas"),
                               ("hipblaslt", "gfx900", "hipblaslt")]:
        answer = check(name, gpu, ROCLOAD_ROOT=root)
        assert (answer.status, answer.library) == ("UNSUPPORTED_GPU", library)


def test_the_shipped_manifest_is_what_a_scan_gives():
    root, _ = debian_rocm_7()
    assert rocload("scan", root, "--manifest", SCANNED).stdout == SCANNED.read_text()
