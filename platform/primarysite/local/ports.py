"""Ports that nothing else is using, so that several homes can run side by side."""

import socket
from contextlib import suppress

LOOPBACK = "127.0.0.1"


def free_port(preferred: int | None = None, host: str = LOOPBACK) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with suppress(OSError), socket.create_server((host, preferred or 0), family=family) as server:
        return int(server.getsockname()[1])
    with socket.create_server((host, 0), family=family) as server:
        return int(server.getsockname()[1])
