"""The one exception that a user's mistake raises, and checks shared by every entry point."""

from collections.abc import Collection
from numbers import Integral


class InputError(ValueError):
    """The input or an option is wrong. The message names the cause and the remedy."""


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices, listing them."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {name} {value!r}; choose one of {', '.join(choices)}.")


def require_count(name: str, value: object, minimum: int = 1) -> int:
    """Return a whole number of at least ``minimum``; ``1e6`` counts as one."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)
