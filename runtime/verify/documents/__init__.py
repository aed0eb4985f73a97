"""A document in; a referee's Review of it out.

inquiry     the jobs: one link under each of its readings, a comment's claim, and a comment that may mend a link
assistant   what a worker does for them; memory keeps what it finds between runs
findings    what the answers for a formula's links add up to, in the page's terms
referee     the order of the work, and each display's part in the Review
review      the Review itself; wording has its text
transcript  the readings that were judged, as one spec
"""
