"""How both Python forms load: a whole plan at once, and the next root if that fails."""

import re
import shutil
import sys

import pytest

from harness import elf
from harness.loader import (INHERITED, NO_FILES, NO_PROC, UNDEFINED, inheriting_pair, injecting,
                            insist_on, needs_a_newer_version, ordered_by_hand, sharing_pair)
from harness.python import PRELUDE, python
from harness.tools import assert_mentions, rocload, run
from harness.trees import Tree, damage, rpath

TWO_ROOTS = ["$ROCM_PATH", "$HIP_PATH"]


def traced(tree, script, under=(), **env):
    """The result, with each (event, name) of the trace as its `events`."""
    result = run(*under, sys.executable, "-Bc", PRELUDE + script, cwd=tree.root, timeout=60,
                 env={"ROCLOAD_TRACE": 1, **env})
    result.events = re.findall(r"^rocload: (\w+) (\w+): ", result.stderr, re.M)
    return result


def answer(word):
    return f'const char *answer(void) {{ return "{word}"; }}'


ASK = "#include <stdio.h>\nconst char *answer(void); void ask(void) { puts(answer()); }"


def test_an_importer_and_its_dependency_share_their_symbols(linux, package):
    sharing_pair(linux)
    package(linux)
    assert python(linux.root, """
        rocm_sdk.preload_libraries("top", rtld_global=False)
        print(rocm_sdk._ALL_CDLLS["top"].shared())""") == "21\n"


@pytest.mark.parametrize("imports, expected", [
    ("asker b a", "b"), ("asker a b", "a"), ("asker middle b", "b"), ("asker middle", "a"),
    ("asker outside a", "outside"), ("asker middle outside", "outside"),
    ("asker a outside", "a"), ("asker", "opened")])
def test_bindings_are_a_plain_dlopen_s(linux, package, project, imports, expected):
    built = {name: linux.library(f"core/{name}", code=answer(name))
             for name in ("a", "b", "declared", "opened")}
    built["outside"] = linux.library("../system/outside", code=answer("outside"))
    built["middle"] = linux.library("core/middle", [built["a"]])
    built["asker"] = linux.library("core/asker", code=ASK)
    top = linux.library("core/top", [built[name] for name in imports.split()])
    outside = built.pop("outside")
    package(linux, {"libraries": [
        linux.entry(top, ["declared"], opens=["opened"],
                    imports=sorted(set(imports.split()) - {"outside"})),
        *(linux.entry(each, imports=["a"] * (name == "middle")) for name, each in built.items())]})
    assert python(linux.root, 'rocm_sdk.preload_libraries("top"); ctypes.CDLL("libtop.so.1").ask()',
                  env={"LD_LIBRARY_PATH": outside.path.parent}) == expected + "\n"
    if expected != "opened":
        assert python(linux.root, 'ctypes.CDLL("libtop.so.1").ask()', env={
            "LD_LIBRARY_PATH": f"{outside.path.parent}:{top.path.parent}"}) == expected + "\n"


@pytest.mark.parametrize("element", ["$ORIGIN/own", "${ORIGIN}/own", "$ORIGIN/own/$LIB/../.."])
def test_an_import_outside_the_table_is_found_by_its_importer_s_path(linux, package, element):
    own = linux.library("core/outside", directory="lib/own", code=answer("own"))
    foreign = linux.library("../system/outside", code=answer("foreign"))
    top = linux.library("core/top", [own], code=ASK, flags=rpath(element, tags="disable"))
    (top.path.parent / "own/lib/x86_64-linux-gnu").mkdir(parents=True)
    package(linux, [linux.entry(top)])
    assert python(linux.root, 'rocm_sdk.preload_libraries("top"); ctypes.CDLL(None).ask()',
                  env={"LD_LIBRARY_PATH": foreign.path.parent}) == "own\n"


@pytest.mark.parametrize("tags, expected", [("enable", "system"), ("disable", "python")])
def test_a_runpath_hides_the_program_s_rpath(linux, package, project, tags, expected):
    """Conda's Python has an RPATH, which leads to its own libstdc++."""
    system, other = (linux.library(f"../{name}/outside", code=answer(name))
                     for name in ("system", "python"))
    top = linux.library("core/top", [system], code=ASK, flags=rpath("$ORIGIN", tags=tags))
    package(linux, [linux.entry(top)])
    program = shutil.copy(sys.executable, project)
    run("patchelf", "--force-rpath", "--set-rpath", other.path.parent, program)
    for load in 'rocm_sdk.preload_libraries("top")', f"ctypes.CDLL({str(top.path)!r})":
        script = f'{PRELUDE}{load}; ctypes.CDLL("{top.file}").ask()'
        env = {"LD_LIBRARY_PATH": system.path.parent, "PYTHONHOME": sys.base_prefix}
        assert run(program, "-Bc", script, cwd=linux.root, env=env).stdout == expected + "\n"


