import pytest

from harness.tools import BUILD, run

PROGRAM = BUILD / "tests" / "template_test"


@pytest.mark.parametrize("template, expected", [
    ("{{text}} {{code}}", 'say \\"{{name}}\\" "as is"'),
    ("{{#items}}{{name}}{{^last}}, {{/last}}{{/items}} {{name}}", "a, b top"),
    ("{{#items}}{{#yes}}{{name}}{{/yes}}{{/items}}", "ab"),
    ("{{#none}}x{{/none}}{{^none}}y{{/none}}{{#null}}x{{/null}}{{^yes}}x{{/yes}}", "y"),
    ("a\n  {{#yes}}\n b\n{{/yes}}\n{{! gone }}\nc {{! not alone }}\n", "a\n b\nc \n"),
    ("{{{name}}}", "{top}"),
])
def test_rendering(template, expected):
    assert run(PROGRAM, template).stdout == expected


@pytest.mark.parametrize("template, message", [
    ("a\n{{#yes}}\n{{nmae}}{{/yes}}", "template:3:1: error: {{nmae}} is not a known name"),
    ("\n{{#items}}", "template:2:1: error: {{items}} opens a section that is never closed"),
    ("{{#yes}}{{/items}}", "template:1:1: error: {{items}} closes a section that is not open"),
    ("{{items}}", "template:1:1: error: {{items}} has no text"),
    ("\n\n{{name", "template:3:1: error: {{}} has no closing braces"),
])
def test_faults(template, message):
    assert run(PROGRAM, template, status=1).stderr == message + "\n"
