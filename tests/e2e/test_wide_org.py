"""What hundreds of wide objects cost."""

import pytest
from harness.following import on_sqlite
from harness.watching import assert_peak_memory
from org import Field, SObject


@on_sqlite
@pytest.mark.slow
def test_300_objects_of_160_fields_start_within_64_mb(sfmirror, make_org, target):
    org = make_org([])
    for number in range(300):
        fields = [Field("Name"), *(Field(f"Custom_Field_{index}__c") for index in range(152))]
        org.add_object(SObject(f"Thing_{number}__c", fields), select=number < 5)
        org.fill(f"Thing_{number}__c", 1)

    with sfmirror.start("follow", objects="*", **org.settings()) as follow:
        follow.wait_until(lambda: target.checkpoint().get("state") == "streaming", timeout=300)
        assert target.value("SELECT sum(row_count) FROM _sfmirror_object") == 300
        assert_peak_memory(follow, 64)
