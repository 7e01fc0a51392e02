"""python -m benchmarks"""

import asyncio
import json
import signal
from typing import Annotated

import typer

from benchmarks import report
from benchmarks.run import MEASURES, run
from benchmarks.sizes import FULL, QUICK

NAMES = ", ".join(MEASURES)


def main(
    quick: Annotated[bool, typer.Option("--quick", help="Use small sizes, for rougher figures.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
    only: Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"Run only this: {NAMES}.")] = None,
) -> None:
    """Measure Signoff on this machine. Exits with 1 if a measure fails, but not if it misses its target."""
    if unknown := set(only or ()) - set(MEASURES):
        raise typer.BadParameter(f"There is no measure {min(unknown)!r}. Choose from: {NAMES}.")
    # Like Ctrl-C, which stops the servers and removes their data.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    results = asyncio.run(run(only or MEASURES, QUICK if quick else FULL))
    if as_json:
        print(json.dumps(results, indent=2))
    else:
        report.show(results)
    raise typer.Exit(1 if results["errors"] else 0)


if __name__ == "__main__":
    typer.run(main)
