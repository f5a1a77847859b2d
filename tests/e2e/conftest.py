"""The fixtures of the end-to-end tests. tests/org/README.md describes them."""

import contextlib

import pytest

from harness import shapes
from harness.page import Page, start_chromium
from harness.postgres import Cluster
from harness.runner import REPOSITORY, Runner
from harness.targets import PostgresTarget, SqliteTarget
from org import ConnectProxy, Org, Relay


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """Shows what sfmirror printed beside a failure."""
    report = (yield).get_result()
    if report.failed:
        for runner in getattr(item, "funcargs", {}).values():
            if isinstance(runner, Runner):
                report.sections += [("sfmirror", process.report()) for process in runner.processes[-4:]]


def pytest_generate_tests(metafunc):
    shapes.parametrize(metafunc)


def pytest_collection_modifyitems(config, items):
    items[:] = [item for item in items if shapes.is_selected(item, config.getoption("--all-shapes"))]


@pytest.fixture
def shape(request):
    """The default, unless the test is marked in_every_shape."""
    return getattr(request, "param", shapes.SHAPES[0])


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def make_org(cleanup):
    return lambda *arguments, **options: cleanup.enter_context(Org(*arguments, **options))


@pytest.fixture
def org(make_org):
    return make_org()


@pytest.fixture
def make_relay(cleanup):
    return lambda port, **options: cleanup.enter_context(Relay(port, **options))


@pytest.fixture
def proxy(cleanup):
    return cleanup.enter_context(ConnectProxy())


@pytest.fixture(scope="session")
def cluster():
    with Cluster() as shared:
        yield shared


@pytest.fixture
def make_cluster(cleanup):
    """For a cluster of the test's own, which it may stop, crash or reconfigure."""
    return lambda **settings: cleanup.enter_context(Cluster(**settings))


@pytest.fixture
def make_target(request, cleanup, tmp_path_factory):
    def make(kind, cluster=None):
        if kind == "sqlite":
            return SqliteTarget(tmp_path_factory.mktemp("mirror") / "mirror.db")
        if cluster:
            return PostgresTarget(cluster)
        target = PostgresTarget(request.getfixturevalue("cluster"))
        cleanup.callback(target.cluster.drop_database, target.database)
        return target
    return make


@pytest.fixture(params=["sqlite", "postgres"])
def target(request, make_target, shape):
    made = make_target(request.param)
    made.shape = shape
    return made


@pytest.fixture(params=["pubsub", "cometd"])
def transport(request):
    return request.param


@pytest.fixture
def sfmirror(request, tmp_path, shape):
    """A runner, set up for whichever of `org`, `target` and `transport` the test uses too."""
    settings = {} if shape == shapes.SHAPES[0] else {"shape": shape, "deletes": "hard"}
    if "org" in request.fixturenames:
        settings.update(request.getfixturevalue("org").settings())
    if "target" in request.fixturenames:
        settings["target"] = request.getfixturevalue("target").url
    if "transport" in request.fixturenames:
        settings["transport"] = request.getfixturevalue("transport")
    runner = Runner(tmp_path, **settings)
    yield runner
    runner.close()


@pytest.fixture(scope="session")
def chromium():
    driver = start_chromium()
    yield driver
    driver.quit()


@pytest.fixture
def page(chromium, sfmirror):
    """A browser with no cookies. It leaves before sfmirror is ended, and any error on its console fails the test."""
    shown = Page(chromium)
    yield shown
    assert shown.leave() == []


@pytest.fixture(scope="session")
def captures():
    """The folder of published captures, which is not part of this repository."""
    folder = REPOSITORY.parent / "shared" / "captures"
    if not folder.is_dir():
        pytest.skip(f"no captures of real Salesforce traffic at {folder}")
    return folder