@pytest.mark.parametrize("name", ["top", "both"])
def test_a_declared_dependency_is_initialised_first(linux, package, name):
    package(linux, ordered_by_hand(linux))
    started = traced(linux, f'rocm_sdk.preload_libraries("{name}")', ROCLOAD_TRACE="").stderr
    assert started.split()[:3] == ["first", "base", "user"]


@pytest.mark.parametrize("element, folder", INHERITED)
def test_the_target_s_rpath_is_inherited(linux, package, element, folder):
    package(linux, inheriting_pair(linux, element, folder))
    python(linux.root, 'rocm_sdk.preload_libraries("top"); assert ctypes.CDLL(None).top_value()')


def test_a_cycle_and_an_underlinked_library_need_no_search_path(linux, package):
    ring = linux.library("core/ring", [linux.library("core/back")])
    linux.library("core/back", [ring], calls=[])
    now = linux.library("core/now", calls=[linux.library("core/top")], flags=["-Wl,-z,now"])
    linux.library("core/top", [ring, now], calls=[ring])
    package(linux)
    python(linux.root, """
        before = os.listdir("/proc/self/fd")
        rocm_sdk.preload_libraries("top", rtld_global=False)
        assert rocm_sdk._ALL_CDLLS["top"].now_value() == 4 and not is_global("top_value")
        assert not is_mapped("memfd:") and os.listdir("/proc/self/fd") == before""")


@pytest.fixture
def roots(linux, package, project):
    """Two installations of top, which imports dep; and the variables that lead to them."""
    trees = [Tree(project / name, "linux") for name in ("first", "second")]
    for tree in trees:
        tree.dep = tree.library("core/dep")
        tree.top = tree.library("core/top", [tree.dep])
    package(linux, {"version": "1.0", "roots": TWO_ROOTS, "libraries": [
        tree.entry(tree.top, imports=["dep"]), tree.entry(tree.dep)]})
    return *trees, {"ROCM_PATH": trees[0].root, "HIP_PATH": trees[1].root}


@pytest.mark.parametrize("spoil, reason", [
    (needs_a_newer_version, "NEWER"),
    (lambda tree: tree.library("core/top", [tree.dep], code=UNDEFINED), "nobody"),
    (lambda tree: damage(tree, tree.top, "truncated"), "truncated"),
    (lambda tree: damage(tree, tree.top, "machine"), "another machine")])
def test_a_root_that_does_not_load_is_passed_over(linux, roots, spoil, reason):
    first, second, env = roots
    spoil(first)
    result = traced(linux, """rocm_sdk.preload_libraries("top")
assert is_mapped("second/core/lib/libdep") and not is_mapped("first/")
print(*rocm_sdk.find_libraries("dep"))""", **env)
    assert result.stdout == f"{second.dep.path}\n"
    assert result.events == [("skipped", "top"), ("loaded", "dep"), ("loaded", "top")]
    assert_mentions(result.stderr, f"{first.root} is passed over", reason)
    fails = """print(raises(OSError, rocm_sdk.preload_libraries, "top"))
assert not is_mapped("libdep")"""
    assert_mentions(python(linux.root, fails, env={**env, "ROCLOAD_ROOT": first.root}), reason)
    second.library("core/dep", code=UNDEFINED)
    assert_mentions(python(linux.root, fails, env=env).splitlines()[0], first.top.path, reason)
    first.dep.path.unlink()
    assert_mentions(python(linux.root, fails, env=env).splitlines()[0], second.dep.path)


def test_a_root_that_is_pinned_or_has_a_wheel_is_not_passed_over(linux, roots):
    first, _, env = roots
    first.library("core/top", [first.dep], code=UNDEFINED)
    fails = 'assert "nobody" in raises(OSError, rocm_sdk.preload_libraries, "top")\n'
    python(linux.root, 'rocm_sdk.preload_libraries("dep")\n' + fails, env=env)
    (first.root / "core").rename(first.root / "_rocm_sdk_core")
    python(linux.root, fails + 'assert not is_mapped("libdep")', env=env)


def test_the_version_check_covers_the_root_that_loads(linux, roots):
    first, second, env = roots
    damage(first, first.top, "truncated")
    (second.root / ".info").mkdir()
    (second.root / ".info/version").write_text("2.0\n")
    assert f"{second.root} has version 2.0" in python(linux.root, """print(raises(
        RuntimeError, rocm_sdk.initialize_process, preload_shortnames=["top"], check_version="1.*",
        fail_on_version_mismatch=True))""", env=env)


