"""Adapted KNN's experiments, on five folds of each 5-core: k, the boost, user models, and all methods together."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from eval.papers.output import Runs, against, gap, save, score
from eval.sets import load, print_table
from star.evaluation import evaluate, folds, p_core
from star.evaluation.metrics import DEEPEST

SETS = ("lastfm", "bibsonomy-core")
CORE = FOLDS = 5
POSTS_PER_FOLD = 2000
LENGTHS = range(1, DEEPEST + 1)
MARKERS = "osD^v<>PX"

KNN = "knn"
NEIGHBOURS = {k: KNN if k == 50 else f"knn:k={k}" for k in (1, 2, 5, 10, 20, 50, 100)}
BOOSTS = {b: KNN if b == 0.05 else f"knn:boost={b}" for b in (0, 0.005, 0.01, 0.025, 0.05, 0.075, 0.15)}
MODELS = {"ut": KNN} | {m: f"knn:model={m}" for m in ("ur", "ur+t", "urt", "hebbian-ut", "hebbian-ur")}
PUBLISHED = (
    *(KNN, "folkrank", "adapted-pagerank", "bll-resource", "bll"),
    *("popular-resource", "popular-user", "popular", "star"),
)

Results = dict[str, Runs]


def measure() -> Results:
    return {name: _measure(name) for name in SETS}


def _measure(name: str) -> Runs:
    core = p_core(load(name, "train") + load(name, "test"), CORE)
    print(f"{name}: {core.describe()}\n")
    methods = list(dict.fromkeys([*PUBLISHED, *NEIGHBOURS.values(), *BOOSTS.values(), *MODELS.values()]))
    if not any(post.title for post in core.posts):
        methods.remove("star")
    splits = [split.sample(POSTS_PER_FOLD) for split in folds(core.posts, FOLDS)]
    return dict(zip(methods, evaluate(splits, methods, limit=DEEPEST).runs, strict=True))


def report(results: Results) -> None:
    def compare(title: str, methods: Mapping[Any, str]) -> None:
        print_table(
            [title, *results],
            (
                [str(label), *(against(runs[m], runs[KNN]) if m in runs else "no text" for runs in results.values())]
                for label, m in methods.items()
            ),
        )

    compare("k", NEIGHBOURS)
    compare("b", BOOSTS)
    print_table(
        ["Tags", *LENGTHS],
        ([name, *(gap(runs[KNN], runs[BOOSTS[0]], k) for k in LENGTHS)] for name, runs in results.items()),
    )
    compare("User model", MODELS)
    compare("Method", {method: method for method in PUBLISHED})
    columns = [(metric, k) for k in (5, DEEPEST) for metric in ("precision", "recall")]
    print_table(
        ["Set", "Method", *(f"{metric.capitalize()}@{k}" for metric, k in columns)],
        (
            [name, method, *(score(runs[method], *column) for column in columns)]
            for name, runs in results.items()
            for method in (KNN, "folkrank")
        ),
    )
    _plot_parameters(results)
    _plot_models(results)
    _plot_methods(results)


def _plot_parameters(results: Results) -> None:
    figure = Figure((9, 3.2), layout="constrained")
    by_k, by_boost = figure.subplots(1, 2, sharey=True)
    by_k.set(xscale="log", xlabel="neighbours, k (b = 0.05)", ylabel="F1@5")
    by_k.set_xticks(list(NEIGHBOURS), map(str, NEIGHBOURS))
    by_boost.set(xlabel="boost, b (k = 50)")
    for axes, methods in ((by_k, NEIGHBOURS), (by_boost, BOOSTS)):
        for name, runs in results.items():
            line = [runs[method] for method in methods.values()]
            axes.plot(list(methods), [run.f1() for run in line], "o-", label=name)
            low, high = zip(*(run.intervals()["f1"] for run in line), strict=True)
            axes.fill_between(list(methods), low, high, alpha=0.2)
    by_boost.legend(frameon=False, loc="lower right")
    save(figure, "knn")


def _plot_models(results: Results) -> None:
    """As gaps, because the models' precision-recall curves lie on top of each other."""
    figure = Figure((10, 3.4), layout="constrained")
    for axes, (name, runs) in zip(figure.subplots(1, len(results), sharey=True), results.items(), strict=True):
        for marker, (label, method) in zip(MARKERS, MODELS.items(), strict=False):
            gaps = [runs[method].f1(k) - runs[KNN].f1(k) for k in LENGTHS]
            axes.plot(LENGTHS, gaps, marker=marker, markersize=4, label=label)
        axes.set(title=name, xlabel="tags", xticks=LENGTHS)
    figure.axes[0].set_ylabel("F1, less that of ut")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    save(figure, "user-models")


def _plot_methods(results: Results) -> None:
    figure = Figure((10, 3.8), layout="constrained")
    for axes, (name, runs) in zip(figure.subplots(1, len(results)), results.items(), strict=True):
        for number, method in enumerate(PUBLISHED):
            if method in runs:
                means = [runs[method].judgements.means(k) for k in LENGTHS]
                recall, precision = ([mean[metric] for mean in means] for metric in ("recall", "precision"))
                axes.plot(recall, precision, color=f"C{number}", marker=MARKERS[number], markersize=4, label=method)
        axes.set(title=name, xlabel="recall", ylabel="precision")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    save(figure, "methods")


if __name__ == "__main__":
    report(measure())
