"""One rocload_bind() for a list, and for all that a library needs."""

import pytest

from harness.stubs import HEAD, generate_stubs, link_program
from harness.tools import rocload
from harness.trees import Tree, rpath

MAIN = HEAD + """int A_value(void), B_value(void), C_value(void);
    int main(int argc, char **argv) {
        rocload_error error;
        rocload_bind(argv[argc - 1], NULL, &error);
        printf("%s %d %d %d", rocload_status_name(error.status), A_value(), B_value(), C_value());
        return 0;
    }"""


def numbered(tree, name, major, needs=()):
    file = f"{name}_{major}.dll" if tree.windows else f"lib{name}.so.{major}"
    return tree.library(f"core/{name}", needs, file=file)


@pytest.fixture(params=[[], ["--portable"]], ids=["fixed", "portable"])
def build(request, tree, tmp_path):
    """A table of the tree, in which B needs A, with the stubs of a release."""
    a = numbered(tree, "A", 1)
    entries = [tree.entry(a), tree.entry(numbered(tree, "B", 1, [a]), [a]),
               tree.entry(numbered(tree, "C", 1)), tree.entry(numbered(tree, "D", 1))]
    manifest = tree.manifest({"roots": [tree.native(tree.root)], "libraries": entries, "lists": {
        "both": ["B", "C"], "mixed": ["C", "D"], "none": ["D"]}})

    def make(release):
        folder = tmp_path / "generated"
        rocload("generate", manifest, "--out", folder, *request.param)
        rocload("stubs", release.manifest([{"name": name} for name in "ABC"]), *"ABC", "--root",
                release.root, "--out", folder)
        more = [folder / "rocload_discover.c"] * len(request.param)
        return link_program(tree, folder, MAIN, *more)

    return make


def test_each_library_of_the_plan_is_bound(tree, build):
    program = build(tree)
    assert [program(name) for name in ("both", "B", "mixed", "none", "D")] == [
        "OK 1 2 1", "OK 1 2 -1", "OK -1 -1 1", "OK -1 -1 -1", "UNKNOWN_NAME -1 -1 -1"]


def test_each_must_be_of_its_stubs_version(tree, build, tmp_path):
    release = Tree(tmp_path / "builder", tree.platform)
    for name, major in ("A", 2), ("B", 1), ("C", 1):
        numbered(release, name, major)
    program = build(release)
    assert [program(name) for name in ("both", "B", "C")] == [
        "VERSION_MISMATCH -1 -1 -1", "VERSION_MISMATCH -1 -1 -1", "OK -1 -1 1"]


def test_reuse_binds_no_version_that_the_table_does_not_accept(linux, tmp_path):
    own = numbered(linux, "amdhip64", 6)
    hosts = numbered(Tree(tmp_path / "hosts", "linux"), "amdhip64", 5)
    folder = tmp_path / "generated"
    manifest = linux.manifest({"roots": [str(linux.root)], "libraries": [
        {"name": "amdhip64", "accept": [own.file]}]})
    rocload("generate", manifest, "--portable", "--out", folder)
    rocload("stubs", manifest, "amdhip64", "--root", linux.root, "--out", folder)
    source = HEAD + """int main(void) {
        rocload_options options = {0};
        options.reuse = 1;
        return !printf("%s", rocload_status_name(rocload_bind("amdhip64", &options, NULL)));
    }"""
    program = link_program(linux, folder, source, folder / "rocload_discover.c",
                           "-Wl,--no-as-needed", hosts.path, *rpath(hosts.path.parent))
    assert program() == "VERSION_MISMATCH"


def test_an_unbound_hip_counts_no_devices(tree):
    hip = tree.library("core/hip", code="int hipGetDeviceCount(int *n) { return *n = 2, 0; }")
    program = link_program(tree, generate_stubs(tree, [tree.entry(hip, stubs={"error": 100})]),
                           HEAD + """int hipGetDeviceCount(int *count);
        int main(void) {
            for (int i = 0; i < 2; i++) {
                int count = 7, error = i ? hipGetDeviceCount(&count) : hipGetDeviceCount(NULL);
                error += hipGetDeviceCount(&count);
                printf("%d %d ", error, count);
                rocload_bind("hip", NULL, NULL);
            }
            return 0;
        }""")
    assert program() == "200 0 0 2 "
