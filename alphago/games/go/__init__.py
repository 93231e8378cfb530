"""Go: rules, ladders, scoring, symmetries and coordinates."""
