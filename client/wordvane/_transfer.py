"""Operations: import and export."""

from wordvane._operations import Operations


class Transfer(Operations):
    pass
