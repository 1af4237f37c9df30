"""Which root a portable table takes, and what it says of the others."""

import os

import pytest

from harness.releases import linux_release, mapped_under
from harness.tools import POWERLESS, assert_mentions, rocload, run, write_manifest
from harness.trees import DAMAGES, Tree, damage, rpath

HIP, FIND, MODULES = ("preload", "amdhip64"), ("find", "amdhip64"), ("modules",)
NO_HIP = "amdhip64: HIP is not installed; if it is, set ROCLOAD_ROOT to its folder"
SITE = "lib/python3.12/site-packages"


@pytest.mark.parametrize("variable, inside, package, directory", [
    (None, "bin", ".", "."), (None, ".", ".", "lib"), (None, ".", "_rocm_sdk_core", "lib"),
    ("ROCM_PATH", ".", ".", "lib64"), ("ROCM_PATH", ".", ".", "lib/x86_64-linux-gnu"),
    ("HIP_PATH", ".", ".", "lib"), ("CONDA_PREFIX", ".", ".", "lib"),
    ("CONDA_PREFIX", SITE, "_rocm_sdk_core", "lib"),
    ("VIRTUAL_ENV", SITE, "_rocm_sdk_core_nightly", "lib"), ("ROCLOAD_ROOT", ".", ".", "lib")])
def test_each_place_and_layout(app, tmp_path, variable, inside, package, directory):
    top = tmp_path / ("else*where" if variable else "app")
    release = linux_release(top / inside, 7, package, directory)
    call, modules = app(("call", "amdhip64", release.hip.function), MODULES,
                        env={variable: top} if variable else {})
    assert (call.status, call.text) == ("OK", "2")
    assert mapped_under(top, modules) == {release.hip.path, release.hsa.path, release.comgr.path}


@pytest.mark.parametrize("how", [*DAMAGES, "absent"])
def test_a_damaged_bundle_falls_through(app, tmp_path, how):
    bundle, good = linux_release(tmp_path / "app"), linux_release(tmp_path / "good")
    if how == "absent":
        bundle.hsa.path.unlink()
    else:
        damage(bundle.tree, bundle.hsa, how)
    preload, modules, report = app(HIP, MODULES, ("explain",), env={"ROCM_PATH": good.root})
    assert preload.status == "OK" and preload.text.startswith("skipped amdhip64\n")
    assert good.hip.path in mapped_under(good.root, modules)
    assert mapped_under(bundle.root, modules) == set()
    assert_mentions(report.text, f"warning: {bundle.root} is passed over", bundle.hsa.file,
                    DAMAGES.get(how, "there is no"))


def test_a_bundle_that_lacks_an_import_of_the_os_falls_through(app, tmp_path):
    bundle, good = linux_release(tmp_path / "app"), linux_release(tmp_path / "good")
    bundle.tree.library("./hsa-runtime64", [Tree(tmp_path / "builder", "linux").library("./rare")])
    assert app(HIP, FIND, env={"ROCM_PATH": good.root})[1].text == str(good.hip.path)
    preload, report = app(HIP, ("explain",))
    assert preload.status == "MISSING_DEPENDENCY"
    assert_mentions(report.text, "librare.so.1 is missing", "libhsa-runtime64.so.1 -> librare")


@pytest.mark.parametrize("by_option", [False, True])
def test_a_named_root_is_never_passed_over(app, tmp_path, by_option):
    named, good = linux_release(tmp_path / "named"), linux_release(tmp_path / "app")
    damage(named.tree, named.hsa, "truncated")
    _, preload, modules = app(("root", named.root if by_option else ""), HIP, MODULES,
                              env={} if by_option else {"ROCLOAD_ROOT": named.root})
    assert preload.status == "NOT_A_LIBRARY" and str(named.hsa.path) in preload.text
    assert mapped_under(named.root, modules) | mapped_under(good.root, modules) == set()


def test_the_highest_version_of_a_star_wins(program, tmp_path):
    releases = {name: linux_release(tmp_path / f"opt/rocm-{name}")
                for name in ("6.9", "6.10", "6.2.4")}
    app = program(roots=[f"{tmp_path}/opt/rocm-*"])
    for name in "6.10", "6.9", "6.2.4":
        assert app(FIND)[0].text == str(releases[name].hip.path)
        releases[name].hsa.path.unlink()


