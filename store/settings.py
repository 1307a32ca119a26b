"""What an operator can set, as `NARXIS_*` environment variables."""

import base64
import ssl
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from kombu.utils.url import parse_url
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL

from narxis.core.machine import cores, memory_bytes

_BROKER_SCHEMES = ("redis://", "rediss://", "redis+socket://", "memory://")
_SHORTEST_WEBHOOK_KEY = 24


def _split(value: Any) -> Any:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


Hosts = Annotated[list[str], NoDecode, BeforeValidator(_split)]


def _followable_broker(url: str) -> str:
    """Kombu takes any other address for AMQP's, and `;` for the start of a second one."""
    if not url.startswith(_BROKER_SCHEMES) or ";" in url:
        raise ValueError("Give one address, such as redis://host:6379/0 or, for TLS, rediss://.")
    try:
        parse_url(url)
    except KeyError:
        raise ValueError("ssl_cert_reqs is `required`, `optional` or `none`.") from None
    return url


def _holding_certificates(path: Path) -> Path:
    try:
        ssl.create_default_context(cafile=path)
    except OSError:
        raise ValueError("This is not a readable file of certificates in PEM.") from None
    return path.resolve()


class Settings(BaseSettings):
    """docs/operations.md describes each one."""

    model_config = SettingsConfigDict(
        env_prefix="NARXIS_", env_ignore_empty=True, hide_input_in_errors=True, frozen=True
    )

    database_url: str | None = Field(None, repr=False)
    broker_url: Annotated[str, AfterValidator(_followable_broker)] | None = Field(None, repr=False)
    ca_file: Annotated[Path, AfterValidator(_holding_certificates)] | None = None
    data_dir: Path = Path("narxis-data")

    api_key: SecretStr | None = None
    allowed_hosts: Hosts = []

    workers: PositiveInt = Field(default_factory=lambda: min(cores(), 4))
    threads: PositiveInt | None = None
    warm_up: bool = True

    max_json_bytes: ByteSize = ByteSize(64 * 2**20)
    body_timeout: PositiveFloat = 20.0
    max_job_memory: ByteSize = Field(default_factory=lambda: ByteSize(memory_bytes() // 2))
    max_job_seconds: PositiveFloat = 7 * 86_400.0
    short_job_seconds: PositiveFloat = 2.0
    max_queue: PositiveInt = 10_000
    max_active_jobs: PositiveInt = 2_000
    max_stored_bytes: ByteSize = ByteSize(50 * 2**30)

    lease_seconds: Annotated[float, Field(ge=1)] = 15.0
    checkpoint_seconds: PositiveFloat = 10.0
    stall_seconds: PositiveFloat = 1_800.0
    max_crashes: PositiveInt = 3

    webhook_hosts: Hosts = []
    webhook_secret: SecretStr | None = None

    retention_days: PositiveFloat | None = None
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)
    ] = "info"

    @model_validator(mode="after")
    def _webhooks_can_be_signed(self) -> Self:
        if self.webhook_hosts and len(self.webhook_key) < _SHORTEST_WEBHOOK_KEY:
            raise ValueError(
                "NARXIS_WEBHOOK_HOSTS needs NARXIS_WEBHOOK_SECRET: `whsec_` and then at least "
                f"{_SHORTEST_WEBHOOK_KEY} random bytes in base64."
            )
        return self

    @property
    def webhook_key(self) -> bytes:
        secret = self.webhook_secret.get_secret_value() if self.webhook_secret else ""
        return base64.b64decode(secret.removeprefix("whsec_"))

    @cached_property
    def threads_per_job(self) -> int:
        """Twice a fair share by default, since the workers are seldom all in parallel loops."""
        return self.threads or max(1, min(cores(), 2 * cores() // self.workers))

    @property
    def database_file(self) -> Path:
        return self.data_dir.resolve() / "narxis.db"

    @property
    def database(self) -> str | URL:
        return self.database_url or URL.create("sqlite", database=str(self.database_file))
