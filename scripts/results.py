"""Rerun the experiments into data/results/, and write the results page.

`python -m scripts.results [NAME …]` reruns all experiments or the named ones; a stopped run resumes
from build/results/. `python -m scripts.results --page` only writes the page.
"""

import shutil
import sys
from pathlib import Path

import pandas as pd

import gaborlab as gl
from gaborlab import experiments
from gaborlab.experiments import reference
from gaborlab.experiments.judging import ILLUSTRATION, RANK, VR
from gaborlab.experiments.sets import REAL
from gaborlab.io.tables import to_markdown

ROOT = Path(__file__).resolve().parent.parent
PAGE, DRAFTS = ROOT / "docs" / "results.md", ROOT / "build" / "results"
SETS = ["published", "synthetic", *REAL]
WORDS = {"fails": "**fails**", "undecided": "?", ILLUSTRATION: "ill."}


def rates(name, measure, where="rate.notna()"):
    """Some of an experiment's rates in percent, with their intervals, under the paper's."""
    paper = reference("published").query("experiment == @name")
    table = pd.concat([paper.assign(data="published: " + paper["data"]), reference(name)])
    table = table[table["measure"] == measure].query(where)
    cells = [
        f"{rate:.1f}" + ("" if pd.isna(low) else f" ({low:.1f}…{high:.1f})")
        for rate, low, high in 100 * table[["rate", "low", "high"]].to_numpy()
    ]
    return table.assign(cell=cells)


def wide(table, rows, column, value):
    """A Markdown table with `column`'s values across, all in order of appearance."""
    labels = table[[*rows, column]].astype(object).fillna("–")
    labels = labels.map(lambda label: f"{label:g}" if isinstance(label, float) else label)
    cells = {}
    for (*key, heading), cell in zip(labels.to_numpy().tolist(), table[value], strict=True):
        cells.setdefault(tuple(key), dict(zip(rows, key, strict=True)))[heading] = cell
    return to_markdown(pd.DataFrame(list(cells.values())))


def figure(value):
    """A number with one decimal, or with none from 100 up."""
    return f"{value:.1f}" if value < 100 else f"{value:.0f}"


def claims(verdicts):
    """The two figures and the verdict of each claim on each data set."""
    cells = []
    for row in verdicts.itertuples():
        scale = 1 if row.measure in ("error", "milliseconds", "variance", "F") else 100
        a, b = (figure(scale * x) for x in (row.first, row.second))
        verdict = "" if row.data == "published" else WORDS.get(row.verdict, row.verdict)
        cells.append(f"{a}/{b} {verdict}".strip())
    # Empty cells for the first claim put the columns in the order of SETS.
    columns = verdicts[:1].drop(columns="data").merge(pd.DataFrame({"data": SETS}), "cross")
    table = pd.concat([columns.assign(cell=""), verdicts.assign(cell=cells)])
    return wide(table, ["source", "claim"], "data", "cell").replace(r"\*", "*")


def failures(verdicts):
    """Each claim that fails somewhere, with its cause."""
    causes = reference("claims").set_index("claim")["why"]
    failed = verdicts.query("verdict == 'fails'")
    where = failed.groupby("claim", sort=False)["data"].agg(", ".join)
    return "".join(f"- **{claim}** ({data}). {causes[claim]}\n" for claim, data in where.items())


def page():
    verdicts = experiments.verdicts()
    ours = verdicts[verdicts["data"] != "published"]
    tally = pd.crosstab(ours["data"], ours["verdict"]).reindex(SETS[1:])
    jets = "function in ['S_a', 'D_C', 'D_ψ', 'D_L'] and graphs in ['ML', 'improved']"
    functions = [rates("gw_table1", VR, jets), rates("gw_table3", VR, f"{jets} and data != 'LFW'")]
    rivals = rates("gw_table6", RANK, "function == 'D_C' or function.isna()")
    frgc = pd.concat([rates(f"gw_figure{n}", VR).assign(figure=f"Fig. {n}") for n in (11, 12)])
    frgc = frgc.query("function in ['D_C', 'D_ψ'] and method == 'BIC' or function.isna()")
    frgc["method"] = frgc["method"] + (", " + frgc["function"]).fillna("")
    wavelets = rates("kmh_table5", RANK)
    transfer = rates("weight_transfer", f"gain in {RANK}")
    transfer["weights"] = "from " + transfer["weights"]
    parts = {
        "tally": to_markdown(tally[["holds", "fails", "undecided", ILLUSTRATION]].reset_index()),
        "claims": claims(verdicts),
        "failures": failures(ours),
        "functions": wide(pd.concat(functions), ["data", "method"], "function", "cell"),
        "rivals": wide(rivals, ["data"], "method", "cell"),
        "frgc": wide(frgc, ["figure", "data"], "method", "cell"),
        "weights": wide(rates("kmh_table4", RANK), ["data"], "method", "cell"),
        "transfer": wide(transfer, ["tested"], "weights", "cell"),
        "wavelets": wide(wavelets, ["data", "method"], "wavelets", "cell"),
        "improvements": wide(rates("improvements", VR), ["data", "graphs"], "method", "cell"),
    }
    template = Path(__file__).with_name("results_template.md").read_text(encoding="utf-8")
    stamp = reference("gw_table1")[["seed", "version"]].iloc[0].to_dict()
    return template.format(**{name: text.strip() for name, text in parts.items()}, **stamp)


def main(arguments):
    if arguments != ["--page"]:
        for path in experiments.reproduce(arguments, out=DRAFTS):
            missing = set(experiments.EXPERIMENTS[path.stem]) - set(pd.read_csv(path)["data"])
            if missing:
                sys.exit(f"{path.stem} lacks {sorted(missing)}: supply them, and run this again.")
        shutil.copytree(DRAFTS, gl.locations.results_folder(), dirs_exist_ok=True)
        shutil.rmtree(DRAFTS)
    PAGE.write_bytes(page().encode())


if __name__ == "__main__":
    main(sys.argv[1:])
