"""`connect github` and `disconnect`."""

import contextlib

import pytest

from rig.harbour import REPO
from watchbill.core.errors import Refused
from watchbill.features.chores.github import connecting, connection

CONNECT = ("connect", "github", "--yes")


def gh(dock, script):
    path = dock.box.root / "bin/gh"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("given", "api"),
    [
        ("github.com", "https://api.github.com"),
        ("https://www.GitHub.com/acme/api/", "https://api.github.com"),
        ("acme.ghe.com", "https://api.acme.ghe.com"),
        (" git.acme.example/ ", "https://git.acme.example/api/v3"),
        ("https://git.acme.example:8443/api/v3/", "https://git.acme.example:8443/api/v3"),
        ("http://127.0.0.1:8000", "http://127.0.0.1:8000"),
    ],
)
def test_the_api_is_found_from_any_form_of_the_address(given, api):
    assert connection.api_of(given) == api


def test_an_enterprise_site_gets_its_own_login_and_not_the_token_for_github_com(unconnected):
    dock, hub = unconnected, unconnected.hub
    hub.enterprise = True
    gh(dock, f'[ "$*" = "auth token --hostname 127.0.0.1" ] && echo {hub.token}')
    said = dock.do(*CONNECT, "--url", hub.url, "--auto", "review", GH_TOKEN="made-up-other")
    assert "start on their own: review.\n" in said
    assert hub.token not in (dock.box.state / "config.toml").read_text()
    hub.open(REPO, "Add a cache").check("unit", "red")
    dock.polls()
    assert list(dock.inbox()) == ["red"]


def test_bad_input_names_its_cause_and_connects_nothing(unconnected):
    dock = unconnected
    gh(dock, "exit 1")
    secret = dock.hub.url.replace("//", "//you:made-up@")
    for words, cause in {
        CONNECT: "There is no login",
        (*CONNECT, "--auto", "merge"): "There is no 'merge'",
        (*CONNECT, "--url", "ftp://127.0.0.1"): "not a valid https address",
        (*CONNECT, "--url", "https://[::1"): "not a valid https address",
        (*CONNECT, "--url", secret): "not only an address",
        (*CONNECT, "--token", "two words"): "characters that no token has",
        (*CONNECT, "--token", "made-up-wrong"): "does not accept the token",
        ("chores",): "No service is connected",
    }.items():
        assert cause in dock.refusal(*words)
    gh(dock, r"printf '\377\n'")
    assert "characters that no token has" in dock.refusal(*CONNECT)
    assert "add --yes" in dock.refusal("connect", "github")
    assert not connection.is_connected(dock.ctx)
    gh(dock, "exit 1")
    dock.hub.scopes = "repo"
    assert "read:org" in dock.connect()


def test_the_token_goes_only_where_it_was_given_for_and_nowhere_after_disconnecting(dock):
    dock.hub.open(REPO, "Add a cache", author="ann", reviewers=["you"])
    dock.polls()
    asked = dock.hub.requests
    dock.box.configure(f'github.url = "{dock.hub.url}/elsewhere"\n')
    assert "no longer" in dock.refusal("pr", "show", f"{REPO}#1")
    dock.configure("")
    dock.do("disconnect", "github")
    dock.polls(20)
    assert (dock.hub.requests, dock.inbox()) == (asked, {})
    assert "GitHub is not connected" in dock.refusal("pr", "show", f"{REPO}#1")
    dock.connect()
    dock.polls()
    assert list(dock.inbox()) == ["review"]


def test_with_no_login_a_terminal_is_asked_for_a_token(unconnected):
    dock, hidden = unconnected, []
    gh(dock, "exit 1")
    with contextlib.closing(dock.context_for(dock.box.env, str(dock.repo))) as ctx:
        ctx.ask = lambda question, is_secret: hidden.append(is_secret) or dock.hub.token
        with pytest.raises(Refused, match="There is no login"):
            connecting.connect(ctx, yes=True)
        assert "Connected to github as you." in connecting.connect(ctx)
    assert hidden == [True]
