"""Operations: translate."""

from wordvane._operations import Operations


class Translation(Operations):
    pass
