# /// script
# requires-python = ">=3.11"
# dependencies = ["pipecat-ai[websocket]==1.15.0", "faster-whisper==1.2.1", "uvicorn==0.58.0"]
# ///
"""A Pipecat bot that takes turns as a real one does, but whose lines are fixed. It needs no key.

    uv run examples/pipecat_bot.py

    twilio:bot@ws://127.0.0.1:8765/stream    Twilio's Media Streams
    pipecat:bot@ws://127.0.0.1:8765/ws       Pipecat's own frames

Each call can choose its `Settings`, in the URL's query (`?wait=0.3&greeting=on`) or in Twilio's parameters.
"""

import os

# ONNX Runtime, which runs Silero and Smart Turn, reports to its makers unless it is told first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import argparse
import asyncio
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import soundfile
import uvicorn
from fastapi import FastAPI, WebSocket, WebSocketException, status
from loguru import logger
from pipecat.audio.turn.smart_turn.local_smart_turn_v3 import LocalSmartTurnAnalyzerV3
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VAD_STOP_SECS
from pipecat.frames.frames import (
    CancelFrame,
    InputAudioRawFrame,
    TTSAudioRawFrame,
    TTSStartedFrame,
    TTSStoppedFrame,
    TTSTextFrame,
    UserStartedSpeakingFrame,
    UserStoppedSpeakingFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.audio.vad_processor import VADProcessor
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.serializers.protobuf import ProtobufFrameSerializer
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.turns.user_start import VADUserTurnStartStrategy
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy, TurnAnalyzerUserTurnStopStrategy
from pipecat.turns.user_turn_processor import UserTurnProcessor
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner
from pydantic import BaseModel, Field, ValidationError

RATE = 16_000
SPEECH = Path(__file__).parent / "speech"
WORDS = json.loads((SPEECH / "lines.json").read_bytes())
SOUNDS = {line: soundfile.read(SPEECH / f"{line}.ogg", dtype="int16")[0].tobytes() for line in WORDS}
USAGE = "wait is 0.2 to 5 or smart; role is canned, bank or meeting. The README has the other settings"
app = FastAPI(openapi_url=None, telemetry={"auto_configure": False})


class Settings(BaseModel):
    wait: Annotated[float, Field(ge=VAD_STOP_SECS, le=5)] | Literal["smart"] = 0.6
    """The seconds of silence that end the caller's turn, or `smart` to let Smart Turn decide."""
    interruptions: bool = True
    greeting: bool = False
    role: Literal["canned", "bank", "meeting"] = "canned"
    tool: Annotated[float, Field(ge=0, le=30)] = 1.0
    """The seconds for which the bank's tool call outlasts its holding line."""
    patience: Annotated[float, Field(ge=0, le=5)] = 1.2
    """The seconds more that the bank waits while an account number is read."""
    name: Annotated[str, Field(pattern=r"^\w+$")] = "Nova"
    """What it is called in a meeting."""


class Speaker(FrameProcessor):
    """Stands where a real bot has speech-to-text, a language model and text-to-speech."""

    def __init__(self, settings):
        super().__init__()
        self.settings, self._replying = settings, None

    async def reply(self):
        """Answer the turn that has just ended. This is cancelled if the caller speaks again."""
        await self.say("reply")

    async def say(self, line):
        """Send a line, and wait for as long as it takes to hear."""
        sound, words = TTSAudioRawFrame(SOUNDS[line], RATE, 1), TTSTextFrame(WORDS[line], "sentence")
        for frame in (TTSStartedFrame(), words, sound, TTSStoppedFrame()):
            await self.push_frame(frame)
        await asyncio.sleep(sound.num_frames / RATE)

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        await self.push_frame(frame, direction)
        if self._replying and isinstance(frame, UserStartedSpeakingFrame | CancelFrame):
            await self.cancel_task(self._replying)
            self._replying = None
        if isinstance(frame, UserStoppedSpeakingFrame):
            self._replying = self.create_task(self.reply())


class Bank(Speaker):
    """Takes a name, then an account number, and then looks the balance up. A stage ends with its reply."""

    stage = "name"

    async def reply(self):
        match self.stage:
            case "name":
                await self.say("ask-number")
                self.stage = "number"
            case "number":
                await asyncio.sleep(self.settings.patience)  # People pause between groups of digits.
                await self.say("ask-request")
                self.stage = "request"
            case "request":
                await self.say("hold")
                await asyncio.sleep(self.settings.tool)  # A real bot would call its tool here.
                await self.say("balance")
                self.stage = "done"
            case "done":
                await self.say("goodbye")


class MeetingAssistant(Speaker):
    """Transcribes each turn, and answers only one that holds its name."""

    LONGEST_TURN_S, RUN_UP_S = 25, 1

    def __init__(self, settings):
        super().__init__(settings)
        self._sound = bytearray()
        self._unanswered = []
        """Transcripts on their way. One outlives its reply, since a turn may go on after a pause."""

    async def reply(self):
        turn = np.frombuffer(bytes(self._sound), np.int16) / np.float32(32768)
        self._unanswered.append(
            asyncio.wrap_future(TRANSCRIBING.submit(transcribe, turn, self.settings.name))
        )
        heard = " ".join(await asyncio.shield(asyncio.gather(*self._unanswered)))
        self._unanswered.clear()
        if any(sounds_like(word, self.settings.name.lower()) for word in re.findall(r"\w+", heard.lower())):
            await self.say("acknowledge")

    async def process_frame(self, frame, direction):
        if isinstance(frame, InputAudioRawFrame):
            self._sound += frame.audio
            del self._sound[: -2 * RATE * self.LONGEST_TURN_S]
        elif isinstance(frame, UserStartedSpeakingFrame):
            del self._sound[: -2 * RATE * self.RUN_UP_S]
        await super().process_frame(frame, direction)


ROLES = {"canned": Speaker, "bank": Bank, "meeting": MeetingAssistant}
TRANSCRIBING = ThreadPoolExecutor(1)


def load_whisper(name):
    from faster_whisper import WhisperModel

    return WhisperModel(name, "cpu", compute_type="int8", cpu_threads=1)


def transcribe(samples, name):
    """Return the words of a turn. It gets 5 s of padding, since Whisper's usual 30 s take far longer."""
    whisper = app.state.whisper
    features = whisper.feature_extractor(np.pad(samples, (0, 5 * RATE)), padding=0)
    # Whisper spells a rare word better once it has seen it.
    earlier = whisper.hf_tokenizer.encode(f" A meeting with {name}.", add_special_tokens=False).tokens
    prompt = [
        "<|startofprev|>",
        *earlier,
        "<|startoftranscript|>",
        "<|en|>",
        "<|transcribe|>",
        "<|notimestamps|>",
    ]
    longest = 36 + 8 * len(samples) // RATE  # This stops a decoder that goes round in circles.
    [result] = whisper.model.generate(whisper.encode(features), [prompt], beam_size=1, max_length=longest)
    return whisper.hf_tokenizer.decode(result.sequences_ids[0])


def sounds_like(word, name):
    """Whisper spells a name by ear, so a near miss counts."""
    return word[0] == name[0] and len(word) >= len(name) and SequenceMatcher(None, word, name).ratio() > 0.65


def listening(settings):
    """The processors that decide when the caller's turn starts and ends."""
    if settings.wait == "smart":
        model = LocalSmartTurnAnalyzerV3()
        stop = TurnAnalyzerUserTurnStopStrategy(turn_analyzer=model, wait_for_transcript=False)
    else:
        # This timer starts when Silero has already heard some silence.
        rest_s = settings.wait - VAD_STOP_SECS
        stop = SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=rest_s, wait_for_transcript=False)
    start = VADUserTurnStartStrategy(enable_interruptions=settings.interruptions)
    return [
        VADProcessor(vad_analyzer=SileroVADAnalyzer()),
        UserTurnProcessor(user_turn_strategies=UserTurnStrategies(start=[start], stop=[stop])),
    ]


