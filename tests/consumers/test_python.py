"""The stand-in for rocm_sdk. Every case runs on both forms: over the C runtime, and pure."""

import shutil
import sys

import pytest

from harness.python import python
from harness.real import rocm_wheels
from harness.tools import assert_mentions, run
from harness.trees import Tree, damage, miopen_tree, opener, rpath


@pytest.fixture
def linux(project):
    return Tree(project / "site", "linux")


@pytest.fixture
def site(linux, package):
    b, c, broken, cut = (linux.library(f"core/{name}") for name in ("B", "C", "Broken", "Cut"))
    a = linux.library("libs/A", [b])
    linux.library("core/gone", file="libgone-46b24d76.so")
    damage(linux, broken, "lfs")
    damage(linux, cut, "truncated")
    package(linux, {
        "version": "6.5.0", "lists": {"inner": ["C", "maybe"], "both": ["A", "inner"]},
        "packages": {"other": {"hint": 'pip install "o[\u00e9]" \\ {0} {{x}}'}},
        "libraries": [
            linux.entry(a, [b]), linux.entry(b), linux.entry(c), linux.entry(broken),
            linux.entry(cut), linux.entry(linux.library("core/User"), ["uninstalled"]),
            {"name": "gone", "package": "core", "soname": "libgone-c0ffee1a.so"},
            {"name": "maybe", "package": "core", "soname": "libmaybe.so", "optional": True},
            {"name": "uninstalled", "package": "other", "soname": "libu.so"},
            {"name": "windows", "package": "core", "dllname": "w.dll"}]})
    return linux.root


def test_find_libraries(site):
    assert python(site, """
        assert rocm_sdk.__version__ == "6.5.0"
        print(rocm_sdk.find_libraries("A", "windows", "maybe", "B"))
        assert "nearest" in raises(ModuleNotFoundError, rocm_sdk.find_libraries, "nothing")
        assert "list" in raises(ModuleNotFoundError, rocm_sdk.find_libraries, "both")
        assert '"other"' in raises(ModuleNotFoundError, rocm_sdk.find_libraries, "uninstalled")
        assert "-46b24d76.so" in raises(FileNotFoundError, rocm_sdk.find_libraries, "gone")
        assert not is_mapped("libA") and not rocm_sdk._ALL_CDLLS
    """) == str([site / "libs/lib/libA.so.1", site / "core/lib/libB.so.1"]) + "\n"


def test_preload_libraries(site):
    assert_mentions(python(site, """
        rocm_sdk.preload_libraries("C", "windows", "maybe", rtld_global=False)
        assert not is_global("C_value") and list(rocm_sdk._ALL_CDLLS) == ["C"]
        rocm_sdk.preload_libraries("both")
        assert ctypes.CDLL(None).A_value() == 2 and is_global("C_value")
        assert sorted(rocm_sdk._ALL_CDLLS) == ["A", "C"]
        rocm_sdk.preload_libraries("B", "B")
        assert rocm_sdk._ALL_CDLLS["B"].B_value() == 1
        assert "libBroken.so.1" in raises(OSError, rocm_sdk.preload_libraries, "Broken")
        assert "truncated" in raises(OSError, rocm_sdk.preload_libraries, "Cut")
        print(raises(ModuleNotFoundError, rocm_sdk.preload_libraries, "User"))
        assert not is_mapped("libUser")
    """), "uninstalled, needed by User (libUser.so.1): libu.so", 'install "o[\u00e9]" \\ {0} {{x}}')


@pytest.mark.parametrize("form", ["native"])
def test_an_exception_has_the_explanation(site):
    assert python(site, """
        assert "searched:" in raises(FileNotFoundError, rocm_sdk.find_libraries, "gone")
        assert "git lfs pull" in raises(OSError, rocm_sdk.preload_libraries, "Broken")
    """) == ""


