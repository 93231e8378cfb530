"""A game as a file: PGN for chess, CSA for shogi, and a move on each line for the others."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from alphago.games.spiel.chess import Chess
from alphago.games.spiel.game import Position, SpielGame
from alphago.games.spiel.shogi import Shogi

#: In the order of `Shogi.pieces`.
_CSA_PIECES = ("OU", "KY", "KE", "GI", "KI", "FU", "KA", "HI", "NY", "NK", "NG", "TO", "UM", "RY")
_RESULTS = {1: "1-0", 0: "1/2-1/2", -1: "0-1"}


class Played(NamedTuple):
    """A whole game, from the usual start."""

    players: Sequence[str]  # The first to move, and the other.
    positions: Sequence[Position]  # One more than the actions.
    actions: Sequence[int]
    outcome: int  # For the first player.
    ending: str  # "rules", "move limit", "resignation", "time" or "forfeit".

    @property
    def result(self) -> str:
        return _RESULTS[self.outcome]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _pgn(game: Chess, played: Played) -> str:
    white, black = (_one_line(p).replace("\\", "\\\\").replace('"', '\\"') for p in played.players)
    endings = {"move limit": "adjudication", "time": "time forfeit", "forfeit": "rules infraction"}
    tags = {"Event": "alphago match", "Site": "?", "Date": "????.??.??", "Round": "?"}
    tags |= {"White": white, "Black": black, "Result": played.result}
    tags["Termination"] = endings.get(played.ending, "normal")
    moves = [
        ("" if ply % 2 else f"{ply // 2 + 1}. ") + game.san(played.positions[ply], action)
        for ply, action in enumerate(played.actions)
    ]
    text = textwrap.fill(" ".join([*moves, played.result]), 79, break_on_hyphens=False)
    return "".join(f'[{tag} "{value}"]\n' for tag, value in tags.items()) + f"\n{text}\n"


def _csa(game: Shogi, played: Played) -> str:
    # A comma would start another statement.
    black, white = (_one_line(name).replace(",", ";") for name in played.players)
    lines = ["V2.2", f"N+{black}", f"N-{white}", "PI", "+"]
    for ply, action in enumerate(played.actions):
        name = game.move_name(played.positions[ply], action)
        start, end = (f"{name[i]}{ord(name[i + 1]) - ord('a') + 1}" for i in (0, 2))
        cell = (9 - int(end[1])) * 9 + 9 - int(end[0])
        piece = _CSA_PIECES[game.board(played.positions[ply + 1])[:, 1, cell].argmax()]
        lines.append(f"{'+-'[ply % 2]}{'00' if '*' in name else start}{end}{piece}")
    return "\n".join([*lines, f"%{_csa_ending(played)}", ""])


def _csa_ending(played: Played) -> str:
    last = played.positions[-1]
    if not played.outcome:
        return "SENNICHITE" if last.state.is_repetition_end() else "JISHOGI"
    if played.ending == "forfeit" or last.state.is_repetition_end():
        return f"{'+' if played.outcome < 0 else '-'}ILLEGAL_ACTION"
    return "TIME_UP" if played.ending == "time" else "TORYO"


def written(game: SpielGame, played: Played) -> tuple[str, bytes]:
    """The suffix of the game's file, and its content."""
    if isinstance(game, Chess):
        return "pgn", _pgn(game, played).encode(errors="backslashreplace")
    if isinstance(game, Shogi):
        return "csa", _csa(game, played).encode(errors="backslashreplace")
    first, second = map(_one_line, played.players)
    moves = map(game.move_name, played.positions, played.actions)
    lines = [f"{game.name}: {first} against {second}", *moves, f"{played.result} ({played.ending})"]
    return "txt", "\n".join([*lines, ""]).encode(errors="backslashreplace")
