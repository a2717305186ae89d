"""Engines that average over a network's possible histories. Arrays in, arrays out."""
