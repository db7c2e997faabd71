import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchbill.core import text
from watchbill.core.errors import Misuse


@given(st.text(st.characters(codec=None)))
def test_safe_text_has_no_control_but_newline_and_tab(raw):
    shown = text.safe(raw)
    assert all(unicodedata.category(c) not in ("Cc", "Cs") or c in "\n\t" for c in shown)
    assert text.safe(shown) == shown


def test_escapes_are_shown_and_not_dropped():
    assert text.safe("a\x1b]0;x\x07\x9b\u202eb\r\n") == "a␛]0;x␇\\u009b\\u202eb\n"


@given(st.text())
def test_safe_json_is_the_same_value(raw):
    document = text.safe_json(json.dumps(raw, ensure_ascii=False))
    assert json.loads(document) == raw
    assert "\x9b" not in document


@pytest.mark.parametrize(
    ("spelled", "seconds"),
    [
        ("90s", 90),
        ("15m", 900),
        ("1h30m", 5400),
        (" 2 Hours ", 7200),
        ("1.5h", 5400),
        ("2d", 172800),
    ],
)
def test_durations(spelled, seconds):
    assert text.parse_duration(spelled) == seconds


@pytest.mark.parametrize("spelled", ["", "15", "soon", "-5m", "1,5h", "1e9d"])
def test_what_is_not_a_duration_is_refused(spelled):
    with pytest.raises(Misuse, match="such as 90s"):
        text.parse_duration(spelled)


def test_a_cut_detail_says_so():
    assert text.capped("x" * (text.MAX_DETAIL + 1234)).endswith("1,234 more characters, not shown")


def test_only_the_home_folder_itself_becomes_a_tilde():
    assert text.tilde("/home/a/src", "/home/a") == "~/src"
    assert text.tilde("/home/ab", "/home/a") == "/home/ab"
