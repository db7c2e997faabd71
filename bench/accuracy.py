"""Every scenario on the real agents: is the inbox right, and how soon?"""

import argparse
import statistics
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from rig.sandbox import Sandbox
from rig.scenarios import SCENARIOS
from rig.scenarios.run import FalseEntry, Missed, Run

LIMIT_SECONDS = 2.0
HOLD_SECONDS = 1.1  # Longer than the time between two looks.


class Result(NamedTuple):
    way: str
    hooks: bool
    scenario: str
    outcome: str
    delays: list[float]


def one_round(way: str, hooks: bool, only: list[str]) -> list[Result]:
    results = []
    with Sandbox() as box:
        run = Run(box, way, hooks=hooks, hold=HOLD_SECONDS)
        for scenario in SCENARIOS[way]:
            if only and scenario.__name__ not in only:
                continue
            run.delays = []
            try:
                scenario(run)
                outcome = "late" if max(run.delays) > LIMIT_SECONDS else "right"
            except (AssertionError, TimeoutError) as error:
                kinds = {Missed: "missed", FalseEntry: "false", TimeoutError: "not staged"}
                outcome = kinds.get(type(error), "wrong")
                print(
                    f"\n{way}, hooks {hooks}, {scenario.__name__}: {outcome}",
                    error,
                    file=sys.stderr,
                )
                run.spoil()
            results.append(Result(way, hooks, scenario.__name__, outcome, run.delays))
        run.close()
    return results


def table(results: list[Result]) -> str:
    cells: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        cells[result.scenario][result.way].append(result)
    ways = list(dict.fromkeys(result.way for result in results))
    lines = [
        "| Scenario | " + " | ".join(f"`{way}`" for way in ways) + " |",
        "|---" * (len(ways) + 1) + "|",
    ]
    for scenario, row in cells.items():
        name = scenario.replace("_", " ")
        lines.append(f"| {name} | " + " | ".join(_cell(row[way]) for way in ways) + " |")
    delays = [delay for result in results for delay in result.delays]
    outcomes = ", ".join(f"{n} {what}" for what, n in Counter(r.outcome for r in results).items())
    return (
        "\n".join(lines) + f"\n\n{len(results)} runs: {outcomes}. Over their {len(delays)} checks"
        f" the median delay is {statistics.median(delays):.2f} s, the longest {max(delays):.2f} s."
    )


def _cell(results: list[Result]) -> str:
    if not results:
        return ""
    outcomes = Counter(result.outcome for result in results)
    right = outcomes.pop("right", 0)
    worst = max((delay for result in results for delay in result.delays), default=0)
    return f"{right}/{len(results)}, {worst:.1f} s" + "".join(
        f", {n} {o}" for o, n in outcomes.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--at-once", type=int, default=6)
    parser.add_argument("--way", action="append", choices=SCENARIOS)
    options = parser.parse_args()
    rounds = [
        (way, hooks, options.scenarios)
        for _ in range(options.runs)
        for way in options.way or SCENARIOS
        for hooks in (True, False)
    ]
    with ProcessPoolExecutor(options.at_once) as pool:
        results = [
            each for done in pool.map(one_round, *zip(*rounds, strict=True)) for each in done
        ]
    for hooks, title in ((True, "With hooks"), (False, "Without hooks")):
        print(f"### {title}\n\n{table([each for each in results if each.hooks is hooks])}\n")
    sys.exit(any(result.outcome != "right" for result in results))


if __name__ == "__main__":
    main()
