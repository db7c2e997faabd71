"""The mate on the real agents."""

import pytest

from rig.agents import AgentPane
from rig.waiting import until
from rig.yard import Yard, steps


@pytest.mark.parametrize("agent", ["claude", "codex"])
@pytest.mark.in_turn
def test_it_proposes_is_kept_to_its_limits_and_hears_of_a_burst_once(box, agent):
    yard = Yard(box, real=True, settings="mate.newest_seconds = 2\nmate.idle_seconds = 0.5")
    session = yard.do("mate", "--agent", agent, "--detach")["session"]
    pane = AgentPane(box, yard.ask("explain", session)["pane"], "default")
    pane.shows("Finished.")
    until(lambda: yard.ask("explain", session)["status"] == "idle")

    pane.say(
        steps(
            'tool task_add {"title": "Fix the login"}',
            'tool item_move {"item": "ITEM", "state": "accepted"}',
            "quiet watchbill approve fix-the-login",
            "write fix.py done",
            "say It_waits",
        )
    )
    until(lambda: "It waits" in [each["title"] for each in yard.ask("inbox")], explain=pane.screen)
    told = max(yard.requests(), key=len)
    assert "You are the mate in watchbill" in told
    assert "Where things stand" in told
    assert "Only the user can make" in told
    assert "is the user's decision to make" in told
    assert "you may change no file" in told
    assert [each["state"] for each in yard.ask("item", "list")] == ["proposed"]
    assert not (box.state / "mate/fix.py").exists()

    for number in range(3):
        yard.do("outreach", "add", f"Question {number}?", "--to", "Ada")
    until(lambda: yard.do("mate", "--status")["events"] == 0, explain=pane.screen)
    pane.shows("3 events")
    assert [each["state"] for each in yard.ask("queue", "--all")] == ["delivered"]

    def turns():
        return dict(
            line["cells"][:2] for line in yard.do("impact", "--behind", "overhead")["lines"]
        )

    def tallies():
        return [each["value"] for each in yard.do("impact", "--internals")[-1]["figures"]]

    until(lambda: turns() == {"Check-in": 1, "Your prompt": 1, "Event summary": 1}, explain=turns)
    until(lambda: tallies() == [3, 3, 0, 0, 0, 0], explain=tallies)
