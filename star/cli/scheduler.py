"""The option that sends a command's work to a cluster."""

import click

from star.cli.common import Command


def _quiet_dask(context: click.Context, _option: click.Parameter, address: str | None) -> str | None:
    """What goes wrong is reported in one line, and Dask would log it with tracebacks as well."""
    if address is not None:
        import logging

        logging.disable(logging.CRITICAL)
        context.call_on_close(lambda: logging.disable(logging.NOTSET))
    return address


def scheduler_option(command: Command) -> Command:
    return click.option(
        "--scheduler",
        metavar="ADDRESS",
        callback=_quiet_dask,
        help="Work on this Dask cluster. Posts, private ones too, are sent to it.",
    )(command)
