"""What all networks share: stored layers, ONNX graphs, Keras and accelerators."""
