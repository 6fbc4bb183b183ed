"""The templates in this folder. Those that end in `.html` escape whatever goes into them."""

from typing import Any

from cloudfis.formats.c_text import c_comment, c_number


def render(template: str, /, **values: Any) -> str:
    """A template, filled in."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cloudfis.studies"),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"comment": c_comment, "c": _c_double}
    return environment.get_template(template).render(values)


def _c_double(value: float) -> str:
    return c_number(value).replace("inf", "HUGE_VAL")
