"""The schema and the manual are held to the tables of keys and of findings."""

import json
import re

import pytest

from harness.tools import MANIFESTS, SOURCE, table_rows

SCHEMA = json.loads((MANIFESTS / "manifest.schema.json").read_text())["definitions"]
OBJECTS = {
    "manifest": [SCHEMA["manifest"]],
    "package": [SCHEMA["package"]],
    "library": [SCHEMA["library"]],
    "dependency": [SCHEMA["dependency"]["anyOf"][1]],
    "stubs": [SCHEMA["stubs"]],
    "platforms": [SCHEMA[name]["anyOf"][1] for name in SCHEMA if name.endswith("ByPlatform")],
}


def keys_of(kind):
    return {name: (owner, required == "1", defaults)
            for each, name, owner, required, *defaults in table_rows("key") if each == kind}


def as_texts(default):
    if isinstance(default, dict):
        return [default["linux"], default["windows"]]
    return default if isinstance(default, list) else [json.dumps(default).strip('"')]


@pytest.mark.parametrize("kind", OBJECTS)
def test_the_schema_has_each_key_with_its_default(kind):
    keys = keys_of(kind)
    for schema in OBJECTS[kind]:
        assert schema["additionalProperties"] is False
        required = schema.get("anyOf", [schema])[0].get("required", [])  # else it has "extends"
        assert {name: (name in required, as_texts(value.get("default", [])))
                for name, value in schema["properties"].items()} == {
            name: (is_required, defaults) for name, (_, is_required, defaults) in keys.items()}


@pytest.mark.parametrize("kind, heading", [("manifest", "Top level"), ("library", "Entries")])
def test_the_manual_has_each_key_with_its_owner(kind, heading):
    section = (SOURCE / "docs" / "manifest.md").read_text().split(f"## {heading}\n")[1]
    rows = re.findall(r"^\| (`.*?`) \| (\w+) \|", section.split("\n## ")[0], re.M)
    assert {name: owner for names, owner in rows for name in re.findall("`(.*?)`", names)} == {
        name: owner for name, (owner, _, _) in keys_of(kind).items() if name != "comment"}


def test_the_manual_has_each_kind_of_finding():
    page = (SOURCE / "docs" / "troubleshooting.md").read_text()
    assert set(re.findall(r"^##+ .*\(`(.*)`\)$", page, re.M)) == {
        kind for kind, *_ in table_rows("finding")}


def test_advice_has_only_fields_that_can_be_filled():
    used = set(re.findall("{[^}]*}?", " ".join(" ".join(row) for row in table_rows("finding"))))
    used = {re.sub("{(word|preload) ", "{", field) for field in used}
    assert used == {"{name}", "{file}", "{importer}", "{path}", "{folder}", "{other}",
                    "{other path}", "{other folder}", "{package}", "{paths}"}


def test_only_a_builder_is_told_of_the_manifest():
    words = re.compile(r"scan\b|manifest|generate|options\.")
    rows = table_rows("finding")
    assert [advice for _, advice, _ in rows if words.search(advice)] == []
    assert any(words.search(advice) for _, _, advice in rows)
