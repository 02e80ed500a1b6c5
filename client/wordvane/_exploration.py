"""Operations: explore a vocabulary."""

from wordvane._operations import Operations


class Exploration(Operations):
    pass
