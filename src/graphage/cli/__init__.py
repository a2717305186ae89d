"""The command line: it parses, calls the library and prints."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

import graphage
from graphage.cli.output import say
from graphage.cli.scheduler import with_scheduler
from graphage.cli.terminal import interruptible, showing_progress
from graphage.errors import InputError

# Each is a function in the module of the same name, which imports nothing heavy at its top.
_COMMANDS = ("date", "fit", "simulate", "evaluate", "tail", "changes")
_PARALLEL = ("date", "fit", "evaluate", "changes")
_OBJECTS_BETWEEN_SCANS = 20_000


def _build_app() -> App:
    app = App(
        name="graphage",
        help=graphage.__doc__,
        version=lambda: graphage.__version__,
        default_parameter=Parameter(negative_iterable=(), json_list=False, json_dict=False),
        print_error=False,
        exit_on_error=False,
        suppress_keyboard_interrupt=False,
        result_action="return_none",
    )
    for position, name in enumerate(_COMMANDS):
        command = getattr(import_module(f"graphage.cli.{name}"), name)
        command = with_scheduler(command) if name in _PARALLEL else command
        app.command(command, name=name, sort_key=position)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code: 1 for bad input, 2 for bad usage."""
    if arguments is not None:
        return _run(list(arguments), own_process=False)
    # Libraries make many objects that last, and scanning them for garbage takes a fifth of a run.
    gc.set_threshold(_OBJECTS_BETWEEN_SCANS)
    try:
        return _run(sys.argv[1:], own_process=True)
    finally:
        gc.freeze()


def _run(tokens: list[str], *, own_process: bool) -> int:
    does_work = bool(tokens) and not {"--help", "-h", "--version"} & set(tokens)
    display = showing_progress(own_process=own_process) if does_work else nullcontext()
    try:
        with interruptible(), display:
            _build_app()(tokens)
            sys.stdout.flush()
    except CycloptsError as error:
        command = f"graphage {tokens[0]}" if tokens and tokens[0] in _COMMANDS else "graphage"
        say(f"graphage: {' '.join(str(error).split())}", f"See '{command} --help'.")
        return 2
    except BrokenPipeError:
        # The reader has all it wants. Python flushes once more at exit, which must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except InputError as error:
        say(f"graphage: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(f"graphage: {place}{error.strerror or error}.")
    except MemoryError:
        say("graphage: Out of memory. Analyse part of the network, or use a larger machine.")
    else:
        return 0
    return 1
