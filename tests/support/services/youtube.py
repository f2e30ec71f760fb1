"""GitHub's raw files and a video site, on loopback, for the real yt-dlp."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_MANIFEST = """<MPD xmlns="urn:mpeg:dash:schema:mpd:2011"
 type="static" mediaPresentationDuration="PT70S"><Period>
<AdaptationSet mimeType="video/mp4"><Representation id="v" codecs="avc1.64000a" width="192" height="108"
 bandwidth="9000"><BaseURL>/{video}/picture.mp4</BaseURL></Representation></AdaptationSet>
<AdaptationSet mimeType="audio/mp4"><Representation id="a" codecs="mp4a.40.2" bandwidth="9000">
 <BaseURL>/{video}/sound.m4a</BaseURL></Representation></AdaptationSet>{captions}</Period></MPD>"""
_CAPTIONS = """<AdaptationSet mimeType="text/vtt" lang="en"><Representation id="t" bandwidth="1">
<BaseURL>/{video}/en.vtt</BaseURL></Representation></AdaptationSet>"""


class Site:
    """`files` maps the end of a path to its bytes, or to a status and its reason."""

    def __init__(self):
        self.files, self.requests = {}, []

    def publish(self, video, picture, sound, captions=None):
        """As on YouTube, picture and sound are separate files."""
        track = _CAPTIONS.format(video=video) if captions else ""
        self.files[f"watch?v={video}"] = _MANIFEST.format(video=video, captions=track).encode()
        self.files |= {
            f"{video}/picture.mp4": picture,
            f"{video}/sound.m4a": sound,
            f"{video}/en.vtt": captions,
        }

    def __enter__(self):
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site.requests.append(self.path)
                found = next((each for end, each in site.files.items() if self.path.endswith(end)), (404,))
                status, body = ((200,), found) if isinstance(found, bytes) else (found, b"")
                self.send_response(*status)
                self.send_header("content-length", len(body))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
