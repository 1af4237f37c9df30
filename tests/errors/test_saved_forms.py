"""Manifests as editors and scripts save them read as the clean file does."""

import json
import re

import pytest

from harness.tools import MANIFESTS, rocload

CLEAN = json.dumps({**json.loads((MANIFESTS / "rocm-6.5.json").read_text()), "version": "6.5 é😀"},
                   indent=2, ensure_ascii=False)

FORMS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "two boms": ("\ufeff" + CLEAN).encode("utf-8-sig"),
    "powershell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16 without bom": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "dos end": CLEAN + "\r\n\x1a",
    "tabs": CLEAN.replace("  ", "\t"),
    "no-break spaces": CLEAN.replace("  ", "\xa0 "),
    "escapes": json.dumps(json.loads(CLEAN)).replace("/", "\\/"),
    "sorted keys": json.dumps(json.loads(CLEAN), sort_keys=True),
    "comments": '// "top" \\\n' + CLEAN.replace(",\n", ", /* a, \"b\n*/ // ] c\n") + " // end",
    "trailing commas": re.sub(r"(?<![\[{])\n( *[\]}])", r", /* , */\n\1", CLEAN),
    "spaces around names": CLEAN.replace('"amdhip64"', '" amdhip64\xa0"').replace('.6"', '.6 "'),
    "backslashes": CLEAN.replace("share/miopen/db", ".\\\\share\\\\miopen\\\\db\\\\"),
    "one for many": re.sub(r'\[\s+("\w+")\s+\]', r"\1", CLEAN),
    "nulls": CLEAN.replace('"package":', '"opens": null, "optional": null, "package":'),
    "braced variable": CLEAN.replace("$ROCM_PATH", "${ROCM_PATH}"),
    "quoted format": CLEAN.replace('"format": 1', '"format": "1"'),
    "float format": CLEAN.replace('"format": 1', '"format": 1.0'),
}


def generate(folder, content):
    folder.mkdir()
    (folder / "m.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert rocload("generate", folder / "m.json", "--out", folder).stderr == ""
    return (folder / "rocload_table.c").read_text(), (folder / "preload.json").read_text()


@pytest.mark.parametrize("form", FORMS)
def test_a_form_reads_as_the_clean_file(tmp_path, form):
    assert FORMS[form] != CLEAN
    assert generate(tmp_path / "form", FORMS[form]) == generate(tmp_path / "clean", CLEAN)


def test_a_bare_array_and_a_lone_entry(tmp_path):
    entry = {"name": "a", "package": "p", "soname": "liba.so"}
    forms = [{"libraries": [entry]}, [entry], {"libraries": entry}, entry]
    assert len({generate(tmp_path / str(i), json.dumps(form)) for i, form in enumerate(forms)}) == 1