def test_initialize_process(site):
    assert python(site, """
        start = rocm_sdk.initialize_process
        start(env_override=False, check_version="6.*", fail_on_version_mismatch=True, future=1)
        start(env_override=False, check_version=re.compile(r"6\\.[45]"),
              fail_on_version_mismatch=True)
        for wanted in "6.5", "7.*", re.compile("7"):
            assert "6.5.0" in raises(RuntimeError, start, preload_shortnames=["of a later release"],
                                     check_version=wanted, fail_on_version_mismatch=True)
        assert not is_global("B_value")
        with warnings.catch_warnings(record=True) as caught:
            start(preload_shortnames=["A"], check_version="7.*")
        assert len(caught) == 1 and all(map(is_global, ["A_value", "B_value", "C_value"]))
    """, env={"ROCM_SDK_PRELOAD_LIBRARIES": "B; windows,C,"}) == ""


def test_the_variables(site, project):
    script = 'import sdk; sdk.preload_libraries("A")'
    shutil.copytree(site / "core", project / "other" / "core")
    shutil.copytree(site / "libs", project / "other" / "libs")
    env = {"ROCLOAD_ROOT": project / "other", "ROCLOAD_TRACE": 1}
    assert run(sys.executable, "-Bc", script, cwd=site, env=env).stderr == (
        f"rocload: loaded B: {project}/other/core/lib/libB.so.1\n"
        f"rocload: loaded A: {project}/other/libs/lib/libA.so.1\n")
    for root in project, project / "nothing":
        python(site, 'raises(ModuleNotFoundError, rocm_sdk.preload_libraries, "A")',
               env={"ROCLOAD_ROOT": root})


def test_optional_and_opened_libraries(linux, package):
    only, spoilt, helper = (linux.library(f"core/{name}") for name in ("only", "spoilt", "helper"))
    absent, present = linux.library("core/absent", [only]), linux.library("core/present", [helper])
    failing = linux.library("core/failing", [spoilt])
    plugin = linux.library("core/plugin", [linux.library("core/host")])
    linux.library("core/host", code=opener("linux", plugin.file) +
                  f'const char *other = "{failing.file}";')
    package(linux, linux.scan([{"name": "host", "dependencies": ["absent", "present"]},
                               {"name": "absent", "optional": True},
                               {"name": "present", "optional": True}]).manifest)
    absent.path.unlink()
    damage(linux, spoilt, "truncated")
    python(linux.root, """
        rocm_sdk.preload_libraries("host")
        assert all(map(is_mapped, ["libpresent", "libhelper", "libplugin"]))
        assert not any(map(is_mapped, ["libonly", "libfailing", "libspoilt"]))""")
    helper.path.unlink()
    assert_mentions(python(linux.root, """
        print(raises(FileNotFoundError, rocm_sdk.preload_libraries, "host"))"""),
                    f"helper, needed by present ({present.file})")


def test_underlinked_and_global_libraries(linux, package):
    a = linux.library("core/A")
    lazy = linux.library("core/lazy", calls=[a])
    now = linux.library("core/now", calls=[a], flags=["-Wl,-z,now"])
    plugin = linux.library("core/plugin", directory="plugins")
    linux.library("core/A", [lazy, now], calls=[], flags=rpath("$ORIGIN"),
                  code=opener("linux", plugin.file))
    linux.library("core/top", [linux.library("core/G")], calls=[])
    package(linux, linux.scan({"lists": {"l": ["lazy"]}, "libraries": [
        {"name": "a"}, {"name": "lazy"}, {"name": "top"}, {"name": "g", "global": True}]}).manifest)
    python(linux.root, """
        for name in "now", "lazy", "l":
            assert "A_value" in raises(OSError, rocm_sdk.preload_libraries, name)
        rocm_sdk.preload_libraries("a", "top", rtld_global=False)
        assert rocm_sdk._ALL_CDLLS["a"].now_value() == 2 and is_mapped("libplugin")
        assert is_global("G_value") and not is_global("top_value")""")


def test_another_copy_is_loaded(linux, package):
    own = [linux.library("core/omp", file="libomp.so"), linux.library("core/B")]
    foreign = [linux.library(f"../elsewhere/{each.name}", file=each.file) for each in own]
    for name, need in zip("XY", own):
        linux.library(f"core/{name}", [need])
    package(linux)
    assert_mentions(python(linux.root, f"""
        for path in {[str(each.path) for each in foreign]}:
            ctypes.CDLL(path)
        rocm_sdk.preload_libraries("x")
        print(raises(OSError, rocm_sdk.preload_libraries, "y"))
        assert not is_mapped("libY")
        rocm_sdk.initialize_process(preload_shortnames=["y"], reuse=True)
        assert is_mapped("libY") and not is_mapped("core/lib/libB")
        assert not is_mapped("core/lib/libomp")
    """), own[1].path, foreign[1].path.resolve().name, "reuse=True")


