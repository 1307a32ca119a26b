"""A job's options as keyword arguments: the library's, and those that only a service has."""

from collections.abc import Mapping

from narxis.library.arguments import options


class RefitOptions(options.RefitOptions, total=False):
    labels: Mapping[str, str]
    webhook: str


class JobOptions(RefitOptions, options.JobOptions):
    pass
