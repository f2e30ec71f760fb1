"""Tell a service's errors apart by what should happen next: wait, give up the request, or stop the run."""

import json
import re
import time
from collections.abc import Container, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from socialcue.core.errors import CallError, ServiceError, SocialcueError, ThrottledError, TransientError
from socialcue.routes.keys import Credentials

MALFORMED = (AttributeError, LookupError, RecursionError, TypeError, ValueError)
"""What reading JSON of the wrong shape raises."""


class HttpError(Exception):
    """An error as the service gave it. The status is 200 for one that came in place of a reply."""

    def __init__(self, status: int, body: Any, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(status)
        self.status, self.body, self.headers = status, body, headers or {}


class BlockedError(CallError):
    """The service's filter turned the request down. That is stored as a reply."""


class ParameterError(ServiceError):
    """The model does not take one of the parameters."""


class ErrorRule(NamedTuple):
    statuses: Container[int]
    pattern: str
    """Sought in the whole error, codes included, ignoring case."""
    kind: type[SocialcueError]
    remedy: str = ""


_ANY = range(200, 600)
_REJECTED = (200, 400, 403, 404, 422)
_KEY = "{key}"
_FUNDS = "The account is out of funds or quota. Add some or wait, then run the same command to resume."
_MODEL = "Check the model's name, and the URL."
_SMALLER = "Send less with a lower --fps or --max-side, or give the server a longer context."

# The first that matches decides.
_RULES = (
    ErrorRule(
        _REJECTED,
        r"data_?inspection_?failed|content_policy|content_filter|safety reasons|flagged|moderation",
        BlockedError,
    ),
    # OpenRouter holds back credit for the requests in flight, and frees it as they end.
    ErrorRule((402,), "in_flight_budget", ThrottledError),
    ErrorRule((402,), "", ServiceError, _FUNDS),
    ErrorRule(
        _ANY,
        r"insufficient_quota|credit_balance|spend(ing)?.(limit|cap)|billing_hard_limit|arrearage|freetieronly"
        r"|credits are depleted|(budget|key|usage).limit.exceeded|per-?day|per day \(",
        ServiceError,
        _FUNDS,
    ),
    ErrorRule((401, 403, 407), "", ServiceError, _KEY),
    ErrorRule(_REJECTED, r"api_key_invalid|invalid_api_key|api key (not valid|expired)", ServiceError, _KEY),
    ErrorRule((400,), "FAILED_PRECONDITION", ServiceError, "Check the account's billing and region."),
    ErrorRule(
        _ANY, r"model_not_found|not a valid model|model \S+ (does not exist|not found)", ServiceError, _MODEL
    ),
    ErrorRule(
        _ANY,
        r"(image|audio|video)\w*( input| inputs)? (is|are) (not|only) supported|mmproj|not a multimodal model"
        r"|support (image|audio|video|multimodal)|at most 0 (image|audio|video)|modality contain audio",
        ServiceError,
        "This model does not take that stream. Choose another --input: audio, video, or none "
        "--with-transcript heard.",
    ),
    ErrorRule((*range(300, 400), 404, 405), "", ServiceError, _MODEL),
    ErrorRule((413,), "", CallError, _SMALLER),
    ErrorRule(
        (400, 422, 429),
        r"context.(length|size|window)|maximum model length|request too large|input token count",
        CallError,
        _SMALLER,
    ),
    ErrorRule(
        (400, 422),
        r"unsupported.(parameter|value)|unknown.(parameter|name|field)|unrecognized request|extra_forbidden"
        r"|temperature|top_[pk]|max_\w*tokens|thinking|reasoning|generation_?config",
        ParameterError,
        "Change that --param, or leave it out with --param NAME=null. A judge has --judge-param.",
    ),
    ErrorRule((429,), "", ThrottledError),
    ErrorRule((200, 408, 409, 425, 499, *range(500, 600)), "", TransientError),
    ErrorRule(_ANY, "", CallError),
)


def classify(
    fault: HttpError, who: str, credentials: Credentials, own_rules: tuple[ErrorRule, ...] = ()
) -> SocialcueError:
    body = fault.body[0] if isinstance(fault.body, list) and fault.body else fault.body
    error = (body.get("error") or body) if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {"message": error}
    status = fault.status
    if status == 200 and fields.get("code") in (400, 401, 402, 429):
        status = fields["code"]
    whole = _shortened(credentials.scrub(json.dumps(error, ensure_ascii=False)), 4000)
    rules = (rule for rule in (*own_rules, *_RULES) if status in rule.statuses)
    rule = next((rule for rule in rules if re.search(rule.pattern, whole, re.IGNORECASE)), _RULES[-1])
    said = fields.get("message", whole)
    said = _shortened(credentials.scrub(str(said)), 400).rstrip(".") or "no reason given"
    heading = "sent an error inside HTTP 200" if fault.status == 200 else f"answered HTTP {fault.status}"
    message = f"{who} {heading}: {said}. {rule.remedy.replace(_KEY, credentials.remedy)}".strip()
    if issubclass(rule.kind, TransientError):
        return rule.kind(message, _delay_s(fault.headers, whole))
    return rule.kind(message)


def _shortened(text: str, most: int) -> str:
    """Shorten a text to one line, without the media or the half-masked key that a server may echo."""
    text = re.sub(r"[\w+/=-]{200,}|(?<![\w-])[\w-]+\*{3,}[\w-]*", "[hidden]", text[:100_000])
    text = " ".join(text.encode(errors="replace").decode().split())
    return text if len(text) <= most else f"{text[:most]} [...]"


def _delay_s(headers: Mapping[str, str], error: str) -> float | None:
    in_body = re.search(r'"retryDelay": "([\d.]+)s"', error)
    after = headers.get("retry-after", "")
    for value, per_s in ((headers.get("retry-after-ms", ""), 1000), (after, 1), (in_body and in_body[1], 1)):
        if value and re.fullmatch(r"\d+(\.\d+)?", value):
            return float(value) / per_s
    with suppress(ValueError):
        return max(parsedate_to_datetime(after).timestamp() - time.time(), 0)
    return None
