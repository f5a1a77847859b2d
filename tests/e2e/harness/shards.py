"""The part of a long proof that scripts/prove asks for, as SFMIRROR_SHARD=I/N. The first is 0."""

import os

IS_PROOF = "SFMIRROR_SHARD" in os.environ
CALLERS = int(os.environ.get("SFMIRROR_CALLERS", "0"))
SHARD, SHARDS = map(int, os.environ.get("SFMIRROR_SHARD", "0/1").split("/"))
