"""Stages, the Spark session and the run store. Only this package imports pyspark."""
