"""The settings of the WeCom application."""

from pydantic import Field, SecretStr

from bot.config import Config, PrivateUrl


class WeComSettings(Config):
    wecom_corp_id: str | None = Field(None, description="The WeCom organisation's id.")
    wecom_agent_id: int | None = Field(None, description="The WeCom application's id.")
    wecom_secret: SecretStr | None = Field(None, description="The WeCom application's secret.")
    wecom_api_url: PrivateUrl = Field("https://qyapi.weixin.qq.com", description="The origin of WeCom's API.")
