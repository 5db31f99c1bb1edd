"""How a mock app looks, apart from what it holds. `pages/kit/kit.css` gives each choice its meaning."""

from dataclasses import dataclass
from random import Random

THEMES = ("light", "dark", "warm", "grey")
# All are in fonts-liberation and fonts-nanum.
FONTS = ("Liberation Sans", "Liberation Serif", "NanumGothic", "NanumBarunGothic", "NanumSquareRound")
_ACCENTS = ("#1a62d6", "#187a43", "#b4431f", "#7a3fb0", "#0b7285", "#b32d6e", "#55606e")


@dataclass(frozen=True)
class Appearance:
    """A theme, a font and a layout. Sizes are in pixels."""

    theme: str
    accent: str
    font: str
    font_size: int
    side: str  # of the side bar, and of the header's logo
    side_width: int
    header_height: int
    corners: int

    @classmethod
    def drawn(cls, random: Random) -> "Appearance":
        return cls(
            theme=random.choice(THEMES),
            accent=random.choice(_ACCENTS),
            font=random.choice(FONTS),
            font_size=random.randint(13, 15),
            side=random.choice(("left", "left", "right")),
            side_width=random.randint(200, 260),
            header_height=random.randint(46, 68),
            corners=random.choice((0, 3, 6, 12)),
        )
