import bz2
import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest

from alphago import api
from alphago.games.go.coords import BLACK, INDEX_OF, PASS
from alphago.games.go.game import GoGame
from alphago.games.go.records.store import SPLITS, Games
from alphago.games.go.records.writing import write_game
from alphago.games.go.symmetry import point_images
from tests.helpers import alphago, assert_refused, game_of, random_game


def record(seed, **info):
    return write_game(random_game(9, seed, 12), info)


def tar(members, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def ingest(folder, files, **options):
    (folder / "in").mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / "in" / name).write_bytes(content)
    return api.ingest(
        [folder / "in" / name for name in files], size=9, out=folder / "g.h5", **options
    )


def test_every_container_is_read_and_nothing_is_unpacked(tmp_path):
    files = {
        "a.SGF": record(0) + record(1),
        "b.sgf.gz": gzip.compress(record(2)),
        "c.sgf.bz2": bz2.compress(record(3)),
        "d.sgf.xz": lzma.compress(record(4)),
        "e.tgz": tar({"../x.sgf": record(5), "README": b"hello", "._x.sgf": b"\0\5"}, "w:gz"),
        "f.zip": zipped({"a/x.mgt": record(6), "in.tar.bz2": tar({"y.sgf": record(7)}, "w:bz2")}),
        "g.tar": tar({"in.zip": zipped({"z.sgf": record(8)})}),
        "unpacked-by-the-browser.tar.gz": tar({"z.sgf": record(9)}),
        "notes.txt": b"not a game",
    }
    (tmp_path / "in/deep").mkdir(parents=True)
    for name, content in files.items():
        (tmp_path / "in/deep" / name).write_bytes(content)
    result = api.ingest(tmp_path / "in", size=9, out=tmp_path / "g.h5")
    assert (result["games"], result["skipped"]) == (10, {})
    assert {p.name for p in tmp_path.rglob("*") if p.is_file()} == {*files, "g.h5", "g.skipped.csv"}


def test_skipped_games_are_counted_and_listed(tmp_path, monkeypatch):
    game = random_game(9, 0, 12)
    turned = GoGame(9).after(int(np.sign(m)) * int(point_images(9)[5, abs(m)]) for m in game.moves)
    bad = b"(;SZ[9];B[ee];W[cc];B[cc])"
    (tmp_path / "=1+1.sgf").write_bytes(
        record(0) + bad + write_game(turned) + b"(;SZ[13];B[aa])" + record(1)
    )
    monkeypatch.chdir(tmp_path)
    result = api.ingest("=1+1.sgf", size=9, out="g.h5")
    assert result["games"] == 2
    assert result["skipped"] == {"occupied point": 1, "duplicate": 1, "other board size": 1}
    table = pd.read_csv(result["skipped_csv"]).set_index("reason")
    assert table["index"].to_dict() == {"occupied point": 2, "duplicate": 3, "other board size": 4}
    assert table.loc["occupied point", "move"] == 3
    assert set(table["file"]) == {"'=1+1.sgf"}


def test_a_damaged_archive_keeps_the_games_before_the_damage(tmp_path):
    padded = {f"{i}.sgf": record(i, GC=random.Random(i).randbytes(4000).hex()) for i in range(20)}
    cut = tar(padded, "w:gz")
    broken = bytearray(zipped({"a.sgf": record(30), "b.sgf": record(31)}))
    broken[50:60] = bytes(10)
    result = ingest(
        tmp_path, {"cut.tar.gz": cut[: len(cut) // 2], "z.zip": broken, "x.rar": b"Rar!\x1a"}
    )
    assert 8 <= result["games"] <= 11
    assert result["skipped"]["damaged archive"] >= 2
    assert result["skipped"]["unsupported format"] == 1


def test_a_tar_that_stops_short_is_reported(tmp_path):
    whole = tar({f"{i}.sgf": record(i) for i in range(4)})
    result = ingest(tmp_path, {"cut.tar": whole[: 2 * 1024 + 100]})
    assert (result["games"], result["skipped"]) == (2, {"damaged archive": 1})


def test_limits_on_archives(tmp_path):
    nested = record(1)
    for _ in range(10):
        nested = gzip.compress(nested)
    bomb = gzip.compress(bytes(2**20)) * 200
    result = ingest(tmp_path, {"a.sgf": record(0), "bomb.gz": bomb, "nested.gz": nested})
    assert (result["games"], result["skipped"]) == (
        1,
        {"archive too large": 1, "archive too deep": 1},
    )


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        ({"min_rank": "6d"}, [0]),
        ({"min_rating": 2400}, [2]),
        ({"since": "2016"}, [1]),
        ({"until": 2015}, [0]),
        ({"max_handicap": 0}, [0, 1, 2]),
        ({"exclude_players": ["PETGO*", "a.b"]}, [0, 2, 3]),
        ({"min_moves": 3}, [0, 1, 2]),
    ],
)
def test_filters(tmp_path, filters, kept):
    records = [
        record(0, BR="6d", WR="1p", DT="2015-12-31", PB="axb"),
        record(1, BR="5d", WR="9d", DT="2016-01-01", PW="petgo3"),
        record(2, BR="2400?", WR="2650"),
        b"(;SZ[9]HA[2]AB[cc][gg];W[ee])",
    ]
    result = ingest(tmp_path, {"all.sgf": b"".join(records)}, filters=filters)
    hashes = Games.load(tmp_path / "g.h5").table["hash"].tolist()
    ingest(tmp_path, {"kept.sgf": b"".join(records[i] for i in kept)})
    assert hashes == Games.load(tmp_path / "g.h5").table["hash"].tolist()
    assert sum(result["skipped"].values()) == 4 - len(kept)


