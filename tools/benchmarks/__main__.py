"""Measures Tally beside its rivals in alternating runs, each with a fresh seed and an empty directory."""

import argparse
import json
import random
import resource
import signal
import subprocess
import sys
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path

import redis

from local_servers import ROOT

from . import commands, conditions, likes, replication, report, size, stalls, throughput, web
from .scenario import BenchError, Run, Sample, Scenario

FAMILIES = (throughput, likes, stalls, conditions, web, replication, size, commands)
SCENARIOS = [scenario for family in FAMILIES for scenario in family.scenarios()]
HEADLINES = ["sadd-p16", "sadd-p128", "bigset-*"]


def parse() -> tuple[argparse.Namespace, list[Scenario]]:
    parser = argparse.ArgumentParser(
        "tools/bench", description=__doc__, epilog="example: tools/bench 'like-*' --runs 5"
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"scenarios, or patterns such as '*' (default: {' '.join(HEADLINES)})")
    add("--skip", action="append", default=[], metavar="NAME", help="leave these out, such as '*-100m'")
    add("--list", action="store_true", help="describe the scenarios and run none")
    add("--runs", type=int, default=3, help="of each side (default: 3); 0 reports what --results holds")
    add("--scale", type=float, default=1, help="multiplies the numbers of requests and keys; targets are for 1")
    add("--binary", type=Path, default=ROOT / "build" / "tally", help="the program to measure, which is not rebuilt")
    add("--dir", type=Path, default=ROOT / "build", help="where the servers keep data (default: build/); not a tmpfs")
    add("--results", type=Path, metavar="FILE", help="keep the samples in this JSON file, beside earlier ones")
    add("--chart", type=Path, metavar="FILE", help="draw the ratios as SVG")
    options = parser.parse_args()
    patterns = options.names or (["*"] if options.list else HEADLINES)
    for pattern in patterns:
        if not any(fnmatch(scenario.name, pattern) for scenario in SCENARIOS):
            parser.error(f"no scenario is named {pattern}; see --list")
    if options.scale <= 0 or options.runs < (0 if options.results else 1):
        parser.error("--scale must be above 0, and so must --runs unless there is --results")

    def matches(scenario: Scenario, patterns: list[str]) -> bool:
        return any(fnmatch(scenario.name, pattern) for pattern in patterns)

    return options, [each for each in SCENARIOS if matches(each, patterns) and not matches(each, options.skip)]


def measure(scenario: Scenario, options: argparse.Namespace) -> tuple[list[Sample], list[Sample]]:
    ours: list[Sample] = []
    theirs: list[Sample] = []
    sides = [("Tally", scenario.tally, ours), (scenario.rival_name, scenario.rival, theirs)]
    for _ in range(options.runs):
        seed = random.getrandbits(64)
        for name, side, samples in sides:
            if side:
                with Run(options.binary.resolve(), options.scale, seed, options.dir.resolve()) as run:
                    samples.append(side(run))
                print(f"{scenario.name}: {name} {report.number(samples[-1].value)} {scenario.unit}", file=sys.stderr)
        sides.reverse()
    return ours, theirs


def main() -> int:
    options, scenarios = parse()
    if options.list:
        print(report.table([["Scenario", "Measures"], *([scenario.name, scenario.about] for scenario in scenarios)]))
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    options.dir.mkdir(exist_ok=True)
    kept = json.loads(options.results.read_text()) if options.results and options.results.exists() else {}
    failed = False
    for scenario in scenarios if options.runs else []:
        kept.pop(scenario.name, None)
        try:
            kept[scenario.name] = [list(map(asdict, side)) for side in measure(scenario, options)]
        except (BenchError, OSError, redis.RedisError, subprocess.CalledProcessError) as error:
            print(f"{scenario.name}: FAILED: {error}", file=sys.stderr)
            failed = True
        if options.results:
            options.results.write_text(json.dumps(kept))
    results = [
        report.Result(scenario, *([Sample(**fields) for fields in side] for side in kept[scenario.name]))
        for scenario in scenarios
        if scenario.name in kept
    ]
    print(report.tables(results))
    if options.chart:
        options.chart.write_text(report.chart(results))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
