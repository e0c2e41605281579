"""What only a server needs: its settings, its jobs, telling browsers apart, and warming up."""
