"""A scripted voice agent on loopback, which speaks all three wires. Its URL's query is its script.

It takes any loud sound for speech, and replies in speech once it has heard `wait` seconds of quiet.
"""

import asyncio
import base64
import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np
from pydantic import BaseModel, ConfigDict
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from socialcue.agents.wires.messages import frame_class, pipecat_frame
from socialcue.agents.wires.samples import from_mulaw, to_mulaw
from socialcue.media.sound import to_pcm
from tests.support.speech import voice


class Script(BaseModel):
    model_config = ConfigDict(extra="ignore")

    wait: float = 0.5
    reply: float = 1.2
    """Seconds of sound, sent all at once. With 0 it is mute."""
    padding: float = 0
    """Seconds of silence before that sound."""
    hiss: float = 0
    """The level of noise in the padding."""
    piece: float = 0
    """If given, it streams its sound at the pace of speech, in messages of this many seconds."""
    tool: float = 0
    """If given, it says a holding line, and answers after this much silence. Both come with words."""
    greeting: float = 0
    yields: bool = False
    """Whether it drops its queue when the caller speaks."""
    yields_after: float = 0
    """It also does so once they have spoken for this long."""
    replies: int = 1000
    lines: int = 1000
    """It closes any call beyond so many with 1013."""
    fault: str = ""
    """`hang_up`, `drop`, `malformed`, `flood`, `huge` or `marks` at the caller's speech, or `goodbye`."""


@dataclass
class Call:
    """What one connection was sent."""

    path: str
    headers: dict
    sound: list = field(default_factory=list)
    heard_s: float = 0.0
    events: list = field(default_factory=list)
    """Twilio's messages other than sound, each with the seconds that had been heard by then."""

    @property
    def samples(self):
        return np.concatenate(self.sound)


class PcmSide:
    rate = reply_rate = 16_000
    is_ready = True

    def __init__(self, call):
        self.call = call

    def read(self, message):
        return message if isinstance(message, bytes) else None

    def sound(self, pcm):
        return [pcm]

    def clear(self):
        return '{"type": "clear"}'


class TwilioSide(PcmSide):
    rate = reply_rate = 8_000

    def read(self, message):
        event = json.loads(message)
        self.sid = self.is_ready = event.get("streamSid")
        if event["event"] == "media":
            return from_mulaw(base64.b64decode(event["media"]["payload"]))
        self.call.events.append((self.call.heard_s, event))
        return None

    def sound(self, pcm):
        return [self.message("media", payload=base64.b64encode(to_mulaw(pcm)).decode()), self.mark()]

    def mark(self):
        return self.message("mark", name="said")

    def clear(self):
        return self.message("clear")

    def message(self, event, **body):
        return json.dumps({"event": event, "streamSid": self.sid, event: body})


class PipecatSide(PcmSide):
    reply_rate = 24_000

    def read(self, message):
        frame = pipecat_frame(message)
        return frame and frame.audio.audio

    def sound(self, pcm):
        audio = {"audio": pcm, "sample_rate": self.reply_rate, "num_channels": 1}
        return [frame_class()(audio=audio).SerializeToString()]

    def words(self, text):
        return frame_class()(text={"text": text}).SerializeToString()

    def clear(self):
        return frame_class()(interruption={}).SerializeToString()


SIDES = {"twilio": TwilioSide, "pipecat": PipecatSide, "pcm": PcmSide}


