"""The rule sets that people play by, and their names in settings, records and GTP."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import model_validator

from alphago.core.errors import InputError
from alphago.core.settings import Settings


class Rules(Settings):
    """The defaults are the paper's, which all training uses."""

    scoring: Literal["area", "territory"] = "area"
    compensation: Literal["N", "N-1", "none"] = "none"  # White's points for N handicap stones.
    ko: Literal["simple", "positional", "situational"] = "positional"
    suicide: bool = False  # Of two stones or more.
    must_capture: bool = False  # Every stone that is left on the board counts as alive.

    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        if not (rules := rules_called(given)):
            raise ValueError(f"must be one of {', '.join(NAMED)}")
        return rules.as_dict()

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if self.must_capture and self.by_territory:
            raise ValueError("must_capture needs area scoring")
        return self

    @property
    def by_territory(self) -> bool:
        return self.scoring == "territory"

    def compensation_for(self, handicap: int) -> int:
        """The points that White gets for so many handicap stones."""
        return {"N": handicap, "N-1": max(handicap - 1, 0), "none": 0}[self.compensation]


PAPER = Rules()
NAMED = {
    "paper": PAPER,
    "chinese": Rules(compensation="N"),
    "japanese": Rules(scoring="territory", ko="simple"),
    "aga": Rules(compensation="N-1", ko="situational"),
    "new-zealand": Rules(ko="situational", suicide=True),
    "tromp-taylor": Rules(suicide=True, must_capture=True),
}
_IN_RECORDS = {
    NAMED["chinese"]: "Chinese",
    NAMED["japanese"]: "Japanese",
    NAMED["aga"]: "AGA",
    NAMED["new-zealand"]: "NZ",
    NAMED["tromp-taylor"]: "Tromp-Taylor",
}
#: Patterns for a name in lower case, without its spaces and punctuation.
_SPELLINGS = {
    "paper": PAPER,
    "chinese(kgs|ogs)?|china|cn|中[国國]|중국": NAMED["chinese"],
    "japan(ese)?|jpn?|korean?|kr|日本|日[韩韓]|[韩韓][国國]|일본|한국": NAMED["japanese"],
    "aga|bga|french": NAMED["aga"],
    "newzealand|nz": NAMED["new-zealand"],
    "tromptaylor|tt": NAMED["tromp-taylor"],
    "(simplified)?ing(goe)?|goe": Rules(compensation="N", ko="situational", suicide=True),
}
_KATAGO_TEXT = re.compile(
    r"ko(?P<ko>[A-Z]+)score(?P<scoring>[A-Z]+)tax(?P<tax>[A-Z]+)sui(?P<suicide>[01])"
    r"(whb(?P<whiteHandicapBonus>N-1|N|0))?(fpok(?P<friendlyPassOk>[01]))?"
)


def rules_called(name: str) -> Rules | None:
    """The rules that a user, a server or a record's RU means; None if they are not known."""
    if found := _KATAGO_TEXT.fullmatch(name):
        fields = {key: text or "0" for key, text in found.groupdict().items()}
        try:
            return from_katago(fields, PAPER)
        except InputError:
            return None
    plain = re.sub(r"[\W_]|rules?|规则|規則|ルール|룰", "", name[:60].lower())
    return next((rules for known, rules in _SPELLINGS.items() if re.fullmatch(known, plain)), None)


def record_name(rules: Rules, handicap: int) -> str:
    """What RU says. Rules that have no name are spelled out in KataGo's way."""
    if rules == PAPER and not handicap:  # Only a handicap tells them from the Chinese.
        return "Chinese"
    spelled_out = (
        "ko{ko}score{scoring}tax{tax}sui{suicide:d}whb{whiteHandicapBonus}fpok{friendlyPassOk:d}"
    )
    return _IN_RECORDS.get(rules) or spelled_out.format(**to_katago(rules))


def nearest_kgs_name(rules: Rules) -> str:
    """The argument of `kgs-rules` that counts as these rules do."""
    by_area = {"N": "chinese", "N-1": "aga", "none": "new_zealand"}[rules.compensation]
    return "japanese" if rules.by_territory else by_area


def to_katago(rules: Rules) -> dict[str, Any]:
    """The fields of `kata-get-rules`."""
    return {
        "ko": rules.ko.upper(),
        "scoring": rules.scoring.upper(),
        "tax": "SEKI" if rules.by_territory else "NONE",
        "suicide": rules.suicide,
        "hasButton": False,
        "whiteHandicapBonus": rules.compensation.replace("none", "0"),
        "friendlyPassOk": not rules.must_capture,
    }


def from_katago(fields: Mapping[str, Any], base: Rules) -> Rules:
    """`base` with some of KataGo's fields changed. Raises InputError for what we cannot play."""
    known = to_katago(base)
    if unknown := set(fields) - {*known, "komi"}:
        raise InputError(f"rules: unknown field {min(unknown)!r}")
    said = {key: str(value).lower() for key, value in {**known, **fields}.items()}
    by_territory, denials = said["scoring"] == "territory", ("false", "0")
    tax = "seki" if by_territory else "none"
    if said["hasButton"] not in denials or ("tax" in fields and said["tax"] != tax):
        raise InputError("rules: there is no button, and tax is NONE by area or SEKI by territory")
    ours = {
        "scoring": said["scoring"],
        "compensation": said["whiteHandicapBonus"].upper().replace("0", "none"),
        "ko": said["ko"],
        "suicide": said["suicide"],
        "must_capture": said["friendlyPassOk"] in denials and not by_territory,
    }
    return Rules.parse(ours, "rules")


class _Chosen(Settings):
    rules: Rules = PAPER


def split_rules(changes: Mapping[str, Any]) -> tuple[Rules | None, dict[str, Any]]:
    """The rules that `rules` and keys such as `rules.ko` give, if any do, and the other changes."""
    rest = {key: value for key, value in changes.items() if key.partition(".")[0] != "rules"}
    if len(rest) == len(changes):
        return None, rest
    named = _Chosen.parse({"rules": changes.get("rules", PAPER)}, "settings")
    parts = {key: value for key, value in changes.items() if key.startswith("rules.")}
    return named.changed(parts, "settings").rules, rest
