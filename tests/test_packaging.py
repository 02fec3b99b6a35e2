"""A checkout imports any folder, but a wheel or an image holds only those that are listed."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
FOLDERS = {marker.parent.name for marker in ROOT.glob("*/__init__.py")} - {"bench", "tests"}


def test_the_package_list_names_every_source_package():
    sources = (file.relative_to(ROOT) for name in FOLDERS for file in (ROOT / name).rglob("*.py"))
    own = {".".join(("sealmem", *file.parent.parts)) for file in sources if "node_modules" not in file.parts}
    # The plugin is data, and the API's code is generated under proto.
    assert set(SETUPTOOLS["packages"]) == own | {"sealmem.deploy.plugin", "sealmem.v1"}


def test_every_source_folder_is_installed_and_sent_to_the_image_build():
    assert set(SETUPTOOLS["package-dir"].values()) == FOLDERS | {"proto/sealmem/v1"}
    sent = {line[1:].split("/")[0] for line in (ROOT / ".dockerignore").read_text().split() if line[0] == "!"}
    assert sent >= FOLDERS