def test_a_release_replaces_a_loaded_one(linux, package):
    b = linux.library("core/B")
    linux.library("core/A", [b])
    package(linux)
    newer = linux.library("../next/B", code="int more;")
    assert_mentions(python(linux.root, f"""
        rocm_sdk.preload_libraries("b")
        os.rename({str(newer.path)!r}, {str(b.path)!r})
        print(raises(OSError, rocm_sdk.preload_libraries, "a"))"""), "has replaced")


def test_wheels_in_several_folders_of_sys_path(linux, package, project):
    miopen, hiprtc, _ = miopen_tree(linux)
    package(linux)
    for folder, library in ("user", miopen), ("system", hiprtc):
        (project / folder).mkdir()
        (linux.root / library.package).rename(project / folder / library.package)
    (project / "system" / hiprtc.package / "__init__.py").write_text("raise SystemExit(9)")
    assert python(linux.root, f"""
        raises(ModuleNotFoundError, rocm_sdk.preload_libraries, "hiprtc")
        sys.path.append({str(project / "system")!r})
        rocm_sdk.preload_libraries("hiprtc")
        raises(ModuleNotFoundError, rocm_sdk.preload_libraries, "miopen")
        sys.path.append({str(project / "user")!r})
        rocm_sdk.preload_libraries("miopen")
        assert rocm_sdk._ALL_CDLLS["miopen"].MIOpen_value() == 3
        print(*(path.parents[2].name for path in rocm_sdk.find_libraries("miopen", "hiprtc")))
    """) == "user system\n"


def test_a_wheel_that_only_an_import_hook_knows(linux, package, project):
    linux.library("_rocm_sdk_core/A")
    package(linux, {**linux.scan().manifest, "roots": []})
    (linux.root / "_rocm_sdk_core").rename(project / "_rocm_sdk_core")
    python(linux.root, f"""
        from importlib.machinery import PathFinder
        class Editable:
            def find_spec(name, path=None, target=None):
                return PathFinder.find_spec(name, [{str(project)!r}])
        sys.meta_path.append(Editable)
        rocm_sdk.preload_libraries("a")""")


def test_gpu_families(linux, package, project):
    user = Tree(project / "user", "linux")
    old = linux.library("_rocm_sdk_libraries_gfx110X_dgpu/A")
    package(linux)
    other = user.library("_rocm_sdk_libraries_gfx120X_all/A")
    beside = linux.library("_rocm_sdk_libraries_gfx950/A")

    def find(family, script='print(*rocm_sdk.find_libraries("a"))'):
        return python(linux.root, script,
                      env={"ROCM_SDK_TARGET_FAMILY": family, "PYTHONPATH": user.root}).strip()

    for family, library in ("gfx110X-dgpu", old), ("gfx120x", other), ("gfx950", beside):
        assert find(family) == str(library.path)
    assert_mentions(find("", 'print(raises(ModuleNotFoundError, rocm_sdk.find_libraries, "a"))'),
                    "ROCM_SDK_TARGET_FAMILY", old.package, beside.package)
    beside.path.unlink()
    assert_mentions(find("", 'print(raises(ModuleNotFoundError, rocm_sdk.find_libraries, "a"))'),
                    "ROCM_SDK_TARGET_FAMILY", old.package, other.package)
    for_all = user.library("_rocm_sdk_libraries/A")
    assert find("") == find("gfx950") == str(for_all.path)


def test_a_folder_that_is_no_wheel(linux, package, project):
    """The one beside the package beats an importable one, and the GPU family chooses."""
    plain, own = linux.library("libs/A"), linux.library("libs_gfx950/A")
    other = Tree(project / "user", "linux").library("libs/A")
    (other.path.parents[1] / "__init__.py").touch()
    package(linux, {"packages": {"libs": {"directories": "libs*"}},
                    "libraries": [linux.entry(plain)]})
    assert python(linux.root, 'print(*rocm_sdk.find_libraries("A"))', env={
        "ROCM_SDK_TARGET_FAMILY": "gfx950", "PYTHONPATH": project / "user"}) == f"{own.path}\n"


