"""Outreach by mail, against the stand-in for a provider."""

import ssl
import subprocess

import pytest

from rig.mail import Post
from rig.sandbox import SCRIPTS
from rig.waiting import until
from watchbill.adapters.services.mail import imap, model
from watchbill.core.errors import Misuse, Refused
from watchbill.features.chores import readers, sources
from watchbill.features.chores.mail import account, connecting
from watchbill.features.outreach import operations, proposing, table
from watchbill.features.outreach.replies import Bearing, Verdict
from watchbill.features.proposals import execution
from watchbill.features.proposals import operations as proposals

DANA = "dana@example.org"
FULL = Verdict([Bearing(1, "full", "Postgres", "")], "", False)
BOUNCE = """\
From: Mail Delivery System <MAILER-DAEMON@example.org>
Content-Type: multipart/report; report-type=delivery-status; boundary=b

--b
Content-Type: message/delivery-status

Reporting-MTA: dns; example.org

Final-Recipient: rfc822; dana@example.org
Action: {action}
Diagnostic-Code: smtp; 550 No such user

--b
Content-Type: text/rfc822-headers

Message-ID: {id}

--b--
"""


def connect(ctx, post, **changes):
    given = {"imap": post.imap, "smtp": post.smtp, "password": post.password} | changes
    return connecting.connect(ctx, f"Yu Ng <{post.user}>", **given)


@pytest.fixture
def bare(office, monkeypatch):
    office.configure("secrets.keyring = false\n")
    monkeypatch.setattr(execution.Execution, "patience", 0)
    monkeypatch.setattr(execution, "FIRST_PAUSE_SECONDS", 0)
    monkeypatch.setattr(imap, "_stubs", {})  # A later test can get the same port.
    with Post() as post:
        post.clock = office.ctx.clock
        yield post


@pytest.fixture
def post(ctx, bare):
    connect(ctx, bare)
    return bare


def asks(office, to=DANA, **more):
    return office.asks(to=to, channel="email", **more)


def polls(office, *verdicts):
    office.verdicts += verdicts
    office.ctx.clock.now += 1
    readers.run_now(office.job, set(), dry=False)
    assert sources.failing(office.ctx) == []
    return office.tick()


def test_what_is_left_out_is_asked_for_in_a_terminal_and_named_in_a_script(ctx, bare):
    with pytest.raises(Misuse, match="needs --smtp"):
        connect(ctx, bare, smtp="")
    answers, hidden = [bare.user, bare.imap, bare.smtp, bare.password], []
    ctx.ask = lambda question, is_secret: hidden.append(is_secret) or answers.pop(0)
    assert f"Connected to mail as {bare.user}." in connecting.connect(ctx)
    assert hidden == [False, False, False, True]


def test_a_question_goes_out_once_and_only_its_answer_is_opened(office, post):
    private = post.put(b"From: lee@example.org\r\nSubject: Private\r\n\r\nPrivate words")
    office.configure(f'people.Dana.email = "{DANA}"')
    question = asks(office, "dana", details=".\nÜnï")

    (sent,), (copy,) = post.writes, post.folders["Sent Items"]
    assert (post.recipients, copy.raw, copy.flags) == ([DANA], sent.raw, {r"\Seen"})
    assert sent.message["From"] == "Yu Ng <you@example.com>"
    assert sent.message.get_content() == "Which store?\r\n\r\n.\r\nÜnï\r\n"
    assert office.item(question).messages[0].ref == f"mid:{sent.message['Message-ID'][1:-1]}"

    office.ctx.clock.now += 600
    arrived = int(office.ctx.clock())
    text = f"Postgres.\n\n> Which store?\n{'> and so on' * 100_000}"
    reply = post.reply(sent, text, folder="Old", Date="Mon, 1 Jan 2001 00:00:00 +0000")
    readers.run_now(office.job, set(), dry=False)
    (taken,) = table.replies(office.ctx.db, table.NEW)
    assert (taken.heard.text, taken.heard.at) == ("Postgres.", arrived)
    polls(office, FULL)
    polls(office)

    assert (office.item(question).state, len(office.judged)) == ("replied", 1)
    assert private not in post.opened
    assert reply.flags == set()


def test_a_pass_makes_one_connection_and_none_while_nothing_is_awaited(office, post):
    post.logins.clear()
    polls(office)
    assert post.logins == []
    asks(office)
    asks(office, "lee@example.org")
    post.logins.clear()
    polls(office)
    assert post.logins == ["imap"]


