"""The team's compose file and its proxy, as far as they can be tried without a Docker engine."""

import itertools
import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import grpc
import psycopg
import pytest

from sealmem.client import Client, Error, affinity
from sealmem.client.transport import Tls
from sealmem.model.limits import MIB, REQUEST_BYTES

import certificates
import postgres
from compose_host import Container, Stage, readdress, resolve
from support import ROOT, SEALMEM, backfill, conversation, eventually, need, reason, texts

FOLDER = ROOT / "deploy/team"
PROXY_PROGRAMS = ROOT / "build/proxy/bin"
HTTP_ERROR = 22  # curl's exit status
REPLICAS = ("replica-1", "replica-2")


def project(*overrides, **variables):
    done = resolve(FOLDER / "compose.yaml", variables, *(FOLDER / name for name in overrides))
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_only_the_proxy_faces_outwards_and_each_service_has_only_its_secrets():
    resolved = project()
    services = resolved["services"]
    outside = {name for name, network in resolved["networks"].items() if not network.get("internal")}
    networks = {name: set(service["networks"]) for name, service in services.items()}
    assert [name for name, service in services.items() if service.get("ports")] == ["proxy"]
    assert [name for name in services if networks[name] & outside] == ["proxy"]
    assert not networks["proxy"] & networks["database"]
    for name in REPLICAS:
        assert networks[name] & networks["proxy"]
        assert networks[name] & networks["database"]
        assert services[name]["build"]["args"] == {"EXTRAS": "[postgres]"}
    assert {name: {s["source"] for s in service["secrets"]} for name, service in services.items()} == {
        "proxy": {"tls_cert", "tls_key"},
        "database": {"database_password"},
        **{name: {"database_password", "master_key"} for name in REPLICAS},
    }
    for service in services.values():
        (user,) = Stage.of(service["build"]).lines["USER"] if "build" in service else [service["user"]]
        assert user in ("10001", "postgres")
        assert (service["cap_drop"], service["read_only"]) == (["ALL"], True)
    assert services["replica-2"]["depends_on"]["replica-1"]["condition"] == "service_healthy"


def test_the_image_has_the_nginx_that_the_tests_run():
    series = re.search(r"^NGINX=(\d+\.\d+)", (ROOT / ".ci/install-proxy").read_text(), re.M)[1]
    assert f"FROM nginx:{series} " in (FOLDER / "proxy/Dockerfile").read_text()


