"""Font fallback for names in any script. Matplotlib's default font has no CJK glyphs."""

from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

MAIN_FONT = "DejaVu Sans"


def add_fallback_fonts(figure: Figure) -> set[str]:
    """Add installed fonts as fallbacks for the characters of `figure` that `MAIN_FONT` lacks.

    Return the characters that no font has.
    """
    texts = _find_text_artists(figure)
    missing = {
        character for text in texts for character in text.get_text() if not character.isspace()
    }
    missing -= _read_font_characters(font_manager.findfont(MAIN_FONT))
    if not missing:
        return missing
    families = [MAIN_FONT]
    # Matplotlib's font cache may be stale, so scan the system's font directories.
    for path in sorted(font_manager.findSystemFonts()):
        if covered := missing & _read_font_characters(path):
            font_manager.fontManager.addfont(path)
            families.append(FT2Font(path).family_name)
            missing -= covered
        if not missing:
            break
    for text in texts:
        text.set_fontfamily([*families, "sans-serif"])
    return missing


def replace_missing_glyphs(figure: Figure, characters: set[str]) -> None:
    """Replace `characters` in `figure` with `U+XXXX`, so that different names stay distinct."""
    escapes = {ord(character): f"U+{ord(character):04X} " for character in characters}
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            labels = [label.get_text() for label in axis.get_ticklabels()]
            if characters.intersection("".join(labels)):
                axis.set_ticks(axis.get_ticklocs(), [label.translate(escapes) for label in labels])
    for text in _find_text_artists(figure):
        text.set_text(text.get_text().translate(escapes))


def _find_text_artists(figure: Figure) -> list[Text]:
    return [artist for artist in figure.findobj(Text) if isinstance(artist, Text)]


@cache
def _read_font_characters(path: str) -> frozenset[str]:
    try:
        font = FT2Font(path)
    except OSError, RuntimeError:
        return frozenset()
    # A bitmap font, such as a color emoji font, is not scalable.
    return frozenset(map(chr, font.get_charmap())) if font.scalable else frozenset()
