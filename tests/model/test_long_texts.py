"""Long and hostile texts are worked through in short steps, with the same results as short ones."""

import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealmem.model import work
from sealmem.model.errors import Fault
from sealmem.model.memory import gist
from sealmem.model.redaction import MARK, redact
from sealmem.recall.text import duplicates

RELEASED_WORD = re.compile(r"""\d+(?:[.,]\d+)+|\w+|[^\s\w.,;:!?'"‘’“”。、]""")


@given(st.text("aeThß1１.,， \n。部ﬁ\u0301\u0316-", max_size=25), st.sampled_from(" 。"), st.integers(1, 300))
def test_a_gist_is_what_the_first_release_stored(phrase, gap, times):
    text = (phrase + gap) * times
    words = RELEASED_WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    assert gist(text) == " ".join(word for word in words if word not in ("a", "an", "the"))


def test_a_gist_gives_the_normaliser_no_stack_of_accents(monkeypatch):
    normalize, lengths = unicodedata.normalize, []
    monkeypatch.setattr(unicodedata, "normalize", lambda f, t: lengths.append(len(t)) or normalize(f, t))
    gist("a" + "\u0301" * 9000 + "\u0316" * 9000)
    assert 0 < max(lengths) <= 31


def test_a_credential_is_found_wherever_a_step_ends():
    token = f"eyJ{'a' * 20}.eyJ{'b' * 9000}.signature"
    for before in (" " * size for size in range(4080, 4110)):
        assert redact(f"{before}{token} password: hunter2hunter2") == (f"{before}{MARK} password: {MARK}", 2)
        assert redact(f"{before}x{token}")[1] == 0


@pytest.mark.parametrize("task", [gist, redact, lambda text: duplicates.repeats(text, text)])
@pytest.mark.parametrize("unit", ["token ", "\ufdfatoken"])
def test_work_on_a_long_text_stops_when_its_caller_goes(task, unit):
    class Leaving(work.Work):
        checks = 0

        def seconds_left(self):
            self.checks += 1
            return self.checks < 50

    with work.doing(Leaving()), pytest.raises(Fault, match="cancelled"):
        task(unit * 100_000)
