#!/usr/bin/env bash
# Burns every node of the job in, and names the bad ones. It drains none.
#   sbatch --nodelist='nid[0001-0512]' acceptance.sbatch [OPTIONS OF kiln burn]
# KILN is the program, if it is not on the PATH. The job fails if any node is bad.
#SBATCH --job-name=kiln-acceptance
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --no-kill
set -uo pipefail
kiln=${KILN:-kiln}
runs=kiln-$SLURM_JOB_ID
(($#)) || set -- -d 1h

# One node's failure must not end the others' runs.
srun --ntasks-per-node=1 --cpu-bind=none --kill-on-bad-exit=0 "$kiln" burn "$@" -o "$runs/" >/dev/null

fleet=("$kiln" fleet "$runs" --nodes "$SLURM_JOB_NODELIST")
"${fleet[@]}" --format html >"$runs/fleet.html"
"${fleet[@]}" --hostlist >"$runs/bad-nodes.txt"
"${fleet[@]}"