class Team:
    """The whole file on loopback. Debian's PostgreSQL stands in for the image, and asks for the password."""

    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        need(shutil.which("nginx", path=PROXY_PROGRAMS), "nginx (run .ci/install-proxy)")
        self.pem = certificates.make(folder / "pem")
        shutil.copy(self.pem.server_cert, folder / "tls.crt")
        shutil.copy(self.pem.server_key, folder / "tls.key")
        shutil.copy(self.pem.ca, folder / "client-ca.crt")
        for name in ("master.key", "database.password"):
            (folder / name).write_text(secrets.token_hex(32) + "\n")
        self.project = project(SECRETS=str(folder))
        self.addresses = {"database:5432": self._start_database()}
        self.replicas = [self._start_replica(name) for name in REPLICAS]
        self.proxy, self.address = self.start_proxy(self.project, folder)
        self.token = self.first_token("token")

    def _start_database(self):
        programs = need(postgres.find_programs(), "PostgreSQL")
        service = self.project["services"]["database"]
        user, name, file = (service["environment"][f"POSTGRES_{n}"] for n in ("USER", "DB", "PASSWORD_FILE"))
        (source,) = (secret["source"] for secret in service["secrets"] if secret["target"] == file)
        password = Path(self.project["secrets"][source]["file"]).read_text().strip()
        self.database = self.stack.enter_context(closing(postgres.Postgres(programs, "fsync=off")))
        postgres.sql(self.database.url("postgres"), f"ALTER ROLE {user} PASSWORD '{password}'")
        postgres.sql(self.database.url("postgres"), f"CREATE DATABASE {name}")
        (self.database.folder / "data/pg_hba.conf").write_text("host all all 127.0.0.1/32 scram-sha-256\n")
        address = urlsplit(self.database.url(name)).netloc.partition("@")[2]
        _, program, *words = service["healthcheck"]["test"]
        check = [programs / program, *(readdress(word, {"127.0.0.1:5432": address}) for word in words)]
        self.database.stop()
        assert subprocess.run(check).returncode != 0
        self.database.start()
        assert subprocess.run(check).returncode == 0
        return address

    def _start(self, container):
        self.stack.callback(container.down)
        container.up()
        eventually(lambda: container.process.poll() is not None or container.healthy(), 90)
        assert container.process.poll() is None, container.log.read_text()
        return container

    def _start_replica(self, name):
        port = self.project["services"][name]["environment"]["SEALMEM_LISTEN"].rpartition(":")[2]
        local = self.addresses[f"{name}:{port}"] = f"127.0.0.1:{postgres.free_port()}"
        addresses = self.addresses | {f"0.0.0.0:{port}": local}
        return self._start(Container(self.project, name, self.folder, [Path(SEALMEM).parent], addresses))

    def start_proxy(self, resolved, folder):
        (port,) = resolved["services"]["proxy"]["ports"]
        front, health = (f"127.0.0.1:{postgres.free_port()}" for _ in range(2))
        addresses = {"127.0.0.1:7444": health, f"0.0.0.0:{port['target']}": front, **self.addresses}
        addresses[" /tmp/"] = f" {folder}/proxy/tmp/"
        proxy = Container(resolved, "proxy", folder, [PROXY_PROGRAMS], addresses)
        if os.geteuid() == 0:
            # Started by root, as it never is in the image, nginx hands its work to another user.
            proxy.command += ["-g", "user nobody nogroup;"]
        return self._start(proxy), f"tls://{front}"

    def first_token(self, name):
        return self.replicas[0].exec("cat", f"/var/lib/sealmem/{name}").stdout.strip()

    def client(self, token=None, address=None, tls=None, retries=0):
        """With no retries, so that the SDK hides nothing that the proxy does."""
        tls = tls or Tls(self.pem.ca)
        return self.stack.enter_context(
            Client(address or self.address, token or self.token, tls=tls, retries=retries)
        )

    def cli(self, *args, input="", **variables):
        """From someone's own machine."""
        env = {"PATH": os.defpath, "SEALMEM_HOME": str(self.folder / "laptop"), **variables}
        done = subprocess.run([SEALMEM, *args], env=env, input=input, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def served(self, method):
        """How many calls each replica has answered, by the proxy's log."""
        return Counter(re.findall(rf"/{method} 200 \S+ (\S+)$", self.proxy.log.read_text(), re.M))


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with ExitStack() as stack:
        yield Team(tmp_path_factory.mktemp("team"), stack)


@pytest.mark.postgres
class TestThroughTheProxy:
    def test_a_person_stays_on_one_replica_with_all_their_tokens(self, team):
        ana = team.client(team.client().issue("ana").token)
        clients = [ana, ana.derive(), *(ana.session(f"chat-{n}") for n in range(10))]
        for n, client in enumerate(clients):
            client.write(f"The build takes {n} minutes", key="build")
            assert client.route("how long does the build take?").hits[0].text.endswith(f"{n} minutes")
        eventually(lambda: team.served("Route").total() == len(clients))
        assert len(team.served("Route")) == 1
        assert ana.token not in team.proxy.log.read_text()

    def test_the_people_on_one_connection_are_shared_out(self, team):
        admin = team.client()
        for n in range(30):
            admin.issue(f"person-{n}").tokens()
        eventually(lambda: team.served("ListTokens").total() == 30)
        assert len(team.served("ListTokens")) == 2

    def test_a_client_that_sends_no_affinity_stays_by_its_address(self, team, monkeypatch):
        monkeypatch.setattr(affinity, "HEADER", "x-unheard-of")
        admin = team.client()
        for _ in range(12):
            admin.derive().spaces()
        eventually(lambda: team.served("ListSpaces").total() == 12)
        assert len(team.served("ListSpaces")) == 1

    def test_a_client_gets_away_from_a_replica_that_hangs(self, team):
        for replica in team.replicas:
            client = team.client()
            client.timeout = 0.5
            replica.process.send_signal(signal.SIGSTOP)
            try:
                eventually(lambda client=client: reason(client.whoami) == "OK", 30)
            finally:
                replica.process.send_signal(signal.SIGCONT)

    def test_the_first_day_from_login_to_a_backup(self, team, tmp_path):
        team.cli("login", team.address, "--tls-ca", team.pem.ca, input=team.token)
        bob = team.client(team.cli("token", "issue", "--actor", "bob").strip())
        for n in range(3):
            bob.write(f"herons {n} {secrets.token_hex(MIB // 3)}")
        bob.write("Deploys are on Tuesday", sensitivity="internal")
        assert "Tuesday" in team.cli("read", "deploys")

        volumes = [Path(replica.local(replica.service["volumes"][0]["target"])) for replica in team.replicas]
        before = [volume.stat().st_mtime_ns for volume in volumes]
        files = ["--keyring", tmp_path / "keyring", "--data", tmp_path / "data"]
        team.cli("backup", *files, SEALMEM_OPERATOR_TOKEN=team.first_token("operator-token"))
        assert [volume.stat().st_mtime_ns for volume in volumes] != before, "no working copy was on a volume"
        assert (tmp_path / "data").stat().st_size > MIB
        key = team.project["secrets"]["master_key"]["file"]
        checked = team.cli("restore", "--check", *files, SEALMEM_MASTER_KEY_FILE=key)
        assert int(re.search(r"memories\D+(\d+)", checked)[1]) >= 4

    def test_the_master_key_recovers_an_admin_and_the_database_wants_its_password(self, team):
        second = team.replicas[1]
        assert team.client(second.run("recover").stdout.strip()).whoami().rights.can_admin
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(second.env["SEALMEM_DATABASE"])

    def test_a_backfill_streams_both_ways(self, team):
        client = team.client().issue("cleo")
        chats = [conversation(f"chat-{n}", f"otter {n}", "reeds " * 20_000) for n in range(8)]
        assert len(backfill(client, *chats)) == 8
        assert sum(session.memories for session in client.sessions()) == 16
        assert texts(client, "otter 5")[0] == "otter 5"

    def test_errors_keep_their_reasons(self, team):
        client, stranger = team.client(), team.client("not-a-token")
        assert reason(client.write, "x" * (MIB + 1)) == "LIMIT_EXCEEDED"
        assert reason(stranger.whoami) == "TOKEN_INVALID"
        # These two are refused while the client is still sending.
        assert reason(stranger.write_many, [{"text": "x" * MIB}] * 4) == "TOKEN_INVALID"
        chats = [conversation(f"chat-{n}", "x" * MIB) for n in range(8)]
        assert reason(backfill, stranger, *chats) == "TOKEN_INVALID"

    def test_a_request_that_is_not_grpc_harms_no_other_call(self, team):
        url = team.address.replace("tls:", "https:")
        curl = [PROXY_PROGRAMS / "curl", "--silent", "--fail", "--cacert", team.pem.ca, url]
        for _ in range(2):
            assert subprocess.run(curl, env={}).returncode == HTTP_ERROR
        assert reason(team.client().whoami) == "OK"

    def test_a_batch_may_be_as_large_as_the_server_allows(self, team):
        client = team.client().issue("dev")
        batch = [{"text": f"{n:02} " + "x" * (MIB - 1024)} for n in range(REQUEST_BYTES // MIB)]
        written = client.write_many(batch)
        assert client.get(written[-1].id).text == batch[-1]["text"]
        assert reason(client.write_many, [*batch, batch[0]]) == "RESOURCE_EXHAUSTED"

    def test_the_override_demands_a_client_certificate(self, team, tmp_path):
        resolved = project("client-certificates.yaml", SECRETS=str(team.folder))
        _, address = team.start_proxy(resolved, tmp_path)
        ours, other = team.pem, certificates.make(tmp_path / "other")

        def answer(*files):
            return reason(team.client(address=address, tls=Tls(ours.ca, *files)).whoami)

        assert answer(ours.client_cert, ours.client_key) == "OK"
        assert answer() == answer(other.client_cert, other.client_key) == "UNAUTHENTICATED"

    def test_calls_go_on_while_a_replica_is_killed_and_it_rejoins(self, team):
        first = team.replicas[0]
        client = team.client(team.client().issue("eve").token, retries=5)
        numbers, written, stop = itertools.count(), [], threading.Event()

        def work():
            while not stop.is_set():
                memory = client.write(f"note {next(numbers)}")
                written.append(client.get(memory.id).text)

        def go_on():
            goal = len(written) + 40
            eventually(lambda: len(written) >= goal or any(worker.done() for worker in workers))

        with ThreadPoolExecutor(4) as pool:
            workers = [pool.submit(work) for _ in range(4)]
            try:
                go_on()
                first.process.kill()
                first.process.wait()
                # The proxy alone steers these around the dead replica.
                unaided = team.client()
                assert [reason(unaided.issue("fay").whoami) for _ in range(12)] == ["OK"] * 12
                go_on()
            finally:
                stop.set()
        assert [worker.exception() for worker in workers] == [None] * 4
        assert sorted(memory.text for memory in client.memories(actors=["eve"])) == sorted(written)
        assert team.proxy.healthy()

        team.replicas[1].down()
        eventually(lambda: not team.proxy.healthy())
        with pytest.raises(Error) as refused:
            unaided.whoami()
        assert refused.value.code is grpc.StatusCode.UNAVAILABLE

        for replica in team.replicas:
            replica.up()
        eventually(lambda: all(container.healthy() for container in (*team.replicas, team.proxy)), 90)
        eventually(lambda: unaided.issue("fay").resume() and len(team.served("Resume")) == 2, 90)
