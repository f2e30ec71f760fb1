"""Is the harness ever the slow part? Each figure is a ratio within this one run.

    python benchmarks/throughput.py [--footage VIDEO] [--only NAME ...]

It needs the ffmpeg program, to make 720p clips and as a yardstick. Without --footage the clips are synthetic.
throughput.md has the figures.
"""

import argparse
import gc
import json
import logging
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from commands import cost_of
from service import SLOTS, serving

import socialcue
from socialcue.core.timeline import Cut
from socialcue.media.clip import ClipRef, Rendering
from socialcue.media.cutter import cores
from socialcue.media.inspect import identify
from socialcue.media.master import encode_master, prefix

LATENCY_S = 0.5
BUSY = socialcue.Execution(concurrency=SLOTS, probe=False)
FFMPEG = ["ffmpeg", "-nostdin", "-y", "-v", "error"]


@cache
def footage(seconds):
    """720p H.264 at 1 Mbit/s with AAC, as a video site serves it."""
    picture = (
        ["-stream_loop", "-1", "-i", ARGUMENTS.footage]
        if ARGUMENTS.footage
        else ["-f", "lavfi", "-i", "testsrc2=s=1280x720"]
    )
    sound = ["-f", "lavfi", "-i", "anoisesrc=c=pink:a=0.1:r=44100", "-map", "0:v", "-map", "1:a", "-ac", "2"]
    coding = ["-vf", "scale=1280:720,setsar=1,fps=30", "-preset", "fast", "-b:v", "1M", "-pix_fmt", "yuv420p"]
    subprocess.run([*FFMPEG, *picture, *sound, *coding, "-t", str(seconds), f"{seconds}.mp4"], check=True)
    return Path(f"{seconds}.mp4")


def distinct_clips(count, original=None):
    """Copies of an MP4 file, or clips of 10, 20 and 30 s. An unused box gives each a content of its own."""
    paths = [Path(f"clip-{number}.mp4") for number in range(count)]
    for number, path in enumerate(paths):
        content = (original or footage(10 + 10 * (number % 3))).read_bytes()
        path.write_bytes(content + b"\0\0\0\x10free%08d" % number)
    return paths


def suite_of(name, items):
    Path(f"{name}.json").write_text(json.dumps({"format": 1, "items": items}))
    return f"{name}.json"


def who_items(count, clips):
    options = [f'The {who} says "{what}"' for who in ("man", "woman") for what in ("yes", "no")]
    return [
        {"id": f"w{number}", "axis": "who", "media": str(clips[number % len(clips)]), "options": options}
        | {
            "question": f"Who says what, {number}?",
            "answer": "ABCD"[number % 4],
            "recording": f"r{number % 50}",
        }
        | {"tags": {"consistency": ["consistent", "inconsistent"][number % 2], "people": number % 5}}
        for number in range(count)
    ]


def timed(work, *arguments):
    started_s = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started_s


def warm_up(service, clip):
    """Pays for the imports, which are start-up and not throughput."""
    socialcue.run(
        suite_of("warm", who_items(1, [clip])), service.spec(), tempfile.mkdtemp(dir="."), None, BUSY
    )
    service.take_log()
    gc.collect()  # The imports leave a full collection due.


def busy_share(suite, first, route, **settings):
    """From first call to last, after another model's run of the `first` suite has prepared the clips."""
    settings = socialcue.Settings(judges=(), **settings)
    with serving(0) as service:
        spec, at_points = service.spec("first", route), settings.replace(timing="point")
        socialcue.run(first, spec, tempfile.mkdtemp(dir="."), at_points, BUSY)
    os.sync()
    with serving(LATENCY_S) as service:
        socialcue.run(suite, service.spec(route=route), tempfile.mkdtemp(dir="."), settings, BUSY)
        starts, ends, sizes = zip(*service.take_log(), strict=True)
    used = len(starts) * LATENCY_S / SLOTS / (max(ends) - min(starts))
    return f"{used:.1%}", f"{len(sizes)} calls of {sum(sizes) / len(sizes) / 1e6:.1f} MB"


def on_prepared_clips(route, target, quality="compact"):
    clips = distinct_clips(16)
    suite, first = suite_of("prepared", who_items(1280, clips)), suite_of("first", who_items(16, clips))
    used, calls = busy_share(suite, first, route, quality=quality)
    yield f"Prepared clips, {route}, {quality}", used, target, calls


def prepared():
    return on_prepared_clips("vllm", "95%")


def gemini():
    yield from on_prepared_clips("gemini", "95%")
    yield from on_prepared_clips("gemini", "95%", "source")


def frames():
    return on_prepared_clips("llamacpp", "90%")


def frame_sweeps():
    """No two sweeps share a span. A source of the size that is sent only shortens the first run."""
    subprocess.run([*FFMPEG, "-i", footage(30), "-s", "640x360", "-preset", "fast", "small.mp4"], check=True)
    item = {"axis": "when", "media": "small.mp4", "target": "the man", "should_speak": True}
    times_s = [21.5 + number / 200 for number in range(3 * SLOTS)]
    suite = suite_of(
        "sweeps", [item | {"id": str(at_s), "at_s": at_s, "sweep_from_s": at_s - 21} for at_s in times_s]
    )
    used, calls = busy_share(suite, suite, "llamacpp", timing="sweep")
    yield "Prepared sweeps, llamacpp", used, "90%", calls