@pytest.mark.needs("strace")
@pytest.mark.parametrize("error", ["EMFILE", "ENFILE", "ENOMEM", "EIO"])
@pytest.mark.parametrize("call, path", [
    ("openat", "core/lib/libdep.so.1"), ("openat:when=2", "core/lib/libdep.so.1"),
    ("%%stat,access", "core/lib/libdep.so.1"), ("memfd_create", None)])
def test_a_transient_error_never_leads_to_another_root(linux, roots, call, path, error):
    first, _, env = roots
    under = injecting(call, error, *["-P", first.root / path] if path else [])
    traced(linux, """raises(OSError, rocm_sdk.preload_libraries, "top")
assert not is_mapped("libdep")""", under, **env)


def test_a_preload_works_again_once_there_are_descriptors(linux, roots):
    python(linux.root, """
        import resource
        rocm_sdk.find_libraries("top")
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
        taken = [os.dup(0) for _ in range(33 - len(os.listdir("/proc/self/fd")))]
        for _ in range(2):  # none for a file; then one for the helper, and none for the loader
            raises(OSError, rocm_sdk.preload_libraries, "top")
            os.close(taken.pop())
        rocm_sdk.preload_libraries("top")
        assert is_mapped("first/core/lib/libtop")""", env=roots[2])


@pytest.mark.parametrize("under", [NO_PROC, NO_FILES, injecting("memfd_create", "ENOSYS"),
                                   injecting("memfd_create", "EPERM")])
def test_with_no_helper_the_files_load_one_by_one(linux, roots, under):
    first, second, env = roots
    insist_on(under)
    env["LD_LIBRARY_PATH"] = sys.base_prefix + "/lib"  # $ORIGIN needs /proc too
    load = 'rocm_sdk.preload_libraries("top"); print(*rocm_sdk.find_libraries("top"))'
    result = traced(linux, load, under, **env)
    assert result.events == [("loaded", "dep"), ("loaded", "top")]
    assert result.stdout == f"{first.top.path}\n"
    first.library("core/top", [first.dep], code=UNDEFINED)
    assert traced(linux, """assert "nobody" in raises(OSError, rocm_sdk.preload_libraries, "top")
print(*rocm_sdk.find_libraries("dep"))""", under, **env).stdout == f"{first.dep.path}\n"
    first.library("core/dep", code=UNDEFINED)
    assert traced(linux, load, under, **env).stdout == f"{second.top.path}\n"


def test_a_pid_namespace_with_the_host_s_proc(linux, package):
    linux.library("core/top", [linux.library("core/now", calls=[linux.library("core/top")])])
    package(linux)
    insist_on(["unshare", "-rpf"])
    traced(linux, 'rocm_sdk.preload_libraries("top")', ["unshare", "-rpf"])


@pytest.mark.parametrize("folder", ["a $b c", "$ORIGINAL ${x}$", "a: b", "\udcff"])
def test_odd_characters_in_a_root(linux, package, project, folder):
    tree = Tree(project / "plain", "linux")
    dep = tree.library("core/dep", calls=[tree.library("core/top")])
    top = tree.library("core/top", [dep], calls=[], flags=rpath("$ORIGIN"))
    package(linux, [tree.entry(top, imports=["dep"]), tree.entry(dep)])
    python(linux.root, 'rocm_sdk.preload_libraries("top"); assert ctypes.CDLL(None).dep_value()',
           env={"ROCLOAD_ROOT": tree.root.rename(project / folder)})


def test_an_opened_library_that_fails_is_skipped_alone(linux, package):
    shared, bad = linux.library("core/shared"), linux.library("core/bad", code=UNDEFINED)
    lender = linux.library("core/good")
    borrower = linux.library("core/borrower", calls=[lender])
    linux.library("core/good", [shared, borrower], calls=[])
    user, cut = linux.library("core/user", [bad, shared]), linux.library("core/cut")
    above = linux.library("core/above", [cut])
    host = linux.library("core/host")
    damage(linux, cut, "truncated")
    package(linux, [
        linux.entry(host, opens=["good", "user", "above", "absent"]), linux.entry(shared),
        linux.entry(lender, imports=["shared", "borrower"]), linux.entry(borrower),
        linux.entry(user, imports=["bad", "shared"]), linux.entry(bad), linux.entry(cut),
        linux.entry(above, imports=["cut"]),
        {"name": "absent", "package": "core", "soname": "libabsent.so"}])
    result = traced(linux, """rocm_sdk.preload_libraries("host")
assert not any(map(is_mapped, ["libuser", "libbad", "libabove", "memfd:"]))
assert is_global("host_value") and not is_global("good_value")""", ROCLOAD_ROOT=linux.root)
    order = rocload("order", linux.root.with_suffix(".json"), "host").stdout.split()
    loaded = "shared", "borrower", "good", "host"
    assert result.events == [("loaded" if name in loaded else "skipped", name) for name in order]
    linux.library("core/host", code=UNDEFINED)
    assert python(linux.root, """print(raises(OSError, rocm_sdk.preload_libraries, "host"))
assert not is_mapped("core/lib")""").startswith("host")