def test_a_release_that_is_not_accepted(program, tmp_path):
    six, seven = linux_release(tmp_path / "six", 6), linux_release(tmp_path / "seven", 7)
    app = program(roots=["$ROCM_PATH", "$HIP_PATH", "/no/such/*"], libraries=[
        {"name": "amdhip64", "title": "HIP", "accept": ["libamdhip64.so.6"]}])
    preload, modules, report = app(HIP, MODULES, ("explain",), env={"ROCM_PATH": seven.root})
    sentence = f"found HIP 7 in {seven.root}; this program needs 6"
    assert (preload.status, preload.text) == ("VERSION_MISMATCH", f"amdhip64: {sentence}")
    assert mapped_under(seven.root, modules) == set()
    assert_mentions(report.text, "error: the installed release")
    assert app(FIND, env={"ROCM_PATH": seven.root, "HIP_PATH": six.root})[0].text == str(
        six.hip.path)


def test_no_rocm_is_a_quiet_status(app):
    installed, find, preload, report = app(("installed",), FIND, HIP, ("explain",))
    assert {preload.status, find.status, installed.status} == {"NO_ROOT"}
    assert preload.text == NO_HIP
    assert app.last.stderr == "" and report.status == "OK"
    assert "$ROCM_PATH (not set)" in report.text and "ProgramFiles" not in report.text
    app(HIP, env={"ROCLOAD_TRACE": 1})
    assert "skipped amdhip64: $ROCM_PATH (not set)\n" in app.last.stderr


def test_rocm_s_own_libraries_never_come_from_two_roots(app, tmp_path):
    first, second = linux_release(tmp_path / "first"), linux_release(tmp_path / "second")
    first.hiprtc.path.unlink()
    env = {"ROCM_PATH": first.root, "HIP_PATH": second.root,
           "LD_LIBRARY_PATH": second.hip.path.parent}
    hip, hiprtc = app(HIP, ("preload", "hiprtc"), env=env)
    assert (hip.status, hiprtc.status) == ("OK", "MISSING_FILE")
    first.hsa.path.unlink()
    preload, modules = app(HIP, MODULES, env={**env, "ROCLOAD_ROOT": first.root})
    assert preload.status == "MISSING_FILE" and mapped_under(tmp_path, modules) == set()


def test_the_system_s_folders_are_taken_one_release_at_a_time(program, tmp_path):
    broken, good = linux_release(tmp_path / "broken", 7), linux_release(tmp_path / "good", 6)
    damage(broken.tree, broken.hsa, "empty")
    *preloads, modules = program(roots=["@system"])(HIP, ("preload", "hiprtc"), MODULES, env={
        "LD_LIBRARY_PATH": f"{broken.hip.path.parent}:{good.hip.path.parent}"})
    assert [each.status for each in preloads] == ["OK", "OK"]
    assert mapped_under(tmp_path, modules) == set(good.hip.path.parent.iterdir())


def test_the_working_directory_is_never_searched(program, tmp_path):
    here = linux_release(tmp_path / "here", directory=".")
    app = program(roots=["$ORIGIN", "$ROCM_PATH", "$HIP_PATH/lib", "@system"], libraries=[
        {"name": "amdhip64", "accept": ["libamdhip64.so.6"]}])
    for value in "", ".", "../here", ":", ".:":
        env = dict.fromkeys(["ROCM_PATH", "HIP_PATH", "LD_LIBRARY_PATH"], value)
        preload, modules = app(HIP, MODULES, env=env, cwd=here.root)
        assert preload.status != "OK" and "libamdhip64" not in modules.text
    assert app(HIP, env={"ROCM_PATH": here.root})[0].status == "OK"


@pytest.mark.skipif(os.geteuid() != 0,
                    reason="only root can make a set-uid program of another user")
def test_a_set_uid_process_ignores_the_environment(program, tmp_path):
    planted = linux_release(tmp_path / "planted")
    app = program(roots=["$ROCM_PATH", "@system"], libraries=[
        {"name": "amdhip64", "accept": ["libamdhip64.so.6"]}])
    envs = [{"ROCLOAD_ROOT": planted.root}, {"ROCM_PATH": planted.root},
            {"LD_LIBRARY_PATH": planted.hip.path.parent}]
    assert [app(FIND, env=env)[0].text for env in envs] == [str(planted.hip.path)] * 3
    for folder in planted.root.parents[:-2]:
        folder.chmod(0o755)
    run("chown", "nobody", app.path)
    app.path.chmod(0o4755)
    for env in envs:
        assert str(planted.root) not in app(FIND, env={"ASAN_OPTIONS": "detect_leaks=0", **env},
                                            status=None)[0].text


