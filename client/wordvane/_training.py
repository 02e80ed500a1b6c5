"""Operations: train and evaluate."""

from wordvane._operations import Operations


class Training(Operations):
    pass
