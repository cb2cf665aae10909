"""Settings, from the environment and the command line."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import tzlocal
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode
from yarl import URL

from service.access import read_scope, read_toolsets
from service.memos.models import Visibility
from service.text.dates import named_zone

_REDIS_TLS_OPTIONS = {"ssl_ca_certs", "ssl_certfile", "ssl_keyfile"}


class SettingsError(Exception):
    """One line that names the setting to fix."""


def _web_url(text: str) -> URL:
    url = URL(text)
    if url.scheme not in ("http", "https") or not url.host or re.search(r"\s", text):
        raise ValueError("must be a URL that starts with http:// or https://")
    if url.user or url.password:
        raise ValueError("must not hold a user name or password")
    return url


def site_of(text: str) -> str:
    url = _web_url(text)
    return str(url.origin()) + url.raw_path.rstrip("/").removesuffix("/api/v1").rstrip("/")


def origin_of(text: str) -> str:
    """The scheme, host and port of a URL, in one spelling."""
    return str(_web_url(text).origin())


def _origins(text: str) -> frozenset[str]:
    parts = filter(None, (part.strip() for part in text.split(",")))
    return frozenset(part if part == "*" else origin_of(part) for part in parts)


def _redis_url(text: str, known: ValidationInfo) -> str:
    """Stricter than redis-py, which reads /db1 as database 0: replicas would then silently not share their locks."""
    wrong = ValueError(
        "must look like redis://:password@host:6379/0, or start with rediss:// for TLS; "
        "percent-encode special characters in the password"
    )
    try:
        url = URL(text)
        if url.password is None and (password := known.data.get("redis_password")):
            text = str(url := url.with_password(password))
    except ValueError:
        raise wrong from None  # its own text could hold a part of the password
    lone_user = url.user and url.password is None
    if url.scheme not in ("redis", "rediss") or not url.host or url.fragment or lone_user:
        raise wrong
    if not re.fullmatch(r"/?|/\d+", url.path):
        raise wrong
    if set(url.query) - (_REDIS_TLS_OPTIONS if url.scheme == "rediss" else set()):
        raise ValueError(f"the only options are for rediss://, and are {', '.join(sorted(_REDIS_TLS_OPTIONS))}")
    return text


def _zone(name: str | None) -> ZoneInfo:
    if name:
        return named_zone(name)
    try:
        return tzlocal.get_localzone()
    except (LookupError, ValueError) as error:
        raise ValueError("this machine's time zone is unclear; set an IANA name such as Europe/Berlin") from error


_Site = Annotated[str, AfterValidator(site_of)]
_Level = Literal["debug", "info", "warn", "error"]


class Settings(BaseSettings):
    memos_url: _Site
    memos_token: str = Field("", repr=False)
    memos_public_url: _Site | None = None
    memos_timezone: Annotated[ZoneInfo, PlainValidator(_zone), Field(default=None)]
    memos_default_visibility: Annotated[Visibility, BeforeValidator(str.upper)] = "PRIVATE"
    memos_fetch_timeout: int = Field(30_000, ge=100, le=3_600_000)
    http_host: str = "127.0.0.1"
    http_port: int = Field(3000, ge=1, le=65535)
    cors_origin: Annotated[frozenset[str], NoDecode, BeforeValidator(_origins), Field(default="")]
    log_level: Annotated[_Level, BeforeValidator(lambda level: level.lower().replace("warning", "warn"))] = "info"
    cache_ttl: float = Field(60, ge=0, le=86_400)
    redis_password: str = Field("", repr=False)
    redis_url: Annotated[str, AfterValidator(_redis_url)] | None = Field(None, repr=False)
    mirror_memory_mb: int = Field(256, ge=0)
    rate_limit: int = Field(600, ge=0)
    toolsets: Annotated[frozenset[str], NoDecode, BeforeValidator(read_toolsets), Field(default="notes")]
    read_only: bool = False
    tag_scope: Annotated[tuple[str, ...], NoDecode, BeforeValidator(read_scope), Field(default="")]

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, given: dict[str, Any]) -> dict[str, Any]:
        stripped = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        exact = {"redis_password": given.get("redis_password", "")}  # Redis may have it from the same Secret
        return {name: value for name, value in (stripped | exact).items() if value != ""}

    @property
    def timeout(self) -> float:
        """Seconds for a whole call."""
        return self.memos_fetch_timeout / 1000

    @property
    def redis_place(self) -> str:
        """Which Redis database, without the password."""
        url = URL(self.redis_url or "")
        return f"{url.host}:{url.port or 6379}/{url.path.strip('/') or 0}"

    @property
    def http_url(self) -> str:
        host = f"[{self.http_host}]" if ":" in self.http_host else self.http_host
        return f"http://{host}:{self.http_port}"


def load(overrides: Mapping[str, Any], flags: Mapping[str, str] | None = None) -> Settings:
    """The environment's settings under `overrides`. `flags` names the option behind an override, for the error."""
    try:
        return Settings(**overrides)
    except ValidationError as invalid:
        problems = []
        for error in invalid.errors():
            field = str(error["loc"][0])
            problem = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
            if error["type"] == "missing":
                problem = "not set; give the address of your Memos, such as https://notes.example.org, or try --demo"
            elif field == "memos_fetch_timeout":
                problem += " (milliseconds)"
            problems.append(f"{(flags or {}).get(field, field.upper())}: {problem}")
        raise SettingsError("; ".join(problems)) from None
