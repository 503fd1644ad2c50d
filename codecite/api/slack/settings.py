"""The `[slack]` table. Slack's secrets keep the variable names that Slack's own tools use."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator
from pydantic_settings import SettingsConfigDict

from codecite.errors import BadInput
from codecite.settings import SettingsTable

_WHERE_TO_FIND = {
    "bot_token": "OAuth & Permissions > Bot User OAuth Token",
    "app_token": "Basic Information > App-Level Tokens, with the scope connections:write",
    "signing_secret": "Basic Information > App Credentials",
}


class Channel(BaseModel):
    """What a channel sets for itself. What it leaves out comes from `[slack]`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    repos: tuple[str, ...] | None = None
    allowed: tuple[str, ...] | None = None


class SlackSettings(SettingsTable):
    model_config = SettingsConfigDict(env_prefix="CODECITE_SLACK_", populate_by_name=True)
    table = "slack"

    bot_token: SecretStr | None = Field(default=None, validation_alias="SLACK_BOT_TOKEN")
    app_token: SecretStr | None = Field(default=None, validation_alias="SLACK_APP_TOKEN")
    signing_secret: SecretStr | None = Field(default=None, validation_alias="SLACK_SIGNING_SECRET")
    api_url: str = Field(default="https://slack.com/api/", pattern=r"^https?://\S+$")

    repos: tuple[str, ...] = ()
    allowed: tuple[str, ...] | None = None
    """None allows every indexed repository."""
    channels: dict[str, Channel] = Field(default_factory=dict)

    concurrency: int = Field(default=4, ge=1)
    keep_days: int = Field(default=90, ge=1)

    @field_validator("channels")
    @classmethod
    def _by_id(cls, channels: dict[str, Channel]) -> dict[str, Channel]:
        # A table under a channel's name would match nothing, and so restrict nothing.
        for key in channels:
            if not re.fullmatch(r"[CDG][A-Z0-9]+", key):
                raise ValueError(f"{key!r} is not a channel ID, such as C0123ABCD")
        return channels

    def secret(self, name: Literal["bot_token", "app_token", "signing_secret"]) -> str:
        """A secret that the caller cannot do without."""
        given: SecretStr | None = getattr(self, name)
        value = given.get_secret_value().strip() if given else ""
        # An HTTP library would refuse such a header with an error that quotes it.
        if not re.fullmatch(r"[!-~]+", value):
            fault = "holds a space or an odd character" if value else "is not set"
            raise BadInput(
                f"SLACK_{name.upper()} {fault}. Copy it from your Slack app's page: "
                f"{_WHERE_TO_FIND[name]}"
            )
        return value
