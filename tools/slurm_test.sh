#!/usr/bin/env bash
# Usage: tools/slurm_test.sh PARTITION JOB_NAME MODEL [options of codbench test]
exec "$(dirname "$0")/_srun.sh" test "$@"
