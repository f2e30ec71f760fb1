"""Make camera twins: one who item twice, with a close shot of the speaker and of a silent listener.

Both open on the same wide shot, and have the same sound, question and options.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from math import ceil, floor
from pathlib import Path
from random import Random

from socialcue.axes.who.records import WhoItem
from socialcue.core.console import progress
from socialcue.core.record import fingerprint
from socialcue.core.timeline import Span
from socialcue.faces.framing import Box, close_shot, tile_of
from socialcue.faces.places import person_at
from socialcue.faces.views import Face, View
from socialcue.media import picture
from socialcue.media.cutter import cores
from socialcue.media.editing import Crop, write_cutaways
from socialcue.media.inspect import Source
from socialcue.recordings.conversation import Conversation, on_clip
from socialcue.speech.spans import covered_s, length_s, shared_s
from socialcue.suites.building.who import Quote, WhoDraft, balanced, face_tag, quotes_to_ask, who_item

CLIPS = "twins"
"""The subfolder of a suite that holds the twins' clips."""
MOST_PAIRS = 30
"""For each recording, since every pair is rendered, and a long meeting could give thousands."""

_LONGEST_S = 20.0
_WIDE_S, _SHORTEST_WIDE_S = 4.0, 2.0
_LEAD_S, _TAIL_S = 0.3, 0.2
"""The close shot starts this long before the utterance, and ends this long after it."""
_MOST_OTHERS = 0.1


@dataclass(frozen=True)
class Pair:
    """Two twins, before their clips are rendered."""

    item: WhoItem
    """The item that both ask, with its right option first, on the clock of the clips."""
    source: Source
    clip: Span
    cut_s: float
    people: tuple[Face, Face]
    crops: tuple[Crop, Crop]
    """The speaker's, and then the listener's."""


def twin_pairs(conversation: Conversation, source: Source, most: int) -> tuple[list[Pair], Counter[str]]:
    """Choose the pairs of one recording. Also count the utterances that gave none, by reason."""
    skipped: Counter[str] = Counter()
    tiles = {face: tile for view in conversation.seating.bound for face, tile in _tiles(source, view)}
    waiting: list[list[Pair]] = []
    asked: Span = 0, 0
    for quote, distractors in quotes_to_ask(conversation, Counter()):
        if shared_s(quote.span, asked):
            continue
        found = _pairs(conversation, source, tiles, quote, distractors)
        if isinstance(found, str):
            skipped[found] += 1
        else:
            waiting.append(found)
            asked = quote.span
    Random(conversation.name).shuffle(waiting)
    chosen: list[Pair] = []
    # How much more often the one has been the speaker, and the other the listener, than the other way round.
    lead: Counter[tuple[Face, ...]] = Counter()
    while waiting and len(chosen) < most:
        choices = ((pair, pairs) for pairs in waiting for pair in pairs)
        pair, pairs = min(choices, key=lambda choice: lead[choice[0].people])
        if lead[pair.people] > 0:
            break
        lead.update({pair.people: 1, pair.people[::-1]: -1})
        chosen.append(pair)
        waiting.remove(pairs)
    reason = (
        f"beyond the {most} that --twins allows" if len(chosen) == most else "that would tilt the answers"
    )
    skipped[reason] += len(waiting)
    return chosen, +skipped


def twin_items(pairs: Sequence[Pair], folder: Path, skipped: Counter[str]) -> list[WhoItem]:
    """Balance the pairs of a whole suite, and render the clips that `folder` does not yet hold."""
    drafts = []
    for pair in pairs:
        speaker, listener = (face.place for face in pair.people)
        drafts.append(WhoDraft(frozenset((speaker, listener)), {speaker > listener: pair.item}))
    by_id = {pair.item.id: pair for pair in pairs}

    def rendered(item: WhoItem) -> Iterator[WhoItem]:
        pair = by_id[item.id]
        # Named after their content, so that a build which was stopped renders only the rest.
        names = (fingerprint([pair.source.digest, pair.clip, pair.cut_s, crop])[:12] for crop in pair.crops)
        paths = [folder.absolute() / f"{name}.mp4" for name in names]
        if missing := {path: crop for path, crop in zip(paths, pair.crops, strict=True) if not path.exists()}:
            write_cutaways(Path(pair.source.path), pair.source.info, pair.clip, pair.cut_s, missing)
        advance()
        return _twins(item, paths)

    items = balanced(drafts, skipped)
    with progress("Rendering camera twins", len(items)) as advance, ThreadPoolExecutor(cores()) as pool:
        return [twin for twins in pool.map(rendered, items) for twin in twins]


