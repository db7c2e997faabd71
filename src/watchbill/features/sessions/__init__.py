"""Which agents are running, where, and what each is doing."""

from collections.abc import Sequence

from watchbill.core.feature import Feature, Job
from watchbill.features.sessions import checks, entries, operations, table


def _jobs() -> Sequence[Job]:
    from watchbill.features.sessions import jobs  # A command that only reads has no use for them.

    return jobs.create()


FEATURE = Feature(
    "sessions",
    migrations=table.MIGRATIONS,
    operations=operations.ALL,
    entries=entries.provide,
    find=operations.as_subject,
    checks=[checks.signals],
    jobs=_jobs,
)