def test_the_file_at_fault_is_blamed(linux, package):
    outside = linux.library("../system/outside")
    dep = linux.library("core/dep", [outside])
    package(linux, [linux.entry(linux.library("core/top", [dep]), imports=["dep"]),
                    linux.entry(dep)])
    script = 'print(raises(OSError, rocm_sdk.preload_libraries, "top"))'
    assert_mentions(python(linux.root, script).splitlines()[0], "dep, needed by top", outside.file)
    linux.library("core/dep", code=UNDEFINED)
    assert_mentions(python(linux.root, script).splitlines()[0], "dep, needed by top", "nobody")


def zero_the_tail(path):
    start = elf.read(path, elf.segments(path, elf.PT_DYNAMIC)[0] + elf.P_OFFSET, "Q")
    path.write_bytes(path.read_bytes()[:start].ljust(path.stat().st_size, b"\0"))


def make_a_fifo(path):
    path.unlink()
    run("mkfifo", path)


@pytest.mark.parametrize("spoil, reason", [
    (zero_the_tail, "blank"), (make_a_fifo, "libdep.so.1"),
    (lambda path: path.write_bytes(bytes(path.stat().st_size)), "not a library"),
    (lambda path: path.write_bytes(b""), "empty"),
    (lambda path: path.write_bytes(path.read_bytes()[:100]), "truncated"),
    (lambda path: (path.unlink(), path.mkdir()), "libdep.so.1"),
    (lambda path: shutil.copy("/bin/true", path), "a program"),
    (lambda path: elf.drop_tag(path, 5), "no string table"),
    (lambda path: elf.set_tag(path, 5, 1 << 40), "damaged"),
    (lambda path: elf.rename_import_only(path, "libversioned.so.1", "libm.so.6"),
     "does not import")])
def test_a_file_that_the_loader_would_not_survive(linux, package, spoil, reason):
    dep = linux.library("core/dep", [linux.versioned("../system/versioned", "V1")])
    package(linux, [linux.entry(linux.library("core/top", [dep]), imports=["dep"]),
                    linux.entry(dep)])
    spoil(dep.path)
    said = python(linux.root, """
        for reuse in False, True:
            print(raises(OSError, rocm_sdk.preload_libraries, "top", reuse=reuse).split("\\n")[0])
        """, timeout=60)
    for line in said.splitlines():
        assert_mentions(line, "dep, needed by top", reason)


@pytest.mark.parametrize("own, foreign", [
    ("libdep.so.1", "libvendored-1a2b.so"), ("librenamed.so", "libdep.so.1")])
@pytest.mark.parametrize("edge", ["imports", "opens"])
def test_a_loaded_copy_is_known_by_its_soname(linux, package, own, foreign, edge):
    dep = linux.library("core/dep", file=own, soname="libdep.so.1")
    other = linux.library("../elsewhere/dep", file=foreign, soname="libdep.so.1")
    package(linux, [linux.entry(linux.library("core/top", [dep]), **{edge: ["dep"]}),
                    linux.entry(dep)])
    assert_mentions(python(linux.root, f"""
        ctypes.CDLL({str(other.path)!r})
        print(raises(OSError, rocm_sdk.preload_libraries, "top"))
        rocm_sdk.preload_libraries("top", reuse=True)
        assert not is_mapped({str(dep.path)!r})"""), dep.path, other.path)


def test_a_process_gets_one_hip(linux, package):
    """With reuse another version stands in, but not for an import."""
    own, five, six = (linux.library(f"{place}/amdhip64", file=f"libamdhip64.so.{major}")
                      for place, major in (("core", 7), ("../five", 5), ("../six", 6)))
    blas = linux.library("core/blas", [own], flags=rpath("$ORIGIN"))
    package(linux, [linux.entry(own), linux.entry(blas, [own])])
    said = python(linux.root, f"""
        def refusal(name, **options):
            print(raises(OSError, rocm_sdk.preload_libraries, name, **options).splitlines()[0])
        ctypes.CDLL({str(six.path)!r})
        refusal("amdhip64")
        rocm_sdk.preload_libraries("amdhip64", reuse=True)
        refusal("blas", reuse=True)
        ctypes.CDLL({str(five.path)!r})
        refusal("amdhip64", reuse=True)
        assert not is_mapped({str(own.path)!r})""").splitlines()
    for line, other in zip(said, (own, own, five), strict=True):
        assert_mentions(line, six.file, other.file)


