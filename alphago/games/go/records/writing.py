"""Writing a game as SGF, through sgfmill."""

from collections.abc import Mapping, Sequence

from sgfmill import sgf

from alphago.games.go.coords import BLACK, EMPTY, PASS, WHITE, colour_of, row_and_column
from alphago.games.go.game import GoGame
from alphago.games.go.rules import record_name

_LETTER = {BLACK: "b", WHITE: "w"}
_OF_A_BARE_GAME = {"FF", "GM", "CA", "SZ", "KM", "RU", "HA", "AB", "AW", "AE", "PL", "B", "W"}


def write_game(
    game: GoGame,
    info: Mapping[str, str] | None = None,
    comments: Mapping[int, str] | None = None,
    variations: Mapping[int, Sequence[int]] | None = None,
) -> bytes:
    """A record in UTF-8. `info` holds text properties of the root, such as PB and RE.

    Comments go by move number, 0 being the root; a variation is played instead of its move.
    """
    record = sgf.Sgf_game(game.size)
    root = record.get_root()
    root.set("KM", game.komi)
    if abs(game.komi) >= 25:  # Without its point, it would be read as hundredths.
        root.set_raw("KM", b"%.1f" % game.komi)
    root.set("RU", record_name(game.rules, game.handicap))
    if game.handicap:
        root.set("HA", game.handicap)
    _set_up(root, {abs(stone): colour_of(stone) for stone in game.setup})
    first = colour_of(game.moves[0]) if game.moves else game.to_move
    assumed = BLACK if not game.setup else WHITE if game.handicap else None
    if first != assumed:
        root.set("PL", _LETTER[first])
    nodes = [root]
    for number, move in enumerate(game.moves, 1):
        nodes.append(_with_move(nodes[-1], move))
        edit = game.edits.get(number)
        out_of_turn = number == len(game.moves) and game.to_move == colour_of(move)
        if (edit and edit.points) or out_of_turn:  # SGF keeps these out of a move's node.
            nodes[-1] = nodes[-1].new_child()
            _set_up(nodes[-1], edit.points if edit else {})
        if out_of_turn:
            nodes[-1].set("PL", _LETTER[game.to_move])
    texts = [(root, name, text) for name, text in (info or {}).items()]
    texts += [(nodes[n], "C", text) for n, text in (comments or {}).items() if 0 <= n < len(nodes)]
    for node, name, text in texts:
        node.set(name, text.encode(errors="replace").decode())
    for number, line in (variations or {}).items():
        node = nodes[number - 1]
        for move in line:
            node = _with_move(node, move)
    return bytes(record.serialise())


def is_bare_game(text: bytes) -> bool:
    """Is this what `write_game` makes of a game alone, so that it holds nothing else to lose?"""
    try:
        record = sgf.Sgf_game.from_bytes(text)
    except ValueError:
        return False
    bare = (len(n) < 2 and {*n.properties()} <= _OF_A_BARE_GAME for n in record.get_main_sequence())
    return all(bare) and record.serialise() == text


def _place(node: sgf.Tree_node, point: int) -> tuple[int, int] | None:
    row, column = row_and_column(point)
    return None if point == PASS else (node.get_size() - 1 - row, column)


def _with_move(parent: sgf.Tree_node, move: int) -> sgf.Tree_node:
    node = parent.new_child()
    node.set_move(_LETTER[colour_of(move)], _place(node, abs(move)))
    return node


def _set_up(node: sgf.Tree_node, points: Mapping[int, int]) -> None:
    kinds = (BLACK, WHITE, EMPTY)
    node.set_setup_stones(*([_place(node, p) for p in points if points[p] == c] for c in kinds))
