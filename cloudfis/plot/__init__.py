"""Figures. Each function takes `ax=` and returns it, and none calls `show()`."""