def test_a_folder_that_cannot_be_read_is_no_absence(app, tmp_path):
    hidden, good = linux_release(tmp_path / "hidden"), linux_release(tmp_path / "good")
    hidden.hip.path.parent.chmod(0)
    preload, = app(HIP, before=POWERLESS, env={"ROCM_PATH": hidden.root})
    assert preload.status == "UNREADABLE" and "Permission denied" in preload.text
    assert app(FIND, before=POWERLESS, env={"ROCM_PATH": hidden.root, "HIP_PATH": good.root}
               )[0].text == str(good.hip.path)
    hidden.hip.path.parent.chmod(0o755)


def test_a_fixed_table_leaves_out_the_portable_roots(tmp_path):
    def generate(*roots, flags=(), status=0):
        manifest = write_manifest(tmp_path / "m.json", {"roots": roots, "libraries": []})
        return rocload("generate", manifest, "--out", tmp_path / "g", *flags, status=status).stderr

    assert generate("/opt/one", "/opt/two-*", "@system") == ""
    table = (tmp_path / "g/rocload_table.c").read_text()
    assert "/opt/one" in table and "two" not in table and "@system" not in table
    assert_mentions(generate("/opt/two-*", "@system"), "warning", "--portable")
    assert_mentions(generate("/a*/b*", flags=["--portable"], status=1), "more than one part")


def test_a_root_that_has_lost_hip_is_told_of(app, tmp_path):
    bundle, good = linux_release(tmp_path / "app"), linux_release(tmp_path / "good")
    bundle.hip.path.unlink()
    bundle.hip.path.symlink_to("gone")
    preload, report = app(HIP, ("explain",), env={"ROCM_PATH": good.root})
    assert preload.status == "OK" and f"{bundle.root} is passed over" in report.text


def test_the_roots_are_listed_by_the_names_that_people_know(program, tmp_path):
    (tmp_path / "rocm-7").mkdir()
    (tmp_path / "rocm").symlink_to("rocm-7")
    app = program(roots=[f"{tmp_path}/rocm"])
    assert f"{tmp_path}/rocm = {tmp_path}/rocm-7 (no HIP there)" in app(HIP, ("explain",))[1].text
    named, = app(HIP, env={"ROCLOAD_ROOT": tmp_path / "nope"})
    assert named.status == "NO_ROOT" and f"{tmp_path}/nope, but there is no such" in named.text


@pytest.mark.needs("Debian's HIP")
def test_a_program_of_the_system_s_heeds_rocm_path(program, tmp_path):
    """Its "$ORIGIN/.." is /usr, which has Debian's HIP."""
    good = linux_release(tmp_path / "good")
    app = program(roots=["$ORIGIN" + "/.." * 20 + "/usr", "$ROCM_PATH", "@system"])
    assert app(FIND, env={"ROCM_PATH": good.root})[0].text == str(good.hip.path)
    assert app(FIND)[0].text.endswith("/libamdhip64.so.5")


def test_a_wheel_s_lib_folder_is_a_root(app, tmp_path):
    release = linux_release(tmp_path / "wheel")
    private = release.tree.library("./private", directory="lib/rocm_sysdeps/lib")
    release.tree.library("./hsa-runtime64", [private])
    preload, = app(HIP, env={"ROCM_PATH": release.hip.path.parent})
    assert preload.status == "OK" and "loaded private\n" in preload.text


def test_pytorch_s_own_copy_is_taken_once_it_is_loaded(app, tmp_path):
    torch = linux_release(tmp_path / "venv" / SITE / "torch")
    other = linux_release(tmp_path / "other", 7)
    env = {"VIRTUAL_ENV": tmp_path / "venv", "ROCM_PATH": other.root}
    assert app(FIND, env=env)[0].text == str(other.hip.path)
    *_, preload, modules = app(("plain", torch.hsa.path), ("plain", torch.hip.path), HIP, MODULES,
                               env=env)
    assert preload.status == "OK" and mapped_under(other.root, modules) == set()


def test_a_bundle_whose_import_is_no_soname_falls_through(app, tmp_path):
    """The loader would not know the preloaded file, and would look for another."""
    bundle, good = linux_release(tmp_path / "app"), linux_release(tmp_path / "good")
    bundle.tree.library("./hsa-runtime64", soname=False)
    assert app(HIP, FIND, env={"ROCM_PATH": good.root})[1].text == str(good.hip.path)
    bundle.tree.library("./amdhip64", [bundle.hsa], file=bundle.hip.file, flags=rpath("$ORIGIN"))
    preload, modules = app(HIP, MODULES, env={"ROCM_PATH": good.root})
    assert preload.status == "OK" and bundle.hip.path in mapped_under(bundle.root, modules)
