"""The `[serve]` table of the settings file."""

import json
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    model_validator,
)
from pydantic_settings import NoDecode

from codecite.settings import SettingsTable


def _split(value: object) -> object:
    """A variable gives a list with commas, or as JSON."""
    if not isinstance(value, str):
        return value
    if value.startswith("["):
        return json.loads(value)
    return [part.strip() for part in value.split(",") if part.strip()]


def _fits_a_header(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if not (text and text.isascii() and text.isprintable()):
        raise ValueError("a secret is one or more printable ASCII characters")
    return SecretStr(text)


Secret = Annotated[SecretStr, AfterValidator(_fits_a_header)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Words = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class Token(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    name: str
    """Stands for the token in logs."""
    token: Secret
    admin: bool = False
    repos: frozenset[str] | None = None
    """None means every repository."""


class ServeSettings(SettingsTable):
    table = "serve"

    api_token: Secret | None = None
    """One admin token for every repository."""
    tokens: tuple[Token, ...] = ()

    roots: Annotated[tuple[Folder, ...], NoDecode, BeforeValidator(_split)] = ()
    git_hosts: Words = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")
    git_schemes: Words = ("https",)

    max_body_bytes: int = Field(default=2_000_000, ge=1)
    max_answers: int = Field(default=64, ge=1)
    requests_per_minute: int = Field(default=600, ge=1)

    webhook_secret: Secret | None = None
    poll_seconds: float | None = Field(default=None, ge=1)
    keep_days: float = Field(default=90, gt=0)
    """How long conversations, saved answers and finished jobs are kept."""
    shutdown_seconds: int = Field(default=20, ge=1)

    @property
    def all_tokens(self) -> tuple[Token, ...]:
        if self.api_token is None:
            return self.tokens
        return (Token(name="admin", token=self.api_token, admin=True), *self.tokens)

    def is_shared(self, token_name: str | None) -> bool:
        """Whether this is `api_token`, which stands for everyone and not for one person."""
        return self.api_token is not None and token_name == self.all_tokens[0].name

    @model_validator(mode="after")
    def _tokens_differ(self) -> Self:
        tokens = self.all_tokens
        if min(len({t.name for t in tokens}), len({t.token for t in tokens})) < len(tokens):
            raise ValueError("two tokens have the same name or the same secret")
        return self
