import json
import random

import numpy as np
import pytest
from typer.testing import CliRunner

from alphago import api
from alphago.cli.main import app
from alphago.games.go.coords import BLACK, PASS, WHITE, row_and_column
from alphago.games.go.game import GoGame, handicap_points
from alphago.games.go.records import splitting
from alphago.games.go.records.record import DRAW, MAX_MOVES, MAX_NESTING, MAX_RECORD_BYTES, Unusable
from alphago.games.go.records.sgf import parse, read_game
from alphago.games.go.records.sources import find_records
from alphago.games.go.records.spellings import parse_date, parse_komi, parse_rank, parse_winner
from alphago.games.go.records.writing import write_game
from tests.helpers import ROOT, random_game

CASES = ROOT / "tests/sgf-cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())
CLEAN = (CASES / "clean.sgf").read_bytes()


@pytest.mark.parametrize("name", EXPECTED)
def test_records_as_people_save_them(name):
    expected = {key: value for key, value in EXPECTED[name].items() if key != "why"}
    result = CliRunner().invoke(app, ["inspect", str(CASES / name), "--json"])
    if "error" in expected:
        assert isinstance(result.exception, api.InputError)
        assert str(result.exception).startswith(f"{CASES / name}: {expected['error']}")
    else:
        assert json.loads(result.stdout) == expected


@pytest.mark.parametrize(
    ("komi", "spellings"),
    [
        (
            6.5,
            "6.5|6,5|６．５|6.50|650|325|6目半|六目半|"
            "6집반|덤 6.5|6 1/2|6½|コミ6目半|6.5 points|+6.5",
        ),
        (7.5, "375|750|3.75|3又3/4子|黑贴3¾子|7.5目"),
        (0.5, "0.5|.5|半目|반집"),
        (0, "0|0.00|なし|none"),
        (-5.5, "-5.5|−5.5|逆コミ5目半|-550"),
        (100, "100.00"),
        (None, "|?|nan|inf|1e3|six|6.5.5|75|6.3|9999.5|十目"),
    ],
)
def test_spellings_of_komi(komi, spellings):
    assert {text: parse_komi(text) for text in spellings.split("|")} == dict.fromkeys(
        spellings.split("|"), komi
    )


@pytest.mark.parametrize(
    ("winner", "spellings"),
    [
        (
            BLACK,
            "B+R|b+0.5|B+|Black wins by 3|White resigned|W lost on time|"
            "黑中盘胜|黒中押し勝ち|흑 불계승",
        ),
        (
            BLACK,
            "白超时负|白棋认输|Ｂ＋Ｒ|黑胜2又1/4子|백 시간패|B+Forfeit|Black won, White resigned",
        ),
        (WHITE, "W+0|W+Time|W + 3,5|White+Resign|白3目半勝ち|백 2집반승|黒投了|白勝"),
        (DRAW, "0|Draw|Jigo|和棋|持碁|무승부|B+0.0"),
        (None, "|?|Void|Unfinished|Both lost|無勝負|Black to play|打ち掛け"),
    ],
)
def test_spellings_of_results(winner, spellings):
    texts = spellings.split("|")
    assert {text: parse_winner(text) for text in texts} == dict.fromkeys(texts, winner)


def test_ranks_and_dates():
    ranks = [parse_rank(text) for text in ("15k", "1级", "1 dan", "六段", "9d*", "1p", "P9段")]
    assert ranks == [-14, 0, 1, 6, 9, 10, 18]
    assert parse_rank("?") is parse_rank("2400") is None
    dates = {
        str(parse_date(text)) for text in ("2016-03-09,10", "2016/3/9", "2016年3月9日", "20160309")
    }
    assert dates == {"2016-03-09"}


NAMES = {
    "cp932": ("山田能", "本因坊秀策"),
    "euc_jp": ("井山ゆうた", "本因坊秀策"),
    "gbk": ("柯洁", "聂卫平"),
    "big5": ("許功蓋", "周俊勳"),
    "euc_kr": ("이세돌", "조훈현"),
    "latin-1": ("José", "Müller"),
    "iso2022_jp": ("山田能", "本因坊秀策"),
    "utf-8": ("柯洁", "이세돌"),
    "utf-8-sig": ("é", "ü"),
    "utf-16": ("柯洁", "이세돌"),
    "utf-16-be": ("山田能", "José"),
    "utf-32": ("a", "b"),
}


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("claim", ["", "UTF-8", "no-such", "own"])
def test_names_survive_any_encoding(tmp_path, encoding, claim):
    black, white = NAMES[encoding]
    declared = f"CA[{encoding if claim == 'own' else claim}]" if claim else ""
    (tmp_path / "a.sgf").write_bytes(
        f"(;SZ[9]{declared}PB[{black}]PW[{white}]KM[6.5];B[ee])".encode(encoding)
    )
    record = read_game(tmp_path / "a.sgf")
    assert (record.info["PB"], record.info["PW"], record.komi) == (black, white, 6.5)


