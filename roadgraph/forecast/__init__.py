"""Forecasts of counts and speeds: features, backtests and intervals."""
