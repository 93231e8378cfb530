"""AlphaGo's ideas in 2048: rollouts make data, a value network learns, a search joins them."""
