"""The knowledge base: the briefing, the constellation, the metro map and the raw data."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec
from markupsafe import Markup
from starlette.responses import Response

from watchbill.apps.console import metro, orbits, rendering
from watchbill.apps.console.pages.visit import Page, Visit
from watchbill.core.errors import Refused
from watchbill.core.text import one_line, plural
from watchbill.features.impact.model import Chart, Phase, Unit
from watchbill.features.impact.sections.learning import rediscovery_saved
from watchbill.features.knowledge import batches, entities, listing, schema, searching, wording
from watchbill.features.knowledge.metro import Map
from watchbill.features.knowledge.model import Entity
from watchbill.features.knowledge.views import briefing, census, dossier, graphs, lines
from watchbill.features.knowledge.views import review as deciding
from watchbill.features.ledger import views

DAY = 86400
IN_OVERVIEW, ON_A_PAGE, AREAS = 10, 100, 200
_STYLE = Path(metro.__file__).with_name("static") / "metro.css"
_LISTS = {"facts": dossier.own, "backlinks": dossier.backlinks, "history": dossier.history}


class Card(NamedTuple):
    name: str
    total: int
    entities: list[Entity]


def _page(visit: Visit, view: str, title: str, **values: object) -> Page:
    @cache
    def name(entity: str) -> str:
        found = entities.get(visit.ctx.db, entity)
        return found.name if found else entity

    helpers = {"name": name, "card": schema.card_of, "cite": wording.source}
    return Page(f"knowledge_{view}", title, helpers | {"decisions": deciding.actions} | values)


def _in_order(visit: Visit, ids: list[str]) -> list[Entity]:
    known = entities.by_id(visit.ctx.db, ids)
    return [known[it] for it in ids if it in known]


def _page_number(visit: Visit, name: str = "page") -> int:
    return max(1, int(visit.number(name, 1)))


def home(visit: Visit) -> Page:
    db, counts = visit.ctx.db, census.of(visit.ctx)
    it = briefing.of(db, counts, visit.now)
    chart = Chart(
        title="Facts captured per day",
        unit=Unit.COUNT,
        days=list(it.captured),
        phases=[*[Phase.SINCE] * (len(it.captured) - 1), Phase.PARTIAL],
        series={"Facts": list(it.captured.values())},
        behind=[],
    )
    hubs = {it: list(orbits.circle(near, 56, 36)) for it, near in graphs.hubs(counts).items()}
    batch = batches.today(db, visit.now)
    review = {"review": listing.of(visit.ctx, batch), "dealt": len(batch.cards)}
    values = {"it": it, "chart": chart, "hubs": hubs, "counts": counts, **review}
    values["saved"] = rediscovery_saved(visit.ctx)
    return _page(visit, "briefing", "Knowledge", **values)


def _stars(visit: Visit, counts: census.Census) -> graphs.Constellation:
    hits = searching.entities_with(visit.ctx.db, visit.get("q"))
    return graphs.constellation(visit.ctx.db, counts, hits, visit.get("id"))


def constellation(visit: Visit) -> Page:
    db, counts, at = visit.ctx.db, census.of(visit.ctx), visit.number("at")
    graph, chosen = _stars(visit, counts), entities.get(db, visit.get("id"))
    # The picture is fetched again only when its address changes.
    is_added = chosen and (visit.get("q") or chosen.id not in counts.ranked[: graphs.MAX_STARS])
    query = {"v": counts.stamp, "q": visit.get("q"), "id": visit.get("id") if is_added else ""}
    first = min((it.since for it in graph.stars), default=visit.now)
    values = {
        "graph": graph,
        "address": f"/knowledge/constellation.json?{urlencode(query)}",
        "chosen": chosen,
        "known": chosen and dossier.true_at(db, chosen.id, at or visit.now),
        "at": at,
        "days": max(1, math.ceil((visit.now - first) / DAY)),
        "days_back": max(0, round((visit.now - at) / DAY)) if at else 0,
        "cards": schema.CARDS,
    }
    return _page(visit, "constellation", "Constellation", **values)


def constellation_as_json(visit: Visit) -> Response:
    graph = _stars(visit, census.of(visit.ctx))
    return Response(msgspec.json.encode(graph), media_type="application/json")


def _summary(drawn: Map) -> str:
    stops = [it for it in drawn.stations if it.stop.kind != "start"]
    counts = (
        plural(len(drawn.lines), "line"),
        plural(len(stops), "station"),
        plural(sum(len(it.lines) > 1 for it in stops), "interchange"),
        plural(sum(it.stop.kind == "gate" for it in stops), "gate"),
    )
    return f"A metro map of processes: {', '.join(counts)}."


def _map(visit: Visit, counts: census.Census) -> dict[str, object]:
    drawn = lines.metro_map(visit.ctx.db, counts, visit.get("area"))
    return {"sheet": metro.sheet(drawn), "summary": _summary(drawn)}


def metro_map(visit: Visit) -> Page:
    counts = census.of(visit.ctx)
    ids = [*list(lines.areas(visit.ctx.db, counts))[:AREAS], *filter(None, [visit.get("area")])]
    known = entities.by_id(visit.ctx.db, ids)
    areas = {it: known[it].name if it in known else it for it in ids}
    return _page(visit, "metro", "Metro map", areas=areas, **_map(visit, counts))


def metro_map_as_file(visit: Visit) -> Response:
    style = Markup(_STYLE.read_text())
    drawing = rendering.render("metro_file", style=style, **_map(visit, census.of(visit.ctx)))
    saving = {"Content-Disposition": 'attachment; filename="metro-map.svg"'}
    return Response(drawing.strip(), media_type="image/svg+xml", headers=saving)


def raw(visit: Visit) -> Page:
    counts, page = census.of(visit.ctx), _page_number(visit)
    only = visit.choice("card", ["", *map(str.lower, schema.CARDS)])
    hits = searching.entities_with(visit.ctx.db, visit.get("q"))
    size = ON_A_PAGE if only else IN_OVERVIEW
    skip, cards = (page - 1) * size * bool(only), []
    for name, ids in counts.cards.items():
        if only in ("", name.lower()):
            found = [it for it in hits if schema.card_of(it) == name] if visit.get("q") else ids
            cards.append(Card(name, len(found), _in_order(visit, found[skip : skip + size])))
    values = {"cards": cards, "counts": counts, "page": page if only else 0, "size": size}
    return _page(visit, "raw", "Raw data", is_cut=len(hits) >= searching.MOST_ENTITIES, **values)


def entity(visit: Visit) -> Page:
    ctx = visit.ctx
    if not (it := entities.get(ctx.db, visit.get("id"))):
        raise Refused(
            f"Nothing is known as {one_line(visit.get('id'), 60)!r}.",
            remedy="Search for it under Knowledge, in Raw data.",
        )
    counts = census.of(ctx)
    pages = {key: _page_number(visit, key) for key in _LISTS}
    branches = graphs.around(counts, it.id, 12, 2)
    values = {
        "it": it,
        "lists": {key: read(ctx.db, it.id, pages[key]) for key, read in _LISTS.items()},
        "on_page": pages,
        "size": dossier.SHOWN,
        "flow": lines.flow(ctx.db, it.id),
        "max_steps": lines.MAX_STEPS,
        "items": views.of(ctx, entities.items_in(ctx, it)),
        "branches": branches,
        "bodies": list(orbits.wings(branches, 30, 130, 250)),
        "connections": counts.connections[it.id],
    }
    return _page(visit, "entity", it.name, **values)


PAGES: dict[str, Callable[[Visit], Page | Response]] = {
    "/knowledge": home,
    "/knowledge/constellation": constellation,
    "/knowledge/constellation.json": constellation_as_json,
    "/knowledge/metro": metro_map,
    "/knowledge/metro.svg": metro_map_as_file,
    "/knowledge/raw": raw,
    "/knowledge/entity": entity,
}
