"""Results as one JSON object, or as text for people."""

import json
from collections.abc import Callable, Mapping
from typing import Any

Result = Mapping[str, Any]


def _number(name: str, value: Any) -> str:
    if not isinstance(value, float):
        return (
            "unknown" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
        )
    if name.endswith(("accuracy", "rate", "share", "efficiency")):
        return f"{value:.1%}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _span(name: str, low: float, high: float) -> str:
    return f"{_number(name, float(low))} to {_number(name, float(high))}"


def show_facts(result: Result) -> None:
    facts = {
        name: value
        for name, value in result.items()
        if name not in ("intervals", "ranges", "warnings")
    }
    for name, value in facts.items():
        if isinstance(value, Mapping):
            text = ", ".join(f"{reason}: {count:,}" for reason, count in value.items()) or "none"
        elif isinstance(value, list):
            text = " ".join(map(str, value)) or "none"
        else:
            text = _number(name, value)
        if estimate := result.get("intervals", {}).get(name):
            text += (
                f"  (95%: {_span(name, estimate['low'], estimate['high'])}; n = {estimate['n']:,})"
            )
        if extremes := result.get("ranges", {}).get(name):
            text += f"  ({_span(name, *extremes)})"
        print(f"{name.replace('_', ' '):{max(map(len, facts))}}  {text}")


def show_match(result: Result) -> None:
    for pair in result["pairs"]:
        rate, draws = pair["win_rate"], f", {pair['draws']} drawn" if pair["draws"] else ""
        interval = f"{rate['value']:.1%} (95%: {_span('rate', rate['low'], rate['high'])})"
        players = f"{pair['player']}  against  {pair['opponent']}"
        print(f"{players}:  {pair['wins']}-{pair['losses']}{draws}, {interval}")
    print("\n   Elo     95% interval  player")
    for player in sorted(result["players"], key=lambda player: -player["elo"]["value"]):
        elo = player["elo"]
        interval = (
            "anchor"
            if player["name"] == result["anchor"]
            else f"{elo['low']:.0f} to {elo['high']:.0f}"
        )
        print(f"{elo['value']:6.0f}  {interval:>15}  {player['name']}")
    for forfeit in result["forfeits"]:
        print(f"forfeit in {forfeit.get('sgf') or forfeit['record']}: {forfeit['reason']}")
    print(f"\n{result['games']} games, {result['repeated']} of them repeats, in {result['folder']}")
    if "sprt" in result:
        _show_sprt(result["sprt"], result["pairs"][0]["player"])


def _show_sprt(test: Result, player: str) -> None:
    low, high = (f"{elo:+g}" for elo in test["elo"])
    verdict = {
        "H0": f"H0 accepted: {player} is at {low} Elo rather than {high}",
        "H1": f"H1 accepted: {player} is at {high} Elo rather than {low}",
        "undecided": f"undecided between {low} and {high} Elo; a larger --games goes on",
    }[test["verdict"]]
    print(f"SPRT: {verdict}")
    print(
        "log-likelihood ratio {:.2f}, bounds {:.2f} and {:.2f}".format(test["llr"], *test["bounds"])
    )
    if test["intervals_biased"]:
        print("The score decided when to stop, so the win rate, Elo and intervals are biased.")


def _duration(seconds: float) -> str:
    units = (("years", 365 * 86_400), ("days", 86_400), ("hours", 3600), ("min", 60))
    name, length = next((unit for unit in units if seconds >= 2 * unit[1]), ("s", 1))
    return f"{seconds / length:,.{int(seconds < 20 * length)}f} {name}"


def show_estimate(result: Result) -> None:
    print(f"{'stage':16}{'time':>12}{'disk':>14}")
    for name, cost in [*result["stages"].items(), ("all", result)]:
        print(f"{name:16}{_duration(cost['seconds']):>12}{cost['disk_mb']:>11,.0f} MB")
    print(f"memory: about {result['memory_mb']:,.0f} MB")


def show_comparison(result: Result) -> None:
    def cell(name: str, run: int) -> str:
        value, intervals = result["metrics"][name][run], result["intervals"].get(name)
        kind = "accuracy" if name.startswith(("sl.", "rollout.")) and intervals else name
        estimate = intervals and intervals[run]
        span = f" ({_span(kind, estimate['low'], estimate['high'])})" if estimate else ""
        return "-" if value is None else _number(kind, value) + span

    runs = range(len(result["runs"]))
    settings = [[key, *map(json.dumps, row)] for key, row in result["settings"].items()]
    metrics = [[name, *(cell(name, run) for run in runs)] for name in result["metrics"]]
    header = ["", *result["runs"]]
    widths = [max(map(len, column)) for column in zip(header, *settings, *metrics, strict=True)]
    for row in (header, *(settings or [["(the same settings)"]]), [], *metrics):
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print("\nBrackets hold 95% intervals over games. Another seed may move a figure further.")


def show_review(result: Result) -> None:
    for mistake in result["mistakes"]:
        print(
            "move {move}, {player} {played}: {before:.0%} to {after:.0%}".format(**mistake),
            f"(preferred: {mistake['preferred'][0]})",
        )
    print(f"written to {result['out']}")


def show_collections(result: Result) -> None:
    for name, entry in result.items():
        how = f"{len(entry['files'])} file(s)" if entry["files"] else "by hand"
        print(f"{name}: {entry['about']}\n    {entry['terms']}\n    {entry['index']} ({how})")


def show(result: Result, as_json: bool, as_text: Callable[[Result], None] = show_facts) -> None:
    if as_json:
        print(json.dumps(result))
    else:
        as_text(result)
