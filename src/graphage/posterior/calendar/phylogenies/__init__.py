"""Waits that follow a molecular clock and a coalescent."""
