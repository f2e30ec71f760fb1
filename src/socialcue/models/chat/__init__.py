"""The services that speak OpenAI's chat dialect: one client, and a row of data for each."""

from socialcue.models.chat.model import ChatModel

__all__ = ["ChatModel"]