class VoiceAgent:
    def __init__(self, keeps_sound=True):
        self.calls, self.keeps_sound = [], keeps_sound
        self.open_calls = self.most_at_once = 0
        self.overrides = {}
        """Laid over every script, to change the agent under the same URL."""

    def __enter__(self):
        started = threading.Event()
        for side in SIDES.values():
            voice(0, side.reply_rate)  # Decoding it in a call would make the first reply late.

        async def run():
            self._loop, self._stopped = asyncio.get_running_loop(), asyncio.Event()
            async with serve(self._serve, "127.0.0.1", 0, compression=None, close_timeout=0.2) as server:
                self.port = server.sockets[0].getsockname()[1]
                started.set()
                await self._stopped.wait()

        self._thread = threading.Thread(target=asyncio.run, args=(run(),), daemon=True)
        self._thread.start()
        started.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stopped.set)
        self._thread.join()

    def spec(self, route="pcm", speaks=None, **script):
        """`speaks` is the wire that the agent takes, if that is not the route's."""
        return f"{route}:bot@ws://127.0.0.1:{self.port}/{speaks or route}?{urlencode(script)}".rstrip("?")

    async def _serve(self, socket):
        url = urlsplit(socket.request.path)
        script = Script(**dict(parse_qsl(url.query)) | self.overrides)
        if self.open_calls >= script.lines:
            await socket.close(1013)
            return
        self.calls.append(call := Call(socket.request.path, dict(socket.request.headers)))
        self.open_calls += 1
        self.most_at_once = max(self.most_at_once, self.open_calls)
        try:
            with suppress(ConnectionClosed):
                await self._converse(socket, SIDES[url.path.strip("/")](call), script, call)
        finally:
            self.open_calls -= 1

    async def _converse(self, socket, side, script, call):
        async def say(*sound):
            pcm = to_pcm(voice(sound[0], side.reply_rate, *sound[1:])).tobytes()
            if size := 2 * round(script.piece * side.reply_rate):
                starts = range(0, len(pcm), size)
                # It keeps two pieces ahead, so that the caller's queue does not run dry.
                coming.extend(
                    (call.heard_s + (at / size - 2) * script.piece, pcm[at : at + size]) for at in starts
                )
                return
            for message in side.sound(pcm):
                await socket.send(message)

        coming, answer_s = deque(), inf
        last_sound_s, has_greeted, spoken_s, replies = None, False, 0.0, script.replies
        async for message in socket:
            pcm = side.read(message)
            if script.greeting and not has_greeted and side.is_ready:
                has_greeted = True
                await say(script.greeting)
            if not pcm:
                continue
            samples = np.frombuffer(pcm, "<i2") / np.float32(32768)
            call.sound += [samples] * self.keeps_sound
            call.heard_s = round(call.heard_s + len(samples) / side.rate, 6)
            if samples @ samples > len(samples) * 0.02**2:
                if last_sound_s is None:
                    await self._react(socket, side, script)
                last_sound_s = call.heard_s
                before_s, spoken_s = spoken_s, round(spoken_s + len(samples) / side.rate, 6)
                if before_s < script.yields_after <= spoken_s:
                    await socket.send(side.clear())
            elif (
                last_sound_s
                and script.reply
                and replies
                and call.heard_s - last_sound_s >= script.wait - 1e-6
            ):
                last_sound_s, spoken_s, replies = None, 0.0, replies - 1
                if script.tool:
                    answer_s = call.heard_s + script.reply + script.tool - 1e-6
                    await socket.send(side.words("One moment."))
                await say(script.reply, script.padding, script.hiss)
                if script.fault == "goodbye":
                    await socket.close()
            if call.heard_s >= answer_s:
                answer_s = inf
                await socket.send(side.words("It is ten dollars."))
                await say(script.reply)
            while coming and coming[0][0] <= call.heard_s:
                await socket.send(side.sound(coming.popleft()[1])[0])

    async def _react(self, socket, side, script):
        """To the start of the caller's speech."""
        if script.yields:
            await socket.send(side.clear())
        match script.fault:
            case "hang_up":
                await socket.close(reason="Bye")
            case "drop":
                socket.transport.abort()
            case "malformed":
                await socket.send('{"event": "media", "media": 7}')
            case "huge":
                await socket.send(bytes(9_000_000))
            case "flood" | "marks":
                silence = side.sound(bytes(20 * side.reply_rate))[0]
                await socket.send(silence)
                message = silence if script.fault == "flood" else side.mark()
                for _ in range(30_000):
                    await socket.send(message)
                    await asyncio.sleep(0)
