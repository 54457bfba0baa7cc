"""Comparing a night with the one before."""