def _tiles(source: Source, view: View) -> Iterator[tuple[Face, Box]]:
    media, middle_s = Path(source.path), sum(view.span) / 2
    (image,) = picture.images(media, picture.frame_times(media, middle_s, middle_s + 0.01)[-1:], view.size)
    return ((face, tile_of(image, face.usual)) for face in view.faces)


def _twins(item: WhoItem, paths: Sequence[Path]) -> Iterator[WhoItem]:
    shots = ("speaker", "consistent"), ("listener", "inconsistent")
    for number, (path, (variant, consistency)) in enumerate(zip(paths, shots, strict=True), 1):
        tags = item.tags | {"factor": "camera", "variant": variant, "consistency": consistency}
        yield item.replace(id=f"{item.id}-{number}", twin=item.id, media=str(path), tags=tags)


def _pairs(
    conversation: Conversation,
    source: Source,
    tiles: Mapping[Face, Box],
    quote: Quote,
    distractors: Sequence[Quote],
) -> list[Pair] | str:
    """Return a pair for each listener who could be shown, or else the reason why there is none."""
    speaker, seating = str(quote.line.speaker), conversation.seating
    span = round(quote.span[0], 1), round(quote.span[1], 1)
    end_s = min(round(span[1] + _TAIL_S, 1), floor(conversation.duration_s * 10) / 10)
    close = cut_s, _ = round(span[0] - _LEAD_S, 1), end_s
    view = seating.view_of((cut_s - _SHORTEST_WIDE_S, end_s))
    if not view or cut_s < _SHORTEST_WIDE_S or end_s < span[1]:
        return "with no steady wide shot before them"
    earliest_s = max(ceil(view.span[0] * 10) / 10, end_s - _LONGEST_S)
    distractor = next((d for d in distractors if earliest_s <= d.span[0] and d.span[1] <= span[0]), None)
    if not distractor:
        return "with no utterance of a like length before them"
    # The wide shot holds the wrong words and, if it can, shows whose voice this is.
    earlier = conversation.anchors(speaker, earliest_s, cut_s)[-1:]
    from_s = min(cut_s - _WIDE_S, *(first_s - _LEAD_S for first_s, _ in (distractor.span, *earlier)))
    clip = round(max(from_s, earliest_s), 1), end_s
    faces = seating.faces((clip[0], cut_s))
    if speaker not in faces:
        return "by someone who is bound to no face"
    if covered_s(conversation.others(speaker), *close) > _MOST_OTHERS * length_s(close):
        return "with other speech in or near them"
    if faces[speaker].lips(span) != "moving":
        return "in which the speaker's lips are not seen to move"
    speaking = {line.speaker for line in conversation.lines_between(*close)}
    listeners = [
        face for name, face in faces.items() if name not in speaking and face.lips(close) == "resting"
    ]
    if not listeners:
        return "with no listener whose lips rest"
    crops = {
        face: crop
        for face in (faces[speaker], *listeners)
        if (crop := close_shot(view, face, close, tiles[face]))
    }
    pairs = []
    for listener in (face for face in listeners if face in crops and faces[speaker] in crops):
        people = faces[speaker], listener
        parts = list(product((person_at(face.place) for face in people), (quote.text, distractor.text)))
        first_s, last_s = on_clip(span, clip[0])
        item = who_item(conversation, clip, span, parts).replace(
            id=f"{conversation.name}-camera-{span[0]:.1f}",
            start_s=0.0,
            end_s=None,
            span_s=(round(first_s, 1), round(last_s, 1)),
            tags=face_tag(conversation, speaker, (clip[0], cut_s)),
        )
        pairs.append(Pair(item, source, clip, cut_s, people, (crops[people[0]], crops[listener])))
    Random(str(span)).shuffle(pairs)
    return pairs or "whose faces are too small, or too near each other, for a close shot"
