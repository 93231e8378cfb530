"""What every command line shares. Bad input is one line on stderr and exit status 2."""

import os
import signal
import sys
import threading

import typer

from alphago.core.errors import InputError

_SECONDS_TO_TIDY = 3


def new_app() -> typer.Typer:
    return typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _terminate(number: int, frame: object) -> None:
    """Leave by way of every `finally`, but do not wait for a long game or step to end."""
    patience = threading.Timer(_SECONDS_TO_TIDY, os._exit, [128 + number])
    patience.daemon = True
    patience.start()
    sys.exit(128 + number)


def run_app(commands: typer.Typer, name: str) -> None:
    """Run a command line, and exit."""
    signal.signal(signal.SIGTERM, _terminate)
    try:
        sys.exit(commands(prog_name=name, standalone_mode=False))
    except InputError as error:
        complaint = str(error)
    except BrokenPipeError:
        os._exit(1)  # Nobody is listening any more.
    except OSError as error:
        complaint = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError as error:
        complaint = f"out of memory: {error}".removesuffix(": ")
    except (typer.Abort, KeyboardInterrupt):
        sys.exit(130)
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's usage errors share no public class.
            raise
        complaint = error.format_message()
    print("alphago: " + " ".join(complaint.splitlines()), file=sys.stderr)
    sys.exit(2)
