"""Runs the services of a compose file as local processes, each with a scratch folder for its root."""

import json
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from dsh_driver import INSTALL
from support import ROOT, need


def resolve(file, variables):
    """The compose file as Compose itself understands it."""
    program = need(shutil.which("docker-compose", path=ROOT / "build/compose/bin"), f"Compose {INSTALL}")
    command = [program, "--file", file, "config", "--format", "json"]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


@dataclass
class Stage:
    """The instructions of one stage of a Dockerfile."""

    lines: dict = field(default_factory=dict)

    @classmethod
    def of(cls, build):
        text = Path(build["context"], build["dockerfile"]).read_text().replace("\\\n", " ")
        (body,) = re.findall(rf"^FROM \S+ AS {build['target']}\n(.*?)(?=^FROM |\Z)", text, re.M | re.S)
        stage = cls()
        for name, rest in re.findall(r"^([A-Z]+) (.*)", body, re.M):
            stage.lines.setdefault(name, []).append(rest)
        return stage

    def words(self, name):
        """Of an instruction in its JSON form."""
        return json.loads(re.search(r"\[.*", self.lines[name][-1])[0])

    @property
    def environment(self):
        return dict(pair.split("=", 1) for line in self.lines["ENV"] for pair in shlex.split(line))


class Container:
    """Absolute paths in the service's command and environment are moved below its root."""

    def __init__(self, project, name, folder, programs):
        self.service, self.root = project["services"][name], folder / name
        self.stage = Stage.of(self.service["build"])
        self.log = folder / f"{name}.log"
        for mount in sorted(self.service["volumes"], key=lambda mount: mount["target"]):
            (volume := folder / "v" / mount["source"]).mkdir(parents=True, exist_ok=True)
            self._link(mount["target"], volume)
        for secret in self.service.get("secrets", ()):
            self._link(secret["target"], project["secrets"][secret["source"]]["file"])
        for line in self.stage.lines["COPY"]:
            if not line.startswith("--from"):
                source, target = line.split()
                shutil.copytree(Path(self.service["build"]["context"], source), self.local(target))
        variables = self.stage.environment | self.service["environment"]
        self.env = {name: self.local(value) for name, value in variables.items() if value is not None}
        self.env |= {"PATH": os.pathsep.join([*map(str, programs), os.defpath]), "TMPDIR": str(self.root)}
        self.process = None

    def local(self, value):
        return re.sub(r"^(unix:)?/", lambda match: f"{match[0][:-1]}{self.root}/", value)

    def _link(self, target, source):
        link = Path(self.local(target))
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(source)

    def _options(self, words):
        directory = self.local(self.stage.lines.get("WORKDIR", ["/"])[-1])
        return {"args": [self.local(word) for word in words], "env": self.env, "cwd": directory}

    def up(self):
        words = self.stage.words("ENTRYPOINT") + (self.service["command"] or self.stage.words("CMD"))
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(**self._options(words), stdout=log, stderr=log)

    def exec(self, *words):
        return subprocess.run(**self._options(words), capture_output=True, text=True, timeout=90)

    def run(self, *command):
        return self.exec(*self.stage.words("ENTRYPOINT"), *command)

    def healthy(self):
        return self.exec(*self.stage.words("HEALTHCHECK")).returncode == 0

    def down(self):
        if self.process:
            self.process.terminate()
            self.process.wait(60)
