"""The JSON that speech services write."""

import re

from socialcue.core.errors import InputError
from socialcue.files.text import json_in
from socialcue.transcripts.builder import TranscriptBuilder
from socialcue.transcripts.services.entries import Fragment, add_entries
from socialcue.transcripts.services.shapes import recognise

# Only the head is searched, and most services fill that with the whole text. These fields come before it.
_SIGNS = (
    ("results", "alternatives", "transcript|content"),
    ("results", "transcripts", "transcript"),
    ("BeginOffsetMillis", "Transcript|Categories"),
    ("combinedRecognizedPhrases|recognizedPhrases|combinedPhrases|monologues|full_transcript",),
    ("transcript_object",),
    ("call_id", "call_status", "transcript"),
    ("audio_url", "status", "text"),
    ("language_code", "language_probability", "text"),
)


def recognises(head: str) -> bool:
    text = json_in(head) or ""
    return any(all(re.search(rf'"(?:{field})"\s*:', text) for field in fields) for fields in _SIGNS)


def read(builder: TranscriptBuilder, document: object) -> bool:
    """Take the speech from a parsed file. False if no service writes that shape."""
    match document:
        case {"status": "error" | "queued" | "processing" as status}:
            raise InputError(
                f"{builder.path} is a job whose status is {status!r}. Save the result of a job that finished."
            )
    if not (recognised := recognise(document)):
        return False
    service, found = recognised
    entries: list[Fragment] = []
    try:
        for entry in found:
            entries.append(entry)  # one by one, so that the count says where a fault is
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        fault = (
            f"{error} is missing" if isinstance(error, KeyError) else "a field has the wrong kind of value"
        )
        raise InputError(
            f"{builder.path}, entry {len(entries) + 1}: {fault}. Save the output of {service} unchanged."
        ) from None
    if entries and all(entry.start is None for entry in entries):
        raise InputError(f"{builder.path} has no times. Ask {service} for the time of each word.")
    add_entries(builder, entries)
    return True
