"""Errors that a user can act on. The command line prints them as one line, with no traceback."""


class RoadgraphError(Exception):
    """The message names the cause and the next step."""

    exit_code = 1


class ConfigError(RoadgraphError):
    """A setting is unknown, missing or out of range."""

    exit_code = 2


class InputError(RoadgraphError):
    """An input file is missing or cannot be used."""

    exit_code = 3


class StoreError(RoadgraphError):
    """The output folder is busy, damaged, full or of a newer format."""

    exit_code = 4


class CheckError(RoadgraphError):
    """A run finished but failed the checks before publishing."""

    exit_code = 5
