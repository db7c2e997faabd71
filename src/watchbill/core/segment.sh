#!/bin/sh
# watchbill's status segment: the inbox count, nothing at zero, and a marker when it is not known.
# Usage: segment [PULSE_FILE]
if read -r pid at count <"${1:-${0%/*}/../pulse}" &&
    kill -0 "$pid" && [ "$(date +%s)" -le $((at + 15)) ] && [ "$count" -ge 0 ]; then
    [ "$count" -eq 0 ] || echo "⚠ $count"
else
    echo "✗ watchbill"
fi 2>/dev/null
