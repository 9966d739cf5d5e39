"""Functions, classes and values as pickles, between processes and in the store.

Stored pickles name the functions of reading.py, so those keep their names and arguments.
"""
