"""The judge's results as text."""

from alphago.cli.output import Result


def show_points_lost(result: Result) -> None:
    """Print each phase's players, and then the paired differences between them."""
    for phase, figures in result.items():
        count = next(iter(figures["points_lost"].values()))["n"]
        print(f"{phase}: points lost a move in {count} positions, with 95% intervals")
        for name, lost in figures["points_lost"].items():
            print(f"  {lost['value']:6.2f}  ({lost['low']:5.2f} to {lost['high']:5.2f})  {name}")
        for pair in figures["differences"]:
            interval = f"({pair['low']:+5.2f} to {pair['high']:+5.2f})"
            print(f"  {pair['value']:+6.2f}  {interval}  {pair['player']}  less  {pair['less']}")


def show_leads(result: Result) -> None:
    """Print, for each opponent, the lead by move number and the games that were led and lost."""
    for opponent, course in result["opponents"].items():
        score = f"won {course['wins']} and lost {course['losses']} of {course['games']}"
        print(f"{result['player']}  against  {opponent}:  {score}")
        print(f"{'move':>6}{'playing':>9}{'mean lead ± s.e.':>19}{'games ahead ± s.e.':>21}")
        for row in course["by_move"]:
            lead = f"{row['mean_lead']:+.1f}{_error(row['mean_lead_error'])}"
            ahead = f"{row['ahead']}{_error(row['ahead_error'])}"
            print(f"{row['move']:6}{row['playing']:9}{lead:>19}{ahead:>21}")
        for game in sorted(course["led_and_lost"], key=lambda game: -game["greatest_lead"]):
            print(
                "lost {sgf} ({result}): led by {greatest_lead:.1f} at move {greatest_at}, "
                "and last led at move {last_led_at} of {length}".format(**game)
            )


def _error(error: float | None) -> str:
    return "" if error is None else f" ± {error:.1f}"
