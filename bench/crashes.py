"""Signals from many writers while the daemon is killed again and again."""

from bench.crowd import Row, print_rows
from rig.crashes import flood_with_kills
from rig.sandbox import Sandbox

WRITERS, EACH, LARGE_EVERY, KILLS = 20, 500, 100, 20

if __name__ == "__main__":
    with Sandbox() as box:
        count = flood_with_kills(box, WRITERS, EACH, LARGE_EVERY, KILLS)
    what = (
        f"{WRITERS * EACH:,} signals from {WRITERS} writers, {WRITERS * EACH // LARGE_EVERY} of"
        f" them 1 MB, {count.kills_in_flight} kills under way"
    )
    measured = f"{count.lost} lost, {count.doubled} applied twice"
    met = count == (0, 0, KILLS)
    print_rows([Row(what, measured, "none", met)])
