#!/bin/sh
# Waits for an answer from watchbill's inbox to one permission request. Claude Code shows its own
# dialog meanwhile, and the first answer wins. With no answer this prints nothing.
exec 2>/dev/null
umask 077
payload=$(cat)

# A subagent's dialog would not show while a hook waits, and a headless run has no dialog at all.
case $payload in *'"agent_id":'*) exit 0 ;; esac
[ "$CLAUDE_CODE_SESSION_ATTENDED" = 1 ] && [ "$CLAUDE_CODE_ENTRYPOINT" = cli ] || exit 0

held=${0%/*}/../exchange/$1/$PPID.$$
trap 'rm -f "$held.fifo" "$held.json"' EXIT
trap 'exit 0' TERM INT HUP
mkfifo "$held.fifo" || exit 0
{
    printf '%s' "$payload" >"$held.json" && IFS= read -r answer <&3 && printf '%s' "$answer"
} 3<>"$held.fifo"
exit 0
