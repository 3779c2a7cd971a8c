"""Our comparison methods beside TagRec's, with five tags. Exits 1 if one falls short of its margin."""

import sys

from eval.papers.output import score
from eval.plain_folkrank import TAGS
from eval.sets import load, print_table
from eval.tagrec_rules import Rules
from star.evaluation import Lab, Split
from star.evaluation.metrics import judge

SETS = ("bibsonomy-core", "lastfm")
# F1@5 of TagRec (Kowald et al.; commit 811793f) on those sets. Its user-based CF stands beside knn.
TAGREC = {
    "popular-resource": (0.319, 0.316),
    "popular-user": (0.215, 0.147),
    "bll": (0.229, 0.150),
    "bll-resource": (0.358, 0.347),
    "adapted-pagerank": (0.261, 0.252),
    "folkrank": (0.337, 0.328),
    "knn": (0.329, 0.272),
}
MARGINS = dict.fromkeys(TAGREC, 0.015) | {"knn": 0.0}


def main() -> None:
    short = []
    for number, name in enumerate(SETS):
        split = Split(load(name, "train"), load(name, "test"))
        truths, imitated = [post.tags for post in split.test], list(map(Rules(split).answers, split.test))
        rows = []
        with Lab(split) as lab:
            for method, figures in TAGREC.items():
                run = lab.run(method, limit=TAGS)
                lead = run.f1() - figures[number]
                by_its_rules = judge(truths, [answers[method] for answers in imitated]).means(TAGS)["f1"]
                rows.append([method, score(run), figures[number], f"{lead:+.4f}".replace("-", "−"), by_its_rules])
                if lead < -MARGINS[method]:
                    short.append(f"{method} on {name}")
        print_table([name, "Ours", "TagRec", "Difference", "Under TagRec's rules"], rows)
    if short:
        sys.exit(f"Short of TagRec by more than the margin: {', '.join(short)}")


if __name__ == "__main__":
    main()
