"""Lowers a rule base to flat tables, and runs them in compiled kernels."""

from cloudfis.engine.batch import Batch, load_kernels
from cloudfis.engine.lower import Program, all_deviate_keys, lower
from cloudfis.engine.trace import trace

__all__ = ["Batch", "Program", "all_deviate_keys", "load_kernels", "lower", "trace"]
