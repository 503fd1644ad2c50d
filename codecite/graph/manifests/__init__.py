"""Reads how a project is laid out from its manifests, one module to a build tool. None is run."""
