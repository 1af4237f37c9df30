"""Which code HIP takes for which GPU: the processor, its features, generic targets and SPIR-V."""

import itertools
import json
import random

import pytest

from harness.gpu import describe, joined, library_of_bundles, plain_bundle
from harness.tools import SEEDS, rocload

FAMILIES = {
    "gfx9-generic": "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c".split(),
    "gfx9-4-generic": "gfx942 gfx950".split(),
    "gfx10-1-generic": "gfx1010 gfx1011 gfx1012 gfx1013".split(),
    "gfx10-3-generic": "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036".split(),
    "gfx11-generic": "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153".split(),
    "gfx12-generic": "gfx1200 gfx1201".split(),
}
GPUS = [*itertools.chain(*FAMILIES.values()), "gfx803", "gfx908", "gfx90a", "gfx1250", "gfx1399"]


def gpu_flags(gpus):
    return [word for gpu in gpus for word in ("--gpu", gpu)]


@pytest.fixture
def answers(tmp_path):
    def ask(targets, gpus, status):
        (tmp_path / "k.co").write_bytes(plain_bundle(targets))
        return describe(tmp_path / "k.co", *gpu_flags(gpus), status=status)["gpus"]
    return ask


@pytest.mark.parametrize("code, gpu, answer", [
    ("gfx1030", "gfx1030", "yes"),
    ("gfx1030", "gfx1031", "no"),
    ("gfx1100", "gfx110", "no"),
    ("gfx90a", "gfx90a:sramecc+:xnack-", "yes"),
    ("gfx900:xnack-", "gfx900:xnack-", "yes"),
    ("gfx900:xnack-", "gfx900:xnack+", "no"),
    ("gfx900:xnack-", "gfx900", "unknown"),
    ("gfx90a:xnack+ gfx90a:xnack-", "gfx90a", "yes"),
    ("gfx90a:xnack+ gfx908:xnack-", "gfx90a", "unknown"),
    ("gfx906:sramecc+", "gfx906:sramecc-", "no"),
    ("gfx906:sramecc+", "gfx906:xnack-", "unknown"),
    ("gfx906:sramecc+ gfx906:sramecc-", "gfx906", "yes"),
    ("gfx90a:sramecc+:xnack+ gfx90a:sramecc-:xnack-", "gfx90a", "unknown"),
    ("gfx90a:sramecc+:xnack+ gfx90a:sramecc-:xnack-", "gfx90a:sramecc+:xnack-", "no"),
    ("gfx90a:sramecc+:xnack-", "gfx90a:sramecc-", "no"),
    ("gfx9-generic:xnack-", "gfx906:xnack-", "yes"),
    ("gfx9-generic:xnack-", "gfx906:xnack+", "no"),
    ("gfx9-generic:xnack-", "gfx906", "unknown"),
    ("gfx9-generic:xnack- gfx906:xnack+", "gfx906", "yes"),
    ("gfx900:xnack- amdgcnspirv", "gfx900", "yes"),
    ("gfx1399", "gfx1399", "yes"),
    ("gfx1399", "gfx1398", "no"),
    ("gfx1399:xnack+", "gfx1399:xnack-", "no"),
    ("gfx1399:xnack+", "gfx1399", "unknown"),
    ("gfx13-generic", "gfx1030", "no"),
])
def test_one_bundle_on_one_gpu(answers, code, gpu, answer):
    assert answers(code.split(), [gpu], status=int(answer == "no")) == {gpu: answer}


@pytest.mark.parametrize("generic", FAMILIES)
def test_a_generic_target_serves_its_family_and_no_other(answers, generic):
    assert answers([generic], GPUS, status=1) == {
        gpu: "yes" if gpu in FAMILIES[generic] else "no" for gpu in GPUS}


def test_spir_v_serves_any_gpu(answers):
    assert answers(["amdgcnspirv"], GPUS, status=0) == dict.fromkeys(GPUS, "yes")


@pytest.mark.parametrize("first, second, common", [
    ("gfx90a", "gfx90a:xnack+", "gfx90a:xnack+"),
    ("gfx90a:sramecc-", "gfx90a:xnack+", "gfx90a:sramecc-:xnack+"),
    ("gfx90a:xnack-", "gfx90a:xnack+", ""),
    ("gfx11-generic", "gfx1030 gfx1101", "gfx1101"),
    ("amdgcnspirv", "gfx1030 gfx11-generic", "gfx1030 gfx11-generic"),
    ("gfx1030", "gfx1100", "")])
def test_the_targets_of_two_bundles_are_those_that_both_serve(linux, first, second, common):
    bundles = [plain_bundle(each.split()) for each in (first, second)]
    for order in bundles, bundles[::-1]:
        record = describe(library_of_bundles(linux, "core/a", order).path)
        assert (record["state"], record["targets"]) == ("code", common.split())


def test_bundles_with_nothing_in_common_are_not_taken_for_no_code(linux):
    a = library_of_bundles(linux, "core/a", [plain_bundle(["gfx1030"]), plain_bundle(["gfx1100"])])
    result = rocload("targets", a.path, "--gpu", "gfx1030", status=1)
    assert "no device code" not in result.stdout and a.file in result.stderr


FEATURES = {"gfx906": ["sramecc", "xnack"], "gfx90a": ["sramecc", "xnack"], "gfx900": ["xnack"],
            "gfx1030": []}


def variants(processor, features, signs):
    choices = [[f":{name}{sign}" if sign else "" for sign in signs] for name in features]
    return [processor + "".join(each) for each in itertools.product(*choices)]


def takes(gpu, target):
    (processor, *features), (name, *needs) = gpu.split(":"), target.split(":")
    return name == "amdgcnspirv" or (
        processor in FAMILIES.get(name, [name]) and set(needs) <= set(features))


def expected_answer(bundles, gpu):
    """Tries each state of the features that `gpu` leaves out."""
    processor = gpu.split(":")[0]
    results = {all(any(takes(state, target) for target in bundle) for bundle in bundles)
               for state in variants(processor, FEATURES[processor], "+-") if takes(state, gpu)}
    return "unknown" if len(results) == 2 else "yes" if True in results else "no"


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_libraries_agree_with_trying_every_state(linux, tmp_path, seed):
    rng = random.Random(seed)
    signs = ["", "+", "-"]
    gpus = [gpu for each in FEATURES.items() for gpu in variants(*each, signs)]
    pool = [*gpus, *variants("gfx9-generic", ["xnack"], signs), "gfx10-3-generic", "amdgcnspirv"]
    blank = [b"?" * 4096] * 3
    template = library_of_bundles(linux, "core/a", blank).path.read_bytes()
    libraries = {str(tmp_path / f"lib{i}.so"): [rng.sample(pool, rng.randint(2, 9)) for _ in blank]
                 for i in range(100)}
    for path, bundles in libraries.items():
        section = joined([plain_bundle(each) for each in bundles]).ljust(3 * 4096, b"\0")
        with open(path, "wb") as file:
            file.write(template.replace(joined(blank), section))
    records = json.loads(rocload("targets", *libraries, "--format", "json", *gpu_flags(gpus),
                                 status=1).stdout)
    assert len(records) == len(libraries)
    for record in records:
        bundles = libraries[record["path"]]
        assert record["gpus"] == {gpu: expected_answer(bundles, gpu) for gpu in gpus}, bundles
        assert record["gpus"] == {gpu: expected_answer([record["targets"]], gpu) for gpu in gpus}
