"""The systemd units, the Kubernetes manifests and the image. No service manager, cluster or container is run."""

import json
import os
import shlex
import shutil
import stat
import subprocess

import pytest
import yaml

from harness import assert_mirror_equals_org
from harness.following import on_postgres
from harness.runner import REPOSITORY


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout.strip()


def unit_lines(folder, name, instance=""):
    """The values of each key, with `folder` for both /etc/sfmirror and /run."""
    output_of("cmake", "-DBINDIR=/usr/bin", f"-DTEMPLATE={REPOSITORY}/packaging/sfmirror.service.in",
              f"-DFOLDER={folder}", "-P", REPOSITORY / "packaging/units.cmake")
    text = (folder / name).read_text()
    for written, meant in {"/etc/sfmirror": str(folder), "%t": str(folder), "%i": instance, "$$": "$"}.items():
        text = text.replace(written, meant)
    lines = {}
    for line in text.splitlines():
        key, _, value = line.partition("=")
        lines.setdefault(key, []).append(value)
    return lines


@pytest.mark.parametrize("unit, instance", [("sfmirror.service", ""), ("sfmirror@.service", "acme")])
def test_a_reload_copies_the_edited_file_to_where_the_service_reads_it(tmp_path, unit, instance):
    lines = unit_lines(tmp_path, unit, instance)
    edited, bystander = tmp_path / f"{instance or 'sfmirror'}.ini", tmp_path / "bystander"
    copy = tmp_path / lines["RuntimeDirectory"][0] / "sfmirror.ini"
    assert shlex.split(lines["ExecStart"][0])[-2:] == ["--config", str(copy)]
    copy.parent.mkdir()
    edited.touch(0o600)
    edited.write_text("objects = Account\n")
    output_of(*shlex.split(lines["ExecStartPre"][0].removeprefix("+")))
    assert (copy.read_text(), stat.S_IMODE(copy.stat().st_mode)) == ("objects = Account\n", 0o444)

    edited.write_text("objects = Case\n")
    bystander.write_text("untouched")
    copy.unlink()
    copy.symlink_to(bystander)
    with subprocess.Popen(["sleep", "60"]) as service:
        for line in lines["ExecReload"]:
            output_of(*shlex.split(line.removeprefix("+").replace("${MAINPID}", str(service.pid))))
        assert service.wait() == -1
    assert (copy.read_text(), bystander.read_text()) == ("objects = Case\n", "untouched")


def test_instances_share_no_user_and_no_folder(tmp_path):
    units = [unit_lines(tmp_path, "sfmirror.service")]
    units += [unit_lines(tmp_path, "sfmirror@.service", instance) for instance in ("acme", "sandbox")]
    for key in ("User", "StateDirectory", "RuntimeDirectory", "WorkingDirectory", "Environment"):
        values = [value for lines in units for value in lines[key]]
        assert len(set(values)) == len(values) >= len(units)


def manifests():
    return {each["kind"]: each for each in yaml.safe_load_all((REPOSITORY / "examples/kubernetes.yml").read_text())}


def test_the_manifests_agree_with_each_other():
    kinds = manifests()
    deployment = kinds["Deployment"]["spec"]
    pod, labels = deployment["template"]["spec"], deployment["template"]["metadata"]["labels"]
    container, = pod["containers"]
    port, = container["ports"]
    assert deployment["selector"] == kinds["PodDisruptionBudget"]["spec"]["selector"] == {"matchLabels": labels}
    assert kinds["Service"]["spec"]["selector"] == labels
    assert {mount["name"] for mount in container["volumeMounts"]} == {volume["name"] for volume in pod["volumes"]}
    assert f"metrics = 0.0.0.0:{port['containerPort']}\n" in kinds["ConfigMap"]["data"]["sfmirror.ini"]
    assert {container[probe]["httpGet"]["port"] for probe in ("livenessProbe", "readinessProbe")} == {port["name"]}
    assert f"USER {pod['securityContext']['runAsUser']}:" in (REPOSITORY / "Containerfile").read_text()


def test_the_program_accepts_the_settings_and_flags_of_the_manifests(sfmirror, tmp_path):
    kinds = manifests()
    container, = kinds["Deployment"]["spec"]["template"]["spec"]["containers"]
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    settings = kinds["ConfigMap"]["data"]["sfmirror.ini"].replace(mounts["secrets"], str(tmp_path))
    (tmp_path / "sfmirror.ini").write_text(settings)
    (tmp_path / "target").write_text("absent.db")
    command, flag, *config = (word.replace(mounts["settings"], str(tmp_path)) for word in container["args"])
    assert flag in sfmirror.run(command, "--help").stdout
    assert "no mirror in absent.db" in sfmirror.run("status", *config, expect=5).stderr


def build_image(folder, cleanup):
    """On a base from debootstrap, so that no registry is needed. Returns the image's root and its configuration."""
    def buildah(*arguments):
        return output_of("nice", "buildah", "--root", folder / "storage", "--runroot", folder / "run",
                         "--storage-driver", "vfs", *arguments)

    cleanup.callback(shutil.rmtree, folder)
    base = os.environ.get("SFMIRROR_TEST_BASE") or folder / "base"
    if not os.path.exists(base):
        output_of("nice", "debootstrap", "--variant=minbase", "bookworm", base)
    empty = buildah("from", "scratch")
    buildah("add", empty, base, "/")
    buildah("commit", "--rm", empty, "localhost/base")
    buildah("build", "--isolation", "chroot", "--pull-never", "--build-arg", "BASE=localhost/base",
            "--tag", "localhost/sfmirror", REPOSITORY)
    config = json.loads(buildah("inspect", "--type", "image", "localhost/sfmirror"))["OCIv1"]["config"]
    return buildah("mount", buildah("from", "--pull-never", "localhost/sfmirror")), config


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("buildah"), reason="needs root and buildah")
@on_postgres
def test_the_program_mirrors_from_the_unpacked_root_of_the_image(sfmirror, org, target, tmp_path, cleanup):
    root, config = build_image(tmp_path / "image", cleanup)
    assert int(config["User"].partition(":")[0]) != 0
    assert not shutil.which("cc", path=f"{root}/usr/bin")
    print("megabytes unpacked:", output_of("du", "-sm", root))

    shutil.copy(org.settings()["ca_file"], f"{root}/etc/org.pem")
    sfmirror.binary, = config["Entrypoint"]
    sfmirror.settings.update(ca_file="/etc/org.pem", objects="Account", target=target.url_at(target.cluster.port))
    inside = {"wrapper": (shutil.which("chroot"), f"--userspec={config['User']}", root), "env": {"TMPDIR": "/tmp"}}
    account = org.create("Account", Name="Loaded")
    with sfmirror.start(*config["Cmd"], **inside) as follow:
        follow.wait_until(lambda: target.checkpoint()["replay_id"])
        org.update(account, Name="Followed")
        follow.wait_until(lambda: target.checkpoint()["events"] == 1 and target.count("account") == 1)
    sfmirror.run("backfill", target=f"{config['WorkingDir']}/mirror.db", **inside)
    assert_mirror_equals_org(target, org, "Account")
