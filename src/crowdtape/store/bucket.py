"""A store's files on S3, or on any server that speaks its protocol and has conditional writes.

botocore alone reads the AWS settings and finds credentials. Polars and `deltalake` are handed what
it found, so all three act as one user on one server.
"""

import io
import os
from collections.abc import Iterable
from typing import Any

import botocore.session
import polars as pl
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from crowdtape.errors import StoreError
from crowdtape.store.address import Address
from crowdtape.store.folder import PARQUET
from crowdtape.store.lease import Lease, Seen

CONFIG = Config(
    connect_timeout=10,
    retries={"mode": "standard"},
    # Many servers other than Amazon's know nothing of the newer checksums.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
OVERTAKEN = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")


class Bucket:
    """The objects under one prefix."""

    remedy = "Check the bucket's name, AWS_ENDPOINT_URL, the region and your keys' permissions"

    def __init__(self, root: Address) -> None:
        self.root = root
        self._bucket, _, self._prefix = f"{root}/".removeprefix("s3://").partition("/")
        session = botocore.session.get_session()
        try:
            self._keys = session.get_credentials()
            if not self._keys:
                raise NoCredentialsError
            # botocore itself reads only AWS_DEFAULT_REGION.
            region = os.environ.get("AWS_REGION") or session.get_config_variable("region")
            self._client = session.create_client("s3", region or "us-east-1", config=CONFIG)
        except (BotoCoreError, ClientError, ValueError) as error:
            raise StoreError(
                f"Cannot open the store at {root}: {error}. Set AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, and check AWS_ENDPOINT_URL."
            ) from None

    def options(self) -> dict[str, str]:
        keys, server = self._keys.get_frozen_credentials(), self._client.meta
        return {
            "aws_access_key_id": keys.access_key,
            "aws_secret_access_key": keys.secret_key,
            **({"aws_session_token": keys.token} if keys.token else {}),
            "aws_region": server.region_name,
            "aws_endpoint_url": server.endpoint_url,
            "aws_allow_http": str(server.endpoint_url.startswith("http:")).lower(),
        }

    def read(self, name: str) -> bytes | None:
        seen = self.look(name)
        return seen.content if seen else None

    def names(self, folder: str) -> list[str]:
        prefix, names, page = f"{self._prefix}{folder}/", [], dict[str, str]()
        while True:
            found = self._call("list_objects_v2", Prefix=prefix, Delimiter="/", **page)
            names += [each["Key"].removeprefix(prefix) for each in found.get("Contents", [])]
            if not found.get("IsTruncated"):
                return sorted(filter(None, names))
            page = {"ContinuationToken": found["NextContinuationToken"]}

    def write(self, name: str, content: bytes) -> None:
        self._call("put_object", Key=self._prefix + name, Body=content)

    def write_rows(self, name: str, rows: pl.DataFrame) -> int:
        rows.write_parquet(file := io.BytesIO(), **PARQUET)
        self.write(name, content := file.getvalue())
        return len(content)

    def remove(self, folder: str, names: Iterable[str]) -> None:
        for name in names:
            self._call("delete_object", Key=f"{self._prefix}{folder}/{name}")

    def lock(self, name: str, *, wait: bool = True) -> Lease:
        return Lease(self, name, wait=wait)

    def look(self, name: str) -> Seen | None:
        found = self._call("get_object", "NoSuchKey", Key=self._prefix + name)
        return Seen(found["Body"], found["ETag"]) if found else None

    def swap(self, name: str, old: Seen | None, content: bytes) -> Seen | None:
        condition = {"IfMatch": old.tag} if old else {"IfNoneMatch": "*"}
        put = self._call(
            "put_object", *OVERTAKEN, Key=self._prefix + name, Body=content, **condition
        )
        return Seen(content, put["ETag"]) if put else None

    def _call(self, operation: str, *expected: str, **arguments: Any) -> dict[str, Any]:
        """The server's answer, which is empty where it refused with an `expected` code."""
        try:
            answer = getattr(self._client, operation)(Bucket=self._bucket, **arguments)
            return {**answer, "Body": answer["Body"].read()} if "Body" in answer else dict(answer)
        except ClientError as error:
            if error.response["Error"]["Code"] in expected:
                return {}
            raise OSError(str(error).rstrip(".")) from error
        except BotoCoreError as error:
            raise OSError(str(error)) from error
