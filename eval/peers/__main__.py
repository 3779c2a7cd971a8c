"""The command line of the comparison."""

import os
import tempfile
from pathlib import Path

import click
from platformdirs import user_cache_path

from eval import sets
from eval.peers import annif
from eval.peers.comparison import FEW_USERS, Comparison


@click.command(context_settings={"show_default": True})
@click.argument("sources", metavar="[SET_OR_FOLDER]...", nargs=-1)
@click.option(
    "--annif",
    "environment",
    type=click.Path(file_okay=False, path_type=Path),
    default=user_cache_path("star-benchmark") / "annif",
    help="Annif's virtual environment. It is made, from PyPI, unless it has Annif.",
)
@click.option("--cores", type=click.IntRange(1), multiple=True, help="May be repeated [default: one, then all].")
@click.option("--rounds", type=click.IntRange(1), default=3, help="Of the batch and the cold suggestion.")
@click.option("--seconds", type=click.FloatRange(0), default=20.0, help="Of load on each server; 0 leaves them out.")
@click.option(
    "--per-user/--shared", default=None, help=f"Annif's projects [default: per user up to {FEW_USERS} users]."
)
def main(
    sources: tuple[str, ...],
    environment: Path,
    cores: tuple[int, ...],
    rounds: int,
    seconds: float,
    per_user: bool | None,
) -> None:
    """Compare STaR's default method with Annif: accuracy, speed, memory and serving.

    Name benchmark sets (by default the three with text), or folders that hold train.jsonl and test.jsonl, gzipped or
    not. Annif downloads NLTK's punkt_tab, unless NLTK_DATA names a folder that has it.

    Batches are timed warm. Training and the cold suggestion are whole processes, and memory is the peak of the
    largest process. A speed-up above 1 is in STaR's favour.
    """
    available = sorted(os.sched_getaffinity(0))
    if max(cores, default=1) > len(available):
        raise click.BadParameter(f"only {len(available)} are available", param_hint="--cores")
    environment = environment.absolute()
    print(f"Annif {annif.install(environment)}; load average {os.getloadavg()[0]:.1f} at the start\n")
    for source in sources or sets.TEXT_SETS:
        for count in cores or sorted({1, len(available)}):
            with tempfile.TemporaryDirectory() as scratch:
                comparison = Comparison(source, environment, Path(scratch), set(available[-count:]), per_user)
                comparison.print_work(rounds)
                if seconds:
                    comparison.print_serving(seconds)


if __name__ == "__main__":
    main()
