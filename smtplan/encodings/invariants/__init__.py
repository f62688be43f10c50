"""What holds in every reachable state: proved once for a domain, or found for one problem."""
