"""Settings come from flags, then `CODECITE_*` variables, then a TOML file.

A front end reads them once, and passes them to the other parts. The file is never looked for in the
current directory, which may be an untrusted repository.
"""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import platformdirs
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from codecite.errors import BadInput
from codecite.hosts import CodeHost
from codecite.textfile import decode

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MIN_BUDGET = 200
MAX_BUDGET = 2_000_000
_TABLES = ("serve", "slack")


def config_path() -> Path:
    if chosen := os.environ.get("CODECITE_CONFIG"):
        return Path(chosen).expanduser()
    home = os.environ.get("CODECITE_HOME")
    folder = Path(home).expanduser() if home else platformdirs.user_config_path("codecite")
    return folder / "config.toml"


def _read_table(table: str | None) -> dict[str, Any]:
    path = config_path()
    if not path.exists() and not os.environ.get("CODECITE_CONFIG"):
        return {}
    try:
        values = tomllib.loads(decode(path.read_bytes()).text)
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise BadInput(f"Cannot read the settings in {path}: {error}") from None
    if table is None:
        return {key: value for key, value in values.items() if key not in _TABLES}
    section = values.get(table, {})
    if not isinstance(section, dict):
        raise BadInput(f"In {path}, `{table}` must be a table: [{table}]")
    return section


class SettingsTable(BaseSettings):
    """One table of the settings file. A front end subclasses it for its own settings."""

    model_config = SettingsConfigDict(
        env_prefix="CODECITE_",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
    )
    table: ClassVar[str | None] = None

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """Read the settings. A flag that is None was not given."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            causes = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise BadInput(f"Bad setting {'; '.join(causes)}") from None
        except SettingsError as error:
            raise BadInput(f"Bad setting: {error}") from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _read_table(cls.table))


def _kind_alone(value: object) -> object:
    return {"kind": value} if isinstance(value, str) else value


class Settings(SettingsTable):
    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("codecite"))
    budget: int = Field(default=24_000, ge=MIN_BUDGET, le=MAX_BUDGET)

    llm: str | None = None
    """Unset means `none`, or the server at `llm_url` where that is set."""
    llm_url: str | None = None
    llm_api_key: SecretStr | None = None
    llm_window: int | None = Field(default=None, ge=512)
    llm_max_tokens: int = Field(default=16_000, ge=16)
    """A model's thinking counts against it."""
    llm_temperature: float | None = Field(default=None, ge=0, le=2)
    llm_effort: str | None = Field(default=None, pattern="^[a-z]+$")
    llm_timeout: float = Field(default=120, gt=0)
    ask_steps: int = Field(default=4, ge=1)
    deep_steps: int = Field(default=8, ge=1)
    deep_tokens: int = Field(default=300_000, ge=1)
    deep_seconds: float = Field(default=300, gt=0)

    embedder: str = DEFAULT_EMBEDDER
    chroma_url: str | None = None

    code_hosts: dict[str, Annotated[CodeHost, BeforeValidator(_kind_alone)]] = {}
    """By the host's name in a remote's URL. For permalinks to a company's own host."""

    max_file_bytes: int = Field(default=4_000_000, ge=1)
    max_files: int = Field(default=500_000, ge=1)
    keep_snapshots: int = Field(default=10, ge=1)

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()
