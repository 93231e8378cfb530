"""Asynchronous policy and value Monte Carlo tree search (APV-MCTS)."""
