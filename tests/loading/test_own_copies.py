"""A user's own copy of a library, in each kind of table and in both Python forms."""

import re
import sys

import pytest

from harness.programs import in_process, program_for
from harness.python import make_package, python
from harness.releases import linux_release
from harness.tools import MANIFESTS, assert_mentions, rocload, run
from harness.trees import Tree

ANY_ORDER = {"ASAN_OPTIONS": "verify_asan_link_order=0:exitcode=99"}
NAMES = [{"name": "amdhip64", "dependencies": ["amd_comgr"]}, {"name": "amd_comgr"},
         {"name": "hsa-runtime64"}, {"name": "hiprtc"}]


@pytest.fixture
def sdk(tmp_path):
    return linux_release(tmp_path / "site", 7, "_rocm_sdk_core")


@pytest.fixture
def own(tmp_path):
    return linux_release(tmp_path / "own", 7)


@pytest.fixture(params=["fixed", "portable", "native", "pure"])
def preload(request, sdk):
    """Opens `first`, and preloads the names. Gives the trace's events by entry, or the failure."""
    kind, manifest = request.param, sdk.tree.scan(NAMES).manifest
    if kind in ("native", "pure"):
        make_package(sdk.root, sdk.tree.manifest(manifest), kind)
    else:
        program = program_for(sdk.tree, manifest, portable=kind == "portable")

    def call(*names, first=(), **env):
        env = {**ANY_ORDER, "ROCLOAD_TRACE": 1, "ROCLOAD_ROOT": sdk.root, **env}
        if kind in ("native", "pure"):
            result = run(sys.executable, "-Bc", f"""if 1:
                import ctypes, sdk
                for path in {[str(each) for each in first]}:
                    ctypes.CDLL(path)
                sdk.preload_libraries(*{names})""", cwd=sdk.root, env=env, status=None)
            failure = result.returncode and result.stderr
        else:
            replies = program(*(("plain", each) for each in first),
                              *(("preload", name) for name in names), env=env)
            result = program.last
            failure = next((each.text for each in replies if each.status != "OK"), None)
        events = re.findall(r"^rocload: (\w+) (\S+): (.*)", result.stderr, re.M)
        return failure or {name: (event, path) for event, name, path in events}

    return call


@pytest.mark.parametrize("form", ["{path}", "{file}", "libm.so.6 {path}:libdl.so.2",
                                  "{root}/../own/lib/{file}"])
def test_a_copy_that_ld_preload_names_is_used(preload, sdk, own, form):
    value = form.format(path=own.hsa.path, file=own.hsa.file, root=sdk.root)
    events = preload("amdhip64", "amdhip64", LD_PRELOAD=value, LD_LIBRARY_PATH=own.hsa.path.parent)
    event, path = events["hsa-runtime64"]
    assert event == "reused" and own.hsa.path.samefile(path)
    assert events["amdhip64"][1] == str(sdk.hip.path)


def test_so_is_what_the_loader_has_found_for_it(preload, own):
    hip = own.tree.library("./amdhip64", [own.hsa, own.comgr], file=own.hip.file,
                           flags=["-Wl,-rpath,$ORIGIN"])
    events = preload("amd_comgr", "amdhip64", LD_PRELOAD=hip.path)
    assert (events["amdhip64"], events["amd_comgr"]) == (
        ("reused", str(hip.path)), ("reused", str(own.comgr.path)))


def test_ld_preload_excuses_no_other_copy(preload, own, tmp_path):
    tool = own.tree.library("./tool", [own.hsa], flags=["-Wl,-rpath,$ORIGIN"])
    six = Tree(tmp_path / "six", "linux").library("./amdhip64", file="libamdhip64.so.6")
    for value, first, copy in [(tool.path, [], own.hsa), (six.path, [], six),
                               (own.hiprtc.path, [own.hsa.path], own.hsa),
                               (tmp_path / own.hsa.file, [own.hsa.path], own.hsa)]:
        assert_mentions(preload("amdhip64", first=first, LD_PRELOAD=value),
                        f"conflicts with {copy.path}")


def test_the_variable_that_sets_reuse(preload, own):
    def call(value):
        return preload("amdhip64", "amdhip64", first=[own.hsa.path], ROCLOAD_REUSE=value)

    assert call(1)["hsa-runtime64"] == ("reused", str(own.hsa.path))
    assert_mentions(call(0), f"conflicts with {own.hsa.path}")


def test_the_explanation_names_that_variable(sdk, own):
    assert_mentions(in_process(sdk.tree, sdk.tree.scan(NAMES).manifest, "amdhip64",
                               ("plain", own.hsa.path)), "ROCLOAD_REUSE=1")


def test_the_tool_loads_as_a_program_does(sdk, own):
    assert str(own.hsa.path) in rocload(
        "load", MANIFESTS / "rocm.json", "amdhip64", "--portable", "--root", sdk.root,
        env={**ANY_ORDER, "LD_PRELOAD": own.hsa.path}).stdout


@pytest.mark.parametrize("form", ["native", "pure"])
def test_a_handle_in_all_cdlls_is_kept(sdk, own, form):
    make_package(sdk.root, sdk.tree.manifest(sdk.tree.scan(NAMES).manifest), form)
    assert_mentions(python(sdk.root, f"""
        mine = ctypes.CDLL({str(own.hsa.path)!r})
        print(raises(OSError, rocm_sdk.preload_libraries, "amdhip64"))
        rocm_sdk._ALL_CDLLS["hsa-runtime64"] = mine
        rocm_sdk.initialize_process(preload_shortnames=["hsa-runtime64", "amdhip64"])
        assert rocm_sdk._ALL_CDLLS["hsa-runtime64"] is mine
        assert is_mapped({str(sdk.hip.path)!r}) and not is_mapped({str(sdk.hsa.path)!r})

        rocm_sdk._ALL_CDLLS["hiprtc"] = "anything"
        rocm_sdk.preload_libraries("hiprtc")
        assert rocm_sdk._ALL_CDLLS["hiprtc"] == "anything" and not is_mapped("libhiprtc")
    """), "ROCLOAD_REUSE=1")
