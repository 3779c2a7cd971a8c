"""Table cells and plots that both papers' experiments use."""

from pathlib import Path

from matplotlib.figure import Figure

from star.evaluation import Run
from star.evaluation.metrics import CUTOFF

IMAGES = Path(__file__).parents[2] / "docs" / "images"
Runs = dict[str, Run]


def score(run: Run, metric: str = "f1", k: int = CUTOFF) -> str:
    """The metric, and half the width of its 95% interval."""
    low, high = run.intervals(k)[metric]
    return f"{run.judgements.means(k)[metric]:.3f} ± {(high - low) / 2:.3f}"


def gap(run: Run, other: Run, k: int = CUTOFF) -> str:
    """The difference in F1, starred if the paired test gives p < 0.05."""
    difference = run.compare(other, k)
    return f"{difference.f1:+z.3f}".replace("-", "−") + ("\\*" if difference.p < 0.05 else "")


def against(run: Run, reference: Run) -> str:
    return f"**{score(run)}**" if run is reference else f"{run.f1():.3f} ({gap(run, reference)})"


def save(figure: Figure, name: str) -> None:
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(IMAGES / f"{name}.png", dpi=90)
