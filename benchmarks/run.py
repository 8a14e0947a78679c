"""Run the workloads whose names match a pattern, each in a fresh process, and print a Markdown table."""

import argparse
import importlib
import multiprocessing
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import side_by_side


def workloads():
    modules = sorted(path.stem for path in Path(__file__).parent.glob("bench_*.py"))
    return {load.name: load for module in modules for load in importlib.import_module(module).WORKLOADS}


def duration(seconds):
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def run(name, alone):
    load = workloads()[name]
    with tempfile.TemporaryDirectory() as folder:
        race = load.prepare(Path(folder))
        if alone:
            [(_, our_time, our_peak)] = side_by_side(race.ours)
            return [name, duration(our_time), "", "", "", "", f"{our_peak / 1e6:,.0f}", ""]
        (ours, our_time, our_peak), (theirs, peer_time, peer_peak) = side_by_side(race.ours, race.peer)
        verdict = "n/a" if race.agree is None else "yes" if race.agree(ours, theirs) else "NO"
    ratio = peer_time / our_time
    target = f"{load.target:.3g}x" + ("" if ratio >= load.target else " (missed)")
    memory = f"{our_peak / 1e6:,.0f} / {peer_peak / 1e6:,.0f}"
    return [name, duration(our_time), load.peer, duration(peer_time), f"{ratio:.3g}x", target, memory, verdict]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the workloads' names")
    parser.add_argument("--list", action="store_true", help="only print the names")
    parser.add_argument("--heavy", action="store_true", help="include the workloads that take minutes")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    chosen = [load for load in workloads().values() if re.search(options.pattern, load.name)]
    names = [load.name for load in chosen if options.heavy or not load.heavy]
    if options.list:
        print(*names, sep="\n")
        return
    print("| Workload | Ours | Peer | Its time | Ratio | Target | Peak MB, ours / peer | Agree |\n" + "|---" * 8 + "|")
    rows = []
    for name in names:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            rows.append(fresh.submit(run, name, options.alone).result())
        print("|", " | ".join(rows[-1]), "|", flush=True)
    if any(row[-1] == "NO" for row in rows):
        sys.exit("some answers differ from the peer's")


if __name__ == "__main__":
    main()
