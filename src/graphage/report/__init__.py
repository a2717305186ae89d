"""Plots, notebook views and the HTML report."""
