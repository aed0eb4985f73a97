"""From a spec to its manifest and its code, through the cache."""
