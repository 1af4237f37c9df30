"""Up to each limit a manifest works, and past it the refusal fits in 256 MiB and 5 seconds."""

import json
import os
import resource
import shutil

import pytest

from harness.tools import assert_mentions, rocload, sanitizer_flags

MAX_ENTRIES = 65536


def cap():
    """Sanitizers reserve terabytes and run slowly, so under them only the stack is capped."""
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))
    if not sanitizer_flags():
        resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def chain(count, kind="dependencies"):
    return [{"name": f"n{i}", "package": "p", "soname": f"n{i}.so", kind: [f"n{i - 1}"]
             if i else []}
            for i in range(count)]


def capped(tmp_path, content, command, *arguments, status):
    (tmp_path / "m.json").write_text(content if isinstance(content, str) else json.dumps(content))
    return rocload(command, "m.json", *arguments, cwd=tmp_path, preexec_fn=cap, status=status)


def test_a_chain_as_deep_as_the_limit(tmp_path):
    libraries = chain(MAX_ENTRIES)
    top = libraries[-1]["name"]
    names = capped(tmp_path, libraries, "order", top, status=0).stdout.split()
    assert names == [entry["name"] for entry in libraries]
    assert capped(tmp_path, libraries, "graph", status=0).stdout.count("\n") == MAX_ENTRIES
    result = capped(tmp_path, libraries, "generate", "--out", "out", status=1)
    assert_mentions(result.stderr, "m.json:1:", "preload lists are too long", "1000000")


@pytest.mark.parametrize("kind, status", [("dependencies", 1), ("imports", 0), ("opens", 0)])
def test_a_cycle_as_long_as_the_limit(tmp_path, kind, status):
    libraries = chain(MAX_ENTRIES, kind)
    libraries[0][kind] = [libraries[-1]["name"]]
    result = capped(tmp_path, libraries, "order", "n0", status=status)
    assert len(result.stdout.split()) == (0 if status else MAX_ENTRIES)
    assert result.stderr.count(" -> ") == (0 if kind == "opens" else MAX_ENTRIES)


@pytest.mark.parametrize("count, status", [(1413, 0), (1414, 1)])
def test_check_has_the_limit_of_generate(tmp_path, count, status):
    """The longest chain that passes has 130 MB of lists for its two platforms."""
    libraries = [{**entry, "dllname": entry["name"] + ".dll"} for entry in chain(count)]
    generate = capped(tmp_path, libraries, "generate", "--out", "out", status=status)
    assert capped(tmp_path, libraries, "check", status=status).stderr == generate.stderr
    if status == 0:
        lists = json.loads((tmp_path / "out" / "preload.json").read_text())["windows"]
        assert len(lists[libraries[-1]["name"]]) == count
        shutil.rmtree(tmp_path / "out")


def test_check_of_a_tree_has_it_too(linux):
    seed = linux.library("p/seed", soname=False)
    libraries = chain(1414)
    for entry in libraries:
        shutil.copy(seed.path, seed.path.with_name(entry["soname"]))
    assert_mentions(linux.check(libraries, status=1), "preload lists are too long")
    assert linux.check(libraries[:-1]) == ""


@pytest.mark.parametrize("form, arrow", [("tree", "── "), ("dot", " -> "), ("mermaid", " ==>")])
def test_a_dense_graph_is_drawn(tmp_path, form, arrow):
    libraries = [{**entry, "dependencies": [f"n{j}" for j in range(i)]}
                 for i, entry in enumerate(chain(1000))]
    drawing = capped(tmp_path, libraries, "graph", "--format", form, status=0).stdout
    assert drawing.count(arrow) == 1000 * 999 // 2


def test_fifty_thousand_entries_generate(tmp_path):
    libraries = [{**entry, "dependencies": ["n0"] if i else []}
                 for i, entry in enumerate(chain(50000))]
    capped(tmp_path, libraries, "generate", "--out", "out", status=0)
    assert len(json.loads((tmp_path / "out" / "preload.json").read_text())["linux"]) == 50000


def test_a_manifest_of_64_mib(tmp_path):
    text = '[{"name": "a"}]'
    assert capped(tmp_path, text.ljust(64 << 20), "order", "a", status=0).stdout == "a\n"
    result = capped(tmp_path, text.ljust((64 << 20) + 1), "check", status=1)
    assert_mentions(result.stderr, "too large", "64 MiB")


@pytest.mark.parametrize("content, phrase", [
    (lambda: [{"name": f"n{i}"} for i in range(MAX_ENTRIES + 1)], "too many entries"),
    (lambda: {"libraries": chain(MAX_ENTRIES), "lists": {"l": []}}, "too many libraries and lists"),
    (lambda: [[0] * 60000] * 100, "too many keys and values"),
    (lambda: "[" * 1000000, "nesting too deep"),
    (lambda: [{"name": f"n{i}", "dependencies": [f"x{i}"]} for i in range(60000)], "59950 more"),
])
def test_past_a_limit(tmp_path, content, phrase):
    assert_mentions(capped(tmp_path, content(), "check", status=1).stderr, phrase)


def test_inputs_that_are_not_files(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for path, phrase in ("/dev/zero", "too large"), ("fifo", "empty"), (".", "directory"), (
            "absent", "No such file"):
        assert_mentions(rocload("check", path, cwd=tmp_path, preexec_fn=cap, status=1).stderr,
                        phrase)
