"""A model server of SocialOmni's authors. Like some of theirs, it ignores the flags."""

from email import message_from_bytes

from tests.support.recordings import decode_frames, decode_sound
from tests.support.services.server import Call, Response, StandIn, require


class AnalyzeService(StandIn):
    def spec(self, name="omnivinci"):
        return f"analyze:{name}@{self.url}"

    def completion(self, text, call):
        return Response(body={"status": "success", "answer": text})

    def handle(self, method, path, headers, data):
        require((method, path) == ("POST", "/analyze"), "Not Found", 404)
        given = headers.get("authorization", "")
        require(self.key is None or given == f"Bearer {self.key}", f"Unauthorized: {given}", 401)
        form = message_from_bytes(f"content-type: {headers['content-type']}\r\n\r\n".encode() + data)
        fields = {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in form.get_payload()
        }
        video = fields.pop("video", None)
        body = {name: value.decode() for name, value in fields.items()}
        flags = {body.get(name) for name in ("use_video", "use_audio", "visual_mask")}
        if not (video and decode_frames(video) and body.get("question") and flags <= {"true", "false"}):
            return Response(400, {"error": "A video, a question and three flags are needed."})
        return self.respond(Call(body, body["question"], None, decode_frames(video), decode_sound(video)))
