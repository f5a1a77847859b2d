"""The lake's fixtures. tests/lake/README.md describes them."""

import pytest

from harness.publishing import Publisher
from lake.places import FolderLake, S3Lake
from lake.readers import DeltaRs
from lake.s3 import Gateway, S3Server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="session")
def delta_rs(tmp_path_factory):
    with DeltaRs(tmp_path_factory.mktemp("delta-rs")) as reader:
        yield reader


@pytest.fixture
def lake(request, tmp_path):
    """A folder, unless the test asks for "s3"."""
    on_s3 = getattr(request, "param", "folder") == "s3"
    return S3Lake(request.getfixturevalue("s3")) if on_s3 else FolderLake(tmp_path / "lake")


@pytest.fixture
def gateway(s3, lake, cleanup):
    """Stands between sfmirror and the lake, which must be on S3."""
    started = cleanup.enter_context(Gateway(s3))
    lake.env = s3.environment(started.url)
    return started


@pytest.fixture
def publisher(sfmirror, org, target, lake, delta_rs):
    return Publisher(sfmirror, org, target, lake, delta_rs)
