"""A JSON body that holds megabytes of media, made ahead of its call and sent with few copies."""

import json
import uuid
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from pybase64 import b64encode

_BLOCK_BYTES = 1 << 21


@dataclass(frozen=True)
class Base64:
    """Media in a request's body, which `JsonBody` writes as a string."""

    prefix: str
    data: bytes


@dataclass(frozen=True)
class JsonBody:
    pieces: list[bytes] = field(repr=False)

    @classmethod
    def of(cls, body: dict[str, Any]) -> "JsonBody":
        """Encode a body and splice its media in, since scanning megabytes for escapes would be slow."""
        mark, media = uuid.uuid4().hex, []

        def set_aside(part: Base64) -> str:
            media.append(b64encode(part.data))
            return part.prefix + mark

        texts = json.dumps(body, default=set_aside).encode().split(mark.encode())
        pieces = list(chain.from_iterable(zip(texts, [*media, b""], strict=True)))
        # Each piece costs a write, and joining them a copy.
        is_one_large = len(media) == 1 and len(media[0]) > _BLOCK_BYTES // 2
        return cls(pieces[:-1] if is_one_large else [b"".join(pieces)])

    @property
    def headers(self) -> dict[str, str]:
        """Give the body's type and length. Without a length it goes in chunks, which some servers refuse."""
        return {"content-type": "application/json", "content-length": str(sum(map(len, self.pieces)))}

    async def blocks(self) -> AsyncIterator[bytes]:
        """Yield the body in blocks, since asyncio copies whatever a socket does not take at once."""
        for piece in self.pieces:
            for at in range(0, len(piece), _BLOCK_BYTES):
                yield piece[at : at + _BLOCK_BYTES]
