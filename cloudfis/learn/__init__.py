"""Scikit-learn estimators that learn rule bases from data."""

from cloudfis.learn.anfis import ANFISRegressor
from cloudfis.learn.assessment import Assessment, assess
from cloudfis.learn.base import History
from cloudfis.learn.boxes import Box
from cloudfis.learn.falcon import FALCONRegressor
from cloudfis.learn.hrcnn import FHRCNNClassifier, FHRCNNRegressor, HRCNNClassifier
from cloudfis.learn.wang import WangBackpropRegressor, WangMendelRegressor

__all__ = [
    "ANFISRegressor",
    "Assessment",
    "Box",
    "FALCONRegressor",
    "FHRCNNClassifier",
    "FHRCNNRegressor",
    "HRCNNClassifier",
    "History",
    "WangBackpropRegressor",
    "WangMendelRegressor",
    "assess",
]
