"""Operations: cluster texts."""

from wordvane._operations import Operations


class Clusters(Operations):
    pass
