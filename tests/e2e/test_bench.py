"""The benchmarks' own checks. No test looks at a speed."""

import pytest

from benchmarks import report
from benchmarks.load import SADD
from benchmarks.scenario import BenchError, Run, Sample, Scenario
from benchmarks.servers import Tally
from harness import BINARY


@pytest.mark.parametrize(("share_sent", "counts"), [(1, True), (0.9, False)])
def test_a_run_counts_only_if_its_data_arrived(tmp_path, share_sent, counts):
    with Run(BINARY, scale=0.01, seed=1, parent=tmp_path) as run:
        server = Tally(run)
        draws = [run.random.randrange(10_000) for _ in range(round(SADD.count(server) * share_sent))]
        server.call_all(("SADD", f"post:{post:012}", user) for user, post in enumerate(draws))
        if counts:
            SADD.check(server)
        else:
            with pytest.raises(BenchError, match="did not arrive"):
                SADD.check(server)


def test_the_report_has_median_ratios_with_the_worst_first():
    def result(name, unit, ours, theirs):
        return report.Result(Scenario(name, "", print, print, 2, unit), [*map(Sample, ours)], [*map(Sample, theirs)])

    results = [result("rate", "ops/s", [30, 90, 10], [10, 10, 10]), result("time", "s", [4], [2])]
    rows = [[cell.strip() for cell in line.split("|")[1:5]] for line in report.tables(results).splitlines()[2:]]
    assert rows == [["time", "0.50x", "0.50-0.50", "2x MISSED"], ["rate", "3.00x", "1.00-9.00", "2x met"]]
