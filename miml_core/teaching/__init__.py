"""The lesson's made-up bags, what the library computes for it, and the lab's exercises."""
