"""A scripted model on loopback that speaks the APIs of both Claude Code and Codex.

The last line of the form `cue:NAME ARGUMENT` in the newest prompt picks the reply:

    run CMD         a shell call that needs approval    quiet CMD     one that needs none
    both A ;; B     two shell calls in one reply        background CMD
    ask             a blocking question                 ask-later     one that does not block
    plan            a plan to accept                    delegate CUE  a subagent with that cue
    slow SECONDS    a reply that streams this long      fail KIND     an HTTP status, or `limit`
    script CMD      the same as `run`, from Codex's JavaScript tool
    say TEXT        this text, with a space for each `_`

Any other prompt, and every tool result, is answered with "Finished."
"""
