"""Players as a match names them: `rvp`, `sl:temperature=1,model=DIR`, `gnugo`, or a command."""

import functools
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import Field

from alphago.classic.networks.policies import Policy, network_policy
from alphago.classic.rollouts.linear import LinearPolicy
from alphago.classic.search.settings import SearchSettings, Variant
from alphago.classic.search.uct import UCT, UCT_OPTIONS, uct_search
from alphago.core.errors import InputError
from alphago.core.settings import Settings, parse_assignments
from alphago.games.go.game import KOMI
from alphago.games.go.rules import PAPER, Rules
from alphago.mcts.settings import LIMITS
from alphago.play.engine.engine import Engine
from alphago.play.engine.players import Player, PolicyPlayer
from alphago.play.gtp.client import GtpPlayer
from alphago.play.gtp.process import split_command
from alphago.play.matches.round_robin import Entrant
from alphago.play.models.classic import ClassicModel
from alphago.play.models.model import GoSearch, Model
from alphago.play.models.opening import model_for_size

POLICIES = ("sl", "rl", "rollout", "tree", "random")
_OURS = (*get_args(Variant), *POLICIES, "uct")

NewPlayer = Callable[[int], Player]  # For one game, from a seed.


class PolicySettings(Settings):
    """The options of a player that does not search."""

    temperature: Annotated[float, Field(ge=0)] = 0  # At 0 it plays its first choice.
    symmetries: Annotated[int, Field(ge=1, le=8)] = 1
    int8: bool = False
    gpu: bool = False


def gnugo_command(rules: Rules = PAPER) -> str:
    """GNU Go learns the rules from its options alone."""
    options = [
        "--japanese-rules" if rules.by_territory else "--chinese-rules",
        "--simple-ko" if rules.ko == "simple" else f"--{rules.ko}-superko",
        *["--allow-suicide"] * rules.suicide,
        *["--capture-all-dead"] * rules.must_capture,
    ]
    return f"gnugo --mode gtp --level 10 {' '.join(options)} --seed {{seed}}"


def find_program(name: str) -> str | None:
    """Debian keeps GNU Go in a folder that is often not on the path."""
    return shutil.which(name, path=os.environ.get("PATH", os.defpath) + os.pathsep + "/usr/games")


def unless_limited(search: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """A match's search settings, without their limit if a player's options have one."""
    replaced = LIMITS if {*LIMITS} & {*options} else ()
    return {key: value for key, value in search.items() if key not in replaced}


def entrant(
    text: str,
    size: int,
    model: str | Path | None,
    search: dict[str, Any],
    timeout: float,
    rules: Rules = PAPER,
) -> Entrant:
    """`model` and the `search` settings hold for our players unless their own options differ."""
    kind, _, rest = text.partition(":")
    if kind not in _OURS:
        command = gnugo_command(rules) if text == "gnugo" else text
        load = functools.partial(_program_players, command, timeout)
        return Entrant(load, command, None if text == "gnugo" else 1)
    options = parse_assignments(filter(None, rest.split(",")))
    name = str(options.pop("model")) if "model" in options else model
    if kind in POLICIES:
        owner = None if kind == "random" else ClassicModel.for_size(size, name)
        sampling = {} if kind in ("sl", "rl") else {"temperature": 1}
        settings = PolicySettings.parse({**sampling, **options}, text)
        load = functools.partial(_policy_players, owner, kind, settings)
        return Entrant(load, owner.digest() if owner else kind, None)
    search = unless_limited(search, options)
    if kind == "uct":
        if others := sorted(set(options) - {*UCT_OPTIONS}):
            raise InputError(f"{text}: uct takes {', '.join(UCT_OPTIONS)}, but not {others[0]}")
        limits = {key: search[key] for key in UCT_OPTIONS if key in search and key != "c_puct"}
        chosen, digest = UCT.changed({**limits, **options}, text), "uct"
        load = functools.partial(_uct_engines, chosen, size)
    else:
        ours = model_for_size(size, name)
        chosen = ours.search_settings({"ponder": False, **search, "variant": kind, **options}, text)
        load, digest = functools.partial(_engines, ours, chosen), ours.digest()
    repeatable = chosen.simulations and chosen.thread_count == 1 and not chosen.cluster
    return Entrant(
        load,
        [digest, chosen.model_dump(mode="json", by_alias=True, exclude_defaults=True)],
        None if kind == "p" or repeatable else chosen.thread_count,
    )


def _engines(model: Model, settings: SearchSettings) -> NewPlayer:
    return _warmed_up(model.searches(settings), model.size, model.komi)


def _uct_engines(settings: SearchSettings, size: int) -> NewPlayer:
    return _warmed_up(functools.partial(uct_search, settings, size), size, KOMI)


def _warmed_up(new_search: Callable[[int], GoSearch], size: int, komi: float) -> NewPlayer:
    def new_engine(seed: int) -> Engine:
        return Engine(new_search(seed), komi)

    new_engine(0).warm_up(size)
    return new_engine


def _policy_players(model: ClassicModel | None, kind: str, settings: PolicySettings) -> NewPlayer:
    policy: Policy = LinearPolicy.uniform()
    if model and kind in ("sl", "rl"):
        network = model.evaluator("sl" if kind == "sl" else "rl", settings.int8, settings.gpu)
        policy = network_policy(network, settings.symmetries)
    elif model:
        policy = getattr(model, kind)
    return functools.partial(PolicyPlayer, policy, settings.temperature)


def program_for(command: str, ours: Sequence[str]) -> Callable[[int], list[str]]:
    """A command's words for a game, whose seed replaces any `{seed}`. No shell is involved."""
    try:
        name, *arguments = split_command(command)
    except ValueError:
        raise InputError(f"{command!r}: not a player, nor a well-formed command") from None
    program = find_program(str(Path(name).expanduser()) if name.startswith("~/") else name)
    if not program:
        raise InputError(f"{name}: no such program, and not one of our players ({', '.join(ours)})")
    return lambda seed: [program, *(a.replace("{seed}", str(seed)) for a in arguments)]


def _program_players(command: str, timeout: float) -> NewPlayer:
    words = program_for(command, _OURS)
    return lambda seed: GtpPlayer(words(seed), timeout)
