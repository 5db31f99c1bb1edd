"""The desktop environment. The worker imports this package too, so it stays empty."""
