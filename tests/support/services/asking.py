"""Put requests to a route: directly and with no retries, or as the items of a suite."""

import asyncio
import json

from socialcue.core.settings import Settings
from socialcue.core.spec import Spec
from socialcue.core.timeline import Cut
from socialcue.media.clip import ClipRef, Rendering
from socialcue.media.inspect import identify
from socialcue.models.base import Request
from socialcue.routes.base import Access
from socialcue.runs.subjects import open_route
from tests.support.clips import cut
from tests.support.recordings import write_recording


def model_of(spec, **access):
    return open_route(Spec.parse(spec), Access(**access))


def clip_of(path, end_s=None, **settings):
    source = identify(path)
    rendering = Rendering.of(source.info, Settings(**settings))
    return cut(ClipRef(source=source, cut=Cut(end_s=end_s), rendering=rendering))


def ask_all(model, requests):
    async def session():
        await model.start()
        try:
            return await asyncio.gather(*(model.send(model.pack(request)) for request in requests))
        finally:
            await model.close()

    return asyncio.run(session())


def ask(model, clip=None, task="who", prompt="Who speaks?", **fields):
    model = model_of(model) if isinstance(model, str) else model
    return ask_all(model, [Request(task, prompt, clip, **fields)])[0]


def write_suite(folder, *axes):
    """One item for each axis named, on a generated recording."""
    write_recording(folder / "call.mp4", 2)
    who = {"question": "Who orders tea?", "options": ["Ana", "Ben", "Cho", "Dev"], "answer": "A"}
    when = {"at_s": 1.5, "target": "the waiter", "should_speak": True, "reference": "Coming right up."}
    fields = {"who": {**who, "transcript": "Ana: A tea, please."}, "when": when}
    items = [{"id": axis, "axis": axis, "media": "call.mp4", **fields[axis]} for axis in axes]
    (folder / "suite.json").write_text(json.dumps({"format": 1, "name": "cafe", "items": items}))
    return folder / "suite.json"
