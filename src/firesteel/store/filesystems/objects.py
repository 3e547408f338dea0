"""Arrow's clients of object stores, set up from Hadoop's settings."""

import os
from collections.abc import Mapping
from datetime import timedelta

from pyarrow import fs

from firesteel.core.errors import StorageError

_ATTEMPTS = 3


def s3(bucket: str, settings: Mapping[str, str], seconds: float) -> fs.FileSystem:
    def setting(name: str, default: str = "") -> str:
        return settings.get(f"fs.s3a.bucket.{bucket}.{name}") or settings.get(f"fs.s3a.{name}") or default

    for name in ("encryption.algorithm", "server-side-encryption-algorithm"):
        if setting(name, "AES256") != "AES256":
            raise StorageError(
                f"fs.s3a.{name} cannot be honoured without Spark. Make it the bucket's default, and unset it."
            )
    endpoint = setting("endpoint") or _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
    if endpoint == "s3.amazonaws.com":  # Spark sets this one, which serves no particular region.
        endpoint = ""
    region = setting("endpoint.region") or _variable("AWS_REGION", "AWS_DEFAULT_REGION")
    is_plain = setting("connection.ssl.enabled").lower() == "false" and not endpoint.startswith("https:")
    return fs.S3FileSystem(
        access_key=setting("access.key") or None,
        secret_key=setting("secret.key") or None,
        session_token=setting("session.token") or None,
        anonymous=setting("aws.credentials.provider").endswith(".AnonymousAWSCredentialsProvider")
        and not setting("access.key"),
        role_arn=setting("assumed.role.arn") or None,
        region=region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket)),
        endpoint_override=endpoint.split("://")[-1].rstrip("/") or None,
        scheme="http" if is_plain or endpoint.startswith("http:") else "https",
        force_virtual_addressing=setting("path.style.access").lower() == "false",
        connect_timeout=seconds / _ATTEMPTS,
        request_timeout=seconds / _ATTEMPTS,
        retry_strategy=fs.AwsStandardS3RetryStrategy(_ATTEMPTS),
    )


def google(bucket: str, settings: Mapping[str, str], seconds: float) -> fs.FileSystem:
    scheme, _, endpoint = settings.get("fs.gs.storage.root.url", "").rpartition("://")
    return fs.GcsFileSystem(
        anonymous=settings.get("fs.gs.auth.type") == "UNAUTHENTICATED",
        project_id=settings.get("fs.gs.project.id"),
        scheme=scheme or "https",
        endpoint_override=endpoint.rstrip("/") or None,
        retry_time_limit=timedelta(seconds=max(seconds, 1)),
    )


def azure(authority: str, settings: Mapping[str, str], seconds: float) -> fs.FileSystem:
    container, _, host = authority.partition("@")
    account, _, domain = host.partition(".dfs.")
    if not (container and domain):
        raise ValueError("the address must be abfss://container@account.dfs.core.windows.net/path")

    def setting(name: str) -> str | None:
        return settings.get(f"fs.azure.{name}.{host}") or settings.get(f"fs.azure.{name}")

    return fs.AzureFileSystem(
        account,
        account_key=setting("account.key"),
        sas_token=setting("sas.fixed.token"),
        blob_storage_authority=f".blob.{domain}",
        dfs_storage_authority=f".dfs.{domain}",
    )


def _variable(*names: str) -> str:
    return next(filter(None, map(os.environ.get, names)), "")


STORES = {"s3": s3, "s3a": s3, "s3n": s3, "gs": google, "gcs": google, "abfs": azure, "abfss": azure}
