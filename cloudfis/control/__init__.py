"""Simulate, tune and compare cloud, classical fuzzy and PID control.

`cloudfis.studies` saves, loads and exports these laws, and runs scenario files.
"""

from cloudfis.control import plants
from cloudfis.control.comparing import compare
from cloudfis.control.comparison import Comparison
from cloudfis.control.faults import Fault
from cloudfis.control.inference import SkfuzzyController
from cloudfis.control.laws.base import Law
from cloudfis.control.laws.custom import Custom
from cloudfis.control.laws.paired import Paired
from cloudfis.control.laws.pid import PID, FuzzyPID, GainSchedule
from cloudfis.control.laws.running import Running
from cloudfis.control.laws.wired import Wired
from cloudfis.control.loop import Loop
from cloudfis.control.network import Link
from cloudfis.control.profiles import Ramps, Steps
from cloudfis.control.result import Result
from cloudfis.control.simulation import Simulation
from cloudfis.control.tuning import Tuning, tune

__all__ = [
    "PID",
    "Comparison",
    "Custom",
    "Fault",
    "FuzzyPID",
    "GainSchedule",
    "Law",
    "Link",
    "Loop",
    "Paired",
    "Ramps",
    "Result",
    "Running",
    "Simulation",
    "SkfuzzyController",
    "Steps",
    "Tuning",
    "Wired",
    "compare",
    "plants",
    "tune",
]
