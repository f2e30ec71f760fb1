"""Clips too large to go inline. Each is uploaded once, shared by its questions, and deleted afterwards."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2

from socialcue.core.console import log
from socialcue.core.errors import TransientError
from socialcue.models.remote import parsed
from socialcue.routes.faults import HttpError

_KEPT = 32
"""Idle uploads left for later questions. A long run would otherwise fill the account's storage."""
_PIECE_BYTES = 8 << 20
_POLL_S = (0.05, 2.0)
_DELETE_TIMEOUT_S = 20


@dataclass(frozen=True)
class LargeClip:
    digest: str
    mime_type: str
    data: bytes = field(repr=False)


class Uploads:
    def __init__(
        self, http: httpx2.AsyncClient, url: str, version: str, headers: Mapping[str, str], timeout_s: float
    ) -> None:
        self._http, self._headers, self._timeout_s = http, headers, timeout_s
        self._start_url, self._api_url = httpx2.URL(f"{url}/upload/{version}/files"), f"{url}/{version}"
        self._uploads: dict[str, asyncio.Task[str]] = {}
        self._names: dict[str, str] = {}
        self._users: Counter[str] = Counter()

    @asynccontextmanager
    async def uri(self, clip: LargeClip) -> AsyncIterator[str]:
        upload = self._uploads.get(clip.digest)
        if upload is None or (upload.done() and (upload.cancelled() or upload.exception())):
            upload = self._uploads[clip.digest] = asyncio.create_task(self._upload(clip))
        self._users[clip.digest] += 1
        try:
            # One call that gives up must not cancel the upload that others wait for.
            yield await asyncio.shield(upload)
        finally:
            self._users[clip.digest] -= 1

    async def close(self) -> None:
        for upload in self._uploads.values():
            upload.cancel()
        await asyncio.gather(*self._uploads.values(), return_exceptions=True)
        self._uploads.clear()
        await asyncio.gather(*map(self._delete, list(self._names)))

    async def _upload(self, clip: LargeClip) -> str:
        idle = [digest for digest, task in self._uploads.items() if task.done() and not self._users[digest]]
        for digest in idle[:-_KEPT]:
            del self._uploads[digest]
        # An earlier attempt at this clip may have left a file too.
        await asyncio.gather(*map(self._delete, [*idle[:-_KEPT], clip.digest]))
        async with asyncio.timeout(self._timeout_s):
            file = await self._send(clip)
            name = self._names[clip.digest] = file["name"]
            wait_s, longest_wait_s = _POLL_S
            while file.get("state") == "PROCESSING":
                await asyncio.sleep(wait_s := min(2 * wait_s, longest_wait_s))
                file = (await self._request("GET", f"{self._api_url}/{name}")).json()
        if file.get("state") == "FAILED":
            raise TransientError("Gemini could not process an uploaded clip.")
        return str(file["uri"])

    async def _send(self, clip: LargeClip) -> Any:
        """Send a clip by Google's protocol for resumable uploads, and return its file's record."""
        about = {"header-content-length": len(clip.data), "header-content-type": clip.mime_type}
        start = {"protocol": "resumable", "command": "start", **about}
        response = await self._request(
            "POST", self._start_url, start, json={"file": {"mimeType": clip.mime_type}}
        )
        # The key goes only to the host that the user named, which may be a proxy.
        url = self._start_url.copy_with(raw_path=httpx2.URL(response.headers["x-goog-upload-url"]).raw_path)
        for offset in range(0, len(clip.data), _PIECE_BYTES):
            end = offset + _PIECE_BYTES
            step = {"command": "upload" if end < len(clip.data) else "upload, finalize", "offset": offset}
            response = await self._request("POST", url, step, content=clip.data[offset:end])
        return response.json()["file"]

    async def _delete(self, digest: str) -> None:
        if name := self._names.pop(digest, None):
            try:
                await asyncio.wait_for(self._request("DELETE", f"{self._api_url}/{name}"), _DELETE_TIMEOUT_S)
            except (HttpError, httpx2.HTTPError, OSError):
                log.warning("Could not delete the upload %s. Gemini removes it within 48 hours.", name)

    async def _request(
        self, method: str, url: httpx2.URL | str, upload: Mapping[str, object] = {}, **body: Any
    ) -> httpx2.Response:
        headers = {**self._headers, **{f"x-goog-upload-{name}": str(value) for name, value in upload.items()}}
        response = await self._http.request(method, url, headers=headers, **body)
        if not response.is_success:
            parsed(response.text, response.status_code, response.headers)  # Raises the service's error.
        return response
