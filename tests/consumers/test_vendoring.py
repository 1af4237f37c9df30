"""The generated folder is all that a project needs."""

import re

import pytest

from harness.programs import program_for
from harness.tools import (MANIFESTS, MINGW, SOURCE, WARNINGS, assert_mentions, rocload,
                           run, wine)
from harness.trees import Tree

pytestmark = pytest.mark.needs("compilers")
FROZEN = SOURCE / "tests" / "frozen" / "format-1.json"
COMPILERS = ["gcc -std=c99 -O2", "g++ -x c++ -O0", "clang -std=c99 -O0", "clang++ -x c++ -O0",
             f"{MINGW} -std=c99 -O2", "x86_64-w64-mingw32-g++ -x c++ -O0"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_it_compiles_without_a_warning(project, compiler):
    rocload("generate", FROZEN, "--out", project, "--gpu-check")
    rocload("generate", "-", "--out", project, "--prefix", "empty", "--no-explain", "--gpu-check",
            stdin="[]")
    rocload("generate", FROZEN, "--out", project, "--prefix", "any", "--portable")
    rocload("generate", "-", "--out", project, "--prefix", "none", "--portable", stdin="[]")
    sources = [*project.glob("rocload*.c"), project / "empty_table.c", project / "any_table.c",
               project / "any_discover.c", project / "none_table.c"]
    assert run(*compiler.split(), *WARNINGS, "-Wvla", "-Wcast-qual", "-DPSAPI_VERSION=1", "-c",
               *sources, cwd=project).stderr == ""
    assert (SOURCE / "LICENSE").read_text() in (project / "LICENSE.rocload").read_text()


@pytest.mark.parametrize("compiler", ["gcc", "g++ -x c++", MINGW])
def test_all_its_parts_compile_as_one_file(project, compiler):
    rocload("generate", FROZEN, "--out", project / "g", "--portable", "--gpu-check", "--python")
    source = "".join(f'#include "{path}"\n' for path in sorted(project.glob("g/*.c")))
    (project / "all.c").write_text(source)
    assert run(*compiler.split(), *WARNINGS, "-fsyntax-only", project / "all.c").stderr == ""


@pytest.mark.parametrize("portable", [False, True])
def test_on_another_system_no_call_finds_a_root(linux, portable):
    """Only the compiler's word for the system is taken away here."""
    program = program_for(linux, [linux.entry(linux.library("core/A"))], portable=portable,
                          gpu_check=True, compiler=("gcc", "-U__linux__"))
    *replies, explanation, report = program(
        ("preload", "A"), ("call", "A", "A_value"), ("find", "A"), ("data", "A", "key"),
        *[("installed",)] * portable, ("explain",), ("report", "A"))
    for reply in replies:
        assert reply.status == "NO_ROOT" and "only on Linux and Windows" in reply.text
    assert explanation.text.startswith("error: ") and "only on Linux and Windows" in report.text


def test_discovery_is_only_in_a_portable_folder(project):
    rocload("generate", FROZEN, "--out", project, "--portable")
    assert (project / "rocload_discover.c").exists()
    rocload("generate", FROZEN, "--out", project)
    assert not (project / "rocload_discover.c").exists()
    assert "installed_version" not in (project / "rocload.h").read_text()


def test_the_gpu_check_is_only_there_when_it_is_asked_for(project):
    rocload("generate", FROZEN, "--out", project, "--gpu-check")
    assert len(list(project.glob("rocload_gpu.[ch]"))) == 2
    rocload("generate", FROZEN, "--out", project)
    assert not list(project.glob("rocload_gpu.*"))


def vendor(project, platform, name, prefix="rocload", *flags):
    """A table for one library, and a function `name` that loads it and gives the version."""
    tree = Tree(project / f"{name} root", platform)
    manifest = tree.manifest({"version": name, "roots": [tree.native(tree.root)],
                              "libraries": [tree.entry(tree.library(f"core/lib{name}"))]})
    rocload("generate", manifest, "--out", project / name, "--prefix", prefix, *flags)
    (project / name / "use.c").write_text(f"""#include "{prefix}_explain.h"
        const char *{name}(void) {{
            return {prefix}_preload("lib{name}", 0, 0) == {prefix.upper()}_OK
                ? {prefix}_get_table()->version : "failed"; }}\n""")
    return sorted((project / name).glob("*.c"))


def run_both(project, platform, *inputs):
    (project / "main.c").write_text("""#include <stdio.h>
        const char *one(void), *two(void);
        int main(void) { printf("%s ", one()); return puts(two()) < 0; }\n""")
    run(MINGW if platform == "windows" else "gcc", "main.c", *inputs, "-o", "main.exe", cwd=project)
    start = wine if platform == "windows" else run
    assert start(project / "main.exe", env={"LD_LIBRARY_PATH": project}).stdout == "one two\n"


@pytest.mark.parametrize("platform", ["linux", "windows"])
def test_two_shared_libraries_with_different_tables(project, platform):
    names = {"one": "one.dll", "two": "two.dll"} if platform == "windows" else {
        "one": "libone.so", "two": "libtwo.so"}
    for name, file in names.items():
        run(MINGW if platform == "windows" else "gcc", "-shared", "-fPIC",
            *vendor(project, platform, name), "-o", project / file)
    run_both(project, platform, *names.values())
    if platform == "linux":
        assert run("nm", "-Dj", "--defined-only", project / "libone.so").stdout == "one\n"


@pytest.mark.parametrize("platform", ["linux", "windows"])
def test_two_prefixes_in_one_link_and_one_source_file(project, platform):
    (project / "both.c").write_text(
        '#include "one/first_explain.h"\n#include "two/second_explain.h"\n')
    run_both(project, platform, "both.c", *vendor(project, platform, "one", "first", "--portable"),
             *vendor(project, platform, "two", "second", "--gpu-check"),
             *vendor(project, platform, "three", "third", "--gpu-check", "--portable"))
    text = "".join(path.read_text() for path in (project / "one").glob("first*"))
    variables = {name for path in SOURCE.glob("runtime/*/*")
                 for name in re.findall(r'"(ROCLOAD_[A-Z_]+)"', path.read_text())}
    assert set(re.findall(r"(?i)\brocload_\w+", text)) == variables


@pytest.mark.parametrize("prefix", ["rocload", "sdk"])
def test_every_prefix_reads_the_same_variables(project, prefix):
    sources = vendor(project, "linux", "one", prefix)
    own = Tree(project / "own", "linux").library("core/libone")
    run("gcc", *sources, "-x", "c", "-", "-o", project / "main", stdin=f"""#include <dlfcn.h>
        #include <stdio.h>
        const char *one(void);
        int main(void) {{ return !dlopen("{own.path}", RTLD_NOW) || puts(one()) < 0; }}""")
    assert run(project / "main").stdout == "failed\n"
    reused = run(project / "main", env={"ROCLOAD_REUSE": "1", "ROCLOAD_TRACE": "1"})
    assert reused.stdout == "one\n" and str(own.path) in reused.stderr
    assert run(project / "main", env={"ROCLOAD_ROOT": project / "own"}).stdout == "one\n"


def test_origin_is_the_folder_of_the_library_that_holds_the_table(project):
    tree = Tree(project / "site", "linux")
    rocload("generate", tree.manifest([tree.entry(tree.library("core/B"))]), "--out", project / "g")
    (tree.root / "user").mkdir()
    run("gcc", "-shared", "-fPIC", "-DROCLOAD_SHARED", *project.glob("g/*.c"), "-o",
        tree.root / "user/u.so")
    run("gcc", "-x", "c", "-", "-o", project / "main",
        stdin="""#include <dlfcn.h>\n#include <unistd.h>
        int main(void) { int (*preload)(const char *, void *, void *) =
            dlsym(dlopen("site/user/u.so", RTLD_NOW), "rocload_preload");
            return chdir("/") || preload("B", 0, 0); }""")
    run(project / "main", cwd=project)


def test_a_program_that_does_not_explain_links_no_explainer(project):
    rocload("generate", FROZEN, "--out", project)
    run("gcc", "-c", *project.glob("*.c"), cwd=project)
    run("ar", "rc", "table.a", *project.glob("*.o"), cwd=project)
    run("gcc", "-I.", "-x", "c", "-", "-x", "none", "table.a", "-o", "main", cwd=project,
        stdin='#include "rocload.h"\nint main(void) { return rocload_preload("top", 0, 0); }')
    linked = set(run("nm", "-j", "main", cwd=project).stdout.split())
    explainer = set(run("nm", "-gj", "--defined-only", "rocload_explain.o",
                        cwd=project).stdout.split())
    assert "rocload_preload" in linked and "rocload_explain" in explainer
    assert not linked & explainer


def test_a_table_that_does_not_fit_fails_to_compile(project):
    rocload("generate", MANIFESTS / "rocm-6.5.json", "--out", project, "--platform", "linux")
    failed = run(MINGW, "-c", "rocload_table.c", cwd=project, status=1)
    assert_mentions(failed.stderr, "no windows libraries")


def test_files_of_two_versions_fail_to_compile(linux, project):
    manifest = linux.manifest([linux.entry(linux.library("core/A"))])
    rocload("generate", manifest, "--out", project, "--portable", "--gpu-check")
    rocload("stubs", manifest, "A", "--root", linux.root, "--out", project)
    major, minor, patch = map(int, rocload("--version").stdout.split()[1].split("."))
    number = 10000 * major + 100 * minor + patch
    assert f"#define ROCLOAD_TABLE_FORMAT {number}\n" in (project / "rocload.h").read_text()
    for path in *project.glob("*.c"), project / "rocload_private.h", project / "rocload.h":
        text = path.read_text()
        path.write_text(re.sub(rf"(TABLE_FORMAT (!= )?){number}", r"\g<1>2", text))
        failed = run("gcc", "-E", path if path.suffix == ".c" else project / "rocload.c", status=1)
        assert_mentions(failed.stderr, "different versions of rocload: generate the folder")
        path.write_text(text)
    (project / "rocload_private.h").unlink()
    assert_mentions(rocload("stubs", manifest, "A", "--root", linux.root, "--out", project).stderr,
                    "has no rocload_private.h", "run generate again")


def pasted(folder):
    return [name for path in folder.glob("*.[ch]")
            for name in re.findall(r"(?m)^/\* ---- (\S+/\S+) ---- \*/$", path.read_text())]


@pytest.mark.parametrize("flags", ["", "--portable", "--gpu-check", "--portable --gpu-check"])
def test_each_source_is_there_once_and_only_if_it_is_needed(project, flags):
    def sources(*more):
        rocload("generate", FROZEN, "--out", project, *flags.split(), *more)
        assert len(pasted(project)) == len(set(pasted(project)))
        return set(pasted(project))

    both, linux, windows = sources(), sources("--platform=linux"), sources("--platform=windows")
    assert linux | windows == both
    assert not [name for name in linux if "windows" in name]
    assert not [name for name in windows if "posix" in name]
    assert not [name for name in sources("--no-explain") if name.startswith(("explain", "doctor"))]


def test_on_windows_it_uses_nothing_that_msvc_lacks(project):
    """MSVC cannot run here. This sees what it would be given: no GNU extension, and no header or
    function beyond ISO C, malloc.h and Win32."""
    rocload("generate", FROZEN, "--out", project, "--portable", "--gpu-check")
    iso = "setjmp stdarg stddef stdint stdio stdlib string wchar".split()
    (project / "headers").mkdir()
    for name in *iso, "malloc", "windows", "psapi":
        (project / "headers" / f"{name}.h").touch()
    for source in project.glob("*.c"):
        text = run("clang", "--target=x86_64-pc-windows-msvc", "-E", "-P", "-nostdinc", "-Iheaders",
                   "-U__clang__", source, cwd=project).stdout
        assert set(re.findall(r'(?<!")\b__\w+', text)) <= {"__ImageBase"}
        assert not re.search(r"\b(ssize_t|typeof|restrict|asm|strdup|strcasecmp|memmem|getcwd)\b",
                             text)
        run(MINGW, "-std=c99", "-pedantic-errors", "-Werror=vla", "-fsyntax-only", source)


def test_after_a_system_header_it_says_what_it_needs(project):
    rocload("generate", FROZEN, "--out", project)
    command = ["gcc", *WARNINGS, "-include", "stdio.h", "-fsyntax-only", *project.glob("*.c")]
    assert_mentions(run(*command, status=1).stderr, "compile this file with -D_GNU_SOURCE")
    run(*command, "-D_GNU_SOURCE")
