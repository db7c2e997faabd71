import contextlib
import json
import logging
import time

import httpx
import pytest

from rig import ntfy
from rig.ntfy import NtfyServer, Phone
from watchbill.adapters.services.ntfy import MAX_MESSAGE_BYTES, Button, Ntfy
from watchbill.core.errors import Held, Misuse, Refused

pytestmark = pytest.mark.skipif(bool(ntfy.MISSING), reason=ntfy.MISSING)


@pytest.fixture(scope="module")
def server():
    with NtfyServer() as running:
        yield running


@pytest.fixture
def client(server):
    return Ntfy(server.url, server.token)


def test_a_tap_comes_back_once_and_its_token_can_only_reply(server):
    reply_token = server.add_user("buttons", "taps", "write-only")
    client, phone = Ntfy(server.url, server.token, reply_token), Phone(server, "asks")
    buttons = [Button("Approve, now; go", "taps", 'yes "é"'), Button("Reject", "taps", "no")]
    client.publish("asks", "Déployer?", "a\\nb\n*c*", priority=4, buttons=buttons)
    (shown,) = phone.messages()
    assert (shown["title"], shown["message"], shown["priority"]) == ("Déployer?", "a\\nb\n*c*", 4)
    assert server.token not in str(shown)
    assert phone.tap(shown, "Approve, now; go") == 200
    (first,) = client.replies("taps", "", 0)
    assert (first.body, first.at) == ('yes "é"', pytest.approx(time.time(), abs=60))
    phone.tap(shown, "Reject")
    assert [reply.body for reply in client.replies("taps", first.id, 0)] == ["no"]


def test_a_stream_gives_replies_as_they_come(client):
    client.publish("live", "", "before")
    with contextlib.closing(client.replies("live", "", 60)) as stream:
        assert next(stream).body == "before"
        client.publish("live", "", "during")
        assert next(stream).body == "during"


def test_a_quiet_stream_ends_on_time(client):
    began = time.monotonic()
    assert not [*client.replies("quiet", "", 1.5)]
    assert 1.4 < time.monotonic() - began < 8


def test_a_reply_that_is_sent_again_is_given_once(client, monkeypatch):
    for text in ("read", "yes", "yes"):
        client.publish("again", "", text)
    read, *unread = client.replies("again", "", 0)
    events = [{"event": "message", "id": each.id} for each in [*unread, read, *unread]]
    monkeypatch.setattr(httpx.Response, "iter_lines", lambda _: map(json.dumps, events))
    assert [each.id for each in client.replies("again", read.id, 60)] == [it.id for it in unread]
    assert len(unread) == 2


def test_a_message_is_replaced_and_withdrawn_by_its_sequence(server, client):
    for sequence, text in (("a", "old"), ("b", "other"), ("a", "new")):
        client.publish("moves", "", text, sequence=sequence)
    client.withdraw("moves", "b")
    assert [each["message"] for each in Phone(server, "moves").messages()] == ["new"]


@pytest.mark.parametrize("text", ["x", '"', "é"])
def test_the_longest_message_arrives_whole_and_a_longer_one_is_refused(server, client, text):
    longest = text * (MAX_MESSAGE_BYTES // len(text.encode()))
    client.publish("long", "t" * 500, longest, buttons=[Button("Yes", "taps2", "n" * 64)] * 3)
    assert Phone(server, "long").messages()[-1]["message"] == longest
    with pytest.raises(Misuse):
        client.publish("long", "", longest + "x")


def test_a_topic_is_protected_only_if_strangers_can_neither_read_nor_write(server, client):
    server.allow("everyone", "readable", "read-only")
    server.allow("everyone", "writable", "write-only")
    topics = ["closed", "readable", "writable", f"{ntfy.OPEN}all"]
    assert [topic for topic in topics if client.is_protected(topic)] == ["closed"]
    assert not any(Phone(server, topic).events() for topic in topics)


def test_a_refusal_tells_neither_the_token_nor_the_topic(server, caplog):
    caplog.set_level(logging.DEBUG)
    wrong = Ntfy(server.url, "tk_" + "hush0" * 5 + "0000")
    for call in (lambda: wrong.publish("hush", "", "x"), lambda: [*wrong.replies("hush", "", 1)]):
        with pytest.raises(Refused, match="refused access") as refusal:
            call()
        assert "hush" not in str(refusal.value) + caplog.text
    with pytest.raises(Misuse):
        wrong.withdraw("a/b", "c")


def test_a_rate_limit_holds_and_a_server_that_is_gone_refuses():
    with NtfyServer(visitor_request_limit_burst=1) as server:
        client = Ntfy(server.url, server.token)
        client.publish("busy", "", "one")
        with pytest.raises(Held):
            client.publish("busy", "", "two")
    with pytest.raises(Refused, match="No connection"):
        client.is_protected("busy")
