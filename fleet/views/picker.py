"""What fleet-pick remembers between two runs of its helper, in a private temporary folder.

fzf keeps the cursor's position through a reload, not its row, and drops its marks. So the rows keep
their order here, new ones are appended, and the marks are ours.
"""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from fleet import Json
from fleet.model.rules import state
from fleet.sessions import demo, everywhere
from fleet.setup import config
from fleet.system import paths, text
from fleet.views import detail, table


class Picker:
    def __init__(self, folder: str) -> None:
        self.folder, self.demo = folder, os.path.exists(f"{folder}/demo")
        self.settings = config.defaults() if self.demo else config.load()

    def load(self, name: str) -> Json:
        with suppress(FileNotFoundError), open(f"{self.folder}/{name}.json") as file:
            return dict(json.load(file))
        return {}

    def save(self, name: str, value: Json) -> None:
        paths.replace(f"{self.folder}/{name}.json", json.dumps(value).encode(), durable=False)

    def sessions(self, known: dict[str, Json] | None = None) -> dict[str, Json]:
        """The fleet or, of the sessions that were known, how they are now."""
        if self.demo:
            found: Iterable[Json] = [one for one in demo.sessions(time.time()) if known is None or one["id"] in known]
        else:
            found = (
                everywhere.recent(self.settings)
                if known is None
                else everywhere.refreshed(self.settings, known).values()
            )
        return {one["id"]: state.add(one, self.settings, time.time()) for one in found}

    def rows(self, columns: int, sort: bool) -> Iterator[str]:
        """Three header lines, then one row per session: its id and three fields to show, between tabs."""
        listed, now = self.sessions(), time.time()
        old = {} if sort else self.load("rows")
        sessions = self.sessions({key: one for key, one in old.items() if key not in listed}) | listed
        rows = {key: table.row(one, self.settings, now) for key, one in sessions.items()}
        order = [*old, *sorted(rows.keys() - old.keys(), key=lambda key: table.order(rows[key]))]
        self.save("rows", {key: sessions[key] for key in order})
        colour, marks = not os.environ.get("NO_COLOR"), self.load("marks")
        layout = table.Layout(list(rows.values()), columns - 4, colour)
        said = self.load("said")
        headers = [
            text.paint(text.line(said.get("text", "")), "green" if said.get("ok") else "red", colour),
            " ".join(layout.summary(list(rows.values()))),
            " " + layout.header(),
        ]
        yield from (f"\t{header}" for header in headers)
        for key in order:
            first, name, place, *rest = layout.parts(rows[key])
            cells = [first, name + layout.gap + place, layout.gap.join(rest)]
            yield f"{key}\t{'*' if marks.get(key) else ' '}" + f"{layout.gap[1:]}\t".join(cells)

    def preview(self, key: str, lines: int, columns: int) -> Iterator[str]:
        """The session's page. A request that fits on it counts as seen."""
        for session in self.sessions({name: one for name, one in self.load("rows").items() if name == key}).values():
            page = list(detail.page(session, not os.environ.get("NO_COLOR")))
            yield from page
            height = sum(
                1 + text.width(line.expandtabs()) // max(1, columns - 2) for line in detail.top(session, False)
            )
            self.save("seen", {key: (session["gate"] or {}).get("id") if height <= lines else None})

    def mark(self, key: str) -> None:
        marks = self.load("marks")
        self.save("marks", marks | {key: not marks.get(key)})

    def chosen(self, key: str) -> list[Json]:
        """The marked sessions, else the one under the cursor, as the rows last showed them."""
        rows, marks = self.load("rows"), self.load("marks")
        return [one for name, one in rows.items() if marks.get(name)] or ([rows[key]] if key in rows else [])

    def unseen(self, sessions: list[Json]) -> Iterator[str]:
        """The whole of each request that the preview has not shown."""
        for session in sessions:
            if (gate := session["gate"]) and (
                gate["kind"] == "question" or self.load("seen").get(session["id"]) != gate["id"]
            ):
                yield from detail.top(session, False)
                yield ""

    def tell(self, results: list[Json]) -> None:
        """Put an action's results into the header. Rows that the person hid go."""
        rows = self.load("rows")
        worst = sorted(results, key=lambda result: result["ok"])
        if worst:
            first = worst[0]
            name = table.name_of(rows[first["id"]]) + ": " if first["id"] in rows else ""
            count = f"{sum(result['ok'] for result in results)} of {len(results)} done. " * (len(results) > 1)
            self.save(
                "said", {"ok": first["ok"], "text": f"{count}{'✓' if first['ok'] else '✗'} {name}{first['detail']}"}
            )
        hidden = {result["id"] for result in results if result["ok"] and result["action"] == "hide"}
        self.save("rows", {key: one for key, one in rows.items() if key not in hidden})
        self.save("marks", {})
