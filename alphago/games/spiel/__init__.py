"""OpenSpiel's games of two players and perfect information: chess, shogi and the rest."""