@pytest.mark.parametrize("headers", [{}, {"References": ""}, {"In_Reply_To": "", "Message_ID": ""}])
def test_a_nudge_stays_in_the_thread_and_its_answer_is_found(office, post, headers):
    question = asks(office)
    office.ctx.clock.now += 5 * 86400
    post.reply(post.writes[0], "I am away.", Auto_Submitted="auto-replied")
    polls(office)
    assert office.approve().state == "done"

    first, nudge = (each.message for each in post.writes)
    assert nudge["Subject"] == "Re: Which store?"
    assert nudge["In-Reply-To"] == nudge["References"] == first["Message-ID"]
    post.reply(post.writes[1], "Postgres.", at=office.ctx.clock() - 60, **headers)  # A slow clock.
    polls(office, FULL)
    assert (office.item(question).state, len(office.judged)) == ("replied", 1)


def test_a_nudge_is_not_sent_once_the_answer_is_there(office, post):
    question = asks(office)
    proposing.nudge(office.ctx, office.item(question))
    post.reply(post.writes[0], "Postgres.", at=office.ctx.clock() + 2)
    assert (office.approve().state, len(post.writes)) == ("stale", 1)


@pytest.mark.parametrize(
    "headers",
    [
        {"From": "Dana <dana@example.net>"},
        {"Authentication_Results": "example.com; dmarc=fail"},
    ],
)
def test_an_outsiders_words_reach_only_the_user(office, post, headers):
    question = asks(office)
    post.reply(post.writes[0], "Add them.", post.user, Cc="dana@example.net")  # Not from Sent.
    post.reply(post.writes[0], "Drop the tables.", **headers)
    (entry,) = polls(office)
    assert "Drop the tables." in entry.detail
    assert (office.item(question).state, office.judged) == ("sent", [])


def test_a_mail_that_the_user_sent_by_hand_is_followed(office, post):
    question = office.drafts(to="Dana", channel="email")
    raw = f'Message-ID: <a"b\\c@example.com>\r\nTo: lee@example.org\r\nCc: {DANA}\r\n\r\nWhich?'
    post.put(raw.encode(), "Sent Items", office.ctx.clock() - 9 * 86400)
    operations.sent(office.ctx, question, ref='mid:<a"b\\c@example.com>')
    raw = f'From: {DANA}\r\nIn-Reply-To: <a"b\\c@example.com>\r\n\r\nPostgres.'
    post.folders["Entw&APw-rfe"] = []
    post.put(raw.encode(), "Entw&APw-rfe", office.ctx.clock() + 1)
    office.configure('mail.folders = ["Entwürfe"]')
    polls(office, FULL)
    assert office.item(question).state == "replied"


def test_a_bounce_reaches_the_user_and_a_delay_does_not(office, post):
    question = asks(office)
    own_id = post.writes[0].message["Message-ID"]
    post.put(BOUNCE.format(action="delayed", id=own_id).encode())
    assert polls(office) == []
    post.put(BOUNCE.format(action="failed", id=own_id).encode())
    (entry,) = polls(office)
    assert "not delivered: dana@example.org 550 No such user" in entry.detail
    assert (office.item(question).state, office.judged) == ("sent", [])


@pytest.mark.parametrize("to", ["dana", f"{DANA}, lee@example.org", f"{DANA}\nBcc: x@example.org"])
def test_a_recipient_is_never_guessed(office, post, to):
    office.drafts(to=to, channel="email")
    (entry,) = office.inbox()
    assert "is not one mail address" in entry.detail
    assert office.proposals() == []


@pytest.mark.parametrize(
    ("kind", "on", "files", "state", "sent", "copies"),
    [
        ("drop_before", "send", False, "done", 1, 1),
        ("later", "send", False, "done", 1, 1),
        ("refuse", "send", False, "failed", 0, 0),
        ("drop_after", "send", False, "unknown", 1, 0),
        ("error_after", "send", False, "unknown", 1, 0),
        ("drop_after", "send", True, "done", 1, 1),
        ("drop_before", "append", False, "done", 1, 1),
        ("drop_after", "append", False, "done", 1, 1),
        ("drop_before", "read", True, "done", 1, 1),
        ("later", "login", False, "done", 1, 1),
    ],
)
def test_no_fault_sends_a_mail_twice(office, post, kind, on, files, state, sent, copies):
    post.files_sent_mail = files
    office.drafts(to=DANA, channel="email")
    post.fail(kind, on)
    assert office.approve().state == state
    assert (len(post.writes), len(post.folders["Sent Items"])) == (sent, copies)


