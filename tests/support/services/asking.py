"""Put one request to a route, as the engine would but with no retries."""

import asyncio

from socialcue.core.calls import Cut
from socialcue.core.settings import Settings
from socialcue.core.spec import Spec
from socialcue.media.clip import ClipRef, Rendering
from socialcue.media.cutter import cut
from socialcue.media.inspect import identify
from socialcue.models import open_model
from socialcue.models.base import Access, Request


def model_of(spec, **access):
    return open_model(Spec.parse(spec), Access(**access))


def clip_of(path, end_s=None, **settings):
    source = identify(path)
    rendering = Rendering.of(source.info, Settings(**settings))
    return cut(ClipRef(source=source, cut=Cut(end_s=end_s), rendering=rendering))


def ask_all(model, requests):
    async def main():
        await model.start()
        try:
            return await asyncio.gather(*(model.send(model.pack(request)) for request in requests))
        finally:
            await model.close()

    return asyncio.run(main())


def ask(model, clip=None, task="who", prompt="Who speaks?", **fields):
    model = model_of(model) if isinstance(model, str) else model
    return ask_all(model, [Request(task, prompt, clip, **fields)])[0]
