"""docker-compose.yml without Docker: its own commands, as processes on three hosts that are network namespaces."""

import contextlib
import json
import os
import pwd
import re
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from primarysite.jobs import queue
from primarysite.local.programs import postgres_programs, redis_program
from primarysite.store.analysts import hardening
from support import ROOT, eventually

PASSWORDS = {f"{name}_PASSWORD": secrets.token_hex(8) for name in ("POSTGRES", "DATABASE", "REDIS")}
TEXT = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(re.sub(r"\$\{(\w+):\?[^}]*\}", lambda m: PASSWORDS[m[1]], TEXT).replace("$$", "$"))[
    "services"
]
SERVERS = "10.77.0.1"


def test_the_file_has_no_default_password_root_or_open_database():
    assert set(re.findall(r"\$\{(\w+):\?", TEXT)) == set(re.findall(r"\$\{(\w+)", TEXT)) == set(PASSWORDS)
    assert {name: own["ports"] for name, own in SERVICES.items() if "ports" in own} == {
        "api": ["127.0.0.1:8750:8750"]
    }
    assert [name for name, own in SERVICES.items() if "healthcheck" not in own] == ["migrate"]
    assert all(own.get("user") or own["image"] == "primarysite" for own in SERVICES.values())
    assert "\nUSER 10001" in (ROOT / "Dockerfile").read_text()
    assert sorted(own["command"][-1] for name, own in SERVICES.items() if "worker" in name) == queue.NAMES


def test_the_database_is_hardened_as_the_embedded_one_is():
    assert all(
        statement in (ROOT / "deploy/database.sql").read_text() for statement in hardening("primarysite")
    )


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not installed")
def test_compose_reads_the_file_and_wants_its_passwords():
    command = [
        "docker-compose",
        "--env-file",
        os.devnull,
        "-f",
        ROOT / "docker-compose.yml",
        "config",
        "--quiet",
    ]
    subprocess.run(command, env=os.environ | PASSWORDS, check=True)
    assert "set it in .env" in subprocess.run(command, capture_output=True, text=True, check=False).stderr


class Hosts:
    """`servers` is linked to `workers` and to `desk`. None has a link to this machine, or sees another's files."""

    NAMES = ("servers", "workers", "desk")

    def __init__(self, folder, programs, cleanup):
        self.folder, self.cleanup, self.prefix = folder, cleanup, f"primarysite-{secrets.token_hex(4)}-"
        self.path = os.pathsep.join(
            [*map(str, programs), str(Path(sys.executable).parent), os.environ["PATH"]]
        )
        for name in self.NAMES:
            (folder / name).mkdir()
            subprocess.run(["ip", "netns", "add", self.prefix + name], check=True)
            cleanup.callback(subprocess.run, ["ip", "netns", "delete", self.prefix + name], check=True)
            self.ip(name, "link set lo up")
        self.ip("servers", "link add lan type bridge", f"address add {SERVERS}/24 dev lan", "link set lan up")
        for number, name in enumerate(self.NAMES[1:], 2):
            self.ip(
                "servers", f"link add {name} master lan up type veth peer name eth0 netns {self.prefix}{name}"
            )
            self.ip(name, f"address add 10.77.0.{number}/24 dev eth0", "link set eth0 up")

    def ip(self, host, *commands):
        for command in commands:
            subprocess.run(["ip", "-n", self.prefix + host, *command.split()], check=True)

    def on(self, host, command, environment):
        """Popen's arguments. Each command has its own mounts, in which the other hosts' folders are empty."""
        hide = "".join(
            f"mount -t tmpfs tmpfs {self.folder / name} && " for name in self.NAMES if name != host
        )
        own = {
            key: re.sub(r"@(postgres|redis)\b", f"@{SERVERS}", str(value))
            for key, value in environment.items()
        }
        own |= {"PATH": self.path, "PRIMARYSITE_HOME": str(self.folder / host / "home"), "LC_ALL": "C.UTF-8"}
        own |= {key: os.environ[key] for key in ("PYTHONPATH", "OMP_NUM_THREADS") if key in os.environ}
        arguments = [
            "ip",
            "netns",
            "exec",
            self.prefix + host,
            "sh",
            "-c",
            f'{hide}exec "$@"',
            "sh",
            *map(str, command),
        ]
        return {"args": arguments, "env": own, "cwd": self.folder / host, "text": True}

    def run(self, host, command, environment):
        return subprocess.check_output(**self.on(host, command, environment), timeout=300)

    def start(self, host, name, prefix=(), **environment):
        """A service of the file, until its health check passes."""
        service = SERVICES[name]
        environment = service["environment"] | environment
        process = subprocess.Popen(**self.on(host, [*prefix, *command_of(service)], environment))
        self.cleanup.callback(process.wait)
        self.cleanup.callback(process.send_signal, signal.SIGINT if name == "postgres" else signal.SIGKILL)
        how, *check = service["healthcheck"]["test"]
        check = self.on(host, check if how == "CMD" else ["sh", "-c", *check], environment)
        return lambda: process.poll() is None and subprocess.run(**check, check=False).returncode == 0


