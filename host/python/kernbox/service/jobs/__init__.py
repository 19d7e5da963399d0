"""Calls that outlive their connection. `folders` keeps them in the store, and the `runner` gives them to workers.

A job is accepted once its request is on the disk. It changes nothing but its own folder, so if its worker or its
replica is killed it is simply run again from the start, by whichever replica gets its ticket.
"""
