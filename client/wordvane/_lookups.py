"""Operations: look up."""

from wordvane._operations import Operations


class Lookups(Operations):
    pass
