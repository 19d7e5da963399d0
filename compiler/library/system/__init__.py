"""What a kernel asks of the process around it."""
