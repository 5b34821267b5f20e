"""The `posemill` command, as pip installs it and as `python -m posemill`."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler only sets a flag, which nothing would read until the command ends.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["posemill", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
