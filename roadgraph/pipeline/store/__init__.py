"""The run store: files, manifests, runs and the published pointer."""
