"""AlphaGo Zero and AlphaZero, for any game that has the interface of `games/interface.py`."""
