"""How exactly is a live entry timed, with 16 streams at once?

    python benchmarks/live_timing.py

A WebSocket server in another process speaks a known time after it has heard 2 s of each stream.
"""

import asyncio
import json
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from websockets.asyncio.server import serve

import socialcue

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.recordings import write_recording

STREAMS, ITEMS, HEARD_S = 16, 64, 2.0


def delay_s(number):
    return number * 0.037 % 1.5


async def converse(socket):
    async def speak(after_s):
        await asyncio.sleep(after_s)
        await socket.send(json.dumps({"type": "response.output_text.delta", "delta": "Hello."}))
        await socket.send(json.dumps({"type": "response.done", "response": {"status": "completed"}}))

    samples, speaking = 0, None
    async for message in socket:
        event = json.loads(message)
        if event["type"] == "session.update":
            number = int(event["session"]["instructions"].split("person ")[1].split(".")[0])
            await socket.send(json.dumps({"type": "session.updated"}))
        elif event["type"] == "conversation.item.create":
            await socket.send(json.dumps({"type": "conversation.item.added"}))
        else:
            samples += len(event["audio"]) * 3 // 8
            if samples >= HEARD_S * 24_000 and not speaking:
                speaking = asyncio.create_task(speak(delay_s(number)))


def listen(ports):
    async def forever():
        async with serve(converse, "127.0.0.1", 0, max_size=None, compression=None) as server:
            ports.put(server.sockets[0].getsockname()[1])
            await server.serve_forever()

    asyncio.run(forever())


def measure(port, streams):
    item = {"axis": "when", "media": "talk.mp4", "should_speak": True}
    times = [8 + number / 100 for number in range(ITEMS)]
    items = [
        item | {"id": n, "target": f"person {n}", "at_s": at_s, "sweep_from_s": at_s - HEARD_S}
        for n, at_s in enumerate(times)
    ]
    Path("suite.json").write_text(json.dumps({"items": items}))
    model = f"openai-realtime:agent@ws://127.0.0.1:{port}/v1"
    settings = socialcue.Settings(timing="live", input=streams)
    run = socialcue.run("suite.json", model, streams, settings, socialcue.Execution(concurrency=STREAMS))
    errors_ms = [1000 * abs(each.offset_s - delay_s(int(each.id))) for each in run.outcomes()]
    repeats, flagged = run.results.usage.calls - ITEMS, sum(each.lagged for each in run.outcomes())
    print(
        f"--input {streams}: median error {np.median(errors_ms):.0f} ms, largest {max(errors_ms):.0f} ms "
        f"(target 50); of {ITEMS} items, {repeats} repeated for lag and {flagged} flagged"
    )


if __name__ == "__main__":
    ports = multiprocessing.Queue()
    multiprocessing.Process(target=listen, args=(ports,), daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["SOCIALCUE_CACHE"] = f"{scratch}/cache"
        write_recording("talk.mp4", 10, size=(640, 360))
        port = ports.get()
        for streams in ("audio", "av"):
            measure(port, streams)
