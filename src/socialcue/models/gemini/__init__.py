"""Google's Gemini API, through google-genai."""

from socialcue.models.gemini.model import GeminiModel

__all__ = ["GeminiModel"]
