"""``python -m graphage`` runs the command line."""

from graphage.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
