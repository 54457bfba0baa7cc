"""The morning report. It is no planned stage: the runner adds it to each run that it saves."""
