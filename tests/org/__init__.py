"""A simulated Salesforce org that tests run in-process. README.md is the reference."""

import os

# gRPC reads these when it is imported. Its fork handlers are of no use to a process that only forks to exec.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

from .model import Field, SObject, address, geolocation, person_name  # noqa: E402
from .network import ConnectProxy, Relay  # noqa: E402
from .server import Org  # noqa: E402

__all__ = ["ConnectProxy", "Field", "Org", "Relay", "SObject", "address", "geolocation", "person_name"]