@pytest.mark.parametrize(
    ("text", "setup", "moves"),
    [
        ("(;SZ[9];B[ee];W[cc];AB[aa];B[gg])", 0, 3),
        ("(;SZ[9]HA[3];B[cc];W[];B[gg];W[tt];B[ee];W[cg])", 3, 1),
        ("(;SZ[9]AB[aa][bb];AE[aa];W[cc])", 1, 1),
        ("(GM[1]SZ[9];B[ee])", 0, 1),
        ("(;SZ[9]PB[bob [3d]]C[ann [2k]: hi :)];B[ee];W[cc])", 0, 2),
        ("(;FF[4](;GM[1]SZ[9];B[ee]W[cc]))", 0, 2),
        ("(;SZ[9];B[EE];W[c\nc];B[pass])", 0, 3),
        ("(;SZ[9];B[ee](;W[cc])(;W[", 0, 2),  # Only a side variation is cut short.
    ],
)
def test_odd_but_clear_records(tmp_path, text, setup, moves):
    (tmp_path / "a.mgt").write_text(text)
    record = read_game(tmp_path / "a.mgt")
    assert (record.size, record.setup, len(record.played)) == (9, setup, moves)


@pytest.mark.parametrize(
    ("claim", "saved", "name"),
    [
        ("ISO-8859-2", "iso8859_2", "Dvořák"),
        ("KOI8-R", "koi8_r", "Илья"),
        ("gb2312", "utf-8", "柯洁"),
    ],
)
def test_a_declared_encoding_is_honoured_unless_the_text_is_utf_8(claim, saved, name):
    assert parse(f"(;SZ[9]CA[{claim}]PB[{name}];B[ee])".encode(saved)).info["PB"] == name


def test_game_information_may_come_after_the_root():
    record = parse(b"(;GM[1];SZ[9]KM[6.5];B[ee];W[cc]RE[W+R])")
    assert (record.size, record.komi, record.winner) == (9, 6.5, WHITE)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("(;SZ[9];B[ee]#;W[cc])", "bad syntax"),
        ("(;SZ[9];B[ee]C[hi]x;W[cc];B[gg])", "bad syntax"),
        ("(;SZ[9];B[ee][ff];W[cc])", "bad syntax"),
        ("(;SZ[9]AB[aa]AW[ab][ba];B[ee])", "illegal setup"),
        ("(;SZ[5]AB[ba][ab][bc]AW[ca][bb][db][cc];B[cb];W[bb])", "illegal ko capture"),
        ("(;SZ[21];B[ee])", "unsupported board size"),
        ("(;SZ[9]" + "(;" * MAX_NESTING + ")" * MAX_NESTING + ")", "nesting too deep"),
        ("(;SZ[9]" + ";B[];W[]" * MAX_MOVES + ")", "too many moves"),
    ],
    ids=range(8),
)
def test_refusals_are_named(text, reason):
    with pytest.raises(Unusable) as refusal:
        parse(text.encode())
    assert refusal.value.reason == reason


def readings(path):
    """For each record of a file, the record or the reason."""
    found = []
    for _, _, text in find_records(path):
        try:
            found.append(text.reason if isinstance(text, Unusable) else parse(text))
        except Unusable as refusal:
            found.append(refusal.reason)
    return found


def test_an_oversize_record_costs_itself_alone(tmp_path):
    (tmp_path / "a.sgf").write_bytes(
        CLEAN + b"(;SZ[9]C[" + b"x" * 2 * MAX_RECORD_BYTES + b"])" + CLEAN
    )
    first, middle, last = readings(tmp_path / "a.sgf")
    assert (len(first.moves), middle, len(last.moves)) == (4, "record too large", 4)


def test_an_oversize_record_is_not_looked_through_again_and_again(tmp_path, monkeypatch):
    (tmp_path / "a.sgf").write_bytes(b"(;SZ[9]C[" + b"x" * (MAX_RECORD_BYTES + 2**20) + b"])")
    looked_at, closing = [], splitting._closing
    monkeypatch.setattr(
        splitting, "_closing", lambda text, at: looked_at.append(len(text)) or closing(text, at)
    )
    assert readings(tmp_path / "a.sgf") == ["record too large"]
    assert sum(looked_at) < 4 * MAX_RECORD_BYTES


def test_many_comments_on_one_move_are_all_kept():
    record = parse(b"(;SZ[9];C[first]B[ee]" + b"C[again]" * 100_000 + b";W[cc]C[last])")
    assert record.comments == {1: "first" + "\nagain" * 100_000, 2: "last"}


@pytest.mark.parametrize("head", [b"GM[1]FF[4]SZ[9]", b"PB[a]PW[b]"])
def test_a_record_cut_anywhere_costs_itself_alone(tmp_path, head):
    whole = b"(;" + head + b"KM[7.5];B[ee]C[a (note)];W[cc];B[gc];W[cg])\n"
    for cut in range(1, len(whole) - 1):
        (tmp_path / "a.sgf").write_bytes(whole + whole[:cut] + whole + whole)
        games = [r for r in readings(tmp_path / "a.sgf") if not isinstance(r, str)]
        assert [len(game.moves) for game in games] == [4, 4, 4], whole[:cut]


