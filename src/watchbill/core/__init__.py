"""What every layer shares: settings, the store, operations and safe text."""
