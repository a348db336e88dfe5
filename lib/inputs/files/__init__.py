"""Tables from text files and workbooks, as people really save them."""
