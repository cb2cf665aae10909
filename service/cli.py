"""The entry point, which sets the interpreter up before anything is loaded."""

import gc
import sys


def main() -> int:
    # While a thread indexes, the event loop waits this long for the interpreter after each system call.
    sys.setswitchinterval(0.001)
    gc.disable()  # until the server runs: collections take a tenth of the imports' time, and find nothing
    try:
        from service import command

        return command.run()
    except KeyboardInterrupt:
        return 130