def test_files_can_be_added_to_a_store(tmp_path):
    ingest(tmp_path, {"a.sgf": record(0) + record(1) + b"(;GM[2])"})
    before = Games.load(tmp_path / "g.h5")
    result = ingest(tmp_path, {"b.sgf": record(1) + record(2)}, append=True)
    assert (result["games"], result["added"], result["skipped"]) == (3, 1, {"duplicate": 1})
    assert np.array_equal(Games.load(tmp_path / "g.h5").table[:2], before.table)
    assert pd.read_csv(result["skipped_csv"])["reason"].tolist() == [
        "not a game of Go",
        "duplicate",
    ]


def test_bad_input_leaves_an_earlier_store_intact(tmp_path):
    ingest(tmp_path, {"a.sgf": record(0), "empty.sgf": b""})
    store, games = tmp_path / "g.h5", tmp_path / "in"
    before = store.read_bytes()
    for arguments, words in [
        ([games / "missing.sgf", "--size", 9], ["missing.sgf", "no such file"]),
        ([games / "empty.sgf", "--size", 9], ["empty.sgf", "no SGF record"]),
        ([games, "--size", 19], ["no usable 19x19 game", "other board size: 1"]),
        ([games, "--size", 19, "--append"], ["g.h5", "holds 9x9"]),
        ([games, "--size", 30], ["size = 30"]),
        ([games, "--size", 9, "--min-rank", "strong"], ["min_rank", "6d"]),
        ([games], ["--size"]),
    ]:
        assert_refused(alphago("ingest", *arguments, "--out", store), *words)
    assert store.read_bytes() == before


def test_damaged_and_newer_stores_are_refused(tmp_path, sample):
    sample.save(store := tmp_path / "g.h5")
    whole = store.read_bytes()
    for damaged in (
        whole[: len(whole) // 2],
        whole[:100_000] + bytes(100) + whole[100_100:],
        b"text",
    ):
        store.write_bytes(damaged)
        with pytest.raises(api.InputError, match=r"g\.h5: damaged"):
            Games.load(store)
    store.write_bytes(whole)
    with h5py.File(store, "r+") as file:
        file.attrs["version"] = 99
    with pytest.raises(api.InputError, match="newer alphago"):
        Games.load(store)


def test_positions_are_replayed_with_their_move_and_outcome():
    game = game_of(9, "E5 pass C3 D4", black="A1", white="J9")
    positions = Games.of(
        9, [(random_game(9, 0, 5).move_array(), 0, None, None), (game.move_array(), 2, 7.5, BLACK)]
    ).positions()
    last = positions[-3:]
    assert last.played.tolist() == [INDEX_OF[9, abs(m)] for m in game.moves if abs(m) != PASS]
    assert last.outcomes.tolist() == [1, 1, -1]
    assert np.isnan(positions[:1].outcomes).all()
    assert last.boards()[2]["hash"] == game.after(game.moves[:3]).board["hash"]


def test_rotated_copies_fall_on_the_same_side_of_the_split(sample):
    few = sample.where(np.arange(len(sample)) < 300)
    games = np.split(few.moves, few.starts[1:])
    turned = Games.of(
        9, [(point_images(9)[3, np.abs(m)] * np.sign(m), 0, 7.5, None) for m in games]
    )
    for split in SPLITS:
        assert few.in_split(split).any()
        assert np.array_equal(few.in_split(split), turned.in_split(split))
    assert sum(len(sample.split(split)) for split in SPLITS) == len(sample) == 5000


def test_every_real_game_is_accounted_for(tmp_path, real_games):
    archives = [real_games / "kgs/KGS-2001-19-2298-.tar.gz", real_games / "pro-sample.tar.xz"]
    result = json.loads(
        alphago("ingest", *archives, "--size", 19, "--out", tmp_path / "g.h5", "--json").stdout
    )
    assert result["games"] + sum(result["skipped"].values()) == 2298 + 3000
    assert result["games"] > 0.98 * (2298 + 3000)


def test_stores_are_merged_without_duplicates_and_take_no_filters(sample, tmp_path):
    first, second, out = (tmp_path / f"{name}.h5" for name in ("first", "second", "out"))
    sample.taken(np.arange(30)).save(first)
    sample.taken(np.arange(20, 50)).save(second)
    assert api.ingest([first, second], size=9, out=out)["skipped"] == {"duplicate": 10}
    assert np.array_equal(Games.load(out).moves, sample.taken(np.arange(50)).moves)
    with pytest.raises(api.InputError, match=r"first\.h5: .* takes no filters"):
        api.ingest(first, size=9, out=out, filters={"until": 2015})
