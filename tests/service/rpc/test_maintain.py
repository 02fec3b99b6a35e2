from support import reason


def test_status_counts_the_callers_own(admin, alice, bob):
    alice.write("x", layer="fact", space="work")
    alice.write("x", sensitivity="internal")
    bob.write("x", sensitivity="internal")
    status = alice.maintain("status")
    assert (status.examined, status.layers) == (2, {"fact": 1, "knowledge": 1})
    assert (status.sensitivities, status.spaces) == (
        {"personal": 1, "internal": 1},
        {"work": 1, "default": 1},
    )
    assert admin.maintain("status", all_owners=True).examined == 3
    assert alice.maintain("flush").pending == 0
    assert (alice.maintain("verify").examined, alice.maintain("verify").affected) == (2, 0)


def test_reindex_builds_from_the_stored_rows_again(server, alice):
    alice.write_many([{"text": "heron"}, {"text": "egret"}])
    assert alice.read().total == 2
    server.sql("DELETE FROM memories WHERE id = ?", alice.read("egret").hits[0].id)
    assert alice.maintain("reindex").examined == 2
    assert alice.maintain("reindex", apply=True).examined == 1
    assert reason(alice.maintain, "tidy") == "INVALID_FIELD"
