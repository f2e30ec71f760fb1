"""The model servers of SocialOmni's authors: `POST /analyze` with a video and a question."""

import json

import httpx2

from socialcue.core.questions import Reply
from socialcue.core.responses import Usage
from socialcue.core.spec import Spec
from socialcue.models import fitting
from socialcue.models.base import Request, reply_of
from socialcue.models.remote import EncodedRequest, RemoteModel, parsed
from socialcue.routes.base import Access, Needs
from socialcue.routes.keys import Vendor
from socialcue.routes.params import for_service


class AnalyzeModel(RemoteModel[httpx2.Request]):
    usual_fix = (
        "Set use_audio_in_video for this model in the server's config.yaml. MiniOmni2 and Baichuan-Omni-1.5 "
        "hear only the first 30 s, and MiniOmni2 sees one frame: test them as they are with --no-probe."
    )

    def __init__(self, spec: Spec, access: Access) -> None:
        super().__init__(spec, access, Vendor())

    def form(self, needs: Needs) -> str:
        return "MP4" if needs.picture else "black MP4" if needs.sound else "text, with a black and silent MP4"

    def encode(self, request: Request) -> EncodedRequest[httpx2.Request]:
        clip, params = request.clip, for_service(request.params)
        if params and request.task != "judge":
            self.warn_once(
                f"{self.spec.label} is sent {', '.join(params)}, but the authors' servers take such settings "
                "only from their own config.yaml."
            )
        # Some servers ignore the flags, so the clip itself holds only what is meant to be perceived.
        video = clip.mp4() if clip and clip.has_picture else fitting.on_black(clip)
        fields = {
            **params,
            "question": "\n\n".join(filter(None, (request.system, request.prompt))),
            "use_video": bool(clip and clip.has_picture),
            "use_audio": bool(clip and clip.has_sound),
            "visual_mask": False,
        }
        texts = {
            name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()
        }
        form = httpx2.Request("POST", self.url, data=texts, files={"video": ("clip.mp4", video, "video/mp4")})
        form.read()  # Encoded here, and not on the event loop.
        return EncodedRequest(form)

    def connect(self, http: httpx2.AsyncClient) -> None:
        if self.credentials.variable:
            http.headers["authorization"] = f"Bearer {self.credentials.key}"
        http.headers.update(self.credentials.headers)

    async def exchange(self, body: httpx2.Request) -> Reply:
        url = f"{self.url.removesuffix('/analyze')}/analyze"
        headers = {"content-type": body.headers["content-type"]}
        assert self._http
        response = await self._http.post(url, content=body.content, headers=headers)
        answer = parsed(response.text, response.status_code, response.headers)["answer"]
        return reply_of(answer, "stop", Usage())
