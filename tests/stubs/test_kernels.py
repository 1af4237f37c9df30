"""Kernels that clang has compiled, and a HIP that prints what it is given."""

import pytest

from harness.gpu import TRIPLES
from harness.stubs import (FAKE_HIP, HEAD, KERNEL_MAIN, assert_kernels_arrive, generate_stubs,
                           kernel_objects, link_program, registrations)
from harness.tools import MINGW, rocload, run, wine

# The HIP of the race: it is slow, and its last function gives 0 only if all was registered once.
COUNTING_HIP = """#include <unistd.h>
    static int count;
    void *__hipRegisterFatBinary(void *wrapper) { usleep(%d); return &count; }
    void __hipRegisterVar(int *binary) { __atomic_add_fetch(binary, 1, __ATOMIC_SEQ_CST); }
    int missing(void) { return 1000 - __atomic_load_n(&count, __ATOMIC_SEQ_CST); }"""
RACE = HEAD + r"""#include <pthread.h>
    void *__hipRegisterFatBinary(void *);
    void __hipRegisterVar(void *, void *, char *, char *, int, size_t, int, int);
    int missing(void);
    static pthread_barrier_t start;
    static void *work(void *result) {
        rocload_status status;
        pthread_barrier_wait(&start);
        status = rocload_bind("hip", NULL, NULL);
        sprintf(result, "%s:%d:%d", rocload_status_name(status), rocload_has("missing"), missing());
        return NULL;
    }
    int main(void) {
        void *binary = __hipRegisterFatBinary(NULL);
        pthread_t threads[16];
        char results[16][40];
        for (int i = 0; i < 1000; i++)
            __hipRegisterVar(binary, NULL, NULL, NULL, 0, 0, 0, 0);
        pthread_barrier_init(&start, NULL, 16);
        for (int i = 0; i < 16; i++)
            pthread_create(&threads[i], NULL, work, results[i]);
        for (int i = 0; i < 16; i++)
            pthread_join(threads[i], NULL), puts(results[i]);
        return rocload_bind("hip", NULL, NULL) || missing();
    }"""


def set_up(tree):
    hip = tree.library("core/hip", code=FAKE_HIP)
    objects = kernel_objects(tree.root.with_name("kernels"), TRIPLES[tree.platform])
    return hip, generate_stubs(tree, [tree.entry(hip, stubs={"error": 100})]), objects


def test_they_reach_hip_once_it_is_bound_and_the_program_runs_without_it(tree):
    hip, folder, objects = set_up(tree)
    assert_kernels_arrive(link_program(tree, folder, KERNEL_MAIN, *objects), hip)


def test_with_no_gpu_a_managed_variable_stays_on_the_host(linux):
    _, folder, objects = set_up(linux)
    output = link_program(linux, folder, KERNEL_MAIN, *objects)(env={"NO_GPU": 1})
    assert "var 0 counter" in output and "managed" not in output and "after 42" in output


def test_a_bind_in_a_constructor_between_the_two(linux):
    _, folder, (first, second) = set_up(linux)
    (folder / "early.c").write_text(HEAD + """__attribute__((constructor)) static void early(void) {
        rocload_bind("hip", NULL, NULL), puts("bound"); }\n""")
    program = link_program(linux, folder, 'int main(void) { return 0; }', first,
                           folder / "early.c", second)
    one, two = registrations(managed=40)
    assert program().splitlines() == [*one, "bound", *two, "unregister 1", "unregister 0"]


def test_what_is_unregistered_before_the_bind_never_reaches_hip(linux):
    _, folder, _ = set_up(linux)
    program = link_program(linux, folder, HEAD + """
        void *__hipRegisterFatBinary(void *);
        void __hipUnregisterFatBinary(void *);
        int main(void) {
            __hipUnregisterFatBinary(__hipRegisterFatBinary(NULL));
            return rocload_bind("hip", NULL, NULL) || !rocload_has("__hipRegisterFatBinary");
        }""")
    assert program() == ""


@pytest.mark.parametrize("is_closed", [True, False], ids=["closed", "open at exit"])
def test_in_a_plugin(tree, is_closed):
    """Its path is relative, and to look up $ORIGIN must not keep it open."""
    hip, folder, objects = set_up(tree)
    rocload("generate", tree.manifest({"roots": ["$ORIGIN/root"], "libraries": [tree.entry(hip)]}),
            "--out", folder)
    compiler = (MINGW if tree.windows else "gcc",)
    plugin = link_program(tree, folder, KERNEL_MAIN.replace("main", "start"), *objects, "-shared",
                          "-fPIC", output="plugin.dll", compiler=compiler)
    run(*compiler, "-x", "c", "-", "-o", folder / "host.exe", stdin=f"""#include <stdio.h>
        #ifdef _WIN32
        #include <windows.h>
        #define dlopen(path, flags) LoadLibraryA(path)
        #define dlsym GetProcAddress
        #define dlclose FreeLibrary
        #else
        #include <dlfcn.h>
        #endif
        int main(int argc, char **argv) {{
            void *plugin = dlopen(argv[1], RTLD_NOW);
            ((int (*)(void))dlsym(plugin, "start"))();
            {"dlclose(plugin);" * is_closed}
            return puts("end") < 0;
        }}""")
    start = wine if tree.windows else run
    lines = start(folder / "host.exe", "./plugin.dll", cwd=plugin.path.parent).stdout.splitlines()
    unregistering = ["unregister 0", "unregister 1"]
    # Windows has shut HIP down by the time that it tells the plugin of an exit.
    assert lines[lines.index("launch two 5 9 43") + 1:] == (
        [*unregistering, "end"] if is_closed else ["end"] + unregistering * (not tree.windows))


def test_no_thread_leaves_a_bind_before_all_is_registered(linux):
    hip = linux.library("core/hip", code=COUNTING_HIP % 30000)
    folder = generate_stubs(linux, [linux.entry(hip)])
    program = link_program(linux, folder, RACE, compiler=("clang", "-fsanitize=thread"))
    for _ in range(10):
        assert program().split() == ["OK:1:0"] * 16


def test_the_wait_for_another_thread_ends(linux):
    """HIP goes on only when a thread has given up, as if that one held the loader's lock."""
    code = (COUNTING_HIP % 0).replace("usleep(0);", 'while (access("late", F_OK)) usleep(1000);')
    folder = generate_stubs(linux, [linux.entry(linux.library("core/hip", code=code))])
    source = RACE.replace("return NULL;", 'if (status) fclose(fopen("late", "w")); return NULL;')
    output = link_program(linux, folder, source, compiler=("gcc",))(cwd=folder).split()
    assert {each.split(":")[0] for each in output} == {"OK", "CONFLICT"}
    assert {each for each in output if "OK" in each} == {"OK:1:0"}


def test_a_late_destructor_finds_a_managed_variable_back_on_the_host(linux):
    _, folder, objects = set_up(linux)
    program = link_program(linux, folder, HEAD + """#include <stdlib.h>
        int launch_one(void);
        static void late(void) { printf("late %d", launch_one()); }
        int main(void) { return atexit(late) || rocload_bind("hip", NULL, NULL) || !launch_one(); }
        """, *objects)
    assert program().splitlines()[-4:] == ["launch one 3 7 41", "unregister 0", "unregister 1",
                                           "late 43"]
