"""Download a clip of a YouTube video through yt-dlp, with its captions on the clip's clock."""

import logging
import os
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from yt_dlp import YoutubeDL
from yt_dlp.utils import YoutubeDLError, remove_terminal_sequences

from socialcue.core.errors import InputError, SocialcueError, TransientError
from socialcue.core.paths import replacing
from socialcue.core.timeline import Cut
from socialcue.media.clip import ClipRef, Rendering
from socialcue.media.encode import mux
from socialcue.media.inspect import identify
from socialcue.media.master import encode_master
from socialcue.transcripts import NoSpeechError, read_transcript, write_vtt

CLIP_S = 60.0

_QUIET = logging.getLogger("yt_dlp")
_QUIET.addHandler(logging.NullHandler())

_OPTIONS = {
    # Trying every site's pattern takes seconds. The generic one serves a mirror.
    "allowed_extractors": ["youtube.*", "generic"],
    # Picture and sound are served apart. The comma takes both files as they are: joining them needs ffmpeg.
    "format": "bv*/b,ba/b",
    "format_sort": ["lang", "res:480", "vcodec:h264", "acodec:aac"],
    "fixup": "never",
    "outtmpl": "%(format_id)s.%(ext)s",
    "skip_unavailable_fragments": False,
    # An extractor lists captions only if they are wanted, and `subtitleslangs` puts off their download.
    "writesubtitles": True,
    "writeautomaticsub": True,
    "subtitleslangs": ["-all"],
    "subtitlesformat": "vtt",
    "noplaylist": True,
    "retries": 3,
    "fragment_retries": 3,
    "socket_timeout": 30,
    "noprogress": True,
    "logger": _QUIET,
}
_CAPTION_OPTIONS = {"skip_download": True, "subtitleslangs": ["en(-[A-Z]{2})?"]}

# YouTube words a rate limit as "Video unavailable" too, so these signs are looked for first.
_PASSING = re.compile(r"not a bot|try again later|rate.?limit|captcha|too many requests", re.IGNORECASE)
_GONE = re.compile(
    r"video (?:is )?(?:unavailable|not available|no longer available|private)|private video|has been removed"
    r"|has been terminated|copyright (?:claim|grounds)|HTTP Error (?:404|410)",
    re.IGNORECASE,
)
_BARRED = re.compile(r"your (?:country|location|age)|age.restricted|members.only|channel's members", re.I)
_COOKIES = "SOCIALCUE_YOUTUBE_COOKIES"


class VideoUnavailableError(SocialcueError):
    """The video cannot be had, and asking again soon would not help."""


def fetch_clip(video: str, start_s: float, clip: Path, captions: Path) -> None:
    """Write the clip and the captions, where missing. Raise `TransientError` for a fault that may pass."""
    site = os.environ.get("SOCIALCUE_YOUTUBE_URL", "https://www.youtube.com").rstrip("/")
    clip.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=clip.parent) as scratch:
        options = {"paths": {"home": scratch}, "cookiefile": os.environ.get(_COOKIES) or None}
        page = None
        try:
            with YoutubeDL(_OPTIONS | options) as downloader:
                page = downloader.extract_info(f"{site}/watch?v={video}", process=False)
                if not clip.is_file():
                    page = downloader.process_ie_result(page)
                    _cut_clip([Path(each["filepath"]) for each in page["requested_downloads"]], start_s, clip)
                # Captions are refused more often than videos are, which must not cost the clip.
                if not captions.is_file():
                    downloader.params |= _CAPTION_OPTIONS
                    downloader.process_ie_result(page)
                    _cut_captions(min(Path(scratch).glob("*.vtt"), default=None), start_s, captions)
        except YoutubeDLError as error:
            raise _classified(str(error), has_page=page is not None) from None
        except InputError as error:
            raise TransientError(" ".join(str(error).replace(scratch + os.sep, "").split())) from None


def _classified(message: str, has_page: bool) -> SocialcueError:
    """Turn yt-dlp's message into an error that says whether the video is lost or the fault may pass.

    Only a video's page can say that it has gone. A stream that is not found has merely expired.
    """
    plain = re.sub(r"^ERROR: (?:\[\w+\] \S+: )?", "", remove_terminal_sequences(message))
    cause = re.split(r" \(caused by|\.? Use --cookies|; please report", " ".join(plain.split()))[0]
    if _PASSING.search(plain):
        return TransientError(f"{cause}. Wait, or set {_COOKIES} to a browser's cookies.txt.")
    if _BARRED.search(plain) and not has_page:
        return VideoUnavailableError(f"its video is barred from here or needs a login ({cause})")
    if _GONE.search(plain) and not has_page:
        return VideoUnavailableError(f"its video has gone ({cause})")
    return TransientError(cause)


def _cut_clip(files: list[Path], start_s: float, clip: Path) -> None:
    sources = [identify(file) for file in files]
    seen = next((source for source in sources if source.info.has_picture), None)
    heard = next((source for source in reversed(sources) if source.info.has_sound), None)
    if seen is None or heard is None:
        raise TransientError(f"what was downloaded has no {'picture' if seen is None else 'sound'}")
    if start_s >= seen.info.duration_s:
        raise VideoUnavailableError(f"its video now ends before its clip starts, at {start_s:g} s")
    end_s = min(start_s + CLIP_S, seen.info.duration_s)
    cut = Cut(start_s=start_s, end_s=end_s)
    picture = encode_master(ClipRef(source=seen, cut=cut, rendering=Rendering(picture=True, is_source=True)))
    sound = encode_master(ClipRef(source=heard, cut=cut, rendering=Rendering(sound=True, is_source=True)))
    with replacing(clip) as scratch:
        scratch.write_bytes(mux(picture.picture, sound.sound, end_s - start_s))


def _cut_captions(whole: Path | None, start_s: float, captions: Path) -> None:
    """Write the cues that lie mostly inside the clip. A file with no cue records that there are none."""
    try:
        turns = read_transcript([whole]) if whole else []
    except NoSpeechError:
        turns = []
    write_vtt(
        captions,
        (
            replace(turn, start_s=max(turn.start_s - start_s, 0), end_s=min(turn.end_s - start_s, CLIP_S))
            for turn in turns
            if turn.text and 0 <= (turn.start_s + turn.end_s) / 2 - start_s < CLIP_S
        ),
    )
