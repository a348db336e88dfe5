"""Times `lib` beside statsmodels, glum, rustystats and R, and checks that the answers agree.

python -m benchmarks.peers [--only TEXT] [--rscript PATH]
"""

import argparse
import subprocess
import tempfile
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cases import Case, cases
from benchmarks.mixed_cases import mixed_cases
from benchmarks.timing import best_times

R_PROGRAM = """
names <- c({names})
d <- as.data.frame(matrix(readBin("data.bin", "double", {size}), ncol = length(names), byrow = TRUE))
names(d) <- names
X <- cbind(1, as.matrix(d[grep("^x", names)]))
for (package in regmatches(code <- "{code}", gregexpr("\\\\w+(?=::)", code, perl = TRUE))[[1]]) loadNamespace(package)
times <- c()
while (sum(times) < 3 && length(times) < 30) {{
  start <- Sys.time()
  answer <- suppressMessages({{ {code} }})
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}}
writeBin(c(min(times), as.numeric(answer)), "answer.bin")
"""


def time_in_r(case: Case, code: str, rscript: str) -> tuple[float, Any]:
    assert case.data is not None
    names = ", ".join(f'"{name}"' for name in case.data.columns)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        case.data.to_numpy(float).tofile(folder / "data.bin")
        (folder / "run.R").write_text(R_PROGRAM.format(names=names, size=case.data.size, code=code))
        subprocess.run([rscript, "run.R"], cwd=folder, check=True)
        answer = np.fromfile(folder / "answer.bin")
    return answer[0], answer[1:]


def row(case: Case, rscript: str | None) -> str:
    results = best_times(case.calls)
    if rscript:
        results |= {name: time_in_r(case, code, rscript) for name, code in case.in_r.items()}
    seconds, answer = results.pop("lib")
    for name, (_, theirs) in results.items():
        atol = case.tolerance * np.quantile(np.abs(answer), 0.25)
        np.testing.assert_allclose(
            np.ravel(theirs), np.ravel(answer), case.tolerance, atol, err_msg=f"{case.name}: {name}"
        )
    peers = sorted((time, name) for name, (time, _) in results.items())
    listed = "; ".join(f"{name} {1000 * time:,.{0 if time > 0.1 else 1}f}" for time, name in peers)
    ratio = f"{peers[0][0] / seconds:.1f}x" if peers else ""
    return f"| {case.name} | {1000 * seconds:,.{0 if seconds > 0.1 else 1}f} | {listed} | {ratio} | {case.target:g}x |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    parser.add_argument("--rscript", default="Rscript", help="R's script runner; give '' to leave R out")
    arguments = parser.parse_args()
    seed = np.random.SeedSequence().generate_state(1)[0]
    print(f"Seed {seed}\n\n| Work | `lib`, ms | Peers, ms | Ratio | Target |\n|---|--:|---|--:|--:|")
    rng = np.random.default_rng(seed)
    for case in chain(cases(rng), mixed_cases(rng, arguments.rscript) if arguments.rscript else ()):
        if arguments.only in case.name:
            print(row(case, arguments.rscript), flush=True)


if __name__ == "__main__":
    main()
