"""`python -m gaborlab` is the `gaborlab` command."""

from gaborlab.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
