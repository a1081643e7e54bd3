"""kiln's gemm on the first OpenCL device, verified, beside CLBlast, unverified."""

import sys
from functools import partial

from compare import interleaved, kiln_rate, peer_rate, report


def main() -> int:
    met = []
    for kind in ("f64", "f32"):
        for n in (1024, 1531):
            burn = ["burn", "--device", "opencl:0", f"-ggemm,{n}", "--type", kind, "-d", 2]
            runs = {
                "kiln": partial(kiln_rate, *burn),
                "peer": partial(peer_rate, "vendor_gemm", "opencl", kind, n, 2),
            }
            rates = interleaved(runs, 3)
            met.append(
                report(f"gemm {n} in {kind} against CLBlast", rates["kiln"], rates["peer"], 2)
            )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