def test_a_root_that_lacks_what_an_optional_library_needs(linux, package, project):
    optional = linux.library("core/optional", [linux.library("core/helper")])
    linux.library("core/A")
    package(linux, linux.scan({"roots": ["$ORIGIN/..", "$ROCM_PATH"], "libraries": [
        {"name": "a", "dependencies": "optional"},
        {"name": "optional", "optional": True}]}).manifest)
    shutil.copytree(linux.root / "core", project / "rocm" / "core")
    optional.path.with_name("libhelper.so.1").unlink()
    python(linux.root, 'rocm_sdk.preload_libraries("a"); assert is_mapped("rocm/core/lib/libA")',
           env={"ROCM_PATH": project / "rocm"})


def test_a_package_whose_only_file_has_a_new_hash(linux, package):
    old = linux.library("_rocm_sdk_core/hip", file="libhip-46b24d76.so.6")
    package(linux)
    old.path.rename(old.path.with_name("libhip-c0ffee1a.so.6"))
    assert_mentions(python(linux.root, """
        print(raises(ModuleNotFoundError, rocm_sdk.preload_libraries, "hip"))"""), "c0ffee1a")


def test_a_package_of_links_into_a_store(linux, package, project):
    linux.library("_rocm_sdk_core/A")
    package(linux)
    (linux.root / "sdk").rename(project / "store")
    run("cp", "-rs", project / "store", linux.root / "sdk")
    python(linux.root, 'rocm_sdk.preload_libraries("a"); assert is_mapped("libA")')


def test_real_rocm(linux, package):
    package(linux, Tree(rocm_wheels(), "linux").scan(None, "--manifest", "-", stdin=(
        '[{"name": "amdhip64"}, {"name": "hiprtc"}]')).manifest)
    assert python(linux.root, """
        rocm_sdk.initialize_process(preload_shortnames=["amdhip64", "hiprtc"])
        version = ctypes.c_int()
        ctypes.CDLL(None).hipRuntimeGetVersion(ctypes.byref(version))
        print(version.value)
    """, env={"PYTHONPATH": rocm_wheels()}) == "60342134\n"


def test_one_hip_with_windows_python(project, package):
    tree = Tree(project / "site", "windows")
    hosts = tree.library("../hosts/amdhip64", file="amdhip64_6.dll")
    package(tree, [tree.entry(tree.library("core/amdhip64", file="amdhip64_7.dll"))])
    assert_mentions(python(tree.root, f"""
        ctypes.CDLL({tree.native(hosts.path.resolve())!r})
        print(raises(OSError, rocm_sdk.preload_libraries, "amdhip64"))
    """, "windows"), "amdhip64_7.dll conflicts with", hosts.file)


def test_miopen_with_windows_python(project, package, form):
    tree, user = Tree(project / "site", "windows"), Tree(project / "user", "windows")
    miopen, _, comgr = miopen_tree(tree)
    ring = tree.library(f"{miopen.package}/ring", [tree.library(f"{comgr.package}/back")])
    tree.library(f"{comgr.package}/back", [ring], calls=[], exports=[
        "back_value", f"again = {ring.name}.{ring.function}"])
    taken = tree.library(f"{comgr.package}/taken")
    package(tree)
    shutil.copy(taken.path, project)
    shutil.move(comgr.path, tree.root / "aside")
    shutil.move(tree.root / miopen.package, user.root)
    output = python(tree.root, f"""
        sys.path.append({tree.native(user.root)!r})
        path = str(rocm_sdk.find_libraries("miopen")[0])
        print(raises(FileNotFoundError, rocm_sdk.preload_libraries, "miopen"))
        os.rename("aside", {tree.native(comgr.path)!r})
        print(raises(FileNotFoundError, ctypes.CDLL, path))
        rocm_sdk.preload_libraries("miopen", "ring")
        print("value", rocm_sdk._ALL_CDLLS["miopen"].MIOpen_value())
        ctypes.CDLL({tree.native(project / taken.file)!r})
        print(raises(OSError, rocm_sdk.preload_libraries, "taken"))
        rocm_sdk.preload_libraries("taken", reuse=True)
    """, "windows")
    assert_mentions(output, "needed by miopen (MIOpen.dll)", comgr.file,
                    "or one of its dependencies", "value 3", "conflicts with")
    if form == "native":
        assert_mentions(output, "MIOpen.dll -> amd_comgr0605.dll")


