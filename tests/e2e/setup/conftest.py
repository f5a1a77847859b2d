import pytest

from harness.page import Ui


@pytest.fixture
def blank(sfmirror, org):
    """Leaves to the variables only what leads to the simulated org rather than to Salesforce."""
    sfmirror.settings.update(url=None, client_id=None, client_secret=None, target=None, transport="cometd")
    return sfmirror


@pytest.fixture
def ui(blank):
    with Ui(blank) as running:
        yield running
