"""Which pane each of the user's clients rests on, and since when."""

from watchbill.adapters.host.survey import Survey
from watchbill.features.sessions.rules import Visit


class Visits:
    def __init__(self) -> None:
        self._stays: dict[tuple[str, str, str], tuple[float, bool]] | None = None

    def update(self, survey: Survey) -> dict[tuple[str, str], list[Visit]]:
        """The visits by server and pane id."""
        visits: dict[tuple[str, str], list[Visit]] = {}
        earlier, arrival = self._stays or {}, (survey.at, self._stays is not None)
        self._stays = {key: stay for key, stay in earlier.items() if key[0] in survey.unanswered}
        for server, clients in survey.clients.items():
            for client in clients:
                key = server, client.name, client.pane
                stay = self._stays[key] = earlier.get(key, arrival)
                visits.setdefault((server, client.pane), []).append(Visit(*stay, client.activity))
        return visits
