"""A ReFrame test: reframe -c reframe_check.py -r -S kiln=PATH -S duration=10m"""

import json
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import run_before, sanity_function, variable


@rfm.simple_test
class KilnBurn(rfm.RunOnlyRegressionTest):
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    exclusive_access = True
    kiln = variable(str, value="kiln")
    duration = variable(str, value="60")
    options = variable(str, value="")

    @run_before("run")
    def set_command(self) -> None:
        self.executable = self.kiln
        self.executable_opts = ["burn", "-d", self.duration, "--format", "jsonl", self.options]

    def lines(self, kind: str) -> list[dict[str, Any]]:
        with open(f"{self.stagedir}/{self.job.stdout}") as record:
            lines = [json.loads(line) for line in record if line.startswith("{")]
        return [line for line in lines if line["type"] == kind]

    @sanity_function
    def every_run_passed(self) -> Any:
        verdicts = self.lines("verdict")
        reasons = [
            line.get("reason", line["status"]) for line in verdicts if line["status"] != "pass"
        ]
        return sn.all(
            [
                sn.assert_true(0 < len(verdicts) == len(self.lines("run")), "a run has no verdict"),
                sn.assert_false(reasons, "kiln: {0}"),
            ]
        )

    @run_before("performance")
    def set_rates(self) -> None:
        """With several ranks, the slowest of each device and workload."""
        rates: dict[tuple[str, str], float] = {}
        for result in self.lines("result"):
            name = "_".join([result["device"], result["name"], result["params"].get("type", "")])
            for field, unit in (("flops_per_second", "GFLOP/s"), ("bytes_per_second", "GB/s")):
                if field in result:
                    key = (name.strip("_").replace(":", ""), unit)
                    rates[key] = min(rates.get(key, float("inf")), result[field] / 1e9)
        self.perf_variables = {
            name: sn.make_performance_function(sn.defer(rate), unit)
            for (name, unit), rate in rates.items()
        }