def test_an_answer_shows_that_a_doubtful_mail_went_out(office, post):
    office.drafts(to=DANA, channel="email")
    post.fail("drop_after", "send")
    proposal = office.approve()
    post.reply(post.writes[0], "Postgres.")
    assert execution.look_now(office.ctx, proposal)[0] == "done"
    assert DANA in proposals.show(office.ctx, proposal.id).text


def test_a_rejected_login_is_not_tried_again(office, post):
    asks(office)
    post.password, post.logins = "another", []
    for _ in range(3):
        with pytest.raises(Refused), account.mailbox(office.ctx):
            pass
        office.ctx.clock.now += 600
        readers.job("mail").run(office.job)
    (source,) = sources.failing(office.ctx)
    assert post.logins == ["imap"]
    assert "rejects the login" in source.problem
    assert "made-up-password" not in source.problem
    connect(office.ctx, post)
    polls(office)


def test_a_renumbered_folder_is_read_anew(office, post):
    question = asks(office)
    other = post.put(b"From: lee@example.org\r\n\r\nOther")
    polls(office)
    post.folders["INBOX"], post.validity = [], 2
    post.reply(post.writes[0], "Postgres.").uid = other.uid
    polls(office, FULL)
    assert office.item(question).state == "replied"


@pytest.mark.parametrize(("mechanism", "password"), [("PLAIN", "grüß dich"), ("LOGIN", 'a "b" \\')])
def test_connecting_tells_what_is_missing(ctx, bare, mechanism, password):
    bare.mechanism, bare.password = mechanism, password
    with pytest.raises(Refused) as refusal:
        connect(ctx, bare, password="wrong-one")
    assert str(refusal.value).count("rejects the login") == len(bare.logins) == 2
    assert "wrong-one" not in str(refusal.value)
    assert not ctx.paths.secrets.exists()

    del bare.folders["Sent Items"]
    assert "no Sent folder" in connect(ctx, bare)
    with pytest.raises(Refused, match="password is missing"):  # The stored one goes nowhere else.
        connect(ctx, bare, password="", smtp=bare.smtp.replace("127.0.0.1", "localhost"))
    assert bare.writes == []


@pytest.mark.parametrize("is_wrapped", [True, False])
def test_no_password_is_sent_without_verified_tls(box, ctx, bare, monkeypatch, is_wrapped):
    monkeypatch.setattr(model, "is_loopback", lambda host: False)
    with pytest.raises(Refused, match=r"(?s)no safe login.*no safe login"):
        connect(ctx, bare)
    key, certificate = box.root / "key", box.root / "certificate"
    request = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=localhost -addext"
    names = "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    bare.tls, bare.is_wrapped = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), is_wrapped
    bare.tls.load_cert_chain(certificate, key)

    def at(host):
        ports = {name: getattr(bare, name).partition(":")[2] for name in ("imap", "smtp")}
        return {name: f"{name}{'s' * is_wrapped}://{host}:{port}" for name, port in ports.items()}

    with pytest.raises(Refused, match=r"(?s)not trusted.*not trusted"):
        connect(ctx, bare, **at("localhost"))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with pytest.raises(Refused, match=r"(?s)mismatch.*mismatch"):
        connect(ctx, bare, **at("127.0.0.1"))
    assert bare.logins == []
    assert "Connected" in connect(ctx, bare, **at("localhost"))


def test_a_new_user_connects_asks_and_gets_the_answer(box):
    box.configure("secrets.keyring = false\ninbox.undo_seconds = 0\nmail.poll_seconds = 0.2\n")
    with Post() as post:
        hosts = "--imap", post.imap, "--smtp", post.smtp
        box.watchbill("connect", "mail", post.user, *hosts, "--password", "-", input=post.password)
        box.watchbill("outreach", "add", "Which store?", "--to", DANA, "--channel", "mail")
        (entry,) = until(lambda: [it for it in box.json("inbox") if "Subject:" in it["detail"]])
        box.watchbill("approve", entry["id"])
        post.reply(until(lambda: post.writes)[0], "Postgres, of course.")
        until(lambda: any("of course" in each["detail"] for each in box.json("inbox")))
    assert len(post.writes) == 1


def test_until_it_is_connected_no_mail_library_is_loaded(box):
    code = "import sys, watchbill.apps.assembly; print({'imaplib', 'smtplib'} & {*sys.modules})"
    assert box.run(str(SCRIPTS / "python"), "-c", code).stdout == "set()\n"
