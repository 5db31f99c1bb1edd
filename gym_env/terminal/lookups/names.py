"""The names of files, people and things in a lookup."""

from random import Random

from agentlint.gym_env.terminal.building import WORDS

PEOPLE = "ada ben chen dana eli farah gus hana ivan jun kofi lena mia noor omar pia raj sam tess uma wei zoe".split()
_STEMS = "index status report summary inbox items data state records info todo memo plan history audit".split()


class Names:
    """Draws the names of one task. No word comes twice, so a search for one finds only what it should."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self._words, self._stems = random.sample(WORDS, len(WORDS)), random.sample(_STEMS, len(_STEMS))

    def word(self) -> str:
        return self._words.pop()

    def code(self) -> str:
        return self.one("{w}|{w}|{w}|{w}-{n}|{w}{n}|{w}_{n}", w=self.word(), n=self.random.randint(1, 99))

    def file(self) -> str:
        return f"{self.code()}.{self.one('txt|txt|log|csv|md|dat|tmp|json|cfg|bak|pdf|out')}"

    def mentioned(self, endings: str) -> str:
        """A file that an instruction points to."""
        return f"{self.random.choice([self._stems, self._words]).pop()}.{self.one(endings)}"

    def one(self, forms: str, **values: object) -> str:
        """One of the forms that `|` divides, filled in."""
        return self.random.choice(forms.split("|")).format(**values)
