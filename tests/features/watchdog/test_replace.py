import os
import signal

from rig.waiting import until
from rig.yard import Yard


def test_an_alerts_key_never_ends_a_worker_that_is_at_work(box):
    yard = Yard(box)
    task = yard.run("Keep going")
    pid = yard.puppet(task).do("pid")

    refused = box.watchbill("task", "replace", task["id"], "--if-stopped", check=False)
    assert "at work again" in refused.stderr
    assert yard.puppet(task).do("pid") == pid

    yard.do("task", "replace", "keep-going")
    (line,) = yard.do("digest")["sections"]["Deaths, replacements and nudges"]
    assert "replace keep-going" in line


def test_the_digest_lists_work_that_was_sent_back_or_has_stopped_as_what_it_is(box):
    def sections():
        found = yard.do("digest")["sections"]
        return [name for name in ("Needs you", "Finished", "Still at it") if name in found], found

    yard = Yard(box)
    task = yard.run("Keep going")
    yard.reports(task, "It is done.")
    yard.entry(task, "report")
    assert "(reported) Keep going" in sections()[1]["Finished"][0]

    yard.do("task", "update", task["id"], "Add a test.")
    until(lambda: sections()[0] == ["Still at it"], explain=sections)

    os.kill(yard.puppet(task).do("pid"), signal.SIGKILL)
    until(lambda: sections()[0] == ["Needs you"], explain=sections)
