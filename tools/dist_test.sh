#!/usr/bin/env bash
# Usage: tools/dist_test.sh MODEL PROCESSES [options of codbench test]
exec "$(dirname "$0")/_torchrun.sh" test "$@"
