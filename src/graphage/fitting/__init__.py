"""Estimators, tails, change points and model checks."""
