"""Time and memory as a simulated network grows, and one worker against two.

python benchmarks/scaling.py FOLDER [--stations 5 50 500] [--days 45] [--pair 12 730]
"""

import argparse
import shutil
from pathlib import Path

from measured_run import Measured, measured_run, write_files
from printing import print_header, print_row

from aws_recon.demo.simulate import Simulation


def run_anew(folder: Path, stations: int, days: int, workers: int) -> Measured:
    folder = folder / f"{stations}-stations-{days}-days"
    catalog = write_files(Simulation(stations, days, start="2023-06-01"), folder)
    shutil.rmtree(folder / "out", ignore_errors=True)
    return measured_run(catalog, folder / "out", workers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the files, which are kept, and the results")
    parser.add_argument("--stations", type=int, nargs="*", default=[5, 50, 500])
    parser.add_argument("--days", type=int, default=45)
    parser.add_argument(
        "--pair", type=int, nargs=2, default=[12, 730], metavar=("STATIONS", "DAYS"),
        help="the network on which one worker is compared with two",
    )  # fmt: skip
    given = parser.parse_args()

    print(f"{given.days} days, 2 workers")
    print_header("Stations", "Seconds", "Per station", "Largest process, GB", "All processes, GB")
    for stations in given.stations:
        run = run_anew(given.folder, stations, given.days, 2)
        figures = run.seconds, run.seconds / stations, run.largest_gb, run.all_gb
        print_row(stations, *(f"{figure:.2f}" for figure in figures))

    one, two = (run_anew(given.folder, *given.pair, workers) for workers in (1, 2))
    pairs = {name: (one.stages[name], two.stages[name]) for name in one.stages}
    print("\n{} stations, {} days".format(*given.pair))
    print_header("Stage", "One worker, s", "Two workers, s", "Times as fast")
    for name, (alone, paired) in (pairs | {"**All**": (one.seconds, two.seconds)}).items():
        print_row(name, f"{alone:.1f}", f"{paired:.1f}", f"{alone / max(paired, 0.1):.2f}")


if __name__ == "__main__":
    main()
