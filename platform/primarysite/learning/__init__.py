"""Estimators, splits, calibration and metrics, under scikit-learn's contract."""
