import pytest

from support import texts

pytestmark = pytest.mark.any_engine

PAIRS = [
    ("Das Haus steht am See", "Häuser"),
    ("Les chevaux sont dans le pré", "cheval"),
    ("Estamos trabajando mucho", "trabajar"),
    ("Kitapları masaya koydum", "kitap"),
    ("Wysłałem umowy klientowi", "umowa"),
    ("Saya membaca koran", "baca"),
    ("The deployment window is narrow", "deploymnet"),
    ("Authentication goes through Okta", "authentcation"),
    ("Документация лежит в вики", "докуметация"),
    ("We run PostgreSQL 16", "postgres"),
    ("commit 4be81d07c2aa55d0c4a8b6f1e2d3c4b5", "4BE81D0"),
    ("see a1b2c3d for the fix", "a1b2c3d4e5f60718293a4b5c"),
    ("call reconcileInvoices nightly", "reconcileInv"),
    ("Her song is Let It Be", "let it be"),
]


def test_each_query_finds_its_memory_first(alice):
    alice.write_many([{"text": text} for text in (*(text for text, _ in PAIRS), "Let me sleep")])
    assert [texts(alice, query)[:1] for _, query in PAIRS] == [[text] for text, _ in PAIRS]


def test_a_known_word_and_a_number_are_taken_as_typed(alice):
    alice.write_many([{"text": text} for text in ("the heron", "the herod", "order 12345678")])
    assert (texts(alice, "heron"), texts(alice, "1234567")) == (["the heron"], [])


def test_a_query_in_another_language_finds_every_form(alice):
    alice.write_many([{"text": "die Rechnung"}, {"text": "zwei Rechnungen"}])
    assert len(texts(alice, "Wo ist die Rechnung?")) == 2


def test_a_stand_in_is_shown_as_the_match(alice):
    alice.write("Terraform state is in S3")
    assert alice.read("terrafrom", explain=True).hits[0].matched == ["Terraform"]


@pytest.mark.parametrize(
    ("query", "seen", "hidden"),
    [
        ("kuberntes", "kubernetes", ["kuberntes", "kubernates"]),
        ("prom", "prometheus", [f"proma{a}{b}" for a in "bcdfghjklmnpqrtv" for b in "bcdfghjklmnpqrtv"]),
        ("9f3c2ab", "9f3c2abff7", [f"9f3c2ab{n}" for n in range(30)]),
        ("Rechnungen", "Rechnung", ["Rechnungen"]),
        ("let it be", "let me", ["sing Let It Be"]),
        ("which heron now?", "heron", ["we moved the heron"]),
    ],
)
def test_hidden_terms_change_no_reply(alice, query, seen, hidden):
    alice.write_many([{"text": text, "space": "x"} for text in (seen, "lake")])
    narrow = alice.derive(spaces_allow=["x"])

    def replies():
        routed = narrow.route(query)
        return narrow.read(query, explain=True).hits, routed.verdicts, routed.context

    before = replies()
    assert [hit.text for hit in before[0]] == [seen]
    alice.write_many([{"text": text, "space": "y"} for text in hidden])
    assert replies() == before


def test_a_word_written_after_a_search_can_stand_in(alice):
    alice.write("We run PostgreSQL 16")
    assert texts(alice, "postgres") == ["We run PostgreSQL 16"]
    assert texts(alice, "prometh") == []
    alice.write("Metrics go to Prometheus")
    assert texts(alice, "prometh") == ["Metrics go to Prometheus"]


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("Our CI provider is Travis", "We switched CI to Buildkite", "current CI provider"),
        ("Standup is at nine", "Standup is at ten", "when is standup now?"),
        ("I work at Acme", "I joined Globex", "where do I work these days?"),
        ("接口监听 8080 端口", "接口改到 9090 端口了", "接口现在监听哪个端口？"),
    ],
)
def test_now_prefers_the_newer_fact(alice, old, new, query):
    alice.write(old, occurred_at="2025-01-01")
    alice.write(new, occurred_at="2025-06-01")
    alice.write("Lunch moved to noon")
    assert texts(alice, query)[:2] == [new, old]
