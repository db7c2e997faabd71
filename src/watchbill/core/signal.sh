#!/bin/sh
# watchbill's hook. Usage: watchbill-signal AGENT, with the payload on standard input.
# It leaves the payload for the daemon, and whatever happens exits 0 and prints nothing.
exec >/dev/null 2>&1
umask 077
set -C
spool=${0%/*}/../spool

n=0
until [ ! -e "$spool/full" ] && true >"$spool/$$.$n"; do
    n=$((n + 1))
    [ "$n" -lt 64 ] || { cat; exit 0; }
done

# The limit cuts a payload at 16 MB or more (shells differ in the unit). The trailer commits it.
ulimit -f 32768
trap '' XFSZ
{ cat || cat >/dev/null; printf '\n#signal %s %s\n' "$1" "$PPID"; } >>"$spool/$$.$n"

# A FIFO opened for reading and writing never blocks the opener, daemon or not.
# The mark keeps a frozen daemon's pipe from ever filling up.
if [ -p "$spool/../bell" ] && true >"$spool/rung"; then
    printf s 1<>"$spool/../bell"
fi

# With no daemon to empty it, the spool is weighed now and then, and closed at 256 MB.
if [ $(($$ % 61)) -eq 0 ]; then
    size=$(du -sk "$spool")
    [ "${size%%[!0-9]*}" -lt 262144 ] || true >"$spool/full"
fi
exit 0
