"""Waits that follow a serial interval."""
