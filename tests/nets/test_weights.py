import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zipfile import ZipFile

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer
from tokenizers.models import BPE

from socialcue.core.errors import InputError
from socialcue.nets import convert, embeddings
from socialcue.nets.weights import Wheel, weights, wheel_weights

FILES = {"net.txt": b"weights", "unwanted.bin": b"large"}
# The hub's client reads its address on import, so each use is a process of its own.
USE = """
import sys
from socialcue.core.errors import InputError
from socialcue.nets.weights import weights

def shout(source, folder):
    (folder / "model.bin").write_text((source / "net.txt").read_text().upper())

try:
    print((weights("maker/net", ["*.txt"], shout) / "model.bin").read_text())
except InputError as error:
    sys.exit(str(error))
"""


class _Hub(BaseHTTPRequestHandler):
    def serve(self):
        self.server.asked.append(f"{self.command} {self.path}")
        listing = {"id": "maker/net", "sha": "a" * 40, "siblings": [{"rfilename": name} for name in FILES]}
        body = FILES.get(self.path.rpartition("/")[2], json.dumps(listing).encode())
        self.send_response(200)
        for name, value in {"content-length": len(body), "etag": '"1"', "x-repo-commit": "a" * 40}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_GET = do_HEAD = serve  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("SOCIALCUE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "weights"


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


def start_using(hub, **variables):
    environment = {**os.environ, "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", **variables}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", USE], env=environment, text=True, **pipes)


@pytest.mark.slow
def test_two_processes_download_once_and_a_third_asks_nothing(hub, cache):
    assert [use.communicate()[0] for use in [start_using(hub), start_using(hub)]] == ["WEIGHTS\n"] * 2
    assert [asked.rpartition("/")[2] for asked in hub.asked if "GET /maker" in asked] == ["net.txt"]
    assert [path.name for path in cache.iterdir() if path.is_dir()] == ["maker--net"]
    hub.asked.clear()
    assert start_using(hub).communicate()[0] == "WEIGHTS\n"
    assert hub.asked == []


def test_no_network_on_first_use_gives_one_line_with_the_remedy(hub, cache):
    (line,) = start_using(hub, HF_HUB_OFFLINE="1").communicate()[1].splitlines()
    assert "maker/net" in line
    assert f"copy {cache}" in line


def test_an_interrupted_conversion_is_not_taken_for_a_finished_one(tmp_path):
    def interrupted(source, folder):
        (folder / "model.bin").write_text("half")
        raise KeyboardInterrupt

    (tmp_path / "own").mkdir()
    with pytest.raises(KeyboardInterrupt):
        weights("own", [], interrupted)
    folder = weights("own", [], lambda source, folder: (folder / "model.bin").write_text("whole"))
    assert (folder / "model.bin").read_text() == "whole"


def test_a_users_folder_is_converted_again_when_it_changes_and_is_never_moved(tmp_path):
    def copy(source, folder):
        (folder / "model.bin").write_text((source / "net.txt").read_text())

    (own := tmp_path / "own").mkdir()
    for second, text in enumerate(["first", "second"]):
        (own / "net.txt").write_text(text)
        os.utime(own / "net.txt", (second, second))
        assert (weights(str(own), [], copy) / "model.bin").read_text() == text
    assert weights(str(own), []) == own


@pytest.mark.parametrize(("kind", "message"), [("gpt2", "not a llama model"), ("llama", "KeyError")])
def test_a_model_that_cannot_be_converted_is_named_with_the_cause(tmp_path, kind, message):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": kind}))
    save_file({"unknown": np.zeros(2, np.float32)}, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match=message):
        weights(str(tmp_path), [], convert.llama)


@pytest.mark.parametrize("broken", ["tokenizer.json", "onnx/model.onnx"])
def test_the_folder_of_a_truncated_file_is_named_with_the_remedy(monkeypatch, tmp_path, broken):
    monkeypatch.setenv("SOCIALCUE_CACHE", str(tmp_path))
    monkeypatch.setattr(embeddings, "MODEL", f"maker/{tmp_path.name}")
    folder = tmp_path / "weights" / f"maker--{tmp_path.name}"
    (folder / "onnx").mkdir(parents=True)
    Tokenizer(BPE()).save(str(folder / "tokenizer.json"))
    (folder / "onnx" / "model.onnx").write_bytes(b"\x08\x07\x12\x7fpytorch")
    (folder / broken).write_bytes((folder / broken).read_bytes()[:9])
    with pytest.raises(InputError) as raised:
        embeddings.embed(["Hello"])
    assert f"Cannot load {folder} as" in str(raised.value)
    assert "cut short or damaged, delete the folder" in str(raised.value)


def test_a_filled_cache_is_only_read(cache):
    folders = [cache / "maker--net", cache / "tiny-1.0"]
    for folder in folders:
        folder.mkdir(parents=True)
    os.utime(cache, (1, 1))
    assert [weights("maker/net", []), wheel_weights(Wheel("tiny", "1.0", "", ()))] == folders
    assert cache.stat().st_mtime == 1


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """A package with weights in it, which is the only one that pip can find."""
    path = tmp_path / "tiny-1.0-py3-none-any.whl"
    with ZipFile(path, "w") as archive:
        archive.writestr("tiny/net.bin", "weights")
        archive.writestr(
            "tiny-1.0.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\nRequires-Dist: absent",
        )
        archive.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
    settings = {"SOCIALCUE_CACHE": tmp_path / "cache", "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": tmp_path}
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    return Wheel("tiny", "1.0", hashlib.sha256(path.read_bytes()).hexdigest(), ("tiny/net.bin",))


@pytest.mark.slow
def test_weights_are_taken_from_a_wheel_once_and_only_if_it_is_the_makers(wheel, tmp_path):
    with pytest.raises(InputError, match="not its makers' file"):
        wheel_weights(wheel._replace(sha256="0"))
    with pytest.raises(InputError, match=r"pip cannot download tiny==2\.0.*No matching"):
        wheel_weights(wheel._replace(version="2.0"))
    assert (wheel_weights(wheel) / "net.bin").read_text() == "weights"
    next(tmp_path.glob("*.whl")).unlink()
    assert [path.name for path in wheel_weights(wheel).iterdir()] == ["net.bin"]
