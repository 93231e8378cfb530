"""Playing Go with a trained model: models, the engine, GTP and matches."""
