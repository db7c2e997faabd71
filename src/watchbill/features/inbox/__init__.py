"""One list of all that needs the user. It is a view: only the user's marks on it are stored."""

from watchbill.core.feature import Feature, Job
from watchbill.features.inbox import decisions, marks, operations, view

FEATURE = Feature(
    "inbox",
    migrations=marks.MIGRATIONS,
    operations=(*operations.ALL, *decisions.ALL),
    jobs=lambda: [Job("tidy inbox", view.forget_stale_marks, lambda _: 86400)],
)
