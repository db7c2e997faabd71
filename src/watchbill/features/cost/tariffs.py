"""What a model charges, as plain numbers that can be stored and applied quickly."""

from bisect import bisect_left, bisect_right
from datetime import UTC, datetime, time
from typing import NamedTuple

from msgspec import Struct

from watchbill.core.settings.working import Price
from watchbill.features.cost.tables import Usage

DAY_SECONDS = 86400


class Rates(NamedTuple):
    """Nanodollars for each token, or search."""

    input: float
    output: float
    cache_write: float
    cache_read: float
    hour_write: float
    search: float = 0


class Tariff(Struct, frozen=True):
    """Prices change on dates, at times of the UTC day, and above sizes of the prompt."""

    rates: list[list[list[Rates]]]  # By those three.
    dates: list[float] = []
    times: list[float] = []
    sizes: list[int] = []

    def nanodollars(self, usage: Usage) -> int:
        _, _, at, _, fresh, output, written, cached, _, for_hour, searches, _, _ = usage
        by_size = self.rates[bisect_right(self.dates, at)][
            bisect_right(self.times, at % DAY_SECONDS)
        ]
        rates = by_size[bisect_left(self.sizes, fresh + written + cached)]
        return round(
            fresh * rates.input
            + output * rates.output
            + (written - for_hour) * rates.cache_write
            + cached * rates.cache_read
            + for_hour * rates.hour_write
            + searches * rates.search
        )


def chosen(price: Price) -> Tariff:
    write = price.cache_write or price.input
    read, hour = price.cache_read or price.input, price.cache_write_1h or write
    per_million = price.input, price.output, write, read, hour
    return Tariff([[[Rates(*(dollars * 1000 for dollars in per_million))]]])


def listed(model: str, fast: bool) -> Tariff | None:
    """From the data bundled with genai-prices, which is slow to import."""
    from genai_prices import types
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, info = get_snapshot().find_provider_model(model, None, None, None)
    except LookupError:
        return None
    conditional = info.prices if isinstance(info.prices, list) else []
    constraints = [each.constraint for each in conditional]
    constraints += [each.constraint for each in info.price_variants or ()]
    dates: set[float] = set()
    times: set[float] = set()
    for each in constraints:
        if isinstance(each, types.StartDateConstraint):
            dates.add(datetime.combine(each.start_date, time(), UTC).timestamp())
        elif each:
            for edge in (each.start_time, each.end_time):
                moment = datetime.combine(datetime.now(UTC), edge, edge.tzinfo or UTC)
                times.add(moment.timestamp() % DAY_SECONDS)
    variant = {"speed": "fast"} if fast else None
    grid = [
        [
            info.get_prices(datetime.fromtimestamp(date + seconds, UTC), variant)
            for seconds in (0, *sorted(times))
        ]
        for date in (0, *sorted(dates))
    ]
    amounts = [amount for day in grid for price in day for amount in vars(price).values()]
    tiered = (amount for amount in amounts if isinstance(amount, types.TieredPrices))
    sizes = sorted({tier.start for amount in tiered for tier in amount.tiers})

    def rates(price: types.ModelPrice, size: int) -> Rates:
        def first_of(*names: str, per: int = 1_000_000) -> float:
            amount = next((x for name in names if (x := getattr(price, name)) is not None), None)
            return float(types.calc_unit_price(amount, 10**9, size, per))

        return Rates(
            first_of("input_mtok"),
            first_of("output_mtok"),
            first_of("cache_write_mtok", "input_mtok"),
            first_of("cache_read_mtok", "input_mtok"),
            first_of("cache_write_1h_mtok", "cache_write_mtok", "input_mtok"),
            first_of("web_searches_kcount", per=1000),
        )

    table = [[[rates(each, n + 1) for n in (0, *sizes)] for each in day] for day in grid]
    return Tariff(table, sorted(dates), sorted(times), sizes)
