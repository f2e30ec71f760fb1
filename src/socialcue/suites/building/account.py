"""Say what was kept of a recording's voices and faces, and why the rest was not."""

from collections import Counter
from collections.abc import Sequence
from math import inf

from socialcue.faces.views import View
from socialcue.recordings.conversation import Conversation
from socialcue.speech.spans import covered_s, joined, length_s


def voices_account(conversation: Conversation) -> str:
    speech_s, named_s = (
        covered_s(joined(run for line in lines for run in line.runs), 0, inf)
        for lines in (conversation.lines, [line for line in conversation.lines if line.speaker])
    )
    count, share = len(conversation.speakers), named_s / (speech_s or 1)
    if count < 2:
        gallery = " Videos of one person each need one folder, and --align if their lengths differ."
        return (
            f"No two voices could be told apart. If several people speak, name them in {conversation.saved}."
            + gallery * conversation.has_picture
        )
    kept = f"{count} voices hold {share:.0%} of the speech."
    rest = " The rest overlaps, is too short, or is too like two voices, and its speaker is unknown."
    return kept + rest * (named_s < 0.995 * speech_s)


def faces_account(conversation: Conversation, views: Sequence[View]) -> str:
    if not views:
        return "No two faces stay in one steady picture, so nobody is named by place and there are no twins."
    places: dict[str, dict[str, None]] = {}
    for faces in conversation.seating.bound.values():
        for speaker, face in faces.items():
            places.setdefault(speaker, {})[face.place] = None
    share = sum(length_s(view.span) for view in views) / conversation.duration_s
    sentences = [
        f"Up to {max(len(view.faces) for view in views)} faces stay put, for {share:.0%} of its length."
    ]
    if places:
        bound = (f"{speaker} ({' or '.join(own)})" for speaker, own in places.items())
        sentences.append(f"Bound to a face: {', '.join(bound)}.")
    if unbound := [speaker for speaker in conversation.speakers if speaker not in places]:
        sentences.append(f"No face's lips surely fit {', '.join(unbound)} (a place in --cast can bind them).")
    return " ".join(sentences)


def twins_account(skipped: Counter[str]) -> list[str]:
    reasons = "; ".join(f"{count} {reason}" for reason, count in skipped.most_common())
    return [f"Utterances that gave no twins: {reasons}."] if skipped else []
