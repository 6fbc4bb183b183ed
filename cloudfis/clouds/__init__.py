"""Li Deyi's cloud model: generators, estimators and algebra. Knows no rules."""

from cloudfis.clouds.cloud import Cloud
from cloudfis.clouds.flanked import HalfCloud, TrapezoidCloud
from cloudfis.clouds.generators import CloudShape

__all__ = ["Cloud", "CloudShape", "HalfCloud", "TrapezoidCloud"]
