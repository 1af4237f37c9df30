"""rocload_match(), against Python's fnmatch."""

import ctypes
from fnmatch import fnmatchcase
from itertools import product

from harness.tools import SOURCE, run

TEXT = SOURCE / "runtime" / "base" / "text.c"


def words(letters):
    return [bytes(word) for length in range(5) for word in product(letters, repeat=length)]


def test_every_short_pattern_on_every_short_text(tmp_path):
    (tmp_path / "match.c").write_text(f"""#include "{TEXT}"
        int match(const char *a, const char *b, int c) {{ return rocload_match(a, b, c); }}""")
    run("gcc", "-shared", "-fPIC", tmp_path / "match.c", "-o", tmp_path / "match.so")
    match = ctypes.CDLL(str(tmp_path / "match.so")).match
    for pattern, text in product(words(b"ab*"), words(b"abB*")):
        assert match(pattern, text, 0) == fnmatchcase(text, pattern), (pattern, text)
        assert match(pattern, text, 1) == fnmatchcase(text.lower(), pattern), (pattern, text)
