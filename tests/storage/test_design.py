"""What keeps every path to a memory on the checked one."""

import ast
import inspect

import pytest

from sealmem.storage.engine.tables import TABLES
from sealmem.storage.reader import Reader
from sealmem.storage.writer import Writer

from support import ROOT


@pytest.mark.any_engine
def test_the_list_of_tables_has_every_table_and_says_what_is_sealed(server):
    names = [name for (name,) in server.sql("SELECT name FROM sqlite_master WHERE type = 'table'")]
    assert sorted(names) == sorted(TABLES)
    for table in TABLES.values():
        columns = {row[1] for row in server.sql(f"PRAGMA table_info({table.name})")}
        assert {*table.belongs_to, *filter(None, table.columns.split(", "))} <= columns, table.name
        assert bool(table.sealed_by) == bool(columns & {"sealed", "wrapped", "injection"}), table.name
        if table.name != "sessions":
            assert columns & {"holder", "runner"} <= {*table.belongs_to}, (
                f"an erasure would miss {table.name}"
            )


def test_the_service_uses_nothing_of_the_store_that_checks_no_access():
    unchecked = {"db", "rows", "changes", "transaction", "keyring", "tokens", "masters", "key"}
    used = {
        (path.name, node.attr)
        for path in (ROOT / "service").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute) and ast.unparse(node.value).endswith("store")
    }
    assert ("call.py", "reader") in used
    assert {one for one in used if one[1] in unchecked} == set()


def test_a_reader_and_a_writer_hold_nothing_public_but_their_caller():
    assigned = {
        node.attr
        for opened in (Reader, Writer)
        for node in ast.walk(ast.parse(inspect.getsource(opened)))
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and ast.unparse(node.value) == "self"
    }
    assert {name for name in assigned if not name.startswith("_")} == {"caller", "who", "audiences", "erased"}
