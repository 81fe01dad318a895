#!/bin/sh
#SBATCH --job-name=gpubench
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=15
#SBATCH --deadline=now+30minutes
#SBATCH --output=gpubench-%N.log

# Measures every device of one node into a shared folder. docs/compare.md shows how to submit it.
# Arguments are passed on to `gpubench run`.
exec gpubench run --quick --device all --label "$SLURMD_NODENAME" -o fleet/ "$@"
