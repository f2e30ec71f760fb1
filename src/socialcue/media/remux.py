"""Pass a whole clip on without decoding it, less its metadata and its other tracks."""

from pathlib import Path

from av.container import OutputContainer

from socialcue.media.clip import Clip, ClipRef
from socialcue.media.encode import write_mp4
from socialcue.media.inspect import opened, picture_stream, sound_stream

_NEEDED = {
    b"": (b"ftyp", b"moov", b"mdat"),
    b"moov": (b"mvhd", b"trak"),
    b"trak": (b"tkhd", b"edts", b"mdia"),
    b"mdia": (b"mdhd", b"hdlr", b"minf"),
}
"""The boxes of an MP4 file that are kept, by the box that holds them."""
_TRACK_NAME_AT = 32


def can_remux(ref: ClipRef) -> bool:
    """Only a whole clip can be copied: a copy that stops early would carry frames from after the cut."""
    info, cut, rendering = ref.source.info, ref.cut, ref.rendering
    whole = cut.start_s == 0 and cut.floor_s is None and ref.end_s >= info.duration_s
    return whole and info.portable and rendering.fps is None and not rendering.masked


def remux(ref: ClipRef) -> Clip:
    info, rendering = ref.source.info, ref.rendering

    def fill(output: OutputContainer) -> None:
        with opened(Path(ref.source.path)) as source:
            wanted = (rendering.picture and picture_stream(source), rendering.sound and sound_stream(source))
            streams = [stream for stream in wanted if stream]
            copies = {stream.index: output.add_stream_from_template(stream, True) for stream in streams}
            for packet in source.demux(streams):
                if packet.size:
                    packet.stream = copies[packet.stream_index]
                    output.mux_one(packet)

    # Blanking the metadata in place is some twenty times quicker than copying each packet.
    is_all_sent = info.tracks == rendering.sound + rendering.picture
    data = (is_all_sent and _blanked(Path(ref.source.path))) or write_mp4(fill)
    size, fps = (info.size, info.fps) if rendering.picture else (None, None)
    return Clip(data, info.duration_s, rendering.sound, size, fps)


def _blanked(path: Path) -> bytes | None:
    """The file with every box that playing does not need made empty. None unless it is a plain MP4."""
    data = bytearray(path.read_bytes())
    is_mp4 = data[4:8] == b"ftyp" and data[8:12] != b"qt  "
    return bytes(data) if is_mp4 and _blank_boxes(data, 0, len(data), b"") else None


def _blank_boxes(data: bytearray, at: int, end: int, parent: bytes) -> bool:
    while at < end:
        size, kind = int.from_bytes(data[at : at + 4]), bytes(data[at + 4 : at + 8])
        if not 8 <= size <= end - at or kind == b"mvex":  # Very large, broken, or in fragments.
            return False
        if kind not in _NEEDED[parent]:
            data[at + 4 : at + size] = b"free".ljust(size - 4, b"\0")
        elif kind in _NEEDED and not _blank_boxes(data, at + 8, at + size, kind):
            return False
        elif kind == b"hdlr":
            data[at + _TRACK_NAME_AT : at + size] = bytes(max(size - _TRACK_NAME_AT, 0))
        elif kind in (b"mvhd", b"tkhd", b"mdhd"):
            dates = 16 if data[at + 8] else 8  # When it was made and changed, in either version of the box.
            data[at + 12 : at + 12 + dates] = bytes(dates)
        at += size
    return True
