"""The {placeholders} of a page: a level's own text, scores so far, and the bonus."""

import re
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated

from pydantic import Field

from app.common.errors import Refusal, did_you_mean
from sim.core.settings import Numeric, Settings

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}\n]*)\}")
OF_THE_SESSION = ("participant", "visit", "last_score", "total_score")
OF_THE_BONUS = ("bonus", "bonus_per_point", "bonus_cap")
Money = Annotated[float, Field(gt=0, le=1e9), Numeric]


class Bonus(Settings):
    per_point: Money
    cap: Money
    decimals: int = Field(default=2, ge=0, le=4)

    def earned(self, score: int) -> Decimal:
        return self._rounded(min(Decimal(str(self.per_point)) * score, Decimal(str(self.cap))))

    def in_words(self, score: int) -> dict[str, object]:
        rate = Decimal(str(self.per_point))
        rate = self._rounded(rate) if self._rounded(rate) == rate else rate
        amounts = self.earned(score), rate, self._rounded(Decimal(str(self.cap)))
        return {name: f"{amount:f}" for name, amount in zip(OF_THE_BONUS, amounts, strict=True)}

    def _rounded(self, amount: Decimal) -> Decimal:
        return amount.quantize(Decimal(1).scaleb(-self.decimals), ROUND_HALF_UP)


def with_levels(
    text: str, levels: Mapping[str, str | None], known: Sequence[str], source: str
) -> str:
    """Put in each `{level.FACTOR}`, and check the other placeholders, which stay for later.

    `levels` has the text of each level that holds here, by its factor.
    """
    texts = {f"level.{factor}".casefold(): own for factor, own in levels.items()}

    def replaced(found: re.Match[str]) -> str:
        name = (found[1] or "").strip().casefold()
        if found[1] is None or name in known:
            return found[0]
        if (own := texts.get(name)) is not None:
            return with_levels(own, {}, known, f"{source}: the text of {found[0]}")
        if name in texts:
            cause = 'this level has no text; give it text = "" if it needs none'
        elif name in OF_THE_BONUS:
            cause = "the study states no [bonus]"
        else:
            hint = did_you_mean(name, [*known, *texts])
            cause = f"is no placeholder here; {hint} To show a brace, write it twice"
        line = text.count("\n", 0, found.start()) + 1
        raise Refusal(f"{source}: line {line}: {found[0]:.60}: {cause}")

    return _PLACEHOLDER.sub(replaced, text)


def filled(text: str, values: Mapping[str, object]) -> str:
    return _PLACEHOLDER.sub(
        lambda found: found[0][0] if found[1] is None else str(values[found[1].strip().casefold()]),
        text,
    )
