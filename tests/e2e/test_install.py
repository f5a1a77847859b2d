"""An installed sfmirror needs nothing from the checkout, and no privileges."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import assert_mirror_equals_org, runner
from harness.following import on_postgres
from harness.runner import BINARY, REPOSITORY

UNPRIVILEGED = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") if os.geteuid() == 0 else ()


def shell(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def from_the_package(folder):
    if not (BINARY.parent / "CPackConfig.cmake").exists() or not shutil.which("dpkg-shlibdeps"):
        pytest.skip("needs the binary's build folder, and dpkg-dev")
    shell("cpack", "-G", "DEB", "--config", BINARY.parent / "CPackConfig.cmake", "-B", folder / "package")
    package, = (folder / "package").glob("*.deb")
    depends = shell("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libpq5", "libsqlite3-0", "libcurl4", "libnghttp2", "ca-certificates"))
    shell("dpkg-deb", "--extract", package, folder)
    return folder / "usr/bin/sfmirror"


def from_a_git_url(folder):
    checkout = folder / "checkout"
    shell("git", "clone", "--quiet", REPOSITORY.as_uri(), checkout)
    shell("cmake", "-S", ".", "-B", "build", cwd=checkout)
    shell("cmake", "--build", "build", "--parallel", "2", cwd=checkout)
    shell("cmake", "--install", "build", "--prefix", folder, cwd=checkout)
    shutil.rmtree(checkout)
    return folder / "bin/sfmirror"


@on_postgres
@pytest.mark.parametrize("install", [from_the_package, pytest.param(from_a_git_url, marks=pytest.mark.slow)])
def test_it_mirrors_as_a_plain_user_into_a_role_that_owns_only_its_schema(org, target, install, cleanup, monkeypatch):
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    folder.chmod(0o755)
    monkeypatch.setattr(runner, "BINARY", install(folder))
    role = f"owner_{target.database}"
    target.as_superuser(f"CREATE ROLE {role} LOGIN; CREATE SCHEMA salesforce AUTHORIZATION {role};"
                        f" REVOKE TEMPORARY ON DATABASE {target.database} FROM PUBLIC")
    target.role = role
    settings = {**org.settings(), "target": target.url_at(target.cluster.port), "objects": "Account"}
    settings["ca_file"] = shutil.copy(settings["ca_file"], folder)
    sfmirror = runner.Runner(folder, **settings)
    cleanup.callback(sfmirror.close)

    account = org.create("Account", Name="Loaded")
    sfmirror.run("backfill", wrapper=UNPRIVILEGED)
    assert_mirror_equals_org(target, org, "Account")
    with sfmirror.start("follow", wrapper=UNPRIVILEGED) as follow:
        follow.wait_until(lambda: target.checkpoint()["replay_id"])
        org.update(account, Name="Followed")
        follow.wait_until(lambda: target.checkpoint()["events"] == 1)
    assert_mirror_equals_org(target, org, "Account")
