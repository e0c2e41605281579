"""What only a server needs: its settings, jobs, visitors and their stored sets."""
