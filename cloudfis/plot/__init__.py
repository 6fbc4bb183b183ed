"""Figures. Each function takes `ax=` and returns it, and none calls `show()`."""

from cloudfis.plot.rule_viewer import rules
from cloudfis.plot.surfaces import rule_table, surface
from cloudfis.plot.terms import variable

__all__ = ["rule_table", "rules", "surface", "variable"]
