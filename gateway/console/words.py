"""The catalogues of what the console says."""

import re
import tomllib
from functools import cache
from pathlib import Path

LANGUAGES = {"en": "English", "zh": "中文"}


@cache
def catalogue(language: str) -> dict[str, str]:
    tables = tomllib.loads((Path(__file__).parent / "words" / f"{language}.toml").read_text("utf-8"))
    return {f"{table}.{name}": text for table, texts in tables.items() for name, text in texts.items()}


def choose(chosen: str, accepted: str) -> str:
    """The person's choice, or else the first of the browser's languages that there is."""
    wanted = (chosen, *re.findall(r"(?:^|,)\s*([a-z]+)", accepted.lower()))
    return next((language for language in wanted if language in LANGUAGES), "en")


class Words:
    def __init__(self, language: str) -> None:
        self.language = language
        self._texts = catalogue(language)

    def __call__(self, key: str, /, **values: object) -> str:
        """A text written `one|many` is chosen by `n`."""
        forms = self._texts[key].split("|")
        return forms[0 if values.get("n") == 1 else -1].format(**values)

    def term(self, table: str, name: str, otherwise: str | None = None) -> str:
        """For a name that the server chose, which a newer server may add to."""
        return self._texts.get(f"{table}.{name}", name if otherwise is None else otherwise)
