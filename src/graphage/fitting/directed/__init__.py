"""The estimators of the directed model, their errors, and the test of the model."""
