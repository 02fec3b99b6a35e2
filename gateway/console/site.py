"""The console's socket, and the thread that serves it."""

import ssl
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...client import Client
from ...client.errors import invalid
from .. import web
from .app import application
from .signins import SignIns


class Site:
    """Checks its settings and takes its port when it is made."""

    def __init__(
        self,
        address: str,
        hosts: Sequence[str] = (),
        cert: Path | None = None,
        key: Path | None = None,
        insecure: bool = False,
        hosts_flag: str = "--allow-host",
    ) -> None:
        self._tls = _tls(cert, key)
        hint = "give --tls-cert and --tls-key or, behind a TLS proxy, --insecure"
        host, port = web.parse_address(address, insecure or bool(self._tls), hint)
        self.local = web.is_loopback(host)
        if not (self.local or hosts):
            what = "beyond loopback, the console must know the names that it is reached by"
            raise invalid(what, f"give them with {hosts_flag}")
        self.name = hosts[0] if hosts else host
        self._hosts = web.allowed_hosts([*hosts, host] if self.local else hosts)
        self._signins = SignIns()
        self._socket = web.listen(host, port)
        # A host name given for a loopback port belongs to a proxy, which has its own port.
        shown = host if self.local and not self._tls else self.name
        self.url = f"{'https' if self._tls else 'http'}://{shown}:{self._socket.getsockname()[1]}"

    def link(self, token: str) -> str:
        return f"{self.url}/sign-in?code={self._signins.offer(token)}"

    @contextmanager
    def serving(self, upstream: Client) -> Iterator[None]:
        """Only the channel of `upstream` is used, never its token."""
        app = application(upstream.with_token(""), self._signins, self._hosts)
        server = web.server(app, lifespan="off", server_header=False, proxy_headers=False, **self._tls)
        thread = threading.Thread(target=server.run, args=([self._socket],), name="console")
        thread.start()
        try:
            yield
        finally:
            server.should_exit = True
            thread.join()

    def close(self) -> None:
        self._socket.close()


def _tls(cert: Path | None, key: Path | None) -> dict[str, Path]:
    if not (cert or key):
        return {}
    if not (cert and key):
        raise invalid("TLS needs a certificate and its key", "give both --tls-cert and --tls-key")
    try:
        # The files are loaded here because uvicorn would fail on its own thread, unnoticed.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except OSError as error:
        hint = "give readable PEM files, with a key that has no password and matches the certificate"
        raise invalid(f"the TLS files do not load ({error.strerror})", hint) from None
    return {"ssl_certfile": cert, "ssl_keyfile": key}
