"""What people do, each written once for the chat, the command line, the pages and the scheduler.

A workflow takes an Actor and typed arguments, and returns data or raises RefusedError. It words no reply.
"""
