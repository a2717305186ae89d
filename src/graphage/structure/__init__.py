"""What a graph's shape says before any model: degrees, components, layers, classes."""
