"""The order, on seeded random graphs and on each rule about cycles."""

import json
import random

import pytest

from harness.tools import assert_mentions, rocload


def entry(name, **more):
    return {"name": name, "package": "p", "soname": f"{name}.so", "dllname": f"{name}.dll", **more}


def order(libraries, *arguments):
    return rocload("order", "-", *arguments, stdin=json.dumps(libraries)).stdout.split()


def expected_order(needs, top):
    closure = [top]
    for name in closure:
        closure += [need for need in needs[name] if need not in closure]
    done = []
    while len(done) < len(closure):
        done.append(min(name for name in closure if name not in done and needs[name] <= set(done)))
    return done


@pytest.mark.parametrize("seed", range(25))
def test_each_list_is_the_closure_with_dependencies_first(tmp_path, seed):
    rng = random.Random(seed)
    names = rng.sample([f"{a}{b}" for a in "aBc_" for b in range(20)], rng.randint(1, 40))
    on_windows = {name for name in names if rng.random() < 0.8}
    needs = {"linux": {}, "windows": {}}
    libraries = []
    for i, name in enumerate(names):
        def some():
            return rng.sample(names[:i], min(i, rng.randint(0, 2)))
        declared, linux_only = some(), some()
        found = {kind: {platform: some() for platform in needs} for kind in ("imports", "opens")}
        libraries.append(entry(name, **found, dependencies=declared + [
            {"name": other, "platform": "linux"} for other in linux_only]))
        for platform in needs:
            needs[platform][name] = {*declared, *found["imports"][platform],
                                     *found["opens"][platform]}
        needs["linux"][name] |= set(linux_only)
        needs["windows"][name] &= on_windows
        if name not in on_windows:
            libraries[-1]["dllname"] = None
            del needs["windows"][name]

    tables = set()
    for _ in range(2):
        rng.shuffle(libraries)
        rocload("generate", "-", "--out", tmp_path, stdin=json.dumps(libraries))
        tables.add((tmp_path / "rocload_table.c").read_text())
    assert len(tables) == 1
    lists = json.loads((tmp_path / "preload.json").read_text())
    for platform, edges in needs.items():
        assert {name: [step["name"] for step in steps] for name,
                steps in lists[platform].items()} == {
            name: expected_order(edges, name) for name in edges}
    assert order(libraries, names[-1]) == expected_order(needs["linux"], names[-1])


@pytest.mark.parametrize("seed", range(25))
def test_with_cycles_a_weak_edge_gives_way_only_to_close_none(seed):
    rng = random.Random(seed)
    names = rng.sample("abcdefghij", 10)
    imports = {name: rng.sample(names[:i], min(i, 2)) for i, name in enumerate(names)}
    opens = {name: rng.sample(names, 1) for name in names}
    result = order([entry(name, imports=imports[name], opens=opens[name]) for name in names],
                   *names)
    assert sorted(result) == sorted(names)
    kept = {name: {need for need in imports[name] + opens[name]
                   if result.index(need) < result.index(name)} for name in names}
    for name in names:
        assert set(imports[name]) <= kept[name]
        for target in set(opens[name]) - kept[name]:
            assert name in expected_order(kept, target)


def test_a_plugin_loads_after_its_host():
    for kind in "dependencies", "opens":
        libraries = [entry("host", **{kind: ["a_plugin"]}),
                     entry("a_plugin", imports=["host", "k"]),
                     entry("k")]
        assert order(libraries, "host") == ["host", "k", "a_plugin"]


def test_dependencies_outrank_opens():
    assert order([entry("a", dependencies="b"), entry("b", opens="a")], "b") == ["b", "a"]
    assert order([entry("b", dependencies="a"), entry("a", opens="b")], "a") == ["a", "b"]


def test_an_import_cycle_is_a_warning_and_stays_together():
    libraries = [entry("a", imports=["z"]), entry("z", imports=["a", "n"]), entry("m"), entry("n"),
                 entry("top", imports=["a", "m", "o"]), entry("o")]
    result = rocload("order", "-", "top", stdin=json.dumps(libraries))
    assert result.stdout.split() == ["m", "n", "a", "z", "o", "top"]
    assert_mentions(result.stderr, "warning: import cycle on linux: a -> z -> a")
