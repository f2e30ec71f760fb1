"""Agents as people really run them: on a laptop, with one line, behind a token, or on another wire."""

import asyncio
import json
from contextlib import suppress

import pytest
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from socialcue.core.errors import ServiceError
from socialcue.core.results import WARNING
from tests.support.calls import call, call_each, turn
from tests.support.services.process import free_port
from tests.support.services.server import Response, StandIn
from tests.support.services.voice_agent import VoiceAgent

BRIEF = {"greeting_wait_s": 0.1, "no_response_s": 0.2}


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr("socialcue.core.limits.LAG_S", 60)
    monkeypatch.setattr("socialcue.agents.deployed._LEAD_IN_S", 0.1)


def pauses(count):
    return [turn(number, False, speech_end_s=1.3 + number / 100, at_s=1.1) for number in range(count)]


class OneLine(VoiceAgent):
    """Ends one of two calls as soon as it has both."""

    def __init__(self, ends, code):
        super().__init__()
        self.ends, self.code, self.line = ends, code, None

    async def _serve(self, socket):
        older = self.line if self.line and self.line.close_code is None else None
        if older and self.ends == "newer":
            return await socket.close(self.code)
        self.line = socket
        if older:
            await older.close(self.code) if self.code else older.transport.abort()
        return await super()._serve(socket)


@pytest.mark.parametrize(("ends", "code"), [("older", 1000), ("older", None), ("newer", 1000)])
def test_an_agent_that_hangs_up_one_call_for_another_gets_one_at_a_time(ends, code, monkeypatch, caplog):
    monkeypatch.setattr("socialcue.agents.deployed._SETTLING_S", 60)
    with OneLine(ends, code) as agent:
        run = call(pauses(3), agent.spec("twilio"), rules=BRIEF)
    assert run.results.complete
    assert "one call at once" in caplog.text


def test_an_agent_with_several_lines_is_not_forgiven_a_hang_up(monkeypatch, caplog):
    monkeypatch.setattr("socialcue.agents.deployed._SETTLING_S", 0.05)
    with VoiceAgent() as agent:
        run = call(pauses(3), agent.spec(fault="hang_up"), rules=BRIEF)
    assert (run.results.counts.failed, len(agent.calls)) == (3, 1 + 3)
    assert "one call at once" not in caplog.text


class Deaf(VoiceAgent):
    """Skips what it cannot read, as Twilio's samples do."""

    async def _serve(self, socket):
        with suppress(ConnectionClosed):
            async for message in socket:
                with suppress(ValueError):
                    json.loads(message)


def test_an_agent_that_speaks_in_no_call_is_said_to_be_on_the_wrong_route():
    with Deaf() as deaf, VoiceAgent() as agent:
        models = {route: deaf.spec(route) for route in ("pcm", "pipecat", "twilio")}
        runs = call_each([turn(0)], models | {"right": agent.spec()}, rules={"greeting_wait_s": 0.1})
    warned = {
        name for name, run in runs.items() if "route is likely wrong" in str(run.results.notes.get(WARNING))
    }
    assert warned == set(models)


def test_a_token_that_worked_once_is_said_to_be_spent(monkeypatch):
    opened, handshake = [], ServerConnection.handshake

    def refuse_after_the_first(socket, request):
        opened.append(request)
        return socket.respond(403, "") if opened[1:] else None

    monkeypatch.setattr(
        ServerConnection, "handshake", lambda socket, *_: handshake(socket, refuse_after_the_first)
    )
    with VoiceAgent() as agent, pytest.raises(ServiceError, match=r"earlier call\. Its token may be spent"):
        call(pauses(1), agent.spec("pipecat", token="once"), rules=BRIEF)


class Webhook(StandIn):
    def __init__(self, stream):
        super().__init__()
        self.stream = stream

    def handle(self, *_):
        return Response(body=f'<Response><Connect><Stream url="{self.stream}"/></Connect></Response>')


def test_a_stream_that_cannot_be_reached_is_named_with_the_url_to_give(monkeypatch):
    monkeypatch.setattr("socialcue.runs.scheduler.client.ATTEMPTS", 1)
    stream = f"127.0.0.1:{free_port()}"
    with Webhook(f"wss://{stream}/planted") as webhook, VoiceAgent() as agent:
        models = {"tunnel": f"twilio:bot@{webhook.url}", "plain": agent.spec().replace("ws:", "wss:")}
        runs = call_each(pauses(1), models, rules=BRIEF)
    tunnel, plain = (next(run.outcomes()).replies[0].error for run in runs.values())
    assert f"names a stream at {stream}" in tunnel
    assert f"twilio:bot@{webhook.url.replace('http', 'ws')}/PATH" in tunnel
    assert "planted" not in tunnel
    assert "use ws://" in plain


def test_a_sample_agent_that_names_itself_by_wss_is_called_on_its_own_port():
    async def serve_both(reader, writer):
        """One port for the webhook and the stream, as the samples have."""
        head = await reader.readuntil(b"\r\n")
        port = int(webhook.url.rpartition(":")[2]) if head.startswith(b"POST") else agent.port
        inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", port)
        inner_writer.write(head)
        await asyncio.gather(relay(reader, inner_writer), relay(inner_reader, writer))

    async def relay(reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                writer.write(data)
        writer.close()

    with Webhook("") as webhook, VoiceAgent() as agent:
        starting = asyncio.start_server(serve_both, "127.0.0.1", 0)
        server = asyncio.run_coroutine_threadsafe(starting, agent._loop).result()
        host = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        webhook.stream = f"wss://{host}/twilio"
        assert call(pauses(1), f"twilio:bot@http://{host}/voice", rules=BRIEF).results.complete
    assert len(agent.calls) == 2
