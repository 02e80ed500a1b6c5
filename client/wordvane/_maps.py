"""Operations: map words."""

from wordvane._operations import Operations


class Maps(Operations):
    pass
