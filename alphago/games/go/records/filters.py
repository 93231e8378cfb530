"""Which games of a collection to keep. A game that lacks what a filter asks about is left out."""

import datetime
import re
from typing import Annotated, Any

from pydantic import Field, field_validator

from alphago.core.settings import Settings
from alphago.games.go.records.record import Record
from alphago.games.go.records.spellings import parse_date, parse_rank, parse_rating


class Filters(Settings):
    """Which records to keep. The section `filters`."""

    min_rank: str | None = None  # Of both players, such as "6d".
    min_rating: int | None = None  # Of both players.
    since: datetime.date | None = None
    until: datetime.date | None = None
    max_handicap: Annotated[int, Field(ge=0)] | None = None  # Setup stones.
    exclude_players: tuple[str, ...] = ()  # Names, in any case; * stands for any text.
    min_moves: Annotated[int, Field(ge=1)] = 1  # Passes do not count.

    @field_validator("min_rank")
    @classmethod
    def _is_a_rank(cls, rank: str | None) -> str | None:
        if rank is not None and parse_rank(rank) is None:
            raise ValueError("a rank is written like 3k, 6d or 1p")
        return rank

    @field_validator("since", "until", mode="before")
    @classmethod
    def _whole_year(cls, date: Any, field: Any) -> Any:
        if re.fullmatch(r"\d{4}", str(date)):
            return f"{date}-01-01" if field.field_name == "since" else f"{date}-12-31"
        return str(date) if isinstance(date, int) else date

    @field_validator("exclude_players", mode="before")
    @classmethod
    def _one_name(cls, names: Any) -> Any:
        return (names,) if isinstance(names, str) else names

    def objection(self, record: Record) -> str | None:
        """The reason to leave this game out, if there is one."""
        ranks = [record.info.get(name, "") for name in ("BR", "WR")]
        least = parse_rank(self.min_rank) if self.min_rank else None
        if least is not None and any(_below(parse_rank(rank), least) for rank in ranks):
            return "filtered by rank"
        if self.min_rating and any(_below(parse_rating(rank), self.min_rating) for rank in ranks):
            return "filtered by rating"
        if self.since or self.until:
            date = parse_date(record.info.get("DT", ""))
            if not date or not (self.since or date) <= date <= (self.until or date):
                return "filtered by date"
        if self.max_handicap is not None and record.setup > self.max_handicap:
            return "filtered by handicap"
        for name in self.exclude_players:
            pattern = ".*".join(map(re.escape, name.split("*")))
            if any(re.fullmatch(pattern, record.info.get(p, ""), re.I) for p in ("PB", "PW")):
                return "filtered by player"
        stones = (abs(record.played) > 1).sum()
        return (
            "no moves" if stones == 0 else "filtered by length" if stones < self.min_moves else None
        )


def _below(level: int | None, least: int) -> bool:
    return level is None or level < least
