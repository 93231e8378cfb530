"""UCT (Kocsis and Szepesvári, 2006), where the story starts: no priors, and nothing learned.

It is the same search as AlphaGo's, with UCB1 for selection and uniformly random rollouts.
"""

from alphago.classic.search.models import SearchModels
from alphago.classic.search.search import Search
from alphago.classic.search.settings import SearchSettings

#: Outcomes run from -1 to 1, and C is `c_puct`. Each simulation adds a leaf to the tree.
UCT = SearchSettings(
    variant="r",
    selection="ucb1",
    c_puct=1,
    n_thr=0,
    adaptive_threshold=False,
    rollout_cache=False,
    ponder=False,
)
#: The settings that a match may change.
UCT_OPTIONS = ("c_puct", "simulations", "seconds", "threads", "memory_mb", "resign_below")


def uct_search(settings: SearchSettings, size: int, seed: int) -> Search:
    return Search(SearchModels.unlearned(), settings, size, seed)
