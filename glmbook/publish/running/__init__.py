"""Python in the page: the runtime that the site serves, and the buttons that use it.

This module stays empty, so that the runtime can be made without Sphinx. `pages` is the Sphinx extension.
"""
