"""Dating a network's edges: the choice of engine, the result, and its evaluation."""
