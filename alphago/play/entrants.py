"""Players as a match names them: `rvp`, `sl:temperature=1,model=DIR`, `gnugo`, or a command."""

import os
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import Field

from alphago.errors import InputError
from alphago.models.linear import LinearPolicy
from alphago.models.model import Model
from alphago.models.policies import Policy, network_policy
from alphago.play.engine import Engine, search_settings
from alphago.play.gtp_client import GtpPlayer
from alphago.play.players import Player, PolicyPlayer
from alphago.search.search import knowledge_of
from alphago.search.settings import Variant
from alphago.settings import Settings, parse_assignments

POLICIES = ("sl", "rl", "rollout", "tree", "random")
GNU_GO = "gnugo --mode gtp --level 10 --chinese-rules --positional-superko --seed {seed}"


class PolicySettings(Settings):
    temperature: Annotated[float, Field(ge=0)] = 0  # At 0 it plays its first choice.
    symmetries: Annotated[int, Field(ge=1, le=8)] = 1
    int8: bool = False


@dataclass(frozen=True)
class Entrant:
    new_player: Callable[[int], Player]  # For one game, from a seed.
    identity: Any  # What makes it this player, so that a resumed match is the same match.
    shares_cores: bool  # Whether it plays the same however busy the machine is.


def find_program(name: str) -> str | None:
    """Debian keeps GNU Go in a folder that is often not on the path."""
    return shutil.which(name, path=os.environ.get("PATH", os.defpath) + os.pathsep + "/usr/games")


def entrant(
    text: str, size: int, model: str | Path | None, search: dict[str, Any], timeout: float
) -> Entrant:
    """`model` and the `search` settings hold for our players unless their own options differ."""
    kind, _, rest = text.partition(":")
    if kind not in (*get_args(Variant), *POLICIES):
        return _program(GNU_GO if text == "gnugo" else text, timeout)
    options = parse_assignments(filter(None, rest.split(",")))
    name = str(options.pop("model")) if "model" in options else model
    if kind == "random":
        return _policy(
            LinearPolicy.uniform(), PolicySettings.parse({"temperature": 1, **options}, text), kind
        )
    ours = Model.for_size(size, name)
    if kind in ("rollout", "tree"):
        settings = PolicySettings.parse({"temperature": 1, **options}, text)
        return _policy(getattr(ours, kind), settings, ours.digest())
    if kind in POLICIES:
        settings = PolicySettings.parse(options, text)
        network = ours.evaluator("sl" if kind == "sl" else "rl", settings.int8)
        return _policy(network_policy(network, settings.symmetries), settings, ours.digest())
    if {"seconds", "simulations"} & {*options}:
        search = {
            key: value for key, value in search.items() if key not in ("seconds", "simulations")
        }
    chosen = search_settings(ours, {"ponder": False, **search, "variant": kind, **options}, text)
    knowledge = knowledge_of(ours, chosen)
    Engine(knowledge, chosen, size, ours.komi).warm_up(size)
    return Entrant(
        lambda seed: Engine(knowledge, chosen, size, ours.komi, seed),
        [ours.digest(), chosen.model_dump(mode="json", by_alias=True, exclude_defaults=True)],
        shares_cores=kind == "p" or (bool(chosen.simulations) and chosen.thread_count == 1),
    )


def _policy(policy: Policy, settings: PolicySettings, digest: str) -> Entrant:
    return Entrant(lambda seed: PolicyPlayer(policy, settings.temperature, seed), digest, True)


def _program(command: str, timeout: float) -> Entrant:
    """`{seed}` in a command becomes the game's seed. No shell is involved."""
    try:
        name, *arguments = shlex.split(command)
    except ValueError:
        raise InputError(f"{command!r}: not a player, nor a well-formed command") from None
    program = find_program(str(Path(name).expanduser()) if name.startswith("~/") else name)
    if not program:
        ours = ", ".join((*get_args(Variant), *POLICIES))
        raise InputError(f"{name}: no such program, and not one of our players ({ours})")

    def start(seed: int) -> Player:
        return GtpPlayer([program, *(a.replace("{seed}", str(seed)) for a in arguments)], timeout)

    return Entrant(start, command, shares_cores=command == GNU_GO)
