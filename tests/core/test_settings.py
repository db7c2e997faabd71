import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from watchbill.core import home, settings_file
from watchbill.core.errors import Refused
from watchbill.core.settings.working import Repo


@pytest.fixture
def load(tmp_path):
    def from_bytes(data, **env):
        path = tmp_path / f"{hash(data)}.toml"
        path.write_bytes(data)
        return settings_file.load(path, env)

    return from_bytes


@pytest.mark.parametrize(
    "data",
    [
        b"[inbox]\nskip_seconds = 5\n",
        b"\xef\xbb\xbf[inbox]\r\nskip_seconds = 5\r\n",
        b"# mine\n\n\ninbox.skip_seconds = 5.0",
        b'[inbox]\nskip_seconds = "5"',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(load, data):
    assert load(data).settings.inbox.skip_seconds == 5


def test_a_variable_overrides_the_file(load):
    loaded = load(
        b"inbox.skip_seconds = 5",
        WATCHBILL_INBOX_SKIP_SECONDS="7",
        WATCHBILL_TMUX_SERVERS="work, play",
        WATCHBILL_DETECTOR_ENABLED="false",
    ).settings
    assert (loaded.inbox.skip_seconds, loaded.tmux.servers) == (7, ("work", "play"))
    assert loaded.detector.enabled is False


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (b"inbox.skip_seconds = -1", "inbox.skip_seconds"),
        (b"inbox.skip_seconds = nan", "inbox.skip_seconds"),
        (b'inbox.skip_seconds = "soon"', "inbox.skip_seconds"),
        (b'detector.patterns = ["("]', "patterns"),
        (b'tmux.next_key = "x; kill-server"', "tmux.next_key"),
        (b'tmux.next_key = "x\\n"', "tmux.next_key"),
        (b"inbox = 3", "inbox"),
        (b"prices.good.input = 1\nprices.bad.input = -1", "prices.bad.input"),
        (b"repos.api = 3", "repos.api"),
        (b"[inbox", "not valid TOML"),
        ("\ninbox.skip_seconds =\u00a05".encode(), "no-break space"),
        ("workers.agent = “codex”".encode(), "left double quotation mark"),
        ("inbox.skip_seconds = 5".encode("utf-16"), "UTF-8"),
        (b"#" * (2 << 20), "larger than"),
    ],
    ids=range(14),
)
def test_a_bad_file_is_refused_with_its_cause(load, data, named):
    with pytest.raises(Refused, match=named):
        load(data)


def test_an_agent_is_the_same_in_any_letter_case(load):
    text = 'judge.agent = "Codex"\nrepos.Api.agent = "Codex "\nagents.Claude.model = "Big"'
    found = load(text.encode(), WATCHBILL_WORKERS_AGENT="CODEX").settings
    assert {found.judge.agent, found.repos["Api"].agent, found.workers.agent} == {"codex"}
    assert found.agents["claude"].model == "Big"


def test_a_bad_variable_is_named(load):
    with pytest.raises(Refused, match="WATCHBILL_BACKUPS_KEEP"):
        load(b"", WATCHBILL_BACKUPS_KEEP="0")


def test_an_unknown_key_in_a_named_table_is_named_as_written(load):
    (warning,) = load(b"[standing.docs]\nfoldr = '~'").warnings
    assert re.search("standing.docs.foldr .* standing.NAME.folder", warning)


LAYOUTS = [
    "",
    '# mine\n[day]\nend = "19:00"  # late',
    'day.end = "19:00"\nscope.trust = true\nday.country = "DE"\n\n[inbox]\nskip_seconds = 5\n',
    'day = { end = "19:00" }\nrepos = { old = { setup = "make" } }\n',
    '[repos.a]\n[day]\nend = "19:00"\n[repos.b]\nsetup = "make"\n',
    'repos.a.setup = "make"\nworkers.max = 2\n',
    '\ufeff[day]\r\nend = "19:00"\r\n',
]


@pytest.mark.parametrize("before", LAYOUTS)
def test_an_edit_sets_its_values_and_no_others_however_the_file_is_laid_out(load, before):
    values = {
        ("day", "start"): "07:00",
        ("scope", "repos"): ["acme"],
        ("repos", "~/a.b"): {"setup": "x"},
        ("repos", "~/c"): {},
    }
    wanted = load(before.encode()).settings
    wanted = replace(
        wanted,
        day=replace(wanted.day, start="07:00"),
        scope=replace(wanted.scope, repos=("acme",)),
        repos=wanted.repos | {"~/a.b": Repo(setup="x"), "~/c": Repo()},
    )
    after = settings_file.edited(Path("config.toml"), before.encode(), values)
    assert load(after) == (wanted, ())
    assert after.count(b"#") == before.count("#")
    assert after.count(b"\r") == after.count(b"\n") * ("\r" in before)


def test_an_unknown_key_warns_with_the_nearest(load):
    (warning,) = load(b"[Inbox]\nskip_second = 5").warnings
    assert "Inbox.skip_second" in warning
    assert "Did you mean inbox.skip_seconds?" in warning


@pytest.mark.parametrize(
    ("platform", "env", "settings", "state"),
    [
        ("linux", {}, "/h/.config/watchbill", "/h/.local/state/watchbill"),
        ("linux", {"XDG_STATE_HOME": "/s"}, "/h/.config/watchbill", "/s/watchbill"),
        ("darwin", {}, *["/h/Library/Application Support/watchbill"] * 2),
        ("darwin", {"WATCHBILL_HOME": "/w"}, "/w", "/w"),
    ],
)
def test_folders_follow_the_platform(monkeypatch, platform, env, settings, state):
    monkeypatch.setattr(home.sys, "platform", platform)
    env = env | {"HOME": "/h"}
    assert (home.settings_folder(env), home.state_folder(env)) == (settings, state)
