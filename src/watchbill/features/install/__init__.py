"""Putting watchbill into the user's agent and tmux settings, checking it, and taking it out."""

from watchbill.core.feature import Feature
from watchbill.features.install import doctor, init, records, uninstall

FEATURE = Feature(
    "install",
    migrations=records.MIGRATIONS,
    operations=(init.init, doctor.doctor, uninstall.uninstall),
)