async def take_call(socket, serializer, parameters):
    try:
        settings = Settings.model_validate({**socket.query_params, **parameters})
    except ValidationError:
        raise WebSocketException(status.WS_1008_POLICY_VIOLATION, USAGE) from None
    if settings.role == "meeting" and app.state.whisper is None:
        raise WebSocketException(status.WS_1008_POLICY_VIOLATION, "role=meeting needs the bot's --whisper")
    transport = FastAPIWebsocketTransport(
        socket, FastAPIWebsocketParams(audio_in_enabled=True, audio_out_enabled=True, serializer=serializer)
    )
    speech = ROLES[settings.role](settings)
    # Loading the models on the event loop would hold up the other calls.
    listeners = await asyncio.to_thread(listening, settings)
    has_rtvi = isinstance(serializer, ProtobufFrameSerializer)
    worker = PipelineWorker(
        Pipeline([transport.input(), *listeners, speech, transport.output()]),
        params=PipelineParams(audio_in_sample_rate=RATE, audio_out_sample_rate=RATE),
        enable_rtvi=has_rtvi,
        enable_turn_tracking=False,
        idle_timeout_secs=None,
    )

    async def greet(*_):
        if settings.greeting:
            await speech.say("greeting")

    async def hang_up(*_):
        await worker.cancel()

    if has_rtvi:
        worker.rtvi.add_event_handler("on_client_ready", greet)
    else:
        worker.add_event_handler("on_pipeline_started", greet)
    transport.add_event_handler("on_client_disconnected", hang_up)
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()


@app.websocket("/stream")
async def twilio_call(socket: WebSocket):
    await socket.accept()
    await socket.receive_json()  # "connected"
    start = (await socket.receive_json())["start"]
    # By default it would end each call through Twilio's own service.
    local = TwilioFrameSerializer.InputParams(auto_hang_up=False)
    await take_call(
        socket, TwilioFrameSerializer(start["streamSid"], params=local), start["customParameters"]
    )


@app.websocket("/ws")
async def pipecat_call(socket: WebSocket):
    await socket.accept()
    await take_call(socket, ProtobufFrameSerializer(), {})


@app.get("/health")
async def health():
    return "ready"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--port", type=int, default=8765)
    parser.add_argument("--whisper", help="for role=meeting: a size, such as tiny, or a CTranslate2 folder")
    options = parser.parse_args()
    app.state.whisper = load_whisper(options.whisper) if options.whisper else None
    logger.configure(handlers=[{"sink": sys.stderr, "level": "WARNING"}])
    uvicorn.run(app, host="127.0.0.1", port=options.port, ws_per_message_deflate=False)