def test_users_text_stays_text_in_a_written_record():
    name = "a]KM[0];B[aa] \\ (;GM[1] 柯洁"
    game = GoGame(9, 6.5, handicap_points(9, 3)).after([-44, PASS])
    record = parse(write_game(game, {"PB": name}))
    assert (record.info["PB"], record.komi, record.played.tolist()) == (name, 6.5, [-44, PASS])
    assert sorted(record.moves[:3]) == sorted(game.setup)


def disguised(game, rng):
    """The game as some other program might have saved it, and that file's encoding."""
    encoding = rng.choice(list(NAMES))
    long_names = rng.random() < 0.3

    def tag(short, long):
        return long if long_names else short

    def gap():
        return rng.choice(["", "", " ", "\n", "\r\n", "\t"])

    root = [
        f"{tag('SZ', 'SiZe')}[{game.size}]",
        f"{tag('KM', 'KoMi')}[{rng.choice(['7.5', '7,5', '750', '375', ' 7.50 '])}]",
        f"RE[{rng.choice(['W+R', 'w+resign', 'White wins by 2.5'])}]",
        f"PB[{NAMES[encoding][0]}]PW[{NAMES[encoding][1]}]",
    ]
    rng.shuffle(root)
    text, closing = f"({gap()};{gap().join(root)}", ")"
    for move in game.moves:
        row, column = row_and_column(abs(move))
        place = rng.choice(["", "tt"]) if abs(move) == PASS else chr(97 + column) + chr(97 + row)
        if rng.random() < 0.2:
            text, closing = text + "(", rng.choice([")", ")(;B[aa];W[bb])"]) + closing
        text += f"{gap()};{tag('B', 'Black') if move > 0 else tag('W', 'White')}{gap()}[{place}]"
        text += rng.choice(
            ["", "", "BL[29.5]", r"C[see (;B[aa\]) :) \\]", f"C[{NAMES[encoding][0]}]"]
        )
    return (
        rng.choice(["", "From: me (at home)\n\n"])
        + text
        + closing
        + rng.choice(["", "\n-- \nbye :)"])
    ).encode(encoding)


def test_a_disguised_game_reads_back_the_same(tmp_path):
    rng = random.Random(1)
    for seed in range(400):
        game = random_game(rng.choice([5, 9, 13]), seed, 25)
        (tmp_path / "a.sgf").write_bytes(raw := disguised(game, rng))
        record, *others = readings(tmp_path / "a.sgf")
        assert not others, raw
        assert not isinstance(record, str), raw
        assert (record.moves.tolist(), record.komi, record.winner) == (game.moves, 7.5, WHITE), raw


def test_mutated_records_give_a_legal_game_or_a_named_error(tmp_path):
    rng = random.Random(2)
    seeds = [path.read_bytes() for path in sorted(CASES.glob("*.sgf"))]
    seeds += [disguised(random_game(9, seed, 30), rng) for seed in range(20)]
    outcomes = set()
    for _ in range(4000):
        raw = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(raw) + 1)
            pieces = [
                b"",
                rng.randbytes(1),
                bytes([rng.choice(b"()[];\\:BW0")]),
                rng.choice(seeds)[:30],
            ]
            raw[at : at + rng.choice([0, 1, 1, 5])] = rng.choice(pieces)
        (tmp_path / "a.sgf").write_bytes(raw)
        for reading in readings(tmp_path / "a.sgf"):
            if not isinstance(reading, str):
                assert np.array_equal(reading.game().move_array(), reading.moves)
            outcomes.add(reading if isinstance(reading, str) else "game")
    assert {"game", "bad syntax", "the record ends early", "no SGF record found"} <= outcomes


@pytest.mark.parametrize("seed", range(200))
def test_bare_moves_read_the_same_as_moves_with_other_properties(seed):
    rng = random.Random(seed)
    root = rng.sample(["PL[W]", "AB[aa][bb]", "B[cc]", "C[a\\];B[dd\\]]", "HA[2]", "KM [5]\n"], 2)
    points = [*(a + b for a in "abcdefghi" for b in "abcdefghi"), "", "", "tt", "ts", "a"]
    nodes = [f";{rng.choice('BW')}[{rng.choice(points)}]" for _ in range(rng.randint(1, 9))]
    text = "(;SZ[9]" + "".join(root) + rng.choice(["", "\r\n", " "]).join(nodes)

    def reading(ending):
        try:
            record = parse((text + ending).encode(), for_training=bool(seed % 2))
        except Unusable as refusal:
            return refusal.args
        return {**vars(record), "moves": record.moves.tolist()}

    assert reading(")") == reading("BL[30])")
