"""Threads that name different roots, and fork() among threads."""

import os
from pathlib import Path

import pytest

from harness.objects import compiled
from harness.loader import NO_FILES
from harness.programs import program_for
from harness.tools import PASS, rocload, run
from harness.trees import Tree

TRIALS = int(os.environ.get("ROCLOAD_TRIALS", 50 if PASS == "--quick" else 300))
ALL_FINE = f"fine {TRIALS}, second copy 0, lost pin 0, wrong status 0, hung 0\n"
CALLING = """int rocload_preload(const char *, void *, void *);
    int status = -1; int get_status(void) {{ return status; }}
    __attribute__((constructor)) static void start(void) {{
        const char *options[6] = {{"{root}"}};
        status = rocload_preload("{name}", options, 0);
    }}"""


@pytest.fixture(scope="module")
def races(tmp_path_factory):
    """The program, and its two roots."""
    folder = tmp_path_factory.mktemp("races")
    trees = [Tree(folder / name, "linux") for name in ("one", "two")]
    for tree in trees:
        c, d = tree.library("core/C"), tree.library("core/D")
        b = tree.library("core/B", [c])
        a = tree.library("libs/A", [b, d])
        broken = tree.library("core/Broken", [c], code="extern int no; int f() { return no; }")
    rocload("generate", tree.manifest([
        tree.entry(a, [b, d]), tree.entry(b, [c]), tree.entry(c), tree.entry(d),
        tree.entry(broken, [c])]), "--out", folder, "--no-explain")
    run("gcc", "-O1", "-pthread", "-I", folder, *compiled(folder, "gcc", "-O1"),
        Path(__file__).with_name("races.c"), "-o", folder / "races")
    return folder / "races", *(tree.root for tree in trees)


@pytest.mark.parametrize("reuse", [0, 1])
def test_of_two_roots_one_wins_whole_and_is_pinned(races, reuse):
    program, *roots = races
    assert run(program, "roots", TRIALS, *roots, reuse).stdout == ALL_FINE


def test_the_child_of_a_fork_can_call(races):
    program, root, _ = races
    assert run(program, "fork", TRIALS, root).stdout == ALL_FINE


def with_constructors(tree, manifest):
    return program_for(tree, manifest, flags=["-rdynamic"], compiler=("gcc", "-DROCLOAD_SHARED"))


def test_a_constructor_can_fork(linux):
    b = linux.library("core/B", code="""#include <unistd.h>\n#include <sys/wait.h>
        int status = -1; int get_status(void) { return status; }
        __attribute__((constructor)) static void start(void) {
            if (fork() == 0) _exit(7);
            wait(&status); status = WEXITSTATUS(status); }""")
    assert program_for(linux, [linux.entry(b)], compiler=("gcc",))(
        ("call", "B", "get_status"))[0].text == "7"


@pytest.mark.parametrize("one_by_one", [False, True])
def test_a_constructor_that_names_another_root_gets_no_second_copy(linux, tmp_path, one_by_one):
    second = Tree(tmp_path / "second", "linux")
    b = linux.library("core/B", code=CALLING.format(root=second.root, name="Other"))
    a = linux.library("core/A", [b])
    other = second.library("core/Other")
    shared = [tree.library("core/Shared") for tree in (linux, second)]
    preload, modules = with_constructors(linux, [
        linux.entry(a, [b, "Shared"]), linux.entry(b), linux.entry(other, ["Shared"]),
        linux.entry(shared[0])])(("preload", "A"), ("modules",), before=NO_FILES * one_by_one)
    assert preload.status == ("CONFLICT" if one_by_one else "OK")
    assert [str(each.path) in modules.text for each in shared] == [not one_by_one, one_by_one]


