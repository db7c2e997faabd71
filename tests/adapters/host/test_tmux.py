import pytest

from watchbill.adapters.host import tmux


@pytest.fixture
def server(box):
    box.start_tmux()
    return tmux.Server(tmux.own_socket(box.env), box.env)


def test_a_server_with_no_session_has_no_panes(server):
    assert server.layout() == ({}, [])


def test_a_vanished_pane_does_not_spoil_the_others(box, server):
    panes = [box.pane(word, "sh", "-c", f"echo {word}; cat") for word in ("one", "two")]
    for pane, word in zip(panes, ("one", "two"), strict=True):
        pane.shows(word)
    screens = server.screens([panes[0].id, "%99", panes[1].id])
    assert {pane: text.strip() for pane, text in screens.items()} == {"%0": "one", "%1": "two"}


def test_a_pane_id_that_is_used_again_is_another_place(box, server):
    box.pane("first", "cat")
    (old,) = server.layout().panes
    box.stop_tmux()
    assert not server.listens()
    assert box.pane("second", "cat").id == old.pane
    assert server.if_present(old, "kill-server") is None
    (new,) = server.layout().panes
    assert server.if_present(new, "display-message -p fine") == "fine\n"


@pytest.mark.parametrize(
    "text", ['a "b" \\', "$HOME ~ ; kill-server", "#{pid} #(x) {", "é\nü", "it's"]
)
def test_quoted_text_stays_text(server, text):
    server.run("source-file", "-", script=f"set-buffer -b it -- {tmux.quoted(text)}\n")
    assert server.run("show-buffer", "-b", "it") == text
