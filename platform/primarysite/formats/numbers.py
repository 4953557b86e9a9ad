"""Numbers as tools and spreadsheets write them. What cannot be read becomes null."""

import pyarrow as pa
import pyarrow.compute as pc

_DECIMAL = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_GROUPED = r"^-?[1-9]\d{0,2}([,.'’ \x{a0}\x{202f}]\d{3})+$"  # noqa: RUF001
# R writes 1e+05 only when it is exact. A spreadsheet's 1.23E+08 has lost digits.
_ROUNDED = r"\dE\+"


def decimals(text: pa.Array) -> pa.Array:
    """A comma is the decimal mark: callers decide whether it could be a thousands separator."""
    try:
        return pc.cast(text, pa.float64())
    except pa.ArrowInvalid:
        plain = pc.replace_substring(pc.replace_substring(text, ",", "."), "\N{MINUS SIGN}", "-")
        return pc.cast(pc.if_else(pc.match_substring_regex(plain, _DECIMAL), plain, None), pa.float64())


def fractions(text: pa.Array) -> pa.Array:
    """`0.35` or `35%`."""
    values = decimals(pc.utf8_rtrim(text, "% "))
    return pc.if_else(pc.ends_with(text, "%"), pc.divide(values, 100), values)


def integers(text: pa.Array) -> pa.Array:
    try:
        return pc.cast(text, pa.int32())
    except pa.ArrowInvalid:
        digits = pc.replace_substring_regex(text, r"[^-\d]", "")
        values = decimals(pc.if_else(pc.match_substring_regex(text, _GROUPED), digits, text))
        is_whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 2**31))
        is_exact = pc.and_not(is_whole, pc.match_substring_regex(text, _ROUNDED))
        return pc.cast(pc.if_else(is_exact, values, None), pa.int32())
