"""What a consumer needs: with only a manifest, and in a scan's lists."""

import shutil

import pytest

from harness.programs import program_for
from harness.tools import MANIFESTS, POWERLESS, TOOL, assert_mentions, entries, rocload, run
from harness.trees import damage, opener, rpath


def needs(tree, manifest, *words, **options):
    path = tree.manifest(manifest)
    before = path.read_bytes()
    result = rocload("needs", path, *words, **options)
    assert path.read_bytes() == before
    return result


def test_direct_needs_with_no_tree(tree):
    deep = tree.library("core/deep")
    z, b, opened = tree.library("core/Z", [deep]), tree.library("core/B"), tree.library("core/O")
    own = tree.library("../torch/c10", [b])
    torch = tree.library("../torch/torch", [z, own], code=opener(tree.platform, opened.file))
    manifest = tree.scan().manifest
    shutil.rmtree(tree.root / "core")
    for files in [torch.path.parents[1]], [torch.path, own.path]:
        result = needs(tree, manifest, *files)
        assert (result.stdout, result.stderr) == ("b\no\nz\n", "")
    assert needs(tree, manifest, torch.path.parent, "--imports-only").stdout == "b\nz\n"
    assert_mentions(needs(tree, manifest, torch.path, status=1).stderr, own.file, "their folder")


def test_what_nothing_supplies(tree):
    a = tree.library("core/new", file=tree.file_name("A-2"))
    manifest = tree.scan().manifest
    stray, old = tree.library("../gone/stray"), tree.library("../gone/A")
    torch = tree.library("../torch/torch", [a, stray, old])
    result = needs(tree, manifest, torch.path, status=1)
    assert result.stdout == "a\n"
    assert_mentions(result.stderr, f"imports {stray.file}, which is not in",
                    f"imports {old.file}, but root.json has {a.file}")
    needs(tree, {**manifest, "system": stray.file, "prerequisites": old.file}, torch.path)


def test_bad_consumers(linux, tmp_path):
    linux.library("../torch/good")
    damage(linux, linux.library("../torch/cut"), "truncated")
    (tmp_path / "empty").mkdir()
    for words, phrase in [(["torch"], "libcut.so.1 is truncated"), (["empty"], "holds no ELF"),
                          (["nothing"], "nothing"), (["/bin/sh", "--platform=windows"], "none of")]:
        assert_mentions(needs(linux, [], *words, cwd=tmp_path, status=1).stderr, phrase)


def test_the_sdk_beside_a_consumer_is_not_its_own(linux):
    linux.library("torch/torch", [linux.library("_rocm_sdk_core/A")])
    assert needs(linux, linux.scan().manifest, linux.root).stdout == "a\n"


def test_a_manifest_that_is_not_scanned(tree):
    files = ["amdhip64_7.dll", "libhipblaslt.dll"] if tree.windows else [
        "libamdhip64.so.5", "libhipblaslt.so.1"]
    torch = tree.library("../torch/torch",
                         [tree.library(f"core/x{i}", file=file) for i, file in enumerate(files)])
    assert rocload("needs", MANIFESTS / "rocm.json", torch.path).stdout == "amdhip64\nhipblaslt\n"


@pytest.mark.parametrize("where", ["../nowhere", "_rocm_sdk_devel"])
def test_a_link_to_a_library_that_users_do_not_get(tree, where):
    a, stray = tree.library("_rocm_sdk_core/A"), tree.library(f"{where}/stray")
    torch = tree.library("../torch/torch", [a, stray])
    flag = ("--consumer", f"torch={torch.path}")
    result = tree.scan([], *flag)
    for text in result.stderr, tree.check(result.manifest, *flag):
        assert_mentions(text, "warning", f"imports {stray.file}")
    tree.check(result.manifest, *flag, "--strict", status=1)
    tree.scan([], *flag, "--strict", status=1)
    assert_mentions(needs(tree, result.manifest, torch.path, "--strict", status=1).stderr,
                    stray.file)


def test_what_a_consumer_ships_or_the_machine_has_is_no_warning(linux):
    a = linux.library("core/A")
    own = [linux.library("../torch/c10"), linux.library("../torch/gomp", directory="libs")]
    torch = linux.library("../torch/torch", [a, *own],
                          flags=[*rpath("$ORIGIN", "$ORIGIN/../libs"), "-lstdc++"])
    flags = ("--consumer", f"torch={torch.path}", "--strict")
    assert linux.check(linux.scan([], *flags).manifest, *flags) == ""


def test_a_library_of_the_sdk_that_imports_from_devel(linux):
    linux.library("_rocm_sdk_core/A", [linux.library("_rocm_sdk_devel/B")])
    assert_mentions(linux.scan([{"name": "a"}]).stderr, "libB.so.1", 'only in package "devel"')