def command_of(service):
    command = shlex.split(service["command"]) if isinstance(service["command"], str) else service["command"]
    return ["primarysite", *command] if service["image"] == "primarysite" else command


@pytest.fixture
def hosts(platform, other_home):
    if os.geteuid() != 0 or not shutil.which("ip"):
        pytest.skip("network namespaces need root and iproute2")
    other_home.chmod(0o755)
    with contextlib.ExitStack() as cleanup:
        yield Hosts(other_home, [postgres_programs(platform, 18), redis_program(platform).parent], cleanup)


def start_postgres(hosts, account):
    """As the image's entry point does."""
    data, environment = hosts.folder / "servers" / "data", SERVICES["postgres"]["environment"]
    data.mkdir()
    os.chown(data, account.pw_uid, account.pw_gid)
    as_account = ["setpriv", f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}", "--clear-groups"]
    initdb = [
        "initdb",
        "-U",
        "postgres",
        "-D",
        data,
        "--auth-local=trust",
        *environment["POSTGRES_INITDB_ARGS"].split(),
    ]
    hosts.run("servers", [*as_account, *initdb], {})
    with (data / "pg_hba.conf").open("a") as rules, (data / "postgresql.conf").open("a") as settings:
        rules.write("host all all all scram-sha-256\n")
        settings.write(f"listen_addresses = '*'\nunix_socket_directories = '{data}'\n")
    eventually(hosts.start("servers", "postgres", as_account, PGDATA=data))
    hosts.run(
        "servers", ["psql", "-h", data, "-U", "postgres", "-f", ROOT / "deploy/database.sql"], environment
    )


@pytest.mark.slow
def test_the_services_work_across_hosts_with_only_the_two_urls(platform, hosts, simulated):
    start_postgres(hosts, pwd.getpwuid((platform.home / "postgres/data").stat().st_uid))
    eventually(hosts.start("servers", "redis"))
    urls = {key: value for key, value in SERVICES["migrate"]["environment"].items() if key.endswith("_URL")}
    for _ in range(2):
        hosts.run("servers", command_of(SERVICES["migrate"]), urls)
    checks = [hosts.start("servers", name) for name in ("scheduler", "api")]
    checks += [hosts.start("workers", name) for name in SERVICES if name.startswith("worker")]
    for is_healthy in checks:
        eventually(is_healthy, seconds=180)

    def at_the_desk(*arguments):
        return json.loads(hosts.run("desk", ["primarysite", *arguments, "--json"], urls))

    files = shutil.copytree(simulated, hosts.folder / "desk" / "files")
    assert not hosts.run("workers", ["ls", files.parent], {})
    assert at_the_desk("ingest", files, "--dataset", "far")["samples"] == 240
    at_the_desk("cohort", "create", "far", "--dataset", "far")
    at_the_desk("train", "arm-counts", "--cohort", "far", "--name", "far", "--set", "rounds=5", "--folds", 2)
    at_the_desk("predict", "far", "--dataset", "far")
    assert at_the_desk("sql", "SELECT count(*) FROM prediction") == [{"count": 240}]

    token = at_the_desk("token", "create", "desk", "--role", "submit")["token"]
    curl = ["curl", "--silent", "--fail", "--header", f"Authorization: Bearer {token}"]
    api = f"http://{SERVERS}:8750/v1"
    job = json.loads(
        hosts.run("desk", [*curl, "-F", f"files=@{files}/mutations.maf", f"{api}/ingest?dataset=web"], {})
    )
    assert (
        json.loads(hosts.run("desk", [*curl, f"{api}/jobs/{job['id']}?wait=60"], {}))["state"] == "succeeded"
    )
    status = at_the_desk("status")
    assert (status["is_up"], len(status["workers"])) == (True, 3)