def on_cold_clips(name, clips):
    """From the start of the run to its scores, on files that it has never seen."""
    suite = suite_of("cold", who_items(len(clips), clips))
    with serving(LATENCY_S) as service:
        warm_up(service, clips[0])
        os.sync()  # Writing the clips is no part of the run.
        began_s, cpu_s = time.time(), time.process_time()
        settings = socialcue.Settings(quality="source")
        took_s = timed(socialcue.run, suite, service.spec(), tempfile.mkdtemp(dir="."), settings, BUSY)
        cpu_s = time.process_time() - cpu_s
        starts, ends, sizes = zip(*service.take_log(), strict=True)
    used = len(sizes) * LATENCY_S / SLOTS / took_s
    checking_s, asking_s = min(starts) - began_s, max(ends) - min(starts)
    scoring_s = took_s - checking_s - asking_s
    phases = f"checking {checking_s:.2f} s, requests {asking_s:.2f} s, scoring {scoring_s:.2f} s"
    each = f"{sum(sizes) / len(sizes) / 1e6:.1f} MB and {1000 * cpu_s / len(sizes):.1f} ms of CPU a request"
    yield f"{len(clips)} distinct {name}, source, cold", f"{used:.1%}", "90%", f"{each}; {phases}"


def cold():
    return on_cold_clips("clips", distinct_clips(640))


def copies():
    """The footage as its publisher encoded it, which must be an MP4 file. This needs no ffmpeg program."""
    return on_cold_clips("copies", distinct_clips(640, Path(ARGUMENTS.footage or footage(10))))


def reference(path, settings, **span):
    source = identify(path.resolve())
    return ClipRef(source=source, cut=Cut(**span), rendering=Rendering.of(source.info, settings))


def transcode(ref):
    return prefix(encode_master(ref), ref.duration_s)


def sweep():
    settings = socialcue.Settings(fps=24, timing="sweep", judges=())
    item = {"id": "t", "axis": "when", "media": str(footage(30)), "target": "the man", "should_speak": True}
    sweeps_s, transcodes_s = [], []
    with serving(0) as service:
        warm_up(service, footage(10))
        for at_s in (22.0, 22.01, 22.02):  # A new time each round keeps the cache cold.
            suite = suite_of("sweep", [item | {"at_s": at_s, "sweep_from_s": at_s - 21}])
            sweeps_s.append(timed(socialcue.run, suite, service.spec(), "sweep", settings, BUSY))
            transcodes_s.append(timed(transcode, reference(footage(30), settings)))
            calls = len(service.take_log())
    yield (
        "A sweep at 24 fps, in transcodes",
        f"{min(sweeps_s) / min(transcodes_s):.2f}",
        "1.5",
        f"{calls} prefixes",
    )


def transcoding():
    def ours(path):
        transcode(reference(path, socialcue.Settings()))

    def theirs(path):
        picture = ["-vf", "fps=5,scale=640:-2", "-preset", "veryfast", "-tune", "zerolatency", "-crf", "26"]
        sound = ["-ac", "1", "-ar", "16000", "-b:a", "48k", "-aac_coder", "fast", "-aac_pns", "0"]
        subprocess.run(
            [*FFMPEG, "-i", path, *picture, *sound, "-movflags", "faststart", f"out-{path}"], check=True
        )

    clips = distinct_clips(18)
    with ThreadPoolExecutor(cores()) as pool:
        rounds = [[timed(list, pool.map(work, clips)) for work in (ours, theirs)] for _ in range(2)]
    ours_s, theirs_s = map(min, zip(*rounds, strict=True))
    yield "Transcoding, speed against ffmpeg", f"{theirs_s / ours_s:.2f}", "1.2", f"{cores()} workers each"


def command(suite, spec, out):
    return cost_of("run", suite, "--model", spec, "--out", out, "--no-probe", "--concurrency", str(SLOTS))


def scale():
    subprocess.run([*FFMPEG, "-i", footage(10), "-t", "2", "-s", "320x180", "short.mp4"], check=True)
    with serving(0) as service:
        runs = {
            count: (suite_of(f"s{count}", who_items(count, ["short.mp4"])), service.spec(), f"s{count}")
            for count in (1, 2000, 20_000)
        }
        _, (small_s, _, small_mb), (large_s, _, large_mb) = (command(*run) for run in runs.values())
        service.take_log()
        os.environ["SOCIALCUE_CACHE"] = "empty-cache"
        one_s, all_s = (min(command(*runs[count]).wall_s for _ in range(3)) for count in (1, 2000))
        calls, clips = len(service.take_log()), len(list(Path("empty-cache").glob("clips/*")))
    yield "20,000 items against 2,000, time", f"{large_s / small_s:.1f}", "11", ""
    yield (
        "20,000 items against 2,000, memory",
        f"{large_mb / small_mb:.2f}",
        "1.5",
        f"{large_mb:.0f} MB; target 500",
    )
    yield (
        "Resuming 2,000 items against one",
        f"{all_s / one_s:.2f}",
        "3",
        f"{calls} calls, {clips} clips prepared",
    )
    yield (
        "The store, KB a call",
        f"{Path('s2000/calls.sqlite').stat().st_size / 2000 / 1000:.2f}",
        "5",
        "its item included",
    )


if __name__ == "__main__":
    rows = (prepared, gemini, frames, frame_sweeps, copies, cold, sweep, transcoding, scale)
    parts = {part.__name__: part for part in rows}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--footage", type=os.path.abspath)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    ARGUMENTS = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["SOCIALCUE_CACHE"] = f"{scratch}/cache"
        os.environ["GEMINI_API_KEY"] = "none"
        print(f"{'Work':<38}{'Reached':>8}{'Target':>8}")
        for name in ARGUMENTS.only:
            for work, reached, target, remark in parts[name]():
                print(f"{work:<38}{reached:>8}{target:>8}  {remark}", flush=True)
