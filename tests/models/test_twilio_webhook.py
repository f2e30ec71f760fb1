import asyncio
import json
from urllib.parse import parse_qsl

import httpx2
import pytest
from twilio.request_validator import RequestValidator
from twilio.twiml.voice_response import VoiceResponse

from socialcue.agents.wires import twilio_webhook
from socialcue.agents.wires.twilio import TwilioWire
from socialcue.core.errors import ServiceError, ThrottledError, TransientError
from tests.support.services.process import free_port
from tests.support.services.server import Response, StandIn

TOKEN = "a-secret-token"
VALIDATOR = RequestValidator(TOKEN)
STREAM = "ws://127.0.0.1:9/secret"
HEADERS = {"X-Team": "secret"}


def twiml(url=STREAM, **parameters):
    response = VoiceResponse()
    response.say("Connecting you")
    stream = response.connect().stream(url=url)
    for name, value in parameters.items():
        stream.parameter(name=name, value=value)
    return Response(body=str(response))


class Webhook(StandIn):
    """Checks each post with Twilio's own validator. It repeats its last response."""

    def __init__(self, *responses):
        super().__init__()
        self.script = list(responses)

    def handle(self, method, path, headers, data):
        form = dict(parse_qsl(data.decode()))
        self.calls.append(form)
        if method != "POST" or not VALIDATOR.validate(
            self.url + path, form, headers.get("X-Twilio-Signature", "")
        ):
            return Response(403, "secret")
        return self.script.pop(0) if self.script[1:] else self.script[0]


def set_up(url, wire=None, token=TOKEN, **client):
    async def once():
        async with httpx2.AsyncClient(follow_redirects=True, trust_env=False, verify=False, **client) as http:
            return await twilio_webhook.set_up_call(url, wire or TwilioWire({}), http, token, HEADERS)

    return asyncio.run(once())


@pytest.mark.parametrize("path", ["", "/voice?b=2&a=x%20y", "/zoë's line#top"])
def test_the_post_and_the_upgrade_are_signed_and_the_stream_is_the_posted_call(path):
    wire = TwilioWire({"wait": 0.3, "To": "+12025550142"})
    with Webhook(twiml(session="a&b é", wait="1")) as webhook:
        upgrade = set_up(webhook.url + path, wire)
    (form,), start = webhook.calls, json.loads(wire.opening()[1])["start"]
    assert (form["CallSid"], form["AccountSid"]) == (start["callSid"], start["accountSid"])
    assert (form["To"], form["Direction"], form["CallStatus"]) == ("+12025550142", "inbound", "ringing")
    assert start["customParameters"] == {"session": "a&b é", "wait": "0.3", "To": "+12025550142"}
    assert upgrade.url == STREAM
    assert VALIDATOR.validate(STREAM, {}, upgrade.headers["X-Twilio-Signature"])
    assert webhook.headers[0]["X-Team"] == upgrade.headers["X-Team"] == "secret"
    assert "secret" not in repr(upgrade)


def test_a_stream_that_is_given_directly_is_signed_only_with_a_token():
    typed = f"{STREAM}?wait=0.5"
    assert (upgrade := set_up(typed)).url == typed
    assert VALIDATOR.validate(typed, {}, upgrade.headers["X-Twilio-Signature"])
    assert set_up(STREAM, token=None).headers == HEADERS


@pytest.mark.parametrize(
    ("webhook", "stream", "called"),
    [
        ("http://localhost:5050", "wss://localhost:5050/s", "ws://localhost:5050/s"),
        ("http://127.0.0.1:5050", "wss://127.0.0.1/s", "ws://127.0.0.1:5050/s"),
        ("http://[::1]:5050", "wss://[::1]/s", "ws://[::1]:5050/s"),
        ("http://agent", "wss://agent/s", "ws://agent/s"),
        ("http://bot.example.com:5050", "wss://bot.example.com:5050/s", "ws://bot.example.com:5050/s"),
        ("http://bot.example.com", "wss://bot.example.com/s", None),
        ("http://localhost:5050", "wss://localhost:8443/s", None),
        ("http://localhost:5050", "wss://tunnel.example.com/s", None),
        ("https://localhost:5050", "wss://localhost:5050/s", None),
    ],
)
def test_only_a_plain_webhook_that_names_itself_by_wss_is_called_without_tls(webhook, stream, called):
    transport = httpx2.MockTransport(lambda request: httpx2.Response(200, text=twiml(stream).body))
    upgrade = set_up(webhook, transport=transport)
    assert upgrade.url == (called or stream)
    assert VALIDATOR.validate(stream, {}, upgrade.headers["X-Twilio-Signature"])


