"""The games, and the interface through which a learner that knows no game plays them."""
