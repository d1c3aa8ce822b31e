"""SeaweedFS, a real S3 server that honours conditional writes."""

import json
import os
from contextlib import contextmanager
from pathlib import Path

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.servers.processes import LOOPBACK, free_ports, running, wait_until

KEY, SECRET, BUCKET, REGION = "test-key", "test-secret", "crowd", "us-east-1"
PORTS = [
    f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]


def _use(monkeypatch, endpoint):
    """Give clients the test keys, and leave them nowhere else to look for any."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_METADATA_ENDPOINT": endpoint,  # Polars and deltalake have no switch, only an address.
        **dict.fromkeys(
            ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"), os.devnull
        ),
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


def client(endpoint):
    keys = {"aws_access_key_id": KEY, "aws_secret_access_key": SECRET}
    config = Config(retries={"max_attempts": 0}, proxies={})
    session = botocore.session.get_session()
    return session.create_client("s3", REGION, endpoint_url=endpoint, config=config, **keys)


@contextmanager
def seaweed(folder, monkeypatch):
    """Yield the endpoint of a server that has one bucket, and which the AWS settings name."""
    ports = dict(zip(PORTS, free_ports(len(PORTS)), strict=True))
    keys = [{"accessKey": KEY, "secretKey": SECRET}]
    user = {"name": "test", "credentials": keys, "actions": ["Admin"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    options = {
        **ports,
        **dict.fromkeys(("ip", "ip.bind", "s3.ip.bind"), LOOPBACK),
        "dir": folder,
        "s3.config": folder / "users.json",
        "s3.port.iceberg": 0,
        "master.telemetry": "false",
        "master.raftHashicorp": "true",  # It elects itself seconds sooner.
        "master.electionTimeout": "1s",
        "master.volumeSizeLimitMB": 256,
        "volume.max": 32,
        "volume.minFreeSpace": "10MiB",
    }
    command = ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    endpoint, log = f"http://{LOOPBACK}:{ports['s3.port']}", folder / "log"
    _use(monkeypatch, endpoint)
    try:
        with running(command, log, cwd=folder, env={"PATH": os.environ["PATH"]}) as process:
            s3 = client(endpoint)
            wait_until(lambda: _has_bucket(s3), process, log)
            yield endpoint
    finally:
        for port in ports.values():
            for socket in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                socket.unlink()


def _has_bucket(s3):
    try:
        if not s3.list_buckets().get("Buckets"):
            s3.create_bucket(Bucket=BUCKET)
        return s3.put_object(Bucket=BUCKET, Key="ready", Body=bytes(1 << 20))
    except (BotoCoreError, ClientError):
        return False
