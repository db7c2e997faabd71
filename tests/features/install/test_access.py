"""doctor asks each connected service, against their stand-ins."""

import threading

import pytest

from rig import ntfy
from rig.atlassian import Site
from rig.desk import seated
from rig.github import Hub
from rig.linear import Workspace
from rig.mail import Post
from rig.slack import Office
from watchbill.core import secrets_file
from watchbill.features.chores import logins as chore_logins
from watchbill.features.chores import sources
from watchbill.features.install import access
from watchbill.features.install.doctor import doctor


@pytest.fixture
def linear(box, ctx):
    with Workspace() as linear:
        box.configure(f'linear.url = "{linear.url}"')
        secrets_file.put(ctx.paths, "linear", linear.login())
        yield linear


def levels(found):
    return {each.check.split()[0]: each.level for each in found if each.check.endswith(" access")}


def test_each_service_is_only_read_and_a_revoked_login_is_an_error(box, ctx, linear):
    with Site() as site, Hub() as hub:
        box.configure(f'linear.url = "{linear.url}"\ngithub.url = "{hub.url}"')
        github = {"url": hub.url, "token": hub.token, "login": "you", "at": "0"}
        logins = {"github": github, "jira": site.login(), "linear": linear.login()}
        logins["confluence"] = site.login()
        for name, login in logins.items():
            secrets_file.put(ctx.paths, name, login)
        assert levels(doctor(ctx)) == dict.fromkeys(logins, "ok")
        assert [call.method for call in site.calls] == ["GET"] * 2
        assert [call.body["operationName"] for call in linear.calls] == ["Identity"]
        assert not ctx.paths.database.exists()
        for name, login in logins.items():
            secrets_file.put(ctx.paths, name, login | {"token": "revoked"})
        assert levels(access.findings(ctx)) == dict.fromkeys(logins, "error")


def test_no_answer_means_unknown(ctx, linear, monkeypatch):
    linear.fail("drop_before")
    (dropped,) = access.findings(ctx)
    monkeypatch.setattr(access, "SECONDS", 0.05)
    over = threading.Event()
    linear.before = lambda name: over.wait(30)
    (hung,) = access.findings(ctx)
    over.set()
    assert {(each.level, each.message[:8]) for each in (dropped, hung)} == {("warning", "Unknown.")}


def test_a_login_that_was_rejected_is_not_tried_again(ctx, linear):
    sources.put(ctx, sources.Source("linear tickets", failures=3, stopped=True))
    assert (access.findings(ctx), linear.calls) == ([], [])
    (told,) = chore_logins.findings(ctx)
    assert "`watchbill connect linear`" in told.fix


def test_slack_and_mail_are_asked_too(box, ctx):
    with Office() as slack, Post() as post, seated(box, slack) as desk:
        desk.connect()
        login = {"user": post.user, "imap": post.imap, "imap_password": post.password}
        secrets_file.put(ctx.paths, "mail", login)
        assert levels(access.findings(ctx)) == {"slack": "ok", "mail": "ok"}
        secrets_file.put(ctx.paths, "mail", login | {"imap_password": "revoked"})
        revoked = secrets_file.load(ctx.paths)["slack"] | {"user_token": "xoxp-revoked"}
        secrets_file.put(ctx.paths, "slack", revoked)
        assert levels(access.findings(ctx)) == {"slack": "error", "mail": "error"}


@pytest.mark.slow
@pytest.mark.skipif(bool(ntfy.MISSING), reason=ntfy.MISSING)
def test_ntfy_is_asked_and_gets_no_message(ctx):
    ctx.paths.prepare()
    with ntfy.NtfyServer() as server:
        for token, level in ((server.token, "ok"), ("tk_" + "a" * 29, "error")):
            secrets_file.put(ctx.paths, "ntfy", {"url": server.url, "token": token, "topic": "t"})
            assert levels(access.findings(ctx)) == {"ntfy": level}
        assert ntfy.Phone(server, "t").messages() == []