@pytest.mark.parametrize("name", ["libamd_smi.so", "libamd_smi.so.2"])
def test_a_consumer_opens_another_name(linux, name):
    smi = linux.library("core/amd_smi")
    torch = linux.library("../torch/torch", code=opener("linux", name))
    flag = ("--consumer", f"torch={torch.path}")
    scan = linux.scan([{"name": "amd_smi"}], *flag)
    result = needs(linux, scan.manifest, torch.path)
    assert result.stdout == "amd_smi\n"
    if name == "libamd_smi.so":  # it has become an alias, which only a scan with the consumer sees
        assert "warning" not in scan.stderr + result.stderr
        warned = [needs(linux, linux.scan([{"name": "amd_smi"}]).manifest, torch.path).stderr]
    else:
        warned = scan.stderr, linux.check(scan.manifest, *flag), result.stderr
    for text in warned:
        assert_mentions(text, "warning", f"may open {name},", smi.file)

    linux.library("../torch/torch", code=opener("linux", name) + f"""
        int or_else(void) {{ return !!dlopen("{smi.file}", RTLD_NOW); }}""")
    assert linux.check(linux.scan(scan.manifest, *flag, "--strict").manifest, *flag) == ""
    assert needs(linux, scan.manifest, torch.path, "--strict").stdout == "amd_smi\n"


@pytest.mark.parametrize("portable", [False, True])
def test_a_person_s_list_names_a_consumer_s(tree, portable):
    a, b, _ = (tree.library(f"core/{name}") for name in ("A", "B", "smi"))
    torch = tree.library("../torch/torch", [a])
    flag = ("--consumer", f"links={torch.path}")
    start = {"lists": {"torch": ["links", "smi"], "both": ["torch", "links", "smi"]},
             "libraries": [{"name": "smi"}]}
    manifest = tree.scan(start, *flag).manifest
    assert tree.check(manifest, *flag) == ""
    tree.library("../torch/torch", [b])
    manifest = tree.scan(manifest, *flag).manifest
    assert manifest["lists"] == {**start["lists"], "links": {tree.platform: ["b"]}}
    assert list(entries(manifest)) == ["smi", "b"]
    assert rocload("order", tree.manifest(manifest), "torch",
                   "--platform", tree.platform).stdout == "b\nsmi\n"
    assert program_for(tree, manifest, portable=portable)(("preload", "both"))[0].text == (
        "loaded b\nloaded smi\n")


def test_lists_in_a_cycle(linux):
    manifest = {"lists": {"x": ["y"], "y": ["x"]}, "libraries": []}
    assert_mentions(rocload("check", linux.manifest(manifest), status=1).stderr, "x -> y -> x")


def test_imports_that_no_preload_satisfies(linux):
    linux.library("core/A")
    maybe = linux.library("core/maybe")
    absent = linux.library("../gone/absent")
    by_path = linux.library("../gone/A", soname="/build/libA.so.1")
    manifest = linux.scan([{"name": "a"}, {"name": "maybe", "optional": True},
                           {"name": "absent", "optional": True, "accept": "libab*.so*"}]).manifest
    for library, status, phrase in [(absent, 1, "which is not in"), (by_path, 1, "by its path"),
                                    (maybe, 0, "which is optional")]:
        torch = linux.library("../torch/torch", [library])
        assert_mentions(needs(linux, manifest, torch.path, status=status).stderr, phrase)


def test_a_consumer_s_own_copy_counts_only_if_it_would_be_found(linux):
    linux.library("core/omp")
    own = linux.library("../torch/omp", directory="test")
    manifest = linux.scan().manifest
    for flags, names in ([], "omp\n"), (rpath("$ORIGIN/../test"), ""):
        torch = linux.library("../torch/torch", [own], flags=flags)
        assert needs(linux, manifest, torch.path.parents[1]).stdout == names


def test_the_interpreter_supplies_its_own_library(windows):
    torch = windows.library("../torch/torch_python", [windows.library("../python/python312")])
    assert needs(windows, [], torch.path, "--strict").stdout == ""


def test_links_to_folders_are_followed_once(tree, tmp_path):
    a, b, c = (tree.library(f"core/{name}") for name in "ABC")
    manifest = tree.scan().manifest
    tree.library("../app/main", [a])
    plugins = tree.library("../store/plugins/one", [b]).path.parents[1]
    tree.library("../neighbour/other", [c])
    for link, target in {"app/plugins": plugins, "app/again": plugins, "app/up": tmp_path,
                         "store/plugins/back": tmp_path / "app", "app/gone": "nothing"}.items():
        (tmp_path / link).symlink_to(target)
    assert needs(tree, manifest, tmp_path / "app").stdout == "a\nb\n"
    (tmp_path / "app/rocm").symlink_to(tree.root / "core")
    assert tree.scan(manifest, "--consumer", f"app={tmp_path / 'app'}").manifest["lists"] == {
        "app": {tree.platform: ["a", "b"]}}


def test_a_folder_that_cannot_be_read_is_no_shorter_list(linux, tmp_path):
    a = linux.library("core/A")
    linux.library("../app/main")
    linux.library("../app/closed/plugin", [a]).path.parent.chmod(0)
    result = run(*POWERLESS, TOOL, "needs", linux.manifest(linux.scan().manifest), tmp_path / "app",
                 status=1)
    assert_mentions(result.stderr, "closed", "what it needs is not known")
