"""A clip as the parts of a chat message."""

from dataclasses import dataclass, field
from typing import Any

from socialcue.media.clip import Clip
from socialcue.models import fitting
from socialcue.models.bodies import Base64
from socialcue.models.chat.dialects import Dialect
from socialcue.routes.params import ClipParams


@dataclass
class MessageContent:
    parts: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str | None] = field(default_factory=list)
    """How the clip was made smaller."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What the request must also say for the parts to be read rightly."""


def most_frames(dialect: Dialect, params: ClipParams) -> int | None:
    """Give the most frames to send, or None for a service that takes a video."""
    return params.max_frames or dialect.max_frames if dialect.picture == "frames" else None


def content_of(clip: Clip | None, dialect: Dialect, params: ClipParams) -> MessageContent:
    content = MessageContent()
    if clip is None:
        return content
    apart = clip.has_sound and (dialect.sound == "apart" or params.sound_apart or not clip.has_picture)
    if clip.has_picture and (most := most_frames(dialect, params)):
        _add_frames(content, clip, most, dialect, params)
    elif clip.has_picture:
        # With the track left in, a server that does read it would hear everything twice.
        video, note = fitting.fitted_video(fitting.muted(clip) if apart else clip, dialect.most_bytes)
        url = Base64(dialect.video_prefix, video.mp4())
        content.parts.append({"type": "video_url", "video_url": {"url": url}})
        content.notes.append(note)
    if apart:
        sound = fitting.fitted_sound(clip, dialect.most_bytes)
        data = {"data": Base64(dialect.sound_prefix, sound.data), "format": sound.format}
        content.parts.append({"type": "input_audio", "input_audio": data})
        content.notes.append(sound.note)
    return content


def _add_frames(content: MessageContent, clip: Clip, most: int, dialect: Dialect, params: ClipParams) -> None:
    while True:
        pictures, note = fitting.fitted_jpegs(clip, most)
        size = sum(len(data) for _, data in pictures)
        if not dialect.most_bytes or size <= dialect.most_bytes or most == 2:
            break
        most = max(int(0.95 * len(pictures) * dialect.most_bytes / size), 2)
    detail = {"detail": params.image_detail} if dialect.takes_image_detail else {}
    for at_s, data in pictures:
        url = Base64("data:image/jpeg;base64,", data)
        content.parts.append({"type": "text", "text": f"[{at_s:.2f} s]"})
        content.parts.append({"type": "image_url", "image_url": {"url": url, **detail}})
    content.notes.append(note)
