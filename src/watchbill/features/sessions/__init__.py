"""Which agents are running, where, and what each is doing."""

from collections.abc import Sequence

from watchbill.core.feature import Feature, Job
from watchbill.features.sessions import caller, checks, entries, finding, operations, table
from watchbill.features.sessions.talk import answers, deciding, messages, queueing, sending


def _jobs() -> Sequence[Job]:
    from watchbill.features.sessions import jobs  # A command that only reads has no use for them.

    return jobs.create()


FEATURE = Feature(
    "sessions",
    migrations=table.MIGRATIONS,
    operations=(*operations.ALL, deciding.decide, sending.send, queueing.queue, queueing.cancel),
    entries=lambda ctx: (*entries.provide(ctx), *messages.alerts(ctx)),
    identify=caller.identify,
    errands={messages.KIND: messages.Delivery, answers.KIND: answers.Answering},
    find=finding.as_subject,
    checks=[checks.signals],
    jobs=_jobs,
)
