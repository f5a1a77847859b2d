"""Loopback ports for servers that must be told theirs before they start."""

import atexit
import socket


def free_port():
    """It stays bound, so that no other test is given it. A server that sets SO_REUSEADDR can still listen on it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    atexit.register(holder.close)
    return holder.getsockname()[1]
