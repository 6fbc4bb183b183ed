"""Users' names and numbers as pieces of C that cannot turn into other code."""

import re
import unicodedata


def c_identifier(name: str, fallback: str = "unnamed") -> str:
    """ASCII letters, digits and underscores, starting with a letter.

    Add a prefix or suffix of your own, so that it is no keyword or library name.
    """
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    identifier = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")[:40]
    return identifier if identifier[:1].isalpha() else f"{fallback}_{identifier}".rstrip("_")


def c_comment(text: str) -> str:
    """Text that stays on one line inside `/* */`. Keep a space between it and the marks."""
    printable = "".join(c if c.isprintable() and c != "\\" else " " for c in text)
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", printable)


def c_number(value: float) -> str:
    """A finite number as a `double` literal, exactly."""
    return repr(float(value))