def test_a_file_that_something_else_has_loaded(linux, package):
    dep = linux.library("core/dep")
    linux.library("core/top", [dep])
    package(linux)
    load = f"ctypes.CDLL({str(dep.path)!r})\n"
    result = traced(linux, load + 'rocm_sdk.preload_libraries("top")', ROCLOAD_ROOT=linux.root)
    assert result.events == [("present", "dep"), ("loaded", "top")]
    newer = linux.library("../next/dep")
    assert "has replaced" in python(linux.root, f"""{load}
os.rename({str(newer.path)!r}, {str(dep.path)!r})
print(raises(OSError, rocm_sdk.preload_libraries, "top"))""")


def test_two_files_of_one_soname_in_a_plan(linux, package):
    a, b = (linux.library(f"core/{name}", soname="libsame.so.1") for name in "ab")
    package(linux, {"lists": {"both": ["a", "b"]}, "libraries": [linux.entry(a), linux.entry(b)]})
    assert_mentions(python(linux.root, """
        print(raises(OSError, rocm_sdk.preload_libraries, "both"))
        assert not is_mapped("core/lib")"""), a.path, b.path)


@pytest.fixture
def aliased(linux, package):
    """Its environment leads the loader to another file of the alias's name."""
    hip = linux.library("core/hip", code=answer("own"))
    foreign = linux.library("../system/hip", file="libhip.so", code=answer("foreign"))
    dep = linux.library("core/dep", calls=[linux.library("core/top")])
    package(linux, [linux.entry(hip, aliases=["libhip.so", "libother.so"]), linux.entry(dep),
                    linux.entry(linux.library("core/top", [dep], calls=[]), imports=["dep"],
                                aliases=["libtop.so"]),
                    linux.entry(linux.library("core/rtc", [hip], code=ASK), imports=["hip"])])
    return {"LD_LIBRARY_PATH": foreign.path.parent}


def test_an_alias_gives_the_loaded_library(linux, aliased):
    python(linux.root, """
        def address(name):
            return ctypes.cast(ctypes.CDLL(name).answer, ctypes.c_void_p).value
        rocm_sdk.preload_libraries("rtc", rtld_global=False)
        assert address("libhip.so") == address("libother.so") == address("libhip.so.1")
        assert not is_mapped("system/") and not is_global("answer")
        before = os.listdir("/proc/self/fd")
        rocm_sdk.preload_libraries("hip")
        assert os.listdir("/proc/self/fd") == before""", env=aliased)


def test_an_alias_that_is_loaded_already_is_left_alone(linux, aliased):
    python(linux.root, """
        handle = ctypes.CDLL("libhip.so")._handle
        rocm_sdk.preload_libraries("hip")
        assert ctypes.CDLL("libhip.so")._handle == handle""", env=aliased)


def test_a_program_closes_the_descriptors_of_aliases(linux, aliased):
    """The next helper then has the path of one that is still loaded."""
    python(linux.root, """
        rocm_sdk.preload_libraries("hip")
        os.closerange(3, 100)
        rocm_sdk.preload_libraries("top")
        assert ctypes.CDLL("libtop.so").dep_value() == 2
        assert ctypes.CDLL("libother.so").hip_value() == 1""", env=aliased)


def test_threads_preload_at_once(linux, package):
    """Each thread gives way to the others after every line."""
    base = linux.library("core/base")
    for number in range(8):
        linux.library(f"core/n{number}", [base])
    package(linux)
    python(linux.root, """
        from concurrent.futures import ThreadPoolExecutor
        import threading, time
        def give_way(frame, event, argument):
            time.sleep(1e-6)
            return give_way if frame.f_globals is vars(rocm_sdk) else None
        def use(name):
            rocm_sdk.preload_libraries(name)
            assert [path.name for path in rocm_sdk.find_libraries(name)] == [f"lib{name}.so.1"]
        threading.settrace(give_way)
        names = [f"n{number}" for number in range(8)] * 4
        list(ThreadPoolExecutor(16).map(use, names))
        assert all(is_global(name + "_value") for name in names) and not is_mapped("memfd:")""")
