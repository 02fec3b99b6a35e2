import pytest

from sealmem.model.redaction import redact

from support import backfill, conversation, texts

pytestmark = pytest.mark.any_engine

BODY = "Ab1" * 12
PEM = "-----{} RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("around", "credential"),
    [
        ("use {} please", f"sk-{BODY}"),
        ("密钥是{}，别说", f"sk-proj-{BODY}"),
        ("{}", f"sk_live_{BODY}"),
        ("({})", f"ghp_{BODY}"),
        ("{}", f"xoxb-{BODY}"),
        ("id {}.", "AKIA" + "A1" * 8),
        ("?key={}", "AIza" + BODY[:35]),
        ("SEALMEM_TOKEN={}", "smt_" + "a-" * 21 + "b"),
        ("{} ok", f"eyJ{BODY}.eyJ{BODY}.{BODY}"),
        ("postgres://app:{}@db:5432/x", "p@ss%20w"),
        ("redis://:{}@db", "pw"),
        ('curl -H "Authorization: Bearer {}"', BODY),
        ('{{"api_key": "{}"}}', "0123456789abcdef"),
        ("DB_PASSWORD={}\nnext", "hunter2!hunter2"),
        ("here:\n{}\nthanks", f"{PEM.format('BEGIN')}\nProc-Type: 4\n{BODY}\n{PEM.format('END')}"),
        ("cut short: {} and so on", f"{PEM.format('BEGIN')}\n{BODY}\n{BODY}"),
    ],
)
def test_a_credential_goes_and_the_rest_stays(around, credential):
    clean = around.format("[redacted]")
    assert redact(around.format(credential)) == (clean, 1)
    assert redact(clean) == (clean, 0)


@pytest.mark.parametrize(
    "text",
    [
        "password = request.form['password']",
        "token = hashlib.sha256(raw)",
        "max_token: 4096",
        "see https://example.com:8443/a@b and http://[::1]:80",
        "the task-runner-for-the-whole-team-2026 and sk-learn-is-a-library-for-learning",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "the bearer of bad news",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == (text, 0)


def test_turns_are_redacted_and_counted_but_notes_are_not(alice):
    text = f"keys sk-{BODY} and {alice.token}"
    chat = alice.session("a")
    assert chat.write(text, layer="contextual", key="0").redacted == 2
    [receipt] = backfill(alice, conversation("a", text, text))
    assert (receipt.unchanged, receipt.added, receipt.redacted) == (1, 1, 2)
    assert texts(alice) == ["keys [redacted] and [redacted]"] * 2
    assert chat.get(chat.write(text, sensitivity="secret").id, include_secret=True).text == text
