"""The command as a process of its own."""

import atexit
import gc
import sys


def run() -> None:
    # A command's objects are mostly its libraries'. Collecting among them, as they load and again at
    # the exit, would take a third of its time.
    if sys.argv[1:2] != ["serve"]:
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    from primarysite.cli.main import main

    main()


if __name__ == "__main__":
    run()
