"""Time each job beside its peer, and print a Markdown table for each topic: `make bench`.

Name topics to run only those: `make bench ARGS="finding recognition"`.
"""

import importlib
import sys
from pathlib import Path

HEADER = "| Job | Ours | Peer | Peer's time | Speed-up | Peak MB |\n" + "|---" * 6 + "|"


def duration(seconds):
    if seconds is None:
        return ""
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def line(row):
    ratio = f"{row.peer / row.ours:.1f}×" if row.peer else ""
    memory = f"{row.peak_mb:.0f}" if row.peak_mb is not None else ""
    cells = row.job, duration(row.ours), row.peer_name, duration(row.peer), ratio
    return f"| {' | '.join(cells)} | {memory} |"


def main(topics):
    known = sorted(path.stem[6:] for path in Path(__file__).parent.glob("speed_*.py"))
    if unknown := set(topics) - set(known):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. Choose from: {', '.join(known)}.")
    for topic in topics or known:
        print(f"\n### {topic.capitalize()}\n\n{HEADER}")
        for row in importlib.import_module(f"scripts.benchmarks.speed_{topic}").rows():
            print(line(row), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