def test_all_paths_come_from_one_installation(linux, package, project):
    system = Tree(project / "rocm", "linux")
    hip = linux.library("core/amdhip64")
    system.library("core/amdhip64")
    blas = system.library("libraries/hipblas")
    package(linux, {"roots": ["$ORIGIN/..", "$ROCM_PATH"],
                    "libraries": [linux.entry(hip), linux.entry(blas)]})
    python(linux.root, f"""
        raises(ModuleNotFoundError, rocm_sdk.find_libraries, "amdhip64", "hipblas")
        paths = rocm_sdk.find_libraries("hipblas", "amdhip64")
        assert [str(path.parents[2]) for path in paths] == ["{system.root}"] * 2
        rocm_sdk.preload_libraries("amdhip64")
        raises(ModuleNotFoundError, rocm_sdk.preload_libraries, "hipblas")
        """, env={"ROCM_PATH": system.root})


@pytest.mark.parametrize("place", [".", "_rocm_sdk_core"])
@pytest.mark.parametrize("installed, agrees", [
    ("7.14.0", True), ("\ufeff7.14.0-25\r", True), ("7.14", True), ("nightly", True),
    ("7.0.2", False), ("7.1", False), ("7.14.1", False)])
def test_the_version_check_asks_the_root_too(linux, package, place, installed, agrees):
    a = linux.library("_rocm_sdk_core/A")
    package(linux, {"version": "7.14.0a20260822", "lists": {"all": ["A"]},
                    "libraries": [linux.entry(a, package="core")]})
    (linux.root / place / ".info").mkdir()
    (linux.root / place / ".info/version").write_text(installed + "\n")
    said = python(linux.root, """
        for names in [], ["all"], ["A"]:
            try:
                rocm_sdk.initialize_process(preload_shortnames=names, check_version="7.14.*",
                                            fail_on_version_mismatch=True)
            except RuntimeError as error:
                print(error)
        print(is_mapped("libA.so"))""").splitlines()
    refusal = f"this program was built for ROCm version 7.14.*, but {linux.root} has version "
    assert said == (["True"] if agrees else [refusal + installed] * 3 + ["False"])


def test_an_absent_wheel_is_not_taken_from_another_installation(linux, package, tmp_path):
    classic = Tree(tmp_path / "rocm", "linux")
    linux.library("_rocm_sdk_core/A")
    package(linux, {"roots": ["$ORIGIN/..", "$ROCM_PATH"], "libraries": [
        classic.entry(classic.library("./A"), package="core"),
        classic.entry(classic.library("./B"), package="libraries"),
        classic.entry(classic.library("./C"), package="libraries", optional=True)]})
    assert 'package "libraries", which is not installed' in python(linux.root, """
        print(raises(ModuleNotFoundError, rocm_sdk.preload_libraries, "B"))
        assert rocm_sdk.find_libraries("C") == []""", env={"ROCM_PATH": classic.root})
    (linux.root / "_rocm_sdk_core/lib/libA.so.1").unlink()  # as pip may leave the folder
    python(linux.root, 'rocm_sdk.preload_libraries("B")', env={"ROCM_PATH": classic.root})


def test_all_libraries(linux, package):
    linux.library("core/A", [linux.library("core/derived")])
    package(linux, linux.scan({"lists": {"list": ["a"]}, "libraries": [
        {"name": "a"}, {"name": "w", "package": "libs", "dllname": "w.dll", "optional": True}]
    }).manifest)
    assert python(linux.root, """
        for name, each in rocm_sdk.ALL_LIBRARIES.items():
            print(name, each.name, each.package, each.optional)
    """) == "a a core False\nw w libs True\n"


def test_a_name_in_another_case_is_suggested(linux, package):
    package(linux, [linux.entry(linux.library(f"core/{name}")) for name in ("llvm", "rpp", "Ab")])
    for typed, meant in ("LLVM", "llvm"), ("aB", "Ab"):
        assert f'the nearest name is "{meant}"' in python(
            linux.root, f"print(raises(ModuleNotFoundError, rocm_sdk.find_libraries, {typed!r}))")