def test_the_users_headers_do_not_go_to_a_stream_on_another_host():
    with Webhook(twiml("ws://localhost:9/stream")) as webhook:
        assert list(set_up(webhook.url).headers) == ["X-Twilio-Signature"]


def test_a_redirect_is_signed_again_but_never_followed_to_another_server():
    with Webhook(Response(307, headers={"location": "/voice/"}), twiml()) as webhook:
        assert set_up(webhook.url + "/voice").url == STREAM
    with (
        Webhook(twiml()) as other,
        Webhook(Response(307, headers={"location": other.url})) as webhook,
        pytest.raises(ServiceError, match="redirects to another address"),
    ):
        set_up(webhook.url)
    assert other.calls == []


@pytest.mark.parametrize(
    ("token", "remedy"), [(None, "set TWILIO_AUTH_TOKEN"), ("wrong", "Check TWILIO_AUTH")]
)
def test_a_refused_signature_names_the_token(token, remedy):
    with Webhook(twiml()) as webhook, pytest.raises(ServiceError, match=remedy):
        set_up(webhook.url, token=token)


def verbs(xml):
    return Response(body=f"<Response>{xml}</Response>")


@pytest.mark.parametrize(
    ("response", "kind", "cause"),
    [
        (Response(404, "secret"), ServiceError, "HTTP 404"),
        (Response(429), ThrottledError, "HTTP 429"),
        (Response(502, "secret"), TransientError, "HTTP 502"),
        (Response(307, headers={"location": "/secret"}), ServiceError, "keeps redirecting"),
        (Response(body="secret", cut_off=True), TransientError, "could not be reached"),
        (Response(body={"secret": 1}), ServiceError, "not answer with TwiML"),
        (Response(body="<html>secret</html>"), ServiceError, "not answer with TwiML"),
        (Response(body='<?xml version="1.0" encoding="secret"?><a/>'), ServiceError, "not answer with TwiML"),
        (Response(body='<!DOCTYPE r [<!ENTITY e "x">]><Response/>'), ServiceError, "not answer with TwiML"),
        (verbs(" " * 70_000), ServiceError, "too much for TwiML"),
        (verbs("<Say>secret</Say>"), ServiceError, "no <Connect><Stream>"),
        (verbs('<Start><Stream url="secret"/></Start>'), ServiceError, "only listens"),
        (verbs("<Redirect>/secret</Redirect>"), ServiceError, "its <Redirect>"),
        (verbs('<Reject reason="busy"/>'), ThrottledError, "is busy"),
        (twiml("ws://127.0.0.1:9/stream?key=secret"), ServiceError, "has a query.*<Parameter>"),
        (twiml("/secret"), ServiceError, "not a wss or ws address"),
        (twiml("ws://127.0.0.1:secret"), ServiceError, "not a wss or ws address"),
    ],
)
def test_each_fault_has_its_cause_and_no_secret(response, kind, cause):
    with Webhook(response) as webhook, pytest.raises(kind, match=cause) as caught:
        set_up(webhook.url + "/secret?key=secret")
    assert "secret" not in str(caught.value)


def test_a_webhook_that_is_down_or_slow_can_be_tried_again(monkeypatch):
    with pytest.raises(TransientError, match=r"at 127\.0\.0\.1:\d+ could not be reached"):
        set_up(f"http://127.0.0.1:{free_port()}/voice")
    monkeypatch.setattr(twilio_webhook, "_TIMEOUT_S", 0)
    with Webhook(twiml()) as webhook, pytest.raises(TransientError, match="did not answer within"):
        set_up(webhook.url)
