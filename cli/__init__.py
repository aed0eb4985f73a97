"""The `eqc` command. main.py has the options; each command's work is in a module that is imported when it runs."""
