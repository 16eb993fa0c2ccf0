"""Users' text, made to stay text in each format that we write."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_UNENCODABLE = re.compile("[\ud800-\udfff\ufffe\uffff]")
# An underscore inside a word has no meaning in Markdown, and `s_measure` should stay readable.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # it and * would be read as arguments of the \\ that ends the row above
        "*": "{*}",
        "±": r"$\pm$",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
    }
)


def plain(text: str) -> str:
    """One line, without the control characters that a terminal obeys or XML forbids."""
    return _UNENCODABLE.sub("\ufffd", _CONTROLS.sub(" ", text))


def markdown(text: str) -> str:
    text = plain(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKDOWN.sub(r"\\\g<0>", text)


def latex(text: str) -> str:
    return plain(text).translate(_LATEX)


def spreadsheet(text: str) -> str:
    """For CSV: an apostrophe goes before what a spreadsheet would take for a formula."""
    text = plain(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def plot_label(text: str) -> str:
    """For Matplotlib, which reads text between dollar signs as mathematics."""
    return plain(text).replace("$", r"\$")
