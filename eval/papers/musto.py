"""STaR's experiments: BM25 against classic scoring, and the α table, held out and as the paper ran them."""

from collections.abc import Iterator
from dataclasses import replace

from matplotlib.figure import Figure

from eval.papers.output import Runs, against, gap, save, score
from eval.sets import TEXT_SETS, load, print_table
from star.evaluation import Lab, Run, Split, leaking

LEAKING_SAMPLE = 2000
PROTOCOLS = ("held out", "leaking")
ALPHAS = {alpha: f"star:alpha={alpha}" for alpha in (0, 0.3, 0.5, 0.7, 1)}
USER_BASED, HYBRID, BASELINE, CLASSIC = ALPHAS[0], ALPHAS[0.3], "popular-resource", "star:scoring=classic"
TAGS = 4

Results = dict[str, dict[str, Runs]]
"""By group of test posts, then by protocol."""


def measure() -> Results:
    results: Results = {}
    for name in TEXT_SETS:
        train, test = load(name, "train"), load(name, "test")
        # Both protocols learn from the same posts, so they share one lab.
        with Lab(Split(train, [*test, *leaking(train).sample(LEAKING_SAMPLE).test])) as lab:
            for method in (*ALPHAS.values(), BASELINE, CLASSIC):
                run = lab.run(method, limit=TAGS)
                for protocol, cases in zip(PROTOCOLS, (run.cases[: len(test)], run.cases[len(test) :]), strict=True):
                    for group, part in _by_kind(name, replace(run, cases=cases)):
                        results.setdefault(group, {}).setdefault(protocol, {})[method] = part
    return results


def _by_kind(name: str, run: Run) -> Iterator[tuple[str, Run]]:
    bookmarks = [case for case in run.cases if case.post.kind != "publication"]
    publications = [case for case in run.cases if case.post.kind == "publication"]
    if bookmarks and publications:
        yield f"{name}, bookmarks", replace(run, cases=bookmarks)
        yield f"{name}, publications", replace(run, cases=publications)
    else:
        yield name, run


def report(results: Results) -> None:
    def scoring(runs: Runs) -> list[str]:
        return [f"{runs[CLASSIC].f1():.3f}", f"{runs[HYBRID].f1():.3f} ({gap(runs[HYBRID], runs[CLASSIC])})"]

    print_table(
        ["Posts", *(f"{name}, {protocol}" for protocol in PROTOCOLS for name in ("Classic", "BM25"))],
        ([group, *(cell for runs in both.values() for cell in scoring(runs))] for group, both in results.items()),
    )
    for protocol in PROTOCOLS:
        print_table(
            [protocol.capitalize(), "Posts", "Known user", *(f"α = {alpha}" for alpha in ALPHAS), "Baseline"],
            ([group, *_alpha_row(both[protocol])] for group, both in results.items()),
        )
    known = {group: _of_known_users(both["held out"]) for group, both in results.items()}
    print_table(
        ["Held out, known users", "Posts", "α = 0", "α = 0.3", "α = 1"],
        (
            [group, len(own.cases), score(own), *(against(runs[ALPHAS[alpha]], own) for alpha in (0.3, 1))]
            for group, runs in known.items()
            for own in [runs[USER_BASED]]
        ),
    )
    _plot(results)


def _of_known_users(runs: Runs) -> Runs:
    return {name: replace(run, cases=[case for case in run.cases if case.known_user]) for name, run in runs.items()}


def _alpha_row(runs: Runs) -> list[object]:
    cases = runs[USER_BASED].cases
    known = sum(case.known_user for case in cases) / len(cases)
    return [len(cases), f"{known:.0%}", *(against(runs[m], runs[USER_BASED]) for m in (*ALPHAS.values(), BASELINE))]


def _plot(results: Results) -> None:
    figure = Figure((11, 3.3), layout="constrained")
    for axes, (group, both) in zip(figure.subplots(1, len(results), sharey=True), results.items(), strict=True):
        for colour, (protocol, runs) in zip(("C0", "C1"), both.items(), strict=True):
            line = [runs[method] for method in ALPHAS.values()]
            axes.plot(list(ALPHAS), [run.f1() for run in line], "o-", color=colour, label=f"star, {protocol}")
            low, high = zip(*(run.intervals()["f1"] for run in line), strict=True)
            axes.fill_between(list(ALPHAS), low, high, color=colour, alpha=0.2, linewidth=0)
            axes.axhline(runs[BASELINE].f1(), color=colour, linestyle=":", label=f"baseline, {protocol}")
        axes.set(title=group, xlabel="α", xticks=list(ALPHAS), ylim=(-0.02, 1.02))
    figure.axes[0].set_ylabel("F1")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    save(figure, "alpha")


if __name__ == "__main__":
    report(measure())
