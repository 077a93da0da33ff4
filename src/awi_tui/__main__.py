"""`python -m awi_tui`, for where the scripts' folder is not on the path."""

from awi_tui.cli import main

if __name__ == "__main__":
    main()
