import pytest

from experiments import twenty48
from experiments.harness.results import read_results


@pytest.mark.studies
def test_the_study_gives_a_win_rate_and_a_time_for_each_player(tmp_path, monkeypatch):
    quick = {name: how for name, how in twenty48.PLAYERS.items() if how[0] in ("mc", "vp")}
    monkeypatch.setattr(twenty48, "PLAYERS", quick)
    changes = ["games.count=4", "value.steps=2", "value.curve_points=1"]
    twenty48.main(games=1, changes=changes, out=tmp_path)
    table = read_results(tmp_path / "2048.csv")
    names = [list(rows["x"]) for _, rows in table.groupby("measure", sort=False)]
    assert names[0] == names[1] and len(names[0]) == 5 and "time of 6" in names[0][-1]
    assert (tmp_path / "2048.svg").is_file()
