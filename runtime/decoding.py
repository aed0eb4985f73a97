"""Bytes to text, for specs and data alike."""


def unicode_text(raw: bytes) -> str:
    """UTF-16 if a byte-order mark says so, and otherwise UTF-8."""
    return raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
