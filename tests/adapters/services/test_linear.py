import contextlib

import graphql
import pytest

from rig.linear import Workspace
from watchbill.adapters.services.linear import Linear, queries
from watchbill.adapters.services.linear.client import escaped
from watchbill.adapters.services.linear.transport import OutOfScope
from watchbill.adapters.services.model import BadLogin
from watchbill.core.errors import Held, Refused, Unsure

MARK, TICKET = "0123456789abcdef", "linear:ENG-1"


@pytest.fixture
def space():
    with Workspace(page_size=2) as fake:
        fake.add("ENG-1", "Fix the login")
        yield fake


@pytest.fixture
def linear(space):
    with contextlib.closing(Linear(space.url, space.token, space.user)) as client:
        yield client


def test_every_document_is_well_formed_and_used(space, linear):
    linear.identity()
    linear.read([TICKET, "linear:ENG-2"])
    linear.assigned()
    linear.mentions(0)
    linear.move(TICKET, linear.transitions(TICKET)[0])
    linear.comment(TICKET, "Hello", MARK)
    assert linear.marked(TICKET, MARK, 0) == linear.comments(TICKET, 0)[0].ref

    documents = {text for name, text in vars(queries).items() if name.isupper() and name[0] != "_"}
    assert {call.body["query"] for call in space.calls} == documents
    assert all(graphql.parse(each).definitions for each in documents)


def test_tickets_are_read_by_the_page_and_only_a_deleted_one_is_left_out(space, linear):
    space.add("ENG-2", is_archived=True, status="Canceled")
    space.add("ENG-3", is_trashed=True)
    space.add("ENG-4", parent="ENG-1")

    read = linear.read([f"linear:ENG-{n}" for n in range(1, 5)])

    shown = [(it.id[-1], it.category, it.parent) for it in read.found]
    assert shown == [("1", "todo", ""), ("2", "cancelled", ""), ("4", "todo", TICKET)]
    assert (read.amiss, len(space.calls)) == ([], 2)


def test_mentions_and_comments_come_from_every_page_under_the_same_keys(space, linear):
    space.clock = lambda: 1000
    space.say("ENG-1", "ann", "@you long ago")
    space.clock = lambda: 2000
    for author in ("ann", "bo", "", "gone"):
        space.say("ENG-1", author, "@you?")
    space.issue("ENG-1").comments.pop()
    space.add("ENG-2", description="For @you")

    *mentions, described = linear.mentions(1500).found

    assert {it.key for it in mentions} == {it.key for it in linear.comments(TICKET, 1500)}
    assert [it.is_quiet for it in mentions] == [False, False, True]
    assert (described.conversation, described.text) == ("linear:ENG-2", "For @you")


def test_a_list_that_never_ends_is_amiss(space, linear):
    def loop(call, response):
        response.body["data"]["page"]["pageInfo"] = {"hasNextPage": True, "endCursor": "0"}

    space.tamper = loop
    assert linear.mentions(0).amiss == ["A list from Linear did not come to an end."]


@pytest.mark.parametrize("fault", ["401", "401_as_200", "anonymous", "another user"])
def test_a_rejected_login_is_reported_as_that(space, linear, fault):
    if fault == "another user":
        space.user = "ann"
    else:
        space.fail(fault)
    with pytest.raises(BadLogin, match="connect linear"):
        linear.read([TICKET])


@pytest.mark.parametrize("fault", ["rate_limit", "secondary"])
def test_a_rate_limit_under_http_400_is_waited_out(space, linear, fault):
    space.fail(fault, seconds=0)
    space.fail(fault, seconds=30)
    for _ in range(3):
        with pytest.raises(Held):
            linear.comment(TICKET, "Hello", MARK)
    assert (len(space.calls), space.writes) == (2, [])


@pytest.mark.parametrize("fault", ["drop_after", "500_after", "partial"])
def test_a_comment_in_doubt_is_found_and_cannot_be_made_twice(space, linear, fault):
    assert linear.marked(TICKET, MARK, 0) == ""
    space.fail(fault, on="comment")

    with pytest.raises(Unsure):
        linear.comment(TICKET, "Hello", MARK)
    linear.comment(TICKET, "Hello", MARK)

    assert linear.marked(TICKET, MARK, 0)
    assert len(space.writes) == 1


def test_a_key_that_only_reads_is_refused_for_certain(space, linear):
    space.may_write = False
    with pytest.raises(Refused, match="`write` required") as raised:
        linear.move(TICKET, linear.transitions(TICKET)[0])
    assert type(raised.value) is OutOfScope


@pytest.mark.parametrize(
    "body",
    [b"", b"[]", {"data": {}}, {"data": {"viewer": {"id": "you"}, "page": None}}, {"errors": 3}],
)
def test_a_malformed_answer_is_no_absence(space, linear, body):
    space.tamper = lambda call, response: setattr(response, "body", body)
    read = linear.read([TICKET])
    assert (read.found, len(read.amiss)) == ([], 1)


def test_no_error_holds_the_key(space, linear):
    space.tamper = lambda call, it: it.body.update(errors=[{"message": f"Bad {space.token}\x1b"}])
    assert linear.read([TICKET]).amiss == ["Linear says: Bad [key]."]


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("Ask @ann or bo@example.com.", "Ask `@ann` or bo@example.com."),
        ("https://linear.app/acme/profiles/ann?", "`https://linear.app/acme/profiles/ann`?"),
        ("![a](b) *c*", r"!\[a\](b) \*c\*"),
        ("https://example.com/a_b#c", "https://example.com/a_b#c"),
    ],
)
def test_text_stays_text(text, sent):
    assert escaped(text) == sent
