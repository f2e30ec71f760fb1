"""A small benchmark in SocialOmni's layout, with model-written records, and a stand-in for its hub."""

import hashlib
import io
import json
from pathlib import Path
from urllib.parse import unquote, urlsplit

from socialcue.suites.socialomni import REPOSITORY, REVISION
from tests.support.services.server import Response, StandIn, require


def level_1(number, **fields):
    return {
        "id": number,
        "video_path": f"video_{number}.mp4",
        "question": f"What happened in clip {number} from 0:00 to 0:01?",
        "options": ["A. Ann says hello.", "B.Bo says hello.", "C. Ann says bye.\n", "D. Bo says bye."],
        "correct_answer": "ABCD"[number % 4],
        "asr_content": "Words of the recogniser.",
        "metadata": {"consistency": "consistent", "people_count": "2"},
    } | fields


def level_2(number, answer="A", timestamp="1", reference="Good night, then.", **fields):
    return {
        "video_id": f"video_{number:04}",
        "video_file": f"video_{number:04}.mp4",
        "question_1": {
            "question": "Should the guest speak at the 1st second?",
            "timestamp": timestamp,
            "option_A": "Yes",
            "option_B": "No",
            "correct_answer": answer,
        },
        "question_2": {"question": f"What should guest {number} say?", "answer": reference},
        "full_asr": "I am off to bed. Good night, then. Sleep well.",
    } | fields


def official_files(who=(), when=(), clip=None):
    """The text of each file, by its path in the data set. `clip` stands for every video."""
    files = {}
    for folder, name, records, data, key in (
        ("data/level_1", "dataset.json", who, who, "video_path"),
        ("data/level_2", "annotations.json", when, {"data": when}, "video_file"),
    ):
        if records:
            files[f"{folder}/{name}"] = json.dumps(data)
            files |= {f"{folder}/videos/{record[key]}": clip for record in records if clip}
    return files


def write_benchmark(who=(), when=(), clip=None, folder="benchmark"):
    for name, content in official_files(who, when, clip).items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder)


class Hub(StandIn):
    """Serves one data set at its pinned revision. `refused` files give 403."""

    def __init__(self, files):
        super().__init__()
        self.files, self.refused, self.downloads = files, set(), []

    def handle(self, method, path, headers, data):
        path = unquote(urlsplit(path).path)
        if path == f"/api/datasets/{REPOSITORY}/tree/{REVISION}":
            entries = [{"path": name, "size": len(text)} for name, text in self.files.items()]
            return Response(body=[{"type": "file", "oid": "0" * 40, **entry} for entry in entries])
        name = path.removeprefix(f"/datasets/{REPOSITORY}/resolve/{REVISION}/")
        require(name in self.files, "Not Found", 404)
        require(name not in self.refused, "Forbidden", 403)
        self.downloads += [name] * (method == "GET")
        body = self.files[name]
        etag = hashlib.sha1(body if isinstance(body, bytes) else body.encode()).hexdigest()
        return Response(body=body, headers={"x-repo-commit": REVISION, "etag": f'"{etag}"'})

    def __enter__(self):
        super().__enter__()
        handler = self._server.RequestHandlerClass

        class WithHead(handler):
            def do_HEAD(self):  # noqa: N802
                stream, self.wfile = self.wfile, io.BytesIO()
                self.serve()
                written, self.wfile = self.wfile.getvalue(), stream
                stream.write(written[: written.index(b"\r\n\r\n") + 4])

        self._server.RequestHandlerClass = WithHead
        return self
