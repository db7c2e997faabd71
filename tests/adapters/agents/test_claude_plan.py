"""The status line that a worker is launched with, run by sh."""

import json
import os
import subprocess

import pytest

from watchbill.adapters.agents.claude import plan
from watchbill.adapters.agents.usage import Window


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ('{"statusLine": {"command": "grep -c \'rate_limits\' # Mine"}}', "1\n"),
        ('{"statusLine": {"command": 3}}', ""),
        ("{broken", ""),
    ],
)
def test_it_keeps_the_limits_as_of_the_latest_response(tmp_path, settings, shown):
    files, transcript = tmp_path / "Application Support's", tmp_path / "transcript"
    files.mkdir()
    transcript.touch()
    os.utime(transcript, (100, 100))
    (tmp_path / "settings.json").write_text(settings)
    command = ["/bin/sh", "-c", plan.status_line(files, tmp_path / "settings.json")["command"]]

    def draw(**more):
        given = json.dumps({"transcript_path": str(transcript), "session_name": "%s \\c"} | more)
        return subprocess.run(command, input=given, capture_output=True, text=True, check=False)

    assert plan.windows(files) == []
    limits = {"five_hour": {"used_percentage": 85, "resets_at": 900}}
    assert draw(rate_limits=limits).stdout == shown
    draw()  # As after a restart, before the first response.
    assert plan.windows(files) == [Window("five_hour", 100, 85, 900)]
    draw(rate_limits={"five_hour": {"used_percentage": "much"}})
    assert plan.windows(files) == []