def run_main(tree, manifest, source, *flags):
    """The output of a program that is `source` and the manifest's runtime."""
    folder = tree.root.with_name("main")
    rocload("generate", tree.manifest(manifest), "--out", folder, "--no-explain")
    headers = "".join(f"#include <{name}.h>\n" for name in (
        "dlfcn", "pthread", "rocload", "semaphore", "stdio", "sys/resource", "sys/wait", "unistd"))
    run("gcc", "-pthread", "-I", folder, "-x", "c", "-", "-x", "none", *compiled(folder),
        "-o", folder / "main", *flags, stdin=headers + source)
    return run(folder / "main", env={"ROCLOAD_ROOT": tree.root}, timeout=60).stdout


@pytest.mark.parametrize("priority", [100, 200], ids=["before", "after"])
def test_the_program_s_own_fork_handlers(linux, priority):
    """One waits for a thread that is about to call, and another calls."""
    libraries = [linux.entry(linux.library(f"core/{name}")) for name in "BC"]
    assert run_main(linux, libraries, f"""
        static sem_t forking, called;
        static void prepare(void) {{ sem_post(&forking); sem_wait(&called); }}
        static void child(void) {{ _exit(rocload_preload("C", 0, 0) + 7); }}
        __attribute__((constructor({priority}))) static void start(void) {{
            pthread_atfork(prepare, 0, child); }}
        static void *call(void *unused) {{
            sem_wait(&forking); printf("%d", rocload_preload("B", 0, 0)); sem_post(&called);
            return 0; }}
        int main(void) {{
            pthread_t thread; int status;
            sem_init(&forking, 0, 0); sem_init(&called, 0, 0);
            pthread_create(&thread, 0, call, 0);
            fork(); wait(&status); printf(" %d", WEXITSTATUS(status)); }}""", "-w") == "0 7"


def test_two_entries_of_one_soname_from_two_roots_take_turns(linux, tmp_path):
    """The second thread asks between the first one's check and its load."""
    second = Tree(tmp_path / "second", "linux")
    first = linux.library("core/First")
    b = linux.library("core/B", soname="libsame.so.1")
    c = second.library("core/C", soname="libsame.so.1")
    assert run_main(linux, [linux.entry(b, [first]), linux.entry(first), linux.entry(c)], f"""
        static pthread_t thread;
        static void *other(void *unused) {{
            return (void *)rocload_status_name(
                rocload_preload("C", &(rocload_options){{"{second.root}"}}, 0)); }}
        static void meanwhile(void *c, rocload_event e, const char *name, const char *d) {{
            if (*name == 'F') {{ pthread_create(&thread, 0, other, 0); usleep(100000); }} }}
        int main(void) {{
            int status = rocload_preload("B", &(rocload_options){{.trace = meanwhile}}, 0);
            void *result;
            pthread_join(thread, &result);
            printf("%s %s", rocload_status_name(status), (char *)result); }}""") == "OK CONFLICT"


def test_the_pin_passes_to_a_call_that_succeeds_while_the_first_fails(linux, tmp_path):
    second = Tree(tmp_path / "second", "linux")
    c, d = second.library("core/C"), second.library("core/D")
    foreign = Tree(tmp_path / "foreign", "linux").library("x/B")
    b = linux.library("core/B")
    a = linux.library("core/A", [b, linux.library("../gone/X")])
    manifest = [linux.entry(a, [b]), linux.entry(b, conflict="reuse"), linux.entry(c),
                linux.entry(d)]
    assert run_main(linux, manifest, f"""
        static void meanwhile(void *c, rocload_event e, const char *n, const char *d) {{
            rocload_preload("C", &(rocload_options){{"{second.root}"}}, 0); }}
        int main(void) {{
            char path[4096];
            dlopen("{foreign.path}", RTLD_NOW);
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){{0}}); /* so that B is traced before A fails */
            int status = rocload_preload(
                "A", &(rocload_options){{"{linux.root}", .trace = meanwhile}}, 0);
            rocload_find("D", 0, path, sizeof path, 0);
            printf("%s %s", rocload_status_name(status), path); }}
        """) == f"MISSING_DEPENDENCY {d.path}"
