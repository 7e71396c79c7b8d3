"""Guesses at the values that bring a change about, best first. A guess is scored by what speaks for it.

About 10 and more: the template prints this value at the changed field. About 5: the template names it. Less: only its
name or its old value fits.
"""
